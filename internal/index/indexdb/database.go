package indexdb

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

const readerCount, sandboxCount = 4, 2

// database is the file and a fixed set of connections to it.
type database struct {
	writer             *conn
	readers, sandboxes chan *conn
	closers            []func() error // run last to first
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
	if err := db.writer.prepareFile(scope, durability, migrations[:]); err != nil {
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
