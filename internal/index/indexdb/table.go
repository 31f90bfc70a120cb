package indexdb

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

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
	table, upsert, remove string
}

// A model's table is for finding records and for people. What a query returns is read from _changes, where the
// value is as the world encoded it. _id is the change that created the record, and _change the one that last wrote it.
func newModel(world, id int, declared schema.Model, class common.Address, version int) *Model {
	m := &Model{Model: declared, Class: class, Version: version, id: id, keys: abitype.Flatten(declared.Keys), fields: abitype.Flatten(declared.Fields)}
	m.columns = slices.Concat(m.keys, m.fields)
	m.table = fmt.Sprintf("w%d_%s", world, m.Name)
	m.upsert = "INSERT OR REPLACE INTO " + m.table + " VALUES (?, ?" + strings.Repeat(", ?", len(m.columns)) + ")"
	m.remove = "DELETE FROM " + m.table + " WHERE _id = ?"
	return m
}

// SQLName returns the name that the model's table has in [DB.Query].
func (m *Model) SQLName() string {
	if strings.HasPrefix(strings.ToLower(m.Name), "sqlite_") { // SQLite keeps these for itself
		return "_" + m.Name
	}
	return m.Name
}

// unpackFields reads a stored record of this or an earlier version. Fields that it lacks are zeros.
func (m *Model) unpackFields(value []byte) ([]abitype.Value, error) {
	values, err := abitype.UnpackLeading(m.fields, value)
	for _, field := range m.fields[len(values):] {
		values = append(values, field.Type.Zero())
	}
	return values, err
}

// unpack returns a value for each column.
func (m *Model) unpack(keys, value []byte) ([]abitype.Value, error) {
	values, err := abitype.Unpack(m.keys, keys)
	if err != nil {
		return nil, err
	}
	fields, err := m.unpackFields(value)
	return append(values, fields...), err
}

func (m *Model) row(s slot, keys, value []byte) ([]any, error) {
	values, err := m.unpack(keys, value)
	if err != nil {
		return nil, err
	}
	row := append(make([]any, 0, 2+len(values)), int64(s.Created), int64(s.Updated))
	for i, column := range m.columns {
		row = append(row, cell(column.Type, values[i]))
	}
	return row, nil
}

// isInteger reports whether a type's column holds SQLite's integers, which have 64 bits and a sign.
func isInteger(t abitype.Type) bool {
	return t.Kind == abitype.Bool || t.Kind == abitype.Enum || t.Kind == abitype.Int && t.Size <= 8 || t.Kind == abitype.Uint && t.Size < 8
}

// isWide reports whether a type's column holds integers as decimal text.
func isWide(t abitype.Type) bool {
	return !isInteger(t) && (t.Kind == abitype.Int || t.Kind == abitype.Uint)
}

// cell returns a value as its column holds it: an int64 or a string.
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

// compareDecimals is the collation of wide integers. The sqlite3 shell has one of the same name and order, so
// that it can read the file.
func compareDecimals(a, b string) int {
	switch aNegative, bNegative := strings.HasPrefix(a, "-"), strings.HasPrefix(b, "-"); {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func columnDefinition(column abitype.Member) string {
	kind := "TEXT"
	switch t := column.Type; {
	case isInteger(t):
		return quote(column.Name) + " INTEGER NOT NULL DEFAULT 0"
	case isWide(t):
		kind += " COLLATE decimal"
	case t.Kind == abitype.Address, t.Kind == abitype.Bytes, t.Kind == abitype.FixedBytes:
		kind += " COLLATE NOCASE"
	}
	return quote(column.Name) + " " + kind + " NOT NULL DEFAULT " + literal(cell(column.Type, column.Type.Zero()).(string))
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

// alterTables takes the models' tables from the old catalog to the next. A batch only advances or only rewinds,
// so a model that is in both has one version that extends the other.
func (b *batch) alterTables() error {
	var statements []string
	before := map[string]*Model{}
	for _, w := range b.old.worlds {
		for _, m := range w.Models {
			before[m.table] = m
		}
	}
	for _, w := range b.next.worlds {
		for _, m := range w.Models {
			old := before[m.table]
			delete(before, m.table)
			switch {
			case old == nil:
				keys := joined(m.keys, func(key abitype.Member) string { return quote(key.Name) })
				statements = append(statements,
					fmt.Sprintf("CREATE TABLE %s (_id INTEGER PRIMARY KEY, _change INTEGER NOT NULL, %s)", m.table, joined(m.columns, columnDefinition)),
					fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", quote(m.table+" keys"), m.table, keys))
			case len(old.columns) > len(m.columns):
				if err := b.dropIndexes(m.table); err != nil {
					return err
				}
				for _, column := range old.columns[len(m.columns):] {
					statements = append(statements, "ALTER TABLE "+m.table+" DROP COLUMN "+quote(column.Name))
				}
			default:
				for _, column := range m.columns[len(old.columns):] {
					statements = append(statements, "ALTER TABLE "+m.table+" ADD COLUMN "+columnDefinition(column))
				}
			}
		}
	}
	for table := range before {
		statements = append(statements, "DROP TABLE "+table)
	}
	if len(statements) == 0 {
		return nil
	}
	return b.script(strings.Join(statements, ";"))
}
