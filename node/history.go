package node

import (
	"encoding/binary"
	"fmt"
	"sort"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// history holds the states of a chain's blocks. It is a value inside the chain, so pruning one view takes nothing
// from a snapshot or from a reader's older view.
type history struct {
	byNumber trie.Map[*states] // a run of repeated blocks has one entry, at its first block
	oldest   uint64            // the blocks from this one to the head have their state, and no others
}

// states are the states around one block: parent, then any cheats, then start, then its transactions, then end.
type states struct {
	parent, start, end ledger.State
	replayable         bool // start is known
	hasParent          bool // parent is known too

	// undo takes the place of all the above in a block that is pruned, but whose state must still be saved.
	undo []ledger.Diff
}

// retention says how much of its history a node keeps in memory.
type retention struct {
	blocks uint64 // the newest blocks whose state can be read; 0: all
	undo   bool   // a store or state file keeps all history, so a pruned block keeps its undo steps for it
}

func historyKey(number uint64) (key common.Hash) {
	binary.BigEndian.PutUint64(key[:], number)
	return key
}

func (h *history) get(number uint64) *states {
	if s := h.byNumber.Get(historyKey(number)); s != nil {
		return *s
	}
	return nil
}

func (h *history) put(number uint64, s *states) { h.byNumber = h.byNumber.Put(historyKey(number), s) }
func (h *history) delete(number uint64)         { h.byNumber = h.byNumber.Delete(historyKey(number)) }

// entryAt returns what the history holds for one of c's blocks, pruned or not, or nil.
func (c chain) entryAt(number uint64) *states { return c.history.get(c.link(number).block.Number()) }

// statesAt returns the states of one of c's blocks, or nil if they are not kept. The head's always are.
func (c chain) statesAt(number uint64) *states {
	if number < c.history.oldest {
		return nil
	}
	return c.entryAt(number)
}

// undoSteps lead from end to start, and from there to parent, as far as those are known.
func (s *states) undoSteps() []ledger.Diff {
	switch {
	case s.hasParent:
		return []ledger.Diff{s.end.Diff(s.start), s.start.Diff(s.parent)}
	case s.replayable:
		return []ledger.Diff{s.end.Diff(s.start)}
	default:
		return s.undo
	}
}

// undoAt returns the undo steps of a block that does not repeat its parent, as a store or state file holds them.
func (c chain) undoAt(number uint64) []ledger.Diff {
	s := c.history.get(number)
	if s == nil || number == c.first {
		return nil
	}
	steps := s.undoSteps()
	if c.entryAt(number-1) == nil {
		return steps[:min(1, len(steps))]
	}
	return steps
}

// pruned returns c without the states that keep does not ask for.
func (c chain) pruned(keep retention) chain {
	for h := &c.history; keep.blocks > 0 && h.oldest+keep.blocks < c.end(); h.oldest++ {
		run := c.link(h.oldest).block
		switch {
		case run == c.link(h.oldest+1).block: // the next block needs the same entry
		case keep.undo:
			h.put(run.Number(), &states{undo: h.get(run.Number()).undoSteps()})
		default:
			h.delete(run.Number())
		}
	}
	return c
}

// statesOf returns the states of one of v's blocks, or of its pending block.
func (n *Node) statesOf(v *view, b *Block) (*states, error) {
	if b.Pending {
		return b.states, nil
	}
	if s := v.chain.statesAt(b.Number()); s != nil {
		return s, nil
	}
	if keep := n.config.PruneHistory; keep > 0 {
		return nil, fmt.Errorf("%w: block %d is older than the %d blocks that --prune-history keeps", ErrPruned, b.Number(), keep)
	}
	return nil, loadedWithoutState(b)
}

func loadedWithoutState(b *Block) error {
	return fmt.Errorf("%w: block %d was loaded without its state", ErrPruned, b.Number())
}

// onto returns a loaded chain c with present's own blocks for those that both begin with, so that subscribers hear
// of no change to them. They keep their old states too, if c's history reaches back to them.
func (c chain) onto(present chain) chain {
	same := sort.Search(min(c.links.Len(), present.links.Len()), func(i int) bool {
		return c.links.At(i).hash != present.links.At(i).hash
	})
	if same == 0 {
		return c
	}
	last := c.first + uint64(same) - 1
	// The chains may differ in where a run of repeated blocks begins, so they are joined only between two runs.
	for last+1 < c.end() && c.link(last+1).repeats() {
		if last == c.first {
			return c
		}
		last--
	}
	joined := present.before(last + 1)
	switch ours, theirs := joined.statesAt(last), c.statesAt(last); {
	case c.entryAt(last) == nil:
		joined.history = c.history
	case ours == nil || theirs == nil || ours.end.Root() != theirs.end.Root() ||
		c.history.oldest < joined.history.oldest || c.savedFrom() < joined.savedFrom():
		return c // c knows more of those blocks, so a store must write them again
	}
	for number := last + 1; number < c.end(); number++ {
		joined = joined.withLink(c.link(number))
		if s := c.history.get(number); s != nil {
			joined.history.put(number, s)
		}
	}
	return joined
}

// savedFrom is the oldest block whose state a dump with history would hold.
func (c chain) savedFrom() uint64 {
	return c.first + uint64(sort.Search(c.links.Len(), func(i int) bool { return c.entryAt(c.first+uint64(i)) != nil }))
}
