package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// client makes requests in a synctest bubble, and counts those that have had a turn.
type client struct {
	*testing.T
	budget *Budget
	turns  chan struct{}
}

func bubble(t *testing.T, size int, test func(client)) {
	synctest.Test(t, func(t *testing.T) { test(client{t, New(size, 8*LightBytes), make(chan struct{}, 100)}) })
}

// heavy starts a request that needs a turn, and half of the budget, and then does work.
func (c client) heavy(ctx context.Context, work func(context.Context) error) <-chan error {
	done := make(chan error, 1)
	go func() {
		done <- c.budget.Run(ctx, Request{Memory: c.budget.size, Sent: ctx}, func(ctx context.Context) error {
			if err := MeterOf(ctx).NeedTurn(); err != nil {
				return err
			}
			c.turns <- struct{}{}
			return work(ctx)
		})
	}()
	synctest.Wait()
	return done
}

func (c client) wantTurns(want int) {
	c.Helper()
	if synctest.Wait(); len(c.turns) != want {
		c.Fatalf("%d requests have had a turn, want %d", len(c.turns), want)
	}
}

func untilItLeaves(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }

func largeReply(ctx context.Context) error { return MeterOf(ctx).Count(4 * LightBytes) }

func TestHeavyRequestsTakeTurnsWhileLightOnesPass(t *testing.T) {
	bubble(t, 100, func(c client) {
		first, leave := context.WithCancel(c.Context())
		c.heavy(first, untilItLeaves)
		c.heavy(c.Context(), func(ctx context.Context) error { // a nested request shares the turn
			return c.budget.Run(ctx, Request{Memory: 50, Sent: ctx}, func(ctx context.Context) error {
				return errors.Join(MeterOf(ctx).NeedTurn(), untilItLeaves(ctx))
			})
		})
		impatient, giveUp := context.WithCancel(c.Context())
		waiting := c.heavy(impatient, untilItLeaves)
		c.heavy(c.Context(), untilItLeaves)
		c.wantTurns(2)

		light := func(ctx context.Context) error { return MeterOf(ctx).Count(LightBytes) }
		if err := c.budget.Run(c.Context(), Request{Memory: 50, Sent: c.Context()}, light); err != nil {
			c.Errorf("a light request: %v", err)
		}
		if giveUp(); !errors.Is(<-waiting, context.Canceled) {
			c.Error("the wait did not end with its client")
		}
		c.wantTurns(2)
		leave()
		c.wantTurns(3)
	})
}

func TestAReplyKeepsItsShareUntilItIsSent(t *testing.T) {
	bubble(t, 16*LightBytes, func(c client) {
		start := func() (context.Context, context.CancelFunc) {
			ctx, sent := context.WithCancel(c.Context())
			c.heavy(ctx, largeReply)
			return ctx, sent
		}
		_, sent := start()
		batch, _ := start()
		c.heavy(batch, largeReply) // does not wait for its own batch to be sent
		c.wantTurns(3)
		start()
		c.wantTurns(3)
		sent()
		c.wantTurns(4)
		start()
		c.wantTurns(4)
		time.Sleep(sendTime) // for clients that never read
		c.wantTurns(5)
	})
}
