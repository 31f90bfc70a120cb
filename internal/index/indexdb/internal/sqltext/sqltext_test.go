package sqltext

import (
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	for _, c := range []struct {
		dialect     Dialect
		query, want string
	}{
		{SQLite, `SELECT "A""b", [c d], 'it''s' /* a /* b */ FROM T WHERE x>=1.5;; -- end`, `select|A"b|,|c d|,|it's|from|t|where|x|>=|1.5`},
		{PostgreSQL, "a /* b /* c */ d */ e -- f\rg", "a|e|g"},
		{SQLite, "e -- f\rg", "e"},
		{PostgreSQL, `x[1] '\' y`, `x|[|1|]|\|y`},
		{PostgreSQL, `E'\''`, errEscapes.Error()},
		{PostgreSQL, `u&"\0061"`, errEscapes.Error()},
		{PostgreSQL, `$a$ ' $a$`, errEscapes.Error()},
		{PostgreSQL, `a; b`, errMany.Error()},
		{PostgreSQL, `a) b (c`, errMany.Error()},
		{SQLite, `-- nothing`, errMany.Error()},
		{SQLite, `(a`, errUnclosed.Error()},
		{SQLite, `'a''`, errUnclosed.Error()},
		{PostgreSQL, `a /*/`, errUnclosed.Error()},
	} {
		list, err := Scan(c.query, c.dialect)
		var texts []string
		for _, token := range list {
			texts = append(texts, token.Text)
		}
		if err != nil {
			texts = []string{err.Error()}
		}
		if got := strings.Join(texts, "|"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.query, got, c.want)
		}
	}
}

// What Rewrite keeps of a query must have the same tokens, also inside the brackets that the index puts around it.
func FuzzScan(f *testing.F) {
	f.Add(`SELECT "a", 'b''c' /* d */ FROM [e] -- f`, false)
	f.Add(`SELECT (x).y /* /* */ */ <> 1e5;`, true)
	f.Fuzz(func(t *testing.T, query string, postgres bool) {
		dialect := map[bool]Dialect{false: SQLite, true: PostgreSQL}[postgres]
		list, err := Scan(query, dialect)
		if err != nil {
			return
		}
		again, err := Scan("("+list.Rewrite(query, nil)+")", dialect)
		if err != nil || len(again) != len(list)+2 {
			t.Fatalf("%d tokens became %d: %v", len(list), len(again), err)
		}
		for i, token := range list {
			if inner := again[i+1]; inner.Kind != token.Kind || inner.Text != token.Text || inner.Depth != token.Depth+1 {
				t.Fatalf("%+v became %+v", token, inner)
			}
		}
	})
}

// Whatever it is given, the rewriting ends, and what it returns is still one statement.
func FuzzCheckArithmetic(f *testing.F) {
	f.Add(`SELECT -a.b * (1e3 + .5) % CASE c WHEN 1 THEN x'00' END, sum(DISTINCT d) OVER w, "e + 1" FROM (SELECT e + 1) WHERE f IN (1 << 2)`)
	f.Fuzz(func(t *testing.T, query string) {
		if checked, _, err := CheckArithmetic(query); err == nil {
			if _, err := Scan(checked, SQLite); err != nil {
				t.Fatalf("%q: %v", checked, err)
			}
		}
	})
}
