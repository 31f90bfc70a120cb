package executor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"
)

// step is the EVM's opcode hook. At the first instruction of a class's code it runs the Go, then swaps the
// rest of the frame's code for a few instructions that end the call the way the Go did.
func (v *VM) step(pc uint64, op byte, gas, cost tracing.Gas, scope tracing.OpContext, returned []byte, depth int, err error) {
	if v.forecast.on && !v.watching && v.forecast.ignores(vm.OpCode(op), depth) {
		return
	}
	call := scope.(*vm.ScopeContext)
	if v.allowance.floor != 0 && err == nil {
		v.enforceAllowance(call, pc, vm.OpCode(op), gas.Execution, depth)
	}
	if v.forecast.on {
		v.forecast.step(call, vm.OpCode(op), gas.Execution, depth, v.precompiles)
	}
	if v.halting.cause != nil {
		return
	}
	if v.watching {
		v.tracer.EmitOpcode(pc, op, gas, cost, scope, returned, depth, err)
		if vm.OpCode(op) == vm.TIMESTAMP {
			v.noteTimeRead()
		}
		if err == nil {
			v.enforceLimits(call, pc, vm.OpCode(op), depth)
		}
		if v.brief != nil {
			v.evm.Config.Tracer = v.brief
		}
	} else if !v.forecast.on {
		v.evm.Config.Tracer = nil
	}
	if pc != 0 || err != nil || v.halting.cause != nil {
		return
	}
	class := v.classes[call.Contract.CodeHash]
	if class == nil {
		return
	}
	run, args, refusal := class.dispatch(call.Contract.Input, call.Contract.Value())
	if refusal != "" && class.twin {
		return // the twin answers, so solc's decoder need not be imitated
	}
	f := &Frame{vm: v, contract: call.Contract, depth: depth}
	if refusal != "" {
		run = func(f *Frame, _ Args) []byte { f.Fail(class.name + ": " + refusal); return nil }
	}
	f.run(class, run, args).end(call)
}

// outcome is how a Go call ended. [Frame] methods end a call early by panicking with one.
type outcome struct {
	data []byte
	err  error // nil, vm.ErrExecutionReverted, vm.ErrOutOfGas or vm.ErrWriteProtection
}

func (f *Frame) run(class *Class, run Handler, args Args) (result outcome) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case outcome:
			result = value
		default:
			if f.vm.gaveUp() {
				panic(value)
			}
			if report := f.vm.executor.onPanic; report != nil && !f.vm.quiet && !f.vm.evm.Cancelled() {
				report(class.name, value, debug.Stack())
			}
			result = outcome{sigError.Encode(fmt.Sprintf("%s panicked: %v", class.name, value)), vm.ErrExecutionReverted}
		}
	}()
	if !class.twin {
		f.useWords(len(f.contract.Input)) // a twin may not read its input, so may not be charged for it
	}
	reply := run(f, args)
	f.useWords(len(reply))
	return outcome{data: reply}
}

// end makes the interpreter finish the call with this outcome. The interpreter is about to execute the
// code's opening PUSH, so the new code keeps one in that place.
func (o outcome) end(call *vm.ScopeContext) {
	contract := call.Contract
	opening := 1 + int(contract.Code[0]-byte(vm.PUSH0))
	code := make([]byte, opening, opening+7)
	code[0] = contract.Code[0]
	switch {
	case errors.Is(o.err, vm.ErrOutOfGas):
		contract.Code, contract.Gas.ExecutionGas = append(code, byte(vm.PUSH0)), 0
	case errors.Is(o.err, vm.ErrWriteProtection):
		contract.Code, contract.Gas.ExecutionGas = append(code, emptyLog...), emptyLogGas
	default:
		exit := vm.RETURN
		if o.err != nil {
			exit = vm.REVERT
		}
		size := uint64(len(o.data))
		call.Memory.Resize(32 * words(len(o.data))) // memory that is already there costs nothing
		call.Memory.Set(0, size, o.data)
		code = binary.BigEndian.AppendUint32(append(code, byte(vm.PUSH4)), uint32(size))
		contract.Code = append(code, byte(vm.PUSH0), byte(exit))
		contract.Gas.ExecutionGas += vm.GasFastestStep + vm.GasQuickStep
	}
}

// emptyLog is the cheapest code that a static call may not run. MSIZE pushes the zeros, because PUSH0 is off
// in the fast loop while [limiter] has lifted the limit on init code.
var emptyLog = []byte{byte(vm.MSIZE), byte(vm.MSIZE), byte(vm.LOG0)}

const emptyLogGas = 1000

// isStatic reports whether the current call may not write. The EVM keeps that flag private, so this runs an
// empty LOG0 and sees whether it fails.
func (v *VM) isStatic() bool {
	tracer := v.evm.Config.Tracer
	v.evm.Config.Tracer, v.probing = nil, true
	probe := vm.NewContract(common.Address{}, common.Address{}, new(uint256.Int), vm.NewGasBudget(emptyLogGas, 0), v.executor.jumps)
	probe.Code = emptyLog
	_, err := v.evm.Run(probe, nil, false)
	v.evm.Config.Tracer, v.probing = tracer, false
	return err != nil
}
