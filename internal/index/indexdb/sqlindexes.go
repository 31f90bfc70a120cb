package indexdb

import (
	"context"
	"fmt"
	"sync"
)

const (
	// smallIndex is the number of logs below which any list is quick to scan.
	smallIndex = 1000
	// maxIndexes bounds the SQL indexes of one table, since each slows its writes.
	maxIndexes = 8
	// maxIndexColumns bounds those that an SQL index has before the one that it is ordered by.
	maxIndexColumns = 8
)

// sqlIndex is an index on a table's columns. A world cannot say which its players will need, so each is made after
// the first query that would have used it.
type sqlIndex struct{ table, columns, id string }

// wantedIndexes passes the SQL indexes that readers could have used to the writer.
type wantedIndexes struct {
	mu      sync.Mutex
	shape   int64             // a rewind may drop tables and columns, so what was asked before it is forgotten
	asked   map[sqlIndex]bool // and whether the database is known to have it
	pending []sqlIndex
}

// add notes an index that a view could have used, and reports whether it was not yet asked for, and whether it is made.
func (l *wantedIndexes) add(shape int64, wanted sqlIndex) (isNew, made bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked == nil || shape > l.shape || len(l.asked) > 1<<16 {
		l.shape, l.asked, l.pending = max(shape, l.shape), map[sqlIndex]bool{}, nil
	}
	if made, asked := l.asked[wanted]; shape < l.shape || asked {
		return false, made
	}
	l.asked[wanted], l.pending = false, append(l.pending, wanted)
	return true, false
}

// made notes that the database has an index, unless that has been forgotten meanwhile.
func (l *wantedIndexes) made(index sqlIndex) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, asked := l.asked[index]; asked {
		l.asked[index] = true
	}
}

func (l *wantedIndexes) take(shape int64) (pending []sqlIndex) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if shape <= l.shape {
		pending = l.pending
	}
	l.pending = nil
	return pending
}

// Tune makes the SQL indexes that this process's queries have asked for, and keeps the planner informed as the tables
// grow. Any process may call it, from the goroutine that would write.
func (db *DB) Tune(ctx context.Context) error {
	s := db.reported.Load()
	wanted := db.wanted.take(s.undeclared)
	db.writing.Lock()
	defer db.writing.Unlock()
	grown := db.leads.Load() && s.Logs >= max(2*db.analyzed, smallIndex)
	if len(wanted) == 0 && !grown {
		return nil
	}
	c := db.writer
	err := c.connect(ctx)
	for i := 0; i < len(wanted) && err == nil; i++ {
		var has bool
		if has, err = c.addIndex(ctx, c, wanted[i]); has {
			db.wanted.made(wanted[i])
		}
	}
	if err == nil && grown {
		db.analyzed, err = s.Logs, c.analyze(ctx, c, s.worlds)
	}
	if err != nil {
		db.resign()
		db.wanted.forget()
		return fmt.Errorf("tuning the index: %w", err)
	}
	return nil
}

// forget lets readers ask again for all that they have asked for.
func (l *wantedIndexes) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked = nil
}
