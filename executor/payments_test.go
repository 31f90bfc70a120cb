package executor

import (
	"errors"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"
)

// traceExits makes b's calls traced, and returns how each frame ended, in the order of ending.
func (b *bench) traceExits() *[]error {
	var exits []error
	entered := 0
	b.env.Tracer = &tracing.Hooks{
		OnEnter: func(int, byte, common.Address, common.Address, []byte, uint64, *big.Int) { entered++ },
		OnExit: func(depth int, _ []byte, _ uint64, err error, _ bool) {
			if entered--; entered != depth {
				b.t.Errorf("a frame at depth %d ended with %d open", depth, entered)
			}
			exits = append(exits, err)
		},
	}
	return &exits
}

func sameErrors(got []error, want ...error) bool { return slices.EqualFunc(got, want, errors.Is) }

// returnTop ends a program by returning the top of its stack.
func returnTop(p *program.Program) *program.Program { return p.Op(vm.PUSH0, vm.MSTORE).Return(0, 32) }

func TestAnInnerTransferThatWouldOverflowFailsItsFrameAlone(t *testing.T) {
	identity, created := common.Address{19: 4}, crypto.CreateAddress(first, 0)
	pay := func(to common.Address) *program.Program { return returnTop(program.New().Call(nil, to, 2, 0, 0, 0, 0)) }
	create := func(size int) *program.Program {
		return returnTop(program.New().Push(size).Push(0).Push(2).Op(vm.CREATE))
	}
	for name, c := range map[string]struct {
		payer any
		to    common.Address
	}{
		"an account":      {pay(third), third},
		"a class":         {pay(second), second},
		"a precompile":    {pay(identity), identity},
		"empty init code": {create(0), created},
		"init code":       {create(1), created},
		"from Go": {doing("Payer", func(f *Frame) []byte {
			_, ok := f.Try(Message{Op: vm.CALL, To: third, Value: uint256.NewInt(2)})
			return Encode(ok)
		}), third},
	} {
		for _, traced := range []bool{false, true} {
			for room := range uint64(3) {
				b := newBench(t, c.payer, doing("Payee", func(*Frame) []byte { return nil }))
				before := new(uint256.Int).Not(uint256.NewInt(room))
				b.state.SetBalance(c.to, before, tracing.BalanceChangeUnspecified)
				exits := &[]error{}
				if b.value = 2; traced {
					exits = b.traceExits()
				}
				r, fits := b.call(nil), room == 2
				if r.Failed() || (common.Hash(r.ReturnData) != common.Hash{}) != fits {
					t.Fatalf("%s with room for %d: got %x, %v", name, room, r.ReturnData, r.Err)
				}
				if kept := b.state.GetBalance(first).Uint64(); !fits && (kept != 2 || !b.state.GetBalance(c.to).Eq(before)) {
					t.Errorf("%s: the payer has %d, and the payee %v", name, kept, b.state.GetBalance(c.to))
				}
				if traced && !fits && !sameErrors(*exits, ErrBalanceOverflow, nil) {
					t.Errorf("%s: the frames ended with %v", name, *exits)
				}
			}
		}
	}
}
