package rpc

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/eth/tracers"
	"github.com/ethereum/go-ethereum/eth/tracers/logger"
	_ "github.com/ethereum/go-ethereum/eth/tracers/native" // registers callTracer and the others

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// debugAPI traces with go-ethereum's tracers, while the node replays.
type debugAPI struct{ s *Server }

type traceOptions struct {
	Tracer       string // struct logs if empty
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
	return only(d.trace(ctx, o, func(ctx context.Context, next node.NewTracer) error {
		return d.s.node.TraceTransaction(ctx, hash, next)
	}))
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
	return d.trace(ctx, o, func(ctx context.Context, next node.NewTracer) error {
		return d.s.node.TraceBlock(ctx, id.Ref(), next)
	})
}

func (d debugAPI) TraceBlockByHash(ctx context.Context, hash common.Hash, o *traceOptions) ([]txTrace, error) {
	return d.trace(ctx, o, func(ctx context.Context, next node.NewTracer) error {
		return d.s.node.TraceBlock(ctx, node.AtHash(hash), next)
	})
}

func (d debugAPI) GetRawTransaction(hash common.Hash) (*hexutil.Bytes, error) {
	return ethBlocks(d).GetRawTransactionByHash(hash)
}

func only(traces []txTrace, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return traces[0].Result, nil
}

// trace hands replay a new tracer for each transaction, and gathers their results.
func (d debugAPI) trace(ctx context.Context, o *traceOptions, replay func(context.Context, node.NewTracer) error) ([]txTrace, error) {
	if o == nil {
		o = new(traceOptions)
	}
	if o.Tracer != "" {
		if err := checkTracer(o.Tracer, o.TracerConfig); err != nil {
			return nil, err
		}
	}
	ctx = d.s.caller(ctx)
	if o.Timeout != "" {
		timeout, err := time.ParseDuration(o.Timeout)
		if err != nil {
			return nil, invalid("timeout: %v", err)
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	t := &traceRun{options: o, limit: d.s.config.Limits.ReplyBytes, traces: []txTrace{}}
	if err := replay(ctx, t.next); err != nil {
		return nil, coded(err)
	}
	err := t.collect()
	return t.traces, err
}

// checkTracer refuses a name that go-ethereum would take for JavaScript, which
// is every name that it does not know.
func checkTracer(name string, config json.RawMessage) error {
	if tracers.DefaultDirectory.IsJS(name) {
		return invalid("tracer %.40q is not supported: use struct logs, or a built-in tracer such as callTracer or prestateTracer", name)
	}
	var parts map[string]json.RawMessage
	if name == "muxTracer" && json.Unmarshal(config, &parts) == nil {
		for name, config := range parts {
			if err := checkTracer(name, config); err != nil {
				return err
			}
		}
	}
	return nil
}

// traceRun is one request's tracers, of which one at a time is at work.
type traceRun struct {
	options     *traceOptions
	limit, size int
	traces      []txTrace
	result      func() (json.RawMessage, error) // of the tracer at work
}

func (t *traceRun) next(info node.TraceInfo) (*tracing.Hooks, error) {
	if err := t.collect(); err != nil {
		return nil, err
	}
	t.traces = append(t.traces, txTrace{TxHash: info.TxHash})
	o := t.options
	if o.Tracer == "" {
		// The logger stops recording just past its limit, which collect then sees.
		limit := t.limit - t.size + 1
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
	tracer, err := tracers.DefaultDirectory.New(o.Tracer, where, o.TracerConfig, info.Chain)
	if err != nil {
		return nil, invalid("tracerConfig: %v", err)
	}
	t.result = tracer.GetResult
	return tracer.Hooks, nil
}

func (t *traceRun) collect() error {
	if t.result == nil {
		return nil
	}
	result, err := t.result()
	if t.size += len(result); t.size > t.limit {
		return fmt.Errorf("trace is larger than the limit of %d bytes (--max-reply-bytes): try disableStack, disableStorage or callTracer", t.limit)
	}
	t.traces[len(t.traces)-1].Result, t.result = result, nil
	return err
}
