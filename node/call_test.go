package node

import (
	"context"
	"errors"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/console"
)

// through returns the calldata for relay to pass data to target, depth relays down.
func through(depth int, target common.Address, data []byte) []byte {
	return slices.Concat(slices.Repeat(common.LeftPadBytes(relay[:], 32), depth-1), common.LeftPadBytes(target[:], 32), data)
}

// returning is a creation whose output is the word that an opcode pushes.
func returning(op vm.OpCode) Request {
	return Request{Data: append([]byte{byte(op)}, common.FromHex("5f5260205ff3")...)}
}

func TestEstimateIsTheLeastThatIsEnough(t *testing.T) {
	unlock := uint64(wallTime() + year)
	for name, request := range map[string]Request{
		"a refund":              {To: &eraser},
		"a deep call":           {To: &relay, Data: through(30, recorder, word(1).Bytes())},
		"the next block's time": {To: &timelock, Data: word(unlock).Bytes()},
		"the calldata floor":    {To: &bob, Data: slices.Repeat([]byte{1}, 1000)},
		"a creation":            {Data: common.FromHex("6101005ff3")},
	} {
		n := start(t, Config{})
		check(t, n.SetNextBlockTimestamp(unlock))
		request.From = alice
		gas := must(n.EstimateGas(t.Context(), request, Latest, Overrides{}))
		equal(t, name+": at pending", must(n.EstimateGas(t.Context(), request, Pending, Overrides{})), gas)
		request.Gas = new(gas - 1)
		if _, err := n.Call(t.Context(), request, Pending, Overrides{}); err == nil {
			t.Errorf("%s: less than the estimate of %d is enough", name, gas)
		}
		request.Gas = &gas
		equal(t, name+": status", n.send(request).Receipt.Status, types.ReceiptStatusSuccessful)
	}
}

func TestEstimateOutlastsATickOfTheClock(t *testing.T) {
	n := start(t, Config{})
	check(t, n.SetCode(stranger, common.FromHex("425f5500"))) // stores the time
	request := Request{From: alice, To: &stranger}
	n.send(request)
	check(t, n.set(func(d *draft) { d.clock.Offset -= year })) // so the next block's time stays the last one's
	gas := must(n.EstimateGas(t.Context(), request, Latest, Overrides{}))
	equal(t, "at pending", must(n.EstimateGas(t.Context(), request, Pending, Overrides{})), gas)
	equal(t, "filled in", must(n.Fill(t.Context(), request)).Gas(), gas)

	check(t, n.SetNextBlockTimestamp(n.Head().Header.Time))
	equal(t, "less at a fixed time", must(n.EstimateGas(t.Context(), request, Latest, Overrides{})) < gas, true)
	check(t, n.SetNextBlockTimestamp(n.Head().Header.Time+1))
	request.Gas = &gas
	receipt := n.send(request).Receipt
	equal(t, "status", receipt.Status, types.ReceiptStatusSuccessful)
	equal(t, "gas used", receipt.GasUsed, gas)
}

func TestCallAndEstimateFailures(t *testing.T) {
	n := start(t, Config{GasLimit: 1_000_000})
	for _, c := range []struct {
		request        Request
		call, estimate string
	}{
		{Request{To: &reverter}, "execution reverted", "execution reverted"},
		{Request{To: &spinner}, "out of gas", "gas required exceeds allowance (1000000)"},
		{Request{Data: []byte{0xfe}}, "invalid opcode", "invalid opcode"},
		{Request{From: stranger, To: &bob, Value: common.Big1}, "insufficient funds", "insufficient funds"},
		{Request{From: stranger, To: &bob, GasPrice: gwei(2)}, "insufficient funds", "gas required exceeds allowance (0)"},
	} {
		wantError(t, errorOf(n.Call(t.Context(), c.request, Latest, Overrides{})), nil, c.call)
		wantError(t, errorOf(n.EstimateGas(t.Context(), c.request, Latest, Overrides{})), nil, c.estimate)
	}
	revert, _ := errors.AsType[*RevertError](errorOf(n.Call(t.Context(), Request{To: &reverter}, Latest, Overrides{})))
	equal(t, "revert data", common.Hash(revert.Data), word(42))
	wantError(t, errorOf(n.Call(t.Context(), Request{}, AtNumber(1), Overrides{})), ErrUnknownBlock, "the head is 0")
}

