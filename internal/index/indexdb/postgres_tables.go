package indexdb

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/tatami/tatami/world/abitype"
)

// A member's path may be longer than PostgreSQL's names, so its column is named by its type and its place: i0, n1, t2.
// A statement's text then also fixes its types, when a rewind has given a table's name to another model.
// A string has two columns: b3 has its exact bytes, and t3 what can be shown of them as text.
func postgresColumn(t abitype.Type, i int) string {
	switch {
	case isInteger(t):
		return fmt.Sprint("i", i)
	case isWide(t):
		return fmt.Sprint("n", i)
	case t.Kind == abitype.String:
		return fmt.Sprint("b", i)
	}
	return postgresText(i)
}

func postgresText(i int) string { return fmt.Sprint("t", i) }

// postgresDefinitions returns those of a model's columns from one place on. Each starts with its name.
func postgresDefinitions(m *Model, from int) (list []string) {
	const text = ` text COLLATE "C" NOT NULL DEFAULT `
	for i := from; i < len(m.columns); i++ {
		switch t := m.columns[i].Type; {
		case isInteger(t):
			list = append(list, postgresColumn(t, i)+" bigint NOT NULL DEFAULT 0")
		case isWide(t):
			list = append(list, postgresColumn(t, i)+" numeric(78) NOT NULL DEFAULT 0")
		case t.Kind == abitype.String:
			list = append(list, postgresColumn(t, i)+" bytea NOT NULL DEFAULT ''", postgresText(i)+text+"''")
		default:
			list = append(list, postgresText(i)+text+literal(cell(t, t.Zero()).(string)))
		}
	}
	return list
}

func (*postgres) row(m *Model, cells []any) []any {
	row := make([]any, 0, len(cells))
	for i, cell := range cells {
		switch t := m.columns[i].Type; {
		case isWide(t):
			n, _ := new(big.Int).SetString(cell.(string), 10)
			row = append(row, pgtype.Numeric{Int: n, Valid: true})
		case t.Kind == abitype.String:
			row = append(row, []byte(cell.(string)), shownText(cell.(string)))
		default:
			row = append(row, cell)
		}
	}
	return row
}

func (*postgres) column(m *Model, i int) column {
	t := m.columns[i].Type
	// Under the collation C, ILIKE ignores the case of ASCII letters alone, as SQLite's LIKE does.
	c := column{name: postgresColumn(t, i), place: postgresColumn(t, i), like: postgresText(i) + " ILIKE ? ESCAPE ''", binary: t.Kind == abitype.String}
	if isWide(t) {
		c.place += "::text"
	}
	// An entry of an SQL index has at most 2,704 bytes, and a player's longer value would fail every commit.
	switch t.Kind {
	case abitype.String:
		c.prefix, c.parameter = "substr(%s, 1, 128)", "?::bytea"
	case abitype.Bytes:
		c.prefix, c.parameter = "substr(%s, 1, 128)", "?::text"
	}
	return c
}

// withPgx runs pgx's own calls, which database/sql lacks, on the connection.
func (c *conn) withPgx(use func(*pgx.Conn) error) error {
	return c.raw.Raw(func(driver any) error { return use(driver.(*stdlib.Conn).Conn()) })
}

func (p *postgres) put(c *conn, t *table, replaced []any, rows [][]any) error {
	if len(replaced) > 0 {
		chosen := p.oneOf(t.columns[0], replaced)
		if err := c.exec("DELETE FROM "+t.name+" WHERE "+chosen.sql, chosen.args...); err != nil {
			return err
		}
	}
	return c.withPgx(func(native *pgx.Conn) error {
		_, err := native.CopyFrom(c.ctx, pgx.Identifier{strings.ToLower(t.name)}, p.columnsOf(t), pgx.CopyFromRows(rows))
		return err
	})
}

func (*postgres) columnsOf(t *table) []string {
	if t.model == nil {
		return t.columns
	}
	columns := slices.Clone(t.columns)
	for _, definition := range postgresDefinitions(t.model, 0) {
		columns = append(columns, definedName(definition))
	}
	return columns
}

func definedName(definition string) string {
	name, _, _ := strings.Cut(definition, " ")
	return name
}

func (*postgres) reshape(c *conn, old, next *Model) error {
	switch {
	case next == nil:
		return c.script("DROP TABLE " + old.table.name)
	case old == nil:
		// PostgreSQL's own names for these could be those of another model's table.
		name, hashed := next.table.name, fmt.Sprintf("_%x", digest(next.table.name))
		script := fmt.Sprintf("CREATE TABLE %s (_id bigint CONSTRAINT %s_id PRIMARY KEY, _change bigint NOT NULL, %s)",
			name, hashed, strings.Join(postgresDefinitions(next, 0), ", "))
		var keys []string
		for i, key := range next.keys {
			keys = append(keys, postgresColumn(key.Type, i))
		}
		if len(keys) > 0 {
			script += fmt.Sprintf("; CREATE UNIQUE INDEX %s_keys ON %s (%s)", hashed, name, strings.Join(keys, ", "))
		}
		return c.script(script)
	case len(old.columns) > len(next.columns):
		return c.script("ALTER TABLE " + old.table.name + " " + joined(postgresDefinitions(old, len(next.columns)), func(definition string) string {
			return "DROP COLUMN " + definedName(definition)
		}))
	}
	return c.script("ALTER TABLE " + old.table.name + " " + joined(postgresDefinitions(next, len(old.columns)), func(definition string) string {
		return "ADD COLUMN " + definition
	}))
}

// addIndex holds up the writer and other processes that add one, but no reader.
func (*postgres) addIndex(_ context.Context, c *conn, wanted sqlIndex) (has bool, _ error) {
	name := fmt.Sprintf("_by_%x", digest(wanted.table+" "+wanted.columns))
	needless := func() (bool, error) {
		names, err := c.texts(`SELECT relname FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = to_regclass(?) AND relname ^@ '_by_'`, wanted.table)
		has = slices.Contains(names, name)
		return err != nil || len(names) >= maxIndexes || has, err
	}
	if skip, err := needless(); skip {
		return has, err
	}
	defer c.rollback()
	if err := c.script("BEGIN; LOCK _scope IN ACCESS SHARE MODE; LOCK " + wanted.table + " IN SHARE ROW EXCLUSIVE MODE"); err != nil {
		return false, err
	}
	if skip, err := needless(); skip {
		return has, err
	}
	err := c.script(fmt.Sprintf("CREATE INDEX %s ON %s (%s, %s); ANALYZE %[2]s; COMMIT", name, wanted.table, wanted.columns, wanted.id))
	return err == nil, err
}

func (*postgres) analyze(_ context.Context, c *conn, worlds catalog) error {
	tables := []*table{blocksTable, transactionsTable, eventsTable, changesTable, entitiesTable}
	for _, w := range worlds {
		for _, m := range w.Models {
			tables = append(tables, m.table)
		}
	}
	return c.script("ANALYZE (SKIP_LOCKED) " + joined(tables, func(t *table) string { return t.name }))
}
