package index_test

import (
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/schema"
)

func TestPagesAddUpToTheFilteredList(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(*seed, 1))
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Row", "uint32 id", "int8 small, int256 wide")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	var rows []map[string]int // newest first
	for id := range 24 {
		row := map[string]int{"id": id, "small": random.IntN(4) - 2, "wide": []int{-10, -9, 9, 10}[random.IntN(4)]}
		must(d.World().SetEntity(ctx, m, []any{id}, []any{row["small"], row["wide"]}))
		rows = slices.Insert(rows, 0, row)
	}
	filters := []struct {
		indexdb.Condition
		keeps func(int) bool
	}{
		{indexdb.Condition{Field: "id", Operator: indexdb.NotEqual, Value: 3}, func(n int) bool { return n != 3 }},
		{indexdb.Condition{Field: "small", Operator: indexdb.Equal, Value: -1}, func(n int) bool { return n == -1 }},
		{indexdb.Condition{Field: "small", Operator: indexdb.Less, Value: 1}, func(n int) bool { return n < 1 }},
		{indexdb.Condition{Field: "small", Operator: indexdb.NotIn, Value: []any{0, -2}}, func(n int) bool { return n != 0 && n != -2 }},
		{indexdb.Condition{Field: "wide", Operator: indexdb.Greater, Value: -10}, func(n int) bool { return n > -10 }},
		{indexdb.Condition{Field: "wide", Operator: indexdb.GreaterOrEqual, Value: 9}, func(n int) bool { return n >= 9 }},
		{indexdb.Condition{Field: "wide", Operator: indexdb.LessOrEqual, Value: 9}, func(n int) bool { return n <= 9 }},
		{indexdb.Condition{Field: "wide", Operator: indexdb.In, Value: []any{-9, 10}}, func(n int) bool { return n == -9 || n == 10 }},
		{indexdb.Condition{Field: "small", Or: [][]indexdb.Condition{ // its branches overlap
			{{Field: "small", Operator: indexdb.In, Value: []any{0, 1}}}, {{Field: "small", Operator: indexdb.Equal, Value: 1}},
		}}, func(n int) bool { return n >= 0 }},
	}
	x := open(t, index.Config{Source: remote(d), Limits: index.Limits{SQLTime: time.Minute}})
	for _, filter := range filters {
		for _, order := range []indexdb.Order{{}, {Field: "small"}, {Field: "small", Descending: true}, {Field: "wide"}, {Field: "wide", Descending: true}} {
			kept := slices.DeleteFunc(slices.Clone(rows), func(row map[string]int) bool { return !filter.keeps(row[filter.Field]) })
			slices.SortFunc(kept, func(a, b map[string]int) int { return cmp.Or(a[order.Field]-b[order.Field], a["id"]-b["id"]) })
			if order.Descending || order.Field == "" {
				slices.Reverse(kept)
			}
			var want []int
			for _, row := range kept {
				want = append(want, row["id"])
			}
			read(x, func(v *indexdb.View) {
				list := must(v.Records("Row", []indexdb.Condition{filter.Condition}, order))
				checkPages(t, fmt.Sprint(filter.Condition, order), list, want, 2+random.IntN(4))
			})
		}
	}
}

