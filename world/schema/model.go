// Package schema describes models: their keys and fields, the binary form in which a world holds them, the rules
// for upgrading them, and the encoding of their records. Package [abitype] has the types of their members.
package schema

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tatami/tatami/world/abitype"
)

// The limits of a model. Keys and fields are counted with structs flattened.
const (
	MaxKeys     = 14
	MaxFields   = 64
	MaxVariants = 255
	// MaxDepth bounds the nesting of structs and arrays. The innermost may hold one more array.
	MaxDepth = 8
	// MaxParts bounds the keys, the fields and the parts of their arrays, together. An array has two parts, unless
	// it holds scalars and has no fixed length. A struct in an array has one, and one for each member.
	MaxParts = MaxKeys + MaxFields
	// MaxValues bounds the scalars, strings and bytes in a record whose arrays have their fixed length, or else one
	// element.
	MaxValues = 8192
	// MaxSize bounds the binary form, in bytes.
	MaxSize = 8192
)

// Model is a table of records. An entity, which is a value for each of the keys, has at most one record in it.
// A model with no key is a singleton, and one with no field is a tag.
type Model struct {
	Name string
	// Indexed makes the world keep a list of the records' keys, at some cost in gas.
	Indexed bool
	Keys    []abitype.Member
	Fields  []abitype.Member
}

// Members returns the keys, then the fields.
func (m Model) Members() []abitype.Member { return slices.Concat(m.Keys, m.Fields) }

// Field returns a flattened field by its path, as in "vec.x", and the number by which a world knows it.
func (m Model) Field(path string) (int, abitype.Member, error) {
	fields := abitype.Flatten(m.Fields)
	i := slices.IndexFunc(fields, func(field abitype.Member) bool { return field.Name == path })
	if i < 0 {
		return 0, abitype.Member{}, fmt.Errorf("model %s has no field %.80q: it has %s", m.Name, path, abitype.Tuple(fields))
	}
	return i, fields[i], nil
}

// packedSize returns the number of storage words that the fixed-size fields fill.
func (m Model) packedSize() (words int) {
	free := 0
	for _, field := range abitype.Flatten(m.Fields) {
		if field.Type.Width() > free {
			words, free = words+1, 32
		}
		free -= field.Type.Width()
	}
	return words
}

// Check refuses a model that a world would.
func (m Model) Check() error {
	if err := m.check(); err != nil {
		return fmt.Errorf("model %q: %w", m.Name, err)
	}
	return nil
}

func (m Model) check() error {
	if err := CheckName(m.Name); err != nil {
		return err
	}
	if err := checkMembers(m.Members(), 0); err != nil {
		return err
	}
	keys, fields := abitype.Flatten(m.Keys), abitype.Flatten(m.Fields)
	for _, key := range keys {
		if key.Type.Width() == 0 {
			return fmt.Errorf("key %s is a %s, and a key must be of fixed size, and no array", key.Name, key.Type)
		}
	}
	switch size := len(m.Encode()); {
	case len(keys)+len(fields) == 0:
		return errors.New("it needs at least one key or one field")
	case len(keys) > MaxKeys:
		return fmt.Errorf("it has %d keys, and the limit is %d", len(keys), MaxKeys)
	case len(fields) > MaxFields:
		return fmt.Errorf("it has %d fields, and the limit is %d", len(fields), MaxFields)
	case Parts(m.Members()) > MaxParts:
		return fmt.Errorf("its keys, its fields and the insides of its arrays make %d parts, and the limit is %d", Parts(m.Members()), MaxParts)
	case valuesIn(abitype.Type{Kind: abitype.Struct, Members: m.Members()}) > MaxValues:
		return fmt.Errorf("its arrays of fixed length take a record past the limit of %d values", MaxValues)
	case size > MaxSize:
		return fmt.Errorf("its schema takes %d bytes, and the limit is %d", size, MaxSize)
	}
	return nil
}

// Parts counts keys or fields as [MaxParts] does. Where structs are declared from one another, bound each by it as
// it is made: their sizes multiply, and checking a model visits all of it.
func Parts(members []abitype.Member) (count int) {
	for _, member := range abitype.Flatten(members) {
		count += 1 + partsIn(member.Type)
	}
	return count
}

func partsIn(t abitype.Type) (count int) {
	switch {
	case t.Kind == abitype.Array && (t.Size > 0 || t.Elem.Width() == 0):
		return 2 + partsIn(*t.Elem)
	case t.Kind == abitype.Struct:
		count = 1
		for _, m := range t.Members {
			count += 1 + partsIn(m.Type)
		}
	}
	return count
}

