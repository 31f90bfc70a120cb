package gql

import (
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tatami/tatami/internal/limit"
)

const (
	// listLength is the length that the cost assumes of a list of objects that has no pages.
	listLength = 10
	// repeatCost is charged for each pair of selections with one name in one place, since validation compares them.
	repeatCost = 10
	// spreads is the name under which a place counts its fragments.
	spreads = "..."
)

// place is a name in the answer, and how often the query has selected it there.
type place struct {
	repeats  int
	children map[string]*place
}

func (p *place) child(name string) *place {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	if p.children[name] == nil {
		p.children[name] = new(place)
	}
	return p.children[name]
}

// meter walks a document that may not be valid yet, with its fragments spread.
type meter struct {
	Operation
	cost float64 // products of page sizes outgrow any integer
}

// scope is where the walk stands: the answer will have so many objects there, and edges in each of them.
type scope struct {
	place        *place
	depth        int
	count, edges float64
}

// measure holds all the operations of a document to the limits, since all are validated.
func (op *Operation) measure(all ast.OperationList) error {
	m := meter{Operation: *op}
	for _, m.definition = range all {
		if err := m.walk(m.definition.SelectionSet, scope{place: new(place), count: 1}); err != nil {
			return err
		}
	}
	return nil
}

func (m *meter) walk(set ast.SelectionSet, at scope) (err error) {
	for i := 0; i < len(set) && err == nil; i++ {
		switch selection := set[i].(type) {
		case *ast.Field:
			err = m.field(selection, at)
		case *ast.InlineFragment:
			err = m.walk(selection.SelectionSet, at)
		case *ast.FragmentSpread:
			if err = m.charge(at.place.child(spreads), 0); err == nil {
				err = m.walk(selection.Definition.SelectionSet, at)
			}
		}
	}
	return err
}

func (m *meter) charge(p *place, cost float64) error {
	m.cost += cost + float64(repeatCost*p.repeats)
	if p.repeats++; m.cost > float64(m.limits.Cost) {
		return limit.GraphQLCost.Errorf("the query may return more than %d fields: ask for fewer, or for smaller pages", m.limits.Cost)
	}
	return nil
}

func (m *meter) field(f *ast.Field, at scope) error {
	inner := scope{place: at.place.child(f.Alias), depth: at.depth + 1, count: at.count, edges: float64(m.limits.DefaultPage)}
	if inner.depth > m.limits.Depth {
		return tooDeep(m.limits)
	}
	if err := m.charge(inner.place, at.count); err != nil || f.SelectionSet == nil {
		return err
	}
	if isList := f.Definition != nil && f.Definition.Type.Elem != nil; isList && f.Name == "edges" {
		inner.count *= max(at.edges, 1)
	} else if isList {
		inner.count *= listLength
	}
	for _, argument := range f.Arguments {
		if name := argument.Name; name == "first" || name == "last" || name == "limit" {
			if size, ok := coerceScalar(Int.Name, plain(argument.Value, m.variable)).(int); ok {
				inner.edges = float64(min(size, m.limits.PageSize)) // the field itself refuses more
			}
		}
	}
	return m.walk(f.SelectionSet, inner)
}
