package ledger

import "github.com/ethereum/go-ethereum/common"

// Source is a state that is not in memory, so that reading it can fail.
type Source interface {
	// Account returns an account without its storage. It is empty if there is none.
	Account(common.Address) (Account, error)
	// Slot returns one slot of an account. It is zero if it was never set.
	Slot(address common.Address, key common.Hash) (common.Hash, error)
}

// Overlay is a state to run calls on. Like a State it is immutable. It has up to three layers, and a value comes from
// the highest that has it:
//
//	top     a State, which is the whole state if there is no other layer
//	source  an old state on disk
//	origin  the remote chain of a fork
//
// A layer that has another below it also holds marks, for what it hides there.
type Overlay struct {
	top            State
	source, origin Source
}

// Overlay returns s as an Overlay.
func (s State) Overlay() Overlay { return Overlay{top: s} }

// Over returns a Source as an Overlay.
func Over(source Source) Overlay { return Overlay{source: source} }

// On returns o with origin as its lowest layer, in place of any that it has.
func (o Overlay) On(origin Source) Overlay {
	o.origin = origin
	return o
}

// WithTop returns o with another highest layer.
func (o Overlay) WithTop(top State) Overlay {
	o.top = top
	return o
}

func (o Overlay) layered() bool { return o.source != nil || o.origin != nil }

// Top returns all of the state that is not the origin's, with its marks. The Overlay must have been made from a State.
func (o Overlay) Top() State {
	if o.source != nil {
		panic("ledger: the state is not in memory")
	}
	return o.top
}

// TopHas reports whether an account's nonce, balance and code come from the highest layer.
func (o Overlay) TopHas(address common.Address) bool {
	_, found, _ := accountIn(inMemory(o.top), address)
	return found || !o.layered()
}

// Account returns an account, which is empty if there is none. Its slots must be read with Slot.
func (o Overlay) Account(address common.Address) (Account, error) {
	if !o.layered() {
		return o.top.Account(address), nil
	}
	a, found, err := accountIn(inMemory(o.top), address)
	switch {
	case found:
	case o.origin == nil:
		return o.source.Account(address)
	case o.source != nil:
		a, found, err = accountIn(o.source, address)
	}
	if found || err != nil {
		return a, err
	}
	return o.origin.Account(address)
}

// Slot returns one slot of an account.
func (o Overlay) Slot(address common.Address, key common.Hash) (common.Hash, error) {
	value, found, err := o.localSlot(address, key)
	if found || err != nil {
		return value, err
	}
	return o.origin.Slot(address, key)
}

// localSlot looks for a slot in all layers but the origin.
func (o Overlay) localSlot(address common.Address, key common.Hash) (value common.Hash, found bool, err error) {
	if !o.layered() {
		return o.top.Account(address).Storage.Get(key), true, nil
	}
	if address == marksAddress {
		return common.Hash{}, true, nil
	}
	switch value, found, err = slotIn(inMemory(o.top), address, key); {
	case found || o.source == nil:
		return value, found, err
	case o.origin == nil:
		value, err = o.source.Slot(address, key)
		return value, true, err
	default:
		return slotIn(o.source, address, key)
	}
}

// With returns the state with an account's nonce, balance and code, and with some of its slots set. With replace,
// those are all of its storage.
func (o Overlay) With(a Account, slots map[common.Hash]common.Hash, replace bool) Overlay {
	o.put(a, slots, replace, 0)
	o.top.Root()
	return o
}

// put is With, but leaves the top unhashed. It also gives the account the marks in more.
func (o *Overlay) put(a Account, slots map[common.Hash]common.Hash, replace bool, more marks) {
	if o.layered() && a.Address == marksAddress {
		slots, replace = nil, false
	}
	if a.Storage = (Storage{}); !replace {
		a.Storage = o.top.Account(a.Address).Storage
	}
	a.Storage.SetAll(slots)
	if o.top.put(a); !o.layered() {
		return
	}
	if replace {
		more |= ownStorage
	}
	o.top.mark(a, slots, more)
}
