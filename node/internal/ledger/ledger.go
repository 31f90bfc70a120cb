// Package ledger is the account state of the chain as an immutable value.
//
// A State is always fully hashed and safe for concurrent use. It is changed by
// making a new one: directly with Update, or by running the EVM in a Session.
// A Session belongs to one goroutine.
package ledger

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rlp"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node/internal/trie"
)

// State is every account at one moment. The zero value is empty, and States
// that compare equal have the same contents.
type State struct{ accounts trie.Map[Account] }

// Account is one account. Changing a copy leaves its State as it was.
type Account struct {
	Address common.Address
	Nonce   uint64
	Balance uint256.Int
	Storage Storage
	code    *code // nil if it has none
}

type code struct {
	bytes []byte
	hash  common.Hash
}

// Storage is an account's non-zero slots. The zero value is empty.
type Storage struct{ slots trie.Map[Slot] }

type Slot struct{ Key, Value common.Hash }

func encodeAccount(w rlp.EncoderBuffer, a *Account) {
	root, codeHash := a.Storage.Root(), a.CodeHash()
	list := w.List()
	w.WriteUint64(a.Nonce)
	w.WriteUint256(&a.Balance)
	w.WriteBytes(root[:])
	w.WriteBytes(codeHash[:])
	w.ListEnd(list)
}

func encodeSlot(w rlp.EncoderBuffer, s *Slot) { w.WriteBytes(common.TrimLeftZeroes(s.Value[:])) }

func (s State) Root() common.Hash { return s.accounts.Hash(encodeAccount) }

func (s State) find(address common.Address) *Account {
	return s.accounts.Get(addressPaths.of(address))
}

// Account returns the account at address, which is empty if there is none.
func (s State) Account(address common.Address) Account {
	if a := s.find(address); a != nil {
		return *a
	}
	return Account{Address: address}
}

// Accounts yields every account. They must not be modified.
func (s State) Accounts(yield func(*Account) bool) { s.accounts.Values(yield) }

// Update returns the state with the given accounts in place of the old ones.
// An account with nothing in it is removed.
func (s State) Update(accounts ...Account) State {
	for _, a := range accounts {
		s.put(a)
	}
	s.Root()
	return s
}

func (s *State) put(a Account) {
	key := addressPaths.of(a.Address)
	if a == (Account{Address: a.Address}) {
		s.accounts = s.accounts.Delete(key)
	} else {
		s.accounts = s.accounts.Put(key, a)
	}
}

// Prove returns the Merkle proof of an account, or of its absence.
func (s State) Prove(address common.Address) [][]byte {
	return s.accounts.Prove(addressPaths.of(address), encodeAccount)
}

// isEmpty reports whether the account has no nonce, balance or code. It may have storage.
func (a *Account) isEmpty() bool { return a.Nonce == 0 && a.code == nil && a.Balance.IsZero() }

func (a *Account) Code() []byte {
	if a.code == nil {
		return nil
	}
	return a.code.bytes
}

func (a *Account) CodeHash() common.Hash {
	if a.code == nil {
		return types.EmptyCodeHash
	}
	return a.code.hash
}

// SetCode gives the account a copy of bytes as its code.
func (a *Account) SetCode(bytes []byte) {
	a.code = nil
	if len(bytes) > 0 {
		a.code = &code{common.CopyBytes(bytes), crypto.Keccak256Hash(bytes)}
	}
}

func (s Storage) Root() common.Hash { return s.slots.Hash(encodeSlot) }

func (s Storage) Get(key common.Hash) common.Hash {
	if slot := s.slots.Get(slotPaths.of(key)); slot != nil {
		return slot.Value
	}
	return common.Hash{}
}

func (s *Storage) Set(key, value common.Hash) {
	hashed := slotPaths.of(key)
	if value == (common.Hash{}) {
		s.slots = s.slots.Delete(hashed)
	} else {
		s.slots = s.slots.Put(hashed, Slot{key, value})
	}
}

// SetAll sets every slot of values.
func (s *Storage) SetAll(values map[common.Hash]common.Hash) {
	for key, value := range values {
		s.Set(key, value)
	}
}

// Slots yields every non-zero slot. They must not be modified.
func (s Storage) Slots(yield func(*Slot) bool) { s.slots.Values(yield) }

// Prove returns the Merkle proof of a slot, or of its absence.
func (s Storage) Prove(key common.Hash) [][]byte {
	return s.slots.Prove(slotPaths.of(key), encodeSlot)
}
