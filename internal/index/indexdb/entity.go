package indexdb

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/world/schema"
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

// entity is one that a batch may change.
type entity struct {
	entityKey
	id, updated   int64 // 0 if it has no change
	keys          []byte
	slots, stored slots
	changed       bool
	// These are by model: its records as far as the batch has read or written them, and those that it has only fetched.
	records map[int]*contents
	fetched map[int]storedValue
}

const selectEntities = `SELECT id, world, hash, keys, updated, (SELECT slots FROM _changes WHERE id = e.updated) FROM _entities e WHERE`

func (b *batch) scanEntity(row scanner) (*entity, error) {
	e := new(entity)
	err := row.Scan(&e.id, &e.world, &e.hash, &e.keys, &e.updated, &e.stored)
	e.slots = slices.Clone(e.stored)
	b.entities[e.entityKey] = e
	return e, err
}

// loadEntities reads the stored entities that some changes are about, and the records that they may build on.
func (b *batch) loadEntities(changes []*schema.Change) error {
	byEntity := map[common.Hash][]*schema.Change{}
	var hashes [][]byte
	for _, c := range changes {
		if c == nil || b.old.Logs == 0 {
			continue
		}
		if byEntity[c.Entity] == nil {
			hashes = append(hashes, c.Entity[:])
		}
		byEntity[c.Entity] = append(byEntity[c.Entity], c)
	}
	var wanted []heldBy
	err := eachOf(b.conn, selectEntities, "hash", hashes, func(row scanner) error {
		e, err := b.scanEntity(row)
		for _, s := range e.slots {
			m := b.old.worlds.model(e.world-1, int(s.Model))
			if slices.ContainsFunc(byEntity[e.hash], func(c *schema.Change) bool { return c.Model == m.Name && !m.replacedBy(*c) }) {
				wanted = append(wanted, heldBy{e, s})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return b.fetch(wanted)
}

// heldBy is one record of an entity.
type heldBy struct {
	*entity
	slot
}

// fetch reads the stored values of records at once, which [batch.contents] would otherwise read one by one.
func (b *batch) fetch(records []heldBy) error {
	ids := make([]int64, len(records))
	for i, r := range records {
		ids[i] = int64(r.Updated)
	}
	values, err := b.storedValues(ids)
	for i, r := range records {
		if r.fetched == nil {
			r.fetched = map[int]storedValue{}
		}
		r.fetched[int(r.Model)] = values[ids[i]]
	}
	return err
}

// entity returns one that was loaded, or else a new one.
func (b *batch) entity(key entityKey, keys []byte) *entity {
	if b.entities[key] == nil {
		b.entities[key] = &entity{entityKey: key, keys: keys}
	}
	return b.entities[key]
}

// change sets a record, or deletes it if held is nil.
func (e *entity) change(id int64, model int, held *contents) {
	if e.id == 0 {
		e.id = id
	}
	e.updated = id
	e.hold(model, held)
	switch i, found := e.slots.find(model); {
	case held == nil:
		e.slots = slices.Delete(e.slots, i, i+1)
	case found:
		e.slots[i].Updated = uint64(id)
	default:
		e.slots = slices.Insert(e.slots, i, slot{uint64(model), uint64(id), uint64(id)})
	}
}

func (e *entity) hold(model int, held *contents) {
	if e.records == nil {
		e.records = map[int]*contents{}
	}
	e.records[model] = held
}

// contents returns those of a record that an entity has.
func (b *batch) contents(e *entity, m *Model) (*contents, error) {
	if held := e.records[m.id]; held != nil {
		return held, nil
	}
	if _, ok := e.fetched[m.id]; !ok {
		if err := b.fetch([]heldBy{{e, e.slots.of(m.id)}}); err != nil {
			return nil, err
		}
	}
	held, err := b.unpack(m, e.fetched[m.id])
	e.hold(m.id, held)
	return held, err
}
