package index

import (
	"context"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/world/schema"
)

// Editable is a [Source] whose storage can change with no log, as a development node's does.
type Editable interface {
	// Edited returns every slot of a contract that was ever set so, and what each holds now.
	Edited(ctx context.Context, contract common.Address) (slots, values []common.Hash, err error)
	// Edits counts such edits, and the times that the chain was replaced by one whose edits are not known.
	Edits() (edits, loads int)
	// Read fills in, for a model and keys, the change that leaves the record as a world has it now. Its Value is the
	// fields even if it deletes. A world whose code or storage has been spoilt may not answer.
	Read(ctx context.Context, world common.Address, record *schema.Change) (answered bool)
	// Time returns that of the latest block.
	Time() uint64
}

// maxRechecks bounds the tries at comparing records with a chain that keeps moving. The next pass tries again.
const maxRechecks = 20

// editCheck is what the index knew when its records last agreed with an editable chain.
type editCheck struct {
	edits, loads int
	values       []common.Hash
	logs         int64
}

// followEdits corrects the records that edits have changed, or that a revert has changed back. The index must have
// caught up with the chain.
func (w *writer) followEdits(ctx context.Context, source Editable) error {
	now := editCheck{}
	if now.edits, now.loads = source.Edits(); now.edits == 0 && now.loads == w.checked.loads {
		return nil
	}
	var suspects []indexdb.Suspect
	for try := 0; try < maxRechecks; try++ {
		at := w.db.Status()
		found, err := w.suspects(ctx, source, &now, try > 0)
		if err != nil {
			return err
		}
		if suspects = append(suspects, found...); len(suspects) > 0 {
			suspects, err = w.correct(ctx, source, at.Block, suspects)
		}
		if !errors.Is(err, follow.ErrMoved) {
			if err == nil {
				w.checked = now
				w.editsSeen.Store(int64(now.edits))
			}
			return err
		}
		rewinds := w.rewinds
		if err := w.follower.CatchUp(ctx); err != nil {
			return err
		} else if w.rewinds != rewinds { // the suspects' models may be gone
			return w.followEdits(ctx, source)
		}
	}
	return nil
}

// suspects returns the records that may have changed with no log since the last check, and notes in now what it saw.
// A repeated check, for which again is set, covers only the entities that have changed since the one before.
func (w *writer) suspects(ctx context.Context, source Editable, now *editCheck, again bool) (suspects []indexdb.Suspect, err error) {
	err = w.db.Inspect(ctx, func(v *indexdb.View) error {
		slots, values := make([][]common.Hash, len(v.Worlds)), []common.Hash(nil)
		for i, world := range v.Worlds {
			edited, held, err := source.Edited(ctx, world.Address)
			if err != nil {
				return err
			}
			slots[i], values = edited, append(values, held...)
		}
		since, all := int64(0), now.loads != w.checked.loads && !again
		if again {
			since = now.logs
		} else if now.values = values; !all && now.edits == w.checked.edits && slices.Equal(values, w.checked.values) {
			since = w.checked.logs
		}
		now.logs = v.Status.Logs
		for i, world := range v.Worlds {
			if (all || len(slots[i]) > 0) && since < now.logs {
				found, err := v.Suspects(world, slots[i], since, all)
				if suspects = append(suspects, found...); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return suspects, err
}

// correct compares records with the chain. If that moved meanwhile, it returns those that are still in doubt.
func (w *writer) correct(ctx context.Context, source Editable, at follow.Block, suspects []indexdb.Suspect) (left []indexdb.Suspect, err error) {
	for _, s := range suspects {
		if source.Read(ctx, s.World, &s.Change) {
			left = append(left, s)
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	err = w.db.Correct(ctx, at, source.Time(), left, func(differing []indexdb.Suspect) bool {
		head, err := w.config.Source.Head(ctx)
		left = differing
		return len(differing) == 0 || err == nil && head == at
	})
	return left, err
}

// saveEdits brings a stored index up to date with the chain's edits, since nothing tells of them after a restart.
func (x *Index) saveEdits() {
	source, editable := x.config.Source.(Editable)
	x.mu.Lock()
	stored := x.db != nil && x.config.Database != ""
	x.mu.Unlock()
	if !editable || !stored {
		return
	}
	if edits, _ := source.Edits(); int64(edits) != x.editsSeen.Load() {
		_ = x.Sync(x.ctx) // OnError hears of a failure
	}
}
