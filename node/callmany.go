package node

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
)

// CallSeries is calls of which each runs on the state that the one before it left.
type CallSeries struct {
	// Bundles run in order. The first is in the block At, and each other is a block and a second after the last.
	Bundles []Bundle
	At      BlockRef
	State   map[common.Address]AccountOverride
	// NewTracer may be nil.
	NewTracer NewTracer
	// OnResult may be nil. It gets each call's output, or its RevertError or HaltError. An error from it ends the series.
	OnResult func(bundle int, output []byte, failure error) error
}

// Bundle is the calls of a CallSeries that share a block.
type Bundle struct {
	Block BlockOverride
	Calls []Request
}

// CallMany runs each request as Call does, and changes nothing. A call that reverts or halts does not end the series;
// one that cannot start does.
func (n *Node) CallMany(ctx context.Context, series CallSeries) error {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	s, err := n.wholeEnvAt(ctx, series.At)
	if err != nil {
		return err
	}
	if err := s.overrideState(series.State); err != nil {
		return err
	}
	for i, bundle := range series.Bundles {
		if i > 0 && bundle.Block.Number == nil {
			bundle.Block.Number = new(s.header.Number.Uint64() + 1)
		}
		if i > 0 && bundle.Block.Time == nil {
			bundle.Block.Time = new(s.header.Time + 1)
		}
		if err := s.overrideBlock(bundle.Block); err != nil {
			return err
		}
		for j, request := range bundle.Calls {
			result, err := n.callAndKeep(ctx, &s, request, series.NewTracer)
			if err != nil {
				return fmt.Errorf("call %d of bundle %d: %w", j, i, err)
			}
			if series.OnResult != nil {
				if err := series.OnResult(i, result.ReturnData, failure(result)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// callAndKeep runs a request, and moves s on to the state that it leaves.
func (n *Node) callAndKeep(ctx context.Context, s *blockEnv, request Request, newTracer NewTracer) (*core.ExecutionResult, error) {
	if err := request.prepare(s.rules); err != nil {
		return nil, err
	}
	c, err := n.newCall(*s, request)
	if err != nil {
		return nil, err
	}
	gas, err := c.allowance()
	if err != nil {
		return nil, err
	}
	if request.Gas != nil {
		gas = c.msg.GasLimit // the EVM refuses it if the sender cannot pay
	}
	var tracer *tracing.Hooks
	if newTracer != nil {
		if tracer, err = newTracer(TraceInfo{BlockNumber: c.header.Number, Chain: c.rules.chain}); err != nil {
			return nil, err
		}
	}
	r, msg := n.startCall(c, gas, tracer)
	defer r.release()
	r.console.Discard = true
	_, result, err := r.include(ctx, c.tx, msg)
	if err == nil {
		s.state = s.state.WithTop(r.session.Seal(r.rules.Rules).Top())
	}
	return result, err
}
