package indexdb

import (
	"context"
	"database/sql"
	"errors"

	"github.com/ethereum/go-ethereum/common"
)

// Status says how far the index has come.
type Status struct {
	// Block is the last one applied. Its hash is zero if there is none.
	Block Block
	// Head is the height that the chain had when it was last asked.
	Head uint64
	// Logs counts the logs applied.
	Logs int64
}

// state is one commit: the row of _state, and the catalog that goes with it. It is never changed.
type state struct {
	Status
	rewinds int64 // ids are used again after each
	// These two name the catalog: the id of its last declaration, and the number of rewinds that removed any.
	declared, undeclared int64
	worlds               catalog
}

// emptied reports whether everything was rewound. A reset of the chain does that in one commit, and refills the index in
// the next. Readers wait for the second, since between them even the genesis world is missing.
func (s *state) emptied() bool { return s.rewinds > 0 && s.Block == Block{} }

// snapshot begins a transaction, which the caller must end, and returns the commit that it sees.
func (db *DB) snapshot(ctx context.Context, c *conn) (*state, error) {
	if err := c.beginRead(ctx); err != nil {
		return nil, err
	}
	return db.readState(c)
}

func (db *DB) readState(c *conn) (*state, error) {
	s := new(state)
	err := c.row(`SELECT number, hash, head, logs, rewinds, declared, undeclared FROM _state`).
		Scan(&s.Block.Number, &s.Block.Hash, &s.Head, &s.Logs, &s.rewinds, &s.declared, &s.undeclared)
	if err != nil {
		return nil, err
	}
	known := db.recent.Load()
	if known == nil || known.undeclared != s.undeclared || known.declared > s.declared {
		known = new(state)
	}
	if s.worlds = known.worlds; known.declared < s.declared {
		if s.worlds, _, err = c.replay(known.worlds, known.declared, s.declared, nil); err != nil {
			return nil, err
		}
		db.recent.Store(s)
	}
	return s, nil
}

func (c *conn) writeState(s *state) error {
	return c.exec(`UPDATE _state SET number = ?, hash = ?, head = ?, logs = ?, rewinds = ?, declared = ?, undeclared = ?`,
		int64(s.Block.Number), s.Block.Hash[:], int64(s.Head), s.Logs, s.rewinds, s.declared, s.undeclared)
}

// blockWhere returns the status at the first stored block that the rest of a query finds, or zero if there is none.
func (c *conn) blockWhere(rest string, args ...any) (s Status, err error) {
	var hash common.Hash
	err = c.row(`SELECT number, hash, last FROM _blocks WHERE `+rest+` LIMIT 1`, args...).Scan(&s.Block.Number, &hash, &s.Logs)
	if s.Block.Hash = hash; errors.Is(err, sql.ErrNoRows) {
		return s, nil
	}
	return s, err
}

// statusAt returns the status at the last stored block that is no higher than number.
func (c *conn) statusAt(number uint64) (Status, error) {
	return c.blockWhere(`number <= ? ORDER BY number DESC`, int64(number))
}
