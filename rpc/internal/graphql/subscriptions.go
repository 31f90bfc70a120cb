package graphql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
)

// A subscription is executed once for each item that it selects, with the item as its root.
func (b *builder) newSubscription() gql.Fields {
	update := b.fixed("Update", gql.Fields{
		"blockNumber":   get(must(b.long), func(u *indexdb.Update) any { return u.Block.Number }),
		"rewound":       get(must(gql.Boolean), func(u *indexdb.Update) any { return u.Rewound }),
		"schemaChanged": about("Worlds, models, systems or rights changed.", get(must(gql.Boolean), func(u *indexdb.Update) any { return u.Declared })),
		"models":        about("Those whose records changed.", get(must(many(gql.String)), func(u *indexdb.Update) any { return u.Models })),
	})
	item := func(_ *run, root any, _ args) (any, error) { return root, nil }
	return gql.Fields{
		"entityUpdated":   about("Once for each transaction that touches it, and when a rewind does.", read(must(b.entity), params{"id": gql.ID, "models": many(gql.String), "keyPrefix": many(gql.String)}, item)),
		"eventEmitted":    read(must(b.event), params{"keys": many(gql.String), "system": b.address}, item),
		"modelRegistered": about("Upgrades too.", read(must(b.model), params{"id": gql.ID}, item)),
		"indexUpdated":    about("Once at the start, then after any change or rewind, in any world.", read(must(update), nil, item)),
	}
}

// selector returns the items of an update that a subscription to a field is for.
func selector(field string, a args, world string, w *indexdb.World) (func(*indexdb.Update) []any, error) {
	switch field {
	case "entityUpdated":
		wanted, err := entityFilter(a)
		return func(u *indexdb.Update) []any { return choose(u, u.Entities, world, wanted) }, err
	case "eventEmitted":
		keys, badKeys := a.keys("keys")
		system, badSystem := a.system(w)
		return func(u *indexdb.Update) []any {
			return choose(u, u.Events, world, func(e *indexdb.Event) bool { return keys.Matches(e.Keys) && (system == nil || *system == e.System) })
		}, errors.Join(badKeys, badSystem)
	case "modelRegistered":
		name := a.text("id")
		return func(u *indexdb.Update) []any {
			return choose(u, u.Registered, world, func(m *indexdb.Model) bool { return name == "" || strings.EqualFold(name, m.Name) })
		}, nil
	}
	return func(u *indexdb.Update) []any { return []any{u} }, nil
}

// entityFilter reads the arguments of entityUpdated. The models need not be registered yet.
func entityFilter(a args) (func(*indexdb.Entity) bool, error) {
	id, badID := a.hash("id")
	prefix, badPrefix := a.keys("keyPrefix")
	isWanted := func(model string) bool {
		return slices.ContainsFunc(a.list("models"), func(name any) bool { return strings.EqualFold(name.(string), model) })
	}
	return func(e *indexdb.Entity) bool {
		return (id == nil || *id == e.ID) && prefix.MatchesPrefix(e.PackedKeys) && (a["models"] == nil || slices.ContainsFunc(e.Changed, isWanted))
	}, errors.Join(badID, badPrefix)
}

func choose[T any](u *indexdb.Update, list []indexdb.InWorld[T], world string, wanted func(T) bool) (items []any) {
	for _, in := range list {
		if wanted(in.Item) && u.Concerns(world, in.World) {
			items = append(items, in.Item)
		}
	}
	return items
}

// stream is a request that came by WebSocket.
type stream struct {
	service *Service
	request Request
	op      *operation
	first   *Response // all that a query gives, or the first answer of indexUpdated

	// These are nil for a query.
	updates *index.Subscription
	selects func(*indexdb.Update) []any
}

// open starts a query or a subscription. The caller must close it.
func (s *Service) open(ctx context.Context, r Request) (*stream, error) {
	st := &stream{service: s, request: r}
	// It listens before it reads, so that nothing mined meanwhile is missed.
	updates, full := s.index.Subscribe()
	err := s.index.Read(ctx, r.World, func(v *indexdb.View) (err error) {
		if st.op, err = s.prepare(v.World, r); err != nil {
			return err
		}
		if !st.op.IsSubscription() {
			st.first = new(respond(st.op.run(v, v)))
			return nil
		}
		if full != nil {
			return full
		}
		field, a, err := st.op.Subscribed()
		if err != nil {
			return err
		}
		if field == "indexUpdated" {
			st.first = new(respond(st.op.run(v, &indexdb.Update{Block: v.Status.Block})))
		}
		st.selects, err = selector(field, a, r.World, v.World)
		return err
	})
	if err == nil && st.selects != nil {
		st.updates = updates
	} else if full == nil {
		updates.Close()
	}
	return st, err
}

func (st *stream) close() {
	if st.updates != nil {
		st.updates.Close()
	}
}

// serve sends the stream's answers until they end, ctx does, or send fails.
func (st *stream) serve(ctx context.Context, send func(Response) error) (err error) {
	if st.first != nil {
		err = send(*st.first)
	}
	if st.updates == nil {
		return err
	}
	for err == nil {
		var u *indexdb.Update
		if u, err = st.updates.Next(ctx); err != nil {
			break
		}
		for _, item := range st.selects(u) {
			if err = st.deliver(ctx, item, send); err != nil {
				break
			}
		}
	}
	return err
}

// deliver gives the view back before it sends, which may take as long as the client likes.
func (st *stream) deliver(ctx context.Context, item any, send func(Response) error) error {
	var response Response
	err := st.service.index.ReadReported(ctx, st.request.World, func(v *indexdb.View) error {
		// A query that names a model which a rewind has removed keeps its old schema, and so hears of that.
		if !slices.Equal(st.op.schema.models, v.World.Models) {
			if op, err := st.service.prepare(v.World, st.request); err == nil {
				st.op = op
			}
		}
		response = respond(st.op.run(v, item))
		return nil
	})
	if err != nil {
		return err
	}
	return send(response)
}
