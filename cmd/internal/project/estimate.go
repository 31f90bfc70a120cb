package project

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/project/internal/rehearsal"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
)

// foreignGas is the guess for a transaction that cannot be rehearsed, such as the init of a system in Go.
const foreignGas = 1_000_000

// Estimate is what a migration is expected to take. Amounts are in wei.
type Estimate struct {
	Transactions int
	Gas          uint64
	GasPrice     *big.Int
	Cost         *big.Int
	// Needed is what the account must hold. It is more than Cost, since a node wants each transaction's gas limit
	// covered at its highest fee.
	Needed  *big.Int
	Balance *big.Int
}

// MarshalJSON writes the amounts as decimal strings, as the commands write all wide integers.
func (e Estimate) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"transactions":%d,"gas":%d,"gasPrice":"%s","cost":"%s","needed":"%s","balance":"%s"}`,
		e.Transactions, e.Gas, e.GasPrice, e.Cost, e.Needed, e.Balance), nil
}

// Ether writes an amount of wei for people, with no more than about four figures after the leading zeros.
func Ether(wei *big.Int) string {
	places := min(max(18-len(wei.String())+4, 4), 18)
	text := new(big.Rat).SetFrac(wei, big.NewInt(params.Ether)).FloatString(places)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".") + " ETH"
}

// Shortfall fails if the account cannot pay for the migration.
func (m *Migration) Shortfall() error {
	if e := m.Estimate; e != nil && e.Balance.Cmp(e.Needed) < 0 {
		return fmt.Errorf("%s has %s, and the migration needs %s: send it at least %s",
			m.client.From(), Ether(e.Balance), Ether(e.Needed), Ether(new(big.Int).Sub(e.Needed, e.Balance)))
	}
	return nil
}

// estimate rehearses the transactions. What would fail is added to the plan's refusals.
func (m *Migration) estimate(ctx context.Context, plan *client.Plan) error {
	chain := m.client.Backend()
	head, err := chain.HeaderByNumber(ctx, nil)
	if err != nil {
		return err
	}
	costs, err := m.rehearse(ctx, plan, head)
	if err != nil || plan.Refusal() != nil {
		return err
	}

	// Some chains, such as Arbitrum, charge gas that the EVM does not know of. The first transaction shows that, since
	// the node can estimate it. On such a chain the node is asked for each, at the price of more waiting.
	ours, theirs := m.txs[0].Gas, uint64(0)
	if ours > 0 {
		// A node that cannot estimate it will say why when the transaction's turn comes.
		theirs, _ = chain.EstimateGas(ctx, ethereum.CallMsg{From: m.client.From(), To: &m.txs[0].To, Data: m.txs[0].Data})
	}
	if theirs == 0 || theirs > ours+ours/20 {
		for i, tx := range m.txs {
			if tx.Gas = 0; theirs > 0 {
				costs[i].Used, costs[i].Needed = costs[i].Used*theirs/ours, costs[i].Needed*theirs/ours
			}
		}
	}
	return m.price(ctx, head, costs)
}

func (m *Migration) rehearse(ctx context.Context, plan *client.Plan, head *types.Header) (costs []rehearsal.Result, err error) {
	local, err := rehearsal.New(ctx, m.client.Backend(), m.ChainID, head)
	if err != nil {
		return nil, err
	}
	foreign := false
	for _, tx := range m.txs {
		result, err := local.Send(m.client.From(), tx.To, tx.Data)
		if err != nil {
			return nil, err
		}
		step := tx.Steps[0]
		switch most := min(head.GasLimit, params.MaxTxGas); {
		case result.Foreign || foreign && result.Err != nil:
			// What follows may depend on what this would have done.
			foreign, result.Used, result.Needed = true, result.Used+foreignGas, result.Needed+foreignGas
		case result.Err != nil:
			plan.Refuse("%w", tx.Describe(m.explain(ctx, tx, result)))
			return nil, nil
		case result.UsesCreator && step.Kind == "contract":
			plan.Refuse(`contract %s: its constructor uses msg.sender, which is the CREATE2 deployer and not you: `+
				`take that address as an argument, and give it "@deployer"`, step.Name)
		case result.Needed > head.GasLimit:
			plan.Refuse("%w", tx.Describe(fmt.Errorf("it needs %d gas, and a block holds %d", result.Needed, head.GasLimit)))
		case !foreign && result.Needed+result.Needed/8 < most: // near a limit, only the node knows
			tx.Gas = result.Needed
		}
		costs = append(costs, result)
	}
	if foreign {
		return costs, nil
	}
	for _, init := range m.inits {
		stranger := common.BytesToAddress([]byte("a stranger to a game"))
		if result, err := local.Call(stranger, init.system.Address, init.input); err != nil {
			return nil, err
		} else if result.Err == nil {
			plan.Refuse("system %s: anyone could call its init, at any time: give the function the modifier onlyWorld", init.system.Name)
		}
	}
	return costs, nil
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
		if err != nil || len(result.Revert) < 4 {
			continue
		}
		if custom, ok := abitype.Find(abi.Errors, result.Revert[:4]); ok {
			if values, err := abitype.Unpack(custom.Inputs, result.Revert[4:]); err == nil {
				return &client.RevertError{Data: result.Revert, Reason: custom.Name + "(" + abitype.FormatList(custom.Inputs, values) + ")"}
			}
		}
	}
	return client.NewDecoder(m.client.Backend()).Revert(ctx, tx.To, result.Revert)
}

func (m *Migration) price(ctx context.Context, head *types.Header, costs []rehearsal.Result) error {
	fees, err := m.client.Fees(ctx, head)
	if err != nil {
		return err
	}
	e := &Estimate{Transactions: len(m.txs), GasPrice: fees.Price(head.BaseFee), Cost: new(big.Int), Needed: new(big.Int)}
	if e.Balance, err = m.client.Backend().BalanceAt(ctx, m.client.From(), nil); err != nil {
		return err
	}
	if code, err := m.client.Code(ctx, params.DeterministicFactoryAddress); err != nil {
		return err
	} else if len(code) == 0 && slices.ContainsFunc(m.txs, func(tx *client.Transaction) bool { return tx.To == params.DeterministicFactoryAddress }) {
		e.Cost.SetUint64(params.Ether / 100) // what installing the deployer takes
	}
	times := func(gas uint64, price *big.Int) *big.Int { return new(big.Int).Mul(new(big.Int).SetUint64(gas), price) }
	for i, cost := range costs {
		// The migration's own blocks may raise the base fee, so an eighth is added to what has been spent.
		needed := new(big.Int).Add(e.Cost, new(big.Int).Rsh(e.Cost, 3))
		if needed.Add(needed, times(client.GasLimit(cost.Needed, head), fees.Max)); needed.Cmp(e.Needed) > 0 {
			e.Needed = needed
		}
		e.Cost.Add(e.Cost, times(cost.Used, e.GasPrice))
		e.Gas += cost.Used
		m.txs[i].Steps[0].Gas += cost.Used
	}
	m.Estimate = e
	return nil
}
