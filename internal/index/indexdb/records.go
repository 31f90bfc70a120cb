package indexdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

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

	ctx     context.Context
	conn    *conn
	db      *DB
	rewinds int
}

// Err says why the view can no longer be read: its time is up, or its caller has left.
func (v *View) Err() error { return context.Cause(v.ctx) }

func (v *View) each(query string, args []any, scan func(scanner) error) error {
	err := v.conn.each(v.ctx, query, args, scan)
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

// Entity is a list of keys, with its records.
type Entity struct {
	ID               common.Hash
	Keys             []string
	PackedKeys       []byte // 32 bytes each
	Created, Updated uint64 // Unix times
	Records          []*Record
}

// Operator is a comparison.
type Operator string

// The operators. In and NotIn take a []any, and Like a pattern of SQL's.
const (
	Equal          Operator = "EQ"
	NotEqual       Operator = "NEQ"
	Greater        Operator = "GT"
	GreaterOrEqual Operator = "GTE"
	Less           Operator = "LT"
	LessOrEqual    Operator = "LTE"
	In             Operator = "IN"
	NotIn          Operator = "NOTIN"
	Like           Operator = "LIKE"
)

var operatorSQL = map[Operator]string{
	Equal: "=", NotEqual: "<>", Greater: ">", GreaterOrEqual: ">=", Less: "<", LessOrEqual: "<=", In: "IN", NotIn: "NOT IN", Like: "LIKE",
}

// Operators returns those that apply to a member of a type.
func Operators(t abitype.Type) []Operator {
	all := []Operator{Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual, In, NotIn}
	switch t.Kind {
	case abitype.Array, abitype.Struct:
		return nil
	case abitype.String, abitype.Address, abitype.Bytes, abitype.FixedBytes:
		return append(all, Like)
	}
	return all
}

// Condition compares a member, named by its path as in "vec.x", with a value as [abitype.Type.ValueOf] takes it.
type Condition struct {
	Field    string
	Operator Operator
	Value    any
	// Or, unless it is nil, takes the place of the rest: all the conditions of one of its lists must hold.
	Or [][]Condition
}

// Order sorts records by a member. The zero value puts the newest first.
type Order struct {
	Field      string
	Descending bool
}

// Records returns those of a model's records that meet all the conditions.
func (v *View) Records(model string, conditions []Condition, order Order) (*List[*Record], error) {
	m := v.World.Model(model)
	if m == nil {
		return nil, fmt.Errorf("the world has no model %.64q", model)
	}
	l := &List[*Record]{
		selection: selection{view: v, ordering: ordering{table: m.table, descending: true}, result: "_change"},
		load:      func(change int64) (*Record, error) { return v.conn.record(m, change) },
	}
	if order.Field != "" {
		t, err := m.comparable(order.Field)
		if err != nil {
			return nil, err
		}
		l.column, l.integer, l.descending = quote(order.Field), isInteger(t), order.Descending
	}
	if count := countConditions(conditions); count > maxConditions {
		return nil, fmt.Errorf("the filter has %d conditions, and the limit is %d", count, maxConditions)
	}
	if err := l.whereAll(m, conditions); err != nil {
		return nil, err
	}
	l.narrow = !slices.ContainsFunc(m.keys, func(key abitype.Member) bool { return !slices.Contains(l.equal, quote(key.Name)) })
	return l, nil
}

// maxConditions keeps a filter within the depth of expression that SQLite takes.
const maxConditions = 900

func countConditions(conditions []Condition) int {
	count := len(conditions)
	for _, c := range conditions {
		for _, alternative := range c.Or {
			count += max(countConditions(alternative), 1)
		}
	}
	return count
}

func (s *selection) whereAll(m *Model, conditions []Condition) error {
	for _, c := range conditions {
		if c.Or != nil {
			if err := s.whereAny(m, c.Or); err != nil {
				return err
			}
			continue
		}
		t, err := m.comparable(c.Field)
		if err != nil {
			return err
		}
		if err := s.compare(t, c); err != nil {
			return fmt.Errorf("%s %s: %w", c.Field, c.Operator, err)
		}
	}
	return nil
}

func (s *selection) whereAny(m *Model, alternatives [][]Condition) error {
	var terms []term
	for _, conditions := range alternatives {
		one := selection{view: s.view, ordering: s.ordering}
		if err := one.whereAll(m, conditions); err != nil {
			return err
		}
		terms = append(terms, join(one.terms, " AND ", "1 = 1"))
	}
	s.terms = append(s.terms, join(terms, " OR ", "1 = 0"))
	return nil
}

// join makes one term of many, or of empty if there are none.
func join(terms []term, operator, empty string) term {
	if len(terms) == 0 {
		return term{sql: empty}
	}
	var texts []string
	var args []any
	for _, t := range terms {
		texts, args = append(texts, t.sql), append(args, t.args...)
	}
	return term{"(" + strings.Join(texts, operator) + ")", args}
}

func (m *Model) comparable(path string) (abitype.Type, error) {
	i := slices.IndexFunc(m.columns, func(column abitype.Member) bool { return column.Name == path })
	switch {
	case i < 0:
		return abitype.Type{}, fmt.Errorf("%s has no member %.80q: it has %s", m.Name, path, joined(m.columns, func(c abitype.Member) string { return c.Name }))
	case m.columns[i].Type.Kind == abitype.Array:
		return abitype.Type{}, fmt.Errorf("%s is an array, which cannot be filtered or ordered", path)
	}
	return m.columns[i].Type, nil
}

func (s *selection) compare(t abitype.Type, c Condition) error {
	if !slices.Contains(Operators(t), c.Operator) {
		return fmt.Errorf("the operator does not apply to a %s", t)
	}
	many := c.Operator == In || c.Operator == NotIn
	values, isList := c.Value.([]any)
	if !many || !isList {
		values = []any{c.Value}
	}
	if c.Operator == Like {
		t = abitype.Type{Kind: abitype.String}
	}
	cells := make([]any, len(values))
	for i, given := range values {
		value, err := t.ValueOf(given)
		if err != nil {
			return err
		}
		cells[i] = cell(t, value)
	}
	column := quote(c.Field)
	if c.Operator == Equal {
		s.whereEqual(column, cells[0])
		return nil
	}
	if column != s.column && c.Operator != In {
		column = "+" + column // keeps SQLite from reading a whole range by an SQL index, only to sort it
	}
	s.where(column+" "+operatorSQL[c.Operator]+" "+placeholders(len(cells)), cells...)
	return nil
}

func placeholders(count int) string {
	return "(" + strings.TrimSuffix(strings.Repeat("?,", count), ",") + ")"
}

// originColumns are those of a row c that has a block, a time and a tx. See scanOrigin.
const originColumns = `c.block, c.time, coalesce((SELECT hash FROM _transactions WHERE id = c.tx), zeroblob(32))`

func scanOrigin(row scanner, o *Origin, rest ...any) error {
	var time int64
	err := row.Scan(append([]any{&o.Block, &time, &o.Transaction}, rest...)...)
	o.Time = uint64(time)
	return err
}

// record returns the record that a change left.
func (c *conn) record(m *Model, change int64) (*Record, error) {
	r := &Record{Model: m}
	var keys, value []byte
	row := c.row(`SELECT `+originColumns+`, e.hash, e.keys, c.value FROM _changes c JOIN _entities e ON e.id = c.entity WHERE c.id = ?`, change)
	if err := scanOrigin(row, &r.Origin, &r.Entity, &keys, &value); err != nil {
		return nil, err
	}
	flat, err := m.unpack(keys, value)
	if err != nil {
		return nil, err
	}
	r.Values = abitype.NestValues(m.Members(), flat)
	return r, nil
}

// entityAfter returns an entity as a change left it.
func (c *conn) entityAfter(w *World, change int64) (*Entity, error) {
	var (
		e                Entity
		keys             []byte
		held             slots
		model            int
		created, updated int64
	)
	err := c.row(`SELECT e.hash, e.keys, c.slots, c.model, (SELECT time FROM _changes WHERE id = e.id), c.time
		FROM _changes c JOIN _entities e ON e.id = c.entity WHERE c.id = ?`, change).Scan(&e.ID, &keys, &held, &model, &created, &updated)
	if err != nil {
		return nil, err
	}
	e.PackedKeys, e.Created, e.Updated = keys, uint64(created), uint64(updated)
	for _, s := range held {
		r, err := c.record(w.Models[s.Model], int64(s.Updated))
		if err != nil {
			return nil, err
		}
		e.Records = append(e.Records, r)
	}
	e.Keys, err = w.Models[model].formatKeys(keys)
	return &e, err
}

// Entity returns the entity with an id, or nil if it never had a record.
func (v *View) Entity(id common.Hash) (*Entity, error) {
	var updated int64
	err := v.conn.row(`SELECT updated FROM _entities WHERE hash = ? AND world = ?`, id[:], v.World.id).Scan(&updated)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return v.conn.entityAfter(v.World, updated)
}

// Entities returns those that have a record and whose keys match, newest first.
func (v *View) Entities(keys KeyPattern) *List[*Entity] {
	l := &List[*Entity]{v.rowsOf("_entities"), func(change int64) (*Entity, error) { return v.conn.entityAfter(v.World, change) }}
	l.result = "updated"
	l.where("live")
	if ids := keys.entityIDs(); ids != nil {
		l.narrowTo("id IN (SELECT id FROM _entities WHERE hash IN "+placeholders(len(ids))+")", ids...)
	} else {
		l.whereKeys(keys)
	}
	return l
}

// rowsOf selects the world's rows of a fixed table, newest first.
func (v *View) rowsOf(table string) selection {
	s := selection{view: v, ordering: ordering{table: table, descending: true}, result: "id"}
	s.whereEqual("world", v.World.id)
	return s
}

// narrowTo adds to [View.rowsOf] a term that SQLite must search by.
func (s *selection) narrowTo(sql string, args ...any) {
	s.narrow, s.terms[0].sql = true, "+world = ?"
	s.where(sql, args...)
}
