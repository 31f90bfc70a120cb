package node

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// history says which of a chain's old states are known, and holds those of its window as tries. It is a value inside
// the chain, so pruning one view takes nothing from a snapshot or from a reader's older view.
type history struct {
	byNumber trie.Map[*states] // a run of repeats has one entry, at the block that began it
	oldest   uint64            // the blocks from this one on have a state that can be read
	saved    uint64            // those from this one on have a state that a store or state file holds; at most oldest
}

// states are the states around one block: parent, then any cheats, then start, then its transactions, then end.
type states struct {
	parent, start, end ledger.State
	replayable         bool // start is known
	hasParent          bool // parent is known too

	// undo takes the place of all the above in a block that is pruned, but whose state must still be saved.
	undo []ledger.Diff
}

// retention says how much of its history a node keeps.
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

// statesAt returns the states of a block of the window, which must not be pruned. The head's never are.
func (c *chain) statesAt(number uint64) *states {
	return c.history.get(c.window.link(number).block.Number())
}

// undoSteps lead from end to start, and from there to parent, as far as those are known.
func (s *states) undoSteps() []ledger.Diff {
	switch {
	case s == nil:
		return nil
	case s.hasParent:
		return []ledger.Diff{s.end.Diff(s.start), s.start.Diff(s.parent)}
	case s.replayable:
		return []ledger.Diff{s.end.Diff(s.start)}
	default:
		return s.undo
	}
}

// savedSteps returns those of a block's undo steps that belong in a store or state file.
func (h *history) savedSteps(number uint64, steps []ledger.Diff, wanted bool) []ledger.Diff {
	switch {
	case !wanted || number < h.saved:
		return nil
	case number == h.saved:
		return steps[:min(1, len(steps))]
	default:
		return steps
	}
}

// pruned returns c without the states that keep does not ask for.
func (c chain) pruned(keep retention) chain {
	if keep.blocks == 0 || keep.blocks >= c.end() {
		return c
	}
	h, oldest := &c.history, c.end()-keep.blocks
	for h.oldest = max(h.oldest, min(oldest, c.window.from)); h.oldest < oldest; h.oldest++ {
		run := c.window.link(h.oldest).block
		switch {
		case run == c.window.link(h.oldest+1).block: // the next block needs the same entry
		case keep.undo:
			h.put(run.Number(), &states{undo: h.get(run.Number()).undoSteps()})
		default:
			h.delete(run.Number())
		}
	}
	if !keep.undo {
		h.saved = h.oldest
	}
	return c
}

// checkStateKept fails unless the state that one of c's blocks left can be read.
func (n *Node) checkStateKept(c *chain, number uint64) error {
	if number >= c.history.oldest {
		return nil
	}
	if keep := n.config.PruneHistory; keep > 0 {
		return fmt.Errorf("%w: block %d is older than the %d blocks that --prune-history keeps", ErrPruned, number, keep)
	}
	return loadedWithoutState(number)
}

func loadedWithoutState(number uint64) error {
	return fmt.Errorf("%w: block %d was loaded without its state", ErrPruned, number)
}

// lastArchivedState is the state that the archive's last block left, which must be kept.
func (c *chain) lastArchivedState() ledger.State {
	if s := c.statesAt(c.window.from); !c.window.link(c.window.from).repeats() {
		return s.parent
	}
	return c.statesAt(c.window.from).end
}

// stateAfter returns the state that one of c's blocks left. Reading it takes no longer for an older block.
func (n *Node) stateAfter(ctx context.Context, c *chain, number uint64) (ledger.Overlay, error) {
	switch err := n.checkStateKept(c, number); {
	case err != nil:
		return ledger.Overlay{}, err
	case c.window.has(number):
		return c.over(c.statesAt(number).end), nil
	default:
		return c.pinned().under(ledger.Over(c.archived.StateAfter(ctx, number, c.lastArchivedState()))), nil
	}
}

// wholeState is stateAfter as a trie, which for an archived block must be rebuilt. Given an address, only that
// account need be right.
func (n *Node) wholeState(ctx context.Context, c *chain, number uint64, only *common.Address) (ledger.State, error) {
	switch err := n.checkStateKept(c, number); {
	case err != nil:
		return ledger.State{}, err
	case c.window.has(number):
		return c.statesAt(number).end, nil
	default:
		return c.archived.StateAfter(ctx, number, c.lastArchivedState()).Rebuild(only)
	}
}

// stateBefore returns the state on which the pending block, or one of c's, ran its transactions.
func (n *Node) stateBefore(ctx context.Context, c *chain, b *Block) (ledger.Overlay, error) {
	number := b.Number()
	if b.Pending {
		return c.over(b.states.start), nil
	}
	switch err := n.checkStateKept(c, number); {
	case err != nil:
		return ledger.Overlay{}, err
	case b.origin == format.ImportedWithoutReplay:
	case c.window.has(number):
		if s := c.statesAt(number); s.replayable {
			return c.over(s.start), nil
		}
	case b.hasUndo:
		return c.pinned().under(ledger.Over(c.archived.StateBefore(ctx, number, c.lastArchivedState()))), nil
	}
	return ledger.Overlay{}, loadedWithoutState(number)
}

// historyContract answers for the EIP-2935 contract's storage as it would be in block
// number, from the hashes that hash gives.
func historyContract(number uint64, hash func(uint64) (common.Hash, error)) ledger.History {
	const window = params.HistoryServeWindow
	return func(slot common.Hash) (common.Hash, error) {
		index := slot.Big()
		if !index.IsUint64() || index.Uint64() >= min(window, number) {
			return common.Hash{}, nil
		}
		return hash(number - 1 - (number-1-index.Uint64())%window)
	}
}
