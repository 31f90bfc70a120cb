package node

import (
	"math"
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	ethmath "github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
)

func TestATransferThatWouldOverflowFails(t *testing.T) {
	ether, identity := big.NewInt(params.Ether), common.Address{19: 4}
	for full, request := range map[common.Address]Request{
		stranger:                       {From: alice, To: &stranger, Value: ether},
		recorder:                       {From: alice, To: &recorder, Value: ether},
		identity:                       {From: alice, To: &identity, Value: ether},
		crypto.CreateAddress(alice, 0): {From: alice, Value: ether},
	} {
		n := start(t, Config{DisableFee: true})
		check(t, n.SetBalance(full, ethmath.MaxBig256))
		before := n.balance(alice, Latest)
		wantError(t, errorOf(n.Call(t.Context(), request, Latest, Overrides{})), nil, "balance overflow")
		wantError(t, errorOf(n.EstimateGas(t.Context(), request, Latest, Overrides{})), nil, "balance overflow")
		simulated := must(n.Simulate(t.Context(), Simulation{TraceTransfers: true, Blocks: []SimulatedBlock{{Calls: []Request{request}}}}, Latest))[0]
		equal(t, "simulated status", simulated.Txs[0].Receipt.Status, types.ReceiptStatusFailed)
		equal(t, "simulated transfers", len(simulated.Logs()), 0)

		tx := n.send(request)
		equal(t, "status", tx.Receipt.Status, types.ReceiptStatusFailed)
		equal(t, "gas used", tx.Receipt.GasUsed, tx.Gas())
		equal(t, "recipient", n.balance(full, Latest), ethmath.MaxBig256.String())
		equal(t, "sender", n.balance(alice, Latest), before)
		equal(t, "next transaction", n.record(1).Receipt.Status, types.ReceiptStatusSuccessful)
	}
}

func TestACreditThatCannotFailStopsAtTheLargestBalance(t *testing.T) {
	almost, payer := new(big.Int).Sub(ethmath.MaxBig256, common.Big1), common.HexToAddress("0x2002")
	const gas = 100_000
	for name, c := range map[string]struct {
		full, coinbase common.Address
		code           string // of payer
	}{
		"SELFDESTRUCT": {full: stranger, code: "615555ff"},
		"a tip":        {full: stranger, coinbase: stranger},
		"a refund":     {full: alice, code: "5f5f5f5f47335af1"}, // gives the sender what it paid for gas
	} {
		n := start(t, Config{Coinbase: c.coinbase})
		check(t, n.SetBalance(c.full, almost))
		check(t, n.SetCode(payer, common.FromHex(c.code)))
		check(t, n.SetBalance(payer, gwei(2*gas)))
		tx := n.send(Request{To: &payer, Gas: new(uint64(gas)), GasPrice: gwei(2)})
		equal(t, name+": status", tx.Receipt.Status, types.ReceiptStatusSuccessful)
		equal(t, name+": balance", n.balance(c.full, Latest), ethmath.MaxBig256.String())
	}
}

func TestTheFullestAccountCanPayItself(t *testing.T) {
	n := start(t, Config{DisableFee: true})
	check(t, n.SetBalance(alice, ethmath.MaxBig256))
	equal(t, "status", n.send(Request{To: &alice, Value: common.Big1}).Receipt.Status, types.ReceiptStatusSuccessful)
	equal(t, "balance", n.balance(alice, Latest), ethmath.MaxBig256.String())
}

func TestACallWithAllTheGasThereIsRunsUnderTheLimit(t *testing.T) {
	n := start(t, Config{CallGas: 1_000_000})
	for _, gas := range []uint64{math.MaxInt64, math.MaxUint64} {
		request := Request{From: alice, To: &getter, Gas: &gas, GasPrice: gwei(1)}
		must(n.Call(t.Context(), request, Latest, Overrides{}))
		must(n.EstimateGas(t.Context(), request, Latest, Overrides{}))
		check(t, must(n.AccessList(t.Context(), request, Latest, Overrides{})).Err)
		var given uint64
		check(t, n.TraceCall(t.Context(), request, Latest, Overrides{}, func(TraceInfo) (*tracing.Hooks, error) {
			return &tracing.Hooks{OnTxStart: func(_ *tracing.VMContext, tx *types.Transaction, _ common.Address) { given = tx.Gas() }}, nil
		}))
		equal(t, "gas of the traced call", given, 1_000_000)
		request.To = &spinner
		wantError(t, errorOf(n.Call(t.Context(), request, Latest, Overrides{})), nil, "--max-call-gas")
	}
}
