//go:build postgres

package index_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/world/schema"
)

func sqlIndexes(_ *index.Index, config index.Config, table string) (count string) {
	c := must(pgx.Connect(ctx, config.Database))
	defer c.Close(ctx)
	check(c.QueryRow(ctx, `SELECT count(*)::text FROM pg_indexes WHERE schemaname = current_schema AND tablename = lower($1) AND indexname ^@ '_by_'`, table).Scan(&count))
	return count
}

// sample returns the configuration of a copy of the newest format's sample.
func sample(t *testing.T) index.Config {
	config := indextest.Config(t)
	dump := string(must(os.ReadFile("../../testdata/formats/v1/postgres/index.sql")))
	check(indextest.Run(config.Database, strings.NewReplacer("CREATE SCHEMA sample;", "", "sample.", indextest.Name(config)+".").Replace(dump)))
	return config
}

func TestSQLSeesOnlyTheIndex(t *testing.T) {
	t.Parallel()
	config := stored(t, remote(withScores(t, 1)))
	name := indextest.Name(config)
	x := open(t, config)
	same(t, "scores", scores(x), "1")
	// The role is given another table once the index runs, so that only the check of the query's names is in the way.
	check(indextest.Run(indextest.Superuser(t), fmt.Sprintf(`CREATE SCHEMA %[1]s_other; CREATE TABLE %[1]s_other.secret AS SELECT 1 AS x;
		GRANT USAGE ON SCHEMA %[1]s_other TO %[1]s_reader; GRANT SELECT ON %[1]s_other.secret TO %[1]s_reader`, name)))
	file := filepath.Join(t.TempDir(), "secret")
	check(os.WriteFile(file, []byte("secret"), 0o644))
	for want, queries := range map[string][]string{
		"only queries that read": {"DELETE FROM w1_Score", "DROP TABLE w1_Score", "COMMIT", "SET ROLE postgres", "SHOW ALL", "COPY _scope TO '" + file + "'"},
		"one SELECT":             {"SELECT 1; DELETE FROM _changes", "SELECT 1) a, (SELECT 2", "-- nothing"},
		"top level":              {"WITH x AS (DELETE FROM _changes RETURNING id) SELECT * FROM x"},
		"not allowed":            {"SELECT 1 INTO made"},
		"FOR UPDATE":             {"SELECT * FROM _changes FOR UPDATE"},
		"cannot use the function": {
			"SELECT pg_read_file('" + file + "')", "SELECT lo_import('" + file + "')", "SELECT version()", `SELECT "current_setting" /* */ ('port')`,
			"SELECT ('port'::text).current_setting", "SELECT pg_advisory_lock(1)", "SELECT set_config('role', 'postgres', false)",
			"SELECT query_to_xml('SELECT 1', true, true, '')", "SELECT * FROM pg_ls_dir('.')", "SELECT pg_notify('a', 'b')",
		},
		"table pg_":             {"SELECT * FROM pg_roles", `TABLE "pg_stat_activity"`},
		"cannot use the type":   {"SELECT 10::regrole", "SELECT '{10}'::_regrole"},
		"cannot use the schema": {"SELECT * FROM " + name + "_other.secret", "SELECT * FROM information_schema /* */ . tables"},
		"keyword":               {"SELECT current_user", "SELECT * FROM current_catalog"},
		"cannot use $":          {`SELECT * FROM U&"pg\005Froles"`, `SELECT $a$'$a$, version() --'`, `SELECT E'\'', version() --'`},
		"does not exist":        {"SELECT * FROM secret"},
		"over 16 MiB":           {"SELECT repeat('a', 17000000)"},
		"lower(":                {"SELECT 1 FROM Score WHERE '0xAB' = '0xab'"},
	} {
		for _, query := range queries {
			if rows, err := x.SQL(ctx, "", query); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %.100s, %v; want %q", query, rows, err, want)
			}
		}
	}
	same(t, "scores afterwards", scores(x), "1")

	// Were a query to pass that check, its role could still do none of these.
	for _, statement := range []string{"DELETE FROM _changes", "UPDATE w1_Score SET i1 = 2", "CREATE TABLE made ()", "SELECT pg_read_file('" + file + "')"} {
		fails(t, indextest.Run(config.SQLDatabase, statement), "permission denied")
	}
}

