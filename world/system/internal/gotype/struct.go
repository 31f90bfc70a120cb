package gotype

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Struct is a Go struct that stands for an event or a custom error.
type Struct struct {
	Name      string
	Signature executor.Signature
	// Members are all of its parameters, and IsKey says which are tagged key.
	Members []abitype.Member
	IsKey   []bool
	// Keys are the fields that are tagged key, and Data the others.
	Keys, Data Fields
}

// StructOf describes a struct type as an event or a custom error.
func StructOf(t reflect.Type) (*Struct, error) {
	d, err := declare(t, []reflect.Type{t})
	if err != nil {
		return nil, err
	}
	if d.indexed {
		return nil, errors.New("only a model can be indexed as a whole: tag an event's indexed fields key")
	}
	if d.singleton {
		return nil, errors.New("only a model can be a singleton")
	}
	s := &Struct{Name: d.name, Members: d.members()}
	s.Signature = executor.Sig(Tuple{Members: s.Members}.Signature(s.Name))
	var keys, data selection
	for _, f := range d.fields {
		if s.IsKey = append(s.IsKey, f.key); f.key {
			keys.add(f.Member, f.source)
		} else {
			data.add(f.Member, f.source)
		}
	}
	s.Keys, s.Data, err = bindBoth(keys, data)
	return s, err
}

// selection is some fields of a struct, with the members that they stand for.
type selection struct {
	members []abitype.Member
	sources []reflect.StructField
}

func (s *selection) add(member abitype.Member, source reflect.StructField) {
	s.members, s.sources = append(s.members, member), append(s.sources, source)
}

func bindBoth(a, b selection) (first, second Fields, err error) {
	if first, err = newFields(a.members, a.sources); err == nil {
		second, err = newFields(b.members, b.sources)
	}
	return first, second, err
}

// Model is a Go struct that stands for a model.
type Model struct {
	Schema schema.Model
	// Keys and Values are flattened, as the world takes them. They leave enums for the world to check, so that a
	// record can be read and written back after the model has gained variants.
	Keys, Values Fields
	spans        map[place]span
	arrays       []arrayField
}

// arrayField is a flattened field that is an array.
type arrayField struct {
	number  int
	source  reflect.StructField
	element Tuple
}

// place tells a struct's fields apart, nested ones too. A nested struct shares its offset with its first field.
type place struct {
	offset uintptr
	t      reflect.Type
}

// span is a run of the model's flattened fields.
type span struct{ first, limit int }

var models sync.Map // reflect.Type to *Model

// ModelOf describes a struct type as a model. It remembers the answer.
func ModelOf(t reflect.Type) (*Model, error) {
	if known, ok := models.Load(t); ok {
		return known.(*Model), nil
	}
	m, err := newModel(t)
	if err != nil {
		return nil, err
	}
	models.Store(t, m)
	return m, nil
}

func newModel(t reflect.Type) (*Model, error) {
	if t == nil {
		return nil, errors.New("a model is a struct, not nil")
	}
	d, err := declare(t, []reflect.Type{t})
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", t, err)
	}
	m := &Model{Schema: schema.Model{Name: d.name, Indexed: d.indexed}, spans: map[place]span{}}
	var keys, values selection
	for _, f := range d.fields {
		if f.key {
			m.Schema.Keys = append(m.Schema.Keys, f.Member)
			keys.flatten(f.Member, f.source, map[place]span{})
		} else {
			m.Schema.Fields = append(m.Schema.Fields, f.Member)
			values.flatten(f.Member, f.source, m.spans)
		}
	}
	if len(m.Schema.Keys) == 0 && !d.singleton {
		return nil, fmt.Errorf("model %s: it needs at least one field tagged `tatami:\",key\"`, or the field _ struct{} `tatami:\",singleton\"`", t)
	}
	if len(m.Schema.Keys) > 0 && d.singleton {
		return nil, fmt.Errorf("model %s: it is a singleton, so it cannot have the key %s", t, m.Schema.Keys[0].Name)
	}
	if err := m.Schema.Check(); err != nil {
		return nil, err
	}
	if m.Keys, m.Values, err = bindBoth(keys, values); err != nil {
		return nil, err
	}
	for i, member := range values.members {
		if source := values.sources[i]; member.Type.Kind == abitype.Array {
			element, err := NewTuple([]abitype.Member{{Name: member.Name, Type: *member.Type.Elem}}, []reflect.Type{pointee(source.Type).Elem()})
			if err != nil {
				return nil, err
			}
			m.arrays = append(m.arrays, arrayField{i, source, element})
		}
	}
	return m, nil
}

// flatten adds a field, or the fields nested in it. The source's index and offset count from the model.
func (s *selection) flatten(m abitype.Member, source reflect.StructField, spans map[place]span) {
	first := len(s.members)
	if m.Type.Kind == abitype.Struct {
		for i, inner := range storedFields(source.Type) {
			inner.Index, inner.Offset = slices.Concat(source.Index, inner.Index), source.Offset+inner.Offset
			s.flatten(abitype.Member{Name: m.Name + "." + m.Type.Members[i].Name, Type: m.Type.Members[i].Type}, inner, spans)
		}
	} else {
		s.add(abitype.Member{Name: m.Name, Type: withOpenEnums(m.Type)}, source)
	}
	spans[place{source.Offset, source.Type}] = span{first, len(s.members)}
}

// withOpenEnums gives an enum as many variants as one can ever have.
func withOpenEnums(t abitype.Type) abitype.Type {
	switch t.Kind {
	case abitype.Enum:
		t.Variants = make([]string, schema.MaxVariants)
	case abitype.Array:
		t.Elem = new(withOpenEnums(*t.Elem))
	case abitype.Struct:
		t.Members = slices.Clone(t.Members)
		for i, member := range t.Members {
			t.Members[i].Type = withOpenEnums(member.Type)
		}
	}
	return t
}

// Element returns the encoding of one element of a flattened field.
func (m *Model) Element(field int) (Tuple, error) {
	for _, a := range m.arrays {
		if a.number == field {
			return a.element, nil
		}
	}
	member := m.Values.tuple.Members[field]
	return Tuple{}, fmt.Errorf("field %s of %s is a %s, and no array", member.Name, m.Schema.Name, member.Type)
}

// LocateElement is [Model.Locate] for a pointer to an element of a field that is a Go array.
func (m *Model) LocateElement(record reflect.Value, pointer any) (field int, index uint64, ok bool) {
	v := reflect.ValueOf(pointer)
	for _, a := range m.arrays {
		t, offset := a.source.Type, v.Pointer()-record.UnsafeAddr()-a.source.Offset // wraps around below the field
		if t.Kind() == reflect.Array && t.Elem() == v.Type().Elem() && offset < t.Size() {
			return a.number, uint64(offset / t.Elem().Size()), true
		}
	}
	return 0, 0, false
}

// Locate returns the numbers of the flattened fields that a pointer into an addressable record covers: one, or
// more for a nested struct.
func (m *Model) Locate(record reflect.Value, pointer any) (first, limit int, err error) {
	if v := reflect.ValueOf(pointer); v.Kind() == reflect.Pointer {
		if s, ok := m.spans[place{v.Pointer() - record.UnsafeAddr(), v.Type().Elem()}]; ok {
			return s.first, s.limit, nil
		}
	}
	return 0, 0, fmt.Errorf("the %T does not point to a field of this %s, other than a key", pointer, m.Schema.Name)
}
