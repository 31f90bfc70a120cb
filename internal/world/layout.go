package world

import (
	"encoding/binary"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

const layoutWords = 5

// layout is what the world needs of a schema to check and pack a record. Layout.sol sets out its form.
type layout [layoutWords]common.Hash

func layoutOf(m schema.Model) *layout {
	keys, fields := abitype.Flatten(m.Keys), abitype.Flatten(m.Fields)
	l := new(layout)
	l[0][31], l[0][30], l[0][29], l[0][28] = byte(len(keys)), byte(len(fields)), byte(len(fields)), word(m.Indexed)[31]
	for i, member := range slices.Concat(keys, fields) {
		binary.BigEndian.PutUint16(l.cellBytes(i), uint16(cellOf(member.Type)))
	}
	return l
}

func (l *layout) keyCount() int       { return int(l[0][31]) }
func (l *layout) fieldCount() int     { return int(l[0][30]) }
func (l *layout) requiredFields() int { return int(l[0][29]) }
func (l *layout) isIndexed() bool     { return l[0][28] != 0 }

// size returns the number of words in use.
func (l *layout) size() int { return (2 + l.keyCount() + l.fieldCount() + 15) / 16 }

// cell counts the keys, then the fields.
func (l *layout) cell(index int) cell { return cell(binary.BigEndian.Uint16(l.cellBytes(index))) }

func (l *layout) field(index int) cell { return l.cell(l.keyCount() + index) }

func (l *layout) cellBytes(index int) []byte {
	index += 2
	return l[index/16][30-2*(index%16):]
}

func (l *layout) setRequiredFields(count int) { l[0][29] = byte(count) }

// packedSize returns the number of storage words that the fixed-size fields fill.
func (l *layout) packedSize() int {
	end := 0
	for i := range l.fieldCount() {
		if c := l.field(i); !c.isDynamic() {
			end = place(end, c) + c.width()
		}
	}
	return (end + 31) / 32
}

// cell is the type of a key or field: a kind, plus the width in bytes or, for a choice, the number of values.
type cell uint16

const (
	cellUnsigned   cell = 0x000 // uintN and address
	cellSigned     cell = 0x100
	cellFixedBytes cell = 0x200
	cellChoice     cell = 0x300 // bool and enums
	cellBytes      cell = 0x400 // bytes and string
	cellArray      cell = 0x800 // added to the element's cell
	cellKind       cell = 0x300
)

func cellOf(t abitype.Type) cell {
	switch t.Kind {
	case abitype.Array:
		return cellArray | cellOf(*t.Elem)
	case abitype.Bytes, abitype.String:
		return cellBytes
	case abitype.Bool:
		return cellChoice | 2
	case abitype.Enum:
		return cellChoice | cell(len(t.Variants))
	case abitype.Int:
		return cellSigned | cell(t.Width())
	case abitype.FixedBytes:
		return cellFixedBytes | cell(t.Width())
	}
	return cellUnsigned | cell(t.Width())
}

func (c cell) isDynamic() bool { return c >= cellBytes }
func (c cell) isArray() bool   { return c >= cellArray }

// width returns the bytes of a value, or of an array's element.
func (c cell) width() int {
	if c&cellKind == cellChoice {
		return 1
	}
	return int(c & 0xff)
}

// pack returns the bytes that are stored of the ABI word at the start of data, and whether it fits the type.
func (c cell) pack(data []byte) (packed []byte, ok bool) {
	packed = data[32-c.width() : 32]
	switch c & cellKind {
	case cellFixedBytes:
		packed = data[:c.width()]
	case cellChoice:
		if packed[0] >= byte(c) {
			return nil, false
		}
	}
	return packed, c.unpack(packed) == common.Hash(data)
}

// unpack is the inverse of pack.
func (c cell) unpack(packed []byte) (value common.Hash) {
	if c&cellKind == cellFixedBytes {
		copy(value[:], packed)
		return value
	}
	if c&cellKind == cellSigned && packed[0] >= 0x80 {
		value = common.MaxHash
	}
	copy(value[32-len(packed):], packed)
	return value
}
