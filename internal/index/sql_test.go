package index_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/world/schema"
)

func withHeroes(t *testing.T) *tatami.Devnet {
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Hero", "address player", "Vec vec, Mood mood, int256 gold, string name, uint8[] bag, int64 big")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	for i, gold := range []string{"10", "-9", "9", "-10"} {
		must(d.World().SetEntity(ctx, m, []any{d.Address(i)}, []any{[]any{-1, 2}, "Glad", gold, "a\x00\xff", []any{1, 2}, 1<<53 + 1}))
	}
	return d
}

func TestSQLReadsModels(t *testing.T) {
	t.Parallel()
	d := withHeroes(t)
	x := open(t, index.Config{Source: remote(d)})
	name := map[bool]string{false: `"a\u0000\ufffd"`, true: "\"a\ufffd\ufffd\""}[indextest.Postgres] // whose text has no zero byte
	for query, want := range map[string]string{
		"SELECT * FROM hero WHERE player = '" + d.Address(0).Hex() + "'": `[{"player":"0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266","vec.x":-1,"vec.y":2,"vec.y.exact":"2",` +
			`"mood":"Glad","gold":10,"gold.exact":"10","name":` + name + `,"bag":"[1,2]","big":"9007199254740993"}]`,
		`SELECT gold FROM "Hero" h WHERE h.gold > -10 ORDER BY gold`:              `[{"gold":-9},{"gold":9},{"gold":10}]`,
		"SELECT 1 = 1 AS a, 0.5 AS a, NULL AS a FROM Hero LIMIT 1; -- three":      `[{"a":1,"a:1":0.5,"a:2":null}]`,
		"SELECT sum(gold) AS s, count(*) AS n FROM Hero WHERE gold > 0 AND 1 = 1": `[{"s":19,"n":2}]`,
		"SELECT * FROM Room": `[]`,
	} {
		same(t, query, string(must(x.SQL(ctx, "", query))), want)
	}
}

func withPurses(t *testing.T) *tatami.Devnet {
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Purse", "uint8 id", "int256 gold")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	for id, gold := range []string{"9", "100", "10000000000000000002", "10000000000000000001", "-300000000000000000000"} {
		must(d.World().SetEntity(ctx, m, []any{id}, []any{gold}))
	}
	return d
}

