package rpc

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

type txpoolAPI struct{ s *Server }

// pool is the shape of every reply: what can be mined, and what waits for a nonce.
type pool[T any] struct {
	Pending T `json:"pending"`
	Queued  T `json:"queued"`
}

// bySender holds a view of each transaction, by sender and then by nonce.
type bySender[T any] map[common.Address]map[uint64]T

func group[T any](txs []*node.Tx, view func(*node.Tx) T) bySender[T] {
	out := bySender[T]{}
	for _, tx := range txs {
		if out[tx.From] == nil {
			out[tx.From] = map[uint64]T{}
		}
		out[tx.From][tx.Nonce()] = view(tx)
	}
	return out
}

func (t txpoolAPI) Status() pool[hexutil.Uint] {
	info := t.s.node.Info()
	return pool[hexutil.Uint]{hexutil.Uint(info.Pending), hexutil.Uint(info.Queued)}
}

func (t txpoolAPI) Content(ctx context.Context) (pool[bySender[json.RawMessage]], error) {
	pending, queued := t.s.node.Pool()
	return t.content(ctx, pending, queued)
}

func (t txpoolAPI) content(ctx context.Context, pending, queued []*node.Tx) (pool[bySender[json.RawMessage]], error) {
	return sized(ctx, t.s, wire.TransactionsSize(pending)+wire.TransactionsSize(queued), func() (pool[bySender[json.RawMessage]], error) {
		return pool[bySender[json.RawMessage]]{group(pending, wire.Transaction), group(queued, wire.Transaction)}, nil
	})
}

func (t txpoolAPI) ContentFrom(ctx context.Context, sender common.Address) (pool[map[uint64]json.RawMessage], error) {
	ofOthers := func(tx *node.Tx) bool { return tx.From != sender }
	pending, queued := t.s.node.Pool()
	all, err := t.content(ctx, slices.DeleteFunc(pending, ofOthers), slices.DeleteFunc(queued, ofOthers))
	own := pool[map[uint64]json.RawMessage]{map[uint64]json.RawMessage{}, map[uint64]json.RawMessage{}} // empty, and not null
	maps.Copy(own.Pending, all.Pending[sender])
	maps.Copy(own.Queued, all.Queued[sender])
	return own, err
}

func (t txpoolAPI) Inspect() pool[bySender[string]] {
	summary := func(tx *node.Tx) string {
		to := "contract creation"
		if tx.To() != nil {
			to = hexutil.Encode(tx.To()[:])
		}
		return fmt.Sprintf("%s: %d wei + %d gas × %d wei", to, tx.Value(), tx.Gas(), tx.GasFeeCap())
	}
	pending, queued := t.s.node.Pool()
	return pool[bySender[string]]{group(pending, summary), group(queued, summary)}
}
