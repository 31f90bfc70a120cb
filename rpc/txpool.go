package rpc

import (
	"encoding/json"
	"fmt"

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

func (t txpoolAPI) Content() pool[bySender[json.RawMessage]] {
	pending, queued := t.s.node.Pool()
	return pool[bySender[json.RawMessage]]{group(pending, wire.Transaction), group(queued, wire.Transaction)}
}

func (t txpoolAPI) ContentFrom(sender common.Address) pool[map[uint64]json.RawMessage] {
	from := func(txs []*node.Tx) map[uint64]json.RawMessage {
		out := map[uint64]json.RawMessage{}
		for _, tx := range txs {
			if tx.From == sender {
				out[tx.Nonce()] = wire.Transaction(tx)
			}
		}
		return out
	}
	pending, queued := t.s.node.Pool()
	return pool[map[uint64]json.RawMessage]{from(pending), from(queued)}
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
