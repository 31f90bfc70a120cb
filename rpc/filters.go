package rpc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/node"
)

// filterLife is how long a filter lasts without being polled, as in anvil.
const filterLife = 5 * time.Minute

// errNoFilter has code -32000, on which viem's watchers make a new filter.
var errNoFilter = errors.New("filter not found")

// filterTable holds the polled filters, and counts them with the subscriptions.
type filterTable struct {
	limit int
	life  time.Duration

	mu      sync.Mutex
	open    int
	filters map[gethrpc.ID]*filter
}

// A filter is a place in the node's feed, which queues events between polls.
type filter struct {
	feed *node.Subscription
	// changes turns what the feed holds into a reply, with mu held.
	changes func() (any, error)
	query   *node.LogQuery // of a log filter

	mu     sync.Mutex
	expiry *time.Timer
}

func newFilterTable(limit int) *filterTable {
	return &filterTable{limit: limit, life: filterLife, filters: map[gethrpc.ID]*filter{}}
}

// subscribe opens a feed within the limit. release must close it, once.
func (t *filterTable) subscribe(n *node.Node, topics node.Topics) (*node.Subscription, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open >= t.limit {
		return nil, fmt.Errorf("open filters and subscriptions are at the limit of %d (--max-filters)", t.limit)
	}
	t.open++
	return n.Subscribe(topics), nil
}

func (t *filterTable) release(feed *node.Subscription) {
	feed.Close()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open--
}

func (t *filterTable) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open
}

func (t *filterTable) install(f *filter) gethrpc.ID {
	id := gethrpc.NewID()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.filters[id] = f
	f.expiry = time.AfterFunc(t.life, func() { t.uninstall(id) })
	return id
}

// get finds a filter, and renews its life.
func (t *filterTable) get(id gethrpc.ID) (*filter, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.filters[id]
	if f == nil {
		return nil, errNoFilter
	}
	f.expiry.Reset(t.life)
	return f, nil
}

func (t *filterTable) uninstall(id gethrpc.ID) bool {
	t.mu.Lock()
	f := t.filters[id]
	delete(t.filters, id)
	t.mu.Unlock()
	if f != nil {
		f.expiry.Stop()
		t.release(f.feed)
	}
	return f != nil
}

func (t *filterTable) clear() {
	t.mu.Lock()
	ids := slices.Collect(maps.Keys(t.filters))
	t.mu.Unlock()
	for _, id := range ids {
		t.uninstall(id)
	}
}
