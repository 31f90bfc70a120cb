package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/kv"
	"github.com/tatami/tatami/node/internal/ledger"
)

// Old state is kept as the values that were replaced. A block changes the state in two steps: the cheats since its
// parent, and then its transactions. So a value at some point is the one that the first later step replaced, or, if
// none did, the one at the end of the archived chain.
//
// A key is an address, a part, for a slot its key, and then the step: twice the block's position, plus one for its
// transactions.
const (
	partAccount = iota // the nonce in 8 bytes, then the balance
	partCode
	partSlot
)

func stateKey(address common.Address, part byte, slot []byte) []byte {
	return append(append(append(make([]byte, 0, 64), address[:]...), part), slot...)
}

func deriveState(undo []ledger.Diff, position uint64, set func(kind byte, key, value []byte)) {
	for i, diff := range undo[:min(len(undo), 2)] {
		step := 2*position + 1 - uint64(i)
		for _, old := range diff {
			account := append(binary.BigEndian.AppendUint64(nil, old.Nonce), old.Balance.Bytes()...)
			set(kindState, appendPosition(stateKey(old.Address, partAccount, nil), step), account)
			if old.NewCode {
				set(kindState, appendPosition(stateKey(old.Address, partCode, nil), step), old.Code)
			}
			for _, slot := range old.Slots {
				set(kindState, appendPosition(stateKey(old.Address, partSlot, slot.Key[:]), step), common.TrimLeftZeroes(slot.Value[:]))
			}
		}
	}
}

// State is the state at one point of an archived chain. It is a ledger.Source.
type State struct {
	ctx   context.Context // of the request that reads it, since the EVM passes none
	chain Chain
	step  uint64       // the first that came after this state
	last  ledger.State // at the end of the chain
}

// StateAfter returns the state that one of the chain's blocks left. last is the state that its last block left.
func (c Chain) StateAfter(ctx context.Context, number uint64, last ledger.State) *State {
	return &State{ctx, c, 2*c.Position(number) + 2, last}
}

// StateBefore returns the state on which one of the chain's blocks ran its transactions.
func (c Chain) StateBefore(ctx context.Context, number uint64, last ledger.State) *State {
	return &State{ctx, c, 2*c.Position(number) + 1, last}
}

// seekReplaced moves to the value that the first later step of the chain replaced, and reports whether there is one.
func (s *State) seekReplaced(it *kv.Iterator, key []byte) bool {
	for step := s.step; it.From(appendPosition(key, step)) && bytes.HasPrefix(it.Key(), key); {
		position := positionIn(it.Key()) / 2
		own, _ := s.chain.ownFrom(position)
		if own == position || own == lastPosition {
			return own == position
		}
		step = 2 * own
	}
	return false
}

func (s *State) read(use func(*kv.Iterator) error) error {
	defer runtime.KeepAlive(s.chain.lease)
	return s.chain.archive.read(s.ctx, kindState, use)
}

// restore gives an account the old value of one of its parts.
func restore(a *ledger.Account, key, value []byte) error {
	switch key[common.AddressLength] {
	case partAccount:
		if len(value) < 8 {
			return damaged(errors.New("an account is cut short"))
		}
		a.Nonce = binary.BigEndian.Uint64(value)
		a.Balance.SetBytes(value[8:])
	case partCode:
		a.SetCode(value)
	default:
		a.Storage.Set(common.BytesToHash(key), common.BytesToHash(value)) // a hash takes the last 32 bytes
	}
	return nil
}

// Account returns an account without its storage.
func (s *State) Account(address common.Address) (ledger.Account, error) {
	a := s.last.Account(address)
	a.Storage = ledger.Storage{}
	err := s.read(func(it *kv.Iterator) (err error) {
		for _, part := range []byte{partAccount, partCode} {
			if key := stateKey(address, part, nil); s.seekReplaced(it, key) {
				err = errors.Join(err, restore(&a, key, it.Value()))
			}
		}
		return err
	})
	return a, err
}

// Slot returns one slot of an account.
func (s *State) Slot(address common.Address, slot common.Hash) (value common.Hash, err error) {
	err = s.read(func(it *kv.Iterator) error {
		if s.seekReplaced(it, stateKey(address, partSlot, slot[:])) {
			value = common.BytesToHash(it.Value())
		} else {
			value = s.last.Account(address).Storage.Get(slot)
		}
		return nil
	})
	return value, err
}

// Rebuild returns the state as a trie, which a proof or a new block needs. Given an address, it makes only that account
// right. It takes time for each value that has ever changed, however old the state is.
func (s *State) Rebuild(only *common.Address) (ledger.State, error) {
	var prefix []byte
	if only != nil {
		prefix = only[:]
	}
	var changed []ledger.Account
	err := s.read(func(it *kv.Iterator) error {
		for more := it.From(prefix); more && bytes.HasPrefix(it.Key(), prefix) && s.ctx.Err() == nil; {
			key := slices.Clone(it.Key()[:len(it.Key())-8])
			if s.seekReplaced(it, key) {
				if address := common.Address(key); len(changed) == 0 || changed[len(changed)-1].Address != address {
					changed = append(changed, s.last.Account(address))
				}
				if err := restore(&changed[len(changed)-1], key, it.Value()); err != nil {
					return err
				}
			}
			more = it.From(appendPosition(key, 2*lastPosition))
		}
		return context.Cause(s.ctx)
	})
	if err != nil {
		return ledger.State{}, err
	}
	return s.last.Update(changed...), nil
}
