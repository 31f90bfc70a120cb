package tatami

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/node"
)

// nodeSource gives the index the devnet's own chain.
type nodeSource struct {
	node   *node.Node
	waited common.Hash // the head when Wait last returned
}

func (s *nodeSource) Head(context.Context) (indexdb.Block, error) {
	head := s.node.Head()
	return indexdb.Block{Number: head.Number(), Hash: head.Hash}, nil
}

func (s *nodeSource) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	block, err := s.node.Block(ctx, node.AtNumber(number))
	if block == nil {
		return common.Hash{}, err
	}
	return block.Hash, nil
}

func (s *nodeSource) GenesisLogs(context.Context) ([]*types.Log, error) {
	return s.node.GenesisLogs(), nil
}

func (s *nodeSource) Logs(ctx context.Context, from uint64, to indexdb.Block, topics []common.Hash) (logs []*types.Log, err error) {
	query := node.LogQuery{From: node.AtNumber(from), To: node.AtNumber(to.Number), Topics: [][]common.Hash{topics}}
	if from < to.Number {
		if logs, err = s.node.Logs(ctx, query); errors.As(err, new(*node.LimitError)) {
			err = fmt.Errorf("%w: %w", index.ErrTooWide, err)
		}
		return logs, err
	}
	block, err := s.node.Block(ctx, query.From) // read whole: one block cannot be split to fit the limit on logs
	if block == nil {
		return nil, err
	}
	return slices.DeleteFunc(block.Logs(), func(log *types.Log) bool { return !query.Matches(log) }), nil
}

func (s *nodeSource) Calls(ctx context.Context, hashes []common.Hash) ([]indexdb.Call, error) {
	calls := make([]indexdb.Call, len(hashes))
	for i, hash := range hashes {
		tx, err := s.node.Transaction(ctx, hash)
		if err != nil {
			return nil, err
		}
		if tx != nil { // else the chain has moved, which the index will notice
			calls[i] = indexdb.Call{From: tx.From, To: tx.To(), Nonce: tx.Nonce(), Data: tx.Data()}
		}
	}
	return calls, nil
}

// Wait subscribes only while it waits, so that a busy chain queues nothing for the index.
func (s *nodeSource) Wait(ctx context.Context) (err error) {
	blocks := s.node.Subscribe(node.Blocks)
	defer blocks.Close()
	if s.node.Head().Hash == s.waited {
		if _, err = blocks.Next(ctx); errors.Is(err, node.ErrSlowSubscriber) {
			err = nil
		}
	}
	s.waited = s.node.Head().Hash
	return err
}
