package rehearsal

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"
)

// Simulate has the node itself run a series of calls after head, for code that only it can run. Its results have Used,
// Err and Revert. It reports false if the node lacks eth_simulateV1, or cannot run the code either.
func Simulate(ctx context.Context, node *ethclient.Client, head *types.Header, calls []ethereum.CallMsg) ([]Result, bool) {
	blocks, err := node.SimulateV1(ctx, ethclient.SimulateOptions{BlockStateCalls: []ethclient.SimulateBlock{{
		BlockOverrides: &ethereum.BlockOverrides{GasLimit: callGas * uint64(len(calls))},
		StateOverrides: map[common.Address]ethereum.OverrideAccount{params.DeterministicFactoryAddress: {Code: params.DeterministicFactoryCode}},
		Calls:          calls,
	}}}, new(rpc.BlockNumberOrHashWithNumber(rpc.BlockNumber(head.Number.Int64()))))
	if err != nil || len(blocks) != 1 || len(blocks[0].Calls) != len(calls) {
		return nil, false
	}
	results := make([]Result, len(calls))
	for i, call := range blocks[0].Calls {
		const revertCode = 3
		switch results[i].Used = call.GasUsed; {
		case call.Error == nil:
		case call.Error.Code != revertCode:
			results[i].Err = errors.New(call.Error.Message)
		case lacksGo(common.FromHex(call.Error.Data)):
			return nil, false
		default:
			results[i].Err, results[i].Revert = vm.ErrExecutionReverted, common.FromHex(call.Error.Data)
		}
	}
	return results, true
}
