package node

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tatami/tatami/node/internal/atomicfile"
)

// statePath is path, or its state.json if it is a directory.
func statePath(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1]) {
		return filepath.Join(path, "state.json")
	}
	return path
}

func (c *Config) savePath() string { return statePath(cmp.Or(c.State, c.DumpState)) }

// checkStateFile fails at start, and not at exit, if the state could not be saved.
func (n *Node) checkStateFile() error {
	if path := n.config.savePath(); path != "" {
		if err := atomicfile.Prepare(path); err != nil {
			return fmt.Errorf("cannot write the state file %s: %w", path, err)
		}
	}
	return nil
}

func (n *Node) loadStateFile(v *view) error {
	path := statePath(cmp.Or(n.config.State, n.config.LoadState))
	if path == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && n.config.State != "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the state file: %w", err)
	}
	load, err := n.decodeState(data)
	if err == nil {
		err = load(v)
	}
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	return nil
}

func (n *Node) saveStateFile(v *view) error {
	path := n.config.savePath()
	if path == "" {
		return nil
	}
	text, err := v.encode(n.config.PreserveHistoricalStates)
	if err == nil {
		err = atomicfile.Write(path, text)
	}
	if err != nil {
		return fmt.Errorf("cannot save the state to %s: %w", path, err)
	}
	return nil
}

func (n *Node) saveAtIntervals() {
	ticker := time.NewTicker(cmp.Or(n.config.StateInterval, DefaultStateInterval))
	defer ticker.Stop()
	var saved *view
	for {
		select {
		case <-n.life.Done():
			return
		case <-ticker.C:
		}
		if v := n.view(); v != saved {
			err := n.saveStateFile(v)
			if n.report(err); err == nil {
				saved = v
			}
		}
	}
}
