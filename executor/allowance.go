package executor

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/vm"
)

// ErrOverAllowance is a message that [VM.ApplyWithin] gave up.
var ErrOverAllowance = errors.New("the message uses more gas than its allowance")

// allowance gives a message up once it has used some of its gas. A lower gas limit would not do, as code can read that.
type allowance struct {
	floor  uint64     // the least gas that the running frames may have left together; 0 for no allowance
	frames []frameGas // by depth
}

type frameGas struct {
	own     *vm.Contract
	callers uint64 // gas that its callers have kept back
}

// ApplyWithin is Apply, but returns [ErrOverAllowance] as soon as the message has used more than the given gas. As
// after a context's end, the VM and its state must then be thrown away, and a tracer hears of no frame's end. A message
// that stays within the allowance runs just as in Apply, only more slowly.
func (v *VM) ApplyWithin(ctx context.Context, msg *core.Message, gas *core.GasPool, most uint64) (result *core.ExecutionResult, err error) {
	if v.hooks.OnEnterV2 == nil { // NewVM had no other reason to
		v.hookFrames()
	}
	v.allowance.floor = msg.GasLimit - min(msg.GasLimit, most)
	defer func() {
		if v.allowance.floor = 0; v.gaveUp() {
			_ = recover() // enforceAllowance's
			result, err = nil, ErrOverAllowance
		}
	}()
	return v.Apply(ctx, msg, gas)
}

func (v *VM) gaveUp() bool { return v.halting.cause != nil && v.halting.depth == 0 }

// enforceAllowance sees each instruction after it is paid for. before is the frame's gas until then.
func (v *VM) enforceAllowance(call *vm.ScopeContext, pc uint64, op vm.OpCode, before uint64, depth int) {
	a := &v.allowance
	if pc == 0 && !v.gaveUp() {
		frame := frameGas{own: call.Contract}
		if depth > 1 {
			caller := a.frames[depth-2]
			frame.callers = caller.callers + caller.own.Gas.ExecutionGas
		}
		a.frames = append(a.frames[:depth-1], frame)
	}
	left := call.Contract.Gas.ExecutionGas
	if isCall(op) {
		left = before // a call's price includes the gas that it only passes on
	}
	if v.gaveUp() || a.frames[depth-1].callers+left < a.floor {
		v.halting.cause, v.halting.depth = ErrOverAllowance, 0 // above every frame
		// Only a panic stops this instruction, which may be about to take megabytes of memory.
		panic(ErrOverAllowance)
	}
}
