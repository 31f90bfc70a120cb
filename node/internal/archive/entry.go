package archive

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/kv"
)

const (
	// maxRepeats bounds the headers that must be hashed to read one empty block.
	maxRepeats = 511
	// fingerprintBytes of each repeat's hash are kept, to find it by that hash.
	fingerprintBytes = 4
)

// entry is a block and the empty blocks that repeat it. Those take little more than their times, as their headers
// and hashes can be worked out again.
type entry struct {
	Hash  common.Hash
	Body  *format.Body
	Times []uint64 // of the repeats
}

func (e *entry) count() uint64 { return 1 + uint64(len(e.Times)) }

// entryBefore returns the last entry that begins before a position, or nil.
func (a *Archive) entryBefore(end uint64) (position uint64, e *entry, err error) {
	err = a.store.Load().Read(kindEntry, func(it *kv.Iterator) error {
		if !it.Before(appendPosition(nil, end)) {
			return nil
		}
		position, e = positionIn(it.Key()), new(entry)
		return damaged(rlp.DecodeBytes(it.Value(), e))
	})
	return position, e, err
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the archive is damaged: %w", cause)
}

// entryOf returns the entry that holds one of the chain's blocks, where that begins, and the block's index in it.
func (c Chain) entryOf(ctx context.Context, number uint64) (e *entry, position, index uint64, err error) {
	defer runtime.KeepAlive(c.lease)
	if ctx.Err() != nil {
		return nil, 0, 0, context.Cause(ctx)
	}
	own := c.Position(number)
	if position, e, err = c.archive.entryBefore(own + 1); err != nil {
		return nil, 0, 0, err
	}
	if index = own - position; e == nil || index >= e.count() || e.Body.Header.Number.Uint64()+index != number {
		return nil, 0, 0, damaged(fmt.Errorf("block %d is missing", number))
	}
	return e, position, index, nil
}

// hashesOf returns the hashes of an entry's blocks.
func (a *Archive) hashesOf(e *entry, position uint64) []common.Hash {
	hashes, known := a.repeats.Get(position)
	if !known {
		hashes = append(make([]common.Hash, 0, e.count()), e.Hash)
		for i, time := range e.Times {
			hashes = append(hashes, format.RepeatHeader(e.Body.Header, hashes[i], e.Body.Header.Number.Uint64()+uint64(i)+1, time).Hash())
		}
		if len(e.Times) > 0 {
			a.repeats.Add(position, hashes)
		}
	}
	return hashes
}

// Block returns one of the chain's blocks. It always has a body.
func (c Chain) Block(ctx context.Context, number uint64) (format.Block, error) {
	e, position, i, err := c.entryOf(ctx, number)
	if err != nil {
		return format.Block{}, err
	}
	if i == 0 {
		return format.Block{Hash: e.Hash, Time: e.Body.Header.Time, Body: e.Body}, nil
	}
	hashes, time := c.archive.hashesOf(e, position), e.Times[i-1]
	return format.Block{Hash: hashes[i], Time: time, Body: format.RepeatBody(e.Body, hashes[i-1], number, time)}, nil
}

// Hash returns the hash of one of the chain's blocks.
func (c Chain) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	if hash, known := c.archive.hashes.Get(c.Position(number)); known {
		return hash, nil
	}
	b, err := c.Block(ctx, number)
	if err == nil {
		c.archive.hashes.Add(c.Position(number), b.Hash)
	}
	return b.Hash, err
}

// Blocks gives visit the chain's blocks from a height on, until it fails. Repeats come without a body, but for a first one.
func (c Chain) Blocks(ctx context.Context, from uint64, visit func(number uint64, b format.Block) error) error {
	for number := from; c.Has(number); {
		e, position, i, err := c.entryOf(ctx, number)
		if err != nil {
			return err
		}
		hashes := c.archive.hashesOf(e, position)
		for ; err == nil && i < e.count() && c.Position(number) == position+i; i, number = i+1, number+1 {
			b := format.Block{Hash: e.Hash, Time: e.Body.Header.Time, Body: e.Body}
			if i > 0 {
				b = format.Block{Hash: hashes[i], Time: e.Times[i-1]}
			}
			if b.Body == nil && number == from {
				b, err = c.Block(ctx, number)
			}
			if err == nil {
				err = visit(number, b)
			}
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}
