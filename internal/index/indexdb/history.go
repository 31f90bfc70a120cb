package indexdb

import (
	"database/sql"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
)

// ChangeKind says how a record was written. Its values are stored.
type ChangeKind int

// The kinds of change.
const (
	Set ChangeKind = iota
	FieldSet
	Deleted
)

// Change is one write to a record. Its ID, like an event's, rises with time and is used again after a rewind.
type Change struct {
	ID     int64
	Kind   ChangeKind
	Model  *Model
	Entity common.Hash
	Keys   []string
	// Before and After are whole records, or nil where there was none.
	Before, After *Record
	Origin
}

// Event is one that a system emitted through its world.
type Event struct {
	ID     int64
	System common.Address
	// Keys is its selector, then abi.encode of what it indexes.
	Keys, Data []byte
	Origin
}

// Transaction is one in which a world logged something.
type Transaction struct {
	Call
	Origin

	first, last int64
}

// ChangeFilter chooses changes. Its zero value chooses all, newest first.
type ChangeFilter struct {
	Entity, Transaction *common.Hash
	Model               string
	OldestFirst         bool
}

// Changes returns the history of the world's records.
func (v *View) Changes(f ChangeFilter) (*List[*Change], error) {
	l := &List[*Change]{v.rowsOf("_changes"), v.change}
	l.descending = !f.OldestFirst
	if f.Entity != nil {
		l.narrowTo("entity = (SELECT id FROM _entities WHERE hash = ? AND world = ?)", f.Entity[:], v.World.id)
	}
	if f.Model != "" {
		m := v.World.Model(f.Model)
		if m == nil {
			return nil, fmt.Errorf("the world has no model %.64q", f.Model)
		}
		l.whereEqual("model", m.id)
	}
	return l, l.whereTransaction(f.Transaction)
}

func (s *selection) whereTransaction(hash *common.Hash) error {
	if hash == nil {
		return nil
	}
	tx, err := s.view.Transaction(*hash)
	if tx == nil {
		tx = new(Transaction)
	}
	s.narrowTo("id BETWEEN ? AND ?", tx.first, tx.last)
	return err
}

func (v *View) change(id int64) (*Change, error) {
	c := &Change{ID: id}
	var model int
	var previous int64
	var keys []byte
	row := v.conn.row(`SELECT `+originColumns+`, c.kind, c.model, c.previous, e.hash, e.keys
		FROM _changes c JOIN _entities e ON e.id = c.entity WHERE c.id = ?`, id)
	err := scanOrigin(row, &c.Origin, &c.Kind, &model, &previous, &c.Entity, &keys)
	if err != nil {
		return nil, err
	}
	c.Model = v.World.Models[model]
	c.Keys, err = c.Model.formatKeys(keys)
	if err == nil && previous != 0 {
		c.Before, err = v.conn.record(c.Model, previous)
	}
	if err == nil && c.Kind != Deleted {
		c.After, err = v.conn.record(c.Model, id)
	}
	return c, err
}

// EventFilter chooses events. Its zero value chooses all, newest first.
type EventFilter struct {
	Keys        KeyPattern
	System      *common.Address
	Transaction *common.Hash
	OldestFirst bool
}

// Events returns the events of the world's systems.
func (v *View) Events(f EventFilter) (*List[*Event], error) {
	l := &List[*Event]{v.rowsOf("_events"), func(id int64) (*Event, error) {
		e := &Event{ID: id}
		row := v.conn.row(`SELECT `+originColumns+`, system, keys, data FROM _events c WHERE id = ?`, id)
		return e, scanOrigin(row, &e.Origin, &e.System, &e.Keys, &e.Data)
	}}
	l.descending = !f.OldestFirst
	l.whereKeys(f.Keys)
	if f.System != nil {
		l.whereEqual("system", f.System[:])
	}
	return l, l.whereTransaction(f.Transaction)
}

// Transactions returns the world's transactions, newest first.
func (v *View) Transactions() *List[*Transaction] {
	return &List[*Transaction]{v.rowsOf("_transactions"), v.transaction}
}

// Transaction returns the transaction with a hash, or nil if the world logged nothing in it.
func (v *View) Transaction(hash common.Hash) (*Transaction, error) {
	var id int64
	err := v.conn.row(`SELECT id FROM _transactions WHERE hash = ? AND +world = ? ORDER BY id DESC`, hash[:], v.World.id).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return v.transaction(id)
}

func (v *View) transaction(id int64) (*Transaction, error) {
	tx := &Transaction{first: id}
	var nonce int64
	row := v.conn.row(`SELECT block, time, hash, last, sender, recipient, nonce, calldata FROM _transactions WHERE id = ?`, id)
	err := scanOrigin(row, &tx.Origin, &tx.last, &tx.From, &tx.To, &nonce, &tx.Data)
	tx.Nonce = uint64(nonce)
	return tx, err
}

// ListOf returns items, which are oldest first, as a list that has the newest first.
func ListOf[T any](v *View, items []T) *List[T] {
	s := selection{view: v, ordering: ordering{table: "positions", descending: true}, result: "_rowid_", narrow: true}
	s.source = fmt.Sprintf("(WITH RECURSIVE p(_rowid_) AS (SELECT 0 UNION ALL SELECT _rowid_ + 1 FROM p LIMIT %d) SELECT _rowid_ FROM p)", len(items))
	return &List[T]{s, func(i int64) (T, error) { return items[i], nil }}
}
