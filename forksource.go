package tatami

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/node"
)

// forkSource is nodeSource for a chain that may be a fork. Up to a fork's pin it gives the logs of the remote worlds
// that are followed, and then those of the genesis world if that was laid on top.
type forkSource struct {
	*nodeSource
	worlds *remoteWorlds

	// Only the index's goroutine uses the fields below. Selection sets them.
	selected selection
	hashes   map[uint64]common.Hash // of the remote blocks with logs, so that a rewind need not ask for them
}

// Want implements index.Selective.
func (s *forkSource) Want(ctx context.Context, choice string) error {
	if !common.IsHexAddress(choice) {
		return nil
	}
	return s.worlds.consider(ctx, common.HexToAddress(choice))
}

// Selection implements index.Selective.
func (s *forkSource) Selection(ctx context.Context) (fromBlock uint64, version int, err error) {
	selected, err := s.worlds.selection(ctx)
	if err != nil {
		return 0, 0, err
	}
	if selected.version != s.selected.version {
		s.hashes = map[uint64]common.Hash{}
	}
	s.selected = selected
	return selected.from, selected.version, nil
}

func (s *forkSource) isRemote(number uint64) bool {
	return s.selected.chain != nil && number <= s.selected.pin
}

func (s *forkSource) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	if !s.isRemote(number) {
		return s.nodeSource.Hash(ctx, number)
	} else if hash, ok := s.hashes[number]; ok {
		return hash, nil
	}
	return s.selected.chain.Hash(ctx, number)
}

func (s *forkSource) GenesisLogs(ctx context.Context) ([]*types.Log, error) {
	if s.selected.chain == nil {
		return s.nodeSource.GenesisLogs(ctx)
	}
	return s.selected.genesisLogs, nil
}

func (s *forkSource) Logs(ctx context.Context, blocks follow.Range, topics []common.Hash) (logs []*types.Log, err error) {
	if s.selected.chain == nil {
		return s.nodeSource.Logs(ctx, blocks, topics)
	}
	if s.isRemote(blocks.From) {
		if logs, err = s.remoteLogs(ctx, blocks.From, blocks.To.Number, topics); err != nil || s.isRemote(blocks.To.Number) {
			return logs, err
		}
	}
	blocks.From = max(blocks.From, s.selected.pin+1)
	local, err := s.nodeSource.Logs(ctx, blocks, topics)
	// A remote world that is played here is followed from now on.
	for i := 0; err == nil && i < len(local); i++ {
		err = s.worlds.consider(ctx, local[i].Address)
	}
	return append(logs, local...), err
}

func (s *forkSource) remoteLogs(ctx context.Context, from, to uint64, topics []common.Hash) (logs []*types.Log, err error) {
	query := node.LogQuery{Addresses: s.selected.worlds, Topics: [][]common.Hash{topics}}
	if len(query.Addresses) > 0 {
		if logs, err = s.selected.chain.Logs(ctx, query, from, to); errors.Is(err, node.ErrTooWide) {
			return nil, fmt.Errorf("%w: %w", follow.ErrTooWide, err)
		} else if err != nil {
			return nil, err
		}
	}
	for _, log := range logs {
		s.hashes[log.BlockNumber] = log.BlockHash
	}
	if to >= s.selected.pin {
		logs = append(logs, s.node.GenesisLogs()...)
	}
	return logs, nil
}

func (s *forkSource) Calls(ctx context.Context, logs []*types.Log) ([]follow.Call, error) {
	var remote []common.Hash // they come first
	for len(logs) > 0 && s.isRemote(logs[0].BlockNumber) {
		remote, logs = append(remote, logs[0].TxHash), logs[1:]
	}
	local, err := s.nodeSource.Calls(ctx, logs)
	if err != nil || remote == nil {
		return local, err
	}
	txs, err := s.selected.chain.Calls(ctx, remote)
	calls := make([]follow.Call, len(txs))
	for i, tx := range txs {
		if tx != nil { // else the provider no longer finds transactions that old
			calls[i] = follow.Call{From: tx.From, To: tx.To(), Nonce: tx.Nonce(), Data: tx.Data()}
		}
	}
	return append(calls, local...), err
}
