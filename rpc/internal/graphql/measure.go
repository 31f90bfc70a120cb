package graphql

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	gql "github.com/graphql-go/graphql"
	"github.com/graphql-go/graphql/language/ast"

	"github.com/tatami/tatami/internal/limit"
)

const (
	defaultPage = 10
	// listLength is the length that the cost assumes of a list of objects that has no pages.
	listLength = 10
	// repeatCost is charged for each pair of selections with one name in one place, since validation compares them.
	repeatCost = 10
	// spreads is the name under which a shape counts its fragments.
	spreads = "..."
)

// shape is the names in an answer, in the order in which the query has them.
type shape struct {
	name     string
	repeats  int
	children []*shape
	byName   map[string]*shape
}

func (s *shape) child(name string) *shape {
	c := s.byName[name]
	if c == nil {
		if s.byName == nil {
			s.byName = map[string]*shape{}
		}
		c = &shape{name: name}
		s.byName[name], s.children = c, append(s.children, c)
	}
	return c
}

// appendJSON writes the library's result, whose objects are maps, in order.
func (s *shape) appendJSON(out []byte, value any) (_ []byte, err error) {
	switch v := value.(type) {
	case map[string]any:
		out = append(out, '{')
		for _, c := range s.children {
			if field, ok := v[c.name]; ok && err == nil {
				if out[len(out)-1] != '{' {
					out = append(out, ',')
				}
				out, err = c.appendJSON(append(strconv.AppendQuote(out, c.name), ':'), field)
			}
		}
		return append(out, '}'), err
	case []any:
		out = append(out, '[')
		for i := 0; i < len(v) && err == nil; i++ {
			if i > 0 {
				out = append(out, ',')
			}
			out, err = s.appendJSON(out, v[i])
		}
		return append(out, ']'), err
	}
	encoded, err := json.Marshal(value)
	return append(out, encoded...), err
}

func tooDeep(l Limits) error {
	return limit.GraphQLDepth.Errorf("the query nests more than %d deep", l.Depth)
}

// meter walks a document that may not be valid yet, with its fragments spread.
type meter struct {
	*operation
	current *ast.OperationDefinition
	cost    float64 // products of page sizes outgrow any integer
}

// scope is a place in a query: the answer will have so many objects of a type there, and edges in each of them.
type scope struct {
	parent       gql.Type // nil if unknown
	shape        *shape
	depth        int
	count, edges float64
}

// measure chooses the operation, finds its shape, and holds the whole document to the limits.
func (op *operation) measure() error {
	m := meter{operation: op}
	for _, m.current = range op.operations {
		top := scope{parent: op.schema.QueryType(), shape: new(shape), count: 1}
		if m.current.Operation == ast.OperationTypeSubscription {
			top.parent = op.schema.SubscriptionType()
		}
		if err := m.walk(m.current.SelectionSet, top); err != nil {
			return err
		}
		if op.name == "" || m.current.Name != nil && m.current.Name.Value == op.name {
			op.kind, op.shape = m.current.Operation, top.shape
		}
	}
	switch {
	case len(op.operations) == 0:
		return errors.New("the request has no query")
	case op.shape == nil:
		return fmt.Errorf("the request has no operation named %.80q", op.name)
	case op.name == "" && len(op.operations) > 1:
		return errors.New("the request has several operations: choose one with operationName")
	case op.kind == ast.OperationTypeMutation:
		return errors.New("the index has no mutations: a world is changed by transactions")
	}
	return nil
}

func (m *meter) walk(set *ast.SelectionSet, at scope) (err error) {
	for i := 0; set != nil && i < len(set.Selections) && err == nil; i++ {
		switch selection := set.Selections[i].(type) {
		case *ast.Field:
			err = m.field(selection, at)
		case *ast.InlineFragment:
			err = m.walk(selection.SelectionSet, m.within(selection.TypeCondition, at))
		case *ast.FragmentSpread:
			fragment := m.fragments[selection.Name.Value]
			if err = m.charge(at.shape.child(spreads), 0); err == nil {
				err = m.walk(fragment.SelectionSet, m.within(fragment.TypeCondition, at))
			}
		}
	}
	return err
}

func (m *meter) within(condition *ast.Named, at scope) scope {
	if condition != nil {
		at.parent = m.schema.Type(condition.Name.Value)
	}
	return at
}

func (m *meter) charge(s *shape, cost float64) error {
	m.cost += cost + float64(repeatCost*s.repeats)
	if s.repeats++; m.cost > float64(m.limits.Cost) {
		return limit.GraphQLCost.Errorf("the query may return more than %d fields: ask for fewer, or for smaller pages", m.limits.Cost)
	}
	return nil
}

func (m *meter) field(f *ast.Field, at scope) error {
	name := f.Name
	if f.Alias != nil {
		name = f.Alias
	}
	inner := scope{shape: at.shape.child(name.Value), depth: at.depth + 1, count: at.count}
	if inner.depth > m.limits.Depth {
		return tooDeep(m.limits)
	}
	if err := m.charge(inner.shape, at.count); err != nil || f.SelectionSet == nil {
		return err
	}
	if definition := gql.DefaultTypeInfoFieldDef(&m.schema.Schema, at.parent, f); definition != nil {
		inner.parent, _ = gql.GetNamed(definition.Type).(gql.Type)
		if _, isList := gql.GetNullable(definition.Type).(*gql.List); isList && f.Name.Value == "edges" {
			inner.count *= max(at.edges, 1)
		} else if isList {
			inner.count *= listLength
		}
	}
	size := defaultPage
	for _, argument := range f.Arguments {
		if name := argument.Name.Value; name == "first" || name == "last" || name == "limit" {
			if given, ok := m.integer(argument.Value); ok {
				size = min(given, m.limits.PageSize) // the field itself refuses more
			}
		}
	}
	inner.edges = float64(size)
	return m.walk(f.SelectionSet, inner)
}

func (m *meter) integer(value ast.Value) (int, bool) {
	if variable, ok := value.(*ast.Variable); ok {
		if given := m.variables[variable.Name.Value]; given != nil {
			n, ok := gql.Int.ParseValue(given).(int)
			return n, ok
		}
		for _, definition := range m.current.VariableDefinitions {
			if definition.Variable.Name.Value == variable.Name.Value {
				value = definition.DefaultValue
			}
		}
	}
	n, ok := gql.Int.ParseLiteral(value).(int)
	return n, ok
}
