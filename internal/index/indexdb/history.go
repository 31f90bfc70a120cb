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
	Set      ChangeKind = iota
	FieldSet            // or an element of one was pushed, popped or set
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
	l := newList(v.rowsOf(changesTable), func(ids []int64) ([]*Change, error) { return v.conn.changes(v.Worlds, ids) })
	l.descending = !f.OldestFirst
	if f.Entity != nil {
		l.narrowTo("entity = (SELECT id FROM _entities WHERE hash = ? AND world = ?)", f.Entity[:], v.World.id)
	}
	if f.Model != "" {
		m, err := v.model(f.Model)
		if err != nil {
			return nil, err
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

// EventFilter chooses events. Its zero value chooses all, newest first.
type EventFilter struct {
	Keys        KeyPattern
	System      *common.Address
	Transaction *common.Hash
	OldestFirst bool
}

// Events returns the events of the world's systems.
func (v *View) Events(f EventFilter) (*List[*Event], error) {
	l := newList(v.rowsOf(eventsTable), v.conn.events)
	l.descending = !f.OldestFirst
	l.whereKeys(f.Keys)
	if f.System != nil {
		l.whereEqual("system", f.System[:])
	}
	return l, l.whereTransaction(f.Transaction)
}

// Transactions returns the world's transactions, newest first.
func (v *View) Transactions() *List[*Transaction] {
	return newList(v.rowsOf(transactionsTable), func(ids []int64) ([]*Transaction, error) {
		list, err := loadRows(v.conn, selectTransactions, ids, scanTransaction)
		if v.transactions = map[common.Hash]*Transaction{}; err == nil {
			for _, tx := range list {
				v.transactions[tx.Transaction] = tx
			}
		}
		return list, err
	})
}

// Transaction returns the transaction with a hash, or nil if the world logged nothing in it.
func (v *View) Transaction(hash common.Hash) (*Transaction, error) {
	if tx := v.transactions[hash]; tx != nil {
		return tx, nil
	}
	tx, _, err := scanTransaction(v.conn.row(selectTransactions+` hash = ? AND world + 0 = ? ORDER BY id + 0 DESC`, hash[:], v.World.id))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, v.explain(err)
	}
	return tx, nil
}

// ListOf returns items, which are oldest first, as a list that has the newest first.
func ListOf[T any](v *View, items []T) *List[T] {
	s := selection{view: v, ordering: ordering{table: "positions", id: "id", descending: true}, result: "id", narrow: true}
	s.source = fmt.Sprintf(`(WITH RECURSIVE p(id) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT id + 1 FROM p WHERE id < %d)
		SELECT id FROM p WHERE id < %[1]d) positions`, len(items))
	return newList(s, func(places []int64) (page []T, _ error) {
		for _, i := range places {
			page = append(page, items[i])
		}
		return page, nil
	})
}
