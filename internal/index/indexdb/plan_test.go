package indexdb

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
	"github.com/tatami/tatami/world/abitype"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pagesOf reads a list's first page, and the ones after and before its first row.
func pagesOf[T any](l *List[T]) {
	edge := must(l.Page(Range{Size: 1})).Edges[0]
	must(l.Load(edge))
	must(l.Page(Range{Size: 1, After: edge.Cursor}))
	must(l.Page(Range{Size: 1, FromEnd: true, Before: edge.Cursor}))
}

// SQLite's plans do not depend on the size of a table. Once a list has the SQL indexes that it asks for, each of its
// statements must seek by the columns that choose its rows, and sort only what IN or the branches of an or have left.
func TestPagesSeek(t *testing.T) {
	is := func(field string, value any) Condition { return Condition{Field: field, Operator: Equal, Value: value} }
	const player = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
	records := func(order Order, conditions ...Condition) func(*View) {
		return func(v *View) { pagesOf(must(v.Records("Position", conditions, order))) }
	}
	for _, c := range []struct {
		read  func(*View)
		seeks string
		sorts bool
	}{
		{records(Order{Field: "vec.y", Descending: true}, is("vec.x", 11), Condition{Field: "player", Operator: Greater, Value: "0x" + strings.Repeat("0", 40)}), `vec.x=\?`, false},
		{records(Order{Field: "vec.y"}, Condition{Field: "vec.y", Operator: Greater, Value: 1}), `vec.y[<=>]\?`, false},
		{records(Order{}, Condition{Field: "vec.x", Operator: In, Value: []any{3, 11}}), `vec.x=\?`, true},
		{records(Order{}, Condition{Or: [][]Condition{{is("vec.x", 3)}, {is("vec.y", 10)}}}), `vec.[xy]=\?`, true},
		{func(v *View) { pagesOf(must(v.RecordsAt(must(v.Snapshot()), "RoomMessage", []string{"0"}))) }, `room=\?`, false},
		{func(v *View) { pagesOf(v.EntitiesByPrefix(must(ParseKeys([]string{player})))) }, `<expr>=\?`, true},
		{func(v *View) {
			event := must(v.conn.events([]int64{must(must(v.Events(EventFilter{})).Page(Range{Size: 1})).Edges[0].id}))[0]
			must(0, v.conn.forget())
			pagesOf(must(v.Events(EventFilter{Keys: must(ParseKeys([]string{"*", player})), System: &event.System})))
		}, `<expr>=\?`, true},
		{func(v *View) { pagesOf(must(v.Changes(ChangeFilter{Model: "Moves"}))) }, `model=\?`, false},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../../../testdata/formats/v1/index")); err != nil {
			t.Fatal(err)
		}
		db := must(Open(t.Context(), Config{Database: filepath.Join(dir, "index.sqlite"), Scope: "every world from block 0", ReadTime: time.Hour, OnIndexWanted: func() {}}))
		var pages []string
		for range 2 { // the first time asks for the SQL indexes
			must(0, db.Read(t.Context(), "", func(v *View) error {
				v.Status.Logs, pages = smallIndex, nil
				must(0, v.conn.forget())
				c.read(v)
				for statement := range v.conn.statements {
					if strings.Contains(statement, " AS _place") {
						pages = append(pages, statement)
					}
				}
				return nil
			}))
			must(0, db.Tune(t.Context()))
		}
		if len(pages) == 0 {
			t.Fatal("no page was read for", c.seeks)
		}
		for _, statement := range pages {
			plan := planOf(db.writer, statement)
			if !regexp.MustCompile(`SEARCH .*\(.*`+c.seeks).MatchString(plan) || regexp.MustCompile(`SCAN [w_]`).MatchString(plan) || !c.sorts && strings.Contains(plan, "B-TREE") {
				t.Errorf("%s\n%s", statement, plan)
			}
		}
		if err := db.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func planOf(c *conn, statement string) (plan string) {
	must(0, c.each(c.ctx, "EXPLAIN QUERY PLAN "+statement, make([]any, strings.Count(statement, "?")), func(row scanner) error {
		var step string
		err := row.Scan(new(int), new(int), new(int), &step)
		plan += step + "\n"
		return err
	}))
	return plan
}

// The rewritten query must have as many brackets as the user's, so that it stays inside those that the index puts around it.
func FuzzWideQuery(f *testing.F) {
	f.Add(`SELECT max(gold), p."gold.exact" g FROM Purse p WHERE gold IN (SELECT min(gold) FROM Purse) OR -100000000000000000000 < g ORDER BY max(gold)`)
	f.Add(`WITH t(a) AS (SELECT * FROM Purse) SELECT gold = (SELECT gold) || gold IS NOT`)
	purse := &Model{columns: []abitype.Member{{Name: "gold", Type: abitype.Type{Kind: abitype.Uint, Size: 32}}}}
	f.Fuzz(func(t *testing.T, query string) {
		if tokens, err := sqltext.Scan(query, sqltext.SQLite); err == nil {
			rewritten := tokens.Rewrite(query, readWideQuery(query, tokens, []*Model{purse}).rewrites())
			if _, err := sqltext.Scan(rewritten, sqltext.SQLite); err != nil {
				t.Fatalf("%s: %v", rewritten, err)
			}
		}
	})
}
