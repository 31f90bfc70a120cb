package ledger

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/trie"
)

// Source is a state that is not in memory, so that reading it can fail.
type Source interface {
	// Account returns an account without its storage. It is empty if there is none.
	Account(common.Address) (Account, error)
	// Slot returns one slot of an account. It is zero if it was never set.
	Slot(address common.Address, key common.Hash) (common.Hash, error)
}

// Overlay is a state to run calls on: a State, or a Source with some changes on top. Like a State it is immutable.
type Overlay struct {
	top     State
	source  Source         // nil if top is the whole state
	written trie.Map[bool] // marks the accounts and slots that were written, as top drops those that became zero
}

// Overlay returns s as an Overlay.
func (s State) Overlay() Overlay { return Overlay{top: s} }

// Over returns a Source as an Overlay.
func Over(source Source) Overlay { return Overlay{source: source} }

func accountMark(address common.Address) common.Hash { return crypto.Keccak256Hash(address[:]) }
func storageMark(address common.Address) common.Hash {
	return crypto.Keccak256Hash(address[:], []byte{0})
}
func slotMark(address common.Address, key common.Hash) common.Hash {
	return crypto.Keccak256Hash(address[:], key[:])
}

// Whole returns the state as a trie. The Overlay must have been made from one.
func (o Overlay) Whole() State {
	if o.source != nil {
		panic("ledger: the state is not in memory")
	}
	return o.top
}

func (o Overlay) topHasAccount(address common.Address) bool {
	return o.source == nil || o.written != trie.Map[bool]{} && o.written.Get(accountMark(address)) != nil
}

func (o Overlay) topHasSlot(address common.Address, key common.Hash) bool {
	return o.source == nil || o.topHasAccount(address) && (o.written.Get(storageMark(address)) != nil || o.written.Get(slotMark(address, key)) != nil)
}

// Account returns an account, which is empty if there is none. Over a Source, its Storage has only the slots that were
// written since, so a slot must be read with Slot.
func (o Overlay) Account(address common.Address) (Account, error) {
	if o.topHasAccount(address) {
		return o.top.Account(address), nil
	}
	return o.source.Account(address)
}

// Slot returns one slot of an account.
func (o Overlay) Slot(address common.Address, key common.Hash) (common.Hash, error) {
	if o.topHasSlot(address, key) {
		return o.top.Account(address).Storage.Get(key), nil
	}
	return o.source.Slot(address, key)
}

// With returns the state with an account that Account gave, and that has since been changed in all but its storage.
// The slots are set too; with replace, they are all of its storage.
func (o Overlay) With(a Account, slots map[common.Hash]common.Hash, replace bool) Overlay {
	if replace {
		a.Storage = Storage{}
	}
	a.Storage.SetAll(slots)
	if o.top = o.top.Update(a); o.source == nil {
		return o
	}
	o.written = o.written.Put(accountMark(a.Address), true)
	if replace {
		o.written = o.written.Put(storageMark(a.Address), true)
	}
	for key := range slots {
		o.written = o.written.Put(slotMark(a.Address, key), true)
	}
	return o
}
