package indexdb

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tatami/tatami/internal/index/indexdb/internal/cursor"
)

// List is rows that a view has not read yet. It lasts as long as the view.
type List[T any] struct {
	selection
	load   func(rows []int64) ([]T, error)
	loaded map[int64]T // the part of a page that was last read
}

// loadSize is the most rows that are read at once.
const loadSize = 100

func newList[T any](s selection, load func(rows []int64) ([]T, error)) *List[T] {
	return &List[T]{selection: s, load: load}
}

// Range chooses a page of a list.
type Range struct {
	Size int
	// FromEnd takes the last rows in place of the first. They come in the list's order either way.
	FromEnd bool
	// After and Before are cursors, or empty.
	After, Before string
	// Offset skips rows. It cannot be used with cursors, FromEnd or [View.RecordsAt].
	Offset int
}

// Page is a part of a list.
type Page struct {
	Edges                []Edge
	HasPrevious, HasNext bool
}

// Edge is a row of a list. [List.Load] reads it.
type Edge struct {
	Cursor string
	id     int64
	rows   []int64 // its own, then the rest of its page
}

// ordering sorts a table by a column, if any, and then by its row ids, so that no two rows tie.
type ordering struct {
	table, id  string
	member     string // names the column in cursors, which are the same on every engine
	column     column
	integer    bool
	descending bool
}

func (o ordering) cursors() cursor.List {
	return cursor.List{Table: o.table, Column: o.member, Integer: o.integer}
}

type term struct {
	sql  string
	args []any
}

// selection is a list in SQL.
type selection struct {
	view *View
	ordering
	source       string // what to read, if it is not the table
	result       string // the column that Load needs
	terms        []term
	equal        []string // the columns that terms fix to one value, or to a few
	narrow       bool     // terms leave few rows, and the database finds them with no further SQL index
	keys         []string // if there are any, fixing them all makes it narrow
	disjunctions []disjunction
	// branches, if plan has chosen any, are read in place of the whole.
	branches []selection
	// former are rows that the table no longer has as they were. Only a list in the order of its ids may have them.
	former []formerRow
}

type formerRow struct{ id, result int64 }

func (s *selection) where(sql string, args ...any) { s.terms = append(s.terms, term{sql, args}) }

func (s *selection) whereEqual(column string, value any) {
	s.where(column+" = ?", value)
	s.equal = append(s.equal, column)
}

func (s *selection) isNarrow() bool {
	return s.narrow || len(s.keys) > 0 && !slices.ContainsFunc(s.keys, func(key string) bool { return !slices.Contains(s.equal, key) })
}

// from puts bounds first: of two ranges of one column, SQLite seeks by the first.
func (s *selection) from(bounds ...term) (string, []any) {
	var conditions []string
	var args []any
	for _, t := range slices.Concat(bounds, s.terms) {
		conditions, args = append(conditions, t.sql), append(args, t.args...)
	}
	from := " FROM " + cmp.Or(s.source, s.table)
	if len(conditions) == 0 {
		return from, nil
	}
	return from + " WHERE " + strings.Join(conditions, " AND "), args
}

// Load reads the row of an edge, and with it those that follow on its page.
func (l *List[T]) Load(e Edge) (item T, err error) {
	if item, ok := l.loaded[e.rows[0]]; ok {
		return item, nil
	}
	rows := e.rows[:min(len(e.rows), loadSize)]
	items, err := l.load(rows)
	if err != nil {
		return item, l.view.explain(err)
	}
	l.loaded = make(map[int64]T, len(rows))
	for i, row := range rows {
		l.loaded[row] = items[i]
	}
	return items[0], nil
}

// Count returns the number of rows in the whole list.
func (l *List[T]) Count() (count int64, err error) {
	from, args := l.from()
	err = l.view.each("SELECT count(*)"+from, args, func(row scanner) error { return row.Scan(&count) })
	return count + int64(len(l.former)), err
}

// Page returns a part of the list.
func (l *List[T]) Page(r Range) (page Page, err error) {
	switch {
	case r.Size < 0 || r.Offset < 0:
		return page, errors.New("a page's size and offset cannot be negative")
	case r.Offset > 0 && (r.FromEnd || r.After != "" || r.Before != ""):
		return page, errors.New("offset cannot be used with last, after or before")
	}
	start, err := l.cursors().Parse(r.After)
	if err != nil {
		return page, err
	}
	stop, err := l.cursors().Parse(r.Before)
	if err != nil {
		return page, err
	}
	ahead, behind := &page.HasNext, &page.HasPrevious
	if r.FromEnd {
		start, stop, ahead, behind = stop, start, behind, ahead
	}
	l.plan()

	down := l.descending != r.FromEnd
	if page.Edges, err = l.walk(start, stop, down, r.Size+1, r.Offset); err != nil {
		return page, err
	}
	*ahead, *behind = len(page.Edges) > r.Size, r.Offset > 0
	page.Edges = page.Edges[:min(len(page.Edges), r.Size)]
	if r.FromEnd {
		slices.Reverse(page.Edges)
	}
	rows := make([]int64, len(page.Edges))
	for i, edge := range page.Edges {
		rows[i], page.Edges[i].rows = edge.rows[0], rows[i:]
	}
	if start != nil {
		*behind, err = l.reaches(*start, !down)
	}
	if stop != nil && !*ahead && err == nil {
		*ahead, err = l.reaches(*stop, down)
	}
	return page, err
}

