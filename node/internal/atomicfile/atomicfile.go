// Package atomicfile replaces a file so that a crash at any point leaves either
// the old content or the new. Its functions are safe for concurrent use.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Write gives the file at path the content data. It follows a symbolic link,
// and makes any missing directories.
func Write(path string, data []byte) error {
	path = follow(path)
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	mode := os.FileMode(0o644)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	dir, err := vfs.Default.OpenDir(filepath.Dir(path)) // unlike os.Open's, it can be synced on Windows
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Prepare reports whether Write could make a file at path, and removes what
// earlier writes to it left behind when they were killed.
func Prepare(path string) error {
	path = follow(path)
	temp, err := createBeside(path)
	if err != nil {
		return err
	}
	err = errors.Join(temp.Close(), os.Remove(temp.Name()))
	siblings, _ := os.ReadDir(filepath.Dir(path)) // tidying is no reason to refuse
	for _, file := range siblings {
		if strings.HasPrefix(file.Name(), tempPrefix(path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
	return err
}

func follow(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func tempPrefix(path string) string { return "." + filepath.Base(path) + ".tatami-partial-" }

func createBeside(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file") // a rename would replace the device or pipe itself
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.CreateTemp(filepath.Dir(path), tempPrefix(path)+"*")
}
