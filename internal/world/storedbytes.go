package world

import "github.com/ethereum/go-ethereum/common"

// storedBytes works on part of a Solidity bytes variable, at a cost that does not grow with its length.
// StoredBytes.sol sets out how one lies in storage.
type storedBytes struct {
	f    *frame
	head slot
}

func (b storedBytes) size() int { return int(b.f.BytesLength(b.head)) }

// copy returns the content, which has size bytes, or is empty and reads as so many zeros.
func (b storedBytes) copy(size int) []byte { return b.words(b.area(size), size)[:size] }

// get reads element index of length, each width bytes wide.
func (b storedBytes) get(length, index, width int) []byte {
	first, offset := b.find(length, index, width)
	return b.words(first, offset+width)[offset:][:width]
}

// set writes element index of length, each as wide as value.
func (b storedBytes) set(length, index int, value []byte) {
	first, offset := b.find(length, index, len(value))
	words := b.words(first, offset+len(value))
	copy(words[offset:], value)
	for i := range len(words) / 32 {
		b.f.Store(first.Add(uint64(i)), args(words).Word(i))
	}
}

// resize changes the size. What is cut off must be zero already.
func (b storedBytes) resize(size int) {
	long, head := b.area(32), b.f.Load(b.head)
	wasLong := head[31]&1 == 1
	if size >= 32 {
		if head[31] = 0; !wasLong {
			b.f.Store(long, head)
		}
		b.f.Store(b.head, word(2*size+1))
		return
	}
	if wasLong {
		head = b.f.Load(long)
		b.f.Store(long, common.Hash{})
	}
	head[31] = byte(2 * size)
	b.f.Store(b.head, head)
}

// find returns the slot in which an element begins, and the number of bytes to its left there.
func (b storedBytes) find(length, index, width int) (first slot, offset int) {
	return b.area(length * width).Add(uint64(index * width / 32)), index * width % 32
}

// area returns the slot of the first byte.
func (b storedBytes) area(size int) slot {
	if size < 32 {
		return b.head
	}
	return b.f.Elements(b.head)
}

// words returns the whole words that hold size bytes, from a slot on.
func (b storedBytes) words(first slot, size int) (data []byte) {
	for ; len(data) < size; first = first.Add(1) {
		data = append(data, b.f.Load(first).Bytes()...)
	}
	return data
}
