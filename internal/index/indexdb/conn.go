package indexdb

import (
	"context"
	"database/sql"
	"errors"
)

const maxStatements = 512

// conn is a connection that keeps its prepared statements. One goroutine uses it at a time.
type conn struct {
	raw        *sql.Conn
	statements map[string]*sql.Stmt
	views      []*Model // of a sandbox: the models that it has views of
}

func (c *conn) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	if len(c.statements) == maxStatements {
		if err := c.forget(); err != nil {
			return nil, err
		}
	}
	statement, err := c.raw.PrepareContext(context.Background(), query)
	if err == nil {
		c.statements[query] = statement
	}
	return statement, err
}

func (c *conn) forget() (err error) {
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	clear(c.statements)
	return err
}

// script runs statements that are not worth keeping.
func (c *conn) script(statements string) error {
	_, err := c.raw.ExecContext(context.Background(), statements)
	return err
}

func (c *conn) exec(query string, args ...any) error {
	statement, err := c.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

type scanner interface{ Scan(into ...any) error }

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

// row is for a look-up that is too quick to need a context.
func (c *conn) row(query string, args ...any) scanner {
	statement, err := c.prepare(query)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRow(args...)
}

// each calls scan for each row. Scan must not use the connection.
func (c *conn) each(ctx context.Context, query string, args []any, scan func(scanner) error) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// texts returns the one column of a query.
func (c *conn) texts(query string, args ...any) (texts []string, err error) {
	err = c.each(context.Background(), query, args, func(row scanner) error {
		texts = append(texts, "")
		return row.Scan(&texts[len(texts)-1])
	})
	return texts, err
}

// snapshot begins a transaction, and fixes what it sees.
func (c *conn) snapshot() error {
	if err := c.exec("BEGIN"); err != nil {
		return err
	}
	if err := c.row(`SELECT 1 FROM _scope`).Scan(new(int)); err != nil {
		return errors.Join(err, c.exec("ROLLBACK"))
	}
	return nil
}
