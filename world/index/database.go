package index

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/gofrs/flock"
	"modernc.org/sqlite"
)

const (
	// FormatVersion is the version of the database file, which holds it as its user_version.
	FormatVersion = 1
	applicationID = 0x5454_4d49 // "TTMI"

	readerCount, sandboxCount = 4, 2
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

// database is the file and a fixed set of connections to it.
type database struct {
	writer             *conn
	readers, sandboxes chan *conn
	closers            []func() error // run last to first

	lookups lookups
}

func openDatabase(path, scope string) (_ *database, _ *state, err error) {
	db := &database{readers: make(chan *conn, readerCount), sandboxes: make(chan *conn, sandboxCount)}
	defer func() {
		if err != nil {
			err = fmt.Errorf("opening the index %s: %w", path, errors.Join(err, db.close()))
		}
	}()
	durability := "NORMAL"
	if path == "" {
		dir, err := os.MkdirTemp("", "tatami-index-")
		if err != nil {
			return nil, nil, err
		}
		// Once every connection is open the files need no names, and a killed process leaves nothing behind.
		// Windows refuses that, and has them removed on closing.
		remove := func() error { return os.RemoveAll(dir) }
		defer remove() //nolint:errcheck // tried again on closing
		db.closers = append(db.closers, remove)
		path, durability = filepath.Join(dir, "index.sqlite"), "OFF"
	} else if err := db.lock(path); err != nil {
		return nil, nil, err
	}

	if db.writer, err = db.connect(path, "rwc"); err != nil {
		return nil, nil, err
	}
	if err := db.writer.prepareFile(scope, durability); err != nil {
		return nil, nil, err
	}
	for _, pool := range []chan *conn{db.readers, db.sandboxes} {
		for range cap(pool) {
			c, err := db.connect(path, "ro")
			if err != nil {
				return nil, nil, err
			}
			if err := errors.Join(c.snapshot(), c.exec("COMMIT")); err != nil { // opens its log file
				return nil, nil, err
			}
			if pool == db.sandboxes {
				if err := c.limitMemory(); err != nil {
					return nil, nil, err
				}
			}
			pool <- c
		}
	}
	s := new(state)
	if s.Status, err = db.writer.statusAt(math.MaxInt64); err != nil {
		return nil, nil, err
	}
	s.Head = s.Block.Number
	s.worlds, err = db.writer.loadCatalog()
	return db, s, err
}

func (db *database) lock(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another process is using it")
	}
	db.closers = append(db.closers, lock.Close)
	return nil
}

// sqliteDriver is our own, so that its collation stays out of a program's other databases.
var sqliteDriver = sync.OnceValues(func() (*sqlite.Driver, error) {
	d := new(sqlite.Driver)
	return d, d.RegisterCollationUtf8("decimal", compareDecimals)
})

type connector struct {
	driver *sqlite.Driver
	name   string
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.name) }
func (c connector) Driver() driver.Driver                        { return c.driver }

func (db *database) connect(path, mode string) (*conn, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=" + mode + "&_dqs=0&_pragma=busy_timeout(10000)",
	}
	driver, err := sqliteDriver()
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector{driver, name.String()})
	db.closers = append(db.closers, pool.Close)
	raw, err := pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	c := &conn{raw: raw, statements: map[string]*sql.Stmt{}}
	db.closers = append(db.closers, raw.Close, c.forget)
	return c, nil
}

func (db *database) close() (err error) {
	for i := len(db.closers) - 1; i >= 0; i-- {
		err = errors.Join(err, db.closers[i]())
	}
	return err
}

// prepareFile makes the tables of a new file. It changes nothing in a file that it refuses.
func (c *conn) prepareFile(scope, durability string) error {
	var application, version, tables int
	err := c.row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`).
		Scan(&application, &version, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("%w; remove the file to index the chain afresh", err)
	case tables > 0 && application != applicationID:
		return errors.New("it is some other program's database")
	case tables > 0 && version != FormatVersion:
		return fmt.Errorf("it has format version %d, and this Tatami reads version %d; upgrade Tatami, or remove the file to index the chain afresh", version, FormatVersion)
	case tables > 0:
		var stored string
		if err := c.row(`SELECT scope FROM _scope`).Scan(&stored); err != nil {
			return err
		}
		if stored != scope {
			return fmt.Errorf("it holds %s, not %s; choose another file, or remove this one", stored, scope)
		}
	}
	err = c.script("PRAGMA journal_mode = WAL; PRAGMA cache_size = -65536; PRAGMA journal_size_limit = 67108864; PRAGMA synchronous = " + durability)
	if err != nil || tables > 0 {
		return err
	}
	return c.script(fmt.Sprintf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s INSERT INTO _scope VALUES (%s); COMMIT",
		applicationID, FormatVersion, fixedTables, literal(scope)))
}

// statusAt returns the status at the last known block that is no higher than number.
func (c *conn) statusAt(number int64) (s Status, err error) {
	var hash []byte
	err = c.row(`SELECT number, hash, last FROM _blocks WHERE number <= ? ORDER BY number DESC LIMIT 1`, number).Scan(&s.Block.Number, &hash, &s.Logs)
	if errors.Is(err, sql.ErrNoRows) {
		return s, nil
	}
	s.Block.Hash = common.BytesToHash(hash)
	return s, err
}
