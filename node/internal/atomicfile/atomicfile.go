// Package atomicfile replaces a file so that a crash at any point leaves either
// the old content or the new. Its functions are safe for concurrent use.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Write gives the file at path the content data. It follows a symbolic link,
// and makes any missing directories.
func Write(path string, data []byte) error {
	path = follow(path)
	if err := makeRoom(path); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), tempPrefix(path)+"*")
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

func follow(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func tempPrefix(path string) string { return "." + filepath.Base(path) + ".tatami-partial-" }

// makeRoom makes path's missing directories, and refuses a path that is taken by anything but a file.
func makeRoom(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file") // a rename would replace the device or pipe itself
	}
	return os.MkdirAll(filepath.Dir(path), 0o755)
}
