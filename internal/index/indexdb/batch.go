package indexdb

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// checkpointEvery is about how many blocks without logs a shallow reorg makes the index read again.
const checkpointEvery = 64

// batch is one transaction of the writer. History is written as it comes; entities and the models' tables are
// written once, at the end.
type batch struct {
	*conn
	old    *state
	next   state
	update *Update

	entities map[entityKey]*entity
	touched  []*entity // the same, in the order of first use
	open     []*txSpan // of the current transaction, one for each world

	withEntities bool    // the update is to hold the changed entities
	touches      []touch // kept only if withEntities
}

// touch is the last change that a transaction made to an entity.
type touch struct {
	world      int
	tx, change int64
}

type txSpan struct {
	world       int
	first, last int64
}

func newBatch(c *conn, old *state, withEntities bool) *batch {
	return &batch{conn: c, old: old, next: *old, update: new(Update), entities: map[entityKey]*entity{}, withEntities: withEntities}
}

// advance applies the logs of the blocks up to and including to.
func (b *batch) advance(logs []*types.Log, calls map[common.Hash]Call, to Block) error {
	// The last block is forgotten unless it has logs (the column busy), or lies before a checkpoint.
	err := b.exec(`DELETE FROM _blocks WHERE number = ? AND NOT busy AND number >= ?`, int64(b.old.Block.Number), int64(to.Number-to.Number%checkpointEvery))
	if err != nil {
		return err
	}
	for i, log := range logs {
		if err := b.apply(log); err != nil {
			return err
		}
		last := i == len(logs)-1
		if last || logs[i+1].TxHash != log.TxHash || logs[i+1].BlockNumber != log.BlockNumber {
			if err := b.endTransaction(log, calls[log.TxHash]); err != nil {
				return err
			}
		}
		if last || logs[i+1].BlockNumber != log.BlockNumber {
			if err := b.exec(`INSERT INTO _blocks VALUES (?, ?, ?, 1)`, int64(log.BlockNumber), log.BlockHash[:], b.next.Logs); err != nil {
				return err
			}
		}
	}
	if err := b.exec(`INSERT OR IGNORE INTO _blocks VALUES (?, ?, ?, 0)`, int64(to.Number), to.Hash[:], b.next.Logs); err != nil {
		return err
	}
	b.next.Block = to
	return b.flush()
}

func (b *batch) apply(log *types.Log) error {
	e, ok := decodeEvent(log)
	w := b.next.worlds.at(log.Address)
	if !ok || w == nil && e.name != "WorldSpawned" {
		return nil
	}
	switch e.name {
	case "StoreSetRecord", "StoreSetField", "StoreDelRecord":
		return b.write(w, log, e)
	case "EventEmitted":
		id, tx := b.number(w, log)
		emitted := Event{
			ID: id, System: topicAddress(log, 1), Keys: slices.Concat(log.Topics[2][:], e.bytes(0)), Data: e.bytes(1),
			Origin: Origin{Block: log.BlockNumber, Time: log.BlockTimestamp, Transaction: log.TxHash},
		}
		b.update.Events = append(b.update.Events, InWorld[*Event]{w.Address, &emitted})
		return b.exec(`INSERT INTO _events VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
			id, w.id, tx, int64(log.BlockNumber), int64(log.BlockTimestamp), emitted.System[:], emitted.Keys, emitted.Data)
	}
	if b.next.worlds, ok = b.next.worlds.declare(log, e); !ok {
		return nil
	}
	w = b.next.worlds.at(log.Address)
	if e.name == "ModelRegistered" {
		b.update.Registered = append(b.update.Registered, InWorld[*Model]{w.Address, w.Model(schema.IDName(log.Topics[1]))})
	}
	b.update.Declared = true
	id, _ := b.number(w, log)
	return b.storeDeclaration(id, log)
}

// number gives a log its id, and returns that of its transaction, which is 0 in genesis.
func (b *batch) number(w *World, log *types.Log) (id, tx int64) {
	b.next.Logs++
	id = b.next.Logs
	if log.TxHash == (common.Hash{}) {
		return id, 0
	}
	for _, span := range b.open {
		if span.world == w.id {
			span.last = id
			return id, span.first
		}
	}
	b.open = append(b.open, &txSpan{w.id, id, id})
	return id, id
}

func (b *batch) endTransaction(log *types.Log, call Call) error {
	var to []byte
	if call.To != nil {
		to = call.To[:]
	}
	for _, span := range b.open {
		err := b.exec(`INSERT INTO _transactions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, span.first, span.last, span.world,
			log.TxHash[:], int64(log.BlockNumber), int64(log.BlockTimestamp), call.From[:], to, int64(call.Nonce), call.Data)
		if err != nil {
			return err
		}
	}
	b.open = b.open[:0]
	return nil
}

