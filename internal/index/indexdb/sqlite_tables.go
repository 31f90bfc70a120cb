package indexdb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tatami/tatami/world/abitype"
)

func (*sqliteFile) column(m *Model, i int) column {
	name := quote(m.columns[i].Name)
	like := name + " LIKE ?"
	if m.columns[i].Type.Kind == abitype.String { // LIKE would stop at a zero byte
		like = "_shown(" + name + ") LIKE ?"
	}
	return column{name: name, place: name, like: like}
}

func (*sqliteFile) row(_ *Model, cells []any) []any { return cells }

func sqliteColumn(column abitype.Member) string {
	kind := "TEXT"
	switch t := column.Type; {
	case isInteger(t):
		return quote(column.Name) + " INTEGER NOT NULL DEFAULT 0"
	case isWide(t):
		kind += " COLLATE decimal"
	case isHex(t):
		kind += " COLLATE NOCASE"
	}
	return quote(column.Name) + " " + kind + " NOT NULL DEFAULT " + literal(cell(column.Type, column.Type.Zero()).(string))
}

func (*sqliteFile) reshape(c *conn, old, next *Model) error {
	var statements []string
	switch {
	case next == nil:
		statements = append(statements, "DROP TABLE "+old.table.name)
	case old == nil:
		name := next.table.name
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (_id INTEGER PRIMARY KEY, _change INTEGER NOT NULL, %s)", name, joined(next.columns, sqliteColumn)))
		if keys := joined(next.keys, func(key abitype.Member) string { return quote(key.Name) }); keys != "" {
			statements = append(statements, fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", quote(name+" keys"), name, keys))
		}
	case len(old.columns) > len(next.columns):
		indexes, err := c.sqliteIndexes(old.table.name)
		if err != nil {
			return err
		}
		for _, name := range indexes {
			statements = append(statements, "DROP INDEX "+quote(name))
		}
		for _, column := range old.columns[len(next.columns):] {
			statements = append(statements, "ALTER TABLE "+old.table.name+" DROP COLUMN "+quote(column.Name))
		}
	default:
		for _, column := range next.columns[len(old.columns):] {
			statements = append(statements, "ALTER TABLE "+old.table.name+" ADD COLUMN "+sqliteColumn(column))
		}
	}
	return c.script(strings.Join(statements, ";"))
}

func (c *conn) sqliteIndexes(table string) ([]string, error) {
	return c.texts(`SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND name LIKE '% by %'`, table)
}

func (*sqliteFile) addIndex(ctx context.Context, c *conn, wanted sqlIndex) (bool, error) {
	name := wanted.table + " by " + strings.ReplaceAll(wanted.columns, `"`, "")
	names, err := c.sqliteIndexes(wanted.table)
	if err != nil || len(names) >= maxIndexes {
		return slices.Contains(names, name), err
	}
	_, err = c.raw.ExecContext(ctx, "CREATE INDEX IF NOT EXISTS "+quote(name)+" ON "+wanted.table+" ("+wanted.columns+")")
	return err == nil, err
}
