package world

import (
	"encoding/binary"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

const layoutWords = 5

// layout is what the world needs of a schema to check and pack a record. Layout.sol sets out its form.
type layout [layoutWords]common.Hash

// The bytes of a layout's first word, and what its flags hold.
const (
	layoutKeys = 31 - iota
	layoutFields
	layoutRequired
	layoutFlags

	flagIndexed    = 1
	flagMarked     = 2
	shiftPartWords = 2
)

func layoutOf(m schema.Model) *layout {
	var cells []cell
	var inside parts
	for _, member := range abitype.Flatten(m.Members()) {
		cells = append(cells, inside.cellOf(member.Type))
	}
	l := new(layout)
	for i, c := range append(cells, inside...) {
		binary.BigEndian.PutUint16(l.cellBytes(i), uint16(c))
	}
	fields := byte(len(abitype.Flatten(m.Fields)))
	l[0][layoutKeys], l[0][layoutFields], l[0][layoutRequired] = byte(len(cells))-fields, fields, fields
	l[0][layoutFlags] = byte(wordsOfCells(len(cells)+len(inside))-wordsOfCells(len(cells))) << shiftPartWords
	if m.Indexed {
		l[0][layoutFlags] |= flagIndexed
	}
	return l
}

// wordsOfCells returns the words that so many cells fill, after the four bytes of counts and flags.
func wordsOfCells(count int) int { return (2 + count + 15) / 16 }

func (l *layout) keyCount() int       { return int(l[0][layoutKeys]) }
func (l *layout) fieldCount() int     { return int(l[0][layoutFields]) }
func (l *layout) requiredFields() int { return int(l[0][layoutRequired]) }
func (l *layout) isIndexed() bool     { return l[0][layoutFlags]&flagIndexed != 0 }
func (l *layout) isMarked() bool      { return l[0][layoutFlags]&flagMarked != 0 }

// size returns the number of words in use.
func (l *layout) size() int {
	return wordsOfCells(l.keyCount()+l.fieldCount()) + int(l[0][layoutFlags]>>shiftPartWords&7)
}

// cell counts the keys, then the fields, then the parts.
func (l *layout) cell(index int) cell { return cell(binary.BigEndian.Uint16(l.cellBytes(index))) }

// member returns the type of a record's field, a struct's member or an array's element.
func (l *layout) member(parent cell, i int) cell {
	switch {
	case parent == cellRecord:
		return l.cell(l.keyCount() + i)
	case parent.isAny(cellStruct):
		return l.part(parent, 1+i)
	case parent.isAny(cellList):
		return l.part(parent, 1)
	}
	return parent % cellBytes
}

// fixedLength returns that of an array, or the number of a struct's members. It is 0 for any other type.
func (l *layout) fixedLength(parent cell) int {
	if parent < cellList {
		return 0
	}
	return int(l.part(parent, 0))
}

func (l *layout) part(parent cell, i int) cell {
	return l.cell(l.keyCount() + l.fieldCount() + int(parent&0xff) + i)
}

func (l *layout) cellBytes(index int) []byte {
	index += 2
	return l[index/16][30-2*(index%16):]
}

// inherit takes over from the first word of the model's earlier layout what a schema does not say.
func (l *layout) inherit(header common.Hash) {
	l[0][layoutRequired] = header[layoutRequired]
	l[0][layoutFlags] |= header[layoutFlags] & flagMarked
}

// cell is a type. A scalar is a kind, plus the width in bytes or, for a choice, the number of values. An array or a
// struct holds the number of its first part.
type cell uint16

const (
	cellUnsigned   cell = 0x000 // uintN and address
	cellSigned     cell = 0x100
	cellFixedBytes cell = 0x200
	cellChoice     cell = 0x300  // bool and enums
	cellBytes      cell = 0x400  // bytes and string
	cellPacked     cell = 0x800  // an array of scalars; with no fixed length, added to their cell
	cellList       cell = 0x1000 // any other array, and with cellPacked one of scalars and of fixed length
	cellStruct     cell = 0x2000 // inside an array; the others are flattened
	cellInline     cell = 0x4000 // added to a list or struct that the ABI encodes with no offset
	cellKind       cell = 0x300

	// cellRecord stands for the record itself, as the parent of its fields.
	cellRecord cell = 0
)

// parts describe the insides of arrays: for each array or struct a length, then the cells of what it holds.
type parts []cell

// cellOf returns the cell of a type, and adds the parts that it needs.
func (p *parts) cellOf(t abitype.Type) cell {
	switch t.Kind {
	case abitype.Array:
		return p.arrayCell(t)
	case abitype.Struct:
		c := cellStruct | p.add(t, len(t.Members), make([]cell, len(t.Members))...)
		for i, member := range t.Members {
			inner := p.cellOf(member.Type)
			(*p)[int(c&0xff)+1+i] = inner
		}
		return c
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

func (p *parts) arrayCell(t abitype.Type) cell {
	switch element := p.cellOf(*t.Elem); {
	case !element.isScalar():
		return cellList | p.add(t, t.Size, element)
	case t.Size > 0:
		return cellPacked | cellList | p.add(t, t.Size, element)
	default:
		return cellPacked | element
	}
}

// add appends the parts of an array or struct, and returns the start of its cell.
func (p *parts) add(t abitype.Type, length int, members ...cell) cell {
	c := cell(len(*p))
	*p = append(append(*p, cell(length)), members...)
	if !t.IsDynamic() {
		c |= cellInline
	}
	return c
}

func (c cell) isScalar() bool        { return c < cellBytes }
func (c cell) isAny(flags cell) bool { return c&flags != 0 }

// width returns the bytes of a scalar.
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
