package index

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/internal/index/indexdb"
)

const (
	// gather lets blocks pile up between passes that nobody waits for, so that they share a commit.
	gather               = 20 * time.Millisecond
	firstRetry, maxRetry = 250 * time.Millisecond, 15 * time.Second
	// resignAfter is the pause between failures at which a writer lets another process try.
	resignAfter = 2 * time.Second
)

// writer is the one goroutine that brings the database up to date, or has the process that leads do so.
type writer struct {
	*Index
	follower follow.Follower
	leading  *bool // as OnRole last heard
	led      bool  // in the last pass
	rewinds  int
	version  int // of a Selective source
	checked  editCheck
}

func newWriter(x *Index) *writer {
	w := &writer{Index: x}
	w.follower = follow.Follower{
		Source: x.config.Source, Sink: w, Topics: indexdb.Topics(), From: x.config.FromBlock,
		OnFar: func() { x.behind.Store(true) },
	}
	if source, ok := x.config.Source.(Editable); ok && x.db.Status().Block != (follow.Block{}) {
		_, loads := source.Edits()
		w.checked.loads = min(loads, 1) // the chain was stored with this index, unless it has been loaded again since
	}
	return w
}

func (w *writer) run() {
	var retry time.Duration
	for {
		w.mu.Lock()
		waiters := w.waiters
		w.waiters = nil
		w.mu.Unlock()

		err := w.pass(w.ctx, len(waiters) > 0)
		if w.ctx.Err() != nil {
			return
		}
		w.mu.Lock()
		w.behind.Store(err != nil)
		for _, waiter := range waiters {
			waiter <- err
		}
		w.mu.Unlock()
		if errors.Is(err, errLeaderBehind) { // the leader tells of its own failures
			err = nil
		}
		pause := gather
		if err = cmp.Or(err, w.db.Tune(w.ctx)); err == nil {
			retry = 0
		} else if w.ctx.Err() == nil {
			w.fail(err)
			if retry = min(max(2*retry, firstRetry), maxRetry); retry >= resignAfter && w.led {
				w.abstainsUntil.Store(new(time.Now().Add(retry)))
				w.db.Resign()
			}
			pause = retry
			signal(w.changed)
		}
		w.rest(pause)
	}
}

// rest returns when a reader waits, or when the pause is over and the chain has changed.
func (w *writer) rest(pause time.Duration) {
	select {
	case <-time.After(pause):
		select {
		case <-w.changed:
		case <-w.demand:
		case <-w.ctx.Done():
		}
	case <-w.demand:
	case <-w.ctx.Done():
	}
}

// pass returns once the database has every block that was mined before the call. A process that does not lead waits
// for that only if someone wants to know.
func (w *writer) pass(ctx context.Context, awaited bool) error {
	w.asked.Store(nil)
	for {
		leads, err := w.db.Lead(ctx)
		if w.led = leads; err != nil {
			return err
		}
		if w.leading == nil || *w.leading != leads {
			w.leading = &leads
			w.config.OnRole(leads)
		}
		switch {
		case leads:
			err = w.catchUp(ctx)
			if source, ok := w.config.Source.(Editable); ok && err == nil {
				err = w.followEdits(ctx, source)
			}
		case awaited || w.behind.Load():
			err = w.askLeader(ctx)
		}
		if !errors.Is(err, errNoAnswer) {
			return cmp.Or(err, w.publish(ctx))
		}
	}
}

// Known implements [follow.Sink].
func (w *writer) Known(ctx context.Context, number uint64) (follow.Block, error) {
	return w.db.Known(ctx, number)
}

// Advance implements [follow.Sink].
func (w *writer) Advance(ctx context.Context, after, to follow.Block, head uint64, logs []*types.Log) error {
	firsts := slices.DeleteFunc(slices.Clone(logs), func(log *types.Log) bool { return log.TxHash == common.Hash{} }) // of genesis
	firsts = slices.CompactFunc(firsts, func(a, b *types.Log) bool { return a.TxHash == b.TxHash })
	list, err := w.config.Source.Calls(ctx, firsts)
	if err != nil {
		return err
	}
	calls := make(map[common.Hash]follow.Call, len(list))
	for i, call := range list {
		calls[firsts[i].TxHash] = call
	}
	if err := w.db.Advance(ctx, after, to, head, logs, calls); err != nil {
		return err
	}
	if err := w.publish(ctx); err != nil || to.Number == head {
		return err
	}
	return w.db.Tune(ctx) // catching up may take long, and queries should not be slow until it ends
}

// Rewind implements [follow.Sink].
func (w *writer) Rewind(ctx context.Context, kept follow.Block, head uint64) error {
	w.rewinds, w.checked.logs = w.rewinds+1, 0
	if err := w.db.Rewind(ctx, kept, head); err != nil {
		return err
	}
	return w.publish(ctx)
}
