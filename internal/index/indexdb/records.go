package indexdb

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
)

// View is one world as of one commit. One goroutine may use it, until the function that it was given to returns.
type View struct {
	// World is empty, with a zero Address, if the index has no such world. NoWorld then says why.
	World   *World
	NoWorld error
	// Default is the one of Worlds that an empty choice means.
	Default *World
	Worlds  []*World
	Status  Status
	// Catalog changes whenever any world's models, systems or rights do.
	Catalog [2]int64

	ctx  context.Context
	conn *conn
	db   *DB

	// These save a statement for each row of a page: the entities of its records, and what was last read.
	neighbours   []common.Hash
	entities     map[common.Hash]*Entity
	transactions map[common.Hash]*Transaction
}

// Err says why the view can no longer be read: its time is up, or its caller has left.
func (v *View) Err() error { return context.Cause(v.ctx) }

func (v *View) each(query string, args []any, scan func(scanner) error) error {
	return v.explain(v.conn.each(v.ctx, query, args, scan))
}

// explain puts the reason why the view has ended in place of the failure that followed from it.
func (v *View) explain(err error) error {
	if err != nil && v.Err() != nil {
		return v.Err()
	}
	return err
}

// Origin says when something was logged. Its transaction is zero in genesis.
type Origin struct {
	Block, Time uint64
	Transaction common.Hash
}

// Record is what a model holds for one entity.
type Record struct {
	Model  *Model
	Entity common.Hash
	// Values has one for each of the model's Members.
	Values []abitype.Value
	// Origin is that of the last write.
	Origin
}

// JSON returns an object of the keys and fields.
func (r *Record) JSON() json.RawMessage {
	return abitype.Type{Kind: abitype.Struct, Members: r.Model.Members()}.JSON(r.Values)
}

// Packed returns the keys and the fields as a log has them that sets the record.
func (r *Record) Packed() (keys, fields []byte, err error) {
	flat, err := abitype.FlattenValues(r.Model.Members(), r.Values)
	if err != nil {
		return nil, nil, err
	}
	if keys, err = abitype.Pack(r.Model.keys, flat[:len(r.Model.keys)]); err == nil {
		fields, err = abitype.Pack(r.Model.fields, flat[len(r.Model.keys):])
	}
	return keys, fields, err
}

// Entity is a list of keys, with its records.
type Entity struct {
	ID               common.Hash
	Keys             []string
	PackedKeys       []byte // 32 bytes each
	Created, Updated uint64 // Unix times
	Records          []*Record
	// Changed is set in an [Update]. It names the models whose records the transaction, or the rewind, changed.
	Changed []string

	world int
}

// Order sorts records by a member. The zero value puts the newest first.
type Order struct {
	Field      string
	Descending bool
}

func (v *View) model(name string) (*Model, error) {
	if m := v.World.Model(name); m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("the world has no model %.64q", name)
}

// Records returns those of a model's records that meet all the conditions.
func (v *View) Records(model string, conditions []Condition, order Order) (*List[*Record], error) {
	m, err := v.model(model)
	if err != nil {
		return nil, err
	}
	l := newList(selection{view: v, ordering: ordering{table: m.table.name, id: "_id", descending: true}, result: "_change", narrow: len(m.keys) == 0}, v.records)
	if order.Field != "" {
		i, err := m.comparable(order.Field)
		if err != nil {
			return nil, err
		}
		l.member, l.column, l.integer, l.descending = quote(order.Field), v.conn.column(m, i), isInteger(m.columns[i].Type), order.Descending
	}
	if count := countConditions(conditions); count > maxConditions {
		return nil, fmt.Errorf("the filter has %d conditions, and the limit is %d", count, maxConditions)
	}
	for i := range m.keys {
		l.keys = append(l.keys, v.conn.column(m, i).name)
	}
	if err := l.whereAll(m, conditions); err != nil {
		return nil, err
	}
	return l, nil
}

func (v *View) records(changes []int64) ([]*Record, error) {
	records, err := v.conn.records(v.Worlds, changes)
	v.neighbours = nil
	for _, r := range records {
		v.neighbours = append(v.neighbours, r.Entity)
	}
	return records, err
}

// Entity returns the entity with an id, or nil if it never had a record.
func (v *View) Entity(id common.Hash) (*Entity, error) {
	if e := v.entities[id]; e != nil {
		return e, nil
	}
	wanted := []common.Hash{id}
	if slices.Contains(v.neighbours, id) { // whoever wants one record's entity will want the next one's
		wanted = v.neighbours
	}
	hashes := make([][]byte, len(wanted))
	for i := range wanted {
		hashes[i] = wanted[i][:]
	}
	var lasts []int64
	err := eachOf(v.conn, `SELECT world, updated FROM _entities WHERE`, "hash", hashes, func(row scanner) error {
		var world int
		var updated int64
		err := row.Scan(&world, &updated)
		if world == v.World.id {
			lasts = append(lasts, updated)
		}
		return err
	})
	if err != nil {
		return nil, v.explain(err)
	}
	entities, err := v.conn.entitiesAfter(v.Worlds, lasts)
	v.entities = make(map[common.Hash]*Entity, len(entities))
	for _, e := range entities {
		v.entities[e.ID] = e
	}
	return v.entities[id], v.explain(err)
}

// Entities returns those that have a record and whose keys match, newest first.
func (v *View) Entities(keys KeyPattern) *List[*Entity] {
	l := v.EntitiesByPrefix(nil)
	if ids := keys.entityIDs(); ids != nil {
		l.narrowTo("id IN (SELECT id FROM _entities WHERE hash IN "+placeholders(len(ids))+")", ids...)
	} else {
		l.whereKeys(keys)
	}
	return l
}

// EntitiesByPrefix is [View.Entities] for the first keys, whatever follows them.
func (v *View) EntitiesByPrefix(prefix KeyPattern) *List[*Entity] {
	l := newList(v.rowsOf(entitiesTable), func(changes []int64) ([]*Entity, error) { return v.conn.entitiesAfter(v.Worlds, changes) })
	l.result = "updated"
	l.whereEqual("live", 1)
	l.whereKeyPrefix(prefix)
	return l
}

// rowsOf selects the world's rows of a fixed table, newest first.
func (v *View) rowsOf(t *table) selection {
	s := selection{view: v, ordering: ordering{table: t.name, id: "id", descending: true}, result: "id"}
	s.whereEqual("world", v.World.id)
	return s
}

// narrowTo adds to [View.rowsOf] a term that the database must search by.
func (s *selection) narrowTo(sql string, args ...any) {
	s.narrow, s.terms[0].sql = true, "world + 0 = ?"
	s.where(sql, args...)
}
