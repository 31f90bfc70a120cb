package ledger

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Diff turns one State into another. Its RLP form is part of the stored formats.
type Diff []Change

// Change is the new value of one account, with only the slots that differ.
type Change struct {
	Address common.Address
	Nonce   uint64
	Balance *uint256.Int
	NewCode bool
	Code    []byte // meaningful only with NewCode
	Slots   []Slot
}

// Diff returns what turns s into next.
func (s State) Diff(next State) Diff {
	var diff Diff
	s.accounts.Diff(next.accounts, func(before, after *Account) {
		if before == nil {
			before = &Account{Address: after.Address}
		} else if after == nil {
			after = &Account{Address: before.Address}
		}
		change := Change{Address: after.Address, Nonce: after.Nonce, Balance: after.Balance.Clone()} // a pointer would keep its storage alive
		if before.CodeHash() != after.CodeHash() {
			change.NewCode, change.Code = true, after.Code()
		}
		before.Storage.slots.Diff(after.Storage.slots, func(was, is *Slot) {
			if is == nil {
				change.Slots = append(change.Slots, Slot{Key: was.Key})
			} else if was == nil || *was != *is {
				change.Slots = append(change.Slots, *is)
			}
		})
		diff = append(diff, change)
	})
	return diff
}

// Apply returns the state that diff turns s into.
func (s State) Apply(diff Diff) State {
	for _, change := range diff {
		a := s.Account(change.Address)
		a.Nonce, a.Balance = change.Nonce, *change.Balance
		if change.NewCode {
			a.SetCode(change.Code)
		}
		for _, slot := range change.Slots {
			a.Storage.Set(slot.Key, slot.Value)
		}
		s.put(a)
	}
	s.Root()
	return s
}
