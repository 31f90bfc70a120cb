package indexdb

import (
	"errors"
	"fmt"
)

// A migration takes a file from one format version to the next. It runs inside a transaction, which it must not end.
type migration func(*conn) error

// migrations[i] takes a file from version i+1 to version i+2. To change the format, change fixedTables or the tables
// of models, append the migration that makes the same change to an older file, and add a sample to testdata/formats.
var migrations = [...]migration{
	// Version 2 also has changes that are steps, and models that version 1 could not read.
	func(c *conn) error { return c.script(stateTables) },
}

const (
	// FormatVersion is the version of the database file, which holds it as its user_version.
	FormatVersion = 1 + len(migrations)
	applicationID = 0x5454_4d49 // "TTMI"
)

// Each log that is applied takes the next id. A model's name starts with a letter, so these names are free.
const fixedTables = `
CREATE TABLE _scope (scope TEXT NOT NULL);
-- The blocks that had logs, the last one applied, and a few between. last is the highest id so far.
CREATE TABLE _blocks (number INTEGER PRIMARY KEY, hash BLOB NOT NULL, last INTEGER NOT NULL, busy INTEGER NOT NULL);
-- The logs that say what worlds, models, systems and rights there are. They are replayed at each start.
CREATE TABLE _declarations (id INTEGER PRIMARY KEY, block INTEGER, address BLOB, topics BLOB, data BLOB);
-- A transaction's logs in one world have ids from id to last.
CREATE TABLE _transactions (id INTEGER PRIMARY KEY, last INTEGER, world INTEGER, hash BLOB, block INTEGER, time INTEGER,
	sender BLOB, recipient BLOB, nonce INTEGER, calldata BLOB);
CREATE INDEX _transactions_hash ON _transactions (hash);
CREATE TABLE _events (id INTEGER PRIMARY KEY, world INTEGER, tx INTEGER, block INTEGER, time INTEGER, system BLOB, keys BLOB, data BLOB);
-- value is the whole record after the change, previous the change that it replaced, and slots the entity after it.
CREATE TABLE _changes (id INTEGER PRIMARY KEY, world INTEGER, tx INTEGER, block INTEGER, time INTEGER, entity INTEGER,
	model INTEGER, kind INTEGER, value BLOB, previous INTEGER, slots BLOB);
CREATE INDEX _changes_entity ON _changes (entity);
-- An entity's id is that of its first change, and updated is that of its last.
CREATE TABLE _entities (id INTEGER PRIMARY KEY, world INTEGER, hash BLOB, keys BLOB, updated INTEGER, live INTEGER);
CREATE UNIQUE INDEX _entities_hash ON _entities (hash, world);
`

// stateTables came with version 2.
const stateTables = `
-- Its one row is the last commit. See the type state.
CREATE TABLE _state (number INTEGER, hash BLOB, head INTEGER, logs INTEGER, rewinds INTEGER, declared INTEGER, undeclared INTEGER);
INSERT INTO _state SELECT number, hash, number, last, 0, coalesce((SELECT max(id) FROM _declarations), 0), 0
	FROM (SELECT number, hash, last FROM _blocks UNION ALL SELECT 0, zeroblob(32), 0) ORDER BY number DESC, hash DESC LIMIT 1;
-- The last rewinds: the block that each kept, and what it undid.
CREATE TABLE _rewinds (id INTEGER PRIMARY KEY, number INTEGER, hash BLOB, last INTEGER, undone BLOB);
`

// prepareFile makes the tables of a new file, and migrates an older one. It changes nothing in a file that it refuses.
func (c *conn) prepareFile(scope, durability string, migrations []migration) error {
	newest := 1 + len(migrations)
	var application, version, tables int
	err := c.row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`).
		Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("%w; remove the file to index the chain afresh", err)
	case tables > 0 && (application != applicationID || version < 1):
		return errors.New("it is some other program's database")
	case version > newest:
		return fmt.Errorf("it has format version %d, and this Tatami reads up to version %d; upgrade Tatami, or remove the file to index the chain afresh", version, newest)
	case tables > 0: // every version keeps _scope as it is, so that a file for another chain is never migrated
		var stored string
		if err := c.row(`SELECT scope FROM _scope`).Scan(&stored); err != nil {
			return err
		}
		if stored != scope {
			return fmt.Errorf("it holds %s, not %s; choose another file, or remove this one", stored, scope)
		}
	}
	err = c.script("PRAGMA journal_mode = WAL; PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 67108864; PRAGMA synchronous = " + durability)
	switch {
	case err != nil:
		return err
	case tables == 0:
		return c.script(fmt.Sprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s INSERT INTO _scope VALUES (%s); COMMIT",
			applicationID, newest, fixedTables+stateTables, literal(scope)))
	case version < newest:
		if err := c.migrate(migrations[version-1:], newest); err != nil {
			return fmt.Errorf("it could not be brought from format version %d to %d, and is as it was: %w", version, newest, err)
		}
	}
	return nil
}

// migrate runs all the steps and sets the file's version, or does nothing.
func (c *conn) migrate(steps []migration, version int) error {
	if err := c.script("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(c); err != nil {
			return errors.Join(err, c.script("ROLLBACK"))
		}
	}
	return c.script(fmt.Sprintf("PRAGMA user_version = %d; COMMIT", version))
}
