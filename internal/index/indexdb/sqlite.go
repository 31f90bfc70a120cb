package indexdb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/bits"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
)

// sqliteFile is the engine for one process and one file.
type sqliteFile struct {
	path, scope string
	temporary   bool
	closers     []func() error // run last to first
}

func openSQLite(config Config) (_ *sqliteFile, err error) {
	if err := checkPath(config.Database); err != nil {
		return nil, err
	} else if config.SQLDatabase != "" {
		return nil, errors.New("--sql-database is only for an index on PostgreSQL")
	}
	f := &sqliteFile{path: config.Database, scope: config.Scope, temporary: config.Database == ""}
	if !f.temporary {
		return f, f.explain(f.lock())
	}
	dir, err := os.MkdirTemp("", "tatami-index-")
	f.path, f.closers = filepath.Join(dir, "index.sqlite"), []func() error{func() error { return os.RemoveAll(dir) }}
	return f, f.explain(err)
}

func (f *sqliteFile) explain(err error) error {
	if err != nil {
		return fmt.Errorf("opening the index %s: %w", f.path, err)
	}
	return nil
}

func (f *sqliteFile) lock() error {
	if info, err := os.Stat(f.path); err == nil && info.IsDir() {
		return errors.New("it is a folder; name a file in it")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o755); err != nil {
		return err
	}
	lock := flock.New(f.path + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return errors.New("another process is using it")
	}
	f.closers = append(f.closers, lock.Close)
	return nil
}

// connectAll readies the file through the first connection, which is the writer's, and opens the rest.
func (f *sqliteFile) connectAll(ctx context.Context, conns []*conn) error {
	durability := "NORMAL"
	if f.temporary {
		// Once every connection is open the files need no names, and a killed process leaves nothing behind.
		// Windows refuses that, and has them removed on closing.
		defer os.RemoveAll(filepath.Dir(f.path))
		durability = "OFF"
	}
	for _, c := range conns {
		err := c.connect(ctx)
		if err == nil && c.use == writing {
			err = c.prepareFile(f.scope, durability, migrations[:])
		} else if err == nil {
			err = c.row(`SELECT 1 FROM _scope`).Scan(new(int)) // opens its log file
		}
		if err == nil && c.use == querying {
			err = c.limitMemory()
		}
		if err != nil {
			return f.explain(err)
		}
	}
	return nil
}

// sqliteDriver is our own, so that its collation and functions stay out of a program's other databases.
var sqliteDriver = sync.OnceValues(func() (*sqlite.Driver, error) {
	d := new(sqlite.Driver)
	return d, errors.Join(
		d.RegisterCollationUtf8("decimal", compareDecimals),
		d.RegisterDeterministicScalarFunction("_int64", 2, wideAsInt64),
		d.RegisterDeterministicScalarFunction("_shown", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			text, _ := args[0].(string)
			return shownText(text), nil
		}),
		registerArithmetic(d),
		registerBoundedVFS(),
	)
})

// compareDecimals is the collation of wide integers. The sqlite3 shell has one of the same name and order, so
// that it can read the file.
func compareDecimals(a, b string) int {
	switch aNegative, bNegative := strings.HasPrefix(a, "-"), strings.HasPrefix(b, "-"); {
	case aNegative && bNegative:
		a, b = b, a
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

type connector struct {
	driver *sqlite.Driver
	name   string
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.name) }
func (c connector) Driver() driver.Driver                        { return c.driver }

func (f *sqliteFile) dial(_ context.Context, u use) (*sql.Conn, error) {
	path, err := filepath.Abs(f.path)
	if err != nil {
		return nil, err
	}
	mode := map[use]string{writing: "rwc", querying: "ro&vfs=" + boundedVFS}[u]
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=" + cmp.Or(mode, "ro") + "&_dqs=0&_pragma=busy_timeout(10000)",
	}
	driver, err := sqliteDriver()
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector{driver, name.String()})
	pool.SetMaxIdleConns(0)
	f.closers = append(f.closers, pool.Close)
	return pool.Conn(context.Background())
}

func (f *sqliteFile) close() (err error) {
	for _, closer := range slices.Backward(f.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

func (*sqliteFile) traits() traits {
	return traits{beginRead: "BEGIN", beginWrite: "BEGIN IMMEDIATE", readers: 4, listSize: 64, rewindsKept: 1, noSeek: "+"}
}

func (*sqliteFile) native(query string) string { return query }

// oneOf repeats a value up to a power of two, so that few statements serve all lists.
func (*sqliteFile) oneOf(column string, values []any) term {
	size := 1 << bits.Len(uint(len(values)-1))
	return term{column + " IN " + placeholders(size), slices.Concat(values, slices.Repeat(values[:1], size-len(values)))}
}

func (*sqliteFile) put(c *conn, t *table, _ []any, rows [][]any) error {
	statement, err := c.prepare("INSERT OR REPLACE INTO " + t.name + " VALUES " + placeholders(len(rows[0])))
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = statement.Exec(rows[i]...)
	}
	return err
}

func (*sqliteFile) analyze(context.Context, *conn, catalog) error { return nil } // its plans do not depend on sizes