func TestCallSeesItsBlockAndOverrides(t *testing.T) {
	n := start(t, Config{})
	n.mineBlocks(2)
	cheap := returning(vm.GASPRICE)
	cheap.From, cheap.GasPrice = alice, common.Big1
	readSlot := Request{From: recorder, To: &eraser, Data: word(0).Bytes()}
	asGetter := func(o AccountOverride) Overrides {
		o.Code = new(contracts[getter].Code)
		return Overrides{State: map[common.Address]AccountOverride{eraser: o}}
	}
	identity := common.BytesToAddress([]byte{4})
	for name, c := range map[string]struct {
		request   Request
		at        BlockRef
		overrides Overrides
		want      uint64
	}{
		"latest":           {returning(vm.NUMBER), Latest, Overrides{}, 2},
		"pending":          {returning(vm.NUMBER), Pending, Overrides{}, 3},
		"by hash":          {returning(vm.NUMBER), AtHash(n.blockAt(1).Hash), Overrides{}, 1},
		"real base fee":    {returning(vm.BASEFEE), AtNumber(1), Overrides{}, params.GWei},
		"a low gas price":  {cheap, Latest, Overrides{}, 1},
		"time":             {returning(vm.TIMESTAMP), Latest, Overrides{Block: BlockOverride{Time: new(uint64(77))}}, 77},
		"code":             {readSlot, Latest, asGetter(AccountOverride{}), 1},
		"some slots":       {readSlot, Latest, asGetter(AccountOverride{StateDiff: map[common.Hash]common.Hash{{}: word(8)}}), 8},
		"all storage":      {readSlot, Latest, asGetter(AccountOverride{State: map[common.Hash]common.Hash{}}), 0},
		"moved precompile": {Request{To: &stranger, Data: word(6).Bytes()}, Latest, Overrides{State: map[common.Address]AccountOverride{identity: {MovePrecompileTo: &stranger}}}, 6},
	} {
		equal(t, name, common.Hash(must(n.Call(t.Context(), c.request, c.at, c.overrides))), word(c.want))
	}
	equal(t, "slot afterwards", n.slot(eraser, 0, Latest), 1)
}

func TestCallLimits(t *testing.T) {
	n := start(t, Config{CallGas: 100_000, GasLimit: 50_000})
	must(n.Call(t.Context(), Request{To: &bob, Gas: new(uint64(100_000))}, Latest, Overrides{}))
	wantError(t, errorOf(n.Call(t.Context(), Request{To: &spinner, Gas: new(uint64(100_000))}, Latest, Overrides{})), nil, "--max-call-gas")

	endless := Request{To: &spinner, Gas: new(uint64(1 << 60))}
	n = start(t, Config{CallGas: 1 << 60, CallTimeout: 20 * time.Millisecond})
	wantError(t, errorOf(n.Call(t.Context(), endless, Latest, Overrides{})), nil, "--max-call-time")

	n = start(t, Config{CallGas: 1 << 60, CallTimeout: time.Hour})
	ctx, leave := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- errorOf(n.Call(ctx, endless, Latest, Overrides{})) }()
	equal(t, "mined beside the call", n.record(1).Block.Number(), 1)
	leave()
	wantError(t, <-done, context.Canceled, "")
}

func TestAccessList(t *testing.T) {
	n := start(t, Config{})
	result := must(n.AccessList(t.Context(), Request{To: &relay, Data: through(1, recorder, word(5).Bytes())}, Latest, Overrides{}))
	equal(t, "accounts", len(result.AccessList), 1)
	equal(t, "account", result.AccessList[0].Address, recorder)
	equal(t, "slot", result.AccessList[0].StorageKeys[0], word(5))
	tx := n.send(Request{To: &relay, Data: through(1, recorder, word(5).Bytes()), AccessList: result.AccessList})
	equal(t, "gas", tx.Receipt.GasUsed-result.GasUsed, 19_900) // in block 0 the call stored a zero
}

func TestHistoryContractAnswersFromTheChain(t *testing.T) {
	n := start(t, Config{})
	head := n.mineBlocks(params.HistoryServeWindow + 10)
	equal(t, "an empty block's state root", head.Header.Root, n.blockAt(0).Header.Root)
	ask := func(number uint64) ([]byte, error) {
		return n.Call(t.Context(), Request{To: &params.HistoryStorageAddress, Data: word(number).Bytes()}, Latest, Overrides{})
	}
	for _, number := range []uint64{10, 5000, head.Number() - 1} {
		equal(t, "hash", common.Hash(must(ask(number))), n.blockAt(number).Hash)
	}
	wantError(t, errorOf(ask(9)), nil, "reverted")
	wantError(t, errorOf(ask(head.Number())), nil, "reverted")
}

func TestConsoleLog(t *testing.T) {
	var lines []string
	n := start(t, Config{OnConsoleLog: func(line string) { lines = append(lines, line) }})
	data := append(crypto.Keccak256([]byte("log(uint256)"))[:4], word(7).Bytes()...)
	request := Request{To: &relay, Data: through(1, console.Address, data)}
	tx := n.send(request)
	must(n.Call(t.Context(), request, Latest, Overrides{}))
	if !slices.Equal(tx.Console, []string{"7"}) || !slices.Equal(lines, []string{"7"}) {
		t.Fatalf("the transaction logged %q, and the estimate and the call %q", tx.Console, lines)
	}
	request.Data = through(1, common.BytesToAddress([]byte("nobody.here")), data)
	equal(t, "gas against an empty account", n.send(request).Receipt.GasUsed, tx.Receipt.GasUsed)
}

