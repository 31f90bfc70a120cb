// Package gotype maps Go types to a world's types, and Go values to their ABI encoding and back. Package system
// sets out the mapping.
//
// Types are inspected when a [Tuple], [Struct] or [Model] is made, and not when one is used. None of them changes
// afterwards, so any number of goroutines may share them.
package gotype

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

var (
	addressType = reflect.TypeFor[common.Address]()
	bigType     = reflect.TypeFor[big.Int]()
	uint256Type = reflect.TypeFor[uint256.Int]()
)

// Of returns the type that a Go type stands for. If as is not empty it is the answer, in Solidity's spelling, and
// the Go type must hold each of its values.
func Of(t reflect.Type, as string) (abitype.Type, error) { return derive(t, as, nil) }

// derive takes the types that t is a part of, to refuse one that contains itself.
func derive(t reflect.Type, as string, within []reflect.Type) (abitype.Type, error) {
	if slices.Contains(within, t) {
		return abitype.Type{}, fmt.Errorf("%s contains itself", t)
	}
	if as != "" {
		return override(t, as)
	}
	within = append(within, t)
	switch t {
	case addressType:
		return abitype.Type{Kind: abitype.Address}, nil
	case uint256Type, reflect.PointerTo(uint256Type):
		return abitype.Type{Kind: abitype.Uint, Size: 32}, nil
	case reflect.PointerTo(bigType):
		return abitype.Type{Kind: abitype.Int, Size: 32}, nil
	case bigType:
		return abitype.Type{}, errors.New("a big.Int cannot be copied: use *big.Int")
	}
	if isEnum(t) {
		return deriveEnum(t)
	}
	switch t.Kind() {
	case reflect.Bool:
		return abitype.Type{Kind: abitype.Bool}, nil
	case reflect.String:
		return abitype.Type{Kind: abitype.String}, nil
	case reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return abitype.Type{Kind: abitype.Int, Size: int(t.Size())}, nil
	case reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return abitype.Type{Kind: abitype.Uint, Size: int(t.Size())}, nil
	case reflect.Int, reflect.Uint:
		return abitype.Type{}, fmt.Errorf("%s has no fixed size: use one such as %s32", t, t.Kind())
	case reflect.Slice, reflect.Array:
		return deriveList(t, within)
	case reflect.Struct:
		d, err := declare(t, within)
		if err == nil && (d.indexed || d.singleton || slices.ContainsFunc(d.fields, func(f field) bool { return f.key })) {
			err = fmt.Errorf("%s has keys, is indexed or is a singleton, so it cannot be part of another type or be a parameter", t)
		}
		if err == nil && len(d.fields) == 0 {
			err = fmt.Errorf("%s has no fields", t)
		}
		return abitype.Type{Kind: abitype.Struct, Name: d.name, Members: d.members()}, err
	}
	return abitype.Type{}, fmt.Errorf("%s has no counterpart in the EVM: use a bool, integer, address, string, slice, array or struct", t)
}

func deriveList(t reflect.Type, within []reflect.Type) (abitype.Type, error) {
	length := 0
	if t.Kind() == reflect.Array {
		if length = t.Len(); length == 0 {
			return abitype.Type{}, fmt.Errorf("%s has no elements", t)
		}
	}
	switch {
	case holdsBytes(t) && length == 0:
		return abitype.Type{Kind: abitype.Bytes}, nil
	case holdsBytes(t) && length <= 32:
		return abitype.Type{Kind: abitype.FixedBytes, Size: length}, nil
	}
	elem, err := derive(t.Elem(), "", within)
	return abitype.Type{Kind: abitype.Array, Size: length, Elem: &elem}, err
}

// holdsBytes reports whether t is a slice or an array of byte itself, and not of an enum.
func holdsBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem() == reflect.TypeFor[byte]()
}

type enum interface{ Variants() []string }

func isEnum(t reflect.Type) bool { return reflect.PointerTo(t).Implements(reflect.TypeFor[enum]()) }

func deriveEnum(t reflect.Type) (abitype.Type, error) {
	if t.Kind() != reflect.Uint8 {
		return abitype.Type{}, fmt.Errorf("%s has a Variants method, so it is an enum and must be a uint8", t)
	}
	value := reflect.New(t).Interface()
	result := abitype.Type{Kind: abitype.Enum, Name: t.Name(), Variants: slices.Clone(value.(enum).Variants())}
	if named, ok := value.(interface{ EnumName() string }); ok {
		result.Name = named.EnumName()
	}
	if n := len(result.Variants); n == 0 || n > schema.MaxVariants {
		return result, fmt.Errorf("enum %s has %d variants, and must have from 1 to %d", t, n, schema.MaxVariants)
	}
	return result, cmp.Or(schema.CheckName(result.Name), schema.CheckNames(result.Variants))
}

