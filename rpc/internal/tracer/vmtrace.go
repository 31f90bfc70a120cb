package tracer

import (
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"
)

// stepWriter writes Parity's vmTrace as the instructions run. It keeps nothing but the JSON, whose size is then the
// memory that it takes. An instruction stays open until its effects can be seen, at the next one of its frame.
type stepWriter struct {
	json   Output
	frames []stepFrame
}

type stepFrame struct {
	skipped bool // a SELFDESTRUCT, which runs no code
	steps   int
	last    instruction
}

// instruction is what must be remembered of one until it has run.
type instruction struct {
	op           vm.OpCode
	pc, gasAfter uint64
	hasSub       bool
	operands     [7]uint256.Int // top of the stack first
}

func (w *stepWriter) printf(format string, args ...any) {
	fmt.Fprintf(&w.json, format, args...)
}

func (w *stepWriter) enter(op vm.OpCode) {
	skipped := op == vm.SELFDESTRUCT
	if len(w.frames) > 0 && !skipped {
		w.frames[len(w.frames)-1].last.hasSub = true
		w.printf(`,"sub":`)
	}
	w.frames = append(w.frames, stepFrame{skipped: skipped})
}

func (w *stepWriter) step(pc uint64, op vm.OpCode, gas, cost uint64, scope tracing.OpContext) {
	frame := &w.frames[len(w.frames)-1]
	if frame.steps == 0 {
		w.printf(`{"code":"0x%x","ops":[`, scope.ContractCode())
	} else {
		// Go code shows all its steps at pc 0, and has no stack or memory for them to change.
		if native := frame.last.pc == 0 && (frame.steps > 1 || pc == 0); native {
			w.finish(&frame.last, gas, nil)
		} else {
			w.finish(&frame.last, gas, scope)
		}
		w.printf(",")
	}
	frame.steps++
	frame.last = instruction{op: op, pc: pc, gasAfter: gas - min(gas, cost)}
	stack := scope.StackData()
	for i := range min(len(stack), len(frame.last.operands)) {
		frame.last.operands[i] = stack[len(stack)-1-i]
	}
	w.printf(`{"pc":%d,"op":%q,"cost":%d`, pc, op, cost)
}

func (w *stepWriter) exit(err error) {
	frame := &w.frames[len(w.frames)-1]
	w.frames = w.frames[:len(w.frames)-1]
	switch {
	case frame.skipped:
	case frame.steps == 0:
		w.printf(`{"code":"0x","ops":[]}`)
	case err != nil && !errors.Is(err, vm.ErrExecutionReverted):
		w.endSub(&frame.last)
		w.printf(`,"ex":null}]}`)
	default:
		w.finish(&frame.last, frame.last.gasAfter, nil)
		w.printf("]}")
	}
}

func (w *stepWriter) endSub(in *instruction) {
	if !in.hasSub {
		w.printf(`,"sub":null`)
	}
}

// finish closes an instruction with its effects. after is the frame once it has run, or nil if there is nothing to see.
func (w *stepWriter) finish(in *instruction, gasLeft uint64, after tracing.OpContext) {
	w.endSub(in)
	var stack []uint256.Int
	var memory []byte
	if after != nil {
		stack, memory = after.StackData(), after.MemoryData()
	}
	w.printf(`,"ex":{"used":%d,"push":[`, gasLeft)
	for i, word := range stack[max(0, len(stack)-pushes(in.op)):] {
		if i > 0 {
			w.printf(",")
		}
		w.printf("%q", word.Hex())
	}
	if offset, size := in.memory(); size > 0 && offset+size <= uint64(len(memory)) {
		w.printf(`],"mem":{"off":%d,"data":"0x%x"}`, offset, memory[offset:offset+size])
	} else {
		w.printf(`],"mem":null`)
	}
	if in.op == vm.SSTORE {
		w.printf(`,"store":{"key":%q,"val":%q}}}`, in.operands[0].Hex(), in.operands[1].Hex())
	} else {
		w.printf(`,"store":null}}`)
	}
}

// pushes counts the words at the top of the stack that an instruction has written.
func pushes(op vm.OpCode) int {
	switch {
	case op >= vm.DUP1 && op <= vm.DUP16:
		return int(op-vm.DUP1) + 2
	case op >= vm.SWAP1 && op <= vm.SWAP16:
		return int(op-vm.SWAP1) + 2
	case op >= vm.LOG0 && op <= vm.LOG4:
		return 0
	}
	switch op {
	case vm.POP, vm.JUMP, vm.JUMPI, vm.JUMPDEST, vm.MSTORE, vm.MSTORE8, vm.SSTORE, vm.TSTORE,
		vm.MCOPY, vm.CALLDATACOPY, vm.CODECOPY, vm.EXTCODECOPY, vm.RETURNDATACOPY:
		return 0
	default:
		return 1
	}
}

// memory returns the range that an instruction writes. Parity reports MLOAD's too.
func (in *instruction) memory() (offset, size uint64) {
	operand := func(i int) uint64 { return in.operands[i].Uint64() }
	switch in.op {
	case vm.MLOAD, vm.MSTORE:
		return operand(0), 32
	case vm.MSTORE8:
		return operand(0), 1
	case vm.MCOPY, vm.CALLDATACOPY, vm.CODECOPY, vm.RETURNDATACOPY:
		return operand(0), operand(2)
	case vm.EXTCODECOPY:
		return operand(1), operand(3)
	case vm.CALL, vm.CALLCODE:
		return operand(5), operand(6)
	case vm.DELEGATECALL, vm.STATICCALL:
		return operand(4), operand(5)
	default:
		return 0, 0
	}
}
