package world

import (
	"bytes"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/schema"
)

// The members of a Record, after the words of its scalars.
const (
	recordDynamic = schema.MaxFields + iota
	recordPosition
)

// cursor is where a call is at work. In its methods, record is the slot at which a Record starts, and parent says
// what that holds: the model's fields, a struct's members or an array's elements. Packing.sol counts places in
// bits, and this file in bytes.
type cursor struct {
	f       *frame
	layout  *layout
	model   common.Hash
	stored  slot // of the model
	entity  common.Hash
	record  slot // of the entity
	field   int  // the one that an error names
	written bool // whether the call has stored something that is not zero
}

// write checks and stores values, which encodes the members from first up to between required and limit.
func (at *cursor) write(record slot, parent cell, first, required, limit int, values []byte) {
	at.check(len(values)%32 == 0)
	end, size := at.writeMembers(record, parent, first, limit, values)
	at.check(end >= required && size == len(values))
}

func (at *cursor) writeOne(record slot, parent cell, i int, value []byte) {
	at.write(record, parent, i, i+1, i+1, value)
}

// read returns the ABI encoding of the members from first up to limit.
func (at *cursor) read(record slot, parent cell, first, limit int) []byte {
	return at.readMembers(make([]byte, 0, 32*min(limit-first, schema.MaxFields)), record, parent, first, limit)
}

// clear zeroes the members from first up to limit. Only for an array may first be other than 0.
func (at *cursor) clear(record slot, parent cell, first, limit int) {
	var start, end int
	for i := first; i < limit; i++ {
		switch c := at.layout.member(parent, i); {
		case c.isScalar():
			if start, end = place(end, c); start%32 == 0 {
				at.f.Store(record.Add(uint64(start/32)), zero)
			}
		case c.isAny(cellBytes | cellPacked):
			at.f.StoreBytes(at.inner(record, i), nil)
		case c.isAny(cellList):
			at.resize(at.inner(record, i), c, 0)
		default:
			at.clear(at.inner(record, i), c, 0, at.layout.fixedLength(c))
		}
	}
}

// resize gives a length to an array that does not hold scalars, and zeroes the elements past it.
func (at *cursor) resize(list slot, c cell, length int) {
	at.clear(list, c, length, int(loadCount(at.f, list)))
	at.f.Store(list, word(length))
}

// isBlank reports whether the record's storage is as if it had never been written.
func (at *cursor) isBlank() bool {
	var start, end int
	for i := 0; i < at.layout.fieldCount(); i++ {
		if c := at.layout.member(cellRecord, i); c.isScalar() {
			if start, end = place(end, c); start%32 == 0 && at.f.Load(at.record.Add(uint64(start/32))) != zero {
				return false
			}
		} else if at.f.Load(at.inner(at.record, i)) != zero {
			return false
		}
	}
	return true
}

// inner returns the slot of a member that is no scalar.
func (at *cursor) inner(record slot, i int) slot {
	return at.f.Entry(record.Add(recordDynamic), word(i))
}

// pack returns the bytes to store of the scalar at the start of data, which must fit its type.
func (at *cursor) pack(c cell, data []byte) []byte {
	packed, ok := c.pack(data)
	if !ok {
		at.f.Revert(errValueOutOfRange.Encode(at.model, at.field))
	}
	return packed
}

// checkSize returns the first word of data, a length or offset that must not pass limit.
func (at *cursor) checkSize(data []byte, limit int) int {
	size := args(data).Uint(0)
	at.check(!size.GtUint64(uint64(limit)))
	return int(size.Uint64())
}

func (at *cursor) check(wellFormed bool) {
	if !wellFormed {
		at.f.Revert(errMalformedValues.Encode(at.model))
	}
}

// firstToVisit is where a walk to member first begins. A scalar's place depends on the members before it.
func firstToVisit(parent cell, first int) int {
	if parent.isAny(cellList) {
		return first
	}
	return 0
}

// writeMembers stores members from the start of data, until limit or the end of their heads. It returns the number
// of the member after the last one stored, and the size of their encoding.
func (at *cursor) writeMembers(record slot, parent cell, first, limit int, data []byte) (i, head int) {
	var (
		headEnd    = len(data) // lowered by the first offset
		tail       int         // where the next offset must point, once there is one
		start, end int         // of the last scalar, counted across words
		w          wordUpdate
	)
	for i = firstToVisit(parent, first); i < limit && head < headEnd; i++ {
		c := at.layout.member(parent, i)
		if parent == cellRecord {
			at.field = i
		}
		if c.isScalar() {
			start, end = place(end, c)
		}
		switch {
		case i < first:
		case c.isScalar():
			if start%32 == 0 {
				at.flush(record, &w)
			}
			w.word = start / 32
			copy(span(&w.mask, start, c), common.MaxHash[:])
			copy(span(&w.update, start, c), at.pack(c, data[head:]))
			head += 32
		case c.isAny(cellInline):
			head += at.writeValue(at.inner(record, i), c, data[head:])
		default:
			offset := at.checkSize(data[head:], len(data)-1)
			if tail == 0 && offset > head && offset%32 == 0 {
				headEnd, tail = offset, offset
			}
			at.check(offset == tail && offset != 0)
			tail += at.writeValue(at.inner(record, i), c, data[offset:])
			head += 32
		}
	}
	at.flush(record, &w)
	if tail == 0 {
		return i, head
	}
	at.check(head == headEnd)
	return i, tail
}

