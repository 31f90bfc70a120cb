package executor

import (
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// forecast works out, from one run with gas to spare, the least gas limit with which a message would run the same way.
// That is more than the gas used, for three reasons: each call holds back a 64th, a store must leave a stipend, and a
// call with ether pays for a stipend that may come back.
//
// It is wrong for code that looks at its gas, or goes on after a callee has run out. So it is only a hint.
type forecast struct {
	result *uint64         // see Env.Forecast
	on     bool            // until the message meets a class
	frames []forecastFrame // those that are running, and those that ended at the last instruction
}

type forecastFrame struct {
	contract *vm.Contract
	start    uint64 // the gas that it was given
	need     uint64 // the least that would have done so far
	stipend  uint64 // of the call that it is making
	kept     uint64 // the gas that it did not pass to that call
}

// step sees each instruction after it is paid for. gas is what the frame had before that.
func (f *forecast) step(call *vm.ScopeContext, op vm.OpCode, gas uint64, depth int) {
	switch running := len(f.frames); {
	case depth > running:
		if running > 0 {
			caller := &f.frames[running-1]
			caller.kept = caller.contract.Gas.ExecutionGas
		}
		f.frames = append(f.frames, forecastFrame{contract: call.Contract, start: gas})
	case depth < running:
		f.frames[depth-1].returnFrom(f.frames[depth], gas)
		f.frames = f.frames[:depth]
	}
	frame := &f.frames[len(f.frames)-1]
	if frame.stipend > 0 {
		frame.reserve(gas, frame.stipend)
		frame.stipend = 0
	}
	switch op {
	case vm.SSTORE:
		frame.reserve(gas, params.SstoreSentryGasEIP2200+1)
	case vm.CALL, vm.CALLCODE:
		if stack := call.Stack.Data(); len(stack) >= 3 && !stack[len(stack)-3].IsZero() {
			frame.stipend = params.CallStipend
		}
	}
}

// reserve notes that the frame, at a point where it had gas, needed no less than left.
func (f *forecastFrame) reserve(gas, left uint64) { f.need = max(f.need, f.start+left-gas) }

// returnFrom notes what a callee needed. gas is what the caller has after the call.
func (f *forecastFrame) returnFrom(callee forecastFrame, gas uint64) {
	used := callee.start + f.kept - gas
	passed := max(callee.need, used, f.stipend) - f.stipend
	heldBack := (max(passed, 1) - 1) / 63
	f.reserve(f.kept+callee.start-f.stipend, passed+heldBack)
	f.stipend = 0
}

// end reports on a message that had a limit, and used some of it before refunds.
func (f *forecast) end(limit, used uint64) {
	if *f.result = used; f.on && len(f.frames) > 0 {
		intrinsic := limit - f.frames[0].start
		*f.result = max(used, intrinsic+f.frames[0].need)
	}
}
