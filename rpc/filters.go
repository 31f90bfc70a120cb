package rpc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/limit"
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

// A filter remembers what its client has been told.
type filter struct {
	feed *node.Subscription // of a filter for pending transactions; the others read the chain when polled
	// changes returns what is new since the last poll, with mu held. It leaves for the next poll what does not fit.
	changes func(context.Context) (any, error)
	query   *node.LogQuery // of a log filter

	mu     sync.Mutex
	expiry *time.Timer
}

func newFilterTable(limit int) *filterTable {
	return &filterTable{limit: limit, life: filterLife, filters: map[gethrpc.ID]*filter{}}
}

// admit counts one more filter or subscription against the limit, with its feed if it has one. release must end it, once. At the
// limit, admit closes the feed itself.
func (t *filterTable) admit(feed *node.Subscription) error {
	t.mu.Lock()
	t.open++
	over := t.open > t.limit
	t.mu.Unlock()
	if over {
		t.release(feed)
		return limit.Filters.Errorf("%d filters and subscriptions are open already", t.limit)
	}
	return nil
}

func (t *filterTable) release(feed *node.Subscription) {
	if feed != nil {
		feed.Close()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open--
}

func (t *filterTable) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open
}

func (t *filterTable) install(f *filter) (gethrpc.ID, error) {
	if err := t.admit(f.feed); err != nil {
		return "", err
	}
	id := gethrpc.NewID()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.filters[id] = f
	f.expiry = time.AfterFunc(t.life, func() { t.uninstall(id) })
	return id, nil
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
