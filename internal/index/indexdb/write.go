package indexdb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index/follow"
)

// leadTime bounds one look at who leads.
const leadTime = 10 * time.Second

var errNotLeading = errors.New("this process has lost its place as the one that writes")

// Shared reports whether other processes may use the database too.
func (db *DB) Shared() bool { return db.server != nil }

// Leads reports whether this process is the one that writes, as far as it knows.
func (db *DB) Leads() bool { return db.leads.Load() }

// Lead makes this process the one that writes, unless another is, and reports whether it is. A leader must call it
// every few seconds, or the database takes it for dead.
func (db *DB) Lead(ctx context.Context) (leads bool, err error) {
	if db.server == nil {
		return true, nil
	}
	db.writing.Lock()
	defer db.writing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, leadTime)
	defer cancel()
	for idle := db.writer.raw != nil; ; idle = false {
		if err = db.writer.connect(ctx); err == nil {
			leads, err = db.server.lead(db.writer, db.leads.Load())
		}
		if err == nil {
			db.leads.Store(leads)
			return leads, nil
		}
		if db.resign(); !idle {
			return false, err
		}
	}
}

// Resign lets another process write.
func (db *DB) Resign() {
	db.writing.Lock()
	defer db.writing.Unlock()
	db.resign()
}

// resign closes the connection, since the lock lasts exactly as long as the only connection that writes.
func (db *DB) resign() {
	if db.server != nil {
		db.leads.Store(false)
		_ = db.writer.disconnect()
	}
}

// Tell sends a message to every process that listens, this one included. The database must be shared.
func (db *DB) Tell(ctx context.Context, message string) error { return db.server.tell(ctx, message) }

// Listen calls hear with each message of [DB.Tell], and with an empty one after each commit, until its connection
// breaks or ctx ends. The database must be shared.
func (db *DB) Listen(ctx context.Context, hear func(message string)) error {
	return db.server.listen(ctx, hear)
}

// asWriter lends the connection that writes.
func (db *DB) asWriter(ctx context.Context, work func(*conn) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	if !db.leads.Load() {
		return errNotLeading
	}
	err := db.writer.connect(ctx)
	if err == nil {
		err = work(db.writer)
	}
	if err != nil && !errors.Is(err, follow.ErrMoved) {
		db.resign()
	}
	return err
}

// Topics returns the first topics of the logs that [DB.Advance] has a use for.
func Topics() []common.Hash { return worldEvents().topics }

// Known returns the last stored block that is no higher than number, or zero if there is none.
func (db *DB) Known(ctx context.Context, number uint64) (Block, error) {
	var s Status
	err := db.asWriter(ctx, func(c *conn) (err error) {
		s, err = c.statusAt(number)
		return err
	})
	return s.Block, err
}

// Advance applies, in one commit, the logs of the blocks after one and up to and including another. Head is the
// chain's height. If the database is not at the first block, as when another process has written meanwhile, the error
// is [follow.ErrMoved].
func (db *DB) Advance(ctx context.Context, after, to Block, head uint64, logs []*types.Log, calls map[common.Hash]Call) error {
	return db.commit(ctx, func(b *batch) error {
		if b.old.Block != after {
			return follow.ErrMoved
		}
		b.next.Head = head
		return b.advance(logs, calls, to)
	})
}

// Rewind undoes, in one commit, all that came after a block from [DB.Known].
func (db *DB) Rewind(ctx context.Context, kept Block, head uint64) error {
	return db.commit(ctx, func(b *batch) (err error) {
		var status Status
		if kept != (Block{}) {
			if status, err = b.statusAt(kept.Number); err != nil {
				return err
			} else if status.Block != kept {
				return follow.ErrMoved
			}
		}
		status.Head = head
		return b.rewind(status)
	})
}

func (db *DB) commit(ctx context.Context, work func(*batch) error) error {
	return db.asWriter(ctx, func(c *conn) error {
		if err := db.write(c, work); err != nil {
			c.rollback()
			return fmt.Errorf("writing the index: %w", err)
		}
		return nil
	})
}

func (db *DB) write(c *conn, work func(*batch) error) error {
	if err := c.script(c.traits.beginWrite); err != nil {
		return err
	}
	old, err := db.readState(c)
	if err != nil {
		return err
	}
	b := newBatch(c, old)
	if err := work(b); err != nil {
		return err
	}
	if err := c.writeState(&b.next); err != nil {
		return err
	}
	if err := c.script(c.traits.announce + "COMMIT"); err != nil {
		return err
	}
	db.recent.Store(&b.next)
	return nil
}
