package indexdb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/world/abitype"
)

// These bound the memory of one row, which SQLite builds before any other limit can look at it.
const maxCellBytes, maxColumns = 4 << 20, 256

// Query answers a user's read-only SQL as a JSON array with an object for each row. Each model of the chosen world
// is a table.
func (db *DB) Query(ctx context.Context, choice, query string) (rows json.RawMessage, err error) {
	err = db.borrow(ctx, db.file.sandboxes, func(ctx context.Context, c *conn, s *state) error {
		world, err := s.worlds.choose(choice)
		if err != nil {
			return err
		}
		if err := c.showModels(world.Models); err != nil {
			return err
		}
		if err := c.authorize(readOnly); err != nil {
			return err
		}
		rows, err = c.answer(ctx, query, db.config)
		var failure *sqlite.Error
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if errors.As(err, &failure) && failure.Code() == sqlite3.SQLITE_AUTH {
			err = errors.New("only queries that read are allowed")
		}
		return errors.Join(err, c.authorize(nil))
	})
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
		fmt.Fprintf(&script, "CREATE TEMP VIEW %s AS SELECT %s FROM main.%s;", quote(m.SQLName()), joined(m.columns, readable), m.table)
	}
	if err = c.script(script.String()); err == nil {
		c.views = models
	}
	return err
}

// readable shows an enum by name, and a wide integer as a number: as text, max() or a literal such as 1e18 would
// compare it letter by letter. Its digits follow in a column of their own, since SQLite rounds from 2^63.
func readable(column abitype.Member) string {
	name := quote(column.Name)
	switch t := column.Type; {
	case isWide(t):
		return fmt.Sprintf("CAST(%s AS NUMERIC) AS %[1]s, %[1]s AS %s", name, quote(column.Name+".exact"))
	case t.Kind != abitype.Enum:
		return name
	}
	var cases strings.Builder
	for i, variant := range column.Type.Variants {
		fmt.Fprintf(&cases, " WHEN %d THEN %s", i, literal(variant))
	}
	return "CASE " + name + cases.String() + " END AS " + name
}

// eager rewrites a query so that it does all its work before its first row, since the driver cannot interrupt it
// after that. SQLite then also numbers the column names that repeat, of which an object would keep only one.
func (c *conn) eager(query string, rows int) (eager string, err error) {
	query = strings.TrimRight(query, "; \t\r\n")
	err = c.raw.Raw(func(driver any) error {
		// Its first statement must compile alone, or it could close the brackets that it is put in.
		if _, err := driver.(compiler).ColumnInfo(query); err != nil {
			return err
		}
		eager = fmt.Sprintf("WITH _answer AS MATERIALIZED (SELECT * FROM (%s\n) LIMIT %d) SELECT * FROM _answer", query, rows)
		if _, err := driver.(compiler).ColumnInfo(eager); err != nil {
			return fmt.Errorf("the query must be one SELECT: %w", err)
		}
		return nil
	})
	return eager, err
}

type compiler interface {
	ColumnInfo(query string) ([]sqlite.ColumnInfo, error)
}

func (c *conn) answer(ctx context.Context, query string, limits Config) (json.RawMessage, error) {
	query, err := c.eager(query, limits.QueryRows+1)
	if err != nil {
		return nil, err
	}
	rows, err := c.raw.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	out := []byte{'['}
	for count := 0; rows.Next(); count++ {
		if count == limits.QueryRows {
			return nil, limit.SQLRows.Errorf("the query returns more than %d rows", count)
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		if count > 0 {
			out = append(out, ',')
		}
		for i, cell := range cells {
			out = append(out, "{,"[min(i, 1)])
			if out = appendCell(append(appendCell(out, columns[i]), ':'), cell); len(out)+len("}]") > limits.QueryBytes {
				return nil, limit.ReplyBytes.Errorf("the query returns more than %d bytes", limits.QueryBytes)
			}
		}
		out = append(out, '}')
	}
	return append(out, ']'), rows.Err()
}

// appendCell writes as a string any number that a JavaScript client would not read exactly.
func appendCell(out []byte, cell any) []byte {
	switch v := cell.(type) {
	case []byte:
		cell = hexutil.Encode(v)
	case int64:
		if v >= 1<<53 || v <= -1<<53 {
			cell = strconv.FormatInt(v, 10)
		}
	case float64:
		if math.IsInf(v, 0) {
			cell = fmt.Sprint(v)
		}
	}
	encoded, _ := json.Marshal(cell) // SQLite has no NaN, and all else encodes
	return append(out, encoded...)
}
