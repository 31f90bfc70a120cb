package executor

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/eth/tracers/logger"
	"github.com/holiman/uint256"
)

// refundWatcher notes the refund that has been earned when the outermost call ends.
func refundWatcher(b *bench, refund *uint64) *tracing.Hooks {
	return &tracing.Hooks{OnExit: func(int, []byte, uint64, error, bool) { *refund = b.state.GetRefund() }}
}

func TestTracersSeeGoAsFramesAndOpcodes(t *testing.T) {
	b := newBench(t,
		doing("Outer", func(f *Frame) []byte { f.Load(SlotAt(1)); return f.Call(second, []byte{1}) }),
		relay(vm.DELEGATECALL, third, 0),
		doing("Inner", func(f *Frame) []byte { f.Store(SlotAt(2), Word(3)); return []byte{2} }))

	var seen []string
	b.env.Tracer = &tracing.Hooks{
		OnEnter: func(depth int, op byte, _, to common.Address, input []byte, _ uint64, _ *big.Int) {
			seen = append(seen, fmt.Sprintf("%d %s %x %x", depth, vm.OpCode(op), to[0], input))
		},
		OnExit: func(depth int, output []byte, _ uint64, _ error, _ bool) {
			seen = append(seen, fmt.Sprintf("%d gave %x", depth, output))
		},
	}
	b.expect(nil, []byte{2})
	if want := []string{"0 CALL a1 ", "1 CALL a2 01", "2 DELEGATECALL a3 ", "2 gave 02", "1 gave 02", "0 gave 02"}; !slices.Equal(seen, want) {
		t.Errorf("the frames were %q", seen)
	}

	lister := logger.NewAccessListTracer(nil, nil)
	b.env.Tracer = lister.Hooks()
	b.expect(nil, []byte{2})
	got := lister.AccessList()
	slices.SortFunc(got, func(a, b types.AccessTuple) int { return a.Address.Cmp(b.Address) })
	want := types.AccessList{
		{Address: first, StorageKeys: []common.Hash{Word(1)}}, {Address: second, StorageKeys: []common.Hash{Word(2)}}, {Address: third},
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the access list is %v", got)
	}
}

// The tests below pin what this package assumes of go-ethereum.

// The interpreter picks its loop, as a contract starts, by whether a hook is installed.
func TestBytecodeRunsWithNoHook(t *testing.T) {
	class := doing("Class", func(f *Frame) []byte { return f.Call(third, nil) })
	loop := func(p *program.Program) *program.Program {
		_, start := p.Push(500).Jumpdest()
		return p.Push(1).Op(vm.SWAP1, vm.SUB, vm.DUP1).Push(start).Op(vm.JUMPI)
	}
	outer := program.New().Push(second).Op(vm.EXTCODEHASH).Call(nil, third, 0, 0, 0, 0, 0)
	outer.Call(nil, second, 1000, 0, 0, 0, 0).Call(nil, third, 0, 0, 0, 0, 0) // the first fails for lack of balance
	outer.Call(nil, second, 0, 0, 0, 0, 0).Call(nil, third, 0, 0, 0, 0, 0)
	b := newBench(t, loop(outer), class, loop(program.New()))

	machine, hooked := New(b.config).NewVM(b.env), map[common.Address]int{}
	machine.hooks.OnOpcodeV2 = func(pc uint64, op byte, gas, cost tracing.Gas, scope tracing.OpContext, returned []byte, depth int, err error) {
		hooked[scope.Address()]++
		machine.step(pc, op, gas, cost, scope, returned, depth, err)
	}
	if r, err := machine.Apply(context.Background(), b.message(nil), nil); err != nil || r.Failed() {
		t.Fatal(r, err)
	}
	if hooked[first] != 0 || hooked[third] != 0 || hooked[second] == 0 {
		t.Errorf("the opcodes that met the hook, by contract: %v", hooked)
	}
}

func TestACancelledEVMReportsSuccess(t *testing.T) {
	b := newBench(t, program.New().Op(vm.JUMPDEST, vm.PUSH0, vm.JUMP))
	evm := vm.NewEVM(b.env.Block, b.state, b.env.Chain, vm.Config{})
	evm.Cancel()
	if _, _, err := evm.Call(sender, first, nil, vm.NewGasBudget(1e6, 0), new(uint256.Int)); err != nil || !evm.Cancelled() {
		t.Errorf("got %v: Apply need no longer ask whether the EVM was cancelled", err)
	}
}

func TestInputIsTheCallersMemory(t *testing.T) {
	var kept []byte
	caller := program.New().Mstore([]byte{1}, 0).Call(nil, second, 0, 0, 1, 0, 0).Mstore([]byte{2}, 0).Call(nil, second, 0, 0, 0, 0, 0)
	b := newBench(t, caller.Op(vm.RETURNDATASIZE, vm.PUSH0, vm.PUSH0, vm.RETURNDATACOPY).Return(0, 1), doing("Keeper", func(f *Frame) []byte {
		if kept == nil {
			kept = f.Input()
			f.Log(kept)
		}
		return kept
	}))
	b.expect(nil, []byte{2})
	if logged := b.state.Logs()[0].Data; logged[0] != 1 {
		t.Errorf("the log changed with its source, to %x", logged)
	}
}

func TestTheTakeoverLeavesTheStoredCodeAlone(t *testing.T) {
	class := doing("Class", func(f *Frame) []byte { return f.Code(f.Self()) })
	b := newBench(t, class)
	b.expect(nil, class.Code())
	b.expect(nil, class.Code())
}

func TestAnAccountThatDelegatesToAClassRunsIt(t *testing.T) {
	b := newBench(t, program.New().Append(types.AddressToDelegation(second)), doing("Class", func(f *Frame) []byte { return Encode(f.Self()) }))
	b.expect(nil, Encode(first))
}
