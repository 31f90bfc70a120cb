package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// pollSize is about the most that one poll returns. The rest waits for the next.
const pollSize = 10_000

// ethFilters serves the filters that clients poll.
type ethFilters struct{ s *Server }

// drain folds a feed's waiting events into a list.
func drain[T any](feed *node.Subscription, list []T, fold func([]T, node.Event) []T) ([]T, error) {
	for len(list) < pollSize {
		event, ok, err := feed.Poll()
		if err != nil || !ok {
			return list, err
		}
		list = fold(list, event)
	}
	return list, nil
}

func (e ethFilters) NewBlockFilter() (gethrpc.ID, error) {
	feed, err := e.s.filters.subscribe(e.s.node, node.Blocks)
	if err != nil {
		return "", err
	}
	fold := func(blocks []*node.Block, event node.Event) []*node.Block {
		switch {
		case event.Rewound != nil: // their hashes would lead nowhere
			return slices.DeleteFunc(blocks, func(b *node.Block) bool { return b.Number() > event.Rewound.Number() })
		case event.Removed:
			return blocks
		}
		return append(blocks, event.Block)
	}
	return e.s.filters.install(&filter{feed: feed, changes: func() (any, error) {
		blocks, err := drain(feed, nil, fold)
		return each(blocks, func(b *node.Block) common.Hash { return b.Hash }), err
	}}), nil
}

func (e ethFilters) NewPendingTransactionFilter(full *bool) (gethrpc.ID, error) {
	feed, err := e.s.filters.subscribe(e.s.node, node.PendingTxs)
	if err != nil {
		return "", err
	}
	return e.s.filters.install(&filter{feed: feed, changes: func() (any, error) {
		return drain(feed, []json.RawMessage{}, func(list []json.RawMessage, event node.Event) []json.RawMessage {
			return append(list, pendingTransaction(event.Pending, isSet(full)))
		})
	}}), nil
}

func pendingTransaction(tx *node.Tx, full bool) json.RawMessage {
	if full {
		return wire.Transaction(tx)
	}
	return wire.Hex(tx.Hash().Bytes())
}

// NewFilter follows logs. As in anvil and Hardhat, the first poll of a filter
// with a fromBlock includes the logs that were already there.
func (e ethFilters) NewFilter(ctx context.Context, wanted wire.LogFilter) (gethrpc.ID, error) {
	feed, err := e.s.filters.subscribe(e.s.node, node.Logs)
	if err != nil {
		return "", err
	}
	var backlog []*types.Log
	if wanted.FromBlock != nil && wanted.FromBlock.Number(0) <= e.s.node.Head().Number() {
		if backlog, err = e.s.node.Logs(e.s.caller(ctx), wanted.Query); err != nil {
			e.s.filters.release(feed)
			return "", coded(err)
		}
	}
	// A block mined between those two steps is in the backlog and in the feed.
	reported := map[common.Hash]bool{}
	for _, log := range backlog {
		reported[log.BlockHash] = true
	}
	fold := func(logs []*types.Log, event node.Event) []*types.Log {
		if event.Block == nil {
			return logs
		}
		if event.Removed {
			delete(reported, event.Block.Hash)
		} else if reported[event.Block.Hash] {
			return logs
		}
		return append(logs, matchingLogs(&wanted, event)...)
	}
	return e.s.filters.install(&filter{feed: feed, query: &wanted.Query, changes: func() (any, error) {
		logs, err := drain(feed, backlog, fold)
		backlog = nil
		return wire.Logs(logs), err
	}}), nil
}

func matchingLogs(wanted *wire.LogFilter, event node.Event) (logs []*types.Log) {
	if event.Block == nil {
		return nil
	}
	for _, log := range event.Logs() {
		if wanted.Matches(log) {
			logs = append(logs, log)
		}
	}
	return logs
}

func (e ethFilters) GetFilterChanges(id gethrpc.ID) (any, error) {
	f, err := e.s.filters.get(id)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	changes, err := f.changes()
	if errors.Is(err, node.ErrSlowSubscriber) {
		e.s.filters.uninstall(id)
		return nil, fmt.Errorf("%w: %w", errNoFilter, err)
	}
	return changes, coded(err)
}

func (e ethFilters) GetFilterLogs(ctx context.Context, id gethrpc.ID) (json.RawMessage, error) {
	f, err := e.s.filters.get(id)
	if err != nil {
		return nil, err
	}
	if f.query == nil {
		return nil, invalid("filter %s is not a log filter", id)
	}
	return ethBlocks(e).GetLogs(ctx, wire.LogFilter{Query: *f.query})
}

func (e ethFilters) UninstallFilter(id gethrpc.ID) bool { return e.s.filters.uninstall(id) }
