//go:build !postgres

package index_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/world/schema"
)

// Large has the gold of Small, plus 10^19. Each query is asked of both, with its numbers, which are written #0 to #99, raised
// to match. On Large it must give the same rows, or be refused.
func TestNoQueryRoundsAWideInteger(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	small, large := model("Small", "uint8 id", "uint256 gold"), model("Large", "uint8 id", "uint256 gold")
	check(d.World().Install(ctx, []schema.Model{small, large}, nil))
	for id, gold := range []int{10, 9, 22, 9, 3} {
		must(d.World().SetEntity(ctx, small, []any{id}, []any{gold}))
		must(d.World().SetEntity(ctx, large, []any{id}, []any{fmt.Sprintf("1%019d", gold)}))
	}
	x := open(t, index.Config{Source: remote(d)})
	random, numbers := rand.New(rand.NewPCG(*seed, 2)), regexp.MustCompile(`#\d+`)
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	answered := 0
	for range *steps * 2 {
		// In these, @ is a table, $ its wide column, and & a new name for that.
		table, column := "Purse", pick("gold", `"gold.exact"`)
		for level := range random.IntN(3) {
			name := fmt.Sprint("c", level)
			inner := pick("SELECT id, $ AS & FROM @", "SELECT DISTINCT id, $ & FROM @", "SELECT id, max($) AS & FROM @ GROUP BY id", "SELECT * FROM @",
				"WITH w& AS (SELECT id, $ AS & FROM @) SELECT * FROM w&", "WITH w&(id, &) AS (SELECT id, $ FROM @) SELECT * FROM w&",
				"SELECT id, coalesce($, 0) AS & FROM @", "SELECT 9 AS id, 1 AS & WHERE 0 UNION ALL SELECT id, $ FROM @")
			table = "(" + strings.NewReplacer("@", table, "$", column, "&", name).Replace(inner) + ")"
			if strings.Contains(inner, "&") {
				column = name
			}
		}
		query := "SELECT id FROM @ " + pick("WHERE $ > #9", "WHERE #10 >= $", "WHERE $ IN (#3, '#22')", "WHERE $ NOT BETWEEN #4 AND #10", "WHERE $ % 2 = 1",
			"WHERE ($) = #9", "WHERE $ = (SELECT max($) FROM @)", "WHERE $ - (SELECT min($) FROM @) = 6", "WHERE (SELECT max($) FROM @) > $",
			"GROUP BY id HAVING max($) < #10", "GROUP BY id HAVING #9 = min($)", "WHERE CASE WHEN $ < #10 THEN 1 END", "WHERE -$ < -#9", "") +
			" ORDER BY " + pick("id", "$ DESC, id", "$, id", "rank() OVER (ORDER BY $), id", "+$, id")
		query = strings.NewReplacer("@", table, "$", column).Replace(query)
		ask := func(model, format string) (string, error) {
			rows, err := x.SQL(ctx, "", numbers.ReplaceAllStringFunc(strings.ReplaceAll(query, "Purse", model), func(n string) string { return fmt.Sprintf(format, n[1:]) }))
			return string(rows), err
		}
		want := must(ask("Small", "%s"))
		if got, err := ask("Large", "1%019s"); err != nil {
			fails(t, err, "which SQLite would round")
		} else {
			same(t, query, got, want)
			answered++
		}
	}
	if answered < *steps/4 {
		t.Errorf("only %d queries were answered", answered)
	}
}

func TestSQLiteRefusesToOverflowAnywhereInAQuery(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Sale", "uint8 id", "uint256 gold, int64 price, uint256[] bids")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	for id, gold := range []string{"5000000000000000000", "5000000000000000001"} {
		must(d.World().SetEntity(ctx, m, []any{id}, []any{gold, gold, []any{gold + "0"}}))
	}
	x := open(t, index.Config{Source: remote(d)})
	for _, rest := range []string{
		`WHERE gold * 2 > 10000000000000000001`, `WHERE price + price > 10000000000000000001`, `WHERE -price - price < -10000000000000000001`,
		`WHERE gold * 4 / 4 = 5000000000000000001`, `WHERE gold << 2 > 0`, `WHERE gold < 1 << 70`, `WHERE gold - 10000000000000000001 = -5000000000000000000`,
		`WHERE gold - (10000000000000000001) = -5000000000000000000`, `WHERE gold - 5e18 = 1`, `WHERE (-9223372036854775807 - 1) / -1 > id`,
		`ORDER BY price * price`, `GROUP BY gold * 3`, `GROUP BY id HAVING max(gold) * 2 > 1`, `JOIN (SELECT 2 n) ON gold * n > 1`,
		`WHERE CASE WHEN id THEN gold END * 2 > 1`, `WHERE id IN (SELECT gold * 2 % 4 FROM Sale)`, `ORDER BY rank() OVER (ORDER BY gold + gold)`,
		`WHERE "gold.rounded" > 0 AND price * 2 > 1`, `WHERE ("gold.exact" || '0') + 1 > 1`,
		`WHERE EXISTS (SELECT 1 FROM json_each(bids) WHERE value % 100 = 10)`, `WHERE (SELECT CAST(value AS INTEGER) FROM json_each(bids)) > 1`,
		`WHERE (SELECT sum(value) FROM json_each(bids)) > 1`, `WHERE CAST(gold * 2.0 AS INTEGER) > 1`, `WHERE gold * 2.0 % 10 = 0`,
	} {
		if rows, err := x.SQL(ctx, "", "SELECT id FROM Sale "+rest); err == nil || !strings.Contains(err.Error(), "does not fit 64 bits") {
			t.Errorf("%s gave %s, %v", rest, rows, err)
		}
	}
	for query, want := range map[string]string{
		`SELECT id, gold - price + 1 FROM Sale WHERE gold + 1 = 5000000000000000002`:                `[{"id":1,"gold - price + 1":1}]`,
		`SELECT max("id * 2") AS m FROM (SELECT id * 2 FROM Sale)`:                                  `[{"m":2}]`,
		`SELECT gold / 1e18 AS ether FROM Sale WHERE gold + 0 < 10000000000000000001 AND id = 0`:    `[{"ether":5}]`,
		`SELECT id FROM Sale WHERE gold > (id + 5) * 1e18 - 1e18 AND gold * 2.0 > 9e18 ORDER BY id`: `[{"id":0},{"id":1}]`,
		`SELECT "gold.rounded" * price / 25000000000000000000000000000000000000 > 0.9 a FROM Sale`:  `[{"a":1},{"a":1}]`,
	} {
		same(t, query, string(must(x.SQL(ctx, "", query))), want)
	}
	same(t, "a long sum", cell(x, "SELECT id"+strings.Repeat(" + 1", 800)+" FROM Sale WHERE id = 0"), "800")
	_, err := x.SQL(ctx, "", `SELECT id IN (1) + price FROM Sale`)
	fails(t, err, "put brackets around")
}
