package executor

import (
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"
)

// ErrMemoryLimit fails a frame that reaches past [Limits.Memory].
var ErrMemoryLimit = errors.New("memory limit exceeded")

// frameMemory is the memory of a running frame.
type frameMemory struct {
	own     *vm.Memory
	callers uint64 // bytes that its callers hold
}

// span is a range of memory that an instruction touches. Operands are counted from the top of the stack.
type span struct {
	offset, size int    // operands
	fixedSize    uint64 // in place of the size operand, unless zero
}

var spans = [256][]span{
	vm.MLOAD: {{fixedSize: 32}}, vm.MSTORE: {{fixedSize: 32}}, vm.MSTORE8: {{fixedSize: 1}},
	vm.KECCAK256: {{size: 1}}, vm.MCOPY: {{size: 2}, {offset: 1, size: 2}},
	vm.CALLDATACOPY: {{size: 2}}, vm.CODECOPY: {{size: 2}}, vm.RETURNDATACOPY: {{size: 2}}, vm.EXTCODECOPY: {{offset: 1, size: 3}},
	vm.LOG0: {{size: 1}}, vm.LOG1: {{size: 1}}, vm.LOG2: {{size: 1}}, vm.LOG3: {{size: 1}}, vm.LOG4: {{size: 1}},
	vm.CREATE: {{offset: 1, size: 2}}, vm.CREATE2: {{offset: 1, size: 2}},
	vm.CALL:         {{offset: 3, size: 4}, {offset: 5, size: 6}},
	vm.CALLCODE:     {{offset: 3, size: 4}, {offset: 5, size: 6}},
	vm.DELEGATECALL: {{offset: 2, size: 3}, {offset: 4, size: 5}},
	vm.STATICCALL:   {{offset: 2, size: 3}, {offset: 4, size: 5}},
}

// exceedsMemory reports whether the instruction at pc reaches past the limit. RETURN and REVERT cannot be
// failed once the hook sees them, so they are judged with the instruction before.
func (l *limiter) exceedsMemory(call *vm.ScopeContext, pc uint64, op vm.OpCode, depth int) bool {
	if pc == 0 {
		frame := frameMemory{own: call.Memory}
		if depth > 1 {
			caller := l.frames[depth-2]
			frame.callers = caller.callers + uint64(caller.own.Len())
		}
		l.frames = append(l.frames[:depth-1], frame)
	}
	stack, touched := call.Stack.Data(), spans[op]
	if next := call.Contract.GetOp(pc + uint64(instructionSize(op))); touched == nil && (next == vm.RETURN || next == vm.REVERT) {
		if stack = stackAfter(op, call.Contract.Code[pc+1:], stack); len(stack) >= 2 {
			touched = []span{{size: 1}}
		}
	}
	room := l.Memory - min(l.Memory, l.frames[depth-1].callers)
	for _, s := range touched {
		offset, size := &stack[len(stack)-1-s.offset], s.fixedSize
		if size == 0 {
			operand := &stack[len(stack)-1-s.size]
			if operand.GtUint64(room) {
				return true
			}
			size = operand.Uint64()
		}
		if size > room || size > 0 && offset.GtUint64(room-size) {
			return true
		}
	}
	return false
}

// stackAfter returns the stack as a PUSH, DUP or SWAP will leave it, and nil for any other instruction.
func stackAfter(op vm.OpCode, immediate []byte, stack []uint256.Int) []uint256.Int {
	stack, top := slices.Clone(stack), len(stack)-1
	switch {
	case op.IsPush():
		return append(stack, *new(uint256.Int).SetBytes(immediate[:op-vm.PUSH0]))
	case op >= vm.DUP1 && op <= vm.DUP16:
		return append(stack, stack[top-int(op-vm.DUP1)])
	case op >= vm.SWAP1 && op <= vm.SWAP16:
		other := top - 1 - int(op-vm.SWAP1)
		stack[top], stack[other] = stack[other], stack[top]
		return stack
	}
	return nil
}
