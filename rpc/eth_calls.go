package rpc

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethCalls runs transactions without keeping their effects.
type ethCalls struct{ s *Server }

func (e ethCalls) Call(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (json.RawMessage, error) {
	return answer(inTurn(ctx, e.s, e.s.callMemory(r.Gas), func(ctx context.Context) (json.RawMessage, error) {
		return e.s.call(ctx, r.Request, at.Ref(), wire.Overrides(state, block))
	}))
}

// call runs a request and encodes its output, if that fits in the reply.
func (s *Server) call(ctx context.Context, r node.Request, at node.BlockRef, o node.Overrides) (json.RawMessage, error) {
	output, err := s.node.Call(ctx, r, at, o)
	s.reportFailure(FailedCall{Method: "eth_call", Request: r, At: at, Overrides: o, Err: err})
	if err := cmp.Or(err, budget.MeterOf(ctx).Count(2*len(output))); err != nil {
		return nil, err
	}
	return wire.Hex(output), nil
}

func (e ethCalls) EstimateGas(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (hexutil.Uint64, error) {
	gas, err := inTurn(ctx, e.s, e.s.callMemory(r.Gas), func(ctx context.Context) (uint64, error) {
		return e.s.estimate(ctx, r.Request, at.Or(node.Pending), wire.Overrides(state, block))
	})
	return hexutil.Uint64(gas), coded(err)
}

func (s *Server) estimate(ctx context.Context, r node.Request, at node.BlockRef, o node.Overrides) (uint64, error) {
	gas, err := s.node.EstimateGas(ctx, r, at, o)
	if at == node.Latest { // an estimate is for the next block
		at = node.Pending
	}
	s.reportFailure(FailedCall{Method: "eth_estimateGas", Request: r, At: at, Overrides: o, Err: err})
	return gas, err
}

type accessList struct {
	AccessList types.AccessList `json:"accessList"`
	GasUsed    hexutil.Uint64   `json:"gasUsed"`
	Error      string           `json:"error,omitempty"` // why the call reverted or halted
}

func (e ethCalls) CreateAccessList(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides) (*accessList, error) {
	result, err := inTurn(ctx, e.s, e.s.callMemory(r.Gas), func(ctx context.Context) (*node.AccessListResult, error) {
		return e.s.node.AccessList(ctx, r.Request, at.Ref(), wire.Overrides(state, nil))
	})
	if err != nil {
		return nil, coded(err)
	}
	reply := &accessList{AccessList: append(types.AccessList{}, result.AccessList...), GasUsed: hexutil.Uint64(result.GasUsed)}
	if result.Err != nil {
		reply.Error = result.Err.Error()
	}
	return reply, nil
}

// callContext is the block after which eth_callMany runs its bundles.
type callContext struct {
	BlockNumber      *wire.BlockID
	TransactionIndex json.RawMessage
}

// CallMany runs bundles of calls, each on the state that the one before it left.
func (e ethCalls) CallMany(ctx context.Context, bundles []wire.Bundle, at *callContext, state *wire.StateOverrides) (json.RawMessage, error) {
	if at == nil {
		at = new(callContext)
	}
	if index := string(at.TransactionIndex); index != "" && index != "null" && index != "-1" {
		return nil, invalid("transactionIndex is not supported: the bundles run after the whole of their block")
	}
	return runJob(ctx, e.s, func(job *job) (json.RawMessage, error) {
		results := make([][]json.RawMessage, len(bundles))
		err := e.s.node.CallMany(job.ctx, node.CallSeries{
			Bundles: each(bundles, wire.Bundle.Bundle), At: at.BlockNumber.Ref(), State: wire.Overrides(state, nil).State,
			OnResult: func(bundle int, output []byte, failure error) error {
				return job.add(&results[bundle], wire.CallResult(output, failure))
			},
		})
		if err != nil {
			return nil, coded(err)
		}
		return wire.List(each(results, wire.List)), nil
	})
}

func (e ethCalls) SimulateV1(ctx context.Context, simulation wire.Simulation, at *wire.BlockID) (json.RawMessage, error) {
	return runJob(ctx, e.s, func(job *job) (json.RawMessage, error) {
		blocks, err := e.s.node.Simulate(job.ctx, simulation.Simulation(), at.Ref())
		if err != nil {
			return nil, codedSimulation(err)
		}
		return wire.Simulated(blocks, simulation.ReturnFullTransactions), nil
	})
}
