package index

import (
	"context"
	"strings"
	"sync"
)

const (
	// smallIndex is the number of logs below which any list is quick to scan.
	smallIndex = 1000
	// maxLookups bounds the lookups of one table, since each slows its writes.
	maxLookups = 8
)

// A lookup is one of SQLite's indexes. A world cannot say which its players will need, so each is made after the
// first query that would have used it.
type lookup struct{ table, columns string }

type lookups struct {
	mu      sync.Mutex
	rewinds int // a rewind may drop tables and columns, so what was asked before it is forgotten
	asked   map[lookup]bool
	pending []lookup
}

// want notes a lookup that a view could have used, and reports whether that is news.
func (l *lookups) want(rewinds int, wanted lookup) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked == nil || rewinds > l.rewinds || len(l.asked) > 1<<16 {
		l.rewinds, l.asked, l.pending = max(rewinds, l.rewinds), map[lookup]bool{}, nil
	}
	if rewinds < l.rewinds || l.asked[wanted] {
		return false
	}
	l.asked[wanted], l.pending = true, append(l.pending, wanted)
	return true
}

func (l *lookups) take(rewinds int) (pending []lookup) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if rewinds == l.rewinds {
		pending = l.pending
	}
	l.pending = nil
	return pending
}

func (f *follower) buildLookups(ctx context.Context) error {
	for _, l := range f.db.lookups.take(f.state.Load().rewinds) {
		names, err := f.db.writer.lookupsOf(l.table)
		if err != nil {
			return err
		}
		if len(names) >= maxLookups {
			continue
		}
		name := quote(l.table + " by " + strings.ReplaceAll(l.columns, `"`, ""))
		if _, err := f.db.writer.raw.ExecContext(ctx, "CREATE INDEX IF NOT EXISTS "+name+" ON "+l.table+" ("+l.columns+")"); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) lookupsOf(table string) ([]string, error) {
	return c.texts(`SELECT name FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND name LIKE '% by %'`, table)
}

func (c *conn) dropLookups(table string) error {
	names, err := c.lookupsOf(table)
	for i := 0; err == nil && i < len(names); i++ {
		err = c.script("DROP INDEX " + quote(names[i]))
	}
	return err
}
