// Package rehearsal runs transactions on a local EVM, over the state of a remote chain, which it reads as it goes.
// A node can estimate only a transaction that depends on no other. A rehearsal gives the gas of a whole series, and
// finds its reverts, before the first is sent.
package rehearsal

import (
	"bytes"
	"context"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/rawdb"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/triedb"
	"github.com/holiman/uint256"
)

// callGas is what each call gets. It is more than a chain takes, so that a call that needs too much is measured.
const callGas = 100_000_000

// Chain is a copy of a remote chain, which calls change.
type Chain struct {
	state  *state.StateDB
	block  vm.BlockContext
	config *params.ChainConfig
}

// Result is the outcome of a call.
type Result struct {
	// Used is the gas that is paid for. Needed is the gas before refunds.
	Used, Needed uint64
	// Err is nil for a success. Revert is the data of a revert.
	Err    error
	Revert []byte
	// Foreign says that the call reached code that only the chain can run: a system in Go, or a chain's own
	// precompile. The rest of the result then means little.
	Foreign bool
	// UsesCreator says that a contract which the CREATE2 deployer made has stored, hashed or kept the deployer's address.
	UsesCreator bool

	output []byte
}

// New begins a rehearsal in the block after head. The chain is read with ctx, for as long as the rehearsal is in use.
func New(ctx context.Context, remote ethereum.ChainStateReader, chainID uint64, head *types.Header) (*Chain, error) {
	empty := state.NewDatabase(triedb.NewDatabase(rawdb.NewMemoryDatabase(), nil), nil)
	db, err := state.NewWithReader(types.EmptyRootHash, empty, &reader{ctx, remote, map[common.Address][]byte{}})
	if err != nil {
		return nil, err
	}
	// A migration installs the deployer on a chain that lacks it.
	db.SetCode(params.DeterministicFactoryAddress, params.DeterministicFactoryCode, tracing.CodeChangeUnspecified)

	config := *params.MergedTestChainConfig
	config.ChainID = new(big.Int).SetUint64(chainID)
	return &Chain{state: db, config: &config, block: vm.BlockContext{
		CanTransfer: core.CanTransfer, Transfer: core.Transfer,
		GetHash:     func(number uint64) common.Hash { return crypto.Keccak256Hash(new(big.Int).SetUint64(number).Bytes()) },
		BlockNumber: new(big.Int).Add(head.Number, common.Big1), Time: head.Time + 1, GasLimit: head.GasLimit,
		Coinbase: head.Coinbase, Random: &head.MixDigest, Difficulty: new(big.Int), BaseFee: new(big.Int), BlobBaseFee: new(big.Int),
	}}, db.Error()
}

// Send runs a call, and keeps what it changes. It fails only if the remote chain cannot be read.
func (c *Chain) Send(from, to common.Address, data []byte) (Result, error) {
	result, err := c.run(from, to, data)
	c.state.Finalise(c.config.Rules(c.block.BlockNumber, true, c.block.Time))
	return result, err
}

// call runs a call, and undoes it.
func (c *Chain) call(to common.Address, data []byte) (Result, error) {
	defer c.state.RevertToSnapshot(c.state.Snapshot())
	return c.run(common.Address{}, to, data)
}

func (c *Chain) run(from, to common.Address, data []byte) (result Result, err error) {
	free := new(uint256.Int)
	message := &core.Message{From: from, To: &to, Data: data, GasLimit: callGas, Value: free, GasPrice: free, GasFeeCap: free, GasTipCap: free}
	evm := vm.NewEVM(c.block, c.state, c.config, vm.Config{NoBaseFee: true, Tracer: watch(&result, to == params.DeterministicFactoryAddress)})
	outcome, err := core.ApplyMessage(evm, message.SkipNonceCheck().SkipEOACheck().SkipGasLimitCapCheck(), nil)
	if err = errors.Join(c.state.Error(), err); err != nil {
		return result, err
	}
	result.Used, result.Needed, result.Err, result.output = outcome.UsedGas, outcome.MaxUsedGas, outcome.Err, outcome.Return()
	if result.Err != nil && result.Revert == nil {
		result.Revert = outcome.Revert()
	}
	return result, nil
}

// watch returns the hooks that fill in what a call's outcome does not show. Creating says that the call is to the
// CREATE2 deployer.
func watch(result *Result, creating bool) *tracing.Hooks {
	creator := params.DeterministicFactoryAddress[:]
	hooks := &tracing.Hooks{OnExit: func(depth int, output []byte, _ uint64, err error, reverted bool) {
		if errors.As(err, new(*vm.ErrInvalidOpCode)) || reverted && lacksGo(output) {
			result.Foreign = true
		}
		if creating && depth == 1 && err != nil { // the deployer does not pass a constructor's reason on
			result.Revert = bytes.Clone(output)
		}
	}}
	if !creating {
		return hooks
	}
	hooks.OnOpcode = func(_ uint64, op byte, _, _ uint64, scope tracing.OpContext, _ []byte, depth int, err error) {
		stack := scope.StackData()
		if depth != 2 || err != nil || len(stack) < 2 { // depth 1 is the deployer, and 2 the constructor
			return
		}
		first, second := stack[len(stack)-1], stack[len(stack)-2]
		switch memory := scope.MemoryData(); vm.OpCode(op) {
		case vm.SSTORE:
			result.UsesCreator = result.UsesCreator || bytes.Contains(second.Bytes(), creator)
		case vm.KECCAK256, vm.RETURN:
			start := min(first.Uint64(), uint64(len(memory)))
			used := memory[start:][:min(second.Uint64(), uint64(len(memory))-start)]
			// Code that names the deployer on purpose has it in the creation code too.
			result.UsesCreator = result.UsesCreator || bytes.Contains(used, creator) && !bytes.Contains(scope.ContractCode(), creator)
		}
	}
	return hooks
}

// lacksGo reports whether revert data is that of a Go system's code, where it ran as bytecode.
func lacksGo(revert []byte) bool { return bytes.Contains(revert, []byte(" is written in Go")) }

// reader is the state of the remote chain. The state above it asks for each account and slot once.
type reader struct {
	ctx    context.Context
	remote ethereum.ChainStateReader
	code   map[common.Address][]byte
}

// Account takes one with no code for an empty one, which spares most requests, and at worst overstates the gas.
func (r *reader) Account(address common.Address) (*types.StateAccount, error) {
	code, known := r.code[address]
	if !known {
		var err error
		if code, err = r.remote.CodeAt(r.ctx, address, nil); err != nil {
			return nil, err
		}
		r.code[address] = code
	}
	if len(code) == 0 {
		return nil, nil
	}
	nonce, err := r.remote.NonceAt(r.ctx, address, nil)
	if err != nil {
		return nil, err
	}
	balance, err := r.remote.BalanceAt(r.ctx, address, nil)
	if err != nil {
		return nil, err
	}
	return &types.StateAccount{Nonce: nonce, Balance: uint256.MustFromBig(balance), Root: types.EmptyRootHash, CodeHash: crypto.Keccak256(code)}, nil
}

func (r *reader) Storage(address common.Address, slot common.Hash) (common.Hash, error) {
	if len(r.code[address]) == 0 {
		return common.Hash{}, nil
	}
	value, err := r.remote.StorageAt(r.ctx, address, slot, nil)
	return common.BytesToHash(value), err
}

func (r *reader) Has(address common.Address, _ common.Hash) bool { return len(r.code[address]) > 0 }

func (r *reader) Code(address common.Address, _ common.Hash) []byte { return r.code[address] }

func (r *reader) CodeSize(address common.Address, _ common.Hash) int { return len(r.code[address]) }
