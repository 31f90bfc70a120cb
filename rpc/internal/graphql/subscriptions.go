package graphql

import (
	"context"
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
		"entityUpdated":   about("Once for each transaction that touches it, and when a rewind does.", read(must(b.entity), params{"id": gql.ID}, item)),
		"eventEmitted":    read(must(b.event), params{"keys": many(gql.String)}, item),
		"modelRegistered": about("Upgrades too.", read(must(b.model), params{"id": gql.ID}, item)),
		"indexUpdated":    about("Once at the start, then after any change or rewind, in any world.", read(must(update), nil, item)),
	}
}

// selector returns the items of an update that a subscription to a field is for.
func selector(field string, a args, world string) (func(*indexdb.Update) []any, error) {
	switch field {
	case "entityUpdated":
		id, err := a.hash("id")
		return func(u *indexdb.Update) []any {
			return choose(u, u.Entities, world, func(e *indexdb.Entity) bool { return id == nil || *id == e.ID })
		}, err
	case "eventEmitted":
		keys, err := a.keys()
		return func(u *indexdb.Update) []any {
			return choose(u, u.Events, world, func(e *indexdb.Event) bool { return keys.Matches(e.Keys) })
		}, err
	case "modelRegistered":
		name := a.text("id")
		return func(u *indexdb.Update) []any {
			return choose(u, u.Registered, world, func(m *indexdb.Model) bool { return name == "" || strings.EqualFold(name, m.Name) })
		}, nil
	}
	return func(u *indexdb.Update) []any { return []any{u} }, nil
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
		st.selects, err = selector(field, a, r.World)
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
