package archive

import (
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/kv"
)

// flushEntries is how many entries a Writer gathers for one write.
const flushEntries = 64

// Writer adds blocks to a chain. An archive has one at a time, so the caller must soon call Finish.
type Writer struct {
	base    Chain
	added   Span   // Number is set by the first block
	lease   *lease // on all that follows added.Position
	last    common.Hash
	waiting []waitingEntry // the last may still get repeats
	err     error
}

type waitingEntry struct {
	entry
	position     uint64
	fingerprints []byte
}

// Extend returns a Writer for the blocks that follow the chain's.
func (c Chain) Extend() *Writer {
	a := c.archive
	a.writing.Lock()
	w := &Writer{base: c, added: Span{Position: a.next}}
	w.lease = a.sweeper.newLease([]Span{{Position: a.next, Count: lastPosition - a.next}})
	if a.store.Load() == nil {
		var store *kv.Store
		if store, w.err = a.open(); w.err != nil {
			w.err = fmt.Errorf("cannot make a temporary store for old blocks: %w", w.err)
		}
		a.openError.Store(new(w.err))
		a.store.Store(store)
	}
	return w
}

// Add adds the next block. The first must have a body. After a failure, Add and Finish return it again.
func (w *Writer) Add(b format.Block) error {
	if w.err != nil {
		return w.err
	}
	if w.added.Count == 0 {
		w.added.Number = b.Body.Header.Number.Uint64()
	}
	if b.Body == nil {
		run := &w.waiting[len(w.waiting)-1]
		if len(run.Times) < maxRepeats {
			run.Times, run.fingerprints = append(run.Times, b.Time), append(run.fingerprints, b.Hash[:fingerprintBytes]...)
		} else {
			b.Body = format.RepeatBody(run.Body, w.last, w.added.endNumber(), b.Time)
		}
	}
	if b.Body != nil {
		if len(w.waiting) == flushEntries {
			w.flush()
		}
		w.waiting = append(w.waiting, waitingEntry{entry: entry{Hash: b.Hash, Body: b.Body}, position: w.added.endPosition()})
	}
	w.last = b.Hash
	w.added.Count++
	return w.err
}

func (w *Writer) flush() {
	if w.err != nil {
		return
	}
	w.err = w.base.archive.store.Load().WriteUnsynced(func(b kv.Batch) (err error) {
		for _, e := range w.waiting {
			encoded, encodeErr := rlp.EncodeToBytes(&e.entry)
			b.Set(kindEntry, appendPosition(nil, e.position), encoded)
			b.Put(kindRepeats, appendPosition(nil, e.position), e.fingerprints)
			err = errors.Join(err, encodeErr, e.derive(e.position, b.Set))
		}
		return err
	})
	w.waiting = w.waiting[:0]
}

// Finish returns the chain with the blocks added. They are synced by the store's next Write.
func (w *Writer) Finish() (Chain, error) {
	a := w.base.archive
	defer a.writing.Unlock()
	defer runtime.KeepAlive(w.lease) // until the new chain has a lease of its own
	defer a.sweeper.end(w.lease.id)
	w.flush()
	a.next = w.added.endPosition()
	a.sweeper.stored(w.added.Position, a.next)
	if w.err != nil || w.added.Count == 0 {
		return w.base, w.err
	}
	spans := slices.Clone(w.base.spans)
	if last := len(spans) - 1; last >= 0 && spans[last].endPosition() == w.added.Position {
		spans[last].Count += w.added.Count
	} else {
		spans = append(spans, w.added)
	}
	return a.chainOf(spans), nil
}

// derive gives set all that is stored for an entry beside itself and its fingerprints. It serves both to write and
// to delete those, so neither can miss one.
func (e *entry) derive(position uint64, set func(kind byte, key, value []byte)) error {
	index := func(term Term) { set(kindIndex, appendPosition(term[:], position), nil) }
	index(BlockTerm(e.Hash))
	logs := blockLogs{Hash: e.Hash, Time: e.Body.Header.Time}
	for _, mined := range e.Body.Txs {
		tx := new(types.Transaction)
		if err := tx.UnmarshalBinary(mined.Tx.Raw); err != nil {
			return fmt.Errorf("block %d: %w", e.Body.Header.Number, err)
		}
		hash := tx.Hash()
		if mined.Tx.Hash != nil {
			hash = *mined.Tx.Hash
		}
		index(TxTerm(hash))
		index(NonceTerm(mined.Tx.From, tx.Nonce()))
		for _, blob := range tx.BlobHashes() {
			index(BlobTerm(blob))
		}
		logs.Txs = append(logs.Txs, txLogs{hash, mined.Logs})
	}
	if len(logs.Txs) > 0 {
		encoded, err := rlp.EncodeToBytes(&logs)
		if err != nil {
			return err
		}
		set(kindLogs, appendPosition(nil, position), encoded)
		for term := range logs.terms() {
			index(term)
		}
	}
	deriveState(e.Body.Undo, position, set)
	return nil
}
