// Package kv is a versioned key-value directory on Pebble. A write is on disk
// when it returns, and a failing disk gives errors where Pebble would end the
// process. A Store is safe for concurrent use.
package kv

import (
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

const lockFile = "OWNER"

// cacheBytes holds the tables' indexes and the blocks that every old call reads. Pebble counts its write buffers
// against it, and they alone fill its default.
const cacheBytes = 20 << 20

// ErrClosed is the error of a read or write after Close.
var ErrClosed = errors.New("the store is closed")

// Store is an open directory.
type Store struct {
	dir       string
	lock      io.Closer
	db        *pebble.DB
	temporary bool

	mu      sync.Mutex
	closing bool
	users   sync.WaitGroup // the reads and writes under way, for which Close waits

	failOnce sync.Once
	failed   chan struct{} // closed at the first failure, after which nothing is written
	failure  error
}

// Open opens or makes the store in dir, and brings it to the newest version. The first of the migrations leads from
// version 1 to 2, and so on. Pebble uses disk, or the real one if that is nil.
func Open(dir string, migrations []Migration, disk vfs.FS) (*Store, error) {
	return open(dir, migrations, disk, false)
}

func open(dir string, migrations []Migration, disk vfs.FS, temporary bool) (*Store, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	lock, err := vfs.Default.Lock(filepath.Join(dir, lockFile))
	var opening *fs.PathError
	if errors.As(err, &opening) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the store in %s is in use by another node (%w)", dir, err)
	}
	if err := checkFormat(dir, len(migrations)+1); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	s := &Store{dir: dir, lock: lock, temporary: temporary, failed: make(chan struct{})}
	err = s.guard(func() (err error) {
		options := &pebble.Options{
			FS: disk, Logger: logger{s}, DisableWAL: temporary, CacheSize: cacheBytes,
			// Each table that waits for a compaction adds a read to every seek.
			L0CompactionThreshold: 2,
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
		}
		scheduler := newHeldScheduler()
		options.Experimental.CompactionScheduler = scheduler
		if s.db, err = pebble.Open(dir, options); err != nil {
			return err
		}
		scheduler.release()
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

// IsDamage reports whether an error says that the files are damaged, and not only that the disk has failed.
func IsDamage(err error) bool { return pebble.IsCorruptionError(err) }

// enter counts one more user. If it returns nil, the caller must call s.users.Done.
func (s *Store) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closing {
		return ErrClosed
	}
	s.users.Add(1)
	return nil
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
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	s.users.Wait()
	if s.temporary {
		defer os.RemoveAll(s.dir) // what stays is removed by a later node
	} else {
		_ = s.guard(s.db.Flush)
	}
	closed := spawn(s.db.Close)
	select {
	case err := <-closed:
		select {
		case <-s.failed:
			err = nil // Write has reported it
		default:
			s.db = nil // frees its buffers
		}
		return errors.Join(err, s.lock.Close())
	case <-s.failed:
		select { // Pebble may be stuck for good
		case <-closed: // Write has reported the failure
		case <-time.After(2 * time.Second):
		}
		return s.lock.Close()
	}
}
