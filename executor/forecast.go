package executor

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// A Forecast is what one run with gas to spare tells of a message's other runs.
type Forecast struct {
	// Gas is the least gas limit with which the message would run the same way. Where a class is met, it is the gas
	// used before refunds.
	Gas uint64
	// Exact says that Gas is certain. If not it is a guess, since the message could tell how much gas it had, or spent
	// some in a way that is not followed.
	Exact bool
	// ReadTime says that the message read the block's timestamp. It counts only with Exact.
	ReadTime bool
}

// forecaster makes a Forecast. A message needs more gas than it uses for three reasons: each call holds back a 64th, a
// store must leave a stipend, and a call with ether pays for a stipend that may come back.
type forecaster struct {
	result *Forecast       // see Env.Forecast
	on     bool            // until the message meets a class
	prepay bool            // the gas limit has a price, and so changes the sender's balance
	last   vm.OpCode       // the previous instruction, in any frame
	frames []forecastFrame // those that are running, and those that ended at the last instruction
}

type forecastFrame struct {
	contract *vm.Contract
	start    uint64 // the gas that it was given
	need     uint64 // the least that would have done so far
	stipend  uint64 // of the call that it is making
	kept     uint64 // the gas that it did not pass to that call
}

func (f *forecaster) start(msg *core.Message, rules params.Rules) {
	if *f = (forecaster{result: f.result, on: f.result != nil, prepay: !msg.GasPrice.IsZero()}); f.on {
		*f.result = Forecast{Exact: rules.IsLondon && !rules.IsAmsterdam} // the rules of gas that step follows
	}
}

// mattersToForecast marks the instructions that step must see, or see the end of. Any other is seen only at the start of
// a frame, or after one of these.
var mattersToForecast = [256]bool{
	vm.CALL: true, vm.CALLCODE: true, vm.DELEGATECALL: true, vm.STATICCALL: true, vm.CREATE: true, vm.CREATE2: true,
	vm.SSTORE: true, vm.GAS: true, vm.TIMESTAMP: true, vm.BALANCE: true, vm.SELFBALANCE: true, vm.SELFDESTRUCT: true,
}

func (f *forecaster) ignores(op vm.OpCode, depth int) bool {
	return !mattersToForecast[op] && !mattersToForecast[f.last] && depth == len(f.frames)
}

// step sees an instruction after it is paid for. gas is what the frame had before that.
func (f *forecaster) step(call *vm.ScopeContext, op vm.OpCode, gas uint64, depth int, precompiles func() vm.PrecompiledContracts) {
	switch running := len(f.frames); {
	case depth > running:
		if running > 0 {
			caller := &f.frames[running-1]
			caller.kept = caller.contract.Gas.ExecutionGas
		}
		f.frames = append(f.frames, forecastFrame{contract: call.Contract, start: gas})
	case depth < running:
		caller := &f.frames[depth-1]
		f.doubt(gas == caller.kept) // the callee failed in a way that spends all gas, however much that is
		caller.returnFrom(f.frames[depth], gas)
		f.frames = f.frames[:depth]
	default:
		f.doubt(f.last == vm.CREATE || f.last == vm.CREATE2) // so does a creation whose address is taken
	}
	frame := &f.frames[len(f.frames)-1]
	if frame.stipend > 0 {
		frame.reserve(gas, frame.stipend)
		frame.stipend = 0
	}
	stack := call.Stack.Data()
	f.doubt(f.last == vm.GAS && !isCall(op)) // to pass all gas on tells the code nothing
	switch f.last = op; op {
	case vm.SSTORE:
		frame.reserve(gas, params.SstoreSentryGasEIP2200+1)
	case vm.TIMESTAMP:
		f.result.ReadTime = true
	case vm.BALANCE, vm.SELFBALANCE, vm.SELFDESTRUCT, vm.CREATE, vm.CREATE2:
		f.doubt(f.prepay)
	case vm.CALL, vm.CALLCODE:
		if len(stack) >= 3 && !stack[len(stack)-3].IsZero() {
			frame.stipend = params.CallStipend
			f.doubt(f.prepay)
		}
	}
	if isCall(op) && len(stack) >= 2 { // a precompile spends gas with no frame to show it
		f.doubt(precompiles()[common.Address(stack[len(stack)-2].Bytes20())] != nil)
	}
}

func (f *forecaster) doubt(reason bool) { f.result.Exact = f.result.Exact && !reason }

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

// end reports on a message that had a limit.
func (f *forecaster) end(limit uint64, result *core.ExecutionResult) {
	followed := f.on && len(f.frames) > 0
	f.doubt(!followed || result.Failed())
	if f.result.Gas = result.MaxUsedGas; followed {
		intrinsic := limit - f.frames[0].start
		f.result.Gas = max(result.MaxUsedGas, intrinsic+f.frames[0].need)
	}
}