func TestWideIntegersAreExactInSQL(t *testing.T) {
	t.Parallel()
	x := open(t, index.Config{Source: remote(withPurses(t))})
	for query, want := range map[string]string{
		`SELECT id FROM Purse WHERE gold = 10000000000000000001`:                                `[{"id":3}]`,
		`SELECT id FROM Purse WHERE "gold.exact" = 10000000000000000001`:                        `[{"id":3}]`,
		`SELECT id FROM Purse WHERE "gold.exact" > '100' ORDER BY "gold.exact" DESC`:            `[{"id":2},{"id":3}]`,
		`SELECT id FROM Purse p WHERE p.gold BETWEEN -300000000000000000000 AND 9 ORDER BY id`:  `[{"id":0},{"id":4}]`,
		`SELECT id FROM Purse WHERE gold NOT IN (9, 100, 10000000000000000002) ORDER BY gold`:   `[{"id":4},{"id":3}]`,
		`SELECT gold FROM Purse ORDER BY gold DESC LIMIT 3`:                                     `[{"gold":"10000000000000000002"},{"gold":"10000000000000000001"},{"gold":100}]`,
		`SELECT min(gold) AS a, max(gold) AS b FROM Purse WHERE id <> 2`:                        `[{"a":"-300000000000000000000","b":"10000000000000000001"}]`,
		`SELECT b.id FROM Purse a JOIN Purse b ON a.gold < b.gold WHERE a.id = 3`:               `[{"id":2}]`,
		`SELECT max(gold) - min(gold) AS d FROM Purse WHERE id < 2`:                             `[{"d":91}]`,
		`SELECT id FROM Purse WHERE id < 2 AND gold BETWEEN 50.5 AND 1e18`:                      `[{"id":1}]`,
		`SELECT max("gold.rounded") - min("gold.rounded") AS d FROM Purse WHERE id IN (2, 3)`:   `[{"d":0}]`,
		`SELECT id FROM Purse WHERE "gold.rounded" < (SELECT avg("gold.rounded") FROM Purse p)`: `[{"id":4}]`,

		// Through subqueries and aliases, and after min or max.
		`SELECT id FROM Purse WHERE gold = (SELECT max(gold) FROM Purse)`:                                                                              `[{"id":2}]`,
		`SELECT id FROM Purse WHERE "gold.exact" IN (SELECT min("gold.exact") FROM Purse)`:                                                             `[{"id":4}]`,
		`WITH t AS (SELECT id, gold g FROM Purse) SELECT * FROM t WHERE 10000000000000000001 < g`:                                                      `[{"id":2,"g":"10000000000000000002"}]`,
		`SELECT h, id + 1 AS n FROM (SELECT id, g AS h FROM (SELECT id, "gold.exact" AS g FROM Purse) a) b WHERE h NOT IN (9, 100) ORDER BY h LIMIT 2`: `[{"h":"-300000000000000000000","n":5},{"h":"10000000000000000001","n":4}]`,
		`SELECT max(gold) AS g FROM Purse WHERE id <> 2 GROUP BY id HAVING max(gold) > 0 ORDER BY g`:                                                   `[{"g":9},{"g":100},{"g":"10000000000000000001"}]`,
		`SELECT id FROM Purse GROUP BY id HAVING max("gold.exact") < '101' ORDER BY max("gold.exact")`:                                                 `[{"id":4},{"id":0},{"id":1}]`,
		`SELECT rank() OVER (ORDER BY gold DESC) AS r FROM Purse WHERE gold IS NOT NULL AND id < gold ORDER BY id`:                                     `[{"r":4},{"r":3},{"r":1},{"r":2}]`,
		`SELECT "gold.exact" || ' coins' AS c FROM Purse WHERE id = 3`:                                                                                 `[{"c":"10000000000000000001 coins"}]`,
		// Arithmetic, with values that fit.
		`SELECT "gold.exact", g + 1 AS n FROM (SELECT *, "gold.exact" AS g FROM Purse WHERE id = 0) t`:            `[{"gold.exact":"9","n":10}]`,
		`SELECT id FROM Purse WHERE id < 2 ORDER BY coalesce("gold.exact", 0)`:                                    `[{"id":0},{"id":1}]`,
		`SELECT id FROM Purse WHERE id < 2 GROUP BY id HAVING max("gold.exact") > '10' AND sum("gold.exact") > 0`: `[{"id":1}]`,
		`SELECT id FROM (SELECT id, id + 9 AS gold FROM Purse) t WHERE gold < 10`:                                 `[{"id":0}]`,
		`SELECT gold * 0.5 AS half FROM Purse WHERE id = 0`:                                                       `[{"half":4.5}]`,
	} {
		rows, err := x.SQL(ctx, "", query)
		if string(rows) != want {
			t.Errorf("%s:\n got %s %v\nwant %s", query, rows, err, want)
		}
	}
}

func countTo(last string) string {
	return "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i <> " + last + ") "
}

// endless needs no temporary file, unlike countTo on PostgreSQL.
var endless = countTo("999") + "SELECT max(a.i + b.i + c.i + d.i) FROM n a, n b, n c, n d"

func TestSQLLimits(t *testing.T) {
	source := remote(withScores(t, 1))
	text := func(length int) string { return fmt.Sprintf("SELECT '%*s' AS a", length-len(`[{"a":""}]`), "") }
	large := func(rows string) string {
		return countTo(rows) + fmt.Sprintf("SELECT count(*) FROM (SELECT DISTINCT i || '%*s' FROM n) rows", 1<<19, "")
	}
	for _, c := range []struct {
		refusal     string
		limits      index.Limits
		under, over string
	}{
		{"--max-sql-rows", index.Limits{SQLRows: 5}, countTo("5") + "SELECT i FROM n", countTo("6") + "SELECT i FROM n"},
		{"--max-reply-bytes", index.Limits{SQLBytes: 100}, text(100), text(101)},
		{"--max-sql-time", index.Limits{SQLTime: time.Second}, "SELECT 1", "SELECT 1 UNION ALL SELECT (" + endless + ")"}, // stalls after a row
		{"temporary file", index.Limits{}, large("20"), large("400")},
	} {
		x := open(t, index.Config{Source: source, Limits: c.limits})
		_, err := x.SQL(ctx, "", c.over)
		fails(t, err, c.refusal)
		for range 2 { // on each connection
			must(x.SQL(ctx, "", c.under))
		}
	}
}

func TestAQuickQueryPassesSlowOnes(t *testing.T) {
	x := open(t, index.Config{Source: remote(withScores(t, 1)), Limits: index.Limits{SQLTime: time.Hour}})
	check(x.Sync(ctx))
	slow, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	for range 2 {
		running.Go(func() {
			if _, err := x.SQL(slow, "", endless); slow.Err() == nil {
				t.Errorf("a slow query ended by itself: %v", err)
			}
		})
	}
	for range 10 {
		time.Sleep(10 * time.Millisecond) // the slow ones take their places meanwhile
		same(t, "the quick one", scores(x), "1")
	}
	stop()
	running.Wait()
}
