package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/node/internal/archive"
)

// LogQuery selects logs, as eth_getLogs does.
type LogQuery struct {
	From, To  BlockRef     // both included
	BlockHash *common.Hash // one block, in place of From and To
	Addresses []common.Address
	Topics    [][]common.Hash // the choices for each position; none means any
}

// Matches reports whether a log has the query's address and topics.
func (q LogQuery) Matches(log *types.Log) bool {
	if len(q.Topics) > len(log.Topics) || len(q.Addresses) > 0 && !slices.Contains(q.Addresses, log.Address) {
		return false
	}
	for i, choices := range q.Topics {
		if len(choices) > 0 && !slices.Contains(choices, log.Topics[i]) {
			return false
		}
	}
	return true
}

// Logs returns the mined logs that match q, oldest first. Empty blocks in its
// range cost nothing, and the range may reach past the head. On a fork it may begin before the pin.
func (n *Node) Logs(ctx context.Context, q LogQuery) ([]*types.Log, error) {
	logs := []*types.Log{}
	var tooMany error
	err := n.VisitLogs(ctx, q, func(number uint64, found []*types.Log) bool {
		if logs = append(logs, found...); len(logs) > n.config.MaxLogs {
			tooMany = limit.Logs.Errorf("query returned more than %d results; it passes that in block %d", n.config.MaxLogs, number)
		} else if err := budget.MeterOf(ctx).Count(budget.LogBytes(found)); err != nil {
			tooMany = fmt.Errorf("%w: it passes that in block %d", err, number)
		}
		return tooMany == nil
	})
	if err = cmp.Or(err, tooMany); err != nil {
		return nil, err
	}
	return logs, nil
}

// VisitLogs gives visit what [Node.Logs] returns, a block at a time, until it returns false. It keeps no log, so there
// is no limit on their number.
func (n *Node) VisitLogs(ctx context.Context, q LogQuery, visit func(number uint64, found []*types.Log) bool) error {
	if q.BlockHash != nil {
		q.From, q.To = AtHash(*q.BlockHash), AtHash(*q.BlockHash)
	}
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	v, from, err := n.resolve(ctx, n.view(), q.From)
	if err != nil {
		return err
	}
	v, to, err := n.resolve(ctx, v, q.To)
	if err != nil {
		return err
	}
	if remote := v.chain.remote(); remote != nil {
		if more, err := remote.blockLogs(ctx, from, to, q, visit); err != nil || !more {
			return err
		}
	}
	return v.chain.logs(ctx, max(from, n.firstWithTxs(v)), to, q, visit)
}

// terms returns what an archived block must have, one from each group, for a log of it to match.
func (q LogQuery) terms() (groups [][]archive.Term) {
	var addresses []archive.Term
	for _, address := range q.Addresses {
		addresses = append(addresses, archive.AddressTerm(address))
	}
	groups = append(groups, addresses)
	for place, choices := range q.Topics {
		var topics []archive.Term
		for _, topic := range choices {
			topics = append(topics, archive.TopicTerm(place, topic))
		}
		groups = append(groups, topics)
	}
	return slices.DeleteFunc(groups, func(group []archive.Term) bool { return len(group) == 0 })
}

// logs gives visit the logs with q's addresses and topics, a block at a time from one height to another, until it
// returns false. The slice is visit's to change.
func (c *chain) logs(ctx context.Context, from, to uint64, q LogQuery, visit func(number uint64, found []*types.Log) bool) error {
	errStopped := errors.New("stopped")
	err := c.archived.Logs(ctx, from, to, q.terms(), func(number uint64, logs []*types.Log) error {
		if logs = slices.DeleteFunc(logs, func(log *types.Log) bool { return !q.Matches(log) }); len(logs) > 0 && !visit(number, logs) {
			return errStopped
		}
		return nil
	})
	if errors.Is(err, errStopped) {
		return nil
	}
	for i := c.window.withTxsIndex(from); err == nil && i < c.window.withTxs.Len(); i++ {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		b := c.window.withTxs.At(i)
		var found []*types.Log
		for _, tx := range b.Txs {
			for _, log := range tx.Receipt.Logs {
				if q.Matches(log) {
					found = append(found, log)
				}
			}
		}
		if b.Number() > to || len(found) > 0 && !visit(b.Number(), found) {
			break
		}
	}
	return err
}
