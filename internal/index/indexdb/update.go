package indexdb

import (
	"context"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rlp"
)

// updateSize is about the most logs in one update.
const updateSize = 5000

// ErrMissedUpdates says that what has happened since the last update can no longer be told.
var ErrMissedUpdates = errors.New("the index has changed in ways that this process can no longer report: read it afresh, and subscribe again")

// Update is what some commits changed, in all worlds. It is shared, and must not be modified.
type Update struct {
	// Block is that of Status, which is the index's afterwards.
	Block  Block
	Status Status
	// Empty says that there were only blocks without logs.
	Empty bool
	// Rewound says that blocks were undone. Declared says that worlds, models, systems or rights changed.
	Rewound, Declared bool
	// Models names those whose records changed.
	Models []string
	// Entities has each entity as each transaction that touched it left it, or as the rewind did.
	Entities   []InWorld[*Entity]
	Events     []InWorld[*Event]
	Registered []InWorld[*Model]

	before, after catalog
}

// InWorld is something that happened in a world.
type InWorld[T any] struct {
	World common.Address
	Item  T
}

// Concerns reports whether a choice of world picks this one, either before the update or after it. See [DB.Read].
func (u *Update) Concerns(choice string, world common.Address) bool {
	return slices.ContainsFunc([]catalog{u.before, u.after}, func(c catalog) bool {
		w, err := c.choose(choice)
		return err == nil && w.Address == world
	})
}

// Updates calls each, in order, with what any process has committed since the last update. What was applied and
// undone again in that time is left out. Detailed is asked once the commits are fixed: if it says no, an update has
// only its status, and whether it is a rewind. One goroutine may call Updates at a time.
func (db *DB) Updates(ctx context.Context, detailed func() bool, each func(*Update)) error {
	c := db.feed
	defer c.rollback()
	now, err := db.snapshot(ctx, c)
	if err != nil {
		return err
	}
	withDetails := detailed()
	for seen := db.reported.Load(); seen.Status != now.Status || seen.rewinds != now.rewinds; {
		u, next := new(Update), *now
		if seen.rewinds != now.rewinds {
			err = c.tellRewinds(u, seen, &next, withDetails)
		} else if seen.Logs > now.Logs { // the database was put back from a copy
			err = ErrMissedUpdates
		} else if u.Empty = seen.Logs == now.Logs; withDetails && !u.Empty {
			err = c.tellAdvance(u, seen, &next)
		}
		if errors.Is(err, ErrMissedUpdates) {
			db.reported.Store(now)
		}
		if err != nil {
			return err
		}
		u.Block, u.Status, u.before, u.after = next.Block, next.Status, seen.worlds, next.worlds
		seen = &next
		db.reported.Store(seen)
		each(u)
	}
	return nil
}

