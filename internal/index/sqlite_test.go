//go:build !postgres

package index_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
)

func TestAFileThatCannotBeUsedIsLeftAlone(t *testing.T) {
	t.Parallel()
	source := remote(withScores(t, 1))
	fails(t, open(t, index.Config{Source: source, Database: t.TempDir()}).Open(), "it is a folder")
	for want, spoil := range map[string]func(path string){
		"format version 3":       func(path string) { edit(path, "PRAGMA user_version = 3") },
		"some other program's":   func(path string) { edit(path, "PRAGMA application_id = 0") },
		"it holds others, not a": func(path string) { edit(path, "UPDATE _scope SET scope = 'others'") },
		"not a database": func(path string) {
			check(os.WriteFile(path, []byte("some notes that are long enough to be no header"), 0o600))
		},
		"another process": func(path string) { check(open(t, index.Config{Source: source, Database: path, Scope: "a"}).Open()) },
	} {
		config := index.Config{Source: source, Database: filepath.Join(t.TempDir(), "a b#c%", "index.sqlite"), Scope: "a"}
		x := open(t, config)
		check(x.Sync(ctx))
		check(x.Close())
		spoil(config.Database)
		before := must(os.ReadFile(config.Database))
		fails(t, open(t, config).Sync(ctx), want)
		same(t, "the file is unchanged", bytes.Equal(must(os.ReadFile(config.Database)), before), true)
	}
}

func TestTheNodeKeepsItsIndexBesideItsChain(t *testing.T) {
	t.Parallel()
	config := tatami.Config{Chain: node.Config{Dir: t.TempDir()}}
	path := filepath.Join(config.Chain.Dir, "index.sqlite")
	rooms := func(d *tatami.Devnet) int {
		var answer struct{ RoomModels struct{ TotalCount int } }
		check(d.Query(ctx, `{ roomModels { totalCount } }`, nil, &answer))
		return answer.RoomModels.TotalCount
	}
	for run := 1; run <= 2; run++ {
		d := tatami.ForTest(t, config)
		must(must(d.World().Rooms(ctx)).Send(ctx, "createRoom"))
		_, err := os.Stat(path)
		same(t, "there is a file before this run's first query", err == nil, run == 2)
		same(t, "rooms", rooms(d), run)
		check(d.Close())
	}
	edit(path, "PRAGMA user_version = 3")
	_, err := tatami.New(config)
	fails(t, err, "format version 3")
	check(os.Remove(path))
	same(t, "rooms in a new index", rooms(tatami.ForTest(t, config)), 2)
}

func TestFormatVersion1(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("../../testdata/formats/v1/index")))
	x := open(t, index.Config{Source: unreachable{}, Database: filepath.Join(dir, "index.sqlite"), Scope: "every world from block 0", MaxWait: time.Hour})
	same(t, "SQL", cell(x, `SELECT "vec.x" || ' ' || remaining || ' ' || last_direction FROM Position JOIN Moves USING (player)`), "11 9 Right")
	read(x, func(v *indexdb.View) {
		const player = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"
		same(t, "the world", fmt.Sprint(v.World.Name, " ", v.Status.Block.Number, len(v.World.Models), len(v.World.Systems)), "genesis 14 10 2")
		e := all(v.Entities(must(indexdb.ParseKeys([]string{player}))))[0]
		same(t, "the entity", trimmed(e.Records), []string{
			"RoomPlayer player=" + player + " rooms=1", "Position player=" + player + " vec={x: 11, y: 10}", "Moves player=" + player + " remaining=9 last_direction=Right",
		})
		move := all(must(v.Changes(indexdb.ChangeFilter{Entity: &e.ID, Model: "Position"})))[0]
		same(t, "before the move", trimmed([]*indexdb.Record{move.Before}), []string{"Position player=" + player + " vec={x: 10, y: 10}"})
		event := all(must(v.Events(indexdb.EventFilter{Transaction: &move.Transaction})))[0]
		same(t, "its event's system", v.World.System(event.System).Name, "actions")
		same(t, "its sender", must(v.Transaction(move.Transaction)).From.Hex(), player)
		message := all(must(v.Records("RoomMessage", nil, indexdb.Order{})))[0]
		same(t, "the message", bytes.Contains(message.Values[2].([]byte), []byte("hello")), true)
	})
}

func edit(path, statements string) {
	db := must(sql.Open("sqlite", path))
	must(db.Exec(statements))
	check(db.Close())
}

