package indexdb

import (
	"errors"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
)

// These read many rows in one statement, since on PostgreSQL each is a round trip.

var errDamaged = errors.New("the index is damaged: a row that another names is missing")

// originColumns are those of a row c that has a block, a time and a tx. See scanOrigin.
const originColumns = `c.block, c.time, (SELECT hash FROM _transactions WHERE id = c.tx)`

func scanOrigin(row scanner, o *Origin, rest ...any) error {
	var time int64
	var transaction []byte
	err := row.Scan(append([]any{&o.Block, &time, &transaction}, rest...)...)
	o.Time, o.Transaction = uint64(time), common.BytesToHash(transaction)
	return err
}

// changeRow is a row of _changes, with its entity.
type changeRow struct {
	storedValue
	Origin
	world, model      int
	previous, created int64 // the change that it replaced, and the time of its entity's first
	slots             slots
	hash              common.Hash
	keys              []byte
}

// changeRows is some rows, by id.
type changeRows map[int64]*changeRow

// load adds the rows that it does not have yet. An id of 0 is none.
func (rows changeRows) load(c *conn, ids []int64) error {
	var missing []int64
	for _, id := range ids {
		if _, ok := rows[id]; !ok && id != 0 {
			rows[id], missing = nil, append(missing, id)
		}
	}
	const query = `SELECT ` + originColumns + `, c.id, c.entity, c.kind, c.value, c.world, c.model, c.previous, c.slots, e.hash, e.keys,
		(SELECT time FROM _changes WHERE id = e.id) FROM _changes c JOIN _entities e ON e.id = c.entity WHERE`
	found := 0
	err := eachOf(c, query, "c.id", missing, func(row scanner) error {
		r := new(changeRow)
		err := scanOrigin(row, &r.Origin, &r.id, &r.entity, &r.kind, &r.value, &r.world, &r.model, &r.previous, &r.slots, &r.hash, &r.keys, &r.created)
		rows[r.id], found = r, found+1
		return err
	})
	if err == nil && found != len(missing) {
		return errDamaged
	}
	return err
}

// record returns the record that a change left.
func (c *conn) record(worlds catalog, row *changeRow) (*Record, error) {
	m := worlds.model(row.world-1, row.model)
	held, err := c.unpack(m, row.storedValue)
	if err != nil {
		return nil, err
	}
	flat, err := m.values(row.keys, held.fields)
	return &Record{Model: m, Entity: row.hash, Values: abitype.NestValues(m.Members(), flat), Origin: row.Origin}, err
}

// loadChanges returns what build makes of each of some changes. It first reads the other changes that each names.
func loadChanges[T any](c *conn, ids []int64, named func(*changeRow) []int64, build func(*changeRow, changeRows) (T, error)) ([]T, error) {
	rows := make(changeRows, len(ids))
	if err := rows.load(c, ids); err != nil {
		return nil, err
	}
	var others []int64
	for _, id := range ids {
		others = append(others, named(rows[id])...)
	}
	if err := rows.load(c, others); err != nil {
		return nil, err
	}
	items := make([]T, len(ids))
	for i, id := range ids {
		var err error
		if items[i], err = build(rows[id], rows); err != nil {
			return nil, err
		}
	}
	return items, nil
}

// records returns those that some changes left.
func (c *conn) records(worlds catalog, changes []int64) ([]*Record, error) {
	return loadChanges(c, changes, func(*changeRow) []int64 { return nil }, func(row *changeRow, _ changeRows) (*Record, error) {
		return c.record(worlds, row)
	})
}

// entitiesAfter returns entities as some changes left them.
func (c *conn) entitiesAfter(worlds catalog, changes []int64) ([]*Entity, error) {
	return loadChanges(c, changes, func(row *changeRow) (ids []int64) {
		for _, s := range row.slots {
			ids = append(ids, int64(s.Updated))
		}
		return ids
	}, func(row *changeRow, rows changeRows) (e *Entity, err error) {
		e = &Entity{ID: row.hash, PackedKeys: row.keys, Created: uint64(row.created), Updated: row.Time, world: row.world}
		for _, s := range row.slots {
			r, err := c.record(worlds, rows[int64(s.Updated)])
			if err != nil {
				return nil, err
			}
			e.Records = append(e.Records, r)
		}
		e.Keys, err = worlds.model(row.world-1, row.model).formatKeys(row.keys)
		return e, err
	})
}

func (c *conn) changes(worlds catalog, ids []int64) ([]*Change, error) {
	return loadChanges(c, ids, func(row *changeRow) []int64 { return []int64{row.previous} }, func(row *changeRow, rows changeRows) (*Change, error) {
		change := &Change{ID: row.id, Kind: row.kind, Model: worlds.model(row.world-1, row.model), Entity: row.hash, Origin: row.Origin}
		if row.kind == stepped {
			change.Kind = FieldSet
		}
		var err error
		if change.Keys, err = change.Model.formatKeys(row.keys); err == nil && row.previous != 0 {
			change.Before, err = c.record(worlds, rows[row.previous])
		}
		if err == nil && row.kind != Deleted {
			change.After, err = c.record(worlds, row)
		}
		return change, err
	})
}

// loadRows returns an item for each of some ids, in their order, from a query that ends in WHERE.
func loadRows[T any](c *conn, query string, ids []int64, scan func(scanner) (item T, id int64, err error)) ([]T, error) {
	found := make(map[int64]T, len(ids))
	err := eachOf(c, query, "id", ids, func(row scanner) error {
		item, id, err := scan(row)
		found[id] = item
		return err
	})
	if err == nil && len(found) != len(ids) {
		err = errDamaged
	}
	items := make([]T, len(ids))
	for i, id := range ids {
		items[i] = found[id]
	}
	return items, err
}

const selectEvents = `SELECT ` + originColumns + `, id, world, system, keys, data FROM _events c WHERE`

func scanEvent(row scanner) (e *Event, world int, err error) {
	e = new(Event)
	err = scanOrigin(row, &e.Origin, &e.ID, &world, &e.System, &e.Keys, &e.Data)
	return e, world, err
}

func (c *conn) events(ids []int64) ([]*Event, error) {
	return loadRows(c, selectEvents, ids, func(row scanner) (*Event, int64, error) {
		e, _, err := scanEvent(row)
		return e, e.ID, err
	})
}

const selectTransactions = `SELECT block, time, hash, id, last, sender, recipient, nonce, calldata FROM _transactions WHERE`

func scanTransaction(row scanner) (*Transaction, int64, error) {
	tx := new(Transaction)
	var nonce int64
	err := scanOrigin(row, &tx.Origin, &tx.first, &tx.last, &tx.From, &tx.To, &nonce, &tx.Data)
	tx.Nonce = uint64(nonce)
	return tx, tx.first, err
}
