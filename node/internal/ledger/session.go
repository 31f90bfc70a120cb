package ledger

import (
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// Session is go-ethereum's StateDB over a State. It ends with Seal; the
// StateDB's own Commit and Copy must not be used.
type Session struct {
	DB      *state.StateDB
	backend backend
}

// History answers for a slot of the EIP-2935 history contract. Zero leaves the
// answer to the contract's stored value.
type History func(slot common.Hash) common.Hash

// Open starts a session on s.
func (s State) Open(history History) *Session {
	session := &Session{backend: backend{base: s, next: s, history: history}}
	b := &session.backend
	session.DB, _ = state.NewWithReader(s.Root(), b, b) // it has no failing path
	return session
}

// Seal returns the state with all of the session's changes.
func (s *Session) Seal(rules params.Rules) State {
	s.DB.IntermediateRoot(rules)
	return s.backend.next
}

// backend is the database and the reader of a StateDB. Of state.Database it has
// the methods that execution and IntermediateRoot call.
type backend struct {
	state.Database
	base, next State
	history    History
	recent     *Account // the account whose storage was last read

	mu      sync.Mutex // StateDB updates storage tries in parallel
	storage map[common.Address]*storageWriter
}

func (b *backend) Type() state.DatabaseType { return state.TypeMPT }

func (b *backend) Account(address common.Address) (*types.StateAccount, error) {
	a := b.base.find(address)
	if a == nil {
		return nil, nil
	}
	return &types.StateAccount{Nonce: a.Nonce, Balance: a.Balance.Clone(), Root: a.Storage.Root(), CodeHash: a.CodeHash().Bytes()}, nil
}

func (b *backend) Storage(address common.Address, slot common.Hash) (common.Hash, error) {
	if address == params.HistoryStorageAddress {
		if hash := b.history(slot); hash != (common.Hash{}) {
			return hash, nil
		}
	}
	if b.recent == nil || b.recent.Address != address {
		if b.recent = b.base.find(address); b.recent == nil {
			return common.Hash{}, nil
		}
	}
	return b.recent.Storage.Get(slot), nil
}

func (b *backend) Code(address common.Address, hash common.Hash) []byte {
	if a := b.base.find(address); a != nil && a.CodeHash() == hash {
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
