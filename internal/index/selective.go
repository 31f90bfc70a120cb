package index

import (
	"context"

	"github.com/tatami/tatami/internal/index/follow"
)

// Selective is a Source that gives the history of only some worlds, and may add to them: a fork of a public chain.
type Selective interface {
	Source
	// Want hears of the world that a reader has chosen, before the index catches up for that reader. Any goroutine
	// may call it.
	Want(ctx context.Context, choice string) error
	// Selection returns the first block to read, in place of [Config.FromBlock]. Its version begins at 0, and changes
	// when blocks that have been read would now give other logs. The index then reads them all again.
	Selection(ctx context.Context) (fromBlock uint64, version int, err error)
}

// syncFor is [Index.Sync] for a reader of one world.
func (x *Index) syncFor(ctx context.Context, choice string) error {
	if source, ok := x.config.Source.(Selective); ok {
		if err := source.Want(ctx, choice); err != nil {
			return err
		}
	}
	return x.Sync(ctx)
}

// catchUp follows the chain, and does so again from the start whenever the source has changed its selection.
func (w *writer) catchUp(ctx context.Context) error {
	source, ok := w.config.Source.(Selective)
	if !ok {
		return w.follower.CatchUp(ctx)
	}
	for caughtUp := false; ; caughtUp = true {
		from, version, err := source.Selection(ctx)
		if err != nil || caughtUp && version == w.version {
			return err
		}
		if status := w.db.Status(); version != w.version && status.Block != (follow.Block{}) {
			if err := w.Rewind(ctx, follow.Block{}, status.Head); err != nil {
				return err
			}
		}
		w.follower.From, w.version = from, version
		if err := w.follower.CatchUp(ctx); err != nil {
			return err
		}
	}
}
