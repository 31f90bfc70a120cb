package index

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/limit"
)

// Subscription is a queue of updates. One that falls more than [Limits.SubscriberQueue] behind is dropped.
type Subscription struct {
	feed *feed
	wake chan struct{}

	// The feed's lock guards these.
	queue []*indexdb.Update
	err   error
}

type feed struct {
	mu          sync.Mutex
	subscribers []*Subscription

	publishing sync.Mutex // keeps updates in order
}

// Subscribe starts a subscription, which hears of all that is mined from now on. The caller must close it.
func (x *Index) Subscribe() (*Subscription, error) {
	if err := x.Start(); err != nil {
		return nil, err
	}
	f, most := &x.feed, x.config.Limits.Subscribers
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case x.ctx.Err() != nil:
		return nil, ErrClosed
	case len(f.subscribers) >= most:
		return nil, limit.Filters.Errorf("%d subscriptions to the index are open already", most)
	}
	s := &Subscription{feed: f, wake: make(chan struct{}, 1)}
	f.subscribers = append(f.subscribers, s)
	return s, nil
}

// Next returns the next update, and waits until ctx ends if there is none. One goroutine at a time may call it.
func (s *Subscription) Next(ctx context.Context) (*indexdb.Update, error) {
	for {
		if u, err := s.poll(); u != nil || err != nil {
			return u, err
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Subscription) poll() (u *indexdb.Update, err error) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if len(s.queue) > 0 {
		u, s.queue[0], s.queue = s.queue[0], nil, s.queue[1:]
	}
	return u, s.err
}

// Close ends the subscription.
func (s *Subscription) Close() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.subscribers = slices.DeleteFunc(s.feed.subscribers, func(other *Subscription) bool { return other == s })
	s.end(ErrClosed)
}

func (s *Subscription) end(err error) {
	s.queue, s.err = nil, err
	signal(s.wake)
}

// publish tells subscribers of all that has been committed since its last call, by any process.
func (x *Index) publish(ctx context.Context) error {
	x.feed.publishing.Lock()
	defer x.feed.publishing.Unlock()
	var listeners []*Subscription
	err := x.db.Updates(ctx, func() bool {
		listeners = x.feed.listeners()
		return len(listeners) > 0
	}, func(u *indexdb.Update) {
		if !u.Empty {
			x.feed.send(u, listeners, x.config.Limits.SubscriberQueue)
		}
		x.config.OnProgress(Progress{u.Status, u.Rewound})
	})
	if errors.Is(err, indexdb.ErrMissedUpdates) {
		x.feed.end(listeners, err)
		return nil
	}
	return err
}

func (f *feed) end(subscribers []*Subscription, why error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range subscribers {
		s.end(why)
	}
}

func (f *feed) listeners() []*Subscription {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.subscribers)
}

// send never waits for a subscriber.
func (f *feed) send(u *indexdb.Update, to []*Subscription, most int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range to {
		if len(s.queue) >= most {
			s.end(limit.SubscriberQueue.Errorf("the subscriber fell more than %d updates behind", most))
		} else if s.err == nil {
			s.queue = append(s.queue, u)
			signal(s.wake)
		}
	}
}

func (f *feed) close() {
	for _, s := range f.listeners() {
		s.Close()
	}
}
