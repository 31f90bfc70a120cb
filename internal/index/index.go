// Package index keeps the worlds of a chain in SQLite: a table for each model, and the history of each entity.
// All of Tatami's SQL is here.
//
// It is fed by logs alone, from a [Source], and holds to three rules. The rows and the hash of the last block
// applied commit together, so each log counts once however the process ends. When that block leaves the chain,
// the index returns to the last one that stayed. A log speaks only for the address that emitted it, and one that
// a true world could not have emitted is passed over.
//
// An [Index] is safe for concurrent use. One goroutine writes; each reader has a [View], which does not change.
package index

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/limit"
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
	// Patience bounds how long a reader waits for the newest blocks. If it is set, a reader also does not wait
	// for an index that is far behind or cannot reach its source. Zero means that no reader sees stale data.
	Patience time.Duration
	Limits   Limits

	// OnProgress hears of each step along the chain, and OnError of each failure that will be retried.
	OnProgress func(Progress)
	OnError    func(error)
}

// Status says how far the index has come.
type Status struct {
	// Block is the last one applied. Its hash is zero if there is none.
	Block Block
	// Head is the height that the chain had when it was last asked.
	Head uint64
	// Logs counts the logs applied.
	Logs int64
}

// Progress is one step along the chain.
type Progress struct {
	Status
	// Rewound says that the step was backwards, because the chain had changed.
	Rewound bool
}

// state is all that the index keeps in memory of one commit. It is never changed.
type state struct {
	Status
	worlds  catalog
	rewinds int // since the process began; ids are reused after each
}

// Index follows a chain, from the first call of Start, Sync or Read until Close. Before that it costs nothing.
type Index struct {
	config Config
	ctx    context.Context // ends with Close
	cancel context.CancelFunc
	busy   sync.WaitGroup // the follower, and the readers

	mu      sync.Mutex
	db      *database // nil until opened
	started bool
	waiters []chan<- error

	committing sync.RWMutex // lets a reader take a snapshot and the state that goes with it
	state      atomic.Pointer[state]
	behind     atomic.Bool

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
	db, stored, err := openDatabase(x.config.Path, x.config.Scope)
	if err != nil {
		return err
	}
	x.db = db
	x.state.Store(stored)
	return nil
}

func (x *Index) start() error {
	if err := x.open(); err != nil || x.started {
		return err
	}
	x.started = true
	x.busy.Go((&follower{Index: x, span: firstSpan}).run)
	x.busy.Go(func() {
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

// Sync returns once the index holds all that the chain did when it was called. See [Config.Patience].
func (x *Index) Sync(ctx context.Context) error {
	done := make(chan error, 1)
	x.mu.Lock()
	err := x.start()
	patient := x.config.Patience == 0
	wait := err == nil && (patient || !x.behind.Load())
	if wait {
		x.waiters = append(x.waiters, done)
	}
	x.mu.Unlock()
	if !wait {
		return err
	}
	signal(x.demand)

	var tired <-chan time.Time
	if !patient {
		tired = time.After(x.config.Patience)
	}
	select {
	case err := <-done:
		if patient {
			return err
		}
		return nil
	case <-tired:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-x.ctx.Done():
		return ErrClosed
	}
}

// Read catches up with the chain, as [Index.Sync] does, and calls read with a view of one world. Choice is its
// address, its name, or empty for the newest.
func (x *Index) Read(ctx context.Context, choice string, read func(*View) error) error {
	if err := x.Sync(ctx); err != nil {
		return err
	}
	return x.Peek(ctx, choice, func(v *View) error {
		if _, err := catalog(v.Worlds).choose(choice); err != nil && choice != "" {
			return err
		}
		return read(v)
	})
}

// Peek is [Index.Read] for one who has just had an [Update]. It does not catch up, and a world that is gone is empty.
func (x *Index) Peek(ctx context.Context, choice string, read func(*View) error) error {
	return x.borrow(ctx, func(db *database) chan *conn { return db.readers }, func(ctx context.Context, c *conn, s *state) error {
		world, _ := s.worlds.choose(choice)
		return read(&View{World: cmp.Or(world, new(World)), Default: s.worlds.latest(), Worlds: s.worlds, Status: s.Status, ctx: ctx, conn: c, index: x, rewinds: s.rewinds})
	})
}

// borrow lends a connection of a pool, in a transaction that sees the given state, for a limited time.
func (x *Index) borrow(ctx context.Context, pool func(*database) chan *conn, use func(context.Context, *conn, *state) error) (err error) {
	x.mu.Lock()
	if err = x.start(); err == nil {
		x.busy.Add(1)
	}
	x.mu.Unlock()
	if err != nil {
		return err
	}
	defer x.busy.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.ctx, cancel)()

	var c *conn
	select {
	case c = <-pool(x.db):
		defer func() { pool(x.db) <- c }()
	case <-ctx.Done():
		return ctx.Err()
	}
	s, err := x.begin(ctx, c)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.exec("COMMIT")) }()
	most := x.config.Limits.SQLTime
	ctx, stop := context.WithTimeoutCause(ctx, most, limit.SQLTime.Errorf("the query took more than %v", most))
	defer stop()
	return use(ctx, c, s)
}

// begin starts a transaction, and returns the state that it sees.
func (x *Index) begin(ctx context.Context, c *conn) (*state, error) {
	for waited := false; ; waited = true {
		x.committing.RLock()
		s := x.state.Load()
		// A reset empties the index in one commit and refills it in the next. No chain was ever like that.
		if s.rewinds == 0 || s.Block != (Block{}) || waited {
			defer x.committing.RUnlock()
			return s, c.snapshot()
		}
		x.committing.RUnlock()
		if err := x.Sync(ctx); err != nil {
			return nil, err
		}
	}
}

// Close ends all work and subscriptions, and waits for readers. It may be called again.
func (x *Index) Close() error {
	x.mu.Lock()
	x.cancel()
	x.mu.Unlock()
	x.busy.Wait()
	x.feed.close()

	x.mu.Lock()
	defer x.mu.Unlock()
	db := x.db
	if x.db = nil; db == nil {
		return nil
	}
	return db.close()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Block names a block.
type Block struct {
	Number uint64
	Hash   common.Hash
}