func TestReplayIsExactDespiteCheats(t *testing.T) {
	n := start(t, Config{NoMining: true})
	check(t, n.SetStorage(recorder, word(1), word(9)))
	n.record(1)
	n.send(Request{To: &recorder, Data: word(1).Bytes(), Gas: new(uint64(50_000))})
	b := n.mineBlocks(1)
	check(t, n.SetCode(recorder, nil))
	check(t, n.SetChainID(5))
	n.mineBlocks(1)

	var gas []uint64
	var steps int
	tracer := func(info TraceInfo) (*tracing.Hooks, error) {
		return &tracing.Hooks{
			OnOpcode: func(uint64, byte, uint64, uint64, tracing.OpContext, []byte, int, error) { steps++ },
			OnTxEnd:  func(r *types.Receipt, _ error) { gas = append(gas, r.GasUsed) },
		}, nil
	}
	check(t, n.TraceBlock(t.Context(), AtNumber(1), tracer))
	check(t, n.TraceTransaction(t.Context(), b.Txs[1].Hash(), tracer))
	if first, second := b.Txs[0].Receipt.GasUsed, b.Txs[1].Receipt.GasUsed; !slices.Equal(gas, []uint64{first, second, second}) {
		t.Fatalf("replays used %v gas, and the transactions %d and %d", gas, first, second)
	}
	equal(t, "steps", steps, 3*10)
	check(t, n.TraceCall(t.Context(), Request{To: &reverter}, Latest, Overrides{}, tracer))
	equal(t, "steps with a call's", steps, 3*10+6)
	wantError(t, n.TraceTransaction(t.Context(), word(1), tracer), ErrUnknownTransaction, "")
}

func TestReplayThatEndsDifferentlyIsRefused(t *testing.T) {
	n := start(t, Config{})
	tx := n.record(1)
	check(t, n.set(func(*draft) { // as if the code had run as Go, which is now missing
		s := n.view().chain.statesAt(tx.Block.Number())
		a := s.start.Account(recorder)
		a.SetCode(contracts[reverter].Code)
		s.start = s.start.Update(a)
	}))
	err := n.TraceTransaction(t.Context(), tx.Hash(), noTracer)
	wantError(t, err, nil, "now ends differently")
}

func TestSimulate(t *testing.T) {
	n := start(t, Config{})
	pay := Request{From: stranger, To: &bob, Value: big.NewInt(5)}
	blocks := must(n.Simulate(t.Context(), Simulation{TraceTransfers: true, Blocks: []SimulatedBlock{
		{
			Overrides: Overrides{State: map[common.Address]AccountOverride{stranger: {Balance: big.NewInt(10)}}},
			Calls:     []Request{pay, {From: stranger, To: &reverter, Value: common.Big1}},
		},
		{
			Overrides: Overrides{Block: BlockOverride{Number: new(uint64(3))}},
			Calls:     []Request{pay, {Data: common.FromHex("6002405f5260205ff3")}},
		},
	}}, Latest))
	equal(t, "blocks", len(blocks), 3)
	equal(t, "time", blocks[2].Header.Time, n.Head().Header.Time+36)
	equal(t, "logs, less the reverted transfer's", len(blocks[0].Logs()), 1)
	equal(t, "amount", common.Hash(blocks[2].Logs()[0].Data), word(5))
	equal(t, "revert data", common.Hash(blocks[0].Txs[1].Output), word(42))
	equal(t, "hash of an imagined block", common.Hash(blocks[2].Txs[1].Output), blocks[1].Hash)
	equal(t, "real height", n.Head().Number(), 0)

	for want, c := range map[error]Simulation{
		core.ErrNonceTooHigh:      {Validation: true, Blocks: []SimulatedBlock{{Calls: []Request{{From: alice, Nonce: new(uint64(1)), GasPrice: gwei(1)}}}}},
		core.ErrFeeCapTooLow:      {Validation: true, Blocks: []SimulatedBlock{{Calls: []Request{{From: alice}}}}},
		core.ErrInsufficientFunds: {Blocks: []SimulatedBlock{{Calls: []Request{pay}}}},
		core.ErrGasLimitReached:   {Blocks: []SimulatedBlock{{Calls: []Request{{Gas: new(uint64(DefaultGasLimit + 1))}}}}},
		ErrBlockOrder:             {Blocks: []SimulatedBlock{{Overrides: Overrides{Block: BlockOverride{Number: new(uint64)}}}}},
		ErrTimestampOrder:         {Blocks: []SimulatedBlock{{Overrides: Overrides{Block: BlockOverride{Time: new(uint64)}}}}},
		ErrSimulationSize:         {Blocks: make([]SimulatedBlock, maxSimulatedBlocks+1)},
	} {
		_, err := n.Simulate(t.Context(), c, Latest)
		if !errors.Is(err, want) {
			t.Errorf("error = %v, want %v", err, want)
		}
	}
}
