package indexdb

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"
)

// slot is one record of an entity: the ids of the changes that created it and last wrote it.
type slot struct{ Model, Created, Updated uint64 }

// slots are all the records that an entity has at one time, in the order of their models.
type slots []slot

func (s slots) find(model int) (int, bool) {
	return slices.BinarySearchFunc(s, model, func(s slot, model int) int { return int(s.Model) - model })
}

func (s slots) of(model int) slot {
	if i, ok := s.find(model); ok {
		return s[i]
	}
	return slot{}
}

func (s slots) encode() []byte {
	encoded, _ := rlp.EncodeToBytes(s) // integers always encode
	return encoded
}

// Scan implements [sql.Scanner].
func (s *slots) Scan(column any) error {
	encoded, _ := column.([]byte)
	return rlp.DecodeBytes(encoded, s)
}

type entityKey struct {
	world int
	hash  common.Hash
}

// entity is one that a batch is changing.
type entity struct {
	entityKey
	id, updated   int64 // 0 if it has no change
	keys          []byte
	slots, stored slots
	values        map[int][]byte // by model, where the batch wrote one
	lastTouch     int            // its last place in the touches, from 1
}

func (b *batch) entity(key entityKey, keys []byte) (*entity, error) {
	if e, ok := b.entities[key]; ok {
		return e, nil
	}
	e := &entity{entityKey: key, keys: keys, values: map[int][]byte{}}
	err := b.row(`SELECT e.id, e.updated, c.slots FROM _entities e JOIN _changes c ON c.id = e.updated WHERE e.hash = ? AND e.world = ?`, key.hash[:], key.world).
		Scan(&e.id, &e.updated, &e.stored)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, err
	}
	e.slots = slices.Clone(e.stored)
	b.entities[key], b.touched = e, append(b.touched, e)
	return e, nil
}

// change sets a record, or deletes it if value is nil.
func (e *entity) change(id int64, model int, value []byte) {
	if e.id == 0 {
		e.id = id
	}
	e.updated, e.values[model] = id, value
	switch i, found := e.slots.find(model); {
	case value == nil:
		e.slots = slices.Delete(e.slots, i, i+1)
	case found:
		e.slots[i].Updated = uint64(id)
	default:
		e.slots = slices.Insert(e.slots, i, slot{uint64(model), uint64(id), uint64(id)})
	}
}

// value returns the fields of an entity's record, or nil if it has none.
func (b *batch) value(e *entity, model int) (value []byte, err error) {
	value, ok := e.values[model]
	if updated := e.slots.of(model).Updated; !ok && updated != 0 {
		err = b.row(`SELECT value FROM _changes WHERE id = ?`, int64(updated)).Scan(&value)
	}
	return value, err
}

// rewind undoes all that came after kept.
func (b *batch) rewind(kept Status) error {
	b.next.Block, b.next.Logs = kept.Block, kept.Logs
	b.next.rewinds++
	b.update.Rewound = true

	err := b.each(context.Background(), `SELECT e.id, e.world, e.hash, e.keys, e.updated, c.slots FROM _entities e JOIN _changes c ON c.id = e.updated
		WHERE e.id IN (SELECT entity FROM _changes NOT INDEXED WHERE id > ?)`, []any{kept.Logs}, func(row scanner) error {
		e := new(entity)
		b.touched = append(b.touched, e)
		return row.Scan(&e.id, &e.world, &e.hash, &e.keys, &e.updated, &e.stored)
	})
	if err != nil {
		return err
	}
	if err := b.reportRemoved(kept.Logs); err != nil {
		return err
	}
	if err := b.row(`SELECT EXISTS (SELECT 1 FROM _declarations WHERE id > ?)`, kept.Logs).Scan(&b.update.Declared); err != nil {
		return err
	}
	for _, table := range []string{"_changes", "_events", "_transactions", "_declarations", "_entities"} {
		if err := b.exec("DELETE FROM "+table+" WHERE id > ?", kept.Logs); err != nil {
			return err
		}
	}
	lastKept := int64(kept.Block.Number)
	if kept.Block.Hash == (common.Hash{}) {
		lastKept = -1
	}
	if err := b.exec(`DELETE FROM _blocks WHERE number > ?`, lastKept); err != nil {
		return err
	}
	if b.update.Declared {
		if b.next.worlds, err = b.loadCatalog(); err != nil {
			return err
		}
	}
	for _, e := range b.touched {
		e.updated = 0
		err := b.row(`SELECT id, slots FROM _changes WHERE entity = ? ORDER BY id DESC LIMIT 1`, e.id).Scan(&e.updated, &e.slots)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		for _, s := range slices.Concat(e.stored, e.slots) {
			if model := int(s.Model); e.stored.of(model) != e.slots.of(model) {
				b.update.addModel(b.old.worlds[e.world-1].Models[model].Name)
			}
		}
		if e.updated != 0 {
			b.touch(e, 0)
		}
	}
	return b.flush()
}

// reportRemoved adds to the update the entities whose whole history a rewind is about to remove.
func (b *batch) reportRemoved(kept int64) error {
	for _, e := range b.touched {
		if !b.withEntities || e.id <= kept {
			continue
		}
		w := b.old.worlds[e.world-1]
		gone, err := b.entityAfter(w, e.updated)
		if err != nil {
			return err
		}
		gone.Records = nil
		b.update.Entities = append(b.update.Entities, InWorld[*Entity]{w.Address, gone})
	}
	return nil
}

// flush brings the models' tables and the entities in line with the history.
func (b *batch) flush() error {
	b.update.Block, b.update.before, b.update.after = b.next.Block, b.old.worlds, b.next.worlds
	if b.update.Declared {
		if err := b.alterTables(); err != nil {
			return err
		}
	}
	for _, e := range b.touched {
		if e.world > len(b.next.worlds) {
			continue
		}
		if err := b.flushEntity(e, b.next.worlds[e.world-1].Models); err != nil {
			return err
		}
	}
	for _, t := range b.touches {
		w := b.next.worlds[t.world-1]
		e, err := b.entityAfter(w, t.change)
		if err != nil {
			return err
		}
		b.update.Entities = append(b.update.Entities, InWorld[*Entity]{w.Address, e})
	}
	return nil
}

func (b *batch) flushEntity(e *entity, models []*Model) error {
	for _, old := range e.stored {
		if model := int(old.Model); model < len(models) && e.slots.of(model).Created != old.Created {
			if err := b.exec(models[model].remove, int64(old.Created)); err != nil {
				return err
			}
		}
	}
	for _, s := range e.slots {
		if m := models[s.Model]; s != e.stored.of(m.id) {
			value, err := b.value(e, m.id)
			if err != nil {
				return err
			}
			row, err := m.row(s, e.keys, value)
			if err != nil {
				return err
			}
			if err := b.exec(m.upsert, row...); err != nil {
				return err
			}
		}
	}
	if e.updated == 0 {
		return nil
	}
	if e.id <= b.old.Logs {
		return b.exec(`UPDATE _entities SET updated = ?, live = ? WHERE id = ?`, e.updated, len(e.slots) > 0, e.id)
	}
	return b.exec(`INSERT INTO _entities VALUES (?, ?, ?, ?, ?, ?)`, e.id, e.world, e.hash[:], e.keys, e.updated, len(e.slots) > 0)
}
