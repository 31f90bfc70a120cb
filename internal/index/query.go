package index

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/tatami/tatami/internal/index/indexdb"
)

// SQL answers a read-only query as a JSON array with an object for each row. Each model of the chosen world is a
// table. Like [Index.Read], it first catches up with the chain.
func (x *Index) SQL(ctx context.Context, choice, query string) (rows json.RawMessage, err error) {
	if strings.TrimSpace(query) == "" || strings.ContainsRune(query, 0) {
		return nil, errors.New("the query is empty or holds a zero byte")
	}
	if err := x.syncFor(ctx, choice); err != nil {
		return nil, err
	}
	err = x.whileOpen(ctx, func(ctx context.Context) error {
		rows, err = x.db.Query(ctx, choice, query)
		return err
	})
	return rows, err
}

// Read catches up with the chain, as [Index.Sync] does, and calls read with a view of one world. Choice is its
// address, its name, or empty for the newest.
func (x *Index) Read(ctx context.Context, choice string, read func(*indexdb.View) error) error {
	if err := x.syncFor(ctx, choice); err != nil {
		return err
	}
	return x.ReadCommitted(ctx, choice, func(v *indexdb.View) error {
		if v.NoWorld != nil && choice != "" {
			return v.NoWorld
		}
		return read(v)
	})
}

// ReadCommitted is [Index.Read] without catching up. A world that the index does not have is an empty one, and no error.
func (x *Index) ReadCommitted(ctx context.Context, choice string, read func(*indexdb.View) error) error {
	return x.whileOpen(ctx, func(ctx context.Context) error { return x.db.Read(ctx, choice, read) })
}

// ReadReported is [Index.ReadCommitted] for a subscriber that is reporting an update, and must not fail for an outage.
// It waits for a database that cannot be reached, and uses none if read needs no rows. Read may be called again, and
// only its last call counts.
func (x *Index) ReadReported(ctx context.Context, choice string, read func(*indexdb.View) error) error {
	return x.whileOpen(ctx, func(ctx context.Context) error {
		if done, err := x.db.ReadCatalog(ctx, choice, read); done {
			return err
		}
		for {
			if err := x.db.Read(ctx, choice, read); !errors.Is(err, indexdb.ErrUnreachable) {
				return err
			}
			select {
			case <-time.After(firstRetry):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	})
}

// whileOpen runs a read that Close cancels and waits for.
func (x *Index) whileOpen(ctx context.Context, read func(context.Context) error) error {
	x.mu.Lock()
	err := x.start()
	if err == nil {
		x.running.Add(1)
	}
	x.mu.Unlock()
	if err != nil {
		return err
	}
	defer x.running.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(x.ctx, cancel)()
	return read(ctx)
}
