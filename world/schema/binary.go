package schema

import (
	"errors"
	"fmt"

	"github.com/tatami/tatami/world/abitype"
)

// The binary format is set out in Schema.sol.
const (
	newestFormat   = 2
	codeArray      = 0xf0
	codeEnum       = 0xf1
	codeStruct     = 0xf2
	codeFixedArray = 0xf3
)

// Format returns the version of the binary form that a model needs, which is also the first version of the world
// that can hold it. It is 1 for a model with a key and a field, whose arrays are of scalars and have no fixed length.
func (m Model) Format() int {
	if len(m.Keys) == 0 || len(m.Fields) == 0 || Parts(m.Fields) > len(abitype.Flatten(m.Fields)) {
		return 2
	}
	return 1
}

// Encode returns the binary form of a model that passes [Model.Check]. It leaves out the name.
func (m Model) Encode() []byte {
	out := []byte{byte(m.Format()), 0, byte(len(m.Keys))}
	if m.Indexed {
		out[1] = 1
	}
	return appendMembers(out, m.Members())
}

func appendMembers(out []byte, members []abitype.Member) []byte {
	out = append(out, byte(len(members)))
	for _, m := range members {
		out = appendType(appendName(out, m.Name), m.Type)
	}
	return out
}

func appendName(out []byte, name string) []byte { return append(append(out, byte(len(name))), name...) }

func appendType(out []byte, t abitype.Type) []byte {
	switch t.Kind {
	case abitype.Array:
		if t.Size > 0 {
			return appendType(append(out, codeFixedArray, byte(t.Size>>8), byte(t.Size)), *t.Elem)
		}
		return appendType(append(out, codeArray), *t.Elem)
	case abitype.Struct:
		return appendMembers(appendName(append(out, codeStruct), t.Name), t.Members)
	case abitype.Enum:
		out = append(appendName(append(out, codeEnum), t.Name), byte(len(t.Variants)))
		for _, variant := range t.Variants {
			out = appendName(out, variant)
		}
		return out
	}
	code, _ := t.Code()
	return append(out, code)
}

// Decode reads the binary form of a model, and checks it. It accepts exactly what a world does.
func Decode(name string, data []byte) (Model, error) {
	if len(data) > MaxSize {
		return Model{}, fmt.Errorf("model %q: its schema takes %d bytes, and the limit is %d", name, len(data), MaxSize)
	}
	r := &reader{data: data}
	format := r.next()
	if format > newestFormat {
		r.fail(fmt.Errorf("it is in format %d, and this release reads up to format %d", format, newestFormat))
	}
	indexed, keys := r.next(), r.next()
	members := r.members(0)
	if indexed > 1 || keys > len(members) || len(r.data) > 0 {
		r.fail(errors.New("its header does not match its members"))
	}
	if r.err != nil {
		return Model{}, fmt.Errorf("model %q: malformed schema: %w", name, r.err)
	}
	m := Model{Name: name, Indexed: indexed == 1, Keys: members[:keys:keys], Fields: members[keys:]}
	if err := m.Check(); err != nil {
		return m, err
	}
	if format != m.Format() {
		return m, fmt.Errorf("model %q: malformed schema: it says format %d, and is in format %d", name, format, m.Format())
	}
	return m, nil
}

// reader keeps its first error, and reads zeros from then on.
type reader struct {
	data []byte
	err  error
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.data, r.err = nil, err
	}
}

func (r *reader) take(n int) []byte {
	if n > len(r.data) {
		r.fail(errors.New("it ends early"))
		return make([]byte, n)
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) next() int { return int(r.take(1)[0]) }

func (r *reader) name() string { return string(r.take(r.next())) }

func (r *reader) members(depth int) (members []abitype.Member) {
	for n := r.next(); n > 0 && r.err == nil; n-- {
		members = append(members, abitype.Member{Name: r.name(), Type: r.readType(depth)})
	}
	return members
}

func (r *reader) readType(depth int) abitype.Type {
	if depth > MaxDepth+1 { // the deepest struct's member may be an array
		r.fail(errors.New("its types nest too deep"))
	}
	switch code := r.next(); code {
	case codeArray:
		elem := r.readType(depth + 1)
		return abitype.Type{Kind: abitype.Array, Elem: &elem}
	case codeFixedArray:
		length := r.next()<<8 | r.next()
		if length == 0 {
			r.fail(errors.New("an array has the fixed length 0"))
		}
		return abitype.Type{Kind: abitype.Array, Size: length, Elem: new(r.readType(depth + 1))}
	case codeStruct:
		return abitype.Type{Kind: abitype.Struct, Name: r.name(), Members: r.members(depth + 1)}
	case codeEnum:
		t := abitype.Type{Kind: abitype.Enum, Name: r.name()}
		for n := r.next(); n > 0 && r.err == nil; n-- {
			t.Variants = append(t.Variants, r.name())
		}
		return t
	default:
		t, ok := abitype.TypeOfCode(uint8(code))
		if !ok || t.Kind == abitype.Array { // an array has a code of its own here
			r.fail(fmt.Errorf("there is no type %#x", code))
		}
		return t
	}
}
