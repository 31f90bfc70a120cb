package rpc

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// traceAPI has Parity's trace methods.
type traceAPI struct{ s *Server }

func (t traceAPI) Transaction(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return asList(t.s.listCalls(ctx, t.s.replayOfTx(hash), allCalls, wire.MinedCall))
}

func (t traceAPI) Block(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	return asList(t.s.listCalls(ctx, t.s.replayOfBlock(id.Ref()), allCalls, wire.MinedCall))
}

// Get returns the call whose traceAddress is path, or null.
func (t traceAPI) Get(ctx context.Context, hash common.Hash, path []wire.Uint) (json.RawMessage, error) {
	return asOne(t.s.listCalls(ctx, t.s.replayOfTx(hash), allCalls, func(call *tracer.Call, info node.TraceInfo) json.RawMessage {
		if !slices.EqualFunc(call.Path, path, func(have int, want wire.Uint) bool { return wire.Uint(have) == want }) {
			return nil
		}
		return wire.MinedCall(call, info)
	}))
}

func (t traceAPI) Filter(ctx context.Context, filter wire.TraceFilter) (json.RawMessage, error) {
	from, err := t.height(ctx, filter.FromBlock, 0)
	if err != nil {
		return nil, err
	}
	to, err := t.height(ctx, filter.ToBlock, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	if from > to {
		return nil, invalid("invalid block range: fromBlock %d is after toBlock %d", from, to)
	}
	lowest := from
	if filter.FromBlock == nil { // on a fork, the range then begins after the pin
		lowest = to
	}
	if err := t.s.refuseRemote("trace_filter", lowest); err != nil {
		return nil, err
	}
	return runJob(ctx, t.s, func(job *job) (json.RawMessage, error) {
		var list []json.RawMessage
		skip, count := filter.After.Or(0), filter.Count.Or(math.MaxUint64)
		record := job.recorder(allCalls, job.addCalls(&list, func(call *tracer.Call, info node.TraceInfo) json.RawMessage {
			if uint64(len(list)) == count || !filter.Matches(call) {
				return nil
			}
			if skip > 0 {
				skip--
				return nil
			}
			return wire.MinedCall(call, info)
		}))
		for b, err := range t.s.node.BlocksWithTxs(job.ctx, from, to, false) {
			if err != nil {
				return nil, job.outcome(err)
			}
			if uint64(len(list)) == count {
				break
			}
			if err := job.outcome(t.s.node.TraceBlock(job.ctx, node.AtHash(b.Hash), record)); err != nil {
				return nil, err
			}
		}
		return wire.List(list), nil
	})
}

// height resolves one end of a range of blocks. A number may be past the head.
func (t traceAPI) height(ctx context.Context, id *wire.BlockID, fallback uint64) (uint64, error) {
	if id == nil || id.IsNumber() {
		return id.Number(fallback), nil
	}
	b, err := t.s.existingBlock(ctx, id.Ref())
	if err != nil {
		return 0, err
	}
	return b.Number(), nil
}

// replays encodes all that was asked for of each transaction. Only those of a block come with their hashes.
func (t traceAPI) replays(ctx context.Context, replay replayFunc, kinds *wire.TraceKinds, withHashes bool) ([]json.RawMessage, error) {
	return runJob(ctx, t.s, func(job *job) ([]json.RawMessage, error) {
		var list []json.RawMessage
		err := replay(job.ctx, job.recorder(kinds.Options(), func(info node.TraceInfo, r *tracer.Recording) error {
			if withHashes {
				return job.add(&list, wire.Replay(r, &info.TxHash))
			}
			return job.add(&list, wire.Replay(r, nil))
		}))
		return list, job.outcome(err)
	})
}

func (t traceAPI) ReplayTransaction(ctx context.Context, hash common.Hash, kinds *wire.TraceKinds) (json.RawMessage, error) {
	return asOne(t.replays(ctx, t.s.replayOfTx(hash), kinds, false))
}

func (t traceAPI) ReplayBlockTransactions(ctx context.Context, id wire.BlockID, kinds *wire.TraceKinds) (json.RawMessage, error) {
	return asList(t.replays(ctx, t.s.replayOfBlock(id.Ref()), kinds, true))
}

func (t traceAPI) Call(ctx context.Context, r wire.Request, kinds *wire.TraceKinds, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (json.RawMessage, error) {
	return asOne(t.replays(ctx, t.s.replayOfCall(r.Request, at.Ref(), wire.Overrides(state, block)), kinds, false))
}

func (t traceAPI) RawTransaction(ctx context.Context, tx wire.Signed, kinds *wire.TraceKinds, at *wire.BlockID) (json.RawMessage, error) {
	return asOne(t.replays(ctx, func(ctx context.Context, next node.NewTracer) error {
		return t.s.node.TraceSigned(ctx, tx.Transaction, at.Ref(), next)
	}, kinds, false))
}

// CallMany traces calls of which each runs on the state that the one before it left.
func (t traceAPI) CallMany(ctx context.Context, calls []wire.TracedCall, at *wire.BlockID) (json.RawMessage, error) {
	return runJob(ctx, t.s, func(job *job) (json.RawMessage, error) {
		var list []json.RawMessage
		add := func(_ node.TraceInfo, r *tracer.Recording) error { return job.add(&list, wire.Replay(r, nil)) }
		err := t.s.node.CallMany(job.ctx, node.CallSeries{
			Bundles: []node.Bundle{{Calls: each(calls, func(c wire.TracedCall) node.Request { return c.Request.Request })}},
			At:      at.Ref(),
			NewTracer: func(info node.TraceInfo) (*tracing.Hooks, error) {
				return job.recorder(calls[len(list)].Kinds.Options(), add)(info)
			},
		})
		return asList(list, job.outcome(err))
	})
}
