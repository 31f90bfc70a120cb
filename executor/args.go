package executor

import (
	"encoding/binary"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Args is the ABI encoding of a call's arguments, already checked against the function's signature. Its
// methods take the position of a 32-byte word, which is the argument's position unless a struct or a
// fixed-size array comes before it. It is the caller's memory: do not change it, or keep it after the call.
type Args []byte

// Word returns an argument as it is encoded.
func (a Args) Word(i int) common.Hash { return common.Hash(a[32*i:]) }

// Address returns an address argument.
func (a Args) Address(i int) common.Address { return common.Address(a[32*i+12:]) }

// Bool returns a bool argument.
func (a Args) Bool(i int) bool { return a[32*i+31] != 0 }

// Uint returns an unsigned integer argument.
func (a Args) Uint(i int) *uint256.Int { return new(uint256.Int).SetBytes32(a[32*i:][:32]) }

// Bytes returns a bytes or string argument.
func (a Args) Bytes(i int) []byte {
	at := a.small(32 * i)
	return a[at+32:][:a.small(at)]
}

// Array returns the elements of an array of one-word values, and their number.
func (a Args) Array(i int) (elements Args, count int) {
	at := a.small(32 * i)
	count = a.small(at)
	return a[at+32:][:32*count], count
}

func (a Args) small(at int) int { return int(binary.BigEndian.Uint32(a[at+28:])) }

// maxTwinScan bounds the array elements that are checked, at no charge, on behalf of a twin. A call with
// more runs the bytecode, which pays for each element that it reads.
const maxTwinScan = 256

// isCanonical reports whether data begins with exactly what an ABI encoder writes for values of these types.
// As in Solidity, bytes after that are ignored.
func isCanonical(types []*abi.Type, data []byte, twin bool) bool {
	_, ok := scanner{twin}.sequence(len(types), func(i int) *abi.Type { return types[i] }, data)
	return ok
}

// scanner's methods check the encoding at the start of data, and return its size.
type scanner struct{ twin bool }

func (s scanner) sequence(count int, element func(int) *abi.Type, data []byte) (int, bool) {
	end := 0
	for i := range count {
		end += headSize(element(i))
	}
	if end > len(data) {
		return 0, false
	}
	head := 0
	for i := range count {
		t := element(i)
		if isDynamic(t) {
			if offset, ok := length(data[head:], len(data)); !ok || offset != end {
				return 0, false
			}
			size, ok := s.value(t, data[end:])
			if !ok {
				return 0, false
			}
			end += size
		} else if _, ok := s.value(t, data[head:]); !ok {
			return 0, false
		}
		head += headSize(t)
	}
	return end, true
}

func (s scanner) value(t *abi.Type, data []byte) (int, bool) {
	switch t.T {
	case abi.TupleTy:
		return s.sequence(len(t.TupleElems), func(i int) *abi.Type { return t.TupleElems[i] }, data)
	case abi.ArrayTy:
		return s.sequence(t.Size, func(int) *abi.Type { return t.Elem }, data)
	case abi.BytesTy, abi.StringTy:
		n, ok := length(data, len(data))
		size := 32 + 32*int(words(n))
		return size, ok && size <= len(data) && isZero(data[32+n:size])
	case abi.SliceTy:
		n, ok := length(data, len(data)/32-1)
		switch {
		case !ok:
			return 0, false
		case fillsWord(t.Elem):
			return 32 + 32*n, true
		case s.twin && n > maxTwinScan:
			return 0, false
		}
		size, ok := s.sequence(n, func(int) *abi.Type { return t.Elem }, data[32:])
		return 32 + size, ok
	}
	return 32, isClean(t, data[:32])
}

// isClean reports whether the bits of a word that its type does not use are as an encoder leaves them.
func isClean(t *abi.Type, word []byte) bool {
	switch t.T {
	case abi.BoolTy:
		return isZero(word[:31]) && word[31] <= 1
	case abi.AddressTy:
		return isZero(word[:12])
	case abi.UintTy:
		return isZero(word[:32-t.Size/8])
	case abi.IntTy:
		var value, extended uint256.Int
		value.SetBytes32(word)
		return extended.ExtendSign(&value, uint256.NewInt(uint64(t.Size/8-1))).Eq(&value)
	}
	return isZero(word[t.Size:])
}

func fillsWord(t *abi.Type) bool {
	return (t.T == abi.UintTy || t.T == abi.IntTy) && t.Size == 256 || t.T == abi.FixedBytesTy && t.Size == 32
}

func isDynamic(t *abi.Type) bool {
	switch t.T {
	case abi.BytesTy, abi.StringTy, abi.SliceTy:
		return true
	case abi.ArrayTy:
		return isDynamic(t.Elem)
	}
	for _, member := range t.TupleElems {
		if isDynamic(member) {
			return true
		}
	}
	return false
}

func headSize(t *abi.Type) int {
	switch {
	case t.T != abi.ArrayTy && t.T != abi.TupleTy, isDynamic(t):
		return 32
	case t.T == abi.ArrayTy:
		return t.Size * headSize(t.Elem)
	}
	size := 0
	for _, member := range t.TupleElems {
		size += headSize(member)
	}
	return size
}

// length reads the first word of data as a number no greater than limit.
func length(data []byte, limit int) (int, bool) {
	if len(data) < 32 || !isZero(data[:28]) || int64(binary.BigEndian.Uint32(data[28:])) > int64(limit) {
		return 0, false
	}
	return Args(data).small(0), true
}

var zeroWord [32]byte

// isZero takes at most one word.
func isZero(b []byte) bool { return string(b) == string(zeroWord[:len(b)]) }

// words returns the number of 32-byte words that hold size bytes.
func words(size int) uint64 { return (uint64(size) + 31) / 32 }
