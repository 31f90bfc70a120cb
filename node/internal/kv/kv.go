// Package kv is a versioned key-value directory on Pebble. A write is on disk
// when it returns, and a failing disk gives errors where Pebble would end the
// process. A Store is for one goroutine at a time.
package kv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Store is an open directory.
type Store struct {
	dir  string
	lock io.Closer
	db   *pebble.DB

	failOnce sync.Once
	failed   chan struct{} // closed at the first failure, after which nothing is written
	failure  error
}

// Open opens or makes the store in dir, and brings it to the newest version. The first of the migrations leads from
// version 1 to 2, and so on. Pebble uses disk, or the real one if that is nil.
func Open(dir string, migrations []Migration, disk vfs.FS) (*Store, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := vfs.Default.Lock(filepath.Join(dir, "OWNER"))
	var opening *fs.PathError
	if errors.As(err, &opening) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the store in %s is in use by another node (%w)", dir, err)
	}
	if err := checkFormat(dir, len(migrations)+1); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &Store{dir: dir, lock: lock, failed: make(chan struct{})}
	err = s.guard(func() (err error) {
		s.db, err = pebble.Open(dir, &pebble.Options{
			FS: disk, Logger: logger{s},
			// Fixed, so that a newer Pebble does not change the files. It is the
			// first format that tells a damaged log from one that a crash cut short.
			FormatMajorVersion: pebble.FormatWALSyncChunks,
			EventListener: &pebble.EventListener{
				BackgroundError: func(err error) {
					s.fail(err)
					time.Sleep(100 * time.Millisecond) // Pebble retries at once, and for ever
				},
				DataCorruption: func(info pebble.DataCorruptionInfo) { s.fail(info.Details) },
			},
		})
		if err != nil {
			return err
		}
		return s.db.Flush() // a new store's first log has an older format: start another
	})
	if pebble.IsCorruptionError(err) {
		err = fmt.Errorf("it is damaged: %w", err)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the store in %s: %w", dir, err), lock.Close())
	}
	if err := s.migrate(migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("the store in %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) fail(err error) {
	s.failOnce.Do(func() {
		s.failure = err
		close(s.failed)
	})
}

// guard runs work until it returns or the store fails.
func (s *Store) guard(work func() error) error {
	select {
	case <-s.failed:
		return s.failure
	default:
	}
	select {
	case err := <-spawn(work):
		if err == nil {
			return nil
		}
		s.fail(err)
	case <-s.failed:
	}
	return s.failure
}

// spawn runs work on a goroutine of its own, as Pebble may stop it or panic in it.
func spawn(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() {
		defer func() {
			if value := recover(); value != nil {
				done <- fmt.Errorf("%v", value)
			}
		}()
		done <- work()
	}()
	return done
}

type logger struct{ store *Store }

func (logger) Infof(string, ...any)  {}
func (logger) Errorf(string, ...any) {}

// Fatalf must not return: Pebble would go on as if its write had worked.
func (l logger) Fatalf(format string, args ...any) {
	l.store.fail(fmt.Errorf(format, args...))
	select {}
}

// Scan visits, in order, the entries whose keys begin with kind. It passes the
// rest of each key. Neither slice may be kept.
func (s *Store) Scan(kind byte, visit func(key, value []byte) error) error {
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: []byte{kind}, UpperBound: []byte{kind + 1}})
	if err != nil {
		return err
	}
	for it.First(); it.Valid() && err == nil; it.Next() {
		err = visit(it.Key()[1:], it.Value())
	}
	return cmp.Or(err, it.Close())
}

// Get returns the one entry of a kind that has no further key, or nil.
func (s *Store) Get(kind byte) ([]byte, error) {
	value, closer, err := s.db.Get([]byte{kind})
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return bytes.Clone(value), closer.Close()
}

// Batch is a set of changes that are written together.
type Batch struct{ batch *pebble.Batch }

// Put sets an entry, or deletes it if value is empty.
func (b Batch) Put(kind byte, key, value []byte) {
	key = append([]byte{kind}, key...)
	// These fail only for a batch with an index.
	if len(value) == 0 {
		_ = b.batch.Delete(key, nil)
	} else {
		_ = b.batch.Set(key, value, nil)
	}
}

// Write applies all that fill puts in a batch, or none of it.
func (s *Store) Write(fill func(Batch) error) error {
	batch := s.db.NewBatch()
	if err := fill(Batch{batch}); err != nil {
		return err
	}
	if batch.Empty() {
		return errors.Join(s.Err(), batch.Close())
	}
	if err := s.guard(func() error { return batch.Commit(pebble.Sync) }); err != nil {
		return s.Err()
	}
	return batch.Close()
}

// Err says why the store takes no more writes, or is nil. Any goroutine may call it.
func (s *Store) Err() error {
	select {
	case <-s.failed:
		return fmt.Errorf("cannot write to the store in %s, and will take no change until restarted: %w", s.dir, s.failure)
	default:
		return nil
	}
}

// Close releases the directory. It first moves the log into a table, where any
// damage shows; if that fails, the log still holds everything.
func (s *Store) Close() error {
	_ = s.guard(s.db.Flush)
	closed := spawn(s.db.Close)
	select {
	case err := <-closed:
		select {
		case <-s.failed:
			err = nil // Write has reported it
		default:
		}
		return errors.Join(err, s.lock.Close())
	case <-s.failed:
		select { // Pebble may be stuck for good
		case <-closed: //nolint:errcheck // Write has reported the failure
		case <-time.After(2 * time.Second):
		}
		return s.lock.Close()
	}
}
