package index_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/world/schema"
)

func TestSQLReadsModels(t *testing.T) {
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Hero", "address player", "Vec vec, Mood mood, int256 gold, string name, uint8[] bag, int64 big")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	for i, gold := range []string{"10", "-9", "9", "-10"} {
		must(d.World().SetEntity(ctx, m, []any{d.Address(i)}, []any{[]any{-1, 2}, "Glad", gold, "a\x00\xff", []any{1, 2}, 1<<53 + 1}))
	}
	x := open(t, index.Config{Source: remote(d)})
	for query, want := range map[string]string{
		"SELECT * FROM hero WHERE player = '" + d.Address(0).Hex() + "'": `[{"player":"0xf39fd6e51aad88f6f4ce6ab8827279cfffb92266","vec.x":-1,"vec.y":2,"vec.y.exact":"2",` +
			`"mood":"Glad","gold":10,"gold.exact":"10","name":"a\u0000\ufffd","bag":"[1,2]","big":"9007199254740993"}]`,
		"SELECT gold FROM Hero WHERE gold > -10 ORDER BY gold":              `[{"gold":-9},{"gold":9},{"gold":10}]`,
		"SELECT CAST(name AS BLOB) a, 1e999 a, NULL a FROM Hero LIMIT 1;":   `[{"a":"0x6100ff","a:1":"+Inf","a:2":null}]`,
		"SELECT sum(value) s FROM Hero, json_each(bag) WHERE mood = 'Glad'": `[{"s":12}]`,
		"SELECT name FROM pragma_table_info('Hero') LIMIT 1":                `[{"name":"player"}]`,
		"SELECT * FROM Room":               `[]`,
		"SELECT count(*) FROM Hero -- all": `[{"count(*)":4}]`,
	} {
		same(t, query, string(must(x.SQL(ctx, "", query))), want)
	}
}

func TestSQLTakesWideIntegersAsNumbers(t *testing.T) {
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Purse", "uint8 id", "uint256 gold")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	for id, gold := range []string{"9", "100", "2000", "50000000000000000001", "50000000000000000000", "300000000000000000000"} {
		must(d.World().SetEntity(ctx, m, []any{id}, []any{gold}))
	}
	x := open(t, index.Config{Source: remote(d)})
	for rest, want := range map[string]string{
		"WHERE id != 3 GROUP BY id ORDER BY max(gold) DESC":             "5,4,2,1,0",
		"WHERE id < 3 GROUP BY id HAVING max(gold) > 1000":              "2",
		"WHERE gold > (SELECT avg(gold) FROM Purse)":                    "5",
		"WHERE gold BETWEEN 50.5 AND 1e18 ORDER BY id":                  "1,2",
		"WHERE gold = 1e2 OR coalesce(gold, 0) > 1e20 ORDER BY id":      "1,5",
		`WHERE "gold.exact" = '50000000000000000001'`:                   "3",
		`WHERE "gold.exact" > '100' ORDER BY "gold.exact" DESC LIMIT 9`: "5,3,4,2",
	} {
		query := "SELECT group_concat(id) a FROM (SELECT id FROM Purse " + rest + ")"
		same(t, query, string(must(x.SQL(ctx, "", query))), `[{"a":"`+want+`"}]`)
	}
}

func TestSQLCannotWriteOrReachFiles(t *testing.T) {
	dir := t.TempDir()
	other, made := filepath.Join(dir, "other.sqlite"), filepath.Join(dir, "made.sqlite")
	edit(other, "CREATE TABLE secret (x)")
	x := open(t, index.Config{Source: remote(withScores(t, 1))})
	for _, query := range []string{
		"DELETE FROM w1_Score", "UPDATE w1_Score SET points = 2", "DROP TABLE w1_Score", "DROP VIEW Score", "SELECT 1; DELETE FROM _changes",
		"WITH x AS (SELECT 1) INSERT INTO _scope SELECT * FROM x", "CREATE TEMP TABLE t (x)", "PRAGMA writable_schema = 1", "PRAGMA journal_mode = OFF",
		"COMMIT", "SAVEPOINT s", "ANALYZE", "SELECT * FROM pragma_database_list",
		"ATTACH '" + other + "' AS other", "ATTACH '" + made + "' AS made", "VACUUM INTO '" + made + "'",
		"SELECT readfile('" + other + "')", "SELECT load_extension('" + other + "')", "SELECT zeroblob(1 << 30)", "", "SELECT ?",
		"-- nothing", "SELECT 1; SELECT 2", "SELECT 1)) SELECT 2; WITH a AS (SELECT * FROM (SELECT 3",
	} {
		if rows, err := x.SQL(ctx, "", query); err == nil {
			t.Errorf("%s gave %s", query, rows)
		}
		same(t, "after "+query, scores(x), "1")
	}
	same(t, "files", len(must(os.ReadDir(dir))), 1)
}

func TestSQLLimits(t *testing.T) {
	source := remote(withScores(t, 1))
	count := func(to int) string {
		return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT %d) ", to)
	}
	text := func(length int) string {
		return fmt.Sprintf("SELECT printf('%%.%dc', 'a') a", length-len(`[{"a":""}]`))
	}
	for _, c := range []struct {
		flag        string
		limits      index.Limits
		under, over string
	}{
		{"--max-sql-rows", index.Limits{SQLRows: 5}, count(5) + "SELECT i FROM n", count(6) + "SELECT i FROM n"},
		{"--max-reply-bytes", index.Limits{SQLBytes: 100}, text(100), text(101)},
		{"--max-sql-time", index.Limits{SQLTime: time.Second}, count(10) + "SELECT max(i) FROM n", count(-1) + "SELECT max(i) FROM n"},
		{"--max-sql-time", index.Limits{SQLTime: time.Second}, "SELECT 1", count(-1) + "SELECT i FROM n WHERE i = 1"}, // stalls after a row
	} {
		x := open(t, index.Config{Source: source, Limits: c.limits})
		_, err := x.SQL(ctx, "", c.over)
		fails(t, err, c.flag)
		for range 2 { // on each connection
			must(x.SQL(ctx, "", c.under))
		}
	}
}
