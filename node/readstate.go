package node

import (
	"context"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/ledger"
)

// envAt is the environment at the end of a block. At the head it has the cheats.
func (n *Node) envAt(ctx context.Context, ref BlockRef) (blockEnv, error) {
	return n.envWith(ctx, ref, n.stateForReads)
}

// wholeEnvAt is envAt for a run that will be sealed, and so needs its state as a trie.
func (n *Node) wholeEnvAt(ctx context.Context, ref BlockRef) (blockEnv, error) {
	return n.envWith(ctx, ref, n.rebuilding(nil))
}

// oldState gives the state that one of a chain's blocks left.
type oldState func(ctx context.Context, c *chain, number uint64) (ledger.Overlay, error)

// rebuilding is wholeState as an oldState.
func (n *Node) rebuilding(only *common.Address) oldState {
	return func(ctx context.Context, c *chain, number uint64) (ledger.Overlay, error) {
		state, err := n.wholeState(ctx, c, number, only)
		return state.Overlay(), err
	}
}

func (n *Node) envWith(ctx context.Context, ref BlockRef, stateAfter oldState) (blockEnv, error) {
	if ref == Pending {
		return n.pendingEnv(ctx, n.view())
	}
	v, b, err := n.find(ctx, ref)
	if err != nil {
		return blockEnv{}, err
	}
	if b == v.head {
		return blockEnv{header: b.Header, state: v.state.Overlay(), rules: v.rules, hash: v.chain.hash}, nil
	}
	state, err := stateAfter(ctx, &v.chain, b.Number())
	return blockEnv{header: b.Header, state: state, rules: b.rules, hash: v.chain.hash}, err
}

// stateAt is envAt's state alone, which spares reading an archived block.
func (n *Node) stateAt(ctx context.Context, ref BlockRef, stateAfter oldState) (ledger.Overlay, error) {
	if ref == Pending {
		s, err := n.pendingEnv(ctx, n.view())
		return s.state, err
	}
	v, number, err := n.locate(ctx, ref)
	switch {
	case err != nil:
		return ledger.Overlay{}, err
	case number == v.head.Number():
		return v.state.Overlay(), nil
	default:
		return stateAfter(ctx, &v.chain, number)
	}
}

// AccountInfo is an account, less its storage.
type AccountInfo struct {
	Balance  *big.Int
	Nonce    uint64
	Code     []byte
	CodeHash common.Hash
}

// Account is an account with the root of its storage.
type Account struct {
	AccountInfo
	StorageRoot common.Hash
}

func infoOf(a ledger.Account) AccountInfo {
	return AccountInfo{a.Balance.ToBig(), a.Nonce, a.Code(), a.CodeHash()}
}

func accountOf(a ledger.Account) Account { return Account{infoOf(a), a.Storage.Root()} }

// AccountInfo returns an account as of a block. One that does not exist is empty.
func (n *Node) AccountInfo(ctx context.Context, address common.Address, at BlockRef) (AccountInfo, error) {
	state, err := n.stateAt(ctx, at, n.stateForReads)
	if err != nil {
		return AccountInfo{}, err
	}
	a, err := state.Account(address)
	if err != nil {
		return AccountInfo{}, err
	}
	return infoOf(a), nil
}

// Account is AccountInfo with the storage root. For a block that has left memory, that takes time for each slot.
func (n *Node) Account(ctx context.Context, address common.Address, at BlockRef) (Account, error) {
	state, err := n.stateAt(ctx, at, n.rebuilding(&address))
	if err != nil {
		return Account{}, err
	}
	return accountOf(state.Whole().Account(address)), nil
}

// Balance returns an account's balance as of a block.
func (n *Node) Balance(ctx context.Context, address common.Address, at BlockRef) (*big.Int, error) {
	account, err := n.AccountInfo(ctx, address, at)
	return account.Balance, err
}

// Nonce returns an account's nonce as of a block. Pending counts all its ready
// transactions in the pool, whether or not they fit in one block.
func (n *Node) Nonce(ctx context.Context, address common.Address, at BlockRef) (uint64, error) {
	if at == Pending {
		return n.view().nextNonce(address), nil
	}
	account, err := n.AccountInfo(ctx, address, at)
	return account.Nonce, err
}

// Code returns an account's code as of a block.
func (n *Node) Code(ctx context.Context, address common.Address, at BlockRef) ([]byte, error) {
	account, err := n.AccountInfo(ctx, address, at)
	return account.Code, err
}

// Storage returns one slot of an account as of a block.
func (n *Node) Storage(ctx context.Context, address common.Address, slot common.Hash, at BlockRef) (common.Hash, error) {
	s, err := n.envAt(ctx, at)
	if err != nil {
		return common.Hash{}, err
	}
	return s.slot(address, slot)
}

// slot reads a slot as the EVM would.
func (s *blockEnv) slot(address common.Address, key common.Hash) (common.Hash, error) {
	if address != params.HistoryStorageAddress {
		return s.state.Slot(address, key)
	}
	db := s.state.Open(s.history()).DB
	value := db.GetState(address, key)
	return value, db.Error()
}