// valuesIn counts as [MaxValues] does, but stops just past it.
func valuesIn(t abitype.Type) (count int) {
	switch t.Kind {
	case abitype.Array:
		count = min(max(t.Size, 1), MaxValues+1) * valuesIn(*t.Elem)
	case abitype.Struct:
		for _, m := range t.Members {
			count += valuesIn(m.Type)
		}
	default:
		count = 1
	}
	return min(count, MaxValues+1)
}

var errTooDeep = fmt.Errorf("structs and arrays nest more than %d deep", MaxDepth)

func checkMembers(members []abitype.Member, depth int) error {
	names := make([]string, len(members))
	for i, m := range members {
		names[i] = m.Name
	}
	if err := CheckNames(names); err != nil {
		return err
	}
	for _, m := range members {
		if err := checkType(m.Type, depth); err != nil {
			return fmt.Errorf("%s: %w", m.Name, err)
		}
	}
	return nil
}

func checkType(t abitype.Type, depth int) error {
	switch t.Kind {
	case abitype.Array:
		if t.Elem == nil || t.Size < 0 {
			return errors.New("an array needs a type of element, and a length that is not negative")
		}
		if depth > MaxDepth {
			return errTooDeep
		}
		return checkType(*t.Elem, depth+1)
	case abitype.Enum:
		if len(t.Variants) == 0 || len(t.Variants) > MaxVariants {
			return fmt.Errorf("enum %q has %d variants, and must have from 1 to %d", t.Name, len(t.Variants), MaxVariants)
		}
		return errors.Join(CheckName(t.Name), CheckNames(t.Variants))
	case abitype.Struct:
		if len(t.Members) == 0 {
			return fmt.Errorf("struct %q has no members", t.Name)
		}
		if depth >= MaxDepth {
			return errTooDeep
		}
		return errors.Join(CheckName(t.Name), checkMembers(t.Members, depth+1))
	}
	if _, ok := t.Code(); !ok {
		return fmt.Errorf("there is no type %s", t.ABI())
	}
	return nil
}

// UpgradeError says why one model cannot replace another.
type UpgradeError struct {
	Model string
	// Member is the first of the current model's members that would change. It is empty if the number of keys
	// would, or whether the model is indexed.
	Member string
	Reason string
}

func (e *UpgradeError) Error() string {
	return fmt.Sprintf("model %s: %s; an upgrade may only append fields to the model itself, or variants to an enum", e.Model, e.Reason)
}

// CheckUpgrade returns an [*UpgradeError] unless updated is current with fields or enum variants appended.
func CheckUpgrade(current, updated Model) error {
	refuse := func(member, format string, args ...any) error {
		return &UpgradeError{current.Name, member, fmt.Sprintf(format, args...)}
	}
	if len(current.Keys) != len(updated.Keys) {
		return refuse("", "the keys change from (%s) to (%s)", abitype.Declarations(current.Keys), abitype.Declarations(updated.Keys))
	}
	if current.Indexed != updated.Indexed {
		return refuse("", "indexed changes from %t to %t", current.Indexed, updated.Indexed)
	}
	members := updated.Members()
	for i, old := range current.Members() {
		switch {
		case i == len(members):
			return refuse(old.Name, "field %s is removed", old.Name)
		case members[i].Name != old.Name:
			return refuse(old.Name, "field %s is renamed, moved or removed, and %s takes its place", old.Name, members[i].Name)
		case members[i].Type.String() != old.Type.String():
			return refuse(old.Name, "field %s changes from %s to %s", old.Name, old.Type, members[i].Type)
		case !extends(old.Type, members[i].Type):
			return refuse(old.Name, "field %s has type %s, whose definition changes", old.Name, old.Type)
		}
	}
	return nil
}

// extends reports whether b is a, but for appended enum variants.
func extends(a, b abitype.Type) bool {
	return a.Kind == b.Kind && a.Size == b.Size && a.Name == b.Name &&
		(a.Kind != abitype.Array || extends(*a.Elem, *b.Elem)) &&
		len(b.Variants) >= len(a.Variants) && slices.Equal(a.Variants, b.Variants[:len(a.Variants)]) &&
		slices.EqualFunc(a.Members, b.Members, func(x, y abitype.Member) bool { return x.Name == y.Name && extends(x.Type, y.Type) })
}
