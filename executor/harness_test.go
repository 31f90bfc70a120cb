package executor

import (
	"context"
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

var sender, first, second, third = common.Address{0xa0}, common.Address{0xa1}, common.Address{0xa2}, common.Address{0xa3}

// bench is a state on which the contracts stand at first, second and third.
type bench struct {
	t      *testing.T
	state  *state.StateDB
	config Config
	env    Env
	gas    uint64
	value  uint64
}

// newBench takes each contract as a *Class or a *program.Program.
func newBench(t *testing.T, contracts ...any) *bench {
	db, err := state.New(types.EmptyRootHash, state.NewDatabaseForTesting())
	if err != nil {
		t.Fatal(err)
	}
	b := &bench{t: t, state: db, gas: 10_000_000, env: Env{
		Chain: params.MergedTestChainConfig, State: db,
		Block: vm.BlockContext{
			CanTransfer: core.CanTransfer, Transfer: core.Transfer,
			BlockNumber: big.NewInt(7), Time: 8, BaseFee: new(big.Int), Random: &common.Hash{9},
		},
	}}
	db.SetBalance(sender, uint256.NewInt(1000), tracing.BalanceChangeUnspecified)
	for i, contract := range contracts {
		address := []common.Address{first, second, third}[i]
		switch contract := contract.(type) {
		case *Class:
			b.config.Classes = append(b.config.Classes, contract)
			db.SetCode(address, contract.Code(), tracing.CodeChangeUnspecified)
		case *program.Program:
			db.SetCode(address, contract.Bytes(), tracing.CodeChangeUnspecified)
		}
	}
	b.finalise()
	return b
}

func (b *bench) finalise() { b.state.Finalise(b.env.Chain.Rules(new(big.Int), true, 0)) }

func (b *bench) message(input []byte) *core.Message {
	free := new(uint256.Int)
	return (&core.Message{
		From: sender, To: &first, Nonce: b.state.GetNonce(sender), Data: input, Value: uint256.NewInt(b.value),
		GasLimit: b.gas, GasPrice: free, GasFeeCap: free, GasTipCap: free,
	}).SkipGasLimitCapCheck().SkipExecutionGasCapCheck()
}

// call sends input to the first contract.
func (b *bench) call(input []byte) *core.ExecutionResult {
	b.t.Helper()
	machine := New(b.config).NewVM(b.env)
	defer machine.Release()
	result, err := machine.Apply(context.Background(), b.message(input), nil)
	if err != nil {
		b.t.Fatal(err)
	}
	b.finalise()
	return result
}

func (b *bench) expect(input, want []byte) {
	b.t.Helper()
	if r := b.call(input); r.Err != nil || string(r.ReturnData) != string(want) {
		b.t.Fatalf("got %x, %v\nwant %x", r.ReturnData, r.Err, want)
	}
}

func (b *bench) expectReason(input []byte, reason string) {
	b.t.Helper()
	if r := b.call(input); string(r.Revert()) != string(sigError.Encode(reason)) {
		b.t.Fatalf("got %q, %v\nwant a revert with %q", r.ReturnData, r.Err, reason)
	}
}

func (b *bench) slot(account common.Address, position int) common.Hash {
	return b.state.GetState(account, Word(position))
}

// doing is a class that does one thing, whatever it is sent.
func doing(name string, run func(f *Frame) []byte) *Class {
	return NewClass(name, Fallback(func(f *Frame, _ Args) []byte { return run(f) }).Payable())
}

// relay is bytecode that makes one kind of call, and ends as that call did.
func relay(op vm.OpCode, to common.Address, value int) *program.Program {
	p := program.New().Op(vm.PUSH0, vm.PUSH0, vm.PUSH0, vm.PUSH0)
	if op == vm.CALL || op == vm.CALLCODE {
		p.Push(value)
	}
	p.Push(to).Op(vm.GAS, op, vm.RETURNDATASIZE, vm.PUSH0, vm.PUSH0, vm.RETURNDATACOPY)
	p.Push(p.Size()+6).Op(vm.JUMPI, vm.RETURNDATASIZE, vm.PUSH0, vm.REVERT)
	return p.Op(vm.JUMPDEST, vm.RETURNDATASIZE, vm.PUSH0, vm.RETURN)
}
