package indexdb

import (
	"errors"

	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// A change stores the whole record, but for small changes to large records: with a whole copy at each push, an array's
// history would grow with the square of its length. Those are stored as steps from the last whole copy.
const (
	// stepped is the stored kind of a step. To readers it is a [FieldSet].
	stepped = Deleted + 1
	// A whole copy follows after a step for each bytesPerStep of the last one, or after maxSteps.
	bytesPerStep, maxSteps = 512, 256
)

// step is the stored value of a change that is not whole.
type step struct {
	Base         uint64 // the id of the last whole copy
	Op           schema.Op
	Field, Index uint64
	Value        []byte
}

// contents is a record's fields, flattened. The zero value is no record.
type contents struct {
	fields          []abitype.Value
	base            int64 // the id of the last whole copy
	baseSize, steps int
}

// replacedBy reports whether nothing of a record outlasts a change.
func (m *Model) replacedBy(c schema.Change) bool {
	if c.Op == schema.SetRecord && m.Version > 1 { // a system that was built for an earlier version leaves fields out
		written, _ := abitype.UnpackLeading(m.fields, c.Value)
		return len(written) == len(m.fields)
	}
	return c.Op == schema.SetRecord || c.Op == schema.DeleteRecord
}

// after returns the contents that a change with an id leaves, or nil if none, and the kind and value to store for it.
func (r *contents) after(m *Model, c schema.Change, id int64) (_ *contents, _ ChangeKind, value []byte, err error) {
	if c.Op == schema.DeleteRecord {
		return nil, Deleted, nil, nil
	}
	next := *r
	if next.fields, err = m.Apply(r.fields, c); err != nil {
		return nil, 0, nil, err
	}
	kind := FieldSet
	if c.Op == schema.SetRecord {
		kind = Set
	} else if next.steps++; next.steps <= min(next.baseSize/bytesPerStep, maxSteps) && len(c.Value) < next.baseSize/2 {
		value, err = rlp.EncodeToBytes(step{uint64(next.base), c.Op, uint64(c.Field), uint64(c.Index), c.Value})
		return &next, stepped, value, err
	}
	value, err = abitype.Pack(m.fields, next.fields)
	next.base, next.baseSize, next.steps = id, len(value), 0
	return &next, kind, value, err
}

// storedValue is what a row of _changes holds of its record.
type storedValue struct {
	id, entity int64
	kind       ChangeKind
	value      []byte
}

// storedValues reads those of some changes.
func (c *conn) storedValues(ids []int64) (map[int64]storedValue, error) {
	values := make(map[int64]storedValue, len(ids))
	return values, eachOf(c, `SELECT id, entity, kind, value FROM _changes WHERE`, "id", ids, func(row scanner) error {
		var v storedValue
		err := row.Scan(&v.id, &v.entity, &v.kind, &v.value)
		values[v.id] = v
		return err
	})
}

// unpack returns the contents that a change left. Its model may be of a later version.
func (c *conn) unpack(m *Model, v storedValue) (*contents, error) {
	held := new(contents)
	if v.kind != stepped {
		return held, held.take(m, v)
	}
	var last step
	if err := rlp.DecodeBytes(v.value, &last); err != nil {
		return nil, err
	}
	const since = `SELECT id, kind, value FROM _changes WHERE entity = ? AND id BETWEEN ? AND ? AND model + 0 = ? ORDER BY id`
	err := c.each(c.ctx, since, []any{v.entity, int64(last.Base), v.id, m.id}, func(row scanner) error {
		var earlier storedValue
		if err := row.Scan(&earlier.id, &earlier.kind, &earlier.value); err != nil {
			return err
		}
		return held.take(m, earlier)
	})
	if err == nil && held.base != int64(last.Base) {
		err = errors.New("the index is damaged: a record's last whole copy is missing")
	}
	return held, err
}

// take moves the contents on by one stored change.
func (r *contents) take(m *Model, v storedValue) error {
	if v.kind != stepped {
		fields, err := abitype.UnpackLeading(m.fields, v.value)
		*r = contents{fields: m.filled(fields), base: v.id, baseSize: len(v.value)}
		return err
	}
	var s step
	err := rlp.DecodeBytes(v.value, &s)
	if r.steps++; err == nil {
		r.fields, err = m.Apply(r.fields, schema.Change{Op: s.Op, Field: int(s.Field), Index: int(s.Index), Value: s.Value})
	}
	return err
}

// filled adds zeros for the fields that a record of an earlier version lacks.
func (m *Model) filled(fields []abitype.Value) []abitype.Value {
	fields = fields[:len(fields):len(fields)]
	for _, field := range m.fields[len(fields):] {
		fields = append(fields, field.Type.Zero())
	}
	return fields
}
