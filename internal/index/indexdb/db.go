// Package indexdb is the index's database, in SQLite or PostgreSQL: a table for each model, and the history of each
// entity. All of Tatami's SQL is here, and all that differs between the two is behind the interface engine.
//
// One goroutine writes, with [DB.Advance], [DB.Rewind] and [DB.Correct], once [DB.Lead] has let it. Any number read
// beside it, in any number of processes. Each transaction learns from the database itself which commit it sees.
package indexdb

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/internal/limit"
)

const (
	// sandboxCount is how many of users' SQL queries may take their time at once.
	sandboxCount = 2
	// While they do, another query has this fraction of its time to finish beside them, before it waits for its turn.
	expressShare = 20
)

// Config describes a database. Only Database, SQLDatabase and Scope may be empty.
type Config struct {
	// Database is the path of an SQLite file, or a URL of PostgreSQL's. If it is empty, the database lasts as long
	// as the process.
	Database string
	// SQLDatabase is the URL by which Query reaches PostgreSQL, as a role that can do nothing but read.
	SQLDatabase string
	// Scope says in words which logs it holds. A database that was made with another is refused.
	Scope string
	// ReadTime bounds one Read or Query. QueryRows and QueryBytes bound the answer of a Query.
	ReadTime              time.Duration
	QueryRows, QueryBytes int
	// AwaitRefill is called by a reader that finds everything rewound. It returns once the writer has caught up.
	AwaitRefill func(context.Context) error
	// OnIndexWanted hears that Tune has work to do. It must not block.
	OnIndexWanted func()
}

var (
	// ErrUnreachable says no more, since a reader may be a stranger. The writer's own error has the cause.
	ErrUnreachable = errors.New("the index's database cannot be reached")
	errNotQuick    = errors.New("the query must wait for its turn")
)

// Block names a block.
type Block = follow.Block

// Call is what the index keeps of a transaction.
type Call = follow.Call

// DB is an open database.
type DB struct {
	config Config
	engine engine
	server *postgres // the engine, if other processes may share it
	conns  []*conn   // all of them

	readers, sandboxes, express chan *conn

	writing  sync.Mutex // guards writer and analyzed
	writer   *conn
	leads    atomic.Bool
	analyzed int64 // the number of logs when the planner last looked
	wanted   wantedIndexes

	feed     *conn                 // for Updates
	reported atomic.Pointer[state] // as Updates last told it
	recent   atomic.Pointer[state] // saves reading the catalog again
}

