// Package index follows the worlds of a chain, and keeps their records and history in an [indexdb.DB].
//
// It is fed by logs alone, from a [Source], and holds to three rules. The rows and the hash of the last block
// applied commit together, so each log counts once however the process ends. When that block leaves the chain,
// the index returns to the last one that stayed. A log speaks only for the address that emitted it, and one that
// a true world could not have emitted is passed over.
//
// An [Index] is safe for concurrent use. One goroutine writes; each reader has a [indexdb.View], which does not change.
package index

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tatami/tatami/internal/index/indexdb"
)

// ErrClosed is the answer of an index that was closed.
var ErrClosed = errors.New("the index is closed")

// Config describes an index. Only Source must be set.
type Config struct {
	Source Source
	// Path names the database file. If it is empty, the index lasts as long as the process.
	Path string
	// Scope says in words what the source delivers. A file that was made with another is refused.
	Scope string
	// FromBlock is the first block to read.
	FromBlock uint64
	// MaxWait bounds how long a reader waits for the newest blocks. If it is set, a reader also does not wait
	// for an index that is far behind or cannot reach its source. Zero means that no reader sees stale data.
	MaxWait time.Duration
	Limits  Limits

	// OnProgress hears of each step along the chain, and OnError of each failure that will be retried.
	OnProgress func(Progress)
	OnError    func(error)
}

// Progress is one step along the chain.
type Progress struct {
	indexdb.Status
	// Rewound says that the step was backwards, because the chain had changed.
	Rewound bool
}

// Index follows a chain, from the first call of Start, Sync or Read until Close. Before that it costs nothing.
type Index struct {
	config  Config
	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	running sync.WaitGroup // the follower, and the readers

	mu      sync.Mutex
	db      *indexdb.DB // nil until opened
	started bool
	waiters []chan<- error

	behind atomic.Bool // the source is far ahead, or out of reach

	demand, changed chan struct{}
	feed            feed
}

// New returns an index that has not started.
func New(config Config) (*Index, error) {
	limits, err := config.Limits.withDefaults()
	if err != nil {
		return nil, err
	}
	config.Limits = limits
	if config.OnProgress == nil {
		config.OnProgress = func(Progress) {}
	}
	if config.OnError == nil {
		config.OnError = func(error) {}
	}
	x := &Index{config: config, demand: make(chan struct{}, 1), changed: make(chan struct{}, 1)}
	x.ctx, x.cancel = context.WithCancel(context.Background())
	return x, nil
}

// Start opens the database and begins to follow the chain, if that has not happened yet.
func (x *Index) Start() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.start()
}

// Open opens the database, and so refuses a file that it cannot use. It does not begin to follow the chain.
func (x *Index) Open() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.open()
}

func (x *Index) open() error {
	if x.ctx.Err() != nil {
		return ErrClosed
	}
	if x.db != nil {
		return nil
	}
	limits := x.config.Limits
	db, err := indexdb.Open(indexdb.Config{
		Path: x.config.Path, Scope: x.config.Scope, ReadTime: limits.SQLTime, QueryRows: limits.SQLRows, QueryBytes: limits.SQLBytes,
		AwaitRefill: x.Sync, OnIndexWanted: func() { signal(x.demand) },
	})
	x.db = db
	return err
}

func (x *Index) start() error {
	if err := x.open(); err != nil || x.started {
		return err
	}
	x.started = true
	x.running.Go((&follower{Index: x, span: firstSpan}).run)
	x.running.Go(func() {
		for x.config.Source.Wait(x.ctx) == nil {
			select {
			case x.changed <- struct{}{}:
			case <-x.ctx.Done():
				return
			}
		}
	})
	return nil
}

// Sync returns once the index holds all that the chain did when it was called. See [Config.MaxWait].
func (x *Index) Sync(ctx context.Context) error {
	done := make(chan error, 1)
	x.mu.Lock()
	err := x.start()
	waitsForever := x.config.MaxWait == 0
	wait := err == nil && (waitsForever || !x.behind.Load())
	if wait {
		x.waiters = append(x.waiters, done)
	}
	x.mu.Unlock()
	if !wait {
		return err
	}
	signal(x.demand)

	var timeout <-chan time.Time
	if !waitsForever {
		timeout = time.After(x.config.MaxWait)
	}
	select {
	case err := <-done:
		if waitsForever {
			return err
		}
		return nil
	case <-timeout:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-x.ctx.Done():
		return ErrClosed
	}
}

// Close ends all work and subscriptions, and waits for readers. It may be called again.
func (x *Index) Close() error {
	x.mu.Lock()
	x.cancel()
	x.mu.Unlock()
	x.running.Wait()
	x.feed.close()

	x.mu.Lock()
	defer x.mu.Unlock()
	db := x.db
	if x.db = nil; db == nil {
		return nil
	}
	return db.Close()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
