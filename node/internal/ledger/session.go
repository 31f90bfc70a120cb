package ledger

import (
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// Session is go-ethereum's StateDB over an Overlay. The StateDB takes a read that
// fails for a zero, so nothing that it says counts unless its Error is nil. Its
// own Commit and Copy must not be used.
type Session struct {
	DB      *state.StateDB
	backend backend
}

// History answers for a slot of the EIP-2935 history contract. Zero leaves the
// answer to the contract's stored value.
type History func(slot common.Hash) (common.Hash, error)

// Open starts a session on o.
func (o Overlay) Open(history History) *Session {
	s := o.top
	session := &Session{backend: backend{overlay: o, base: s, next: s, history: history}}
	b := &session.backend
	session.DB, _ = state.NewWithReader(s.Root(), b, b) // it has no failing path
	return session
}

// Seal returns the state with all of the session's changes. It must have been opened on a whole State.
func (s *Session) Seal(rules params.Rules) State {
	s.backend.overlay.Whole()
	s.DB.IntermediateRoot(rules)
	return s.backend.next
}

// backend is the database and the reader of a StateDB. Of state.Database it has
// the methods that execution and IntermediateRoot call.
type backend struct {
	state.Database
	overlay    Overlay
	base, next State                       // the overlay's top, and the same with the session's changes
	fetched    map[common.Address]*Account // from the overlay's source
	history    History
	recent     *Account // the account whose storage was last read

	mu      sync.Mutex // StateDB updates storage tries in parallel
	storage map[common.Address]*storageWriter
}

func (b *backend) Type() state.DatabaseType { return state.TypeMPT }

func (b *backend) find(address common.Address) *Account {
	if a := b.fetched[address]; a != nil {
		return a
	}
	return b.base.find(address)
}

func (b *backend) Account(address common.Address) (*types.StateAccount, error) {
	if !b.overlay.topHasAccount(address) {
		a, err := b.overlay.Account(address)
		if err != nil || a == (Account{Address: address}) {
			return nil, err
		}
		if b.fetched == nil {
			b.fetched = make(map[common.Address]*Account)
		}
		b.fetched[address] = &a // with its code, since a read of that cannot fail
	}
	a := b.find(address)
	if a == nil {
		return nil, nil
	}
	return &types.StateAccount{Nonce: a.Nonce, Balance: a.Balance.Clone(), Root: a.Storage.Root(), CodeHash: a.CodeHash().Bytes()}, nil
}

func (b *backend) Storage(address common.Address, slot common.Hash) (common.Hash, error) {
	if address == params.HistoryStorageAddress {
		if hash, err := b.history(slot); err != nil || hash != (common.Hash{}) {
			return hash, err
		}
	}
	if !b.overlay.topHasSlot(address, slot) {
		return b.overlay.Slot(address, slot)
	}
	if b.recent == nil || b.recent.Address != address {
		if b.recent = b.base.find(address); b.recent == nil {
			return common.Hash{}, nil
		}
	}
	return b.recent.Storage.Get(slot), nil
}

func (b *backend) Code(address common.Address, hash common.Hash) []byte {
	if a := b.find(address); a != nil && a.CodeHash() == hash {
		return a.Code()
	}
	return nil
}

func (b *backend) CodeSize(address common.Address, hash common.Hash) int {
	return len(b.Code(address, hash))
}

func (b *backend) Has(address common.Address, hash common.Hash) bool {
	return b.Code(address, hash) != nil
}

func (b *backend) OpenTrie(common.Hash) (state.Trie, error) { return accountWriter{backend: b}, nil }

func (b *backend) OpenStorageTrie(_ common.Hash, address common.Address, root common.Hash, _ state.Trie) (state.Trie, error) {
	w := new(storageWriter)
	if root != types.EmptyRootHash { // a destroyed and recreated account starts empty
		w.storage = b.base.Account(address).Storage
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.storage == nil {
		b.storage = make(map[common.Address]*storageWriter)
	}
	b.storage[address] = w
	return w, nil
}

// accountWriter takes the account changes of IntermediateRoot.
type accountWriter struct {
	state.Trie
	backend *backend
}

func (w accountWriter) UpdateAccount(address common.Address, account *types.StateAccount, _ int) error {
	a := w.backend.next.Account(address)
	a.Nonce, a.Balance = account.Nonce, *account.Balance
	if account.Root == types.EmptyRootHash {
		a.Storage = Storage{}
	} else if written := w.backend.storage[address]; written != nil {
		a.Storage = written.storage
	}
	if common.Hash(account.CodeHash) == types.EmptyCodeHash {
		a.code = nil
	}
	w.backend.next.put(a)
	return nil
}

func (w accountWriter) UpdateContractCode(address common.Address, _ common.Hash, code []byte) error {
	a := w.backend.next.Account(address)
	a.SetCode(code)
	w.backend.next.put(a)
	return nil
}

func (w accountWriter) DeleteAccount(address common.Address) error {
	w.backend.next.put(Account{Address: address})
	return nil
}

func (w accountWriter) Hash() common.Hash { return w.backend.next.Root() }

// storageWriter takes one account's storage changes.
type storageWriter struct {
	state.Trie
	storage Storage
}

func (w *storageWriter) UpdateStorage(_ common.Address, key, value []byte) error {
	w.storage.Set(common.Hash(key), common.BytesToHash(value))
	return nil
}

func (w *storageWriter) DeleteStorage(_ common.Address, key []byte) error {
	w.storage.Set(common.Hash(key), common.Hash{})
	return nil
}

func (w *storageWriter) Hash() common.Hash { return w.storage.Root() }
