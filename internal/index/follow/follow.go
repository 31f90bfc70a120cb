// Package follow reads a chain's logs in order, and misses none: not when the chain reorganises, and not when a
// provider answers from replicas that lag. The index and the events command are both built on it.
//
// Nothing here is safe for concurrent use.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

const (
	firstSpan = 2000
	maxSpan   = 1 << 40
	// fullBatch is the number of logs at which ranges stop growing.
	fullBatch = 5000
	// holdSteps is how many ranges must succeed after a refusal before a longer one is tried.
	holdSteps = 16
	// maxMoves bounds the steps in a row that a changing chain may spoil.
	maxMoves = 100
)

// Follower passes the logs of a source to a sink.
type Follower struct {
	Source Source
	Sink   Sink
	// Topics are the first topics of the logs that the sink wants. With none, it gets all.
	Topics []common.Hash
	// From is the first block to read, and Until the last, unless it is nil.
	From  uint64
	Until *uint64
	// OnFar, unless it is nil, hears that the head is more than one range away.
	OnFar func()

	span uint64 // the number of blocks to ask for
	hold int    // the ranges that must still succeed before span grows
}

// CatchUp returns once the sink has every block that was mined before the call.
func (f *Follower) CatchUp(ctx context.Context) error {
	f.span = cmp.Or(f.span, firstSpan)
	for moves := 0; ctx.Err() == nil; {
		done, err := f.step(ctx)
		switch {
		case errors.Is(err, ErrMoved) && moves < maxMoves:
			moves++
		case errors.Is(err, ErrTooWide) && f.span > 0:
			f.hold = holdSteps
		case err != nil:
			f.span = max(f.span, 1)
			return err
		case done:
			return nil
		default:
			moves = 0
		}
	}
	return ctx.Err()
}

// step rewinds, or passes on one range of blocks. It reports whether that was the last.
func (f *Follower) step(ctx context.Context) (done bool, err error) {
	at, err := f.Sink.Known(ctx, math.MaxInt64)
	if err != nil {
		return false, err
	}
	head, err := f.Source.Head(ctx)
	if err != nil || head == at {
		return true, err
	}
	var genesis []*types.Log
	blocks := Range{From: at.Number + 1, To: head, Parent: at.Hash, Head: head.Number}
	if at == (Block{}) {
		if genesis, err = f.Source.GenesisLogs(ctx); err != nil {
			return false, err
		}
		if blocks.From = f.From; len(genesis) > 0 {
			blocks.From = max(f.From, genesis[0].BlockNumber)
		}
	}
	if done, err = f.shorten(ctx, &blocks); err != nil {
		return false, err
	}
	// The hash of the range's end is read before this check and again after the logs. If it is the same, both saw one chain.
	if at != (Block{}) {
		if stays, err := f.onChain(ctx, at); err != nil {
			return false, err
		} else if !stays {
			return false, f.rewind(ctx, at, head.Number)
		}
	}
	if blocks.To.Number < blocks.From {
		return true, nil
	}
	logs, err := f.read(ctx, blocks, genesis)
	if err != nil {
		return false, err
	}
	if f.hold > 0 {
		f.hold--
	} else if !done && len(logs) < fullBatch {
		f.span = min(2*f.span, maxSpan)
	}
	if len(logs) > 4*fullBatch {
		f.span = max((blocks.To.Number-blocks.From+1)/2, 1)
	}
	return done, f.Sink.Advance(ctx, at, blocks.To, head.Number, append(genesis, logs...))
}

// shorten cuts a range that ends at the head down to what one step reads, and reports whether no more is wanted.
func (f *Follower) shorten(ctx context.Context, blocks *Range) (last bool, err error) {
	end := blocks.Head
	if f.Until != nil {
		end = min(end, *f.Until)
	}
	if last = end < blocks.From || end-blocks.From < f.span; !last {
		if end = blocks.From + f.span - 1; f.OnFar != nil {
			f.OnFar()
		}
	}
	if end != blocks.Head {
		blocks.To.Number = end
		blocks.To.Hash, err = f.Source.Hash(ctx, end)
	}
	return last, err
}

// read returns the logs of a range, if the chain stood still meanwhile.
func (f *Follower) read(ctx context.Context, blocks Range, genesis []*types.Log) ([]*types.Log, error) {
	logs, err := f.Source.Logs(ctx, blocks, f.Topics)
	ends := []Block{blocks.To}
	if len(genesis) > 0 { // a reset may have replaced the first block
		ends = append(ends, Block{genesis[0].BlockNumber, genesis[0].BlockHash})
	}
	for _, end := range ends {
		if stays, err := f.onChain(ctx, end); err != nil || !stays {
			return nil, cmp.Or(err, ErrMoved)
		}
	}
	if errors.Is(err, ErrTooWide) {
		f.span = (blocks.To.Number - blocks.From + 1) / 2
	}
	if err != nil {
		return nil, fmt.Errorf("reading blocks %d to %d: %w", blocks.From, blocks.To.Number, err)
	}
	return logs, nil
}

func (f *Follower) onChain(ctx context.Context, block Block) (bool, error) {
	hash, err := f.Source.Hash(ctx, block.Number)
	return hash == block.Hash && hash != common.Hash{}, err
}

// rewind returns to the last known block that is still on the chain, by bisection.
func (f *Follower) rewind(ctx context.Context, at Block, head uint64) error {
	var kept Block
	for low, high := int64(0), int64(at.Number); low <= high; {
		middle := low + (high-low)/2
		known, err := f.Sink.Known(ctx, uint64(middle))
		if err != nil {
			return err
		}
		stays := true
		if known != (Block{}) && known != kept {
			if stays, err = f.onChain(ctx, known); err != nil {
				return err
			}
		}
		if stays {
			kept, low = known, middle+1
		} else {
			high = int64(known.Number) - 1
		}
	}
	if kept == at { // only one replica was on another branch
		return ErrMoved
	}
	return f.Sink.Rewind(ctx, kept, head)
}