func checkPages(t *testing.T, name string, list *indexdb.List[*indexdb.Record], want []int, size int) {
	same(t, name+": count", must(list.Count()), int64(len(want)))
	page := func(r indexdb.Range, from, to int) []indexdb.Edge {
		p := must(list.Page(r))
		ids := []int{}
		for _, edge := range p.Edges {
			ids = append(ids, int(must(list.Load(edge)).Values[0].(*big.Int).Int64()))
		}
		same(t, fmt.Sprintf("%s: %+v", name, r), fmt.Sprint(ids, p.HasPrevious, p.HasNext), fmt.Sprint(want[from:to], from > 0, to < len(want)))
		return p.Edges
	}
	var after, before string
	for done := 0; done < len(want); done += size {
		edges := page(indexdb.Range{Size: size, After: after}, done, min(done+size, len(want)))
		after = edges[len(edges)-1].Cursor
		before = page(indexdb.Range{Size: size, FromEnd: true, Before: before}, max(len(want)-done-size, 0), len(want)-done)[0].Cursor
	}
	page(indexdb.Range{Size: 1, Offset: 2}, 2, 3)
	every, last := must(list.Page(indexdb.Range{Size: 100})).Edges, len(want)-1
	page(indexdb.Range{Size: 100, After: every[0].Cursor, Before: every[last].Cursor}, 1, last)
	page(indexdb.Range{Size: 1, FromEnd: true, After: every[0].Cursor, Before: every[last].Cursor}, last-1, last)
}

func TestAlternatives(t *testing.T) {
	t.Parallel()
	type list = []indexdb.Condition
	is := func(field string, value int) indexdb.Condition {
		return indexdb.Condition{Field: field, Operator: indexdb.Equal, Value: value}
	}
	or := func(alternatives ...list) indexdb.Condition {
		return indexdb.Condition{Or: append([]list{}, alternatives...)}
	}
	read(open(t, index.Config{Source: remote(withScores(t, 5, 5, 6, 7))}), func(v *indexdb.View) {
		for want, conditions := range map[string]list{
			"[3 1 0]":   {or(list{is("points", 5)}, list{is("points", 7)})},
			"[1]":       {is("id", 1), or(list{is("points", 5)}, list{is("points", 7)})},
			"[2 0]":     {or(list{is("points", 5), is("id", 0)}, list{or(list{is("id", 2)}, list{is("id", 9)})})},
			"[]":        {or()},
			"[3 2 1 0]": {or(list{is("id", 9)}, list{})},
			"[3]":       {or(slices.Repeat([]list{{is("id", 3)}}, 899)...)},
		} {
			var ids []any
			for _, r := range all(must(v.Records("Score", conditions, indexdb.Order{}))) {
				ids = append(ids, r.Values[0])
			}
			same(t, "ids", fmt.Sprint(ids), want)
		}
		_, err := v.Records("Score", list{or(make([]list, 900)...)}, indexdb.Order{})
		fails(t, err, "the limit is 900")
	})
}

