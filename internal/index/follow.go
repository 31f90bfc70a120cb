package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

const (
	firstSpan = 2000
	maxSpan   = 1 << 40
	// fullBatch is the number of logs at which ranges stop growing.
	fullBatch = 5000
	// calmSteps is how many ranges must succeed after a refusal before a longer one is tried.
	calmSteps = 16
	// gather lets blocks pile up between passes that nobody waits for, so that they share a commit.
	gather               = 20 * time.Millisecond
	firstRetry, maxRetry = 250 * time.Millisecond, 15 * time.Second
)

var errMoved = errors.New("the chain changed while its logs were read")

// follower is the one goroutine that writes.
type follower struct {
	*Index
	span uint64 // the number of blocks to ask for
	calm int
}

func (f *follower) run() {
	var retry time.Duration
	for {
		f.mu.Lock()
		waiters := f.waiters
		f.waiters = nil
		f.mu.Unlock()

		err := f.pass(f.ctx)
		if f.ctx.Err() != nil {
			return
		}
		f.behind.Store(err != nil)
		for _, waiter := range waiters {
			waiter <- err
		}
		pause := gather
		if err = cmp.Or(err, f.buildLookups(f.ctx)); err == nil {
			retry = 0
		} else if f.ctx.Err() == nil {
			f.config.OnError(err)
			retry = min(max(2*retry, firstRetry), maxRetry)
			pause = retry
			signal(f.changed)
		}
		f.rest(pause)
	}
}

// rest returns when a reader waits, or when the pause is over and the chain has changed.
func (f *follower) rest(pause time.Duration) {
	select {
	case <-time.After(pause):
		select {
		case <-f.changed:
		case <-f.demand:
		case <-f.ctx.Done():
		}
	case <-f.demand:
	case <-f.ctx.Done():
	}
}

// pass brings the index up to a head that the chain had after the pass began.
func (f *follower) pass(ctx context.Context) error {
	for moves := 0; ctx.Err() == nil; {
		done, err := f.step(ctx)
		switch {
		case errors.Is(err, errMoved) && moves < 100:
			moves++
		case errors.Is(err, ErrTooWide) && f.span > 0:
			f.calm = calmSteps
		case err != nil:
			f.span = max(f.span, 1)
			return err
		case done:
			return nil
		}
	}
	return ctx.Err()
}

// step rewinds, or applies one range of blocks. It reports whether that reached the head.
func (f *follower) step(ctx context.Context) (done bool, err error) {
	source, at := f.config.Source, f.state.Load().Block
	head, err := source.Head(ctx)
	if err != nil || head == at {
		return true, err
	}
	var logs []*types.Log
	from, fresh := at.Number+1, at.Hash == common.Hash{}
	if fresh {
		if logs, err = source.GenesisLogs(ctx); err != nil {
			return false, err
		}
		if from = f.config.FromBlock; len(logs) > 0 {
			from = max(from, logs[0].BlockNumber)
		}
		if from > head.Number {
			return true, nil
		}
	}
	to := head
	if head.Number >= from && head.Number-from >= f.span {
		f.behind.Store(true)
		to.Number = from + f.span - 1
		if to.Hash, err = source.Hash(ctx, to.Number); err != nil {
			return false, err
		}
	}
	// This check and the logs lie between two sightings of the block `to`, so both are of its chain.
	if !fresh {
		if stays, err := f.onChain(ctx, at); err != nil {
			return false, err
		} else if !stays {
			return false, f.rewind(ctx, head.Number)
		}
		if head.Number < from {
			return false, errMoved
		}
	}
	mined, calls, err := f.fetch(ctx, from, to)
	if stays, err := f.onChain(ctx, to); err != nil || !stays {
		return false, cmp.Or(err, errMoved)
	}
	if len(logs) > 0 { // a reset may have replaced the first block
		if stays, err := f.onChain(ctx, Block{logs[0].BlockNumber, logs[0].BlockHash}); err != nil || !stays {
			return false, cmp.Or(err, errMoved)
		}
	}
	if errors.Is(err, ErrTooWide) {
		f.span = (to.Number - from + 1) / 2
	}
	if err != nil {
		return false, fmt.Errorf("reading blocks %d to %d: %w", from, to.Number, err)
	}
	if f.calm > 0 {
		f.calm--
	} else if to != head && len(mined) < fullBatch {
		f.span = min(2*f.span, maxSpan)
	}
	return to == head, f.commit(head.Number, func(b *batch) error { return b.advance(append(logs, mined...), calls, to) })
}

func (f *follower) onChain(ctx context.Context, block Block) (bool, error) {
	hash, err := f.config.Source.Hash(ctx, block.Number)
	return hash == block.Hash && hash != common.Hash{}, err
}

func (f *follower) fetch(ctx context.Context, from uint64, to Block) ([]*types.Log, map[common.Hash]Call, error) {
	logs, err := f.config.Source.Logs(ctx, from, to, worldEvents().topics)
	if err != nil || len(logs) == 0 {
		return nil, nil, err
	}
	hashes := make([]common.Hash, len(logs))
	for i, log := range logs {
		hashes[i] = log.TxHash
	}
	hashes = slices.Compact(hashes)
	list, err := f.config.Source.Calls(ctx, hashes)
	if err != nil {
		return nil, nil, err
	}
	calls := make(map[common.Hash]Call, len(list))
	for i, call := range list {
		calls[hashes[i]] = call
	}
	return logs, calls, nil
}

// rewind returns to the last known block that is still on the chain, by bisection.
func (f *follower) rewind(ctx context.Context, head uint64) error {
	var kept Status
	for low, high := int64(0), int64(f.state.Load().Block.Number); low <= high; {
		middle := low + (high-low)/2
		known, err := f.db.writer.statusAt(middle)
		if err != nil {
			return err
		}
		stays := true
		if known.Block.Hash != (common.Hash{}) && known.Block != kept.Block {
			if stays, err = f.onChain(ctx, known.Block); err != nil {
				return err
			}
		}
		if stays {
			kept, low = known, middle+1
		} else {
			high = int64(known.Block.Number) - 1
		}
	}
	return f.commit(head, func(b *batch) error { return b.rewind(kept) })
}

// commit runs one transaction, and then tells readers and subscribers of it.
func (f *follower) commit(head uint64, work func(*batch) error) error {
	c := f.db.writer
	b := newBatch(c, f.state.Load(), f.feed.listeners())
	b.next.Head = head
	err := c.exec("BEGIN IMMEDIATE")
	if err == nil {
		err = work(b)
	}
	if err == nil {
		f.committing.Lock()
		if err = c.exec("COMMIT"); err == nil {
			f.state.Store(&b.next)
		}
		f.committing.Unlock()
	}
	if err != nil {
		_ = c.exec("ROLLBACK") // after some errors SQLite has done so already
		return fmt.Errorf("writing the index: %w", err)
	}
	if b.update.Rewound || b.next.Logs > b.old.Logs {
		f.feed.send(b.update, b.listeners, f.config.Limits.SubscriberQueue)
	}
	f.config.OnProgress(Progress{b.next.Status, b.update.Rewound})
	return nil
}
