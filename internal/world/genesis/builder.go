package genesis

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/solidity"
)

// builder calls the world on a scratch state, and notes what changes. It keeps its first error.
type builder struct {
	state    *state.StateDB
	vm       *executor.VM
	accounts types.GenesisAlloc
	logs     []*types.Log
	err      error
}

func newBuilder() (*builder, error) {
	db, err := state.New(types.EmptyRootHash, state.NewDatabaseForTesting())
	if err != nil {
		return nil, err
	}
	b := &builder{state: db, accounts: types.GenesisAlloc{}}
	b.vm = executor.New(executor.Config{Classes: Classes()}).NewVM(executor.Env{
		Chain: params.MergedTestChainConfig,
		Block: vm.BlockContext{
			CanTransfer: core.CanTransfer, Transfer: core.Transfer,
			BlockNumber: new(big.Int), BaseFee: new(big.Int), Random: new(common.Hash),
		},
		State: db,
		Tracer: &tracing.Hooks{
			OnCodeChange: func(account common.Address, _ common.Hash, _ []byte, _ common.Hash, code []byte) {
				b.note(account, code)
			},
			OnStorageChange: func(account common.Address, slot, _, value common.Hash) {
				b.note(account, b.accounts[account].Code)
				if b.accounts[account].Storage[slot] = value; value == (common.Hash{}) {
					delete(b.accounts[account].Storage, slot)
				}
			},
			OnLog: func(log *types.Log) {
				b.logs = append(b.logs, &types.Log{Address: log.Address, Topics: log.Topics, Data: log.Data, Index: uint(len(b.logs))})
			},
		},
	})
	return b, nil
}

// note adds a contract to the result. A new Base writes storage before it has code.
func (b *builder) note(account common.Address, code []byte) {
	storage := b.accounts[account].Storage
	if storage == nil {
		storage = map[common.Hash]common.Hash{}
	}
	b.accounts[account] = types.Account{Code: code, Storage: storage, Balance: new(big.Int)}
}

func (b *builder) place(account common.Address, code []byte) {
	b.state.SetNonce(account, 1, tracing.NonceChangeGenesis)
	b.state.SetCode(account, code, tracing.CodeChangeGenesis)
	b.note(account, code)
}

// placeBase places a Base as its creator's CREATE2 would, at another address.
func (b *builder) placeBase(account, creator common.Address) {
	b.place(account, solidity.Base.Code())
	b.state.SetState(account, world.WorldSlot, executor.Word(creator))
}

func (b *builder) send(from common.Address, signature string, args ...any) {
	if b.err != nil {
		return
	}
	free := new(uint256.Int)
	result, err := b.vm.Apply(context.Background(), &core.Message{
		From: from, To: &World, Nonce: b.state.GetNonce(from), Data: executor.Sig(signature).Encode(args...),
		GasLimit: params.MaxTxGas, Value: free, GasPrice: free, GasFeeCap: free, GasTipCap: free,
	}, nil)
	if err == nil && result.Failed() {
		err = fmt.Errorf("%w %#x", result.Err, result.Revert())
	}
	if err != nil {
		b.err = fmt.Errorf("making the genesis world: %s: %w", signature, err)
	}
}

func (b *builder) result() (types.GenesisAlloc, []*types.Log, error) {
	if b.err != nil {
		return nil, nil, b.err
	}
	for address, account := range b.accounts {
		account.Nonce = b.state.GetNonce(address)
		b.accounts[address] = account
	}
	return b.accounts, b.logs, nil
}
