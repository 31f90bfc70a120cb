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

// The fixed tables that batches put rows in.
var (
	blocksTable       = newTable("_blocks", "number hash last busy")
	declarationsTable = newTable("_declarations", "id block address topics data")
	transactionsTable = newTable("_transactions", "id last world hash block time sender recipient nonce calldata")
	eventsTable       = newTable("_events", "id world tx block time system keys data")
	changesTable      = newTable("_changes", "id world tx block time entity model kind value previous slots")
	entitiesTable     = newTable("_entities", "id world hash keys updated live")
)

// batch is one transaction of the writer. It reads what it needs at its start and writes at its end, a table at a time,
// so that the number of statements does not grow with the number of logs.
type batch struct {
	*conn
	old  *state
	next state

	entities map[entityKey]*entity
	touched  []*entity // those that it has changed
	open     []*txSpan // of the current transaction, one for each world
	tables   []*pendingRows
}

type txSpan struct {
	world       int
	first, last int64
}

// pendingRows is what a batch will do to one table.
type pendingRows struct {
	*table
	removed, replaced []any // ids
	rows              [][]any
}

func newBatch(c *conn, old *state) *batch {
	return &batch{conn: c, old: old, next: *old, entities: map[entityKey]*entity{}}
}

func (b *batch) pending(t *table) *pendingRows {
	i := slices.IndexFunc(b.tables, func(p *pendingRows) bool { return p.table == t })
	if i < 0 {
		i, b.tables = len(b.tables), append(b.tables, &pendingRows{table: t})
	}
	return b.tables[i]
}

// add notes a row, and whether it takes the place of one with its id.
func (b *batch) add(t *table, replaces bool, row ...any) {
	p := b.pending(t)
	if p.rows = append(p.rows, row); replaces {
		p.replaced = append(p.replaced, row[0])
	}
}

// advance applies the logs of the blocks up to and including to.
func (b *batch) advance(logs []*types.Log, calls map[common.Hash]Call, to Block) error {
	// The last block is forgotten unless it has logs (the column busy), or lies before a checkpoint.
	err := b.exec(`DELETE FROM _blocks WHERE number = ? AND busy = 0 AND number >= ?`, int64(b.old.Block.Number), int64(to.Number-to.Number%checkpointEvery))
	if err != nil {
		return err
	}
	changes := make([]*schema.Change, len(logs))
	for i, log := range logs {
		if len(log.Topics) > 0 && schema.IsChange(log.Topics[0]) {
			if change, err := schema.ParseChange(log.Topics, log.Data); err == nil {
				changes[i] = &change
			}
		}
	}
	if err := b.loadEntities(changes); err != nil {
		return err
	}
	for i, log := range logs {
		if changes[i] == nil {
			b.apply(log)
		} else if err := b.change(log, *changes[i]); err != nil {
			return err
		}
		last := i == len(logs)-1
		if last || logs[i+1].TxHash != log.TxHash || logs[i+1].BlockNumber != log.BlockNumber {
			b.endTransaction(log, calls[log.TxHash])
		}
		if last || logs[i+1].BlockNumber != log.BlockNumber {
			b.add(blocksTable, false, int64(log.BlockNumber), log.BlockHash[:], b.next.Logs, int64(1))
		}
	}
	if len(logs) == 0 || logs[len(logs)-1].BlockNumber != to.Number {
		b.add(blocksTable, false, int64(to.Number), to.Hash[:], b.next.Logs, int64(0))
	}
	b.next.Block = to
	if err := b.reshapeTables(); err != nil {
		return err
	}
	return b.flush()
}

// apply takes a log that is not a change to a record.
func (b *batch) apply(log *types.Log) {
	e, ok := decodeEvent(log)
	w := b.next.worlds.at(log.Address)
	if !ok || w == nil && e.name != "WorldSpawned" {
		return
	}
	if e.name == "EventEmitted" {
		id, tx := b.number(w, log)
		b.add(eventsTable, false, id, int64(w.id), tx, int64(log.BlockNumber), int64(log.BlockTimestamp),
			log.Topics[1][12:], slices.Concat(log.Topics[2][:], e.bytes(0)), e.bytes(1))
		return
	}
	if b.next.worlds, ok = b.next.worlds.declare(log, e); !ok {
		return
	}
	var topics []byte
	for _, topic := range log.Topics {
		topics = append(topics, topic[:]...)
	}
	b.next.declared, _ = b.number(b.next.worlds.at(log.Address), log)
	b.add(declarationsTable, false, b.next.declared, int64(log.BlockNumber), log.Address[:], topics, log.Data)
}

// number gives a log its id, and returns that of its transaction, which is 0 if it has none.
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

