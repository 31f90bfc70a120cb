package executor

import (
	"bytes"
	"errors"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/holiman/uint256"
)

// sameGas runs Go and bytecode that do the same work. The bytecode also pays extra, for its stack and memory.
func sameGas(t *testing.T, what any, prepare func(*bench), run func(f *Frame), code *program.Program, extra uint64) {
	t.Helper()
	const entry = 3 // the PUSH that a class's code opens with
	var peak, refund [2]uint64
	for i, contract := range []any{doing("Work", func(f *Frame) []byte { run(f); return nil }), code} {
		b := newBench(t, contract, program.New().Op(vm.STOP), program.New().Append(types.AddressToDelegation(second)))
		b.value = 1
		prepare(b)
		b.finalise()
		b.env.Tracer = refundWatcher(b, &refund[i])
		r := b.call(nil)
		if peak[i] = r.MaxUsedGas; r.Failed() {
			t.Fatalf("%v: %v", what, r.Err)
		}
	}
	if peak[0]-entry != peak[1]-extra || refund[0] != refund[1] {
		t.Errorf("%v: Go paid %d and earned %d; the opcodes paid %d and earned %d", what, peak[0]-entry, refund[0], peak[1]-extra, refund[1])
	}
}

func TestStoresCostWhatSSTOREDoes(t *testing.T) {
	for n := range 3 * 3 * 3 * 3 {
		original, values := n%3, []int{n / 3 % 3, n / 9 % 3, n / 27}
		code := program.New()
		for _, value := range values {
			code.Append([]byte{byte(vm.PUSH1), byte(value), byte(vm.PUSH0), byte(vm.SSTORE)})
		}
		sameGas(t, append([]int{original}, values...), func(b *bench) { b.state.SetState(first, Word(0), Word(original)) }, func(f *Frame) {
			for _, value := range values {
				f.Store(SlotAt(0), Word(value))
			}
		}, code, 3*(3+2))
	}
}

func TestTheRestCostsWhatItsOpcodeDoes(t *testing.T) {
	zeros := func(n int) *program.Program { return program.New().Append(bytes.Repeat([]byte{byte(vm.PUSH0)}, n)) }
	call := func(to common.Address, value uint64) func(*Frame) {
		return func(f *Frame) { f.Try(Message{Op: vm.CALL, To: to, Value: uint256.NewInt(value)}) }
	}
	nobody := common.Address{0xff}
	for what, test := range map[string]struct {
		run   func(*Frame)
		code  *program.Program
		extra uint64
	}{
		"loads":      {func(f *Frame) { f.Load(SlotAt(0)); f.Load(SlotAt(0)) }, zeros(1).Op(vm.SLOAD, vm.SLOAD), 2},
		"log":        {func(f *Frame) { f.Log([]byte{0}, common.Hash{}) }, zeros(1).Push(1).Op(vm.PUSH0, vm.LOG1), 7 + 3},
		"hash":       {func(f *Frame) { f.Hash([]byte{0}) }, zeros(0).Push(1).Op(vm.PUSH0, vm.KECCAK256), 5 + 3},
		"code":       {func(f *Frame) { f.Code(second) }, zeros(0).Push(second).Op(vm.EXTCODESIZE), 3},
		"balance":    {func(f *Frame) { f.Balance(sender) }, zeros(0).Push(sender).Op(vm.BALANCE), 3},
		"call":       {call(second, 0), zeros(5).Push(second).Op(vm.GAS, vm.CALL), 15},
		"delegation": {call(third, 0), zeros(5).Push(third).Op(vm.GAS, vm.CALL), 15},
		"payment":    {call(second, 1), zeros(4).Push(1).Push(second).Op(vm.GAS, vm.CALL), 16},
		"new payee":  {call(nobody, 1), zeros(4).Push(1).Push(nobody).Op(vm.GAS, vm.CALL), 16},
		"create":     {func(f *Frame) { f.Create([]byte{0}, nil) }, zeros(0).Push(1).Op(vm.PUSH0, vm.PUSH0, vm.CREATE), 7 + 3},
		"create2":    {func(f *Frame) { f.Create([]byte{0}, &common.Hash{}) }, zeros(1).Push(1).Op(vm.PUSH0, vm.PUSH0, vm.CREATE2), 9 + 3},
	} {
		sameGas(t, what, func(*bench) {}, test.run, test.code, test.extra)
	}
}

func TestACalleeGetsAllButA64th(t *testing.T) {
	var had, got uint64
	b := newBench(t,
		doing("Outer", func(f *Frame) []byte { had = f.Gas(); return f.Call(second, nil) }),
		doing("Inner", func(f *Frame) []byte { got = f.Gas(); return nil }))
	b.expect(nil, nil)
	if left := had - 2600; got != left-left/64-3 {
		t.Errorf("of %d gas the callee got %d", had, got)
	}
}

func TestRunningOutOfGasUsesItAll(t *testing.T) {
	b := newBench(t, doing("Writer", func(f *Frame) []byte {
		for i := 0; ; i++ {
			f.Store(SlotAt(i), Word(1))
		}
	}))
	if r := b.call(nil); !errors.Is(r.Err, vm.ErrOutOfGas) || r.UsedGas != b.gas || b.slot(first, 0) != Word(0) {
		t.Errorf("ended with %v after %d gas, and left %x", r.Err, r.UsedGas, b.slot(first, 0))
	}
}

func TestATransfersStipendCannotWrite(t *testing.T) {
	b := newBench(t, doing("Payer", func(f *Frame) []byte {
		f.Call(second, nil) // so that the slot is warm, and the write would cost only 100
		_, ok := f.Try(Message{Op: vm.CALL, To: second, Gas: 2300})
		return Encode(ok)
	}), doing("Payee", func(f *Frame) []byte { f.Store(SlotAt(0), Word(0)); return nil }))
	b.expect(nil, Encode(false))
}
