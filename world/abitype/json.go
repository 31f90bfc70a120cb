package abitype

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// Tuple returns the type of a list of members, such as a record or a function's parameters.
func Tuple(members []Member) Type {
	return Type{Kind: Struct, Name: "(" + Declarations(members) + ")", Members: members}
}

// IsJSONNumber reports whether the type's values are numbers in JSON: it is an integer of up to 32 bits.
func (t Type) IsJSONNumber() bool { return (t.Kind == Int || t.Kind == Uint) && t.Size <= 4 }

// JSON returns a value of the type as JSON. Integers of up to 32 bits are numbers, and wider ones decimal
// strings. Enums are names, addresses are checksummed, and bytes are hex. A struct is an object with its members
// in declared order; one with no name goes by its position. Invalid UTF-8 in a string becomes U+FFFD.
//
// The value must be of the type, as those that this package returns are.
func (t Type) JSON(value Value) json.RawMessage { return t.appendJSON(nil, value) }

func (t Type) appendJSON(out []byte, value Value) []byte {
	switch {
	case t.Kind == Bool, t.IsJSONNumber():
		return fmt.Append(out, value)
	case t.Kind == String:
		return appendJSONString(out, value.(string))
	case t.Kind != Struct && t.Kind != Array:
		return appendJSONString(out, t.Format(value))
	}
	brackets := "[]"
	if t.Kind == Struct {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, part := range value.([]Value) {
		if i > 0 {
			out = append(out, ',')
		}
		if t.Kind == Struct {
			out = append(appendJSONString(out, t.key(i)), ':')
		}
		out = t.part(i).appendJSON(out, part)
	}
	return append(out, brackets[1])
}

func appendJSONString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string never fails
	return append(out, quoted...)
}

// key names a struct's member in an object.
func (t Type) key(i int) string {
	if t.Members[i].Name == "" {
		return strconv.Itoa(i)
	}
	return t.Members[i].Name
}

// FromJSON is the inverse of [Type.JSON]. It also takes any integer as a number or a string, an enum by its
// index, and a struct as an array.
func (t Type) FromJSON(data []byte) (Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		return nil, fmt.Errorf("malformed JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("malformed JSON: text follows the value")
	}
	return t.ValueOf(decoded)
}

// ValueOf makes a [Value] of the type from whatever Go value stands for one, and checks that it fits: a Value
// itself, any Go integer, a common.Hash, a string as [Type.Parse] reads it, any slice for an array or a struct,
// or a map[string]any for a struct.
func (t Type) ValueOf(value any) (Value, error) {
	switch v := value.(type) {
	case string:
		return t.Parse(v)
	case json.Number:
		if t.Kind == Int || t.Kind == Uint || t.Kind == Enum {
			return t.Parse(string(v))
		}
		return nil, fmt.Errorf("the number %.80s does not fit %s", v, t)
	case map[string]any:
		if t.Kind == Struct {
			return fromObject(t, v, Type.ValueOf)
		}
	case []byte:
		if t.Kind == Bytes {
			return v, nil
		}
	case common.Hash:
		value = v[:]
	case *uint256.Int:
		value = v.ToBig()
	}

	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		value = big.NewInt(v.Int())
	case v.CanUint():
		value = new(big.Int).SetUint64(v.Uint())
	case v.Kind() == reflect.Slice && (t.Kind == Struct || t.Kind == Array):
		parts := make([]any, v.Len())
		for i := range parts {
			parts[i] = v.Index(i).Interface()
		}
		return fromList(t, parts, Type.ValueOf)
	}
	if n, ok := value.(*big.Int); ok && t.Kind == Enum {
		return t.Parse(n.String())
	}
	if _, err := t.toWord(value); err != nil {
		return nil, err
	}
	return value, nil
}

// ValuesOf is [Type.ValueOf] for one value for each member.
func ValuesOf(members []Member, values []any) ([]Value, error) {
	return fromList(Tuple(members), values, Type.ValueOf)
}

// fromList converts the parts of a struct or an array.
func fromList[T any](t Type, parts []T, convert func(Type, T) (Value, error)) ([]Value, error) {
	if want := max(t.Size, len(t.Members)); len(parts) != want && (t.Kind == Struct || t.Size > 0) {
		noun := "values"
		if want == 1 {
			noun = "value"
		}
		return nil, fmt.Errorf("%s takes %d %s, not %d", t, want, noun, len(parts))
	}
	values := make([]Value, len(parts))
	for i, part := range parts {
		var err error
		if values[i], err = convert(t.part(i), part); err != nil {
			return nil, fmt.Errorf("%s: %w", t.label(i), err)
		}
	}
	return values, nil
}

// fromObject converts the members of a struct, given by name.
func fromObject[T any](t Type, object map[string]T, convert func(Type, T) (Value, error)) ([]Value, error) {
	unknown := maps.Clone(object)
	for i := range t.Members {
		delete(unknown, t.key(i))
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("%s has no member %.80q", t, slices.Min(slices.Collect(maps.Keys(unknown))))
	}
	parts := make([]T, len(t.Members))
	for i := range parts {
		var ok bool
		if parts[i], ok = object[t.key(i)]; !ok {
			return nil, fmt.Errorf("%s lacks a value for %s", t, t.key(i))
		}
	}
	return fromList(t, parts, convert)
}
