package node

import (
	"context"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/core/types"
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

// news is what one subscriber has yet to hear of one write, however large.
type news struct {
	pending  []*Tx
	removed  []*Block
	rewound  *Block
	added    []*Block
	chain    chain // also added: its blocks from..to, to excluded
	from, to uint64
	drops    []Event
	replayOn *view
}

func (w *news) empty() bool {
	return len(w.pending)+len(w.removed)+len(w.added)+len(w.drops) == 0 && w.rewound == nil && w.from == w.to
}

func (w *news) next() (e Event) {
	switch {
	case len(w.pending) > 0:
		e.Pending, w.pending = w.pending[0], w.pending[1:]
	case len(w.removed) > 0:
		last := len(w.removed) - 1
		e.Block, e.Removed, w.removed = w.removed[last], true, w.removed[:last]
	case w.rewound != nil:
		e.Rewound, w.rewound = w.rewound, nil
	case len(w.added) > 0:
		e.Block, e.replayOn, w.added = w.added[0], w.replayOn, w.added[1:]
	case w.from < w.to:
		e.Block, e.replayOn = w.chain.block(w.from), w.replayOn
		w.from++
	default:
		e, w.drops = w.drops[0], w.drops[1:]
	}
	return e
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
	drops := sync.OnceValue(func() []Event { return write.drops(d.added) })
	f.mu.Lock()
	defer f.mu.Unlock()
	before := len(f.subscribers)
	f.subscribers = slices.DeleteFunc(f.subscribers, func(s *Subscription) bool {
		var w news
		if s.topics&PendingTxs != 0 {
			w.pending = write.arrived
		}
		if s.topics&Drops != 0 {
			w.drops = drops()
		}
		if s.topics&Replays != 0 {
			w.replayOn = &write.view
		}
		if s.topics&(Blocks|Logs) != 0 && d.rewinds() {
			w.removed, w.rewound = d.removed, d.new.block(max(d.from, d.new.first+1)-1)
		}
		if s.topics&Blocks != 0 {
			w.chain, w.from, w.to = d.new, d.from, d.new.end()
		} else if s.topics&Logs != 0 {
			w.added = d.added
		}
		return !w.empty() && !s.push(w, write.continued)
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
	queue []news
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
func (s *Subscription) push(w news, continued bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.signal()
	last := len(s.queue) - 1
	switch {
	case continued && last >= 0 && w.from < w.to && s.queue[last].to == w.from && w.replayOn == nil && len(w.drops) == 0:
		s.queue[last].chain, s.queue[last].to = w.chain, w.to
	case len(s.queue) < s.feed.limit:
		s.queue = append(s.queue, w)
	default:
		s.queue, s.err = nil, overLimit("max-subscriber-queue", "%v: more than %d changes", ErrSlowSubscriber, s.feed.limit)
		s.err = &kindError{ErrSlowSubscriber, s.err}
	}
	return s.err == nil
}

func (s *Subscription) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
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
	s.signal()
}

// Poll returns the next event if there is one. Once the subscription has ended
// and its queue is empty, it returns ErrSlowSubscriber or ErrClosed.
func (s *Subscription) Poll() (Event, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) == 0 {
		return Event{}, false, s.err
	}
	e := s.queue[0].next()
	if s.queue[0].empty() {
		s.queue[0] = news{}
		s.queue = s.queue[1:]
	}
	return e, true, nil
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
