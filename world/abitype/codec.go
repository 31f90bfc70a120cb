package abitype

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
)

// go-ethereum's ABI package is not used here. It takes a uint24 or an enum of any size, reads dirty words
// without complaint, and wants a Go struct type for each tuple.

// Pack is abi.encode of one value for each member.
func Pack(members []Member, values []Value) ([]byte, error) {
	t := Type{Kind: Struct, Members: members}
	if len(values) != len(members) {
		t = Tuple(members) // named for the error
	}
	return t.pack(values)
}

// Unpack is abi.decode of one value for each member. Data beyond them is ignored.
func Unpack(members []Member, data []byte) ([]Value, error) {
	budget := len(data)
	return Type{Kind: Struct, Members: members}.unpackParts(len(members), data, &budget)
}

// UnpackLeading is [Unpack] for data that may encode only the first of some fields. It returns as many values as
// there are. A system built for an earlier version of a model writes such records.
func UnpackLeading(fields []Member, data []byte) ([]Value, error) {
	count, head, headEnd := 0, 0, len(data)
	for ; count < len(fields) && head+32 <= headEnd; count++ {
		if fields[count].Type.IsDynamic() { // its data begins no sooner than the heads end
			offset, err := size(data[head:], len(data))
			if err != nil {
				return nil, err
			}
			headEnd = min(headEnd, offset)
		}
		head += fields[count].Type.headSize()
	}
	return Unpack(fields[:count], data)
}

// Pack is abi.encode of one value.
func (t Type) Pack(value Value) ([]byte, error) {
	packed, err := t.pack(value)
	if err == nil && t.IsDynamic() {
		packed = append(executor.Encode(32), packed...)
	}
	return packed, err
}

// Unpack is abi.decode of one value.
func (t Type) Unpack(data []byte) (Value, error) {
	values, err := Unpack([]Member{{Name: "value", Type: t}}, data)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (t Type) pack(value Value) ([]byte, error) {
	switch v := value.(type) {
	case string:
		if t.Kind == String {
			return executor.Encode(v)[32:], nil
		}
	case []byte:
		if t.Kind == Bytes {
			return executor.Encode(v)[32:], nil
		}
	case []Value:
		if t.Kind == Array && t.Size == 0 {
			parts, err := t.packParts(v)
			return append(executor.Encode(len(v)), parts...), err
		}
		if t.Kind == Array || t.Kind == Struct {
			if want := max(t.Size, len(t.Members)); len(v) != want {
				return nil, fmt.Errorf("%s takes %d values, not %d", t, want, len(v))
			}
			return t.packParts(v)
		}
	}
	word, err := t.toWord(value)
	return word[:], err
}

func (t Type) packParts(values []Value) ([]byte, error) {
	offset := 0
	for i := range values {
		offset += t.part(i).headSize()
	}
	var head, tail []byte
	for i, value := range values {
		packed, err := t.part(i).pack(value)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", t.label(i), err)
		case t.part(i).IsDynamic():
			head, tail = append(head, executor.Encode(offset+len(tail))...), append(tail, packed...)
		default:
			head = append(head, packed...)
		}
	}
	return append(head, tail...), nil
}

var errShort = errors.New("the data is too short for its types")

// unpack reads the value at the start of data. Budget is the bytes that may still be read, so that offsets
// which point at the same data cannot multiply it.
func (t Type) unpack(data []byte, budget *int) (Value, error) {
	if t.Kind == Struct || t.Kind == Array && t.Size > 0 {
		return t.unpackParts(max(t.Size, len(t.Members)), data, budget)
	}
	if *budget -= 32; len(data) < 32 || *budget < 0 {
		return nil, errShort
	}
	if t.Width() > 0 {
		return t.fromWord(common.Hash(data))
	}
	n, err := size(data, min(len(data)-32, *budget))
	if err != nil {
		return nil, err
	}
	if t.Kind == Array {
		return t.unpackParts(n, data[32:], budget)
	}
	if *budget -= n; t.Kind == String {
		return string(data[32:][:n]), nil
	}
	return slices.Clone(data[32:][:n]), nil
}

func (t Type) unpackParts(count int, data []byte, budget *int) ([]Value, error) {
	if count > len(data)/32 {
		return nil, errShort
	}
	values := make([]Value, count)
	head := 0
	for i := range values {
		part, at := t.part(i), head
		if head += part.headSize(); head > len(data) {
			return nil, errShort
		}
		var err error
		if part.IsDynamic() {
			*budget -= 32
			at, err = size(data[at:], len(data))
		}
		if err == nil {
			values[i], err = part.unpack(data[at:], budget)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.label(i), err)
		}
	}
	return values, nil
}

// size reads the first word of data as a length or offset no greater than limit.
func size(data []byte, limit int) (int, error) {
	n := executor.Args(data).Uint(0)
	if n.GtUint64(uint64(limit)) {
		return 0, errShort
	}
	return int(n.Uint64()), nil
}

func (t Type) headSize() int {
	switch {
	case t.Width() > 0, t.IsDynamic():
		return 32
	case t.Kind == Array:
		return t.Size * t.Elem.headSize()
	}
	total := 0
	for _, m := range t.Members {
		total += m.Type.headSize()
	}
	return total
}

// label names a struct's member or an array's element in an error.
func (t Type) label(i int) string {
	if t.Kind == Struct && t.Members[i].Name != "" {
		return t.Members[i].Name
	}
	return "item " + strconv.Itoa(i)
}
