package world

import (
	"bytes"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/schema"
)

// The members of a Record, after the words of its fixed-size fields.
const (
	recordDynamic = schema.MaxFields + iota
	recordPosition
)

// record is one entity's data in one model. Packing.sol counts places in bits, and this file in bytes.
type record struct {
	f      *frame
	model  common.Hash
	stored slot // of the model
	layout *layout
	id     common.Hash
	at     slot
}

// write checks and stores the fields in values, from first up to at most limit. It returns the number of the
// field after the last one stored.
func (r *record) write(first, limit int, values []byte) (i int) {
	r.requireEncoding(len(values)%32 == 0)
	var (
		head         int           // where the next field's word is
		headEnd      = len(values) // lowered by the first dynamic field's offset
		tail         int           // where the next dynamic field's data must be, once there is one
		end          int           // where the next fixed-size field goes, counted across words
		mask, update common.Hash   // the bytes of the current word to change, and their new values
	)
	for ; i < limit && head < headEnd; i++ {
		if c := r.layout.field(i); !c.isDynamic() {
			start := place(end, c)
			if i >= first {
				if mask != zero && start%32 == 0 {
					r.merge(start/32-1, mask, update)
					mask, update = zero, zero
				}
				packed, ok := c.pack(values[head:])
				if !ok {
					r.f.Revert(errValueOutOfRange.Encode(r.model, i))
				}
				copy(span(&mask, start, c), common.MaxHash[:])
				copy(span(&update, start, c), packed)
			}
			end = start + c.width()
		} else if i >= first {
			offset := r.requireSize(values[head:], len(values)-1)
			if tail == 0 && offset > head && offset%32 == 0 {
				headEnd, tail = offset, offset
			}
			r.requireEncoding(offset == tail && tail != 0)
			tail += r.writeDynamic(i, c, values[tail:])
		}
		if i >= first {
			head += 32
		}
	}
	r.requireEncoding(head == headEnd && (tail == 0 || tail == len(values)))
	if mask != zero {
		r.merge((end-1)/32, mask, update)
	}
	return i
}

// read returns the ABI encoding of the fields from first up to limit.
func (r *record) read(first, limit int) []byte {
	out := make([]byte, 32*(limit-first))
	var current common.Hash
	end, loaded := 0, -1
	for i := range limit {
		if c := r.layout.field(i); !c.isDynamic() {
			start := place(end, c)
			if end = start + c.width(); i < first {
				continue
			}
			if loaded != start/32 {
				loaded = start / 32
				current = r.f.Load(r.at.Add(uint64(loaded)))
			}
			copy(out[32*(i-first):], c.unpack(span(&current, start, c)).Bytes())
		} else if i >= first {
			copy(out[32*(i-first):], word(len(out)).Bytes())
			out = append(out, readDynamic(c, r.f.LoadBytes(r.dynamic(i)))...)
		}
	}
	return out
}

func (r *record) clear() {
	for i := r.layout.packedSize(); i > 0; i-- {
		r.f.Store(r.at.Add(uint64(i-1)), zero)
	}
	for i := range r.layout.fieldCount() {
		if r.layout.field(i).isDynamic() {
			r.f.StoreBytes(r.dynamic(i), nil)
		}
	}
}

// place returns the byte at which a fixed-size field starts, given the first free one.
func place(free int, c cell) int {
	if free%32+c.width() > 32 {
		return free/32*32 + 32
	}
	return free
}

// span returns the part of a storage word that a field takes. Words fill from the low end.
func span(w *common.Hash, start int, c cell) []byte {
	return w[32-start%32-c.width() : 32-start%32]
}

func (r *record) merge(index int, mask, update common.Hash) {
	at := r.at.Add(uint64(index))
	for i, old := range r.f.Load(at) {
		update[i] |= old &^ mask[i]
	}
	r.f.Store(at, update)
}

func (r *record) dynamic(field int) slot { return r.f.Entry(r.at.Add(recordDynamic), word(field)) }

// writeDynamic stores the string, bytes or array at the start of data, and returns the size of its encoding.
func (r *record) writeDynamic(field int, c cell, data []byte) int {
	lengthWord, data := data[:32], data[32:]
	if !c.isArray() {
		length := r.requireSize(lengthWord, len(data))
		padded := (length + 31) / 32 * 32
		r.requireEncoding(bytes.Equal(data[length:padded], zero[:padded-length]))
		r.f.StoreBytes(r.dynamic(field), data[:length])
		return 32 + padded
	}

	length := r.requireSize(lengthWord, len(data)/32)
	var elements []byte
	for i := range length {
		r.f.UseGas(1)
		packed, ok := c.pack(data[32*i:])
		if !ok {
			r.f.Revert(errValueOutOfRange.Encode(r.model, field))
		}
		elements = append(elements, packed...)
	}
	r.f.StoreBytes(r.dynamic(field), elements)
	return 32 + 32*length
}

func readDynamic(c cell, stored []byte) []byte {
	if !c.isArray() {
		return encode(stored)[32:]
	}
	elements := make([]common.Hash, len(stored)/c.width())
	for i := range elements {
		elements[i] = c.unpack(stored[i*c.width():][:c.width()])
	}
	return encode(elements)[32:]
}

// requireSize returns the first word of data, a length or offset that must not pass limit.
func (r *record) requireSize(data []byte, limit int) int {
	size := args(data).Uint(0)
	r.requireEncoding(!size.GtUint64(uint64(limit)))
	return int(size.Uint64())
}

func (r *record) requireEncoding(valid bool) {
	if !valid {
		r.f.Revert(errMalformedValues.Encode(r.model))
	}
}
