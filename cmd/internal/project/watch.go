package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

// quietTime is how long the files must stay as they are before a save counts as finished. Editors save in several steps.
const quietTime = 100 * time.Millisecond

// unwatched are the folders at the top of a project that tools fill.
var unwatched = []string{generatedDir, "lib", "out", "cache", "dist", "vendor", "broadcast"}

// Watch calls changed at once, and then after each save of a file that a build of the project in dir may read. Saves
// that come during a call lead to one more. It returns nil when ctx ends.
func Watch(ctx context.Context, dir string, changed func()) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watching %s: %w", dir, err)
	}
	defer watcher.Close()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	if _, err := watchTree(watcher, dir, dir); err != nil {
		return err
	}
	for due := time.NewTimer(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-due.C:
			changed()
		case err := <-watcher.Errors:
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				return fmt.Errorf("watching %s: %w", dir, err)
			}
			due.Reset(quietTime)
		case event := <-watcher.Events:
			matters := isSource(event.Name) && event.Op != fsnotify.Chmod
			if event.Has(fsnotify.Create) && !matters {
				if matters, err = watchTree(watcher, dir, event.Name); err != nil {
					return err
				}
			}
			if matters {
				due.Reset(quietTime)
			}
		}
	}
}

// watchTree watches the folders from root down, and reports whether they hold any source.
func watchTree(watcher *fsnotify.Watcher, dir, root string) (hasSource bool, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			name := entry.Name()
			if path != dir && (name[0] == '.' || name == "node_modules" || filepath.Dir(path) == dir && slices.Contains(unwatched, name)) {
				return filepath.SkipDir
			}
			err = watcher.Add(path)
		}
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) { // gone already, or nothing a build could read
			return nil
		}
		hasSource = hasSource || isSource(path)
		return err
	})
	if err != nil {
		return false, fmt.Errorf("watching %s: %w", root, err)
	}
	return hasSource, nil
}

func isSource(path string) bool {
	name := filepath.Base(path)
	if strings.HasPrefix(name, ".") || strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".t.sol") {
		return false
	}
	return strings.HasSuffix(name, ".sol") || strings.HasSuffix(name, ".go") ||
		slices.Contains([]string{configFile, foundryFile, remappingsFile, "go.mod", "go.sum", "package-lock.json"}, name)
}
