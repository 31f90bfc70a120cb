// Package atomicfile replaces a file so that a crash at any point leaves either
// the old content or the new. Its functions are safe for concurrent use.
package atomicfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Write gives the file at path the content data. It follows a symbolic link,
// and makes any missing directories.
func Write(path string, data []byte) error { return Copy(path, bytes.NewReader(data)) }

// Copy is Write for content that is read from a stream.
func Copy(path string, content io.Reader) error {
	return replace(path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// replace gives the file what fill writes, unless that fails.
func replace(path string, fill func(io.Writer) error) error {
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
	if err := fill(temp); err != nil {
		return errors.Join(err, temp.Close())
	}
	if err := errors.Join(temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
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

// follow returns where a symbolic link leads, though nothing be there yet.
func follow(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	target, err := os.Readlink(path)
	if err != nil {
		return path
	} else if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(filepath.Dir(path), target)
}

func tempPrefix(path string) string { return "." + filepath.Base(path) + ".tatami-partial-" }

// makeRoom makes path's missing directories, and refuses a path that is taken by anything but a file.
func makeRoom(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file") // a rename would replace the device or pipe itself
	}
	return os.MkdirAll(filepath.Dir(path), 0o755)
}
