package world

import (
	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
)

var (
	eventStorePushElement = executor.Sig("StorePushElement(bytes32,bytes32,bytes,uint256,uint256,bytes)").Topic()
	eventStorePopElement  = executor.Sig("StorePopElement(bytes32,bytes32,bytes,uint256,uint256,bytes)").Topic()
	eventStoreSetElement  = executor.Sig("StoreSetElement(bytes32,bytes32,bytes,uint256,uint256,bytes)").Topic()

	errNotAnArray      = executor.Sig("NotAnArray(bytes32,uint256)")
	errFixedLength     = executor.Sig("FixedLength(bytes32,uint256)")
	errEmptyArray      = executor.Sig("EmptyArray(bytes32,uint256)")
	errElementNotFound = executor.Sig("ElementNotFound(bytes32,uint256,uint256,uint256)")
)

func pushElement(f *frame, in args) []byte {
	a, value := findArray(f, in), in.Bytes(3)
	a.requireResizable()
	a.writeElement(a.length+1, a.length, value)
	a.finish(eventStorePushElement, in, a.length, value)
	return nil
}

func popElement(f *frame, in args) []byte {
	a := findArray(f, in)
	a.requireResizable()
	if a.length == 0 {
		f.Revert(errEmptyArray.Encode(a.model, a.field))
	}
	last := a.length - 1
	value := a.readElement(last)
	if a.cell.isAny(cellPacked) {
		width := a.layout.member(a.cell, 0).width()
		a.bytes().set(a.length, last, zero[:width])
		a.bytes().resize(last * width)
	} else {
		a.resize(a.slot, a.cell, last)
	}
	a.written = last != 0
	a.finish(eventStorePopElement, in, last, value)
	return encode(value)
}

func setElement(f *frame, in args) []byte {
	a, value := findArray(f, in), in.Bytes(4)
	requireWriter(f, a.model)
	index := a.requireElement(in)
	a.writeElement(a.length, index, value)
	a.finish(eventStoreSetElement, in, index, value)
	return nil
}

func element(f *frame, in args) []byte {
	a := findArray(f, in)
	return encode(a.readElement(a.requireElement(in)))
}

func arrayLength(f *frame, in args) []byte { return encode(findArray(f, in).length) }

// array is the field that a call's first three arguments name: the model, the keys and the field's number.
type array struct {
	cursor
	slot   slot
	cell   cell
	length int
}

func findArray(f *frame, in args) *array {
	a := &array{cursor: locate(f, in.Word(0), in.Bytes(1))}
	a.field = a.requireField(in)
	if a.cell = a.layout.member(cellRecord, a.field); !a.cell.isAny(cellPacked | cellList) {
		f.Revert(errNotAnArray.Encode(a.model, a.field))
	}
	a.slot = a.inner(a.record, a.field)
	a.length = a.lengthOf(a.slot, a.cell)
	return a
}

func (a *array) bytes() storedBytes { return storedBytes{a.f, a.slot} }

// requireResizable wants the caller to be a writer, and the array to have no fixed length.
func (a *array) requireResizable() {
	requireWriter(a.f, a.model)
	if a.layout.fixedLength(a.cell) != 0 {
		a.f.Revert(errFixedLength.Encode(a.model, a.field))
	}
}

// requireElement returns the fourth argument, the place of an element.
func (a *array) requireElement(in args) int {
	index := in.Uint(3)
	if !index.LtUint64(uint64(a.length)) {
		a.f.Revert(errElementNotFound.Encode(a.model, a.field, index, a.length))
	}
	return int(index.Uint64())
}

func (a *array) readElement(index int) []byte {
	if !a.cell.isAny(cellPacked) {
		return a.read(a.slot, a.cell, index, index+1)
	}
	c := a.layout.member(a.cell, 0)
	return c.unpack(a.bytes().get(a.length, index, c.width())).Bytes()
}

// writeElement takes the length of the array afterwards, which is no less than before.
func (a *array) writeElement(length, index int, value []byte) {
	a.written = true
	if !a.cell.isAny(cellPacked) {
		a.f.Store(a.slot, word(length))
		a.writeOne(a.slot, a.cell, index, value)
		return
	}
	a.check(len(value) == 32)
	c := a.layout.member(a.cell, 0)
	a.bytes().resize(length * c.width())
	a.bytes().set(length, index, a.pack(c, value))
}

// finish keeps the record, and emits one of the three events of elements.
func (a *array) finish(topic common.Hash, in args, index int, value []byte) {
	keys := in.Bytes(1)
	a.keep(keys)
	a.f.Log(encode(keys, a.field, index, value), topic, a.model, a.entity)
}