// Open makes or opens the database, and migrates one of an older format.
func Open(ctx context.Context, config Config) (_ *DB, err error) {
	db := &DB{config: config}
	if IsURL(config.Database) {
		db.server, err = openPostgres(ctx, config)
		db.engine = db.server
	} else {
		db.engine, err = openSQLite(config)
		db.leads.Store(true)
	}
	if err != nil {
		return nil, err
	}
	pool := func(u use, size int) chan *conn {
		pool := make(chan *conn, size)
		for range size {
			c := newConn(db.engine, u)
			db.conns = append(db.conns, c)
			pool <- c
		}
		return pool
	}
	db.writer, db.feed = <-pool(writing, 1), <-pool(feeding, 1)
	db.readers, db.sandboxes, db.express = pool(reading, db.feed.traits.readers), pool(querying, sandboxCount), pool(querying, 1)
	if file, ok := db.engine.(*sqliteFile); ok {
		err = file.connectAll(ctx, db.conns)
	}
	var stored *state
	if err == nil {
		stored, err = db.snapshot(ctx, db.feed)
		db.feed.rollback()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.reported.Store(stored)
	return db, nil
}

// Close closes the database. No other call may be running.
func (db *DB) Close() (err error) {
	for i := len(db.conns) - 1; i >= 0; i-- { // the writer last, since only it can tidy SQLite's log away
		err = errors.Join(err, db.conns[i].disconnect())
	}
	return errors.Join(err, db.engine.close())
}

// Status returns the status that [DB.Updates] last saw.
func (db *DB) Status() Status { return db.reported.Load().Status }

// Read calls read with a view of one world as of the last commit. Choice is its address, its name, or empty for the
// newest. If there is no such world, the view is of an empty one, and [View.NoWorld] says why.
func (db *DB) Read(ctx context.Context, choice string, read func(*View) error) error {
	var c *conn
	select {
	case c = <-db.readers:
		defer func() { db.readers <- c }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return db.transact(ctx, c, time.Now, func(ctx context.Context, s *state) error {
		return read(db.view(ctx, c, s, choice))
	})
}

// ReadCatalog is [DB.Read] with no connection, as of the last of [DB.Updates]. If read asks for any rows, it is given an
// error, and done is false.
func (db *DB) ReadCatalog(ctx context.Context, choice string, read func(*View) error) (done bool, err error) {
	s, c := db.reported.Load(), newConn(db.engine, reading)
	if s.emptied() {
		return false, nil
	}
	err = read(db.view(ctx, c, s, choice))
	return !c.missed, err
}

// Inspect is [DB.Read] for the writer, which has no time limit and waits for no reader.
func (db *DB) Inspect(ctx context.Context, read func(*View) error) error {
	return db.asWriter(ctx, func(c *conn) error {
		s, err := db.readState(c)
		if err != nil {
			return err
		}
		return read(db.view(ctx, c, s, ""))
	})
}

func (db *DB) view(ctx context.Context, c *conn, s *state, choice string) *View {
	world, missing := s.worlds.choose(choice)
	return &View{
		World: cmp.Or(world, new(World)), NoWorld: missing, Default: s.worlds.latest(), Worlds: s.worlds, Status: s.Status,
		Catalog: [2]int64{s.undeclared, s.declared}, ctx: ctx, conn: c, db: db,
	}
}

// Query answers a user's read-only SQL as a JSON array with an object for each row. Each model of the chosen world
// is a table. Its time includes any wait for other queries.
func (db *DB) Query(ctx context.Context, choice, query string) (rows json.RawMessage, err error) {
	if refusal := db.feed.traits.noQueries; refusal != nil {
		return nil, refusal
	}
	began := time.Now()
	run := func(ctx context.Context, c *conn, pool chan *conn) error {
		defer func() { pool <- c }()
		return db.transact(ctx, c, func() time.Time { return began }, func(ctx context.Context, s *state) error {
			world, err := s.worlds.choose(choice)
			if err == nil {
				rows, err = c.query(ctx, c, world.Models, query, db.config)
			}
			return err
		})
	}
	for express := db.express; ; express = nil {
		if len(db.sandboxes) > 0 {
			express = nil
		}
		select {
		case c := <-db.sandboxes:
			err = run(ctx, c, db.sandboxes)
			return rows, err
		case c := <-express:
			brief, stop := context.WithTimeoutCause(ctx, db.config.ReadTime/expressShare, errNotQuick)
			err = run(brief, c, express)
			if stop(); !errors.Is(err, errNotQuick) {
				return rows, err
			}
		case <-time.After(time.Until(began.Add(db.config.ReadTime))):
			return nil, limit.SQLTime.Errorf("the query waited for others for more than %v", db.config.ReadTime)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// transact runs a reader's transaction, whose time counts from when start says.
func (db *DB) transact(ctx context.Context, c *conn, start func() time.Time, read func(context.Context, *state) error) error {
	most := db.config.ReadTime
	for waited := false; ; waited = true {
		timed, stop := context.WithDeadlineCause(ctx, start().Add(most), limit.SQLTime.Errorf("the query took more than %v", most))
		s, err := db.snapshot(timed, c)
		emptied := err == nil && s.emptied() && !waited
		if err == nil && !emptied {
			err = read(timed, s)
		}
		ended := timed.Err() != nil
		if c.rollback(); ended && err != nil {
			err = context.Cause(timed)
		} else if !ended && c.raw == nil && !errors.Is(err, errLongRow) { // it broke, so read may have seen any failure
			err = ErrUnreachable
		}
		if stop(); !emptied {
			return err
		}
		if err := db.config.AwaitRefill(ctx); err != nil {
			return err
		}
	}
}