func TestAStopInsideABlockAppliesEachLogOnce(t *testing.T) {
	t.Parallel()
	d := withScores(t)
	config := index.Config{Source: remote(d), Database: filepath.Join(t.TempDir(), "index.sqlite")}
	x := open(t, config)
	check(x.Sync(ctx))
	check(x.Close())

	check(d.SetAutomine(false))
	setEntity := must(d.World().ABI.Function("setEntity", 3))
	for id := range 5 {
		word := pack(score.Keys, id)
		must(d.Send(ctx, node.Request{From: d.Address(0), To: &genesis.World, Data: must(setEntity.Encode("Score", word, word))}))
	}
	check(d.MineBlocks(1))
	same(t, "transactions in the block", len(d.Head().Txs), 5)

	edit(config.Database, `CREATE TRIGGER stop BEFORE INSERT ON _changes WHEN (SELECT count(*) FROM _changes) = 3 BEGIN SELECT raise(FAIL, 'stopped'); END`)
	x = open(t, config)
	fails(t, x.Sync(ctx), "stopped")
	check(x.Close())
	edit(config.Database, `DROP TRIGGER stop`)

	x = open(t, config)
	same(t, "scores", scores(x), "0,1,2,3,4")
	read(x, func(v *indexdb.View) {
		same(t, "changes", must(must(v.Changes(indexdb.ChangeFilter{})).Count()), 5)
		same(t, "transactions", must(v.Transactions().Count()), 1+5)
	})
}

func TestSQLCannotWriteOrReachFiles(t *testing.T) {
	t.Parallel()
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

func TestSQLiteRefusesToRound(t *testing.T) {
	t.Parallel()
	x := open(t, index.Config{Source: remote(withPurses(t))})
	for _, query := range []string{
		`SELECT max(gold) - min(gold) FROM Purse`, `SELECT sum(gold) FROM Purse`, `SELECT id FROM Purse WHERE gold + 0 = 10000000000000000001`,
		`SELECT id FROM Purse WHERE gold > 1e19`, `SELECT id FROM Purse WHERE gold = (SELECT max(gold) FROM Purse) - 1`,
		`SELECT gold AS g FROM Purse WHERE g - 1 > 0`, `SELECT gold FROM Purse UNION SELECT id FROM Purse`,
		`SELECT max("gold.exact") - min("gold.exact") FROM Purse`, `SELECT sum("gold.exact") FROM Purse`,
		`SELECT gold * 9000000000000000000 FROM Purse WHERE id = 0`, `SELECT gold * 9000000000000000001 / 9000000000000000000 FROM Purse WHERE id = 0`,
		`SELECT id FROM (SELECT id, "gold.exact" AS g FROM Purse) WHERE g - 10000000000000000000 = 1`,
		`WITH a AS (SELECT h FROM b), b AS (SELECT "gold.exact" h FROM Purse) SELECT max(h) - min(h) > 0 FROM a`,
		`WITH t(a, b, c) AS (SELECT * FROM Purse) SELECT a FROM t WHERE c % 2 = 1`,
		`SELECT g % 2 FROM (SELECT 0 AS g UNION ALL SELECT "gold.exact" FROM Purse)`,
		`SELECT (SELECT "gold.exact" FROM Purse WHERE id = 3) % 2`, `SELECT (SELECT * FROM (SELECT "gold.exact" FROM Purse WHERE id = 3)) % 2`,
		`SELECT "max(gold)" % 2 FROM (SELECT max(gold) FROM Purse)`, `SELECT ("gold.exact") % 2 FROM Purse`, `SELECT "gold.exact" & 1 FROM Purse`,
		`SELECT CAST("gold.exact" AS INTEGER) FROM Purse`, `SELECT coalesce("gold.exact", 0) % 2 FROM Purse`, `SELECT id FROM Purse WHERE "gold.exact" > 1e19`,
		`SELECT count(*) OVER (ORDER BY gold DESC RANGE 1 PRECEDING) FROM Purse`, `SELECT max(gold) OVER () % 2 FROM Purse`,
	} {
		rows, err := x.SQL(ctx, "", query)
		if err == nil || !strings.Contains(err.Error(), `"gold.rounded"`) {
			t.Errorf("%s gave %s, %v", query, rows, err)
		}
	}
}

func TestSQLitesOwnSQL(t *testing.T) {
	t.Parallel()
	x := open(t, index.Config{Source: remote(withHeroes(t))})
	for query, want := range map[string]string{
		"SELECT name a, CAST(name AS BLOB) a, 1e999 a FROM Hero LIMIT 1;":   `[{"a":"a\u0000\ufffd","a:1":"0x6100ff","a:2":"+Inf"}]`,
		"SELECT sum(value) s FROM Hero, json_each(bag) WHERE mood = 'Glad'": `[{"s":12}]`,
		"SELECT name FROM pragma_table_info('Hero') LIMIT 1":                `[{"name":"player"}]`,
		"SELECT count(*), max( gold ) FROM [hero] -- all":                   `[{"count(*)":4,"max( gold )":10}]`,
	} {
		same(t, query, string(must(x.SQL(ctx, "", query))), want)
	}
}

func sqlIndexes(x *index.Index, _ index.Config, table string) string {
	return cell(x, "SELECT count(*) FROM sqlite_schema WHERE name LIKE '"+table+" by %'")
}

// sample returns the configuration of a copy of the newest format's sample.
func sample(t *testing.T) index.Config {
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("../../testdata/formats/v2/index")))
	return index.Config{Database: filepath.Join(dir, "index.sqlite")}
}