// reaches reports whether there is a row at a place or beyond it.
func (s *selection) reaches(p cursor.Place, down bool) (bool, error) {
	if down {
		p.ID++
	} else {
		p.ID--
	}
	edges, err := s.walk(&p, nil, down, 1, 0)
	return len(edges) > 0, err
}

// walk returns the rows strictly between two places, either of which may be nil.
func (s *selection) walk(start, stop *cursor.Place, down bool, limit, offset int) (edges []Edge, err error) {
	past, short, direction := ">", "<", ""
	if down {
		past, short, direction = short, past, " DESC"
	}
	ordered := s.member != ""
	order, legs := []string{s.id}, [][]term{nil}
	if ordered {
		order = slices.Compact([]string{s.column.indexed(), s.column.name, s.id})
	}
	if start != nil {
		legs = [][]term{{{s.id + past + "?", []any{start.ID}}}}
	}
	if start != nil && ordered {
		// One comparison of both would read every row that ties with start. Each of these seeks.
		legs = [][]term{{s.column.compare("=", start.Cell), legs[0][0]}, {s.column.compare(past, start.Cell)}}
	}
	for _, bounds := range legs {
		switch {
		case len(edges) == limit:
			return edges, nil
		case stop != nil && !ordered:
			bounds = append(bounds, term{s.id + short + "?", []any{stop.ID}})
		case stop != nil:
			bounds = append(bounds, term{"(" + s.column.name + ", " + s.id + ")" + short + "(?, ?)", []any{s.column.argument(stop.Cell), stop.ID}})
		}
		firsts := " ORDER BY " + strings.Join(order, direction+", ") + direction + " LIMIT CAST(? AS BIGINT)"
		from, args := s.fromFirsts(bounds, firsts, limit+offset)
		query := "SELECT " + s.id + ", " + cmp.Or(s.column.place, "NULL") + " AS _place, " + s.result + " AS _result" + from + firsts + " OFFSET CAST(? AS BIGINT)"
		err := s.view.each(query, append(args, limit-len(edges), offset), func(row scanner) error {
			var p cursor.Place
			var result int64
			err := row.Scan(&p.ID, &p.Cell, &result)
			if text, ok := p.Cell.([]byte); ok {
				p.Cell = string(text)
			}
			edges = append(edges, Edge{s.cursors().Format(p), p.ID, []int64{result}})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return s.withFormer(edges, start, stop, down, limit), nil
}

// withFormer merges the former rows between two places with those that a walk has found there.
func (s *selection) withFormer(edges []Edge, start, stop *cursor.Place, down bool, limit int) []Edge {
	if len(s.former) == 0 {
		return edges
	}
	order := func(a, b int64) int {
		if down {
			return cmp.Compare(b, a)
		}
		return cmp.Compare(a, b)
	}
	for _, row := range s.former {
		if (start == nil || order(start.ID, row.id) < 0) && (stop == nil || order(row.id, stop.ID) < 0) {
			edges = append(edges, Edge{id: row.id, rows: []int64{row.result}})
		}
	}
	slices.SortFunc(edges, func(a, b Edge) int { return order(a.id, b.id) })
	edges = edges[:min(len(edges), limit)]
	for i := range edges {
		edges[i].Cursor = s.cursors().Format(cursor.Place{ID: edges[i].id})
	}
	return edges
}

// askForIndex asks for the SQL index that the list can be read by. It reports whether that is there, or none is needed.
func (s *selection) askForIndex() (ready bool) {
	columns := slices.Compact(slices.Sorted(slices.Values(s.equal)))
	columns = columns[:min(len(columns), maxIndexColumns)]
	if s.member != "" && !slices.Contains(columns, s.column.indexed()) {
		columns = append(columns, s.column.indexed())
	}
	if len(columns) == 0 || s.isNarrow() || s.view.Status.Logs < smallIndex {
		return true
	}
	db := s.view.db
	isNew, made := db.wanted.add(s.view.Catalog[0], sqlIndex{s.table, strings.Join(columns, ", "), s.id})
	if isNew {
		db.config.OnIndexWanted()
	}
	return made
}
