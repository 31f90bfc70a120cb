package kv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tatami/tatami/node/internal/atomicfile"
)

// A store's version is written twice. formatFile is outside Pebble, so that a store that is too new is refused before
// anything in it is touched; it is raised before the first migration starts. The entry kindVersion says how far the
// migrations have come, and changes in one batch with the entries that they change. Version 1 had no such entry.
const (
	formatFile  = "FORMAT"
	kindVersion = 0
)

// Migration brings a store's entries from one version to the next. What it puts in the batch is written together with
// the new version. One that is too large for a batch may also call Write, if it can then be cut short and run again.
type Migration func(*Store, Batch) error

// checkFormat refuses a directory that a release with this version cannot read, and marks one that is new.
func checkFormat(dir string, version int) error {
	found, err := readFormat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if tables, _ := fs.Glob(os.DirFS(dir), "MANIFEST-*"); len(tables) > 0 {
			return fmt.Errorf("%s holds a database with no %s file, so it is not a store of Tatami's", dir, formatFile)
		}
		return writeFormat(dir, version)
	case err == nil && found > version:
		return fmt.Errorf("the store in %s has format version %d, newer than this release's %d", dir, found, version)
	}
	return err
}

func readFormat(dir string) (int, error) {
	path := filepath.Join(dir, formatFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	version, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || version < 1 {
		return 0, fmt.Errorf("%s is damaged: it names no known format version", path)
	}
	return version, nil
}

func writeFormat(dir string, version int) error {
	return atomicfile.Write(filepath.Join(dir, formatFile), fmt.Appendln(nil, version))
}

// migrate runs the migrations that the entries have not been through. A new store is an empty one of version 1.
func (s *Store) migrate(migrations []Migration) error {
	newest, version := len(migrations)+1, 1
	text, err := s.Get(kindVersion)
	if text != nil {
		version, err = strconv.Atoi(string(text))
	}
	switch {
	case err != nil || version < 1:
		return errors.Join(errors.New("it is damaged: its version cannot be read"), err)
	case version > newest:
		return fmt.Errorf("it has format version %d, newer than this release's %d", version, newest)
	}
	if marked, err := readFormat(s.dir); err != nil || marked < newest {
		if err := writeFormat(s.dir, newest); err != nil {
			return err
		}
	}
	for ; version < newest; version++ {
		err := s.Write(func(b Batch) error {
			b.Put(kindVersion, nil, strconv.AppendInt(nil, int64(version+1), 10))
			return migrations[version-1](s, b)
		})
		if err != nil {
			return fmt.Errorf("bringing it from format version %d to %d: %w", version, version+1, err)
		}
	}
	return nil
}
