package project

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/project/internal/rehearsal"
	"github.com/tatami/tatami/world/client"
)

// Estimate is what a migration is expected to take. Amounts are in wei.
type Estimate struct {
	Transactions int
	Gas          uint64
	GasPrice     *big.Int
	// Cost includes RollupFee, which is what an OP Stack chain charges beside gas.
	Cost, RollupFee *big.Int
	// Needed is what the account must hold. It is more than Cost, since a node wants each transaction's gas limit
	// covered at its highest fee.
	Needed  *big.Int
	Balance *big.Int
}

// MarshalJSON writes the amounts as decimal strings, as the commands write all wide integers.
func (e Estimate) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"transactions":%d,"gas":%d,"gasPrice":"%s","cost":"%s","rollupFee":"%s","needed":"%s","balance":"%s"}`,
		e.Transactions, e.Gas, e.GasPrice, e.Cost, e.RollupFee, e.Needed, e.Balance), nil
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
	local, err := rehearsal.New(ctx, chain, m.ChainID, head)
	if err != nil {
		return err
	}
	costs, err := m.rehearse(ctx, plan, local, head)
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
	return m.price(ctx, local, head, costs)
}

func (m *Migration) price(ctx context.Context, local *rehearsal.Chain, head *types.Header, costs []rehearsal.Result) error {
	fees, err := m.client.Fees(ctx, head)
	if err != nil {
		return err
	}
	e := &Estimate{Transactions: len(m.txs), GasPrice: fees.Price(head.BaseFee), Cost: new(big.Int), RollupFee: new(big.Int), Needed: new(big.Int)}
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
		limit := client.GasLimit(cost.Needed, head)
		rollupFee, err := local.RollupFee(types.NewTx(&types.DynamicFeeTx{
			ChainID: new(big.Int).SetUint64(m.ChainID), Nonce: m.nonce + uint64(i), GasFeeCap: fees.Max, GasTipCap: fees.Tip,
			Gas: limit, To: &m.txs[i].To, Data: m.txs[i].Data,
		}))
		if err != nil {
			return err
		}
		e.RollupFee.Add(e.RollupFee, rollupFee)
		e.Cost.Add(e.Cost, rollupFee)
		// Fees may rise while the migration runs, so an eighth is added to what has been spent.
		needed := new(big.Int).Add(e.Cost, new(big.Int).Rsh(e.Cost, 3))
		if needed.Add(needed, times(limit, fees.Max)); needed.Cmp(e.Needed) > 0 {
			e.Needed = needed
		}
		e.Cost.Add(e.Cost, times(cost.Used, e.GasPrice))
		e.Gas += cost.Used
		m.txs[i].Steps[0].Gas += cost.Used
	}
	m.Estimate = e
	return nil
}
