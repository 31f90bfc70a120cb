package executor

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// Slot is a position in a contract's storage. Slots are laid out as Solidity lays them out.
type Slot common.Hash

// SlotAt returns the slot of the state variable at a position.
func SlotAt(position int) Slot { return Slot(Word(position)) }

// Add returns the slot n further on: a member of a struct, or an element of an array.
func (s Slot) Add(n uint64) Slot {
	var sum uint256.Int
	return sum.AddUint64(sum.SetBytes32(s[:]), n).Bytes32()
}

// Entry returns the slot of mapping[key], for the mapping at a slot.
func (f *Frame) Entry(mapping Slot, key common.Hash) Slot {
	// The same few come up in every call, and remembering one is cheaper than hashing it. The gas is the same.
	f.UseGas(params.Keccak256Gas + 2*params.Keccak256WordGas)
	entries, both := f.vm.executor.entries, [2]common.Hash{key, common.Hash(mapping)}
	slot, ok := entries.Get(both)
	if !ok {
		slot = Slot(crypto.Keccak256Hash(key[:], mapping[:]))
		entries.Add(both, slot)
	}
	return slot
}

// Elements returns the slot of the first element of the dynamic array at a slot.
func (f *Frame) Elements(array Slot) Slot { return Slot(f.Hash(array[:])) }

// Load reads a word of storage.
func (f *Frame) Load(slot Slot) common.Hash {
	cost := max(f.warmSlot(slot), params.WarmStorageReadCostEIP2929)
	if f.traced() {
		f.trace(vm.SLOAD, cost, nil, common.Hash(slot))
	}
	f.UseGas(cost)
	return f.vm.state.GetState(f.Self(), common.Hash(slot))
}

// Store writes a word of storage.
func (f *Frame) Store(slot Slot, value common.Hash) {
	f.requireWritable()
	if f.Gas() <= params.SstoreSentryGasEIP2200 {
		panic(outcome{err: vm.ErrOutOfGas})
	}
	current, original := f.vm.state.GetStateAndCommittedState(f.Self(), common.Hash(slot))
	cost, refund := storePrice(original, current, value)
	cost += f.warmSlot(slot)
	if refund > 0 {
		f.vm.state.AddRefund(uint64(refund))
	} else if refund < 0 {
		f.vm.state.SubRefund(uint64(-refund))
	}
	if f.traced() {
		f.trace(vm.SSTORE, cost, nil, common.Hash(slot), value)
	}
	f.UseGas(cost)
	f.vm.state.SetState(f.Self(), common.Hash(slot), value)
}

// warmSlot marks a slot as accessed, and returns the surcharge for the first access (EIP-2929).
func (f *Frame) warmSlot(slot Slot) uint64 {
	if _, warm := f.vm.state.SlotInAccessList(f.Self(), common.Hash(slot)); warm {
		return 0
	}
	f.vm.state.AddSlotToAccessList(f.Self(), common.Hash(slot))
	return params.ColdSloadCostEIP2929
}

// storePrice returns the cost of a write to a warm slot, and the change to the refund (EIP-2200, EIP-3529).
// Original is the slot's value when the transaction began.
func storePrice(original, current, value common.Hash) (cost uint64, refund int64) {
	const read = params.WarmStorageReadCostEIP2929
	var zero common.Hash
	change := params.SstoreResetGasEIP2200 - params.ColdSloadCostEIP2929
	if original == zero {
		change = params.SstoreSetGasEIP2200
	}
	// earned is the refund that the slot holds for as long as it has a value.
	earned := func(v common.Hash) int64 {
		if v == zero && original != zero {
			return int64(params.SstoreClearsScheduleRefundEIP3529)
		}
		return 0
	}
	refund = earned(value) - earned(current)
	switch {
	case value == current:
		return read, 0
	case current == original:
		return change, refund
	case value == original:
		return read, refund + int64(change-read)
	}
	return read, refund
}

// LoadBytes reads a Solidity bytes or string variable.
func (f *Frame) LoadBytes(slot Slot) []byte {
	head, size := f.loadLength(slot)
	if size < 32 {
		return head[:size]
	}
	var data []byte // grows with the gas paid, whatever length the slot claims
	for next := f.Elements(slot); uint64(len(data)) < size; next = next.Add(1) {
		data = appendWord(data, f.Load(next))
	}
	return data[:size]
}

// BytesLength reads the length of a Solidity bytes or string variable.
func (f *Frame) BytesLength(slot Slot) uint64 {
	_, size := f.loadLength(slot)
	return size
}

// StoreBytes writes a Solidity bytes or string variable, and clears what is left of the old value.
func (f *Frame) StoreBytes(slot Slot, data []byte) {
	_, old := f.loadLength(slot)
	f.requireWritable()
	if old == 0 && len(data) == 0 {
		return
	}
	var head common.Hash
	var used uint64
	if len(data) < 32 {
		copy(head[:], data)
		head[31] = byte(2 * len(data))
	} else {
		head, used = Word(2*len(data)+1), words(len(data))
	}
	if old < 32 {
		old = 0
	}
	if end := max(used, (old+31)/32); end > 0 {
		first := f.Elements(slot)
		for i := range end {
			var word common.Hash
			if i < used {
				copy(word[:], data[32*i:])
			}
			f.Store(first.Add(i), word)
		}
	}
	f.Store(slot, head)
}

// loadLength reads the slot of a bytes variable. One shorter than 32 bytes lies in the slot itself, with
// twice its length in the last byte. For a longer one the slot holds twice the length plus one.
func (f *Frame) loadLength(slot Slot) (head common.Hash, size uint64) {
	head = f.Load(slot)
	long := head[31]&1 == 1
	size = uint64(head[31] / 2)
	if long {
		var n uint256.Int
		if n.Rsh(n.SetBytes32(head[:]), 1); n.BitLen() > 48 {
			panic(outcome{err: vm.ErrOutOfGas}) // no gas limit pays for that many words
		}
		size = n.Uint64()
	}
	if long != (size >= 32) {
		const badStorageBytes = 0x22
		f.Revert(sigPanic.Encode(badStorageBytes))
	}
	return head, size
}
