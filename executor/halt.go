package executor

import (
	"bytes"
	"cmp"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
)

// halting is a frame that the VM is failing for a cause that go-ethereum does not know. The frame is led into
// one of go-ethereum's own failures, which undoes it and spends its gas. Tracers and the message's result are
// given the true cause instead.
type halting struct {
	cause     error // until the frame has ended; kept only while the VM is watching
	depth     int   // of the frame's instructions; the outermost frame's is 1
	ofMessage error // the cause, if the outermost frame failed
}

// blame records why the frame at depth is about to fail.
func (v *VM) blame(cause error, depth int) {
	if v.halting.cause != nil {
		return
	}
	if v.watching {
		v.halting.cause, v.halting.depth = cause, depth
	}
	if depth == 1 {
		v.halting.ofMessage = cause
	}
}

// halt fails a frame from the opcode hook. The instruction at pc can no longer be stopped, so it runs on
// operands of zero, and an invalid one follows it. It must not be an instruction that ends the frame.
func (v *VM) halt(call *vm.ScopeContext, pc uint64, depth int, cause error) {
	v.blame(cause, depth)
	clear(call.Stack.Data())
	const longestInstruction = 33
	call.Contract.Code = bytes.Repeat([]byte{byte(vm.INVALID)}, int(pc)+longestInstruction+1)
}

// hookFrames puts the VM between the EVM and the tracer's hooks for frames. A tracer hears the true cause of a
// halt, and nothing of a call that the frame's last instruction makes on its operands of zero.
func (v *VM) hookFrames() {
	v.hooks.OnEnterV2 = func(depth int, op byte, from, to common.Address, input []byte, gas tracing.Gas, value *big.Int) {
		if v.halting.cause == nil {
			v.tracer.EmitEnter(depth, op, from, to, input, gas, value)
		}
	}
	v.hooks.OnFaultV2 = func(pc uint64, op byte, gas, cost tracing.Gas, scope tracing.OpContext, depth int, err error) {
		v.tracer.EmitFault(pc, op, gas, cost, scope, depth, cmp.Or(v.halting.cause, err))
	}
	exit, exitV2 := v.hooks.OnExit, v.hooks.OnExitV2
	v.hooks.OnExit = func(depth int, output []byte, gasUsed uint64, err error, reverted bool) {
		if shown, err := v.exited(depth, err); shown && exit != nil {
			exit(depth, output, gasUsed, err, reverted)
		}
	}
	if exitV2 != nil { // go-ethereum then calls this one alone
		v.hooks.OnExitV2 = func(depth int, output []byte, gasLeft tracing.Gas, err error, reverted bool) {
			if shown, err := v.exited(depth, err); shown {
				exitV2(depth, output, gasLeft, err, reverted)
			}
		}
	}
}

// exited is told of the end of a frame that was called from callerDepth. It returns whether a tracer is to
// hear of it, and with which error.
func (v *VM) exited(callerDepth int, err error) (bool, error) {
	v.limiter.restoreCodeCheck()
	switch h := &v.halting; {
	case h.cause == nil:
	case callerDepth >= h.depth:
		return false, nil
	default:
		err, h.cause = vm.VMErrorFromErr(h.cause), nil
	}
	return true, err
}
