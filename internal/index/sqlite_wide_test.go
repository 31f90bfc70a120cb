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
