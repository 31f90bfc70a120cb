package indexdb

import (
	"context"
	"strings"
	"sync"
)

const (
	// smallIndex is the number of logs below which any list is quick to scan.
	smallIndex = 1000
	// maxIndexes bounds the SQL indexes of one table, since each slows its writes.
	maxIndexes = 8
)

// sqlIndex is an index on a table's columns. A world cannot say which its players will need, so each is made after
// the first query that would have used it.
type sqlIndex struct{ table, columns string }

// wantedIndexes passes the SQL indexes that readers could have used to the writer.
type wantedIndexes struct {
	mu      sync.Mutex
	rewinds int // a rewind may drop tables and columns, so what was asked before it is forgotten
	asked   map[sqlIndex]bool
	pending []sqlIndex
}

// add notes an index that a view could have used, and reports whether it was not yet asked for.
func (l *wantedIndexes) add(rewinds int, wanted sqlIndex) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked == nil || rewinds > l.rewinds || len(l.asked) > 1<<16 {
		l.rewinds, l.asked, l.pending = max(rewinds, l.rewinds), map[sqlIndex]bool{}, nil
	}
	if rewinds < l.rewinds || l.asked[wanted] {
		return false
	}
	l.asked[wanted], l.pending = true, append(l.pending, wanted)
	return true
}

func (l *wantedIndexes) take(rewinds int) (pending []sqlIndex) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if rewinds == l.rewinds {
		pending = l.pending
	}
	l.pending = nil
	return pending
}

// BuildIndexes makes the SQL indexes that queries have asked for since its last call.
func (db *DB) BuildIndexes(ctx context.Context) error {
	for _, l := range db.wanted.take(db.state.Load().rewinds) {
		names, err := db.file.writer.indexesOf(l.table)
		if err != nil {
			return err
		}
		if len(names) >= maxIndexes {
			continue
		}
		name := quote(l.table + " by " + strings.ReplaceAll(l.columns, `"`, ""))
		if _, err := db.file.writer.raw.ExecContext(ctx, "CREATE INDEX IF NOT EXISTS "+name+" ON "+l.table+" ("+l.columns+")"); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) indexesOf(table string) ([]string, error) {
	return c.texts(`SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND name LIKE '% by %'`, table)
}

func (c *conn) dropIndexes(table string) error {
	names, err := c.indexesOf(table)
	for i := 0; err == nil && i < len(names); i++ {
		err = c.script("DROP INDEX " + quote(names[i]))
	}
	return err
}
