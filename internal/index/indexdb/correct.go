package indexdb

import (
	"bytes"
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// A development node's storage can be set with no log. These find the records that may then differ from the index's,
// and correct them.

// Suspect is a record that may differ. The index need not have it.
type Suspect struct {
	World common.Address
	// Change has its model, entity and keys. [DB.Correct] needs the rest to say what the chain has.
	schema.Change
}

// Suspects returns the records that some slots of a world may belong to. A slot does not tell its keys, so these are
// among the singletons, and those of the entities that the index knows and that have changed since a number of logs.
// With all set, every record that the index has is one.
func (v *View) Suspects(w *World, edited []common.Hash, since int64, all bool) (suspects []Suspect, err error) {
	slotsOf := make([]func(common.Hash) common.Hash, len(w.Models))
	for i, m := range w.Models {
		slotsOf[i] = world.RecordSlots(m.Name)
	}
	edited = slices.SortedFunc(slices.Values(edited), common.Hash.Cmp)
	explained := map[common.Hash]bool{}
	var dynamic []Suspect // those whose slots cannot be listed
	consider := func(hash common.Hash, keys []byte, held slots) {
		for i, m := range w.Models {
			_, has := held.find(m.id)
			hit := all && has
			if len(edited) > 0 && len(keys) == 32*len(m.keys) {
				for _, slot := range within(edited, slotsOf[i](hash), schema.MaxFields) {
					explained[slot], hit = true, true
				}
			}
			s := Suspect{w.Address, schema.Change{Model: m.Name, Entity: hash, Keys: keys}}
			if hit && m.fits(keys) {
				suspects = append(suspects, s)
			} else if has && slices.ContainsFunc(m.fields, func(f abitype.Member) bool { return f.Type.Width() == 0 }) {
				dynamic = append(dynamic, s)
			}
		}
	}
	const query = `SELECT hash, keys, (SELECT slots FROM _changes WHERE id = e.updated) FROM _entities e WHERE world + 0 = ? AND updated > ? ORDER BY id`
	singletons := false
	err = v.conn.each(v.conn.ctx, query, []any{w.id, since}, func(row scanner) error {
		var hash common.Hash
		var keys []byte
		var held slots
		err := row.Scan(&hash, &keys, &held)
		consider(hash, keys, held)
		singletons = singletons || len(keys) == 0
		return err
	})
	if !singletons {
		consider(crypto.Keccak256Hash(), []byte{}, nil)
	}
	if since == 0 && len(explained) < len(edited) {
		suspects = append(suspects, dynamic...)
	}
	return suspects, err
}

// within returns those of some sorted slots that are among a number of them from the first.
func within(sorted []common.Hash, first common.Hash, count uint64) []common.Hash {
	end := new(uint256.Int).AddUint64(new(uint256.Int).SetBytes(first[:]), count).Bytes32()
	from, _ := slices.BinarySearchFunc(sorted, first, common.Hash.Cmp)
	to, _ := slices.BinarySearchFunc(sorted, common.Hash(end), common.Hash.Cmp)
	return sorted[from:max(from, to)]
}

// Correct gives records the values that the chain has at a block, where the index has others. Each is a change in that
// block, at a time, with no transaction. If confirm is false for the list of them, or the database is at another block,
// nothing changes and the error is [follow.ErrMoved].
func (db *DB) Correct(ctx context.Context, at Block, time uint64, suspects []Suspect, confirm func(differing []Suspect) bool) error {
	return db.commit(ctx, func(b *batch) error {
		changes := make([]*schema.Change, len(suspects))
		for i := range suspects {
			changes[i] = &suspects[i].Change
		}
		if b.old.Block != at {
			return follow.ErrMoved
		} else if err := b.loadEntities(changes); err != nil {
			return err
		}
		var differing []Suspect
		for _, s := range suspects {
			if same, err := b.holds(s); err != nil {
				return err
			} else if !same {
				differing = append(differing, s)
			}
		}
		if !confirm(differing) {
			return follow.ErrMoved
		}
		for _, s := range differing {
			if err := b.change(&types.Log{Address: s.World, BlockNumber: at.Number, BlockTimestamp: time}, s.Change); err != nil {
				return err
			}
		}
		if b.next.Logs == b.old.Logs {
			return nil
		}
		b.add(blocksTable, true, int64(at.Number), at.Hash[:], b.next.Logs, int64(1))
		return b.flush()
	})
}

// holds reports whether the index has a suspect's value already. No record is the same as one of zeros.
func (b *batch) holds(s Suspect) (bool, error) {
	w := b.next.worlds.at(s.World)
	m, e := w.Model(s.Model), b.entity(entityKey{w.id, s.Entity}, s.Keys)
	held := new(contents)
	if _, has := e.slots.find(m.id); has {
		var err error
		if held, err = b.contents(e, m); err != nil {
			return false, err
		}
	}
	packed, err := abitype.Pack(m.fields, m.filled(held.fields))
	return bytes.Equal(packed, s.Value), err
}
