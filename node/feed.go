package node

import (
	"context"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/limit"
)

// Topics choose what a subscription hears. They combine with |.
type Topics uint8

// The topics.
const (
	Blocks     Topics = 1 << iota // every new block, and rewinds
	Logs                          // as Blocks, but for the empty ones
	PendingTxs                    // transactions that enter the pool
	Drops                         // transactions that leave it without being mined
	Replays                       // with Blocks or Logs: each new block's event keeps its states, for TraceEvent
)

// Event is one thing that happened. One of Block, Rewound, Pending and Dropped is set.
//
// When blocks leave the chain, those that held transactions are reported as
// Removed, newest first. Then comes Rewound, and then any new blocks.
type Event struct {
	Block   *Block // joined the chain, or left it
	Removed bool
	Rewound *Block // the last block that stayed, or the first of a wholly new chain
	Pending *Tx
	Dropped *Tx
	Reason  error // why Dropped left the pool

	replayOn *view // only under Replays
}

// TraceEvent traces the block of an event that was heard under Replays, even if the block has since left the chain
// or lost its state.
func (n *Node) TraceEvent(ctx context.Context, e Event, newTracer NewTracer) error {
	if e.replayOn == nil {
		return invalid("only a new block that was heard under the topic Replays can be traced")
	}
	return n.replay(ctx, e.replayOn, e.Block, 0, len(e.Block.Txs), newTracer)
}

// Logs returns the logs of the event's block, marked as removed if it was.
func (e Event) Logs() []*types.Log {
	if e.Block == nil {
		return nil
	}
	logs := e.Block.Logs()
	if e.Removed {
		for i, log := range logs {
			removed := *log
			removed.Removed = true
			logs[i] = &removed
		}
	}
	return logs
}

// backlog is what one subscriber has yet to hear of one write, however large. Blocks are read only as they are heard.
type backlog struct {
	pending  []*Tx
	delta         // shrinks as its blocks are heard
	rewound  bool // Rewound is still to come
	empties  bool // the subscriber wants the new blocks that are empty too
	drops    []Event
	replayOn *view
}

// next returns the next event, if there is one.
func (w *backlog) next() (e Event, ok bool, err error) {
	ctx := context.Background()
	if len(w.pending) > 0 {
		e.Pending, w.pending = w.pending[0], w.pending[1:]
		return e, true, nil
	}
	if w.rewound {
		b, err := w.old.previousWithTxs(ctx, w.oldEnd)
		if err != nil {
			return e, false, err
		} else if b != nil && b.Number() >= w.cut {
			w.oldEnd = b.Number()
			return Event{Block: b, Removed: true}, true, nil
		}
		w.rewound = false
		e.Rewound, err = w.new.block(ctx, max(w.from, w.new.first.Number()+1)-1)
		return e, err == nil, err
	}
	if w.new != nil && w.from < w.new.end() {
		read := w.new.nextWithTxs
		if w.empties {
			read = w.new.block
		}
		b, err := read(ctx, w.from)
		if err != nil {
			return e, false, err
		} else if b != nil {
			w.from = b.Number() + 1
			return Event{Block: b, replayOn: w.replayOn}, true, nil
		}
		w.new = nil
	}
	if len(w.drops) > 0 {
		e, w.drops = w.drops[0], w.drops[1:]
		return e, true, nil
	}
	return e, false, nil
}

// feed hands each write to the subscribers, and never waits for one.
type feed struct {
	mu          sync.Mutex
	limit       int
	closed      bool
	dropped     int
	subscribers []*Subscription
}

