package rpc

import (
	"context"
	"encoding/json"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethCalls runs transactions without keeping their effects.
type ethCalls struct{ s *Server }

func (e ethCalls) Call(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (json.RawMessage, error) {
	output, err := e.s.node.Call(e.s.caller(ctx), r.Request, at.Ref(), wire.Overrides(state, block))
	return wire.Hex(output), coded(err)
}

func (e ethCalls) EstimateGas(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (hexutil.Uint64, error) {
	gas, err := e.s.node.EstimateGas(e.s.caller(ctx), r.Request, at.Or(node.Pending), wire.Overrides(state, block))
	return hexutil.Uint64(gas), coded(err)
}

type accessList struct {
	AccessList types.AccessList `json:"accessList"`
	GasUsed    hexutil.Uint64   `json:"gasUsed"`
	Error      string           `json:"error,omitempty"` // why the call reverted or halted
}

func (e ethCalls) CreateAccessList(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides) (*accessList, error) {
	result, err := e.s.node.AccessList(e.s.caller(ctx), r.Request, at.Ref(), wire.Overrides(state, nil))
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
	job := e.s.startJob(ctx)
	defer job.end()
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
}

func (e ethCalls) SimulateV1(ctx context.Context, simulation wire.Simulation, at *wire.BlockID) (json.RawMessage, error) {
	blocks, err := e.s.node.Simulate(e.s.caller(ctx), simulation.Simulation(), at.Ref())
	if err != nil {
		return nil, coded(err)
	}
	return wire.Simulated(blocks, simulation.ReturnFullTransactions), nil
}
