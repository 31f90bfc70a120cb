package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/holiman/uint256"
)

func TestBytecodeCallsGo(t *testing.T) {
	echo := doing("Echo", func(f *Frame) []byte {
		return Encode(f.Self(), f.Caller(), f.Value(), f.Balance(f.Self()), f.BlockNumber(), f.Timestamp(), f.Random())
	})
	for op, want := range map[vm.OpCode][]any{
		vm.CALL:         {second, first, 3, 3},
		vm.STATICCALL:   {second, first, 0, 0},
		vm.DELEGATECALL: {first, sender, 5, 5},
		vm.CALLCODE:     {first, first, 3, 5},
	} {
		b := newBench(t, relay(op, second, 3), echo)
		b.value = 5
		b.expect(nil, Encode(append(want, 7, 8, common.Hash{9})...))
	}
}

func TestGoCallsBytecode(t *testing.T) {
	echo := program.New().Op(vm.ADDRESS).Push(0).Op(vm.MSTORE, vm.CALLER).Push(32).Op(vm.MSTORE, vm.CALLVALUE).Push(64).Op(vm.MSTORE).Return(0, 96)
	for _, test := range []struct {
		message Message
		want    []byte
	}{
		{Message{Op: vm.CALL, Value: uint256.NewInt(3)}, Encode(second, first, 3)},
		{Message{Op: vm.CALL, Value: uint256.NewInt(6)}, []byte("failed")}, // more than it has
		{Message{Op: vm.CALL, Gas: 10}, []byte("failed")},
		{Message{Op: vm.STATICCALL}, Encode(second, first, 0)},
		{Message{Op: vm.DELEGATECALL}, Encode(first, sender, 5)},
	} {
		test.message.To = second
		b := newBench(t, doing("Caller", func(f *Frame) []byte {
			if reply, ok := f.Try(test.message); ok {
				return reply
			}
			return []byte("failed")
		}), echo)
		b.value = 5
		b.expect(nil, test.want)
	}
}

func TestARevertUndoesOnlyItsOwnCall(t *testing.T) {
	b := newBench(t,
		doing("Outer", func(f *Frame) []byte {
			f.Store(SlotAt(0), Word(1))
			reply, ok := f.Try(Message{Op: vm.CALL, To: second})
			return Encode(reply, ok)
		}),
		relay(vm.CALL, third, 0),
		doing("Inner", func(f *Frame) []byte {
			f.Store(SlotAt(0), Word(2))
			f.Log(nil)
			f.Fail("no")
			return nil
		}))
	b.expect(nil, Encode(sigError.Encode("no"), false))
	if b.slot(first, 0) != Word(1) || b.slot(third, 0) != Word(0) || len(b.state.Logs()) > 0 {
		t.Errorf("outer slot %x, inner slot %x, %d logs", b.slot(first, 0), b.slot(third, 0), len(b.state.Logs()))
	}
}

func TestAStaticCallHoldsAllTheWayDown(t *testing.T) {
	writes := map[string]func(f *Frame){
		"store":       func(f *Frame) { f.Store(SlotAt(0), Word(1)) },
		"empty bytes": func(f *Frame) { f.StoreBytes(SlotAt(0), nil) },
		"log":         func(f *Frame) { f.Log(nil) },
		"create":      func(f *Frame) { f.Create(nil, nil) },
		"pay":         func(f *Frame) { f.Try(Message{Op: vm.CALL, To: sender, Value: uint256.NewInt(1)}) },
		"call":        func(f *Frame) { f.Call(third, nil) },
		"delegate":    func(f *Frame) { f.DelegateCall(third, nil) },
	}
	for name, write := range writes {
		writer := doing("Writer", func(f *Frame) []byte { write(f); return nil })
		for op, allowed := range map[vm.OpCode]bool{vm.CALL: true, vm.STATICCALL: false} {
			fromGo := doing("Relay", func(f *Frame) []byte { return f.require(f.Try(Message{Op: op, To: second})) })
			for _, caller := range []any{relay(op, second, 0), fromGo} {
				b := newBench(t, caller, writer, program.New().Sstore(0, 1))
				if r := b.call(nil); r.Failed() == allowed {
					t.Errorf("%s under %s from a %T: %v", name, op, caller, r.Err)
				}
				if name != "log" && len(b.state.Logs()) > 0 {
					t.Errorf("%s: the test for a static call left its log behind", name)
				}
			}
		}
	}
}

func TestDepthIsTheEVMs(t *testing.T) {
	deepest := 0
	b := newBench(t, doing("Diver", func(f *Frame) []byte {
		deepest = max(deepest, f.depth)
		f.Store(SlotAt(0), Word(f.depth))
		return f.Call(second, nil)
	}), relay(vm.CALL, first, 0))
	b.gas = 1 << 50
	if r := b.call(nil); !r.Failed() || deepest != 1025 || b.slot(first, 0) != Word(0) {
		t.Errorf("reached depth %d, ended with %v, and left %x", deepest, r.Err, b.slot(first, 0))
	}
}

func TestAPanicRevertsAndIsReported(t *testing.T) {
	b := newBench(t, relay(vm.CALL, second, 0), doing("Buggy", func(f *Frame) []byte {
		f.Store(SlotAt(0), Word(1))
		return f.Input()[:1:1]
	}))
	var report string
	b.config.OnPanic = func(class string, value any, stack []byte) { report = fmt.Sprint(class, value, string(stack)) }
	r := b.call(nil)
	if !strings.Contains(string(r.Revert()), "Buggy panicked: runtime error") || b.slot(second, 0) != Word(0) {
		t.Errorf("got %q, %v", r.ReturnData, r.Err)
	}
	if !strings.HasPrefix(report, "Buggy") || !strings.Contains(report, "call_test.go") {
		t.Errorf("the report names no class or no place: %s", report)
	}
}

func TestCancellingEndsGoAndBytecode(t *testing.T) {
	left := errors.New("the client left")
	for _, loop := range []any{
		program.New().Op(vm.JUMPDEST, vm.PUSH0, vm.JUMP),
		doing("Loop", func(f *Frame) []byte {
			for {
				f.UseGas(1)
			}
		}),
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		b := newBench(t, doing("Starter", func(f *Frame) []byte { cancel(left); return f.Call(second, nil) }), loop)
		b.gas = 1 << 60
		if r, err := New(b.config).NewVM(b.env).Apply(ctx, b.message(nil), nil); r != nil || !errors.Is(err, left) {
			t.Errorf("a looping %T gave %v, %v", loop, r, err)
		}
	}
}

func TestCreate(t *testing.T) {
	code := program.New().ReturnData(Encode(42)).Bytes()
	b := newBench(t, doing("Factory", func(f *Frame) []byte {
		plain, _ := f.Create(CreationCode(code), nil)
		salted, _ := f.Create(CreationCode(code), &common.Hash{1})
		reply := append(f.Call(plain, nil), f.Call(salted, nil)...)
		_, again := f.Create(CreationCode(code), &common.Hash{1})
		return append(reply, Encode(again)...)
	}))
	b.expect(nil, Encode(42, 42, false))
}
