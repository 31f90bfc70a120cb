// Package indexdb is the index's database, in SQLite: a table for each model, and the history of each entity.
// All of Tatami's SQL is here.
//
// One goroutine writes, with [DB.Advance], [DB.Rewind] and [DB.BuildIndexes]. Any number read beside it.
package indexdb

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/limit"
)

// Config describes a database. Only Path and Scope may be empty.
type Config struct {
	// Path names the file. If it is empty, the database lasts as long as the process.
	Path string
	// Scope says in words which logs it holds. A file that was made with another is refused.
	Scope string
	// ReadTime bounds one Read or Query. QueryRows and QueryBytes bound the answer of a Query.
	ReadTime              time.Duration
	QueryRows, QueryBytes int
	// AwaitRefill is called by a reader that finds everything rewound. It returns once the writer has caught up.
	AwaitRefill func(context.Context) error
	// OnIndexWanted hears that BuildIndexes has work to do. It must not block.
	OnIndexWanted func()
}

// Block names a block.
type Block struct {
	Number uint64
	Hash   common.Hash
}

// Call is what the index keeps of a transaction.
type Call struct {
	From  common.Address
	To    *common.Address
	Nonce uint64
	Data  []byte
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

// state is all that the index keeps in memory of one commit. It is never changed.
type state struct {
	Status
	worlds  catalog
	rewinds int // since the process began; ids are reused after each
}

// DB is an open database.
type DB struct {
	config Config
	file   *database
	wanted wantedIndexes

	committing sync.RWMutex // lets a reader take a snapshot and the state that goes with it
	state      atomic.Pointer[state]
}

// Open makes or opens the database, and migrates a file of an older format.
func Open(config Config) (*DB, error) {
	file, stored, err := openDatabase(config.Path, config.Scope)
	if err != nil {
		return nil, err
	}
	db := &DB{config: config, file: file}
	db.state.Store(stored)
	return db, nil
}

// Close closes the file. No other call may be running.
func (db *DB) Close() error { return db.file.close() }

// Topics returns the first topics of the logs that [DB.Advance] has a use for.
func Topics() []common.Hash { return worldEvents().topics }

// Status returns the status after the last commit.
func (db *DB) Status() Status { return db.state.Load().Status }

// StatusAt returns the status at the last stored block that is no higher than number, or zero if there is none.
// Only the writer may call it.
func (db *DB) StatusAt(number int64) (Status, error) { return db.file.writer.statusAt(number) }

// Advance applies, in one commit, the logs of the blocks up to and including to. Head is the chain's height.
// [Update.Entities] is filled in only if withEntities is set.
func (db *DB) Advance(logs []*types.Log, calls map[common.Hash]Call, to Block, head uint64, withEntities bool) (*Update, error) {
	return db.commit(head, withEntities, func(b *batch) error { return b.advance(logs, calls, to) })
}

// Rewind undoes, in one commit, all that came after a status from [DB.StatusAt]. The rest is as for [DB.Advance].
func (db *DB) Rewind(kept Status, head uint64, withEntities bool) (*Update, error) {
	return db.commit(head, withEntities, func(b *batch) error { return b.rewind(kept) })
}

func (db *DB) commit(head uint64, withEntities bool, work func(*batch) error) (*Update, error) {
	c := db.file.writer
	b := newBatch(c, db.state.Load(), withEntities)
	b.next.Head = head
	err := c.exec("BEGIN IMMEDIATE")
	if err == nil {
		err = work(b)
	}
	if err == nil {
		db.committing.Lock()
		if err = c.exec("COMMIT"); err == nil {
			db.state.Store(&b.next)
		}
		db.committing.Unlock()
	}
	if err != nil {
		_ = c.exec("ROLLBACK") // after some errors SQLite has done so already
		return nil, fmt.Errorf("writing the index: %w", err)
	}
	return b.update, nil
}

// Read calls read with a view of one world as of the last commit. Choice is its address, its name, or empty for the
// newest. If there is no such world, the view is of an empty one, and [View.NoWorld] says why.
func (db *DB) Read(ctx context.Context, choice string, read func(*View) error) error {
	return db.borrow(ctx, db.file.readers, func(ctx context.Context, c *conn, s *state) error {
		world, missing := s.worlds.choose(choice)
		return read(&View{
			World: cmp.Or(world, new(World)), NoWorld: missing, Default: s.worlds.latest(), Worlds: s.worlds, Status: s.Status,
			ctx: ctx, conn: c, db: db, rewinds: s.rewinds,
		})
	})
}

// borrow lends a connection of a pool, in a transaction that sees the given state, for a limited time.
func (db *DB) borrow(ctx context.Context, pool chan *conn, use func(context.Context, *conn, *state) error) (err error) {
	var c *conn
	select {
	case c = <-pool:
		defer func() { pool <- c }()
	case <-ctx.Done():
		return ctx.Err()
	}
	s, err := db.begin(ctx, c)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, c.exec("COMMIT")) }()
	most := db.config.ReadTime
	ctx, stop := context.WithTimeoutCause(ctx, most, limit.SQLTime.Errorf("the query took more than %v", most))
	defer stop()
	return use(ctx, c, s)
}

// begin starts a transaction, and returns the state that it sees.
func (db *DB) begin(ctx context.Context, c *conn) (*state, error) {
	for waited := false; ; waited = true {
		db.committing.RLock()
		s := db.state.Load()
		// A reset of the chain empties the index in one commit and refills it in the next. A reader waits for the
		// second, since between them even the genesis world is missing.
		if s.rewinds == 0 || s.Block != (Block{}) || waited {
			defer db.committing.RUnlock()
			return s, c.snapshot()
		}
		db.committing.RUnlock()
		if err := db.config.AwaitRefill(ctx); err != nil {
			return nil, err
		}
	}
}
