package rpc

import (
	"bytes"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node"
)

// inferCause replays something that reverted with no data, and names the check of solc's that failed, or returns "".
//
// Hardhat's node works that out from source maps, and suites match on its words. Without sources, each check is
// recognized by the opcodes that ran before the revert.
func inferCause(replay func(node.NewTracer) error) string {
	frames := []*inferredFrame{{}} // the first stands for the sender
	hooks := &tracing.Hooks{
		OnEnter: func(_ int, _ byte, _, _ common.Address, input []byte, _ uint64, _ *big.Int) {
			frames = append(frames, &inferredFrame{selector: bytes.Clone(input[:min(len(input), 4)])})
		},
		OnOpcode: func(_ uint64, op byte, _, _ uint64, scope tracing.OpContext, _ []byte, _ int, _ error) {
			frames[len(frames)-1].step(vm.OpCode(op), scope)
		},
		OnExit: func(_ int, output []byte, _ uint64, err error, _ bool) {
			callee := frames[len(frames)-1]
			frames = frames[:len(frames)-1]
			frames[len(frames)-1].returned(callee, output, err)
		},
	}
	if replay(func(node.TraceInfo) (*tracing.Hooks, error) { return hooks, nil }) != nil {
		return ""
	}
	return frames[0].calleeCause
}

// inferredFrame is what one call has done so far.
type inferredFrame struct {
	selector []byte // the first four bytes of its input, or all of a shorter one

	dispatched bool // it has looked at the size of its input, as solc's dispatcher does first
	matched    bool // it has found its selector among the contract's
	working    bool // it has done something that a dispatcher never does

	last      vm.OpCode // the last opcode that did more than move values or branch
	sawNoCode bool      // if that was EXTCODESIZE, whether it gave 0
	previous  vm.OpCode

	wanted      uint64 // the bytes that its last call was to return
	calleeCause string // why that call failed with no data
	pending     string // the cause, should it revert before it does anything else of note
	cause       string // set by its REVERT
}

func (f *inferredFrame) step(op vm.OpCode, scope tracing.OpContext) {
	stack := scope.StackData()
	top := len(stack) - 1
	if f.previous == vm.EXTCODESIZE {
		f.sawNoCode = operand(stack, 0) == 0
	}
	f.previous = op
	if op >= vm.PUSH0 && op <= vm.SWAP16 {
		return
	}
	switch op {
	case vm.POP, vm.ISZERO, vm.JUMP, vm.JUMPI, vm.JUMPDEST:
		return
	case vm.REVERT:
		f.cause = f.revertCause(scope)
	case vm.CALLDATASIZE:
		f.dispatched = true
	case vm.EQ, vm.SUB, vm.XOR:
		f.matched = f.matched || len(f.selector) == 4 && top >= 1 && stack[top] == stack[top-1] &&
			stack[top].CmpBig(new(big.Int).SetBytes(f.selector)) == 0
	case vm.MSTORE, vm.CALLVALUE, vm.CALLDATALOAD, vm.SHR, vm.DIV, vm.AND, vm.LT, vm.GT:
	case vm.CALL, vm.CALLCODE:
		f.working, f.wanted = true, operand(stack, 6)
	case vm.DELEGATECALL, vm.STATICCALL:
		f.working, f.wanted = true, operand(stack, 5)
	case vm.RETURNDATACOPY: // solc's way to pass a failure on
		f.working, f.pending = true, f.calleeCause
	case vm.SLOAD, vm.SSTORE, vm.CREATE, vm.CREATE2:
		f.working, f.wanted, f.calleeCause, f.pending = true, 0, "", ""
	default:
		f.working = true
	}
	f.last = op
}

// operand returns the stack's item at a depth, or 0 if the stack is too short, as it is for an opcode about to fail.
func operand(stack []uint256.Int, depth int) uint64 {
	if depth >= len(stack) {
		return 0
	}
	return stack[len(stack)-1-depth].Uint64()
}

// returned notes how a call of f's ended.
func (f *inferredFrame) returned(callee *inferredFrame, output []byte, err error) {
	f.calleeCause, f.pending = "", ""
	switch {
	case err == nil && uint64(len(output)) < f.wanted:
		f.pending = "function returned an unexpected amount of data"
	case errors.Is(err, vm.ErrOutOfGas):
		f.calleeCause = "contract call run out of gas and made the transaction revert"
	case errors.Is(err, vm.ErrExecutionReverted) && len(output) == 0:
		f.calleeCause = callee.cause
	}
}

func (f *inferredFrame) revertCause(scope tracing.OpContext) string {
	refusedValue := !f.working && f.last == vm.CALLVALUE && !scope.CallValue().IsZero()
	value := scope.CallValue().Dec()
	// A contract with nothing payable checks the value before it dispatches, so only its code tells what it has.
	pushSelector := append([]byte{byte(vm.PUSH4)}, f.selector...)
	switch {
	case f.last == vm.EXTCODESIZE && f.sawNoCode:
		return "function call to a non-contract account"
	case refusedValue && (f.matched || !f.dispatched && len(f.selector) == 4 && bytes.Contains(scope.ContractCode(), pushSelector)):
		return "non-payable function was called with value " + value
	case refusedValue && f.dispatched && len(f.selector) == 0:
		return "there's no receive function, fallback function is not payable and was called with value " + value
	case refusedValue && f.dispatched:
		return "fallback function is not payable and was called with value " + value
	case f.working || f.matched || !f.dispatched && !refusedValue:
		return f.pending
	case len(f.selector) == 0:
		return "function selector was not recognized and there's no fallback nor receive function"
	default:
		return "function selector was not recognized and there's no fallback function"
	}
}
