package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// pollSize is about the most that one poll returns. The rest waits for the next.
const pollSize = 10_000

// ethFilters serves the filters that clients poll.
type ethFilters struct{ s *Server }

func (e ethFilters) NewBlockFilter() (gethrpc.ID, error) {
	cursor := e.s.node.CursorAtHead()
	return e.s.filters.install(&filter{changes: func(ctx context.Context) (any, error) { return cursor.Hashes(ctx, pollSize) }})
}

func (e ethFilters) NewPendingTransactionFilter(full *bool) (gethrpc.ID, error) {
	feed := e.s.node.Subscribe(node.PendingTxs)
	return e.s.filters.install(&filter{feed: feed, changes: func(ctx context.Context) (any, error) {
		// A transaction cannot be put back, so the poll ends while there is still room for a large one.
		list, meter := []json.RawMessage{}, budget.MeterOf(ctx)
		for room := meter.Room() / 2; len(list) < pollSize && room >= 0; room -= len(list[len(list)-1]) {
			event, ok, err := feed.Poll()
			if err != nil || !ok {
				return list, err
			}
			list = append(list, pendingTransaction(event.Pending, isSet(full)))
		}
		return list, nil
	}})
}

func pendingTransaction(tx *node.Tx, full bool) json.RawMessage {
	if full {
		return wire.Transaction(tx)
	}
	return wire.Hex(tx.Hash().Bytes())
}

// NewFilter follows logs. As in anvil and Hardhat, the first poll of a filter
// with a fromBlock includes the logs that were already there.
func (e ethFilters) NewFilter(wanted wire.LogFilter) (id gethrpc.ID, err error) {
	cursor := e.s.node.CursorAtHead()
	if wanted.FromBlock != nil {
		if cursor, err = e.s.node.CursorBefore(e.s.ctx, wanted.FromBlock.Ref()); err != nil {
			return "", coded(err)
		}
	}
	return e.s.filters.install(&filter{query: &wanted.Query, changes: func(ctx context.Context) (any, error) {
		logs, err := cursor.Logs(ctx, wanted.Query, wanted.Matches, pollSize)
		return wire.Logs(logs), err
	}})
}

func (e ethFilters) GetFilterChanges(ctx context.Context, id gethrpc.ID) (any, error) {
	f, err := e.s.filters.get(id)
	if err != nil {
		return nil, err
	}
	changes, err := inTurn(ctx, e.s, e.s.replyMemory(), func(ctx context.Context) (any, error) {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.changes(ctx)
	})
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
