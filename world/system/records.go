package system

import (
	"reflect"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

var (
	sigEntity       = executor.Sig("entity(bytes32,bytes)")
	sigHas          = executor.Sig("has(bytes32,bytes)")
	sigField        = executor.Sig("field(bytes32,bytes,uint256)")
	sigEntities     = executor.Sig("entities(bytes32,uint256,uint256)")
	sigSetEntity    = executor.Sig("setEntity(bytes32,bytes,bytes)")
	sigSetField     = executor.Sig("setField(bytes32,bytes,uint256,bytes)")
	sigDeleteEntity = executor.Sig("deleteEntity(bytes32,bytes)")
)

// Get returns the record that has the keys of key. One that was never set has zeros in its other fields.
//
//	position := system.Get(c, Position{Player: c.Caller()})
func Get[M any](c *Context, key M) M {
	r := c.record(&key)
	r.unpack(r.model.Values, c.Unwrap(c.readWorld(sigEntity.Encode(r.id, r.pack(r.model.Keys)))))
	return key
}

// Has reports whether there is a record with the keys of key, even if it holds only zeros.
func Has(c *Context, key any) bool {
	r := c.record(key)
	return c.WordAt(c.readWorld(sigHas.Encode(r.id, r.pack(r.model.Keys))), 0) != common.Hash{}
}

// Set writes records, of one model or of several.
func Set(c *Context, records ...any) {
	for _, record := range records {
		r := c.record(record)
		c.writeWorld(sigSetEntity.Encode(r.id, r.pack(r.model.Keys), r.pack(r.model.Values)))
	}
}

// Delete removes the records that have the keys of the given ones.
func Delete(c *Context, keys ...any) {
	for _, key := range keys {
		r := c.record(key)
		c.writeWorld(sigDeleteEntity.Encode(r.id, r.pack(r.model.Keys)))
	}
}

// GetField reads one field of a record whose keys are set, and returns it too. It spares the gas for the rest. The
// field may also be one element of a Go array, as in &board.Cells[4].
//
//	position := Position{Player: c.Caller()}
//	x := system.GetField(c, &position, &position.Vec.X)
func GetField[M, F any](c *Context, record *M, field *F) F {
	r := c.record(record)
	if i, index, ok := r.model.LocateElement(r.value, field); ok {
		r.array(i).get(index, field)
		return *field
	}
	keys := r.pack(r.model.Keys)
	for i, limit := r.locate(field); i < limit; i++ {
		r.unpack(r.model.Values.One(i), c.Unwrap(c.readWorld(sigField.Encode(r.id, keys, i))))
	}
	return *field
}

// SetField gives one field of a record a value, both in Go and in the world. The world keeps the other fields as
// they are. The field may also be one element of a Go array.
//
//	system.SetField(c, &position, &position.Vec.X, x+1)
func SetField[M, F any](c *Context, record *M, field *F, value F) {
	r := c.record(record)
	if i, index, ok := r.model.LocateElement(r.value, field); ok {
		*field = value
		r.array(i).set(index, field)
		return
	}
	keys := r.pack(r.model.Keys)
	i, limit := r.locate(field)
	for *field = value; i < limit; i++ {
		c.writeWorld(sigSetField.Encode(r.id, keys, i, r.pack(r.model.Values.One(i))))
	}
}

// Page returns up to limit records of an indexed model, from the one at offset, and the number that there are in
// all. Records are in the order in which they were first set, but a deleted one's place goes to the last.
func Page[M any](c *Context, offset, limit uint64) (records []M, total uint64) {
	records, total = Keys[M](c, offset, limit)
	for i := range records {
		records[i] = Get(c, records[i])
	}
	return records, total
}

var pageOfKeys = []abitype.Member{
	{Name: "keys", Type: abitype.Type{Kind: abitype.Array, Elem: &abitype.Type{Kind: abitype.Bytes}}},
	{Name: "total", Type: abitype.Type{Kind: abitype.Uint, Size: 8}},
}

// Keys is [Page] for records with only their keys set.
func Keys[M any](c *Context, offset, limit uint64) (records []M, total uint64) {
	r := c.record(new(M))
	reply := c.readWorld(sigEntities.Encode(r.id, offset, limit))
	page, err := abitype.Unpack(pageOfKeys, reply)
	c.checkValue(r.model.Schema.Name, err)
	keys := page[0].([]abitype.Value)
	records = make([]M, len(keys))
	for i := range records {
		r.value = reflect.ValueOf(&records[i]).Elem()
		r.unpack(r.model.Keys, keys[i].([]byte))
	}
	return records, executor.Args(reply).Uint(1).Uint64()
}

// record is a Go struct that is being read or written.
type record struct {
	c     *Context
	model *gotype.Model
	id    common.Hash
	value reflect.Value
}

// record takes a model's struct or a pointer to one. Anything else is a bug in the system, and panics.
func (c *Context) record(value any) record {
	model, v, err := modelOf(value)
	if err != nil {
		panic(err)
	}
	return record{c, model, schema.NameID(model.Schema.Name), v}
}

func (r record) pack(fields gotype.Fields) []byte {
	data, err := fields.Pack(r.value)
	r.c.checkValue(r.model.Schema.Name, err)
	return data
}

func (r record) unpack(fields gotype.Fields, data []byte) {
	r.c.checkValue(r.model.Schema.Name, fields.Unpack(data, r.value))
}

func (r record) locate(field any) (first, limit int) {
	first, limit, err := r.model.Locate(r.value, field)
	if err != nil {
		panic(err)
	}
	return first, limit
}
