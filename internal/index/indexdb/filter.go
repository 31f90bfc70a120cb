package indexdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tatami/tatami/world/abitype"
)

// Operator is a comparison.
type Operator string

// The operators. In and NotIn take a []any, and Like a pattern of SQL's.
const (
	Equal          Operator = "EQ"
	NotEqual       Operator = "NEQ"
	Greater        Operator = "GT"
	GreaterOrEqual Operator = "GTE"
	Less           Operator = "LT"
	LessOrEqual    Operator = "LTE"
	In             Operator = "IN"
	NotIn          Operator = "NOTIN"
	Like           Operator = "LIKE"
)

var operatorSQL = map[Operator]string{
	Equal: "=", NotEqual: "<>", Greater: ">", GreaterOrEqual: ">=", Less: "<", LessOrEqual: "<=", In: "IN", NotIn: "NOT IN",
}

// Operators returns those that apply to a member of a type.
func Operators(t abitype.Type) []Operator {
	all := []Operator{Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual, In, NotIn}
	switch t.Kind {
	case abitype.Array, abitype.Struct:
		return nil
	case abitype.String, abitype.Address, abitype.Bytes, abitype.FixedBytes:
		return append(all, Like)
	}
	return all
}

// Condition compares a member, named by its path as in "vec.x", with a value as [abitype.Type.ValueOf] takes it.
type Condition struct {
	Field    string
	Operator Operator
	Value    any
	// Or, unless it is nil, takes the place of the rest: all the conditions of one of its lists must hold.
	Or [][]Condition
}

// maxConditions keeps a filter within the depth of expression that SQLite takes.
const maxConditions = 900

func countConditions(conditions []Condition) int {
	count := len(conditions)
	for _, c := range conditions {
		for _, alternative := range c.Or {
			count += max(countConditions(alternative), 1)
		}
	}
	return count
}

func (s *selection) whereAll(m *Model, conditions []Condition) error {
	for _, c := range conditions {
		if c.Or != nil {
			if err := s.whereAny(m, c.Or); err != nil {
				return err
			}
			continue
		}
		i, err := m.comparable(c.Field)
		if err != nil {
			return err
		}
		if err := s.compare(m.columns[i].Type, s.view.conn.column(m, i), c); err != nil {
			return fmt.Errorf("%s %s: %w", c.Field, c.Operator, err)
		}
	}
	return nil
}

func (s *selection) whereAny(m *Model, alternatives [][]Condition) error {
	var terms []term
	var ways []selection
	for _, conditions := range alternatives {
		one := selection{view: s.view, ordering: s.ordering}
		if err := one.whereAll(m, conditions); err != nil {
			return err
		}
		terms, ways = append(terms, join(one.terms, " AND ", "1 = 1")), append(ways, one)
	}
	s.terms = append(s.terms, join(terms, " OR ", "1 = 0"))
	s.noteDisjunction(ways)
	return nil
}

// join makes one term of many, or of empty if there are none.
func join(terms []term, operator, empty string) term {
	if len(terms) == 0 {
		return term{sql: empty}
	}
	var texts []string
	var args []any
	for _, t := range terms {
		texts, args = append(texts, t.sql), append(args, t.args...)
	}
	return term{"(" + strings.Join(texts, operator) + ")", args}
}

// comparable returns the place of a member among the model's columns.
func (m *Model) comparable(path string) (int, error) {
	i := slices.IndexFunc(m.columns, func(column abitype.Member) bool { return column.Name == path })
	switch {
	case i < 0:
		return 0, fmt.Errorf("%s has no member %.80q: it has %s", m.Name, path, joined(m.columns, func(c abitype.Member) string { return c.Name }))
	case m.columns[i].Type.Kind == abitype.Array:
		return 0, fmt.Errorf("%s is an array, which cannot be filtered or ordered", path)
	}
	return i, nil
}

func (s *selection) compare(t abitype.Type, col column, c Condition) error {
	if !slices.Contains(Operators(t), c.Operator) {
		return fmt.Errorf("the operator does not apply to a %s", t)
	}
	many := c.Operator == In || c.Operator == NotIn
	values, isList := c.Value.([]any)
	if !many || !isList {
		values = []any{c.Value}
	}
	if c.Operator == Like {
		t = abitype.Type{Kind: abitype.String}
	}
	cells := make([]any, len(values))
	for i, given := range values {
		value, err := t.ValueOf(given)
		if err != nil {
			return err
		}
		cells[i] = cell(t, value)
	}
	switch {
	case c.Operator == Like:
		s.where(col.like, shownText(cells[0].(string)))
	case c.Operator == Equal:
		s.whereCell(col, cells[0])
	case c.Operator == In:
		s.whereIn(col, cells)
	case len(cells) > 0:
		name := col.name
		if name != s.column.name {
			name = s.view.conn.traits.noSeek + name // SQLite would read a whole range by an SQL index, only to sort it
		}
		for i := range cells {
			cells[i] = col.argument(cells[i])
		}
		s.where(name+" "+operatorSQL[c.Operator]+" "+placeholders(len(cells)), cells...)
	}
	return nil
}

func (s *selection) whereCell(col column, cell any) {
	s.terms, s.equal = append(s.terms, col.compare("=", cell)), append(s.equal, col.indexed())
}

func (s *selection) whereIn(col column, cells []any) {
	switch len(cells) {
	case 0:
		s.where("1 = 0")
		return
	case 1:
		s.whereCell(col, cells[0])
		return
	}
	args := make([]any, len(cells))
	for i, cell := range cells {
		args[i] = col.argument(cell)
	}
	if s.where(col.name+" IN "+placeholders(len(args)), args...); col.prefix == "" {
		s.equal = append(s.equal, col.name)
	}
	if len(cells) <= maxBranches {
		ways := make([]selection, len(cells))
		for i, cell := range cells {
			ways[i].whereCell(col, cell)
		}
		s.noteDisjunction(ways)
	}
}

func placeholders(count int) string {
	return "(" + strings.TrimSuffix(strings.Repeat("?,", count), ",") + ")"
}

// argument returns a cell as the column is compared with it.
func (c column) argument(cell any) any {
	if c.binary {
		return []byte(cell.(string))
	}
	return cell
}

// indexed returns what an SQL index holds of the column.
func (c column) indexed() string {
	if c.prefix == "" {
		return c.name
	}
	return fmt.Sprintf(c.prefix, c.name)
}

// compare returns a term, with =, < or >, that an SQL index on the column can be searched by.
func (c column) compare(operator string, cell any) term {
	whole := term{c.name + " " + operator + " ?", []any{c.argument(cell)}}
	if c.prefix == "" {
		return whole
	}
	start := term{c.indexed() + " " + strings.TrimSuffix(operator, "=") + "= " + fmt.Sprintf(c.prefix, c.parameter), whole.args}
	return join([]term{start, whole}, " AND ", "")
}
