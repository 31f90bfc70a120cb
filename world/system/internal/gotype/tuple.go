package gotype

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/tatami/tatami/world/abitype"
)

// Tuple encodes and decodes a list of Go values, such as a function's arguments.
type Tuple struct {
	Members  []abitype.Member
	bindings []binding
}

// NewTuple pairs each member with a Go type of its shape. Any Go integer will do for any integer or enum: a value
// that does not fit is refused when it is met.
func NewTuple(members []abitype.Member, types []reflect.Type) (Tuple, error) {
	t := Tuple{Members: members, bindings: make([]binding, len(members))}
	if len(types) != len(members) {
		return t, fmt.Errorf("%d values given for %s", len(types), t.Signature(""))
	}
	for i, m := range members {
		var err error
		if t.bindings[i], err = bind(types[i], m.Type); err != nil {
			return t, t.blame(i, err)
		}
	}
	return t, nil
}

// Signature returns the signature of a function, event or error that has these parameters.
func (t Tuple) Signature(name string) string {
	types := make([]string, len(t.Members))
	for i, m := range t.Members {
		types[i] = m.Type.ABI()
	}
	return name + "(" + strings.Join(types, ",") + ")"
}

// Pack is abi.encode. The values have the types that made the tuple.
func (t Tuple) Pack(values []reflect.Value) ([]byte, error) {
	return abitype.Pack(t.Members, t.get(values))
}

// Unpack is abi.decode, into settable values of the types that made the tuple. An empty list becomes nil.
func (t Tuple) Unpack(data []byte, into []reflect.Value) error {
	values, err := abitype.Unpack(t.Members, data)
	if err != nil {
		return err
	}
	return t.set(into, values)
}

func (t Tuple) get(from []reflect.Value) []abitype.Value {
	values := make([]abitype.Value, len(from))
	for i, v := range from {
		values[i] = t.bindings[i].get(v)
	}
	return values
}

func (t Tuple) set(into []reflect.Value, values []abitype.Value) error {
	for i, v := range into {
		if err := t.bindings[i].set(v, values[i]); err != nil {
			return t.blame(i, err)
		}
	}
	return nil
}

func (t Tuple) blame(i int, err error) error {
	return fmt.Errorf("%s: %w", cmp.Or(t.Members[i].Name, "item "+strconv.Itoa(i)), err)
}

// Pack is [Tuple.Pack] for values whose types are not known beforehand.
func Pack(members []abitype.Member, values ...any) ([]byte, error) {
	types, reflected := make([]reflect.Type, len(values)), make([]reflect.Value, len(values))
	for i, value := range values {
		if value == nil {
			return nil, fmt.Errorf("value %d is nil", i)
		}
		types[i], reflected[i] = reflect.TypeOf(value), reflect.ValueOf(value)
	}
	tuple, err := NewTuple(members, types)
	if err != nil {
		return nil, err
	}
	return tuple.Pack(reflected)
}

// Unpack is [Tuple.Unpack] for pointers whose types are not known beforehand.
func Unpack(members []abitype.Member, data []byte, pointers ...any) error {
	types, reflected := make([]reflect.Type, len(pointers)), make([]reflect.Value, len(pointers))
	for i, pointer := range pointers {
		v := reflect.ValueOf(pointer)
		if v.Kind() != reflect.Pointer || v.IsNil() {
			return fmt.Errorf("cannot decode into a %T: pass a pointer to a variable", pointer)
		}
		types[i], reflected[i] = v.Type().Elem(), v.Elem()
	}
	tuple, err := NewTuple(members, types)
	if err != nil {
		return err
	}
	return tuple.Unpack(data, reflected)
}

// Fields encodes and decodes some of the fields of a struct.
type Fields struct {
	tuple Tuple
	paths [][]int
}

func newFields(members []abitype.Member, sources []reflect.StructField) (Fields, error) {
	types, paths := make([]reflect.Type, len(sources)), make([][]int, len(sources))
	for i, source := range sources {
		types[i], paths[i] = source.Type, source.Index
	}
	tuple, err := NewTuple(members, types)
	return Fields{tuple, paths}, err
}

func (f Fields) of(record reflect.Value) []reflect.Value {
	values := make([]reflect.Value, len(f.paths))
	for i, path := range f.paths {
		values[i] = record.FieldByIndex(path)
	}
	return values
}

// Pack is abi.encode of these fields of a struct.
func (f Fields) Pack(record reflect.Value) ([]byte, error) { return f.tuple.Pack(f.of(record)) }

// Unpack sets these fields of a settable struct, and leaves its others alone.
func (f Fields) Unpack(data []byte, record reflect.Value) error {
	return f.tuple.Unpack(data, f.of(record))
}

// One returns the field at a position.
func (f Fields) One(i int) Fields {
	return Fields{Tuple{f.tuple.Members[i : i+1], f.tuple.bindings[i : i+1]}, f.paths[i : i+1]}
}
