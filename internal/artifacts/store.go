// Package artifacts names the contracts on a chain, from what Foundry, Hardhat and tatami build have compiled, and from
// the token standards.
//
// A [Store] reads nothing until it is asked about some code. It then looks whether there has been a compilation since
// the last time, so it follows rebuilds without a watcher.
package artifacts

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/ethereum/go-ethereum/crypto"
)

const (
	cachedCodes = 1024
	// recheckAfter is how long an answer about some code stands before the disk is asked again. No build is faster.
	recheckAfter = 100 * time.Millisecond
)

// Store holds the artifacts of one project. It is safe for concurrent use.
type Store struct {
	dir  string
	warn func(error)
	// version counts the compilations that have been read. It changes under the lock.
	version atomic.Int64

	mu        sync.Mutex
	folders   []*folder
	checked   time.Time
	contracts []*Contract // newest first
	codes     lru.BasicLRU[common.Hash, *knownCode]
}

// knownCode is what has been found out about an account's code.
type knownCode struct {
	shape
	version int64
	program *Program // nil if no artifact matches
}

// New returns the store of a project's folder, or of a folder of artifacts. With no dir, it knows only the
// standards. Warn, unless it is nil, is told of each file that cannot be used.
func New(dir string, warn func(error)) *Store {
	if warn == nil {
		warn = func(error) {}
	}
	return &Store{dir: dir, warn: warn, codes: lru.NewBasicLRU[common.Hash, *knownCode](cachedCodes)}
}

// refresh needs the lock.
func (s *Store) refresh() {
	if s.folders == nil && s.dir != "" {
		s.folders = foldersOf(s.dir)
	}
	changed := false
	for _, f := range s.folders {
		changed = f.refresh(s.warn) || changed
	}
	if s.checked = time.Now(); !changed {
		return
	}
	s.contracts = nil
	s.version.Add(1)
	for _, f := range s.folders {
		s.contracts = f.appendContracts(s.contracts)
	}
	slices.SortFunc(s.contracts, func(a, b *Contract) int { return cmp.Or(b.built.Compare(a.built), cmp.Compare(a.File, b.File)) })
}

// all returns the contracts, newest first.
func (s *Store) all() []*Contract {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.checked) > recheckAfter {
		s.refresh()
	}
	return s.contracts
}

// Version counts the compilations that have been read. It never waits for the disk: a new compilation is read in the
// background, and shows in a later call.
func (s *Store) Version() int64 {
	if s.dir != "" && s.mu.TryLock() {
		go func() {
			defer s.mu.Unlock()
			s.refresh()
		}()
	}
	return s.version.Load()
}

// IsEmpty reports whether nothing has been compiled.
func (s *Store) IsEmpty() bool { return len(s.all()) == 0 }

func (s *Store) lookUp(hash common.Hash, code []byte) knownCode {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, seen := s.codes.Get(hash)
	if !seen {
		known = &knownCode{shape: shapeOf(code)}
		s.codes.Add(hash, known)
	}
	if !seen || time.Since(s.checked) > recheckAfter {
		s.refresh()
	}
	if version := s.version.Load(); known.version != version {
		// Code that is still deployed keeps its contract when a rebuild has replaced the artifact.
		known.version = version
		if c := bestFit(s.contracts, func(c *Contract) fit { return c.runtime.fitRuntime(code) }); c != nil {
			known.program = newProgram(c, &c.runtime)
		}
	}
	return *known
}

// Runtime returns the program that an account's code was compiled as, or nil.
func (s *Store) Runtime(code []byte) *Program {
	return s.lookUp(crypto.Keccak256Hash(code), code).program
}

// Creation returns the program that init code was compiled as, or nil.
func (s *Store) Creation(code []byte) *Program {
	if c := bestFit(s.all(), func(c *Contract) fit { return c.creation.fitCreation(code) }); c != nil {
		return newProgram(c, &c.creation)
	}
	return nil
}

// bestFit returns the newest of the contracts that fit best. Where those have different names, as two tokens do that
// differ only in their constructors, it returns nil: to choose one might mislabel the code.
func bestFit(contracts []*Contract, fitOf func(*Contract) fit) (best *Contract) {
	bestSoFar, ambiguous := noFit, false
	for _, c := range contracts {
		switch found := fitOf(c); {
		case found > bestSoFar:
			best, bestSoFar, ambiguous = c, found, false
		case found == bestSoFar && best != nil && c.Name != best.Name:
			ambiguous = true
		}
	}
	if ambiguous {
		return nil
	}
	return best
}
