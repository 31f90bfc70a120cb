package tracer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/ethereum/go-ethereum/eth/tracers"
	_ "github.com/ethereum/go-ethereum/eth/tracers/js" // registers the JavaScript engine, and the tracers written for it
	"github.com/ethereum/go-ethereum/eth/tracers/native"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/internal/budget"
)

// Directory makes the tracers of one request.
type Directory struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	meter    *budget.Meter
	gauge    gauge         // of the transaction being traced
	watching bool          // watchMemory is running
	release  []func() bool // each unregisters a script from being stopped when ctx ends
}

// NewDirectory returns a Directory for a context from package budget. Its JavaScript stops when ctx ends, as it must
// once the request is answered. It calls cancel as soon as a result cannot fit in the reply, or JavaScript takes too
// much memory. Only a script's result can be ErrTooLarge.
func NewDirectory(ctx context.Context, cancel context.CancelCauseFunc) *Directory {
	return &Directory{ctx: ctx, cancel: cancel, meter: budget.MeterOf(ctx)}
}

// New makes the tracer of one transaction from its name or its JavaScript. The one made before it must be done with.
func (d *Directory) New(code string, config json.RawMessage, where *tracers.Context, chain *params.ChainConfig) (*tracers.Tracer, error) {
	d.begin()
	return d.build(code, config, where, chain)
}

// begin moves on to the next transaction.
func (d *Directory) begin() {
	for _, release := range d.release {
		release()
	}
	d.release, d.gauge = nil, gauge{d.meter.Room(), func() { d.cancel(ErrTooLarge) }}
}

// decodeConfig reads a tracerConfig, which may be missing.
func decodeConfig(config json.RawMessage, into any) error {
	if err := json.Unmarshal(config, into); err != nil && len(config) > 0 {
		return fmt.Errorf("tracerConfig: %w", err)
	}
	return nil
}

var identifier = regexp.MustCompile(`^\w+$`)

func (d *Directory) build(code string, config json.RawMessage, where *tracers.Context, chain *params.ChainConfig) (*tracers.Tracer, error) {
	switch {
	case code == "muxTracer":
		return d.buildMux(config, where, chain)
	case code == "callTracer":
		return d.buildCallTree(config)
	case tracers.DefaultDirectory.IsJS(code) && d.meter.NeedTurn() != nil: // no allowance bounds a script's memory
		return nil, context.Cause(d.ctx)
	case !identifier.MatchString(code):
		return d.buildScript(code, config, where, chain)
	}
	made, err := tracers.DefaultDirectory.New(code, where, config, chain)
	switch isScript := tracers.DefaultDirectory.IsJS(code); {
	case err != nil && isScript: // go-ethereum takes a name that it does not know for JavaScript
		return nil, fmt.Errorf("tracer %.40q is not supported: use struct logs, JavaScript, or a built-in tracer such as callTracer", code)
	case err != nil:
		return nil, fmt.Errorf("tracerConfig: %w", err)
	case isScript:
		d.confine(made)
	default:
		d.gauge.count(code, config, made.Hooks, chain)
	}
	return made, nil
}

// buildMux makes each part here, since go-ethereum's own muxTracer would run a script among them without limits.
func (d *Directory) buildMux(config json.RawMessage, where *tracers.Context, chain *params.ChainConfig) (*tracers.Tracer, error) {
	var configs map[string]json.RawMessage
	if err := decodeConfig(config, &configs); err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(configs))
	parts := make([]*tracers.Tracer, len(names))
	for i, name := range names {
		var err error
		if parts[i], err = d.build(name, configs[name], where, chain); err != nil {
			return nil, err
		}
	}
	return native.NewMuxTracer(names, parts)
}

// confine has a script stopped when the request ends, or when memory grows too far.
func (d *Directory) confine(script *tracers.Tracer) {
	d.release = append(d.release, context.AfterFunc(d.ctx, func() { script.Stop(context.Cause(d.ctx)) }))
	if !d.watching {
		d.watching = true
		go watchMemory(d.ctx, d.cancel, readMemory(), d.scriptBytes())
	}
}

// scriptBytes is the memory that a request's scripts may take.
func (d *Directory) scriptBytes() uint64 { return max(uint64(d.meter.Room()), 64<<20) }
