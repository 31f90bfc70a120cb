package tatami

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/node"
)

// nodeSource gives the index the devnet's own chain.
type nodeSource struct {
	node *node.Node
	// restored says that the chain came from a store or a file, which do not say what storage was set by hand.
	restored bool

	// What the chain was like when Wait last returned.
	waited      common.Hash
	waitedEdits int
}

func (s *nodeSource) Head(context.Context) (follow.Block, error) {
	head := s.node.Head()
	return follow.Block{Number: head.Number(), Hash: head.Hash}, nil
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

func (s *nodeSource) Logs(ctx context.Context, blocks follow.Range, topics []common.Hash) (logs []*types.Log, err error) {
	query := node.LogQuery{From: node.AtNumber(blocks.From), To: node.AtNumber(blocks.To.Number), Topics: [][]common.Hash{topics}}
	if blocks.From < blocks.To.Number {
		if logs, err = s.node.Logs(ctx, query); errors.As(err, new(*node.LimitError)) {
			err = fmt.Errorf("%w: %w", follow.ErrTooWide, err)
		}
		return logs, err
	}
	block, err := s.node.Block(ctx, query.From) // read whole: one block cannot be split to fit the limit on logs
	if block == nil {
		return nil, err
	}
	return slices.DeleteFunc(block.Logs(), func(log *types.Log) bool { return !query.Matches(log) }), nil
}

func (s *nodeSource) Calls(ctx context.Context, logs []*types.Log) ([]follow.Call, error) {
	calls := make([]follow.Call, len(logs))
	for i, log := range logs {
		tx, err := s.node.Transaction(ctx, log.TxHash)
		if err != nil {
			return nil, err
		}
		if tx == nil {
			return nil, follow.ErrMoved
		}
		calls[i] = follow.Call{From: tx.From, To: tx.To(), Nonce: tx.Nonce(), Data: tx.Data()}
	}
	return calls, nil
}

// Wait subscribes only while it waits, so that a busy chain queues nothing for the index.
func (s *nodeSource) Wait(ctx context.Context) (err error) {
	blocks := s.node.Subscribe(node.Blocks)
	defer blocks.Close()
	if edits, _, edited := s.node.StorageEdits(); s.node.Head().Hash == s.waited && edits == s.waitedEdits {
		unedited, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			select {
			case <-edited:
				stop()
			case <-unedited.Done():
			}
		}()
		if _, err = blocks.Next(unedited); errors.Is(err, node.ErrSlowSubscriber) || unedited.Err() != nil {
			err = ctx.Err()
		}
	}
	s.waited = s.node.Head().Hash
	s.waitedEdits, _, _ = s.node.StorageEdits()
	return err
}
