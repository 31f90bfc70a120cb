package node

import (
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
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
// range cost nothing, and the range may reach past the head.
func (n *Node) Logs(ctx context.Context, q LogQuery) ([]*types.Log, error) {
	if q.BlockHash != nil {
		q.From, q.To = AtHash(*q.BlockHash), AtHash(*q.BlockHash)
	}
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	v := n.view()
	var bounds [2]uint64
	for i, ref := range []BlockRef{q.From, q.To} {
		bounds[i] = n.numberOf(v, ref)
		if ref.kind == byHash {
			found, b, err := n.find(ref)
			if err != nil {
				return nil, err
			}
			v, bounds[i] = found, b.Number()
		}
	}
	logs := []*types.Log{}
	for b := range n.blocksWithTxs(v, bounds[0], bounds[1], false) {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for _, tx := range b.Txs {
			for _, log := range tx.Receipt.Logs {
				if q.Matches(log) {
					logs = append(logs, log)
				}
			}
		}
		if len(logs) > n.config.MaxLogs {
			return nil, overLimit("max-logs", "query returned more than %d results; it passes that in block %d", n.config.MaxLogs, b.Number())
		}
	}
	return logs, nil
}
