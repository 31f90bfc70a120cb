package rpc

import (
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

type txTrace struct {
	TxHash common.Hash     `json:"txHash"`
	Result json.RawMessage `json:"result"`
}

func (d debugAPI) TraceTransaction(ctx context.Context, hash common.Hash, o *traceOptions) (json.RawMessage, error) {
	return only(d.trace(ctx, o, d.s.replayOfTx(hash)))
}

func (d debugAPI) TraceCall(ctx context.Context, r wire.Request, at *wire.BlockID, o *traceOptions) (json.RawMessage, error) {
	var overrides node.Overrides
	if o != nil {
		if o.TxIndex != nil {
			return nil, invalid("txIndex is not supported: a call is traced after the whole of its block")
		}
		overrides = wire.Overrides(o.StateOverrides, o.BlockOverrides)
	}
	return only(d.trace(ctx, o, func(ctx context.Context, next node.NewTracer) error {
		return d.s.node.TraceCall(ctx, r.Request, at.Ref(), overrides, next)
	}))
}

func (d debugAPI) TraceBlockByNumber(ctx context.Context, id wire.BlockID, o *traceOptions) ([]txTrace, error) {
	return d.trace(ctx, o, d.s.replayOfBlock(id.Ref()))
}

func (d debugAPI) TraceBlockByHash(ctx context.Context, hash common.Hash, o *traceOptions) ([]txTrace, error) {
	return d.trace(ctx, o, d.s.replayOfBlock(node.AtHash(hash)))
}

func only(traces []txTrace, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return traces[0].Result, nil
}

// trace hands replay a new tracer for each transaction, and gathers their results.
func (d debugAPI) trace(ctx context.Context, o *traceOptions, replay replayFunc) ([]txTrace, error) {
	if o == nil {
		o = new(traceOptions)
	}
	job := d.s.startJob(ctx)
	defer job.end()
	if o.Timeout != "" {
		timeout, err := time.ParseDuration(o.Timeout)
		if err != nil {
			return nil, invalid("timeout: %v", err)
		}
		timer := time.AfterFunc(timeout, func() {
			job.cancel(fmt.Errorf("execution timeout: the trace took more than its own timeout of %v", timeout))
		})
		defer timer.Stop()
	}
	t := &traceRun{job: job, options: o, traces: []txTrace{}}
	t.directory = tracer.NewDirectory(job.ctx, job.cancel, job.limit)
	err := replay(job.ctx, t.next)
	if err == nil {
		err = t.collect()
	}
	if errors.Is(err, tracer.ErrTooLarge) {
		err = job.overLimit()
	}
	return t.traces, coded(err)
}

// traceRun is one request's tracers, of which one at a time is at work.
type traceRun struct {
	*job
	options   *traceOptions
	directory *tracer.Directory
	traces    []txTrace
	result    func() (json.RawMessage, error) // of the tracer at work
}

func (t *traceRun) next(info node.TraceInfo) (*tracing.Hooks, error) {
	if err := t.collect(); err != nil {
		return nil, err
	}
	t.traces = append(t.traces, txTrace{TxHash: info.TxHash})
	o := t.options
	if o.Tracer == "" {
		// The logger stops recording just past its limit, which collect then sees.
		limit := t.room() + 1
		if o.Limit > 0 {
			limit = min(limit, int(o.Limit))
		}
		steps := logger.NewStructLogger(&logger.Config{
			EnableMemory:     o.EnableMemory || o.DisableMemory != nil && !*o.DisableMemory,
			EnableReturnData: o.EnableReturnData || o.DisableReturnData != nil && !*o.DisableReturnData,
			DisableStack:     o.DisableStack, DisableStorage: o.DisableStorage, Limit: limit,
		})
		t.result = steps.GetResult
		return steps.Hooks(), nil
	}
	where := &tracers.Context{BlockHash: info.BlockHash, BlockNumber: info.BlockNumber, TxIndex: info.TxIndex, TxHash: info.TxHash}
	made, err := t.directory.New(o.Tracer, o.TracerConfig, where, info.Chain)
	if t.ctx.Err() != nil {
		return nil, context.Cause(t.ctx)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	t.result = made.GetResult
	return made.Hooks, nil
}

func (t *traceRun) collect() error {
	if t.result == nil {
		return nil
	}
	result, err := t.result()
	if err != nil && t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	if err := t.count(result); err != nil {
		return fmt.Errorf("%w: try disableStack, disableStorage or callTracer", err)
	}
	t.traces[len(t.traces)-1].Result, t.result = result, nil
	return err
}