// tellAdvance fills in an update of the logs after seen. If there are many, it moves next back to an earlier block.
func (c *conn) tellAdvance(u *Update, seen, next *state) error {
	if next.Logs-seen.Logs > updateSize {
		part, err := c.blockWhere(`number >= ? AND last >= ? ORDER BY number`, int64(seen.Block.Number), seen.Logs+updateSize)
		if err != nil {
			return err
		}
		next.Block, next.Logs = part.Block, part.Logs
	}
	if next.declared > seen.Logs {
		worlds, last, err := c.replay(seen.worlds, seen.Logs, next.Logs, func(w *World, m *Model) {
			u.Registered = append(u.Registered, InWorld[*Model]{w.Address, m})
		})
		if err != nil {
			return err
		}
		if u.Declared = last != 0; last != next.declared {
			next.worlds, next.declared = worlds, max(last, seen.declared)
		}
	}
	err := c.each(c.ctx, selectEvents+` id > ? AND id <= ? ORDER BY id`, []any{seen.Logs, next.Logs}, func(row scanner) error {
		e, world, err := scanEvent(row)
		if err == nil {
			u.Events = append(u.Events, InWorld[*Event]{next.worlds[world-1].Address, e})
		}
		return err
	})
	if err != nil {
		return err
	}
	var lasts []int64 // the last change that each transaction made to each entity
	var changed [][]string
	places := map[[2]int64]int{}
	err = c.each(c.ctx, `SELECT id, tx, entity, world, model FROM _changes WHERE id > ? AND id <= ? ORDER BY id`, []any{seen.Logs, next.Logs}, func(row scanner) error {
		var id, tx, entity int64
		var world, model int
		if err := row.Scan(&id, &tx, &entity, &world, &model); err != nil {
			return err
		}
		name := next.worlds.model(world-1, model).Name
		u.Models = including(u.Models, name)
		if i, ok := places[[2]int64{tx, entity}]; ok && (tx != 0 || i == len(lasts)-1) {
			lasts[i], changed[i] = id, including(changed[i], name)
		} else {
			places[[2]int64{tx, entity}], lasts, changed = len(lasts), append(lasts, id), append(changed, []string{name})
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.tellEntities(u, next.worlds, lasts, changed)
}

func (c *conn) tellEntities(u *Update, worlds catalog, changes []int64, models [][]string) error {
	entities, err := c.entitiesAfter(worlds, changes)
	for i, e := range entities {
		e.Changed = models[i]
		u.Entities = append(u.Entities, InWorld[*Entity]{worlds[e.world-1].Address, e})
	}
	return err
}

// tellRewinds fills in one update for all the rewinds since seen, and moves next back to where the deepest of them ended.
func (c *conn) tellRewinds(u *Update, seen, next *state, withDetails bool) error {
	kept, count := seen.Status, int64(0)
	var order []uint64
	entities := map[uint64]undone{}
	err := c.each(c.ctx, `SELECT number, hash, last, undone FROM _rewinds WHERE id > ? ORDER BY id`, []any{seen.rewinds}, func(row scanner) error {
		var to Status
		var encoded []byte
		if err := row.Scan(&to.Block.Number, &to.Block.Hash, &to.Logs, &encoded); err != nil {
			return err
		}
		if count++; kept.Block == (Block{}) || to.Block != (Block{}) && to.Block.Number >= kept.Block.Number {
			return nil // it undid nothing that was told
		}
		known := kept.Logs
		if kept, u.Rewound = to, true; !withDetails || to.Logs >= known {
			return nil
		}
		var report []undone
		err := rlp.DecodeBytes(encoded, &report)
		for _, e := range report {
			if int64(e.ID) > known {
				continue
			}
			earlier, ok := entities[e.ID]
			if !ok {
				order = append(order, e.ID)
			}
			for _, name := range slices.Concat(earlier.Changed, e.Changed) {
				u.Models, e.Changed = including(u.Models, name), including(e.Changed, name)
			}
			entities[e.ID] = e
		}
		return err
	})
	if err != nil {
		return err
	} else if count != next.rewinds-seen.rewinds {
		return ErrMissedUpdates
	}
	next.Block, next.Logs, u.Empty = kept.Block, kept.Logs, !u.Rewound
	if u.Declared = seen.declared > kept.Logs; !u.Declared {
		next.worlds, next.declared = seen.worlds, seen.declared
	} else if next.declared > kept.Logs {
		if next.worlds, next.declared, err = c.replay(nil, 0, kept.Logs, nil); err != nil {
			return err
		}
	}
	var lasts []int64
	var changed [][]string
	for _, id := range order {
		e := entities[id]
		if e.Last != 0 {
			lasts, changed = append(lasts, int64(e.Last)), append(changed, e.Changed)
			continue
		}
		w := seen.worlds[e.World-1]
		gone := &Entity{ID: e.Hash, PackedKeys: e.Keys, Created: e.Created, Updated: e.Updated, Changed: e.Changed}
		if gone.Keys, err = w.Models[e.Model].formatKeys(e.Keys); err != nil {
			return err
		}
		u.Entities = append(u.Entities, InWorld[*Entity]{w.Address, gone})
	}
	return c.tellEntities(u, next.worlds, lasts, changed)
}
