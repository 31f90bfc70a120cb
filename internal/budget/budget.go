// Package budget lets heavy requests take turns within one amount of memory, while light ones still get through.
//
// How much memory a call will need is not known until it runs. So a request reserves what it could need, and if that is
// free it runs at once, unwatched. If not, it runs on trial: with a small allowance of gas and of bytes, which is enough
// for most. A request that outgrows its trial is stopped, waits for its turn with nothing in hand, and runs again.
//
//	Run ── memory is free ─────────────────────────────► runs in its turn
//	 └──── runs on trial ── outgrows it ── waits in line ──┘
//
// Nothing waits while it holds a turn, so turns cannot deadlock. Work that changes the chain must not be run here, since
// it may be run twice.
package budget

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// maxTrials is how many requests may be on trial at once. Each is over in milliseconds.
	maxTrials = 32
	// sendTime is the longest that a reply keeps its share of the budget, so that a client which does not read it cannot
	// hold up the others.
	sendTime = 30 * time.Second
)

// A Budget is safe for concurrent use.
type Budget struct {
	size, replyLimit int
	turns, trials    *semaphore.Weighted
	sending          sync.Map // the Done channel of a Request's Sent, to the func that frees its reply's share
}

// New returns a budget of size bytes, for requests whose replies may have replyLimit bytes each.
func New(size, replyLimit int) *Budget {
	return &Budget{size: size, replyLimit: replyLimit, turns: semaphore.NewWeighted(int64(size)), trials: semaphore.NewWeighted(maxTrials)}
}

// Request is what Run must know of a request.
type Request struct {
	// Memory is how many bytes it could need. It reserves at most half of the budget, so it never shuts out all others.
	Memory int
	// Sent ends once the reply has been written. The calls of a batch share one.
	Sent context.Context
}

// Run calls work once or twice, with a context that holds its [Meter]. It returns work's last error, or ctx's cause if
// ctx ends while it waits. A Run within work shares that work's turn.
func (b *Budget) Run(ctx context.Context, r Request, work func(context.Context) error) error {
	if MeterOf(ctx) != nil {
		return work(ctx)
	}
	share := max(min(r.Memory, b.size/2), 1)
	if !b.turns.TryAcquire(int64(share)) {
		if err := b.try(ctx, work); !errors.Is(err, errOutgrown) {
			return err
		}
		b.freeReply(r.Sent) // of an earlier call in the same batch, which is not sent until this call ends
		if b.turns.Acquire(ctx, int64(share)) != nil {
			return context.Cause(ctx)
		}
	}
	defer func() { b.turns.Release(int64(share)) }()
	m := &Meter{limit: b.replyLimit}
	err := work(context.WithValue(ctx, meterKey{}, m))
	if err == nil && m.size > LightBytes {
		kept := min(share, 2*m.size) // the reply, and the copy that the server writes
		share -= kept
		b.keepReply(r.Sent, kept)
	}
	return err
}

// try runs work on trial.
func (b *Budget) try(ctx context.Context, work func(context.Context) error) error {
	if b.trials.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer b.trials.Release(1)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	m := &Meter{limit: b.replyLimit, trial: &trial{stop: stop, gas: trialGas}}
	err := work(context.WithValue(ctx, meterKey{}, m))
	if m.trial.outgrown && (err != nil || ctx.Err() != nil) {
		return errOutgrown
	}
	return err
}

// keepReply holds a share of the budget until a reply has been sent.
func (b *Budget) keepReply(sent context.Context, share int) {
	b.freeReply(sent)
	sending, free := context.WithTimeout(sent, sendTime)
	b.sending.Store(sent.Done(), &free)
	context.AfterFunc(sending, func() {
		b.sending.CompareAndDelete(sent.Done(), &free)
		b.turns.Release(int64(share))
	})
}

func (b *Budget) freeReply(sent context.Context) {
	if free, ok := b.sending.Load(sent.Done()); ok {
		(*free.(*context.CancelFunc))()
	}
}
