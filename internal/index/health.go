package index

import (
	"context"
	"errors"
	"time"

	"github.com/tatami/tatami/internal/index/indexdb"
)

// readyWait is how long [Index.Ready] waits for the newest blocks, in an index whose readers do not.
const readyWait = 2 * time.Second

// ErrBehind says that the index is far behind its chain, or cannot reach it.
var ErrBehind = errors.New("the index has not caught up with the chain")

// Ready returns nil if the index has caught up with the chain, and its database answers.
func (x *Index) Ready(ctx context.Context) error {
	maxWait := x.config.MaxWait
	if maxWait < 0 {
		maxWait = readyWait
	}
	if err := x.sync(ctx, maxWait); err != nil {
		return err
	}
	return x.ReadCommitted(ctx, "", func(*indexdb.View) error {
		if x.behind.Load() {
			return ErrBehind
		}
		return nil
	})
}

// Stats is how an index is doing. Reading it costs nothing.
type Stats struct {
	indexdb.Status
	// Started is false until the index is first used, and the rest is then zero.
	Started bool
	// Leads says that this process is the one that writes.
	Leads, Behind bool
	Subscribers   int
	// Failures counts what OnError has heard.
	Failures int64
}

// Stats returns how the index is doing now.
func (x *Index) Stats() Stats {
	x.mu.Lock()
	defer x.mu.Unlock()
	if !x.started || x.db == nil {
		return Stats{}
	}
	return Stats{
		Status: x.db.Status(), Started: true, Leads: x.db.Leads(), Behind: x.behind.Load(),
		Subscribers: len(x.feed.listeners()), Failures: x.failures.Load(),
	}
}
