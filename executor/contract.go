package executor

import (
	_ "embed"
	"sync"

	"github.com/ethereum/go-ethereum/core/vm"
)

// This file is the twin of Executor.sol.

//go:embed Executor.json
var contractJSON []byte

// ContractArtifact is the Executor contract in Solidity.
var ContractArtifact = NewArtifact(contractJSON)

// Contract returns the Executor contract, which runs a world's model classes away from the world's storage.
func Contract() *Class { return contract() }

var contract = sync.OnceValue(func() *Class {
	return NewTwin("Executor", ContractArtifact.Code(),
		Func("call(address,bytes)", call),
		Func("delegate(address,bytes)", delegate),
	)
})

const (
	classGas = 1_000_000
	maxReply = 16_384
)

var (
	sigDelegate      = Sig("delegate(address,bytes)")
	errInvalidClass  = Sig("InvalidClass(address)")
	errClassFailed   = Sig("ClassFailed(address)")
	errReplyTooLarge = Sig("ReplyTooLarge(address,uint256)")
	errNotExecutor   = Sig("NotExecutor(address,address)")
)

func call(f *Frame, in Args) []byte {
	return Encode(f.Unwrap(f.StaticCall(f.Self(), sigDelegate.Encode(in.Address(0), in.Bytes(1)))))
}

func delegate(f *Frame, in Args) []byte {
	class := in.Address(0)
	if f.Caller() != f.Self() {
		f.Revert(errNotExecutor.Encode(f.Caller(), f.Self()))
	}
	if len(f.Code(class)) == 0 {
		f.Revert(errInvalidClass.Encode(class))
	}
	reply, ok := f.Try(Message{Op: vm.DELEGATECALL, To: class, Input: in.Bytes(1), Gas: classGas})
	if !ok {
		f.Revert(errClassFailed.Encode(class))
	}
	if len(reply) > maxReply {
		f.Revert(errReplyTooLarge.Encode(class, len(reply)))
	}
	return Encode(reply)
}
