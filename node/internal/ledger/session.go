package ledger

import (
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// Session is go-ethereum's StateDB over an Overlay. The StateDB takes a read that
// fails for a zero, so nothing that it says counts unless Err is nil. Its
// own Error, Commit and Copy must not be used.
type Session struct {
	DB      *state.StateDB
	backend backend
}

// History answers for a slot of the EIP-2935 history contract. Zero leaves the
// answer to the contract's stored value.
type History func(slot common.Hash) (common.Hash, error)

// Open starts a session on o.
func (o Overlay) Open(history History) *Session {
	session := &Session{backend: backend{base: o, next: o, history: history}}
	b := &session.backend
	b.db, _ = state.NewWithReader(o.top.Root(), b, b) // it has no failing path
	session.DB = b.db
	return session
}

// Err returns the first read that failed. Later ones fail too, as the EVM may panic if a value that it took for zero
// turns out to be another.
func (s *Session) Err() error { return s.backend.err }

// Recover lets the session go on after a failed read. All that was done since that read must have been reverted.
func (s *Session) Recover() { s.backend.err = nil }

// Seal returns the state with all of the session's changes.
func (s *Session) Seal(rules params.Rules) Overlay {
	s.DB.IntermediateRoot(rules)
	return s.backend.next
}

// backend is the database and the reader of a StateDB. Of state.Database it has
// the methods that execution and IntermediateRoot call.
type backend struct {
	state.Database
	db         *state.StateDB
	base, next Overlay                     // before the session's changes, and with them
	fetched    map[common.Address]*Account // those of a layered base that have been read, and exist
	history    History
	recent     *Account // the account whose storage was last read
	err        error

	mu      sync.Mutex // StateDB updates storage tries in parallel
	storage map[common.Address]*storageWriter
	slots   map[common.Address]*slotWriter // in place of storage, if the base is layered
}

func (b *backend) Type() state.DatabaseType { return state.TypeMPT }

func (b *backend) find(address common.Address) *Account {
	if b.base.layered() {
		return b.fetched[address]
	}
	return b.base.top.find(address)
}

func (b *backend) Account(address common.Address) (*types.StateAccount, error) {
	if b.base.layered() {
		if b.err == nil {
			b.err = b.fetch(address)
		}
		if b.err != nil {
			return nil, b.err
		}
	}
	a, root := b.find(address), unknownRoot
	if a == nil {
		return nil, nil
	}
	if !b.base.layered() {
		root = a.Storage.Root()
	}
	return &types.StateAccount{Nonce: a.Nonce, Balance: a.Balance.Clone(), Root: root, CodeHash: a.CodeHash().Bytes()}, nil
}

// fetch reads an account with its code, since the StateDB's own read of that cannot fail.
func (b *backend) fetch(address common.Address) error {
	a, err := b.base.Account(address)
	if err != nil || a.isEmpty() && b.base.top.find(address) == nil {
		return err
	}
	if b.fetched == nil {
		b.fetched = make(map[common.Address]*Account)
	}
	b.fetched[address] = &a
	return nil
}

func (b *backend) Storage(address common.Address, slot common.Hash) (value common.Hash, err error) {
	if b.err == nil {
		value, b.err = b.slot(address, slot)
	}
	return value, b.err
}

func (b *backend) slot(address common.Address, slot common.Hash) (common.Hash, error) {
	if address == params.HistoryStorageAddress {
		if hash, err := b.history(slot); err != nil || hash != (common.Hash{}) {
			return hash, err
		}
	}
	if b.base.layered() {
		if value, found, err := b.base.localSlot(address, slot); found || err != nil || b.createdHere(address) {
			return value, err
		}
		return b.base.origin.Slot(address, slot)
	}
	if b.recent == nil || b.recent.Address != address {
		if b.recent = b.base.top.find(address); b.recent == nil {
			return common.Hash{}, nil
		}
	}
	return b.recent.Storage.Get(slot), nil
}

// createdHere reports whether an account that runs code is a contract that this session has made. The origin has no
// storage for such a one, and so is never asked.
func (b *backend) createdHere(address common.Address) bool {
	if before := b.fetched[address]; b.base.origin == nil || before != nil && (before.Nonce > 0 || before.code != nil) {
		return false
	}
	_, delegated := types.ParseDelegation(b.db.GetCode(address))
	return !delegated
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

func (b *backend) OpenTrie(common.Hash) (state.Trie, error) {
	if b.base.layered() {
		b.slots = make(map[common.Address]*slotWriter)
		return layerWriter{backend: b}, nil
	}
	b.storage = make(map[common.Address]*storageWriter)
	return accountWriter{backend: b}, nil
}

func (b *backend) OpenStorageTrie(_ common.Hash, address common.Address, root common.Hash, _ state.Trie) (state.Trie, error) {
	fresh := root == types.EmptyRootHash // a destroyed and recreated account starts empty
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.base.layered() {
		b.slots[address] = &slotWriter{slots: make(map[common.Hash]common.Hash), fresh: fresh}
		return b.slots[address], nil
	}
	w := new(storageWriter)
	if !fresh {
		w.storage = b.base.top.Account(address).Storage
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
	a := w.backend.next.top.Account(address)
	a.Nonce, a.Balance = account.Nonce, *account.Balance
	if account.Root == types.EmptyRootHash {
		a.Storage = Storage{}
	} else if written := w.backend.storage[address]; written != nil {
		a.Storage = written.storage
	}
	if common.Hash(account.CodeHash) == types.EmptyCodeHash {
		a.code = nil
	}
	w.backend.next.top.put(a)
	return nil
}

func (w accountWriter) UpdateContractCode(address common.Address, _ common.Hash, code []byte) error {
	a := w.backend.next.top.Account(address)
	a.SetCode(code)
	w.backend.next.top.put(a)
	return nil
}

func (w accountWriter) DeleteAccount(address common.Address) error {
	w.backend.next.top.put(Account{Address: address})
	return nil
}

func (w accountWriter) Hash() common.Hash { return w.backend.next.top.Root() }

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
