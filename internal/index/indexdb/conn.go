package indexdb

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"
)

const (
	maxStatements = 512
	// endTime bounds the statement that ends a transaction, which runs even if its caller has left.
	endTime = 5 * time.Second
)

// conn is a connection that keeps its prepared statements. One goroutine uses it at a time.
type conn struct {
	engine
	traits     traits
	use        use
	raw        *sql.Conn // nil until it is needed, and after it has broken
	missed     bool      // a statement has found it nil
	statements map[string]*sql.Stmt
	// ctx ends the statements that are too quick to be given one. Only a remote engine needs that.
	ctx   context.Context
	views []*Model // of users' SQL on SQLite: the models that it has views of
}

func newConn(e engine, u use) *conn {
	return &conn{engine: e, traits: e.traits(), use: u, statements: map[string]*sql.Stmt{}, ctx: context.Background()}
}

// connect readies the connection for work under ctx.
func (c *conn) connect(ctx context.Context) (err error) {
	if c.traits.remote {
		c.ctx = ctx
	}
	if c.raw == nil {
		c.raw, err = c.dial(ctx, c.use)
	}
	return err
}

// disconnect closes the connection, which ends its transaction and its locks.
func (c *conn) disconnect() error {
	if c.raw == nil {
		return nil
	}
	err := errors.Join(c.forget(), c.raw.Close())
	if c.raw = nil; c.traits.remote { // it may have broken, and then there is nothing to close
		return nil
	}
	return err
}

// beginRead starts a transaction that sees one commit. It replaces a connection that broke while it was idle.
func (c *conn) beginRead(ctx context.Context) error {
	idle := c.raw != nil
	if err := c.connect(ctx); err != nil {
		return err
	}
	if !c.traits.remote {
		return c.exec(c.traits.beginRead)
	}
	err := c.script(c.traits.beginRead)
	if err != nil {
		if _ = c.disconnect(); idle && ctx.Err() == nil {
			return c.beginRead(ctx)
		}
	}
	return err
}

// rollback ends a transaction, and keeps nothing of it.
func (c *conn) rollback() {
	if c.raw == nil {
		return
	}
	if !c.traits.remote {
		_ = c.exec("ROLLBACK") // after some errors SQLite has done so already
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), endTime)
	defer cancel()
	if _, err := c.raw.ExecContext(ctx, "ROLLBACK"); err != nil {
		_ = c.disconnect()
	}
}

func (c *conn) prepare(query string) (*sql.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	if c.raw == nil {
		c.missed = true
		return nil, ErrUnreachable
	}
	if len(c.statements) == maxStatements {
		if err := c.forget(); err != nil {
			return nil, err
		}
	}
	statement, err := c.raw.PrepareContext(c.ctx, c.native(query))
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
	if statements == "" {
		return nil
	}
	_, err := c.raw.ExecContext(c.ctx, statements)
	return err
}

func (c *conn) exec(query string, args ...any) error {
	statement, err := c.prepare(query)
	if err == nil {
		_, err = statement.ExecContext(c.ctx, args...)
	}
	return err
}

type scanner interface{ Scan(into ...any) error }

type failedRow struct{ err error }

func (r failedRow) Scan(...any) error { return r.err }

// row is for a quick look-up.
func (c *conn) row(query string, args ...any) scanner {
	statement, err := c.prepare(query)
	if err != nil {
		return failedRow{err}
	}
	return statement.QueryRowContext(c.ctx, args...)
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

// eachOf calls scan for each row of a query, which ends in WHERE or AND, whose column has one of some values.
func eachOf[T any](c *conn, query, column string, values []T, scan func(scanner) error) error {
	for part := range slices.Chunk(values, c.traits.listSize) {
		chosen := c.oneOf(column, anys(part))
		if err := c.each(c.ctx, query+" "+chosen.sql, chosen.args, scan); err != nil {
			return err
		}
	}
	return nil
}

func anys[T any](values []T) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}

// texts returns the one column of a query.
func (c *conn) texts(query string, args ...any) (texts []string, err error) {
	err = c.each(c.ctx, query, args, func(row scanner) error {
		texts = append(texts, "")
		return row.Scan(&texts[len(texts)-1])
	})
	return texts, err
}
