package project

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// scanPause is the least time between two looks at the files. A save counts as finished once two looks agree, since
// editors save in several steps.
const scanPause = 100 * time.Millisecond

// unwatched are the folders at the top of a project that tools fill.
var unwatched = []string{generatedDir, "lib", "dependencies", "out", "cache", "dist", "vendor", "broadcast"}

// Watch calls changed at once, and then after each save of a file that a build of the project in dir may read. Saves
// that come during a call lead to one more. While nothing changes it calls idle several times a second. It returns
// when ctx ends.
//
// It looks at the files itself. The system's notices miss a folder that is renamed, linked or shared with a
// container, and can run out.
func Watch(ctx context.Context, dir string, changed, idle func()) {
	built := scan(dir)
	changed()
	for last, pause := built, scanPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		start := time.Now()
		now := scan(dir)
		pause = max(scanPause, 20*time.Since(start)) // a large project must not keep a core busy
		switch {
		case !maps.Equal(now, last):
		case maps.Equal(now, built):
			idle()
		default:
			built = now
			changed()
		}
		last = now
	}
}

// stamp changes when a file does.
type stamp struct{ size, modified int64 }

// scan returns the sources in a project, by path. It follows links, and leaves out what it cannot read.
func scan(project string) map[string]stamp {
	sources, visited := map[string]stamp{}, map[string]bool{}
	var walk func(dir string, linked bool)
	walk = func(dir string, linked bool) {
		if linked { // a link may lead back to a folder above it
			target, err := filepath.EvalSymlinks(dir)
			if err != nil || visited[target] {
				return
			}
			visited[target] = true
		}
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			name, isLink := entry.Name(), entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 // a Windows junction is irregular
			if name[0] == '.' || name == "node_modules" || dir == project && slices.Contains(unwatched, name) || !entry.IsDir() && !isLink && !isSource(name) {
				continue
			}
			path := filepath.Join(dir, name)
			switch info, err := os.Stat(path); {
			case err != nil:
			case info.IsDir():
				walk(path, isLink)
			case isSource(name):
				sources[path] = stamp{info.Size(), info.ModTime().UnixNano()}
			}
		}
	}
	walk(project, true)
	return sources
}

func isSource(name string) bool {
	if strings.HasSuffix(name, "_test.go") || strings.HasSuffix(name, ".t.sol") {
		return false
	}
	return strings.HasSuffix(name, ".sol") || strings.HasSuffix(name, ".go") ||
		slices.Contains([]string{configFile, foundryFile, remappingsFile, "go.mod", "go.sum", "package-lock.json"}, name)
}
