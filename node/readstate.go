package node

import (
	"cmp"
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
		return c.over(state), err
	}
}

func (n *Node) envWith(ctx context.Context, ref BlockRef, stateAfter oldState) (blockEnv, error) {
	if ref == Pending {
		return n.stateAt(ctx, ref, stateAfter)
	}
	v, b, err := n.find(ctx, ref)
	if err != nil {
		return blockEnv{}, err
	}
	s, err := n.stateOf(ctx, v, b.Number(), stateAfter)
	if s.header, s.rules = b.Header, b.rules; b == v.head {
		s.rules = v.rules
	} else if v.chain.isBeforePin(b.Number()) { // under the node's own limits and engine
		s.rules = newRules(n.config.ruleChoice(v.rules.ChainID, cmp.Or(n.config.Hardfork, b.rules.Hardfork)))
	}
	return s, err
}

// stateAt is envAt with no header or rules, which spares reading an archived or remote block.
func (n *Node) stateAt(ctx context.Context, ref BlockRef, stateAfter oldState) (s blockEnv, err error) {
	if ref == Pending {
		v := n.view()
		err = n.fetching(ctx, func() (err error) {
			s, err = n.pendingEnv(ctx, v)
			return err
		})
		return n.waiting(ctx, s), err
	}
	v, number, err := n.locate(ctx, ref)
	if err != nil {
		return blockEnv{}, err
	}
	return n.stateOf(ctx, v, number, stateAfter)
}

func (n *Node) stateOf(ctx context.Context, v *view, number uint64, stateAfter oldState) (blockEnv, error) {
	switch {
	case number == v.head.Number():
		return n.waiting(ctx, v.headEnv()), nil
	case v.chain.isBeforePin(number):
		return n.waiting(ctx, v.chain.remoteEnv(number)), nil
	default:
		state, err := stateAfter(ctx, &v.chain, number)
		return n.waiting(ctx, v.chain.envOn(nil, state, nil)), err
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
	s, err := n.stateAt(ctx, at, n.stateForReads)
	if err != nil {
		return AccountInfo{}, err
	}
	a, err := s.account(address, nil)
	if err != nil {
		return AccountInfo{}, err
	}
	return infoOf(a), nil
}

// Account is AccountInfo with the storage root. For a block that has left memory, that takes time for each slot.
// A fork refuses it, as it has only a part of the storage.
func (n *Node) Account(ctx context.Context, address common.Address, at BlockRef) (Account, error) {
	s, err := n.stateAt(ctx, at, n.rebuilding(&address))
	if err != nil {
		return Account{}, err
	}
	if s.remote.origin != nil {
		return Account{}, errPartialState("give a storage root")
	}
	return accountOf(s.state.Top().Account(address)), nil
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
		return readAsSender(ctx, n, address, func(v *view) (uint64, error) {
			err := v.keepAccount(address, nil)
			return v.nextNonce(address), err
		})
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
	var s blockEnv
	var err error
	if address == params.HistoryStorageAddress { // its slots depend on the block's number
		s, err = n.envAt(ctx, at)
	} else {
		s, err = n.stateAt(ctx, at, n.stateForReads)
	}
	if err != nil {
		return common.Hash{}, err
	}
	return s.slot(address, slot)
}

// slot reads a slot as the EVM would.
func (s *blockEnv) slot(address common.Address, key common.Hash) (common.Hash, error) {
	return readIn(s, func() (common.Hash, error) {
		if address != params.HistoryStorageAddress {
			return s.state.Slot(address, key)
		}
		session := s.state.Open(historyContract(s.header.Number.Uint64(), s.hash))
		value := session.DB.GetState(address, key)
		return value, session.Err()
	})
}

// errPartialState refuses what would need all of a fork's state.
func errPartialState(what string) error {
	return invalid("a fork cannot %s: it holds only the part of the remote state that it has changed, and its own roots cover no more", what)
}