func (b *batch) endTransaction(log *types.Log, call Call) {
	var to any
	if call.To != nil {
		to = call.To[:]
	}
	for _, span := range b.open {
		b.add(transactionsTable, false, span.first, span.last, int64(span.world),
			log.TxHash[:], int64(log.BlockNumber), int64(log.BlockTimestamp), call.From[:], to, int64(call.Nonce), call.Data)
	}
	b.open = b.open[:0]
}

// change applies a change to a record, unless no world could have logged it.
func (b *batch) change(log *types.Log, c schema.Change) error {
	w := b.next.worlds.at(log.Address)
	if w == nil {
		return nil
	}
	m := w.Model(c.Model)
	if m == nil || !m.fits(c.Keys) || crypto.Keccak256Hash(c.Keys) != c.Entity {
		return nil
	}
	e := b.entity(entityKey{w.id, c.Entity}, c.Keys)
	previous := int64(e.slots.of(m.id).Updated)
	if c.Op == schema.DeleteRecord && previous == 0 {
		return nil
	}
	before := new(contents)
	if previous != 0 && !m.replacedBy(c) {
		var err error
		if before, err = b.contents(e, m); err != nil {
			return err
		}
	}
	after, kind, value, err := before.after(m, c, b.next.Logs+1)
	if err != nil {
		return nil //nolint:nilerr // no world emitted this
	}
	id, tx := b.number(w, log)
	if !e.changed {
		e.changed, b.touched = true, append(b.touched, e)
	}
	e.change(id, m.id, after)
	b.add(changesTable, false, id, int64(w.id), tx, int64(log.BlockNumber), int64(log.BlockTimestamp),
		e.id, int64(m.id), int64(kind), value, previous, e.slots.encode())
	return nil
}

// fits reports whether packed keys are those of a record of the model.
func (m *Model) fits(keys []byte) bool {
	if len(keys) != 32*len(m.keys) {
		return false
	}
	_, err := abitype.Unpack(m.keys, keys)
	return err == nil
}

// flush brings the models' tables and the entities in line with the history, and writes all that is pending.
func (b *batch) flush() error {
	for _, e := range b.touched {
		if e.world > len(b.next.worlds) {
			continue
		}
		if err := b.flushEntity(e, b.next.worlds[e.world-1].Models); err != nil {
			return err
		}
	}
	for _, p := range b.tables {
		for ids := range slices.Chunk(p.removed, b.traits.listSize) {
			chosen := b.oneOf(p.columns[0], ids)
			if err := b.exec("DELETE FROM "+p.name+" WHERE "+chosen.sql, chosen.args...); err != nil {
				return err
			}
		}
		if len(p.rows) == 0 {
			continue
		}
		if err := b.put(b.conn, p.table, p.replaced, p.rows); err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) flushEntity(e *entity, models []*Model) error {
	for _, old := range e.stored {
		if model := int(old.Model); model < len(models) && e.slots.of(model).Created != old.Created {
			p := b.pending(models[model].table)
			p.removed = append(p.removed, int64(old.Created))
		}
	}
	for _, s := range e.slots {
		m := models[s.Model]
		if old := e.stored.of(m.id); s != old {
			held, err := b.contents(e, m)
			if err != nil {
				return err
			}
			cells, err := m.cells(e.keys, held.fields)
			if err != nil {
				return err
			}
			b.add(m.table, old.Created == s.Created, append([]any{int64(s.Created), int64(s.Updated)}, b.engine.row(m, cells)...)...)
		}
	}
	if e.updated != 0 {
		b.add(entitiesTable, e.id <= b.old.Logs, e.id, int64(e.world), e.hash[:], e.keys, e.updated, int64(min(len(e.slots), 1)))
	}
	return nil
}

// reshapeTables takes the models' tables from the old catalog to the next. A batch only advances or only rewinds,
// so a model that is in both has one version that extends the other.
func (b *batch) reshapeTables() error {
	if b.next.declared == b.old.declared {
		return nil
	}
	var pairs [][2]*Model
	excluded := false
	for w := range max(len(b.old.worlds), len(b.next.worlds)) {
		for i := 0; ; i++ {
			old, next := b.old.worlds.model(w, i), b.next.worlds.model(w, i)
			if old == nil && next == nil {
				break
			}
			if old == nil || next == nil || len(old.columns) != len(next.columns) {
				pairs, excluded = append(pairs, [2]*Model{old, next}), excluded || old != nil
			}
		}
	}
	if excluded {
		if err := b.script(b.traits.excludeReaders); err != nil {
			return err
		}
	}
	for _, pair := range pairs {
		if err := b.reshape(b.conn, pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}
