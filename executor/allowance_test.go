package executor

import (
	"errors"
	"testing"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
)

func TestAnAllowanceCountsTheGasOfEveryFrame(t *testing.T) {
	// Each message goes from bytecode through Go to bytecode, which takes memory and returns the gas that it has left.
	for size, wantErr := range map[int]error{32: nil, 1 << 20: ErrOverAllowance} {
		hoarder := program.New().Push(size).Op(vm.MLOAD, vm.GAS, vm.PUSH0, vm.MSTORE).Return(0, 32)
		b := newBench(t, relay(vm.CALL, second, 0), doing("Relay", func(f *Frame) []byte {
			reply, _ := f.Try(Message{Op: vm.CALL, To: third})
			return reply
		}), hoarder)
		b.config.OnPanic = func(_ string, value any, _ []byte) { t.Errorf("the class was blamed for %v", value) }
		want := b.call(nil)

		machine := New(b.config).NewVM(b.env)
		got, err := machine.ApplyWithin(t.Context(), b.message(nil), nil, 100_000)
		machine.Release()
		if !errors.Is(err, wantErr) || err == nil && (string(got.ReturnData) != string(want.ReturnData) || got.UsedGas != want.UsedGas) {
			t.Errorf("with %d bytes of memory: got %+v, %v; want %+v, %v", size, got, err, want, wantErr)
		}
	}
}
