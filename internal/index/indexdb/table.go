package indexdb

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Model is one version of a model that a world has registered.
type Model struct {
	schema.Model
	Class common.Address
	// Version counts its registrations, from 1.
	Version int

	id                    int              // its place in its world, from 0
	keys, fields, columns []abitype.Member // flattened; columns is the keys, then the fields
	table                 *table
}

// A model's table is for finding records and for people. What a query returns is read from _changes, where the
// value is as the world encoded it. _id is the change that created the record, and _change the one that last wrote it.
func newModel(world, id int, declared schema.Model, class common.Address, version int) *Model {
	m := &Model{Model: declared, Class: class, Version: version, id: id, keys: abitype.Flatten(declared.Keys), fields: abitype.Flatten(declared.Fields)}
	m.columns = slices.Concat(m.keys, m.fields)
	m.table = &table{fmt.Sprintf("w%d_%s", world, m.Name), []string{"_id", "_change"}, m}
	return m
}

// SQLName returns the name that the model's table has in [DB.Query].
func (m *Model) SQLName() string {
	if strings.HasPrefix(strings.ToLower(m.Name), "sqlite_") { // SQLite keeps these for itself
		return "_" + m.Name
	}
	return m.Name
}

// values returns one for each column.
func (m *Model) values(keys []byte, fields []abitype.Value) ([]abitype.Value, error) {
	values, err := abitype.Unpack(m.keys, keys)
	return append(values, m.filled(fields)...), err
}

// cells returns one for each column.
func (m *Model) cells(keys []byte, fields []abitype.Value) ([]any, error) {
	values, err := m.values(keys, fields)
	if err != nil {
		return nil, err
	}
	for i, column := range m.columns {
		values[i] = cell(column.Type, values[i])
	}
	return values, nil
}

// isInteger reports whether a type's column holds integers of 64 bits with a sign.
func isInteger(t abitype.Type) bool {
	return t.Kind == abitype.Bool || t.Kind == abitype.Enum || t.Kind == abitype.Int && t.Size <= 8 || t.Kind == abitype.Uint && t.Size < 8
}

// isWide reports whether a type's column holds integers that may be larger.
func isWide(t abitype.Type) bool {
	return !isInteger(t) && (t.Kind == abitype.Int || t.Kind == abitype.Uint)
}

// isHex reports whether a type's column holds hex in lower case.
func isHex(t abitype.Type) bool {
	return t.Kind == abitype.Address || t.Kind == abitype.Bytes || t.Kind == abitype.FixedBytes
}

// cell returns a value as a column is compared with it: an int64 or a string.
func cell(t abitype.Type, value abitype.Value) any {
	switch v := value.(type) {
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	case uint8:
		return int64(v)
	case *big.Int:
		if isInteger(t) {
			return v.Int64()
		}
		return v.String()
	case common.Address:
		return hexutil.Encode(v[:])
	case []byte:
		return hexutil.Encode(v)
	case string:
		return v
	}
	return string(t.JSON(value))
}

// shownText returns a player's bytes as text that any database can hold and match: U+FFFD stands for each zero
// byte, and for each that is not UTF-8.
func shownText(text string) string {
	return strings.Map(func(r rune) rune {
		if r == 0 {
			return utf8.RuneError
		}
		return r
	}, text)
}

func quote(name string) string   { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func joined[T any](list []T, text func(T) string) string {
	parts := make([]string, len(list))
	for i, item := range list {
		parts[i] = text(item)
	}
	return strings.Join(parts, ", ")
}

// shownColumn returns a stored column as users' SQL sees it, which for an enum is by its variant's name.
func shownColumn(stored string, t abitype.Type) string {
	if t.Kind != abitype.Enum {
		return stored
	}
	var cases strings.Builder
	for i, variant := range t.Variants {
		fmt.Fprintf(&cases, " WHEN %d THEN %s", i, literal(variant))
	}
	return "CASE " + stored + cases.String() + " END"
}
