package executor

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/params"
)

// factory creates a contract from its input, and returns the address.
func factory() *program.Program {
	return returnTop(program.New().Op(vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CALLDATACOPY, vm.CALLDATASIZE, vm.PUSH0, vm.PUSH0, vm.CREATE))
}

func TestCodeSizeLimitHoldsForBytecodeAndGo(t *testing.T) {
	inGo := doing("Factory", func(f *Frame) []byte {
		created, _ := f.Create(f.Input(), nil)
		f.Store(Slot{}, Word(1)) // which probes for a static call
		return Encode(created)
	})
	for _, creator := range []any{factory(), inGo} {
		for _, c := range []struct {
			limit         uint64
			size, padding int
			inner, outer  error
		}{
			{limit: 100, size: 100},
			{limit: 100, size: 101, inner: vm.ErrMaxCodeSizeExceeded},
			{limit: 100, size: 100, padding: 90},
			{limit: 100, size: 100, padding: 91, outer: vm.ErrMaxInitCodeSizeExceeded},
			{limit: 70_000, size: 70_000},
			{limit: 70_000, size: 70_001, inner: vm.ErrMaxCodeSizeExceeded},
			{limit: 70_000, size: 10, padding: 140_000, outer: vm.ErrMaxInitCodeSizeExceeded},
			{limit: math.MaxUint64, size: 100_000},
		} {
			for _, traced := range []bool{false, true} {
				b := newBench(t, creator)
				b.gas, b.env.Limits.CodeSize = 30_000_000, c.limit
				exits := &[]error{}
				if traced {
					exits = b.traceExits()
				}
				code := slices.Repeat([]byte{1}, c.size)
				r := b.call(append(CreationCode(code), make([]byte, c.padding)...))
				if c.outer != nil {
					if creator == any(inGo) {
						c.outer = vm.ErrOutOfGas
					}
					if !errors.Is(r.Err, c.outer) || traced && !sameErrors(*exits, c.outer) {
						t.Errorf("%+v: got %v, and frames that ended with %v", c, r.Err, *exits)
					}
					continue
				}
				if c.inner != nil {
					code = nil
				}
				if r.Failed() || !slices.Equal(b.state.GetCode(common.BytesToAddress(r.ReturnData)), code) || traced && !sameErrors(*exits, c.inner, nil) {
					t.Errorf("%+v: got %x, %v, and frames that ended with %v", c, r.ReturnData, r.Err, *exits)
				}
			}
		}
	}
}

func TestALiftedLimitLeavesTheRulesAndTheFastLoop(t *testing.T) {
	b := newBench(t, factory(), returnTop(program.New().Push(uint64(vm.CREATE))))
	b.env.Limits.CodeSize = 2 * params.MaxCodeSize
	machine, steps := New(b.config).NewVM(b.env), 0
	machine.hooks.OnOpcodeV2 = func(pc uint64, op byte, gas, cost tracing.Gas, scope tracing.OpContext, returned []byte, depth int, err error) {
		steps++
		machine.step(pc, op, gas, cost, scope, returned, depth, err)
	}
	rules := machine.evm.GetRules()
	for _, to := range []common.Address{first, second} {
		msg := b.message(CreationCode(make([]byte, params.MaxCodeSize+1)))
		msg.To, steps = &to, 0
		if r, err := machine.Apply(context.Background(), msg, nil); err != nil || r.Failed() || (common.Hash(r.ReturnData) == common.Hash{}) {
			t.Fatal(r, err)
		}
		if machine.evm.GetRules() != rules || (steps > 0) != (to == first) {
			t.Errorf("%s: %d steps were watched, and the rules are now %+v", to, steps, machine.evm.GetRules())
		}
	}
}

func TestMemoryLimitHoldsForEachInstruction(t *testing.T) {
	const limit = 1000
	// Each gives the operands, top first, that reach up to end.
	reaching := func(end int) map[vm.OpCode][][]int {
		plain, copying := [][]int{{end - 8, 8, 0, 0, 0, 0}}, [][]int{{end - 8, 0, 8}}
		return map[vm.OpCode][][]int{
			vm.MLOAD: {{end - 32}}, vm.MSTORE: {{end - 32, 0}}, vm.MSTORE8: {{end - 1, 0}},
			vm.KECCAK256: plain, vm.LOG0: plain, vm.LOG1: plain, vm.LOG2: plain, vm.LOG3: plain, vm.LOG4: plain, vm.RETURN: plain, vm.REVERT: plain,
			vm.CALLDATACOPY: copying, vm.CODECOPY: copying, vm.EXTCODECOPY: {{0, end - 8, 0, 8}}, vm.MCOPY: {{end - 8, 0, 8}, {0, end - 8, 8}},
			vm.CREATE: {{0, end - 8, 8}}, vm.CREATE2: {{0, end - 8, 8, 0}},
			vm.CALL: {{0, 99, 0, end - 8, 8, 0, 0}, {0, 99, 0, 0, 0, end - 8, 8}}, vm.CALLCODE: {{0, 99, 0, end - 8, 8, 0, 0}, {0, 99, 0, 0, 0, end - 8, 8}},
			vm.STATICCALL: {{0, 99, end - 8, 8, 0, 0}, {0, 99, 0, 0, end - 8, 8}}, vm.DELEGATECALL: {{0, 99, end - 8, 8, 0, 0}, {0, 99, 0, 0, end - 8, 8}},
		}
	}
	for _, end := range []int{limit, limit + 1} {
		for op, cases := range reaching(end) {
			for _, operands := range cases {
				p := program.New()
				for _, operand := range slices.Backward(operands) {
					p.Push(operand)
				}
				b := newBench(t, p.Op(op))
				b.env.Limits.Memory = limit
				exits := b.traceExits()
				r := b.call(nil)
				if over := end > limit; errors.Is(r.Err, ErrMemoryLimit) != over || over && (r.UsedGas != b.gas || !sameErrors(*exits, ErrMemoryLimit)) {
					t.Errorf("%v %v: got %v for %d gas, and frames that ended with %v", op, operands, r.Err, r.UsedGas, *exits)
				}
			}
		}
	}
}

func TestMemoryLimitCountsTheCallersMemory(t *testing.T) {
	for held, fits := range map[int]bool{480: true, 481: false} {
		caller := program.New().Push(0).Push(held).Op(vm.MSTORE)
		caller.Call(nil, third, 0, 0, 0, 0, 0).Call(nil, second, 0, 0, 0, 0, 0)
		b := newBench(t, returnTop(caller), program.New().Push(0).Push(512).Op(vm.SWAP1, vm.RETURN), program.New().Return(0, 64))
		b.env.Limits.Memory = 1024
		b.expect(nil, Encode(fits))
	}
}
