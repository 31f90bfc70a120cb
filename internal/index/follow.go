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

	"github.com/tatami/tatami/internal/index/indexdb"
)

const (
	firstSpan = 2000
	maxSpan   = 1 << 40
	// fullBatch is the number of logs at which ranges stop growing.
	fullBatch = 5000
	// holdSteps is how many ranges must succeed after a refusal before a longer one is tried.
	holdSteps = 16
	// gather lets blocks pile up between passes that nobody waits for, so that they share a commit.
	gather               = 20 * time.Millisecond
	firstRetry, maxRetry = 250 * time.Millisecond, 15 * time.Second
)

var errMoved = errors.New("the chain changed while its logs were read")

// follower is the one goroutine that writes.
type follower struct {
	*Index
	span uint64 // the number of blocks to ask for
	hold int    // the ranges that must still succeed before span grows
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
		if err = cmp.Or(err, f.db.BuildIndexes(f.ctx)); err == nil {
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

// pass catches up with the chain: afterwards the index has every block that was mined before the call.
func (f *follower) pass(ctx context.Context) error {
	for moves := 0; ctx.Err() == nil; {
		done, err := f.step(ctx)
		switch {
		case errors.Is(err, errMoved) && moves < 100:
			moves++
		case errors.Is(err, ErrTooWide) && f.span > 0:
			f.hold = holdSteps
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
	source, at := f.config.Source, f.db.Status().Block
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
	// The hash of `to` is read before this check and again after the logs. If it is the same, both saw one chain.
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
		if stays, err := f.onChain(ctx, indexdb.Block{Number: logs[0].BlockNumber, Hash: logs[0].BlockHash}); err != nil || !stays {
			return false, cmp.Or(err, errMoved)
		}
	}
	if errors.Is(err, ErrTooWide) {
		f.span = (to.Number - from + 1) / 2
	}
	if err != nil {
		return false, fmt.Errorf("reading blocks %d to %d: %w", from, to.Number, err)
	}
	if f.hold > 0 {
		f.hold--
	} else if to != head && len(mined) < fullBatch {
		f.span = min(2*f.span, maxSpan)
	}
	return to == head, f.commit(func(withEntities bool) (*indexdb.Update, error) {
		return f.db.Advance(append(logs, mined...), calls, to, head.Number, withEntities)
	})
}

func (f *follower) onChain(ctx context.Context, block indexdb.Block) (bool, error) {
	hash, err := f.config.Source.Hash(ctx, block.Number)
	return hash == block.Hash && hash != common.Hash{}, err
}

func (f *follower) fetch(ctx context.Context, from uint64, to indexdb.Block) ([]*types.Log, map[common.Hash]indexdb.Call, error) {
	logs, err := f.config.Source.Logs(ctx, from, to, indexdb.Topics())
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
	calls := make(map[common.Hash]indexdb.Call, len(list))
	for i, call := range list {
		calls[hashes[i]] = call
	}
	return logs, calls, nil
}

// rewind returns to the last known block that is still on the chain, by bisection.
func (f *follower) rewind(ctx context.Context, head uint64) error {
	var kept indexdb.Status
	for low, high := int64(0), int64(f.db.Status().Block.Number); low <= high; {
		middle := low + (high-low)/2
		known, err := f.db.StatusAt(middle)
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
	return f.commit(func(withEntities bool) (*indexdb.Update, error) { return f.db.Rewind(kept, head, withEntities) })
}

// commit runs one write, and then tells subscribers of it. They are fixed before it starts, since the write loads the
// changed entities only if someone will hear of them.
func (f *follower) commit(write func(withEntities bool) (*indexdb.Update, error)) error {
	listeners, before := f.feed.listeners(), f.db.Status()
	update, err := write(len(listeners) > 0)
	if err != nil {
		return err
	}
	after := f.db.Status()
	if update.Rewound || after.Logs > before.Logs {
		f.feed.send(update, listeners, f.config.Limits.SubscriberQueue)
	}
	f.config.OnProgress(Progress{after, update.Rewound})
	return nil
}
