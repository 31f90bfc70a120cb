package graphql

import (
	"errors"
	"maps"
	"sync"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
)

const defaultPage = 10

// connection is a page of a list. It reads its rows and its count only if the query asks for them.
type connection struct {
	page  func() (indexdb.Page, error)
	count func() (int64, error)
	load  func(indexdb.Edge) (any, error)
}

type edge struct {
	indexdb.Edge
	of *connection
}

// paged returns a field that gives pages of a list.
func paged[S, T any](b *builder, node *gql.Type, p params, list func(*run, S, args) (*indexdb.List[T], error)) *gql.Field {
	all := params{"first": gql.Int, "after": gql.String, "last": gql.Int, "before": gql.String, "offset": gql.Int, "limit": gql.Int}
	maps.Copy(all, p)
	return read(must(b.connectionOf(node)), all, func(r *run, source S, a args) (any, error) {
		wanted, err := a.pageRange(r.limits)
		if err != nil {
			return nil, err
		}
		l, err := list(r, source, a)
		if err != nil {
			return nil, err
		}
		return &connection{
			page:  sync.OnceValues(func() (indexdb.Page, error) { return l.Page(wanted) }),
			count: sync.OnceValues(l.Count),
			load:  func(e indexdb.Edge) (any, error) { return l.Load(e) },
		}, nil
	})
}

func (a args) pageRange(limits Limits) (indexdb.Range, error) {
	r := indexdb.Range{Size: min(defaultPage, limits.PageSize), After: a.text("after"), Before: a.text("before")}
	r.Offset, _ = a["offset"].(int)
	r.FromEnd = r.Before != "" && r.After == ""
	given := 0
	for _, name := range []string{"first", "last", "limit"} {
		if size, ok := a[name].(int); ok {
			r.Size, r.FromEnd, given = size, name == "last", given+1
		}
	}
	switch {
	case given > 1:
		return r, errors.New("give only one of first, last and limit")
	case r.Size > limits.PageSize:
		return r, limit.PageSize.Errorf("a page has at most %d rows", limits.PageSize)
	}
	return r, nil
}

func (b *builder) connectionOf(node *gql.Type) *gql.Type {
	if b.pages[node] != nil {
		return b.pages[node]
	}
	edgeType := b.object(node.Name+"Edge", gql.Fields{
		"cursor": get(must(gql.String), func(e edge) any { return e.Cursor }),
		"node":   read(must(node), nil, func(_ *run, e edge, _ args) (any, error) { return e.of.load(e.Edge) }),
	})
	b.pages[node] = b.object(node.Name+"Connection", gql.Fields{
		"totalCount": read(must(b.long), nil, func(_ *run, c *connection, _ args) (any, error) { return c.count() }),
		"pageInfo":   read(must(b.pageInfo), nil, func(_ *run, c *connection, _ args) (any, error) { return c.page() }),
		"edges": read(must(many(edgeType)), nil, func(_ *run, c *connection, _ args) (any, error) {
			page, err := c.page()
			return each(page.Edges, func(e indexdb.Edge) any { return edge{e, c} }), err
		}),
	})
	return b.pages[node]
}

func (b *builder) newPageInfo() *gql.Type {
	cursor := func(p indexdb.Page, i int) any {
		if len(p.Edges) == 0 {
			return nil
		}
		return p.Edges[i].Cursor
	}
	return b.fixed("PageInfo", gql.Fields{
		"hasPreviousPage": get(must(gql.Boolean), func(p indexdb.Page) any { return p.HasPrevious }),
		"hasNextPage":     get(must(gql.Boolean), func(p indexdb.Page) any { return p.HasNext }),
		"startCursor":     get(gql.String, func(p indexdb.Page) any { return cursor(p, 0) }),
		"endCursor":       get(gql.String, func(p indexdb.Page) any { return cursor(p, len(p.Edges)-1) }),
	})
}
