package origin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/tatami/tatami/node/internal/atomicfile"
)

// cache holds the entries of one pinned block, in memory and in one file of a folder.
//
// The file has a line of JSON for each entry, {"KEY":VALUE}, and the last line with a key counts. New entries are
// appended at once, so a node that is killed loses none, and a line that is cut short is no JSON and is passed over.
// A node that added some sorts the file as it closes, so that the same entries make the same file.
type cache struct {
	dir  *folder
	path string // empty: memory only

	mu      sync.RWMutex
	entries map[string]json.RawMessage
	size    int64

	disk     sync.Mutex
	appended bool
	warned   bool
}

func (c *cache) get(key string) json.RawMessage {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.entries[key]
}

// put keeps entries, as far as there is room. Large ones may fill only half of it.
func (c *cache) put(entries map[string]json.RawMessage, large bool) {
	room, full := c.dir.fileLimit(), false
	if large {
		room /= 2
	}
	added := map[string]json.RawMessage{}
	c.mu.Lock()
	for key, entry := range entries {
		switch size := lineSize(key, entry); {
		case bytes.Equal(c.entries[key], entry):
		case c.size+size > room:
			full = true
		default:
			c.entries[key], added[key], c.size = entry, entry, c.size+size
		}
	}
	c.mu.Unlock()
	c.disk.Lock()
	defer c.disk.Unlock()
	if c.path == "" {
		return
	}
	if len(added) > 0 {
		c.report(c.dir.locked(func() error { return c.append(added) }))
	}
	if full {
		c.report(errFull)
	}
}

var errFull = errors.New("one block's file may take a quarter of --fork-cache-size")

func (c *cache) append(entries map[string]json.RawMessage) error {
	// The first line break ends any line that a killed node left unfinished.
	lines := append([]byte{'\n'}, encodeEntries(entries)...)
	if info, err := os.Stat(c.path); err == nil && info.Size()+int64(len(lines)) > c.dir.fileLimit() {
		// Parallel nodes have written the same entries, or have filled the file between them.
		if size, err := c.rewrite(); err != nil || size+int64(len(lines)) > c.dir.fileLimit() {
			c.path, c.appended = "", false
			return errors.Join(err, errFull)
		}
	}
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	c.appended = true
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

// rewrite sorts the file, with each key once, and returns its size.
func (c *cache) rewrite() (int64, error) {
	entries, err := readEntries(c.path)
	if err != nil {
		return 0, err
	}
	if entries[pinKey] == nil { // the file was evicted while in use
		entries[pinKey] = c.get(pinKey)
	}
	content := encodeEntries(entries)
	return int64(len(content)), atomicfile.Write(c.path, content)
}

func (c *cache) close() {
	c.disk.Lock()
	defer c.disk.Unlock()
	if !c.appended {
		return
	}
	c.appended = false
	c.report(c.dir.locked(func() error {
		_, err := c.rewrite()
		return errors.Join(err, c.dir.evict(c.path))
	}))
}

// report tells of the first thing that goes wrong. The fork runs on without its cache.
func (c *cache) report(err error) {
	if err != nil && !c.warned {
		c.warned = true
		c.dir.warn(fmt.Errorf("the fork's cache in %s will lack some of what this run reads: %w", c.dir.shown, err))
	}
}

func lineSize(key string, entry json.RawMessage) int64 {
	return int64(len(key) + len(entry) + len(`{"":}`) + 1)
}

// encodeEntries relies on keys that need no escapes, and on entries without line breaks.
func encodeEntries(entries map[string]json.RawMessage) (lines []byte) {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		lines = fmt.Appendf(lines, "{\"%s\":%s}\n", key, entries[key])
	}
	return lines
}

// readEntries returns a map that is never nil. A missing file has no entries.
func readEntries(path string) (map[string]json.RawMessage, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return decodeEntries(content), err
}

func decodeEntries(content []byte) map[string]json.RawMessage {
	entries := map[string]json.RawMessage{}
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		line, opens := bytes.CutPrefix(bytes.TrimSpace(line), []byte(`{"`))
		line, closes := bytes.CutSuffix(line, []byte("}"))
		if key, entry, _ := bytes.Cut(line, []byte(`":`)); opens && closes && json.Valid(entry) {
			entries[string(key)] = entry
		}
	}
	return entries
}
