package indexdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tatami/tatami/internal/index/indexdb/internal/sqltext"
	"github.com/tatami/tatami/world/abitype"
)

func (*sqliteFile) query(ctx context.Context, c *conn, models []*Model, query string, limits Config) (json.RawMessage, error) {
	if err := c.showModels(models); err != nil {
		return nil, err
	}
	if err := c.authorize(readOnly); err != nil {
		return nil, err
	}
	rows, err := c.sqliteAnswer(ctx, models, query, limits)
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch {
		case failure.Code() == sqlite3.SQLITE_AUTH:
			err = errOnlyReads
		case failure.Code() == sqlite3.SQLITE_FULL:
			err = fmt.Errorf("the query needs more than %d MiB of temporary files to sort or group its rows", maxTemporaryBytes>>20)
		case strings.Contains(failure.Error(), "integer overflow"):
			err = fmt.Errorf("%w: %w", err, errOverflow("a sum"))
		}
	}
	// The transaction is committed for the sake of the views. If SQLite has ended it already, they are gone.
	if failure := c.authorize(nil); failure != nil {
		return nil, failure
	} else if c.exec("COMMIT") != nil {
		c.views = nil
	}
	return rows, err
}

// readOnly is asked about each part of a statement as it is compiled. The connection cannot write the index in
// any case; this also keeps it from other files, from its settings and from its transaction.
func readOnly(action sqlite.AuthorizerActionCode, name, _, _, _ string) sqlite.AuthorizerReturnCode {
	switch action {
	case sqlite.AuthSelect, sqlite.AuthRead, sqlite.AuthRecursive, sqlite.AuthFunction:
		return sqlite.AuthorizerOK
	case sqlite.AuthPragma:
		if strings.EqualFold(name, "table_info") {
			return sqlite.AuthorizerOK
		}
	}
	return sqlite.AuthorizerDeny
}

func (c *conn) authorize(policy sqlite.AuthorizerFn) error {
	return c.raw.Raw(func(driver any) error { return driver.(sqlite.AuthorizerRegisterer).RegisterAuthorizer(policy) })
}

func (c *conn) limitMemory() error {
	_, length := sqlite.Limit(c.raw, sqlite3.SQLITE_LIMIT_LENGTH, maxCellBytes)
	_, columns := sqlite.Limit(c.raw, sqlite3.SQLITE_LIMIT_COLUMN, maxColumns)
	return errors.Join(length, columns)
}

// showModels gives the connection a view of each model, under the model's name.
func (c *conn) showModels(models []*Model) error {
	if c.views != nil && slices.Equal(c.views, models) {
		return nil
	}
	c.views = nil
	old, err := c.texts(`SELECT name FROM temp.sqlite_schema`)
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, name := range old {
		fmt.Fprintf(&script, "DROP VIEW temp.%s;", quote(name))
	}
	for _, m := range models {
		fmt.Fprintf(&script, "CREATE TEMP VIEW %s AS %s;", quote(m.SQLName()), sqliteView(m, nil))
	}
	if err = c.script(script.String()); err == nil {
		c.views = models
	}
	return err
}

func sqliteView(m *Model, wide *wideQuery) string {
	return "SELECT " + joined(m.columns, func(column abitype.Member) string {
		if isWide(column.Type) {
			return wide.columns(column.Name)
		}
		return shownColumn(quote(column.Name), column.Type) + " AS " + quote(column.Name)
	}) + " FROM main." + m.table.name
}

// eager rewrites a query so that it does all its work before its first row, since the driver cannot interrupt it
// after that. SQLite then also numbers the column names that repeat, of which an object would keep only one.
// Views, which each end in a comma, take the place of the connection's.
func eager(views, query string, rows int) string {
	return fmt.Sprintf("WITH %s _answer AS MATERIALIZED (SELECT * FROM (%s) LIMIT %d) SELECT * FROM _answer", views, query, rows)
}

// columnsOf compiles the eager form of a query, and returns the names of its columns.
func (c *conn) columnsOf(eager, query string) (names []string, err error) {
	err = c.raw.Raw(func(driver any) error {
		columns, err := driver.(compiler).ColumnInfo(eager)
		for _, column := range columns {
			names = append(names, column.Name)
		}
		if err == nil || !strings.Contains(err.Error(), "syntax error") {
			return err
		}
		if _, alone := driver.(compiler).ColumnInfo(query); alone != nil { // it tells of the user's own words
			return alone
		}
		return fmt.Errorf("the query must be one SELECT: %w", err)
	})
	return names, err
}

type compiler interface {
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

func (c *conn) sqliteAnswer(ctx context.Context, models []*Model, query string, limits Config) (json.RawMessage, error) {
	tokens, err := sqltext.Scan(query, sqltext.SQLite)
	if err != nil {
		return nil, err
	}
	models = namedModels(models, tokens)
	wide := readWideQuery(query, tokens, models)
	var views strings.Builder
	for _, m := range models {
		if slices.ContainsFunc(m.columns, func(column abitype.Member) bool { return isWide(column.Type) }) {
			fmt.Fprintf(&views, "%s AS NOT MATERIALIZED (%s),", quote(m.SQLName()), sqliteView(m, wide))
		}
	}
	query = tokens.Rewrite(query, wide.rewrites())
	a := answer{limits: limits}
	if a.columns, err = c.columnsOf(eager(views.String(), query, limits.QueryRows+1), query); err != nil {
		return nil, err
	}
	if query, err = checkedQuery(query); err != nil {
		return nil, err
	}
	rows, err := c.raw.QueryContext(ctx, eager(views.String(), query, limits.QueryRows+1))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	cells, targets := make([]any, len(a.columns)), make([]any, len(a.columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i := range cells {
			if cells[i], err = wide.cell(a.columns[i], cells[i]); err != nil {
				return nil, err
			}
		}
		if err := a.add(cells); err != nil {
			return nil, err
		}
	}
	return a.json(), rows.Err()
}