// wordUpdate is a word of scalars to change, which of its bytes, and their new values.
type wordUpdate struct {
	word         int
	mask, update common.Hash
}

func (at *cursor) flush(record slot, w *wordUpdate) {
	if w.mask == zero {
		return
	}
	at.written = at.written || w.update != zero
	target := record.Add(uint64(w.word))
	for i, old := range at.f.Load(target) {
		w.update[i] |= old &^ w.mask[i]
	}
	at.f.Store(target, w.update)
	*w = wordUpdate{}
}

// writeValue stores the value at the start of data, which is no scalar, and returns the size of its encoding.
func (at *cursor) writeValue(value slot, c cell, data []byte) (size int) {
	length := at.layout.fixedLength(c)
	if length == 0 {
		length, data, size = at.checkSize(data, len(data)-32), data[32:], 32
	}
	at.written = at.written || length != 0

	if c.isAny(cellBytes) {
		padded := (length + 31) / 32 * 32
		at.check(bytes.Equal(data[length:padded], zero[:padded-length]))
		at.f.StoreBytes(value, data[:length])
		return size + padded
	}
	at.check(length <= len(data)/32)
	if c.isAny(cellPacked) {
		at.f.StoreBytes(value, at.packElements(at.layout.member(c, 0), length, data))
		return size + 32*length
	}
	if c.isAny(cellList) {
		at.resize(value, c, length)
	}
	count, used := at.writeMembers(value, c, 0, length, data)
	at.check(count == length)
	return size + used
}

func (at *cursor) packElements(c cell, length int, data []byte) (elements []byte) {
	for i := range length {
		at.f.UseGas(1)
		elements = append(elements, at.pack(c, data[32*i:])...)
	}
	return elements
}

// readMembers appends the encoding of members to out.
func (at *cursor) readMembers(out []byte, record slot, parent cell, first, limit int) []byte {
	type offset struct{ member, position int }
	var (
		offsets    []offset // to fill in once the heads are complete
		current    common.Hash
		start, end int
	)
	base, loaded := len(out), -1
	for i := firstToVisit(parent, first); i < limit; i++ {
		c := at.layout.member(parent, i)
		if c.isScalar() {
			start, end = place(end, c)
		}
		switch {
		case i < first:
		case c.isScalar():
			if loaded != start/32 {
				loaded = start / 32
				current = at.f.Load(record.Add(uint64(loaded)))
			}
			out = append(out, c.unpack(span(&current, start, c)).Bytes()...)
		case c.isAny(cellInline):
			out = at.readValue(out, at.inner(record, i), c)
		default:
			at.f.UseGas(1)
			offsets, out = append(offsets, offset{i, len(out)}), append(out, zero[:]...)
		}
	}
	for _, o := range offsets {
		copy(out[o.position:], word(len(out)-base).Bytes())
		out = at.readValue(out, at.inner(record, o.member), at.layout.member(parent, o.member))
	}
	return out
}

// readValue appends the encoding of a value that is no scalar to out.
func (at *cursor) readValue(out []byte, value slot, c cell) []byte {
	if c.isAny(cellBytes) {
		return append(out, encode(at.f.LoadBytes(value))[32:]...)
	}
	length := at.lengthOf(value, c)
	if at.layout.fixedLength(c) == 0 {
		out = append(out, word(length).Bytes()...)
	}
	if !c.isAny(cellPacked) {
		return at.readMembers(out, value, c, 0, length)
	}
	c = at.layout.member(c, 0)
	stored := storedBytes{at.f, value}.copy(length * c.width())
	for i := range length {
		at.f.UseGas(1)
		out = append(out, c.unpack(stored[i*c.width():][:c.width()]).Bytes()...)
	}
	return out
}

// lengthOf returns the number of an array's elements, or of a struct's members.
func (at *cursor) lengthOf(value slot, c cell) int {
	if length := at.layout.fixedLength(c); length != 0 {
		return length
	}
	if c.isAny(cellList) {
		return int(loadCount(at.f, value))
	}
	return storedBytes{at.f, value}.size() / at.layout.member(c, 0).width()
}

// place returns the bytes at which a scalar starts and ends, given the first free one.
func place(free int, c cell) (start, end int) {
	if free%32+c.width() > 32 {
		free = free/32*32 + 32
	}
	return free, free + c.width()
}

// span returns the part of a storage word that a scalar takes. Words fill from the low end.
func span(w *common.Hash, start int, c cell) []byte {
	return w[32-start%32-c.width() : 32-start%32]
}
