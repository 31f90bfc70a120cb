package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/atomicfile"
	"github.com/tatami/tatami/node/internal/format"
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

// withStateFile gives use the file to start from, if there is one.
func (n *Node) withStateFile(use func(*io.SectionReader) error) error {
	path := n.config.loadPath()
	if path == "" {
		return nil
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && n.config.State != "" {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the state file: %w", err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return fmt.Errorf("cannot read the state file: %w", err)
	}
	if info.Mode().IsRegular() {
		return use(io.NewSectionReader(file, 0, info.Size()))
	}
	// A load reads its file more than once, so a pipe must be copied.
	copied, err := os.CreateTemp("", "tatami-state-")
	if err != nil {
		return fmt.Errorf("cannot copy %s: %w", path, err)
	}
	defer os.Remove(copied.Name())
	defer copied.Close()
	size, err := io.Copy(copied, file)
	if err != nil {
		return fmt.Errorf("cannot read the state file: %w", err)
	}
	return use(io.NewSectionReader(copied, 0, size))
}

func fromStart(file *io.SectionReader) io.Reader { return io.NewSectionReader(file, 0, file.Size()) }

func digestOf(file *io.SectionReader) (common.Hash, error) {
	digest := sha256.New()
	_, err := io.Copy(digest, fromStart(file))
	return common.Hash(digest.Sum(nil)), err
}

// savesOverItsSource reports whether the file to start from is also the one to save to.
func (n *Node) savesOverItsSource() bool {
	source, sourceErr := os.Stat(n.config.loadPath())
	target, targetErr := os.Stat(n.config.savePath())
	return sourceErr == nil && targetErr == nil && os.SameFile(source, target)
}

// loadStateFile reads the file to start from, if there is one, into v, which holds a plain genesis. For a store it
// returns the file's digest.
func (n *Node) loadStateFile(v *view) (digest common.Hash, err error) {
	found := false
	err = n.withStateFile(func(file *io.SectionReader) error {
		found = true
		own, err := n.loadInto(v, file)
		if err == nil && !own && n.savesOverItsSource() {
			err = keepCopy(n.config.loadPath(), "anvil", file)
		}
		if err == nil && n.store != nil {
			digest, err = digestOf(file)
		}
		if err != nil {
			return fmt.Errorf("cannot load %s: %w", n.config.loadPath(), err)
		}
		return nil
	})
	if err == nil && !found {
		err = n.startFork(v)
	}
	return digest, err
}

// loadInto reports whether the file is Tatami's, which also brings its settings.
func (n *Node) loadInto(v *view, file *io.SectionReader) (own bool, err error) {
	s, err := openState(file)
	if err != nil {
		return false, err
	}
	if s.own == nil {
		if err := n.startFork(v); err != nil {
			return false, err
		}
	}
	load, err := n.prepareLoad(s, v, func(first *Block) error { return n.checkSavedStart(first, s.meta.Flags) })
	if err == nil {
		err = load(v)
	}
	if err == nil && s.own != nil {
		n.restore(v, s.meta.settingsRecord)
	}
	return s.own != nil, err
}

// keepCopy copies a file that holds what the next save will not, such as a chain that anvil can read.
func keepCopy(path, label string, file *io.SectionReader) error {
	digest, err := digestOf(file)
	if err == nil {
		err = atomicfile.Copy(fmt.Sprintf("%s.%s-%x", path, label, digest[:4]), fromStart(file))
	}
	if err != nil {
		return fmt.Errorf("cannot keep a copy of it: %w", err)
	}
	return nil
}

// checkStateFileIsTheStores refuses to go on with the store's chain v if that would be saved over another one.
func (n *Node) checkStateFileIsTheStores(v *view) error {
	if !n.savesOverItsSource() {
		return nil
	}
	return n.withStateFile(func(file *io.SectionReader) error {
		path := n.config.loadPath()
		switch may, err := n.store.maySaveOver(path, file, &v.chain); {
		case err != nil:
			return fmt.Errorf("cannot load %s: %w", path, err)
		case may:
			return nil
		}
		return invalid("the store in %s holds one chain, and the state file %s another, which a save would replace: "+
			"pass only one of --db and --state, or move one of them away", n.config.Dir, path)
	})
}

// maySaveOver reports whether a state file was saved from the store, is the one that it began with, or ends at a block
// of its chain c. Where a save could still lose something of the file, it keeps a copy.
func (s *diskStore) maySaveOver(path string, file *io.SectionReader, c *chain) (bool, error) {
	saved, err := openState(file)
	if err != nil || saved.own != nil && saved.meta.Store == s.identity.ID {
		return err == nil, err
	}
	switch digest, err := digestOf(file); {
	case err != nil:
		return false, err
	case digest == s.identity.Seed && saved.own == nil:
		return true, keepCopy(path, "anvil", file)
	case digest == s.identity.Seed || saved.own == nil:
		return saved.own != nil, nil
	}
	var head common.Hash
	if err := saved.own.Blocks(func(record format.Block) error { head = record.Hash; return nil }); err != nil {
		return false, damaged(err)
	}
	if hash, err := c.hash(saved.own.Height); err != nil || hash != head {
		return false, err
	}
	return true, keepCopy(path, "earlier", file) // its cheats and its pool may be its own
}

// saveStateFile also works while the node closes, for the last save.
func (n *Node) saveStateFile(v *view) error { return n.saveUntil(context.Background(), v) }

// saveUntil leaves the file as it was if ctx ends first.
func (n *Node) saveUntil(ctx context.Context, v *view) error {
	if err := n.file.Write(func(w io.Writer) error { return n.writeState(ctx, w, v, true) }); err != nil {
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
			err := n.saveUntil(n.life, v)
			if n.report(err); err == nil {
				saved = v
			}
		}
	}
}