func override(t reflect.Type, as string) (abitype.Type, error) {
	want, err := abitype.ParseType(as, nil)
	if err != nil {
		return want, err
	}
	if _, err := bind(t, want); err != nil {
		return want, err
	}
	inner := want
	for inner.Kind == abitype.Array {
		t, inner = pointee(t).Elem(), *inner.Elem
	}
	if (inner.Kind == abitype.Int || inner.Kind == abitype.Uint) && !holdsAll(pointee(t), inner) {
		return want, fmt.Errorf("a Go %s cannot hold every %s", t, inner)
	}
	return want, nil
}

func holdsAll(t reflect.Type, integer abitype.Type) bool {
	switch zero := reflect.Zero(t); {
	case t == bigType:
		return true
	case zero.CanInt():
		return integer.Size < int(t.Size()) || integer.Size == int(t.Size()) && integer.Kind == abitype.Int
	default:
		return integer.Size <= int(t.Size()) && integer.Kind == abitype.Uint
	}
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// declaration is what a struct's fields and tags say.
type declaration struct {
	name               string
	indexed, singleton bool
	fields             []field
}

type field struct {
	abitype.Member
	source reflect.StructField
	key    bool
}

func (d declaration) members() []abitype.Member {
	members := make([]abitype.Member, len(d.fields))
	for i, f := range d.fields {
		members[i] = f.Member
	}
	return members
}

func declare(t reflect.Type, within []reflect.Type) (declaration, error) {
	d := declaration{name: t.Name()}
	if t.Kind() != reflect.Struct {
		return d, fmt.Errorf("%s is not a struct", t)
	}
	var names []string
	for source := range t.Fields() {
		tag := source.Tag.Get("tatami")
		name, options, _ := strings.Cut(tag, ",")
		var err error
		switch {
		case tag == "-":
		case source.Name == "_":
			d.name, d.indexed, d.singleton = cmp.Or(name, d.name), options == "indexed", options == "singleton"
			if name == "indexed" || name == "singleton" || options != "" && !d.indexed && !d.singleton {
				err = fmt.Errorf(`its tag is %q, and may be "Name", ",indexed" or "Name,indexed", and likewise with singleton`, tag)
			}
		case !source.IsExported():
			err = errors.New("it is not exported: export it, or tag it `tatami:\"-\"` to leave it out")
		case tag == "key":
			err = errors.New("the name comes first in a tag: write `tatami:\",key\"` for a key, or `tatami:\"key,\"` for that name")
		default:
			f := field{Member: abitype.Member{Name: cmp.Or(name, lowerFirstWord(source.Name))}, source: source}
			err = f.readOptions(options, within)
			d.fields, names = append(d.fields, f), append(names, f.Name)
		}
		if err != nil {
			return d, fmt.Errorf("field %s: %w", source.Name, err)
		}
	}
	if d.name == "" {
		return d, fmt.Errorf("%s has no name: declare it as a type", t)
	}
	return d, cmp.Or(schema.CheckName(d.name), schema.CheckNames(names))
}

func (f *field) readOptions(options string, within []reflect.Type) (err error) {
	var as string
	for option := range strings.SplitSeq(options, ",") {
		switch {
		case option == "key":
			f.key = true
		case option == "indexed":
			return errors.New("to index a model, give it the field _ struct{} `tatami:\",indexed\"`; an event's indexed fields are tagged key")
		case as != "":
			return fmt.Errorf("its tag has both %q and %q, and may have a name, key and one type", as, option)
		default:
			as = option
		}
	}
	f.Type, err = derive(f.source.Type, as, within)
	return err
}

// lowerFirstWord turns LastSeen, ID and URLPath into lastSeen, id and urlPath.
func lowerFirstWord(name string) string {
	end := strings.IndexFunc(name, unicode.IsLower)
	switch {
	case end < 0, name[end:] == "s": // as in IDs
		end = len(name)
	case end > 1:
		end-- // the last capital starts the next word
	}
	return strings.ToLower(name[:end]) + name[end:]
}
