package node

import (
	"context"
	"sync"
	"time"
)

// bounded limits ctx to the time that one call may take. The time that a fork waits for its provider does not count:
// the provider has a timeout of its own, whose error names it.
func (n *Node) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if !n.origins.used.Load() {
		return context.WithTimeoutCause(ctx, n.config.CallTimeout, n.timeoutErr)
	}
	t := &callTimer{outer: callTimerOf(ctx), left: n.config.CallTimeout, since: time.Now()}
	ctx, cancel := context.WithCancelCause(ctx)
	t.timer = time.AfterFunc(t.left, func() { cancel(n.timeoutErr) })
	return context.WithValue(ctx, callTimerKey{}, t), func() {
		t.timer.Stop()
		cancel(nil)
	}
}

// callTimer ends a call's context, and can be paused.
type callTimer struct {
	outer *callTimer // of the context that the call's was made from, or nil
	timer *time.Timer

	mu     sync.Mutex
	pauses int
	left   time.Duration
	since  time.Time // when it last began to run
}

type callTimerKey struct{}

func callTimerOf(ctx context.Context) *callTimer {
	t, _ := ctx.Value(callTimerKey{}).(*callTimer)
	return t
}

// pauseTimeout stops the clock of every call that ctx belongs to, until resume is called.
func pauseTimeout(ctx context.Context) (resume func()) {
	t := callTimerOf(ctx)
	t.pause(1)
	return func() { t.pause(-1) }
}

func (t *callTimer) pause(change int) {
	for ; t != nil; t = t.outer {
		t.mu.Lock()
		if t.pauses == 0 {
			t.timer.Stop()
			t.left -= time.Since(t.since)
		}
		if t.pauses += change; t.pauses == 0 {
			t.timer.Reset(t.left)
			t.since = time.Now()
		}
		t.mu.Unlock()
	}
}
