package origin

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/gofrs/flock"
)

// DefaultCacheBytes bounds the files of a cache together.
const DefaultCacheBytes = 1 << 30

const (
	// cacheVersion names the folder, inside the cache's, that holds this format. Another format gets another folder,
	// so releases can share a cache.
	cacheVersion = "v1"
	lockFile     = ".lock"
)

// folder is a cache on disk, with a file for each pinned block. Writers take turns by a lock; readers need none.
type folder struct {
	path  string // empty: there is no cache on disk
	shown string
	limit int64
	warn  func(error)
}

func openFolder(c *Config) *folder {
	dir := &folder{shown: c.CacheDir, limit: cmp.Or(c.CacheBytes, DefaultCacheBytes), warn: c.warn}
	if c.NoCache {
		return dir
	}
	if dir.shown == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			c.warn(fmt.Errorf("the fork has no cache, unless --fork-cache gives it a folder: %w", err))
			dir.shown = "the user's cache folder"
			return dir
		}
		dir.shown = filepath.Join(user, "tatami", "fork")
	}
	dir.path = filepath.Join(dir.shown, cacheVersion)
	return dir
}

func (d *folder) fileLimit() int64 { return d.limit / 4 }

// fileName says which block a file is about. Hashes are cut to their first eight bytes.
type fileName struct {
	chainID, number, hash uint64
	transaction           uint64 // of a fork at a transaction, else 0
}

func short(hash common.Hash) uint64 { return binary.BigEndian.Uint64(hash[:]) }

func newFileName(chainID, number uint64, hash, transaction common.Hash) fileName {
	return fileName{chainID, number, short(hash), short(transaction)}
}

func (n fileName) String() string {
	if n.transaction != 0 {
		return fmt.Sprintf("%d-%d-%016x-%016x.jsonl", n.chainID, n.number, n.hash, n.transaction)
	}
	return fmt.Sprintf("%d-%d-%016x.jsonl", n.chainID, n.number, n.hash)
}

// files lists the cache's own files, and nothing else that may be in its folder.
func (d *folder) files() (names []fileName) {
	if d.path == "" {
		return nil
	}
	entries, _ := os.ReadDir(d.path) // a folder that cannot be read is an empty cache
	for _, entry := range entries {
		var n fileName
		_, _ = fmt.Sscanf(entry.Name(), "%d-%d-%x-%x", &n.chainID, &n.number, &n.hash, &n.transaction) // checked by writing it back
		if n.String() == entry.Name() {
			names = append(names, n)
		}
	}
	return names
}

func (d *folder) pathOf(name fileName) string { return filepath.Join(d.path, name.String()) }

// find returns the files that may be about a Config's pinned block, those of forks at a transaction last.
func (d *folder) find(c *Config) []fileName {
	names := slices.DeleteFunc(d.files(), func(n fileName) bool {
		return c.ChainID != 0 && n.chainID != c.ChainID || c.Hash != common.Hash{} && n.hash != short(c.Hash) ||
			c.atTransaction() && n.transaction != short(c.Transaction) || c.Block != nil && n.number != uint64(*c.Block)
	})
	slices.SortStableFunc(names, func(a, b fileName) int { return cmp.Compare(a.transaction, b.transaction) })
	return names
}

// open returns the cache of one block, with or without what its file has already.
func (d *folder) open(name fileName, load bool) *cache {
	c := &cache{dir: d, entries: map[string]json.RawMessage{}}
	if d.path == "" {
		return c
	}
	if c.path = d.pathOf(name); !load {
		return c
	}
	var err error
	c.entries, err = readEntries(c.path)
	c.report(err)
	for key, entry := range c.entries {
		c.size += lineSize(key, entry)
	}
	_ = os.Chtimes(c.path, time.Time{}, time.Now()) // it only orders evictions, and a cache may be read-only
	return c
}

// locked runs write while no other node writes to the folder.
func (d *folder) locked(write func() error) error {
	path := filepath.Join(d.path, lockFile)
	if _, err := os.Stat(path); err != nil {
		// A checkout of the folder lacks the lock, and git should go on ignoring it.
		ignored := []byte(".*\n")
		if err := cmp.Or(os.MkdirAll(d.path, 0o755), os.WriteFile(filepath.Join(d.path, ".gitignore"), ignored, 0o644)); err != nil {
			return err
		}
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(write(), lock.Unlock())
}

// admit makes room for a new file, and removes those of other blocks at its height, which have left the chain.
func (d *folder) admit(name fileName) {
	if d.path == "" {
		return
	}
	_ = d.locked(func() error { // the cache reports a folder that it cannot write to
		for _, other := range d.files() {
			if other.chainID == name.chainID && other.number == name.number && other.hash != name.hash {
				_ = os.Remove(d.pathOf(other))
			}
		}
		return d.evict(d.pathOf(name))
	})
}

// evict removes the files that were used longest ago, but for one, until the rest are within the limit.
func (d *folder) evict(keep string) (err error) {
	var files []fs.FileInfo
	var size int64
	for _, name := range d.files() {
		if info, err := os.Stat(d.pathOf(name)); err == nil {
			files, size = append(files, info), size+info.Size()
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range files {
		if path := filepath.Join(d.path, info.Name()); size > d.limit && path != keep {
			size, err = size-info.Size(), errors.Join(err, os.Remove(path))
		}
	}
	return err
}