func TestTextIsOrderedAndMatchedAlike(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Note", "uint32 id", "string text, bytes data")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	long := strings.Repeat("z", 200)
	texts := []string{"", "B", "a", "a\x00b", `a\`, long + "a", long + "b", "É", "é", "\xff"}
	for id, text := range slices.Backward(texts) {
		must(d.World().SetEntity(ctx, m, []any{id}, []any{text, []byte(text)}))
	}
	read(open(t, index.Config{Source: remote(d)}), func(v *indexdb.View) {
		for _, field := range []string{"text", "data"} {
			checkPages(t, field, must(v.Records("Note", nil, indexdb.Order{Field: field})), []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 3)
		}
		for pattern, want := range map[string]string{"text b": "[1]", "text a_b": "[3]", `text A\`: "[4]", "text é": "[8]", "text _": "[1 2 7 8 9]", "data 0XFF": "[9]"} {
			field, like, _ := strings.Cut(pattern, " ")
			var ids []any
			for _, r := range all(must(v.Records("Note", []indexdb.Condition{{Field: field, Operator: indexdb.Like, Value: like}}, indexdb.Order{}))) {
				ids = append(ids, r.Values[0])
			}
			same(t, pattern, fmt.Sprint(ids), want)
		}
	})
}

func TestACursorOutlivesItsRow(t *testing.T) {
	t.Parallel()
	d := withScores(t, 5, 5, 5, 6)
	x := open(t, index.Config{Source: remote(d)})
	var cursor string
	read(x, func(v *indexdb.View) {
		cursor = must(must(v.Records("Score", nil, indexdb.Order{Field: "points"})).Page(indexdb.Range{Size: 2})).Edges[1].Cursor
	})
	must(d.World().DeleteEntity(ctx, score, 1))
	read(x, func(v *indexdb.View) {
		same(t, "the rest", len(must(must(v.Records("Score", nil, indexdb.Order{Field: "points"})).Page(indexdb.Range{Size: 9, After: cursor})).Edges), 2)
		_, err := must(v.Records("Score", nil, indexdb.Order{Field: "id"})).Page(indexdb.Range{Size: 9, After: cursor})
		fails(t, err, "not from this list")
	})
}

func TestKeyPatterns(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	one, three := model("One", "int8 a", "bool set"), model("Three", "int8 a, bytes2 b, Mood c", "bool set")
	check(d.World().Install(ctx, []schema.Model{one, three}, nil))
	must(d.World().SetEntity(ctx, one, []any{-1}, []any{true}))
	must(d.World().SetEntity(ctx, three, []any{-1, "0x0102", "Glad"}, []any{true}))
	must(d.World().SetEntity(ctx, three, []any{16, "0x0102", "Sad"}, []any{true}))
	read(open(t, index.Config{Source: remote(d)}), func(v *indexdb.View) {
		for pattern, want := range map[string]string{
			"": "[[16 0x0102 0] [-1 0x0102 1] [-1]]", "*": "[[-1]]", "-1": "[[-1]]", "* *": "[]", "-1 * *": "[[-1 0x0102 1]]",
			"0x10 0x0102 false": "[[16 0x0102 0]]", "* 0x0102 1": "[[-1 0x0102 1]]", "* 0x01 *": "[]",
		} {
			var keys [][]string
			for _, e := range all(v.Entities(must(indexdb.ParseKeys(strings.Fields(pattern))))) {
				keys = append(keys, e.Keys)
			}
			same(t, pattern, fmt.Sprint(keys), want)
		}
	})
	_, err := indexdb.ParseKeys([]string{"1%"})
	fails(t, err, `"1%" is not a number`)
}

// An SQL index on a field must not stand in the way of a rewind that removes the field.
func TestSQLIndexesComeAndGo(t *testing.T) {
	t.Parallel()
	d := withScores(t)
	setEntity := must(d.World().ABI.Function("setEntity", 3))
	data := must(setEntity.Encode("Score", make([]byte, 32), make([]byte, 32)))
	for range 1000 {
		must(d.Node.SendUnsigned(ctx, node.Request{From: d.Address(0), To: &genesis.World, Gas: new(uint64(200_000)), Data: data}))
	}
	snapshot := must(d.Snapshot())
	upgraded := model("Score", "uint32 id", "uint32 points, uint256 bonus, string note")
	check(d.World().Install(ctx, []schema.Model{upgraded}, nil))
	check(d.MineBlocks(200)) // so that the blocks are read as a range
	config := stored(t, remote(d))
	x := open(t, config)
	read(x, func(v *indexdb.View) {
		all(must(v.Records("Score", nil, indexdb.Order{Field: "bonus"})))
		all(must(v.Records("Score", nil, indexdb.Order{Field: "note"})))
	})
	check(x.Sync(ctx))
	check(x.Sync(ctx)) // the SQL index is made after a pass, and so before the next
	same(t, "indexes", sqlIndexes(x, config, "w1_Score"), "2")

	// PostgreSQL refuses a long entry in an SQL index, which would fail this commit for ever.
	long := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(long)
	must(d.World().SetEntity(ctx, upgraded, []any{1}, []any{0, 0, string(long)}))
	read(x, func(v *indexdb.View) {
		same(t, "by a long text", must(must(v.Records("Score", []indexdb.Condition{{Field: "note", Operator: indexdb.Equal, Value: string(long)}}, indexdb.Order{})).Count()), 1)
	})
	must(d.Revert(snapshot))
	same(t, "after the revert", scores(x)+" "+sqlIndexes(x, config, "w1_Score"), "0 0")
}
