package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
)

// A pooled transaction is cold if it reads what a fork has not fetched yet. Work that runs the pool for someone else's
// sake waits only so long for a cold transaction, and then passes over it as if it had arrived a little later. So one
// slow read holds up no other sender.

const (
	// sendPatience is how long a gas estimate waits for the cold transactions of other senders.
	sendPatience = time.Second
	// maxWarming is how many cold transactions have their reads fetched at once.
	maxWarming = 32
)

var errCold = errors.New("the pool has transactions whose reads are being fetched")

// coldTxs is the cold transactions that one attempt came upon. Its methods take nil for one that passes over none.
type coldTxs struct {
	mayWait func(*Tx) bool // tells those that need not be in this block
	late    bool           // the attempt counts, even without them
	misses  map[*Tx]*miss
}

func (c *coldTxs) mayPassOver(tx *Tx) bool { return c != nil && c.mayWait(tx) }

// passesOver notes tx, and reports whether to go on without it.
func (c *coldTxs) passesOver(tx *Tx, m *miss) bool {
	if m == nil || !c.mayPassOver(tx) {
		return false
	}
	c.misses[tx] = m
	return true
}

func (c *coldTxs) any() bool { return c != nil && len(c.misses) > 0 }

// worthWaiting fails an attempt that has passed over transactions, while there is still time for them.
func (c *coldTxs) worthWaiting() error {
	if c.any() && !c.late {
		return errCold
	}
	return nil
}

// patiently is Node.fetching for an attempt that runs the pool. It waits up to patience for the cold transactions for
// which mayWait is true, and as long as it takes for any other read.
func (n *Node) patiently(ctx context.Context, patience time.Duration, mayWait func(*Tx) bool, attempt func(*coldTxs) error) error {
	if !n.origins.used.Load() {
		return n.fetching(ctx, func() error { return attempt(nil) })
	}
	cold, start := &coldTxs{mayWait: mayWait, late: patience == 0}, time.Now()
	for {
		err := n.fetching(ctx, func() error {
			cold.misses = make(map[*Tx]*miss)
			return attempt(cold)
		})
		started := n.warm(cold.misses)
		if !errors.Is(err, errCold) {
			return err
		}
		resume := pauseTimeout(ctx)
		cold.late = !awaitWarming(ctx, started, start, patience)
		resume()
	}
}

// warmer fetches the reads of cold transactions in the background.
type warmer struct {
	mu     sync.Mutex
	active map[common.Hash]*warming
}

type warming struct {
	began time.Time
	done  chan struct{}
	err   error // set before done is closed
}

// warm returns the fetches of the transactions' reads, which it starts unless they are under way.
func (n *Node) warm(misses map[*Tx]*miss) (fetches []*warming) {
	if len(misses) == 0 {
		return nil
	}
	w := &n.warmer
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.active == nil {
		w.active = make(map[common.Hash]*warming)
	}
	for tx, m := range misses {
		fetch := w.active[tx.Hash()]
		if fetch == nil && len(w.active) < maxWarming {
			fetch = &warming{began: time.Now(), done: make(chan struct{})}
			w.active[tx.Hash()] = fetch
			go func() {
				defer close(fetch.done)
				if fetch.err = n.fetch(n.life, m); fetch.err != nil && n.view().pool.get(tx.Hash()) != nil {
					n.report(fmt.Errorf("transaction %s stays in the pool: %w", tx.Hash(), fetch.err))
				}
				w.mu.Lock()
				defer w.mu.Unlock()
				delete(w.active, tx.Hash())
			}()
		}
		if fetch != nil {
			fetches = append(fetches, fetch)
		}
	}
	return fetches
}

// awaitWarming reports whether there were fetches, and all of them succeeded within patience of start. One that began
// before start has had some of its time already, so a provider that hangs delays only the first who meet it.
func awaitWarming(ctx context.Context, fetches []*warming, start time.Time, patience time.Duration) bool {
	succeeded := len(fetches) > 0
	for _, fetch := range fetches {
		select {
		case <-fetch.done:
			succeeded = succeeded && fetch.err == nil
		case <-time.After(patience - max(time.Since(start), time.Since(fetch.began))):
			succeeded = false
		case <-ctx.Done():
			return false
		}
	}
	return succeeded && time.Since(start) < patience
}

// notFrom returns a predicate that is true for the transactions of every other sender.
func notFrom(sender common.Address) func(*Tx) bool {
	return func(tx *Tx) bool { return tx.From != sender }
}

// readAsSender gives read a view that, on a fork, is its own to change, and whose pending state waits only so long for
// other senders.
func readAsSender[T any](ctx context.Context, n *Node, sender common.Address, read func(*view) (T, error)) (value T, err error) {
	err = n.patiently(ctx, sendPatience, notFrom(sender), func(cold *coldTxs) (err error) {
		v := n.view()
		if v.chain.origin != nil {
			own := *v
			v, own.cold = &own, cold
		}
		value, err = read(v)
		return err
	})
	return value, err
}

// after returns the transactions whose reads are worth fetching along with those of the first in queue, which the
// miner has just taken from c. One that may be passed over shares its fetch only with its sender's later ones.
func (c *candidates) after(queue []*Tx, cold *coldTxs) []*Tx {
	upcoming := slices.Clone(queue[1:min(len(queue), maxUpcoming)])
	if cold.mayPassOver(queue[0]) {
		return upcoming
	}
	for _, other := range c.queues {
		if !cold.mayPassOver(other[0]) {
			upcoming = append(upcoming, other[:min(len(other), maxUpcoming-len(upcoming))]...)
		}
	}
	return upcoming
}
