package indexdb

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestCheckedIntegersAgreeWithExactOnes(t *testing.T) {
	edges := []int64{0, 1, 2, 3, 62, 63, 64, 3037000499, 3037000500, 1 << 32, 1 << 62, math.MaxInt64 - 1, math.MaxInt64}
	for _, n := range edges {
		edges = append(edges, -n)
	}
	edges = append(edges, math.MinInt64)
	for _, a := range edges {
		for _, b := range edges {
			x, y := big.NewInt(a), big.NewInt(b)
			exact := map[string]*big.Int{"+": new(big.Int).Add(x, y), "-": new(big.Int).Sub(x, y), "*": new(big.Int).Mul(x, y)}
			if b != 0 {
				exact["/"] = new(big.Int).Quo(x, y)
			}
			if b >= 0 {
				exact["<<"] = new(big.Int).Lsh(x, uint(min(b, 100)))
			}
			for operator, want := range exact {
				got, err := compute(operator, numberOf(a), numberOf(b))
				if want.IsInt64() && got != want.Int64() || !want.IsInt64() && err == nil {
					t.Errorf("%d %s %d gave %v, %v", a, operator, b, got, err)
				}
			}
		}
	}
}

// Nothing here overflows, so the rewritten query must give just what SQLite gives for the original.
func TestCheckedQueriesAgreeWithSQLite(t *testing.T) {
	driver, err := sqliteDriver()
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector{driver, ":memory:"})
	defer db.Close()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	var fill func(text string, depth int) string
	fill = func(text string, depth int) string {
		for strings.Contains(text, "@") {
			part := pick("a", "t.b", `"a"`, "[b]", "end", "rows", "0", "3", "-2", "1_0", "0x1e", "2.5", ".5", "5e-1", "1E1", "NULL", "'4'", "' 1.5x'", "''", "x'37'")
			if depth > 0 {
				part = fill(pick("@ + @", "@-/**/@", "@*@", "@ / @", "@ % @", "(@ << 2)", "(@ << -1)", "@ >> @", "@ & @", "@|@", "(@ || 'x')", "- @", "+ @", "~@", "(@)", "@ < @", "@ AND @",
					"(NOT @)", "(@ ISNULL)", "(@ NOT NULL)", "@ IS NOT @", "@ IS DISTINCT FROM @", "(@ NOT IN (@, @))", "(@ NOT LIKE @)", "(@ BETWEEN -1 + a AND @)", "@ COLLATE nocase",
					"CASE @ WHEN @ THEN @ ELSE @ END", "CASE WHEN @ THEN a NOTNULL END", "CAST(@ AS INTEGER)", "CAST(@ AS REAL)", "abs(@)", "coalesce(@, @)", "'[5]' ->> 0",
					"(SELECT sum(DISTINCT u.a * 2) FILTER (WHERE @) - count(*) FROM t u)", "EXISTS (SELECT u.*, * FROM t u WHERE u.b + 1 = t.a)"), depth-1)
			}
			text = strings.Replace(text, "@", part, 1)
		}
		return text
	}
	ask := func(query string) (answer string, err error) {
		err = db.QueryRow(`WITH t(a, b, end, rows) AS (VALUES (1, 2, 3, 4), (-3, 0, 7, 1), (2, 1, 0, 5)) SELECT group_concat(quote(v)) FROM (` + query + `)`).Scan(&answer)
		return strings.ReplaceAll(answer, "-0.0", "0.0"), err
	}
	for range 600 {
		query := fill(pick("SELECT @ v FROM t", "SELECT DISTINCT @ AS v FROM t ORDER BY -a * 2 DESC LIMIT 1 + 1 OFFSET -1 + 2", "SELECT count(*) v FROM t WHERE @",
			"SELECT 1 + sum(a) OVER (PARTITION BY @ ORDER BY -b ROWS 2 - 1 PRECEDING) * 2 v FROM t", "SELECT max(a) OVER w - 1 v FROM t WINDOW w AS (ORDER BY (@))",
			"SELECT count(*) OVER (w ORDER BY - @) v FROM t WINDOW w AS (PARTITION BY -a)",
			"SELECT a * 2 v FROM t GROUP BY a * 2 HAVING @ UNION SELECT -1 ORDER BY a * 2", "WITH sum(n, v) AS (SELECT 1, @ FROM t) SELECT v FROM sum"), 1+random.IntN(3))
		want, invalid := ask(query)
		checked, err := checkedQuery(query)
		got := fmt.Sprint(err)
		if err == nil {
			got, err = ask(checked)
		}
		if invalid != nil && err != nil && err.Error() == invalid.Error() {
			continue
		}
		if got != want || err != nil {
			t.Fatalf("%s\ngave %s, %v\n%s\ngave %s, %v", query, want, invalid, checked, got, err)
		}
	}
}