func (b *batch) write(w *World, log *types.Log, e event) error {
	m, keys := w.Model(schema.IDName(log.Topics[1])), e.bytes(0)
	if m == nil || len(keys) != 32*len(m.keys) || crypto.Keccak256Hash(keys) != log.Topics[2] {
		return nil
	}
	if _, err := abitype.Unpack(m.keys, keys); err != nil {
		return nil //nolint:nilerr // no world emitted this
	}
	ent, err := b.entity(entityKey{w.id, log.Topics[2]}, keys)
	if err != nil {
		return err
	}
	current := ent.slots.of(m.id)
	kind, value := Deleted, []byte(nil)
	if e.name == "StoreDelRecord" {
		if current.Updated == 0 {
			return nil
		}
	} else {
		first, written, ok := m.written(e)
		if !ok {
			return nil
		}
		if kind = Set; e.name == "StoreSetField" {
			kind = FieldSet
		}
		if value, err = b.merge(ent, m, first, written); err != nil {
			return err
		}
	}

	id, tx := b.number(w, log)
	ent.change(id, m.id, value)
	b.update.addModel(m.Name)
	b.touch(ent, tx)
	return b.exec(`INSERT INTO _changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		id, w.id, tx, int64(log.BlockNumber), int64(log.BlockTimestamp), ent.id, m.id, int(kind), value, int64(current.Updated), ent.slots.encode())
}

// touch notes an entity's last change in a transaction, for [Update.Entities].
func (b *batch) touch(e *entity, tx int64) {
	switch {
	case !b.withEntities:
	case e.lastTouch > 0 && b.touches[e.lastTouch-1].tx == tx:
		b.touches[e.lastTouch-1].change = e.updated
	default:
		b.touches = append(b.touches, touch{e.world, tx, e.updated})
		e.lastTouch = len(b.touches)
	}
}

// written returns the values that a log sets, and the number of the first one's field.
func (m *Model) written(e event) (first int, values []abitype.Value, ok bool) {
	if e.name == "StoreSetRecord" {
		values, err := abitype.UnpackLeading(m.fields, e.bytes(1))
		return 0, values, err == nil
	}
	field := e.number(1)
	if !field.IsUint64() || field.Uint64() >= uint64(len(m.fields)) {
		return 0, nil, false
	}
	first = int(field.Uint64())
	values, err := abitype.Unpack(m.fields[first:first+1], e.bytes(2))
	return first, values, err == nil
}

// merge returns an entity's whole record, with some of its fields replaced.
func (b *batch) merge(ent *entity, m *Model, first int, written []abitype.Value) ([]byte, error) {
	if len(written) == len(m.fields) {
		return abitype.Pack(m.fields, written)
	}
	stored, err := b.value(ent, m.id)
	if err != nil {
		return nil, err
	}
	fields, err := m.unpackFields(stored)
	if err != nil {
		return nil, err
	}
	copy(fields[first:], written)
	return abitype.Pack(m.fields, fields)
}