// send reports a write, which changed the chain by d.
func (f *feed) send(write *draft, d delta) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.subscribers) == 0 {
		return
	}
	drops := sync.OnceValue(func() []Event { return write.drops(d.from) })
	addsBlocks := d.from < d.new.end()
	addsTxs := addsBlocks && (d.from < d.new.window.from || d.new.window.withTxsIndex(d.from) < d.new.window.withTxs.Len())
	if d.new = d.new.blocksOnly(); d.rewinds() {
		d.old = d.old.blocksOnly()
	} else {
		d.old = nil
	}
	before := len(f.subscribers)
	f.subscribers = slices.DeleteFunc(f.subscribers, func(s *Subscription) bool {
		var w backlog
		if s.topics&PendingTxs != 0 {
			w.pending = write.arrived
		}
		if s.topics&Drops != 0 {
			w.drops = drops()
		}
		if s.topics&Blocks != 0 && addsBlocks || s.topics&Logs != 0 && addsTxs || s.topics&(Blocks|Logs) != 0 && d.rewinds() {
			w.delta, w.rewound, w.empties = d, d.rewinds(), s.topics&Blocks != 0
			if s.topics&Replays != 0 {
				w.replayOn = &write.view
			}
		}
		return (w.new != nil || len(w.pending)+len(w.drops) > 0) && !s.push(w, write.continued)
	})
	f.dropped += before - len(f.subscribers)
}

func (f *feed) count() (open, dropped int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.subscribers), f.dropped
}

func (f *feed) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.subscribers {
		s.end(ErrClosed, false)
	}
	f.closed, f.subscribers = true, nil
}

// Subscription is a queue of events, in the order in which they happened. The
// events of a change are in it before the call that made the change returns.
//
// A subscriber that falls more than Config.SubscriberQueue changes behind is
// dropped. A bulk mine, a revert or a load is one change.
type Subscription struct {
	feed   *feed
	topics Topics
	wake   chan struct{}

	mu    sync.Mutex
	queue []backlog
	err   error
}

// Subscribe starts a subscription. The caller must close it.
func (n *Node) Subscribe(topics Topics) *Subscription {
	f := &n.feed
	s := &Subscription{feed: f, topics: topics, wake: make(chan struct{}, 1)}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		s.err = ErrClosed
	} else {
		f.subscribers = append(f.subscribers, s)
	}
	return s
}

// push queues w, and reports whether the subscriber is still worth keeping.
func (s *Subscription) push(w backlog, continued bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer notify(s.wake)
	last := len(s.queue) - 1
	switch {
	case s.err != nil:
	case continued && last >= 0 && w.replayOn == nil && len(w.drops) == 0 && w.new != nil && s.queue[last].new != nil && s.queue[last].new.end() == w.from:
		s.queue[last].new = w.new
	case len(s.queue) < s.feed.limit:
		s.queue = append(s.queue, w)
	default:
		s.queue, s.err = nil, limit.SubscriberQueue.Errorf("%v: more than %d changes", ErrSlowSubscriber, s.feed.limit)
		s.err = &kindError{ErrSlowSubscriber, s.err}
	}
	return s.err == nil
}

func (s *Subscription) end(err error, discard bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
	if discard {
		s.queue = nil
	}
	notify(s.wake)
}

// Poll returns the next event if there is one. Once the subscription has ended
// and its queue is empty, it returns ErrSlowSubscriber, ErrClosed or the disk's failure.
func (s *Subscription) Poll() (Event, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.queue) > 0 {
		e, ok, err := s.queue[0].next()
		if err != nil {
			s.queue, s.err = nil, err
		} else if ok {
			return e, true, nil
		} else {
			s.queue[0] = backlog{}
			s.queue = s.queue[1:]
		}
	}
	return Event{}, false, s.err
}

// Next waits for the next event, and fails as Poll does. One goroutine at a
// time may call it.
func (s *Subscription) Next(ctx context.Context) (Event, error) {
	for ctx.Err() == nil {
		if e, ok, err := s.Poll(); ok || err != nil {
			return e, err
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
		}
	}
	return Event{}, ctx.Err()
}

// Close ends the subscription and discards its queue.
func (s *Subscription) Close() {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.subscribers = slices.DeleteFunc(s.feed.subscribers, func(other *Subscription) bool { return other == s })
	s.end(ErrClosed, true)
}
