package world

import (
	"encoding/binary"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
)

type (
	frame = executor.Frame
	args  = executor.Args
	slot  = executor.Slot
)

func word(value any) common.Hash  { return executor.Word(value) }
func encode(values ...any) []byte { return executor.Encode(values...) }

var zero common.Hash

// The world's variables.
var (
	slotSpawned          = executor.SlotAt(0)
	slotName             = executor.SlotAt(1)
	slotExecutor         = executor.SlotAt(2)
	slotBase             = executor.SlotAt(3)
	slotRegistrationOpen = executor.SlotAt(4)
	slotUUID             = executor.SlotAt(5)
	slotRoles            = executor.SlotAt(6)
	slotMetadata         = executor.SlotAt(7)
	slotModels           = executor.SlotAt(8)
	slotModelNames       = executor.SlotAt(9)
	slotModelList        = executor.SlotAt(10)
	slotSystems          = executor.SlotAt(11)
	slotSystemNames      = executor.SlotAt(12)
	slotSystemList       = executor.SlotAt(13)
	slotCountedOwners    = executor.SlotAt(14)
	slotPlayKeys         = executor.SlotAt(15)
	slotPlayKeyLists     = executor.SlotAt(16)
	slotNotes            = executor.SlotAt(17)
)

// The members of a Model, after its layout.
const (
	modelClass = layoutWords + iota
	modelSchema
	modelCount
	modelKeys
	modelRecords
)

// The members of a System, after its class.
const (
	systemName = 1 + iota
	systemABI
	systemInitialized
)

func loadAddress(f *frame, at slot) common.Address { return common.BytesToAddress(f.Load(at).Bytes()) }

// loadCount reads a number that grows by one at a time.
func loadCount(f *frame, at slot) uint64 { return binary.BigEndian.Uint64(f.Load(at).Bytes()[24:]) }

// push appends to a dynamic array of one-word elements.
func push(f *frame, array slot, value common.Hash) {
	length := loadCount(f, array)
	f.Store(array, word(length+1))
	f.Store(f.Elements(array).Add(length), value)
}

// pageOf returns the reply of a function that takes an offset and a limit, for an array of one-word elements.
func pageOf(f *frame, array slot, in args) []byte {
	total := loadCount(f, array)
	start, end := pageBounds(total, in.Uint(0), in.Uint(1))
	var page []common.Hash
	for first, i := f.Elements(array), start; i < end; i++ {
		page = append(page, f.Load(first.Add(i)))
	}
	return encode(page, total)
}

func pageBounds(total uint64, offset, limit *uint256.Int) (start, end uint64) {
	if !offset.LtUint64(total) {
		return 0, 0
	}
	start = offset.Uint64()
	if limit.LtUint64(total - start) {
		return start, start + limit.Uint64()
	}
	return start, total
}
