package ledger

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

// A State drops empty accounts and zero slots, so by itself it could not hide a value in a layer below it. Marks do
// that. They are slots of one reserved account, so that snapshots, diffs, the archive, stores and state files keep them
// with no code of their own. That makes them part of the stored formats:
//
//	an address, padded on the left   the account's marks
//	keccak(address, slot)            1, if the slot was set to zero
//
// Nobody has the key of the reserved address, and in a layered state its storage can be neither read nor written.
var marksAddress = common.BytesToAddress(crypto.Keccak256([]byte("tatami.overlay.marks")))

type marks byte

const (
	emptied     marks = 1 << iota // if the layer has no nonce, balance or code for the account, it has none
	ownStorage                    // none of its slots come from below
	zeroedSlots                   // some of its slots have a mark
)

func accountMark(address common.Address) common.Hash { return common.BytesToHash(address[:]) }

func slotMark(address common.Address, key common.Hash) common.Hash {
	return crypto.Keccak256Hash(address[:], key[:])
}

func marksIn(layer Source, address common.Address) (marks, error) {
	word, err := layer.Slot(marksAddress, accountMark(address))
	return marks(word[common.HashLength-1]), err
}

// accountIn reads an account in one layer. It is not found if it must be looked for below.
func accountIn(layer Source, address common.Address) (a Account, found bool, err error) {
	if a, err = layer.Account(address); err != nil || !a.isEmpty() {
		return a, err == nil, err
	}
	m, err := marksIn(layer, address)
	return a, m&emptied != 0, err
}

// slotIn is accountIn for a slot.
func slotIn(layer Source, address common.Address, key common.Hash) (value common.Hash, found bool, err error) {
	if value, err = layer.Slot(address, key); err != nil || value != (common.Hash{}) {
		return value, err == nil, err
	}
	m, err := marksIn(layer, address)
	if err != nil || m&(ownStorage|zeroedSlots) != zeroedSlots {
		return value, m&ownStorage != 0, err
	}
	zeroed, err := layer.Slot(marksAddress, slotMark(address, key))
	return value, zeroed != common.Hash{}, err
}

// mark hides what is below an account and some of its slots, which s has just been given.
func (s *State) mark(a Account, slots map[common.Hash]common.Hash, more marks) {
	had, _ := marksIn(inMemory(*s), a.Address)
	has, holder := had|more, s.Account(marksAddress)
	before := holder.Storage
	if a.isEmpty() {
		has |= emptied
	}
	for key, value := range slots {
		if value == (common.Hash{}) && has&ownStorage == 0 {
			holder.Storage.Set(slotMark(a.Address, key), common.Hash{common.HashLength - 1: 1})
			has |= zeroedSlots
		}
	}
	if has != had {
		holder.Storage.Set(accountMark(a.Address), common.Hash{common.HashLength - 1: byte(has)})
	}
	if holder.Storage != before {
		s.put(holder)
	}
}

// inMemory is a State as a Source, which never fails.
type inMemory State

func (s inMemory) Account(address common.Address) (Account, error) {
	a := State(s).Account(address)
	a.Storage = Storage{}
	return a, nil
}

func (s inMemory) Slot(address common.Address, key common.Hash) (common.Hash, error) {
	if a := State(s).find(address); a != nil && a.Storage != (Storage{}) {
		return a.Storage.Get(key), nil
	}
	return common.Hash{}, nil
}
