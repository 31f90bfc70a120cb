// Package index follows the worlds of a chain, and keeps their records and history in an [indexdb.DB].
//
// It is fed by logs alone, from a [Source], and holds to three rules. The rows and the hash of the last block
// applied commit together, so each log counts once however the process ends. When that block leaves the chain,
// the index returns to the last one that stayed. A log speaks only for the address that emitted it, and one that
// a true world could not have emitted is passed over.
//
// Many processes may share a database on PostgreSQL. One of them leads, and writes. All of them read what has
// changed from the database, so a subscriber hears the same from each.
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
	// Database is the path of an SQLite file, or a URL of PostgreSQL's. If it is empty, the index lasts as long as
	// the process.
	Database string
	// SQLDatabase is the URL of a role that can only read, without which PostgreSQL does not serve [Index.SQL].
	SQLDatabase string
	// Scope says in words what the source delivers. A database that was made with another is refused.
	Scope string
	// FromBlock is the first block to read.
	FromBlock uint64
	// MaxWait bounds how long a reader waits for the newest blocks. If it is set, a reader also does not wait
	// for an index that is far behind or cannot reach its source. Zero means that no reader sees stale data,
	// and less than zero that none waits.
	MaxWait time.Duration
	Limits  Limits

	// OnProgress hears of each step along the chain, OnError of each failure that will be retried, and OnRole of
	// whether this process is the one that writes. They may be called from different goroutines.
	OnProgress func(Progress)
	OnError    func(error)
	OnRole     func(leads bool)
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
	running sync.WaitGroup // the index's own goroutines, and the readers

	mu      sync.Mutex
	db      *indexdb.DB // nil until opened
	started bool
	waiters []chan<- error

	behind    atomic.Bool // the source is far ahead, or out of reach
	failures  atomic.Int64
	editsSeen atomic.Int64 // of an [Editable] source

	demand, changed, committed chan struct{}
	feed                       feed

	abstainsUntil atomic.Pointer[time.Time] // after resigning, it does not contend for the lead
	asked         atomic.Pointer[question]
	answering     sync.Map // the tokens of other processes' questions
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
	if config.OnRole == nil {
		config.OnRole = func(bool) {}
	}
	x := &Index{config: config, demand: make(chan struct{}, 1), changed: make(chan struct{}, 1), committed: make(chan struct{}, 1)}
	x.ctx, x.cancel = context.WithCancel(context.Background())
	return x, nil
}

// Start opens the database and begins to follow the chain, if that has not happened yet.
func (x *Index) Start() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.start()
}

// Open opens the database, and so refuses one that it cannot use. It does not begin to follow the chain.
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
	db, err := indexdb.Open(x.ctx, indexdb.Config{
		Database: x.config.Database, SQLDatabase: x.config.SQLDatabase, Scope: x.config.Scope,
		ReadTime: limits.SQLTime, QueryRows: limits.SQLRows, QueryBytes: limits.SQLBytes,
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
	if x.db.Shared() {
		x.running.Go(x.listen)
		x.running.Go(x.relay)
		x.running.Go(x.contend)
	}
	x.running.Go(newWriter(x).run)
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
	if x.config.MaxWait < 0 {
		return x.Start()
	}
	return x.sync(ctx, x.config.MaxWait)
}

func (x *Index) sync(ctx context.Context, maxWait time.Duration) error {
	done := make(chan error, 1)
	x.mu.Lock()
	err := x.start()
	waitsForever := maxWait == 0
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
		timeout = time.After(maxWait)
	}
	select {
	case err := <-done:
		if waitsForever {
			return err
		}
		return nil
	case <-timeout:
		x.mu.Lock()
		defer x.mu.Unlock()
		if len(done) == 0 { // later readers need not wait as long, until the pass ends
			x.behind.Store(true)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-x.ctx.Done():
		return ErrClosed
	}
}

// Close ends all work and subscriptions, and waits for readers. It may be called again.
func (x *Index) Close() error {
	x.saveEdits()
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

func (x *Index) fail(err error) {
	x.failures.Add(1)
	x.config.OnError(err)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
