package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// Owned is a file that only its owner writes. The lock is on a second file beside it, since each write replaces the
// file itself.
type Owned struct {
	path string
	lock *flock.Flock
}

// Claim takes the file at path, which need not exist, and makes sure that it can be written. It also removes what
// earlier writes left behind when they were killed.
func Claim(path string) (*Owned, error) {
	path = follow(path)
	if err := makeRoom(path); err != nil {
		return nil, err
	}
	lock, err := lockBeside(path)
	if err != nil {
		return nil, err
	}
	siblings, _ := os.ReadDir(filepath.Dir(path)) // tidying is no reason to refuse
	for _, sibling := range siblings {
		if strings.HasPrefix(sibling.Name(), tempPrefix(path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), sibling.Name()))
		}
	}
	file := &Owned{path, lock}
	if err := file.rehearse(); err != nil {
		return nil, errors.Join(err, file.Release())
	}
	return file, nil
}

func lockBeside(path string) (*flock.Flock, error) {
	name := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tatami-lock")
	for {
		opened, err := os.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o644)
		if err != nil {
			return nil, err
		}
		before, err := opened.Stat()
		lock := flock.New(name)
		locked, lockErr := lock.TryLock()
		after, afterErr := os.Stat(name)
		switch err = errors.Join(err, lockErr, opened.Close()); {
		case err != nil:
			return nil, errors.Join(err, lock.Close())
		case !locked:
			return nil, errors.New("it is in use by another node")
		case afterErr == nil && os.SameFile(before, after):
			return lock, nil
		}
		_ = lock.Close() // the last owner removed the lock file just now, so this lock guards nothing
	}
}

// rehearse replaces the file with its own content, as only that shows whether it can be replaced.
func (f *Owned) rehearse() error {
	info, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the lock file was made in the same folder
	} else if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	err = f.Write(func(w io.Writer) error {
		old, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer old.Close() // before the rename, which Windows refuses over an open file
		_, err = io.Copy(w, old)
		return err
	})
	if errors.Is(err, syscall.EBUSY) {
		return fmt.Errorf("it is mounted on its own, so it cannot be replaced safely: mount its folder instead (%w)", err)
	}
	return err
}

// Write replaces the file's content with what fill writes, unless that fails.
func (f *Owned) Write(fill func(io.Writer) error) error { return replace(f.path, fill) }

// Release gives the file up.
func (f *Owned) Release() error {
	removeErr := os.Remove(f.lock.Path())
	err := f.lock.Close()
	if removeErr != nil {
		_ = os.Remove(f.lock.Path()) // Windows removes no open file; if another node has it by now, it stays
	}
	return err
}
