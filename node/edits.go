package node

import (
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"
)

// storageEdits notes what has changed storage with no transaction. It lies outside the view: a revert removes nothing.
type storageEdits struct {
	mu           sync.Mutex
	slots        map[common.Address][]common.Hash
	known        map[editedSlot]bool
	edits, loads int
	next         chan struct{} // closed at the next edit; nil if nobody waits
}

type editedSlot struct {
	address common.Address
	slot    common.Hash
}

func (e *storageEdits) noteSlot(address common.Address, slot common.Hash) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.known == nil {
		e.slots, e.known = map[common.Address][]common.Hash{}, map[editedSlot]bool{}
	}
	if key := (editedSlot{address, slot}); !e.known[key] {
		e.known[key], e.slots[address] = true, append(e.slots[address], slot)
	}
	if e.edits++; e.next != nil {
		close(e.next)
		e.next = nil
	}
}

func (e *storageEdits) noteLoad() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.loads++
}

// StorageEdits counts the calls of [Node.SetStorage] and of [Node.LoadState], which change storage with no log. The
// channel is closed at the next call of SetStorage.
func (n *Node) StorageEdits() (edits, loads int, next <-chan struct{}) {
	e := &n.edits
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.next == nil {
		e.next = make(chan struct{})
	}
	return e.edits, e.loads, e.next
}

// EditedSlots returns the slots of an account that [Node.SetStorage] has set, also if that has been reverted since.
func (n *Node) EditedSlots(address common.Address) []common.Hash {
	n.edits.mu.Lock()
	defer n.edits.mu.Unlock()
	return slices.Clip(n.edits.slots[address])
}
