package kv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// temporaryHome holds one user's temporary stores.
func temporaryHome() string {
	return filepath.Join(os.TempDir(), fmt.Sprint("tatami-history-", os.Getuid()))
}

// OpenTemporary makes a store that Close removes. Its writes are never synced.
func OpenTemporary(disk vfs.FS) (*Store, error) {
	if err := os.MkdirAll(temporaryHome(), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temporaryHome(), "")
	if err != nil {
		return nil, err
	}
	s, err := open(dir, nil, disk, true)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

// RemoveAbandoned removes the temporary stores of processes that were killed. It is tidying, so it reports nothing.
func RemoveAbandoned() {
	if home, err := os.Lstat(temporaryHome()); err != nil || !home.IsDir() {
		return // a link there would lead to someone else's files
	}
	dirs, _ := os.ReadDir(temporaryHome())
	for _, entry := range dirs {
		dir := filepath.Join(temporaryHome(), entry.Name())
		// A store takes its lock before it writes its format. So one with neither may be about to be opened.
		if _, err := readFormat(dir); err != nil {
			if info, err := entry.Info(); err != nil || time.Since(info.ModTime()) < time.Hour {
				continue
			}
		}
		if lock, err := vfs.Default.Lock(filepath.Join(dir, lockFile)); err == nil {
			_ = lock.Close()
			_ = os.RemoveAll(dir)
		}
	}
}
