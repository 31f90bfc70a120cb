package indexdb

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
)

// use is what a connection is for.
type use int

const (
	writing  use = iota
	reading      // the package's own queries
	feeding      // reading for subscribers, which has no time limit
	querying     // users' SQL
)

// engine is all that differs between SQLite and PostgreSQL. The rest of the package writes SQL that both take, with ?
// for each argument.
type engine interface {
	// dial opens a connection.
	dial(ctx context.Context, u use) (*sql.Conn, error)
	// traits says how the rest of the package must treat the engine.
	traits() traits
	// close ends what is left once all connections are closed.
	close() error

	// native returns a statement as the engine takes it.
	native(query string) string
	// oneOf returns a term that holds if a column has one of some values, which are int64s or []bytes, at least one.
	oneOf(column string, values []any) term
	// column says how lists use the ith column of a model.
	column(m *Model, i int) column

	// put stores rows in a table, in place of those that have the ids of replaced.
	put(c *conn, t *table, replaced []any, rows [][]any) error
	// row returns the cells that a model's table stores for those that [cell] gives.
	row(m *Model, cells []any) []any
	// reshape makes, changes or drops a model's table. Either model may be nil; if neither is, one extends the other.
	reshape(c *conn, old, next *Model) error
	// addIndex makes an SQL index, unless its table has it, or has as many as it may. It reports whether the table then has it.
	addIndex(ctx context.Context, c *conn, wanted sqlIndex) (has bool, err error)
	// analyze brings the planner's idea of the tables' sizes up to date.
	analyze(ctx context.Context, c *conn, worlds catalog) error

	// query answers a user's SQL, inside a transaction that has been begun.
	query(ctx context.Context, c *conn, models []*Model, query string, limits Config) (json.RawMessage, error)
}

// traits are an engine's constants.
type traits struct {
	// beginRead starts a transaction that sees one commit, and beginWrite one that may write. excludeReaders, if the
	// engine needs it, waits until no reader is left who could see a table change its shape.
	beginRead, beginWrite, excludeReaders string
	// announce, if the engine has other processes, tells them of a commit.
	announce string
	// remote says that a statement crosses a network: it may hang, and its connection may break.
	remote bool
	// readers is the number of connections for reading, and listSize the most values in one [engine.oneOf].
	readers, listSize int
	// rewindsKept is how many rewinds another process may be behind, and still tell its subscribers of them.
	rewindsKept int64
	// noSeek goes before a column that the planner must not choose an SQL index by.
	noSeek string
	// noQueries, unless it is nil, says why users' SQL is not served.
	noQueries error
}

// column is a model's member in SQL.
type column struct {
	// name is compared and ordered, and place gives the cell that a cursor keeps.
	name, place string
	// prefix, unless it is empty, is a format for the start of a value. SQL indexes hold only that, since the whole
	// may be too long for them. parameter is then ?, with its type.
	prefix, parameter string
	// like is a term that matches a pattern, which is its argument.
	like string
	// binary says that the column holds bytes, where a cell is a string.
	binary bool
}

// table is one that batches put rows in. Its first column is its id.
type table struct {
	name    string
	columns []string
	model   *Model // unless it is nil, its members follow the columns
}

func newTable(name, columns string) *table {
	return &table{name: name, columns: strings.Fields(columns)}
}
