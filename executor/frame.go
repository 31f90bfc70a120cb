package executor

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// Frame is one call to a class: what Solidity has as msg, block, this and its built-in functions.
//
// Its methods charge the gas that the EVM charges for the same work, plus one for each word that they copy.
// Like opcodes they return no errors: when gas runs out, or a static call writes, the method does not return
// and the call fails. They do that by panicking, so a handler must not recover from their panics.
type Frame struct {
	vm       *VM
	contract *vm.Contract
	depth    int
	writable bool // known not to be static
}

// Self returns the address whose storage the class is using.
func (f *Frame) Self() common.Address { return f.contract.Address() }

// Caller returns msg.sender.
func (f *Frame) Caller() common.Address { return f.contract.Caller() }

// Value returns msg.value.
func (f *Frame) Value() *uint256.Int { return f.contract.Value().Clone() }

// Input returns msg.data. It is the caller's memory: do not change it, or keep it after the call.
func (f *Frame) Input() []byte { return f.contract.Input }

// BlockNumber returns block.number.
func (f *Frame) BlockNumber() uint64 { return f.vm.evm.Context.BlockNumber.Uint64() }

// ChainID returns block.chainid.
func (f *Frame) ChainID() *uint256.Int { return uint256.MustFromBig(f.vm.evm.ChainConfig().ChainID) }

// Timestamp returns block.timestamp.
func (f *Frame) Timestamp() uint64 {
	f.vm.noteTimeRead()
	return f.vm.evm.Context.Time
}

// Random returns block.prevrandao.
func (f *Frame) Random() common.Hash { return *f.vm.evm.Context.Random }

// Gas returns the gas that the call has left.
func (f *Frame) Gas() uint64 { return f.contract.Gas.ExecutionGas }

// UseGas charges for work that the frame cannot see. A loop that calls nothing else should call it: gas is
// the only thing that stops a class, and it is also where a cancelled call ends.
func (f *Frame) UseGas(gas uint64) {
	if !f.contract.Gas.ChargeExecutionOnly(gas) || f.vm.evm.Cancelled() {
		panic(outcome{err: vm.ErrOutOfGas})
	}
}

// useWords charges for copying size bytes. Bytecode pays at least three times as much.
func (f *Frame) useWords(size int) { f.UseGas(words(size)) }

// Revert ends the call with the given revert data, and undoes what it did. It does not return.
func (f *Frame) Revert(data []byte) {
	f.useWords(len(data))
	panic(outcome{data, vm.ErrExecutionReverted})
}

// Fail reverts with a reason, as Solidity's revert("reason") does. It does not return.
func (f *Frame) Fail(reason string) { f.Revert(sigError.Encode(reason)) }

// Hash returns the Keccak-256 hash of data.
func (f *Frame) Hash(data []byte) common.Hash {
	f.UseGas(params.Keccak256Gas + params.Keccak256WordGas*words(len(data)))
	return crypto.Keccak256Hash(data)
}

// Log emits an event. For one that is not anonymous, the first topic is its [Signature.Topic].
func (f *Frame) Log(data []byte, topics ...common.Hash) {
	if len(topics) > 4 {
		panic("a log has at most four topics")
	}
	f.requireWritable()
	cost := params.LogGas + params.LogTopicGas*uint64(len(topics)) + params.LogDataGas*uint64(len(data))
	if f.traced() {
		f.trace(vm.LOG0+vm.OpCode(len(topics)), cost, data, append([]common.Hash{{}, Word(len(data))}, topics...)...)
	}
	f.UseGas(cost)
	f.vm.state.AddLog(&types.Log{Address: f.Self(), Topics: slices.Clone(topics), Data: slices.Clone(data)})
}

// Code returns an account's code, which must not be changed.
func (f *Frame) Code(account common.Address) []byte {
	f.access(vm.EXTCODESIZE, account)
	return f.vm.state.GetCode(account)
}

// Balance returns an account's balance.
func (f *Frame) Balance(account common.Address) *uint256.Int {
	f.access(vm.BALANCE, account)
	return f.vm.state.GetBalance(account).Clone()
}

func (f *Frame) access(op vm.OpCode, account common.Address) {
	cost := f.warm(account)
	if f.traced() {
		f.trace(op, cost, nil, Word(account))
	}
	f.UseGas(cost)
}

// warm marks an account as accessed, and returns what the access costs (EIP-2929).
func (f *Frame) warm(account common.Address) uint64 {
	if f.vm.state.AddressInAccessList(account) {
		return params.WarmStorageReadCostEIP2929
	}
	f.vm.state.AddAddressToAccessList(account)
	return params.ColdAccountAccessCostEIP2929
}

func (f *Frame) requireWritable() {
	if !f.writable && f.vm.isStatic() {
		panic(outcome{err: vm.ErrWriteProtection})
	}
	f.writable = true
}
