package executor

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// SelfCheck fails if the go-ethereum that this program was built with does not behave as the executor needs.
//
// Go classes, [Limits] and the guard on balances all depend on the order in which the EVM calls its state and
// hooks. go-ethereum does not promise that order, and a program's own go.mod may choose a later release than
// Tatami's does. So this runs a small message for each, once in a process.
func SelfCheck() error { return selfCheck() }

var selfCheck = sync.OnceValue(func() error { return runProbes((*Executor).NewVM) })

// probe is a message whose outcome depends on one thing that the executor assumes.
type probe struct {
	checks string
	to     *common.Address // nil for a creation
	value  uint64
	data   []byte
	limits Limits
	want   error // nil for a success
}

func runProbes(newVM func(*Executor, Env) *VM) error {
	sender, full, native := common.Address{0xa0}, common.Address{0xa1}, common.Address{0xa2}
	class := NewClass("probe", Fallback(func(*Frame, Args) []byte { return nil })) // its bytecode reverts
	db, err := state.New(types.EmptyRootHash, state.NewDatabaseForTesting())
	if err != nil {
		return err
	}
	db.SetCode(native, class.Code(), tracing.CodeChangeUnspecified)
	db.SetBalance(sender, uint256.NewInt(1), tracing.BalanceChangeUnspecified)
	for _, address := range []common.Address{full, crypto.CreateAddress(sender, 0)} {
		db.SetBalance(address, new(uint256.Int).SetAllOne(), tracing.BalanceChangeUnspecified)
	}

	const large = params.MaxCodeSize + 1
	// This returns `large` zeros as the contract's code.
	initCode := []byte{byte(vm.PUSH2), large >> 8, large & 0xff, byte(vm.PUSH0), byte(vm.RETURN)}
	longInitCode := append(initCode, make([]byte, params.MaxInitCodeSize+1-len(initCode))...)

	x, free := New(Config{Classes: []*Class{class}}), new(uint256.Int)
	block := vm.BlockContext{CanTransfer: core.CanTransfer, Transfer: core.Transfer, BlockNumber: new(big.Int), BaseFee: new(big.Int), Random: new(common.Hash)}
	for _, p := range []probe{
		{checks: "running Go in place of bytecode", to: &native},
		{checks: "refusing a payment that overflows a balance", to: &full, value: 1, want: ErrBalanceOverflow},
		{checks: "refusing a creation that overflows a balance", value: 1, want: ErrBalanceOverflow},
		{checks: "limiting memory", data: initCode, limits: Limits{Memory: 32}, want: ErrMemoryLimit},
		{checks: "lowering the limit on code", data: initCode, limits: Limits{CodeSize: 32}, want: vm.ErrMaxCodeSizeExceeded},
		{checks: "raising the limits on code and init code", data: longInitCode, limits: Limits{CodeSize: large}},
	} {
		before := db.Snapshot()
		machine := newVM(x, Env{Chain: params.MergedTestChainConfig, Block: block, State: db, Limits: p.limits})
		result, err := machine.Apply(context.Background(), &core.Message{
			From: sender, To: p.to, Value: uint256.NewInt(p.value), Data: p.data, GasLimit: 10_000_000, GasPrice: free, GasFeeCap: free, GasTipCap: free,
		}, nil)
		machine.Release()
		db.RevertToSnapshot(before)
		if err == nil {
			err = result.Err
		}
		if !errors.Is(err, p.want) {
			return fmt.Errorf("this program was built with a go-ethereum that Tatami cannot use: %s no longer works (the error was %v, and should be %v). "+
				"Require the version of github.com/ethereum/go-ethereum that Tatami's go.mod names, or a newer Tatami", p.checks, err, p.want)
		}
	}
	return nil
}
