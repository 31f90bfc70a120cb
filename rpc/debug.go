package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/eth/tracers"
	"github.com/ethereum/go-ethereum/eth/tracers/logger"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// debugAPI traces with go-ethereum's tracers, while the node replays.
type debugAPI struct{ s *Server }

type traceOptions struct {
	Tracer       string // a name, or JavaScript; struct logs if empty
	TracerConfig json.RawMessage
	Timeout      string // can only shorten the node's own

	EnableMemory, DisableStack, DisableStorage, EnableReturnData bool
	DisableMemory, DisableReturnData                             *bool // older spellings
	Limit                                                        uint32

	StateOverrides *wire.StateOverrides
	BlockOverrides *wire.BlockOverrides
	TxIndex        *wire.Uint
}

func (d debugAPI) TraceTransaction(ctx context.Context, hash common.Hash, o *traceOptions) (json.RawMessage, error) {
	return asOne(d.trace(ctx, o, d.s.replayOfTx(hash), false))
}

func (d debugAPI) TraceCall(ctx context.Context, r wire.Request, at *wire.BlockID, o *traceOptions) (json.RawMessage, error) {
	var overrides node.Overrides
	if o != nil {
		if o.TxIndex != nil {
			return nil, invalid("txIndex is not supported: a call is traced after the whole of its block")
		}
		overrides = wire.Overrides(o.StateOverrides, o.BlockOverrides)
	}
	return asOne(d.trace(ctx, o, d.s.replayOfCall(r.Request, at.Ref(), overrides), false))
}

func (d debugAPI) TraceBlockByNumber(ctx context.Context, id wire.BlockID, o *traceOptions) (json.RawMessage, error) {
	return asList(d.trace(ctx, o, d.s.replayOfBlock(id.Ref()), true))
}

func (d debugAPI) TraceBlockByHash(ctx context.Context, hash common.Hash, o *traceOptions) (json.RawMessage, error) {
	return asList(d.trace(ctx, o, d.s.replayOfBlock(node.AtHash(hash)), true))
}

// trace hands replay a new tracer for each transaction, and gathers their results. Those of a block come with hashes.
func (d debugAPI) trace(ctx context.Context, o *traceOptions, replay replayFunc, withHashes bool) ([]json.RawMessage, error) {
	if o == nil {
		o = new(traceOptions)
	}
	timeout, err := time.ParseDuration(cmp.Or(o.Timeout, "0s"))
	if err != nil {
		return nil, invalid("timeout: %v", err)
	}
	return runJob(ctx, d.s, func(job *job) ([]json.RawMessage, error) {
		if o.Timeout != "" {
			timer := time.AfterFunc(timeout, func() {
				job.cancel(fmt.Errorf("execution timeout: the trace took more than its own timeout of %v", timeout))
			})
			defer timer.Stop()
		}
		t := &traceRun{job: job, options: o, withHashes: withHashes, directory: tracer.NewDirectory(job.ctx, job.cancel)}
		err := replay(job.ctx, t.next)
		if err == nil {
			err = t.collect()
		}
		if errors.Is(err, tracer.ErrTooLarge) {
			err = fmt.Errorf("%w: %s", job.TooLarge(), o.smaller())
		}
		return t.results, err
	})
}

// smaller says how to ask for a smaller trace.
func (o *traceOptions) smaller() string {
	if o.Tracer == "" {
		return "try disableStack, disableStorage or callTracer"
	}
	return "try one transaction, or a tracer that gathers less"
}

// traceRun is one request's tracers, of which one at a time is at work.
type traceRun struct {
	*job
	options    *traceOptions
	withHashes bool
	directory  *tracer.Directory
	results    []json.RawMessage

	tracer *tracers.Tracer // the one at work
	txHash common.Hash
}

func (t *traceRun) next(info node.TraceInfo) (*tracing.Hooks, error) {
	if err := t.collect(); err != nil {
		return nil, err
	}
	o := t.options
	if t.txHash = info.TxHash; o.Tracer == "" {
		t.tracer = t.directory.StructLogs(logger.Config{
			EnableMemory:     o.EnableMemory || o.DisableMemory != nil && !*o.DisableMemory,
			EnableReturnData: o.EnableReturnData || o.DisableReturnData != nil && !*o.DisableReturnData,
			DisableStack:     o.DisableStack, DisableStorage: o.DisableStorage, Limit: int(o.Limit),
		})
		return t.tracer.Hooks, nil
	}
	where := &tracers.Context{BlockHash: info.BlockHash, BlockNumber: info.BlockNumber, TxIndex: info.TxIndex, TxHash: info.TxHash}
	made, err := t.directory.New(o.Tracer, o.TracerConfig, where, info.Chain)
	if t.ctx.Err() != nil {
		return nil, context.Cause(t.ctx)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	t.tracer = made
	return made.Hooks, nil
}

// collect takes the result of the tracer at work.
func (t *traceRun) collect() error {
	if t.tracer == nil || t.ctx.Err() != nil { // a tracer that was stopped has only a part of one
		return context.Cause(t.ctx)
	}
	result, err := t.tracer.GetResult()
	if t.tracer = nil; err != nil {
		return cmp.Or(context.Cause(t.ctx), err)
	}
	if t.withHashes {
		result = wire.BlockTrace(t.txHash, result)
	}
	if t.add(&t.results, result) != nil {
		return tracer.ErrTooLarge
	}
	return nil
}
