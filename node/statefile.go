package node

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ethereum/go-ethereum/common"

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

func (c *Config) loadPath() string { return statePath(cmp.Or(c.State, c.LoadState)) }

// claimStateFile fails at start, and not at exit, if the state could not be saved or another node saves there.
func (n *Node) claimStateFile() (err error) {
	if path := n.config.savePath(); path != "" {
		if n.file, err = atomicfile.Claim(path); err != nil {
			return fmt.Errorf("cannot write the state file %s: %w", path, err)
		}
	}
	return nil
}

// readStateFile returns the file to start from, or nil if there is none.
func (n *Node) readStateFile() ([]byte, error) {
	path := n.config.loadPath()
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && n.config.State != "" {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the state file: %w", err)
	}
	return data, nil
}

// savesOverItsSource reports whether the file to start from is also the one to save to.
func (n *Node) savesOverItsSource() bool {
	source, sourceErr := os.Stat(n.config.loadPath())
	target, targetErr := os.Stat(n.config.savePath())
	return sourceErr == nil && targetErr == nil && os.SameFile(source, target)
}

// loadStateFile reads the file to start from, if there is one, into v, and returns its digest.
func (n *Node) loadStateFile(v *view) (digest common.Hash, err error) {
	data, err := n.readStateFile()
	if data == nil {
		return digest, err
	}
	path := n.config.loadPath()
	digest = sha256.Sum256(data)
	load, own, err := n.decodeState(data)
	if err == nil {
		err = load(v)
	}
	switch {
	case err != nil:
		return digest, fmt.Errorf("cannot load %s: %w", path, err)
	case own != nil:
		v.restore(own.settingsRecord, &n.config)
	case n.savesOverItsSource(): // anvil could not read its chain from the file that will replace it
		if err := atomicfile.Write(fmt.Sprintf("%s.anvil-%x", path, digest[:4]), data); err != nil {
			return digest, fmt.Errorf("cannot keep a copy of %s: %w", path, err)
		}
	}
	return digest, nil
}

// checkStateFileIsTheStores refuses to go on with the store's chain v if that would be saved over another one. A file
// that the store began with, or that was saved from it, may be replaced.
func (n *Node) checkStateFileIsTheStores(v *view) error {
	if !n.savesOverItsSource() {
		return nil
	}
	data, err := n.readStateFile()
	if err != nil || sha256.Sum256(data) == n.store.identity.Seed {
		return err
	}
	path := n.config.loadPath()
	_, own, err := n.decodeState(data)
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	if own != nil && (own.Store == n.store.identity.ID || own.head.Hash == v.head.Hash && own.state.Root() == v.state.Root()) {
		return nil
	}
	return invalid("the store in %s holds one chain, and the state file %s another, which a save would replace: "+
		"pass only one of --db and --state, or move one of them away", n.config.Dir, path)
}

func (n *Node) saveStateFile(v *view) error {
	text, err := n.encodeState(v, true)
	if err == nil {
		err = n.file.Write(text)
	}
	if err != nil {
		return fmt.Errorf("cannot save the state to %s: %w", n.config.savePath(), err)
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
