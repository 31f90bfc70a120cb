package node

import (
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/tatami/tatami/executor"
)

// costly is where startWithTwin puts a twin whose bytecode needs about 52,000 gas more than its Go.
var costly = common.HexToAddress("0x2001")

func startWithTwin(t *testing.T, config Config, native executor.Handler) testNode {
	code := program.New()
	_, loop := code.Push(2000).Jumpdest()
	code.Push(1).Op(vm.SWAP1, vm.SUB, vm.DUP1).Push(loop).Op(vm.JUMPI)
	twin := executor.NewTwin("Costly", code.Bytes(), executor.Fallback(native))
	config.Executor = executor.New(executor.Config{Classes: []*executor.Class{twin}})
	n := start(t, config)
	check(t, n.SetCode(costly, twin.Code()))
	return n
}

func doNothing(*executor.Frame, executor.Args) []byte { return nil }

func TestEstimateIsEnoughForATwinsBytecode(t *testing.T) {
	for _, depth := range []int{1, 4, 60} {
		native, bytecode := startWithTwin(t, Config{}, doNothing), startWithTwin(t, Config{Engine: executor.EVM}, doNothing)
		request := Request{From: alice, To: &relay, Data: through(depth, costly, nil)}
		gas, least := must(native.EstimateGas(t.Context(), request, Latest, Overrides{})), must(bytecode.EstimateGas(t.Context(), request, Latest, Overrides{}))
		if gas < least || gas > least+least/8 {
			t.Errorf("at depth %d the estimate is %d, and the bytecode needs %d", depth, gas, least)
		}
		list := must(native.AccessList(t.Context(), request, Latest, Overrides{}))
		equal(t, "gas of the access list", list.GasUsed, must(bytecode.AccessList(t.Context(), request, Latest, Overrides{})).GasUsed)

		tx := native.send(request)
		equal(t, "gas filled in", tx.Gas(), gas)
		request.Gas = &gas
		elsewhere := bytecode.send(request).Receipt
		equal(t, "status as bytecode", elsewhere.Status, types.ReceiptStatusSuccessful)
		equal(t, "the receipt has the native gas", tx.Receipt.GasUsed < elsewhere.GasUsed-50_000, true)
	}
}

func TestEstimateIsEnoughForATwinsGo(t *testing.T) {
	n := startWithTwin(t, Config{}, func(f *executor.Frame, _ executor.Args) []byte { f.UseGas(500_000); return nil })
	equal(t, "status", n.send(Request{To: &costly}).Receipt.Status, types.ReceiptStatusSuccessful)
}

func TestEstimateOfWhatOnlyGoCanFit(t *testing.T) {
	n := startWithTwin(t, Config{GasLimit: 60_000}, doNothing)
	request := Request{From: alice, To: &relay, Data: through(1, costly, nil)}
	wantError(t, errorOf(n.EstimateGas(t.Context(), request, Latest, Overrides{})), ErrRejected, "gas required exceeds allowance (60000) as bytecode")
	equal(t, "status of a send", n.send(request).Receipt.Status, types.ReceiptStatusSuccessful)
}

func TestEstimateOfWhatPassesOnlyASecondLater(t *testing.T) {
	n := start(t, Config{})
	now := wallTime()
	// It copies return data that there is none of, unless the time is another.
	code := program.New().Push(n.nextTime(n.view(), now)).Op(vm.TIMESTAMP, vm.EQ, vm.PUSH0, vm.PUSH0, vm.RETURNDATACOPY)
	check(t, n.SetCode(stranger, code.Bytes()))
	gas, err := n.estimate(t.Context(), n.nextEnv(n.view(), now), Request{From: alice, To: &stranger}, true)
	wantError(t, err, vm.ErrReturnDataOutOfBounds, "out of bounds")
	equal(t, "gas beside the error", gas, 0)
}

func TestEstimateRunsFewTimes(t *testing.T) {
	var runs int
	counter := executor.NewClass("Counter", executor.Fallback(func(f *executor.Frame, _ executor.Args) []byte {
		runs++
		if len(f.Input()) > 0 {
			f.Call(costly, nil)
		}
		return nil
	}))
	twin := executor.NewTwin("Idle", []byte{byte(vm.PUSH1), 0}, executor.Fallback(doNothing))
	n := start(t, Config{Executor: executor.New(executor.Config{Classes: []*executor.Class{counter, twin}})})
	check(t, n.SetCode(stranger, counter.Code()))
	check(t, n.SetCode(costly, twin.Code()))
	check(t, n.SetBlockTimestampInterval(1))
	var counts []int
	for _, data := range [][]byte{nil, {0}} {
		runs = 0
		must(n.EstimateGas(t.Context(), Request{To: &stranger, Data: data}, Latest, Overrides{}))
		counts = append(counts, runs)
	}
	if !slices.Equal(counts, []int{2, 3}) {
		t.Errorf("an estimate with no twin and one with a twin ran %v times", counts)
	}
}
