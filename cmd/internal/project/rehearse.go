package project

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/project/internal/rehearsal"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// foreignGas is the guess for a transaction that only the node can run, where the node will not simulate it.
const foreignGas = 1_000_000

// rehearse returns the cost of each transaction. What would fail is added to the plan's refusals.
func (m *Migration) rehearse(ctx context.Context, plan *client.Plan, local *rehearsal.Chain, head *types.Header) ([]rehearsal.Result, error) {
	var calls []ethereum.CallMsg
	for _, tx := range m.txs {
		calls = append(calls, ethereum.CallMsg{From: m.client.From(), To: &tx.To, Data: tx.Data})
	}
	// Then a stranger calls each init, which must fail.
	for _, init := range m.inits {
		calls = append(calls, ethereum.CallMsg{From: common.BytesToAddress([]byte("a stranger to a game")), To: &init.system.Address, Data: init.input})
	}
	results, exact, err := m.runCalls(ctx, local, head, calls)
	if err != nil {
		return nil, err
	}

	for i, tx := range m.txs {
		result, step := results[i], tx.Steps[0]
		switch most := min(head.GasLimit, params.MaxTxGas); {
		case result.Foreign:
		case result.Err != nil:
			plan.Refuse("%w", tx.Describe(m.explain(ctx, tx, result)))
			return nil, nil
		case result.UsesCreator && step.Kind == "contract":
			plan.Refuse(`contract %s: its constructor uses msg.sender, which is the CREATE2 deployer and not you: `+
				`take that address as an argument, and give it "@deployer"`, step.Name)
		case result.Needed > head.GasLimit:
			plan.Refuse("%w", tx.Describe(fmt.Errorf("it needs %d gas, and a block holds %d", result.Needed, head.GasLimit)))
		case i < exact && result.Needed+result.Needed/8 < most: // near a limit, only the node knows
			tx.Gas = result.Needed
		}
	}
	for i, result := range results[len(m.txs):] {
		if result.Err == nil && !result.Foreign {
			plan.Refuse("system %s: anyone could call its init, at any time: give the function the modifier onlyWorld, "+
				"or in Go begin it with c.OnlyWorld()", m.inits[i].system.Name)
		}
	}
	return results[:len(m.txs)], nil
}

// runCalls runs calls in turn on the local chain. The first exact results are its own. From the first call that it
// cannot run, such as the init of a system in Go, the results are the node's, or if they are Foreign, guesses.
func (m *Migration) runCalls(ctx context.Context, local *rehearsal.Chain, head *types.Header, calls []ethereum.CallMsg) (results []rehearsal.Result, exact int, err error) {
	results = make([]rehearsal.Result, len(calls))
	for i, call := range calls {
		if results[i], err = local.Send(call.From, *call.To, call.Data); err != nil {
			return nil, 0, err
		}
	}
	if exact = slices.IndexFunc(results, func(r rehearsal.Result) bool { return r.Foreign }); exact < 0 {
		return results, len(results), nil
	}
	simulated, ok := rehearsal.Simulate(ctx, m.target.Chain, head, calls)
	for i := exact; i < len(results); i++ {
		switch r := &results[i]; {
		case ok && (r.Foreign || r.Err != nil):
			// The local run has stopped short. Its gas stays in Needed, since a node may run the world for less than
			// the gas limit that it asks for.
			r.Used, r.Needed, r.Err, r.Revert, r.Foreign = simulated[i].Used, r.Needed+simulated[i].Used, simulated[i].Err, simulated[i].Revert, false
		case ok:
			r.Err, r.Revert = simulated[i].Err, simulated[i].Revert
		case r.Foreign || r.Err != nil: // it may depend on what an earlier call would have done
			r.Used, r.Needed, r.Foreign = r.Used+foreignGas, r.Needed+foreignGas, true
		}
	}
	return results, exact, ctx.Err()
}

// explain says why a transaction failed in rehearsal. The errors of the new code are not on the chain yet.
func (m *Migration) explain(ctx context.Context, tx *client.Transaction, result rehearsal.Result) error {
	if !errors.Is(result.Err, vm.ErrExecutionReverted) {
		return result.Err
	}
	var abis [][]byte
	for _, system := range m.built.Systems {
		abis = append(abis, system.ABI)
	}
	for _, contract := range m.built.Contracts {
		abis = append(abis, contract.ABI)
	}
	for _, text := range abis {
		abi, err := abitype.ParseABI(text)
		if err != nil {
			continue
		}
		if custom, values, ok := abitype.Decode(abi.Errors, result.Revert); ok {
			return &client.RevertError{Data: result.Revert, Reason: abitype.FormatCall(custom.Name, custom.Inputs, values)}
		}
	}
	return client.NewDecoder(m.client.Backend()).Revert(ctx, tx.To, result.Revert)
}