func TestARoleThatCanDoMoreIsRefused(t *testing.T) {
	t.Parallel()
	source := remote(withScores(t, 1))
	for want, grant := range map[string]string{
		"is a superuser":            "ALTER ROLE %s_reader SUPERUSER",
		"member of another role":    "GRANT pg_read_server_files TO %s_reader",
		"could fill the disk":       "ALTER ROLE %s_reader RESET temp_file_limit",
		"has rights on public.":     "CREATE TABLE public.%s (x int); GRANT SELECT ON public.%[1]s TO %[1]s_reader",
		"._changes":                 "GRANT DELETE ON %s._changes TO %[1]s_reader",
		"password authentication":   "ALTER ROLE %s_reader PASSWORD 'another'",
		"format version 2":          "UPDATE %s._scope SET version = 2",
		"it holds others":           "UPDATE %s._scope SET scope = 'others'",
		"some other program's tabl": "DROP TABLE %s._scope",
	} {
		config := stored(t, source)
		check(open(t, config).Open())
		check(indextest.Run(indextest.Superuser(t), fmt.Sprintf(grant, indextest.Name(config))))
		err := open(t, config).Open()
		fails(t, err, want)
		same(t, "the password is shown", strings.Contains(err.Error(), indextest.Password), false)
	}
	config := stored(t, source)
	config.SQLDatabase = ""
	_, err := open(t, config).SQL(ctx, "", "SELECT 1")
	fails(t, err, "--sql-database")
}

func TestPostgresComputesWithWideIntegers(t *testing.T) {
	t.Parallel()
	x := open(t, index.Config{Source: remote(withPurses(t))})
	same(t, "a difference", cell(x, "SELECT max(gold) - min(gold) FROM Purse WHERE id IN (2, 3)"), "1")
	same(t, "a sum", cell(x, "SELECT sum(gold) FROM Purse"), "-279999999999999999888")
}

func TestNamesThatPostgresWouldCutDoNotCollide(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	m, twin := model("M", "uint8 id", "Vec "+strings.Repeat("a", 31)), model("M_pkey", "uint8 id", "bool set")
	m.Fields[0].Type.Members = members("Vec " + strings.Repeat("b", 31))
	check(d.World().Install(ctx, []schema.Model{m, twin}, nil))
	must(d.World().SetEntity(ctx, m, []any{0}, []any{[]any{[]any{1, 2}}}))
	x, path := open(t, index.Config{Source: remote(d)}), strings.Repeat("a", 31)+"."+strings.Repeat("b", 31)
	same(t, "SQL", string(must(x.SQL(ctx, "", "SELECT * FROM M"))), fmt.Sprintf(`[{"id":0,"%s~1":1,"%[1]s~2":2,"%s~3.exact":"2"}]`, path[:61], path[:55]))
	read(x, func(v *indexdb.View) {
		same(t, "a filter", must(must(v.Records("M", []indexdb.Condition{{Field: path + ".y", Operator: indexdb.Equal, Value: 2}}, indexdb.Order{})).Count()), 1)
	})
}

func TestAnOutageOfTheDatabase(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1)
	config := stored(t, remote(d))
	config.MaxWait = time.Hour
	x := open(t, config)
	same(t, "before", scores(x), "1")
	roles := func(statement string) {
		check(indextest.Run(indextest.Superuser(t), fmt.Sprintf(statement, indextest.Name(config))))
	}
	roles(`ALTER ROLE %[1]s_owner NOLOGIN; ALTER ROLE %[1]s_reader NOLOGIN`)
	roles(`SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE usename ^@ '%s'`)
	must(d.World().SetEntity(ctx, score, []any{0}, []any{2}))
	_, err := x.SQL(ctx, "", "SELECT 1")
	same(t, "SQL meanwhile", err, indexdb.ErrUnreachable)
	same(t, "readiness meanwhile", x.Ready(ctx), indexdb.ErrUnreachable)

	roles(`ALTER ROLE %[1]s_owner LOGIN; ALTER ROLE %[1]s_reader LOGIN`)
	for x.Ready(ctx) != nil {
		time.Sleep(10 * time.Millisecond)
	}
	same(t, "afterwards", scores(x), "2")
}
