// Package archive keeps a chain's older blocks on disk, with indexes for their hashes, transactions, logs and old state.
//
// Blocks are only ever added. Each gets a position, a number that no other block has had, and all that is stored about
// it is keyed by that. A Chain is an immutable list of the positions that its blocks are at:
//
//	position   0  1  2  3  4  5  6  7
//	block      0  1  2  3  4  3' 4' 5'
//	           [------------]             a chain, as a snapshot still holds it
//	           [------]       [------]    the chain after a revert to block 2
//
// So a revert changes nothing on disk, and a reader may keep a Chain for as long as it likes. Blocks that no Chain in
// memory leads to any more are deleted in the background.
//
// Everything here is safe for concurrent use. A read that fails returns an error, and never "not found".
package archive

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/kv"
)

// The kinds of entry. They are capitals, as the node's own in the same store are not.
const (
	kindEntry   = 'B' // by position: an entry, which is a block and its repeats
	kindRepeats = 'R' // by the entry's position: the first bytes of each repeat's hash
	kindLogs    = 'L' // by position, for each block with transactions: its blockLogs
	kindIndex   = 'I' // by term and position: nothing
	kindState   = 'S' // by part of the state, position and step: the value that the step replaced
)

// Archive is the blocks on one disk.
type Archive struct {
	open      func() (*kv.Store, error)
	store     atomic.Pointer[kv.Store] // nil until the first block comes
	openError atomic.Pointer[error]    // of the last try to open it
	owned     bool                     // Close closes the store

	writing sync.Mutex // held from a Writer's start to its end
	next    uint64     // the first position that is free; under writing

	repeats *lru.Cache[uint64, []common.Hash] // the hashes of an entry's blocks, which take long to work out
	hashes  *lru.Cache[uint64, common.Hash]   // by position, as BLOCKHASH may ask for the same few without end
	sweeper *sweeper
}

func newArchive() *Archive {
	a := &Archive{repeats: lru.NewCache[uint64, []common.Hash](16), hashes: lru.NewCache[uint64, common.Hash](params.HistoryServeWindow)}
	a.sweeper = newSweeper(a)
	return a
}

// Lazy returns an empty archive, which calls open when its first block comes, and closes that store in the end.
func Lazy(open func() (*kv.Store, error)) *Archive {
	a := newArchive()
	a.open, a.owned = open, true
	return a
}

// Open returns the archive in a store that stays the caller's, and its chain whose spans were saved. All other blocks in
// it will be deleted.
func Open(store *kv.Store, saved []Span) (*Archive, Chain, error) {
	a := newArchive()
	a.store.Store(store)
	position, last, err := a.entryBefore(lastPosition)
	if err != nil {
		return nil, Chain{}, err
	}
	if last != nil {
		a.next = position + last.count()
	}
	for i, span := range saved {
		follows := i == 0 || span.Number == saved[i-1].endNumber() && span.Position >= saved[i-1].endPosition()
		if !follows || span.Count == 0 || span.Count > a.next || span.Position > a.next-span.Count {
			return nil, Chain{}, errors.New("the archive lacks some of the chain's blocks")
		}
	}
	chain := a.chainOf(saved)
	a.sweeper.stored(0, a.next)
	return a, chain, nil
}

// Empty returns the chain with no blocks.
func (a *Archive) Empty() Chain { return Chain{archive: a} }

// Err says why the archive takes no more blocks, or is nil.
func (a *Archive) Err() error {
	if store := a.store.Load(); store != nil {
		return store.Err()
	}
	if err := a.openError.Load(); err != nil {
		return *err
	}
	return nil
}

// Close waits for the Writer at work, if there is one. Later reads fail once the store is closed.
func (a *Archive) Close() error {
	a.writing.Lock()
	defer a.writing.Unlock()
	a.sweeper.stop()
	a.open = func() (*kv.Store, error) { return nil, kv.ErrClosed }
	if store := a.store.Load(); store != nil && a.owned {
		return store.Close()
	}
	return nil
}

// read is kv.Store.Read, unless ctx has ended. The archive must hold a block.
func (a *Archive) read(ctx context.Context, kind byte, use func(*kv.Iterator) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return a.store.Load().Read(kind, use)
}
