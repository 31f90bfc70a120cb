package executor

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"
)

func (f *Frame) traced() bool { return f.vm.tracer.HasOpcodeHook() }

// trace shows a tracer the opcode that bytecode would run at this point, with its operands, top of the
// stack first. go-ethereum's prestate and access-list tracers learn of storage and accounts in no other way.
func (f *Frame) trace(op vm.OpCode, cost uint64, memory []byte, operands ...common.Hash) {
	scope := &tracedScope{ScopeContext: vm.ScopeContext{Contract: f.contract}, stack: make([]uint256.Int, len(operands))}
	scope.memory = common.RightPadBytes(memory, 32*int(words(len(memory))))
	for i, operand := range operands {
		scope.stack[len(operands)-1-i].SetBytes32(operand[:])
	}
	f.vm.tracer.EmitOpcode(0, byte(op), f.contract.Gas.AsTracing(), tracing.Gas{Execution: cost}, scope, nil, f.depth, nil)
}

type tracedScope struct {
	vm.ScopeContext
	stack  []uint256.Int
	memory []byte
}

func (s *tracedScope) StackData() []uint256.Int { return s.stack }
func (s *tracedScope) MemoryData() []byte       { return s.memory }
