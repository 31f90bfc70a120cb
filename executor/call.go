package executor

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// Message is a call that a class makes.
type Message struct {
	// Op is vm.CALL, vm.STATICCALL or vm.DELEGATECALL.
	Op    vm.OpCode
	To    common.Address
	Input []byte
	// Value is the ether to send with a vm.CALL. It may be nil.
	Value *uint256.Int
	// Gas bounds what the callee gets. Zero gives it all that the EVM allows.
	Gas uint64
}

// Call calls a contract and returns its reply. If that call fails, this one reverts with the same data.
func (f *Frame) Call(to common.Address, input []byte) []byte {
	return f.require(f.Try(Message{Op: vm.CALL, To: to, Input: input}))
}

// StaticCall is [Frame.Call] for a callee that may not write.
func (f *Frame) StaticCall(to common.Address, input []byte) []byte {
	return f.require(f.Try(Message{Op: vm.STATICCALL, To: to, Input: input}))
}

// DelegateCall is [Frame.Call] with this frame's storage, caller and value.
func (f *Frame) DelegateCall(to common.Address, input []byte) []byte {
	return f.require(f.Try(Message{Op: vm.DELEGATECALL, To: to, Input: input}))
}

func (f *Frame) require(reply []byte, ok bool) []byte {
	if !ok {
		f.Revert(reply)
	}
	return reply
}

// Try makes a call that may fail, as Solidity's low-level calls do. The reply to a failed call is its revert
// data.
func (f *Frame) Try(m Message) (reply []byte, ok bool) {
	evm, state := f.vm.evm, &f.vm.state
	value := m.Value
	if value == nil {
		value = new(uint256.Int)
	}
	cost := f.warm(m.To) + words(len(m.Input))
	if evm.GetRules().IsPrague {
		if delegate, ok := types.ParseDelegation(state.GetCode(m.To)); ok {
			cost += f.warm(delegate)
		}
	}
	var stipend uint64
	if !value.IsZero() {
		if m.Op != vm.CALL {
			panic("only a CALL carries ether")
		}
		f.requireWritable()
		cost, stipend = cost+params.CallValueTransferGas, params.CallStipend
		if state.Empty(m.To) {
			cost += params.CallNewAccountGas
		}
	}
	gas := f.forwardable(cost)
	if m.Gas != 0 {
		gas = min(gas, m.Gas)
	}
	if f.traced() {
		operands := []common.Hash{Word(gas), Word(m.To)}
		if m.Op == vm.CALL {
			operands = append(operands, Word(value))
		}
		f.trace(m.Op, cost+gas, m.Input, append(operands, Word(0), Word(len(m.Input)), Word(0), Word(0))...)
	}
	f.UseGas(cost + gas)

	budget := vm.NewGasBudget(gas+stipend, 0)
	var err error
	switch m.Op {
	case vm.CALL:
		reply, budget, err = evm.Call(f.Self(), m.To, m.Input, budget, value)
	case vm.STATICCALL:
		reply, budget, err = evm.StaticCall(f.Self(), m.To, m.Input, budget)
	case vm.DELEGATECALL:
		reply, budget, err = evm.DelegateCall(f.Caller(), f.Self(), m.To, m.Input, budget, f.contract.Value())
	default:
		panic("a message is a CALL, a STATICCALL or a DELEGATECALL")
	}
	f.contract.Gas.Absorb(budget, f.vm.tracer)
	return reply, err == nil
}

// Create deploys a contract from its creation code. With a salt it is CREATE2, and with nil it is CREATE.
func (f *Frame) Create(code []byte, salt *common.Hash) (created common.Address, ok bool) {
	f.requireWritable()
	if uint64(len(code)) > f.vm.limiter.maxInitCode() {
		panic(outcome{err: vm.ErrOutOfGas})
	}
	if f.vm.limiter.CodeSize != 0 {
		f.vm.watch()
	}
	op, cost := vm.CREATE, params.CreateGas+params.InitCodeWordGas*words(len(code))
	operands := []common.Hash{Word(0), Word(0), Word(len(code))}
	if salt != nil {
		op, cost = vm.CREATE2, cost+params.Keccak256WordGas*words(len(code))
		operands = append(operands, *salt)
	}
	if f.traced() {
		f.trace(op, cost, code, operands...)
	}
	gas := f.forwardable(cost)
	f.UseGas(cost + gas)

	budget := vm.NewGasBudget(gas, 0)
	var err error
	if salt == nil {
		_, created, budget, err = f.vm.evm.Create(f.Self(), code, budget, new(uint256.Int))
	} else {
		_, created, budget, err = f.vm.evm.Create2(f.Self(), code, budget, new(uint256.Int), new(uint256.Int).SetBytes32(salt[:]))
	}
	f.contract.Gas.Absorb(budget, f.vm.tracer)
	if err != nil {
		return common.Address{}, false
	}
	return created, true
}

// forwardable returns all but a 64th of the gas that is left once cost is paid (EIP-150).
func (f *Frame) forwardable(cost uint64) uint64 {
	left := f.Gas() - min(cost, f.Gas())
	return left - left/64
}
