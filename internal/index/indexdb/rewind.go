package indexdb

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"
)

// undone is what a rewind did to an entity. _rewinds stores a list of these, since each process tells its own
// subscribers, and by then the changes themselves are gone.
type undone struct {
	ID, World uint64
	Changed   []string // the models whose records it changed
	// Last is its last change that was kept. If there is none, the rest says what the entity was.
	Last                    uint64
	Hash                    common.Hash
	Keys                    []byte
	Model, Created, Updated uint64 // the model is that of its first change
}

// rewind undoes all that came after kept.
func (b *batch) rewind(kept Status) (err error) {
	b.next.Status = kept
	b.next.rewinds++
	if b.old.declared > kept.Logs {
		b.next.undeclared++
		if b.next.worlds, b.next.declared, err = b.replay(nil, 0, kept.Logs, nil); err != nil {
			return err
		}
	}
	if err := b.reshapeTables(); err != nil {
		return err
	}
	report, err := b.undoEntities(kept.Logs)
	if err != nil {
		return err
	}
	for _, t := range []*table{changesTable, eventsTable, transactionsTable, declarationsTable, entitiesTable} {
		if err := b.exec("DELETE FROM "+t.name+" WHERE id > ?", kept.Logs); err != nil {
			return err
		}
	}
	lastKept := int64(kept.Block.Number)
	if kept.Block == (Block{}) {
		lastKept = -1
	}
	if err := b.exec(`DELETE FROM _blocks WHERE number > ?`, lastKept); err != nil {
		return err
	}
	if err := b.exec(`DELETE FROM _rewinds WHERE id <= ?`, b.next.rewinds-b.traits.rewindsKept); err != nil {
		return err
	}
	encoded, _ := rlp.EncodeToBytes(report) // these types always encode
	if err := b.exec(`INSERT INTO _rewinds VALUES (?, ?, ?, ?, ?)`, b.next.rewinds, int64(kept.Block.Number), kept.Block.Hash[:], kept.Logs, encoded); err != nil {
		return err
	}
	return b.flush()
}

// undoEntities gives each entity that has changed since an id the records that it had then.
func (b *batch) undoEntities(kept int64) (report []undone, err error) {
	const query = `SELECT e.id, e.world, e.hash, e.keys, last.slots, first.model, first.time, last.time,
			coalesce((SELECT max(id) FROM _changes WHERE entity = e.id AND id <= ?), 0)
		FROM _entities e JOIN _changes last ON last.id = e.updated JOIN _changes first ON first.id = e.id
		WHERE e.id IN (SELECT entity + 0 FROM _changes WHERE id > ?) ORDER BY e.id`
	byLast := map[int64]*entity{}
	var lasts []int64
	err = b.each(b.ctx, query, []any{kept, kept}, func(row scanner) error {
		e, u := new(entity), undone{}
		var created, updated int64
		err := row.Scan(&e.id, &e.world, &e.hash, &e.keys, &e.stored, &u.Model, &created, &updated, &e.updated)
		u.ID, u.World, u.Last, u.Hash, u.Keys = uint64(e.id), uint64(e.world), uint64(e.updated), e.hash, e.keys
		u.Created, u.Updated = uint64(created), uint64(updated)
		b.touched, report = append(b.touched, e), append(report, u)
		if e.updated != 0 {
			byLast[e.updated], lasts = e, append(lasts, e.updated)
		}
		return err
	})
	if err != nil {
		return report, err
	}
	err = eachOf(b.conn, `SELECT id, slots FROM _changes WHERE`, "id", lasts, func(row scanner) error {
		var id int64
		var held slots
		err := row.Scan(&id, &held)
		if err == nil {
			byLast[id].slots = held
		}
		return err
	})
	if err != nil {
		return report, err
	}
	var restored []heldBy
	for place, e := range b.touched {
		for i, s := range slices.Concat(e.stored, e.slots) {
			if model := int(s.Model); e.stored.of(model) != e.slots.of(model) {
				report[place].Changed = including(report[place].Changed, b.old.worlds.model(e.world-1, model).Name)
				if i >= len(e.stored) {
					restored = append(restored, heldBy{e, s})
				}
			}
		}
	}
	return report, b.fetch(restored)
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
