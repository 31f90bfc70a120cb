package node

import (
	"cmp"
	"context"
	"sort"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/archive"
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/origin"
)

// maxHeight keeps block numbers far from overflow.
const maxHeight = 1 << 60

// chain is an immutable sequence of blocks. The newest are in memory, and the others in the archive:
//
//	first          window.from          end()
//	|-- archived --|------ window ------|
//
// The methods in this file read both parts alike. They fail only if the disk does, or their context ends.
type chain struct {
	first    *Block
	archived archive.Chain
	decoder  *decoder
	window   window // never empty
	history  history
	origin   *origin.Origin // of a fork, whose first block is the origin's pinned one; else nil
}

// end is the number after the last block's.
func (c *chain) end() uint64 { return c.window.end() }

func (c *chain) has(number uint64) bool { return number >= c.first.Number() && number < c.end() }

// hash returns the hash of a block, or zero if the chain lacks it. It takes no context, as the EVM has none to give.
func (c *chain) hash(number uint64) (common.Hash, error) {
	switch {
	case c.window.has(number):
		return c.window.link(number).hash, nil
	case c.has(number):
		return c.archived.Hash(context.Background(), number)
	default:
		return common.Hash{}, nil
	}
}

// block returns a block, or nil if the chain lacks it.
func (c *chain) block(ctx context.Context, number uint64) (*Block, error) {
	switch {
	case c.window.has(number):
		return c.window.block(number), nil
	case c.has(number):
		return c.decoder.archivedBlock(ctx, c.archived, number)
	default:
		return nil, nil
	}
}

// nextWithTxs returns the first block at or above a height that holds transactions, or nil.
func (c *chain) nextWithTxs(ctx context.Context, from uint64) (*Block, error) {
	number, found, err := c.archived.NextWithTxs(ctx, from)
	if err != nil {
		return nil, err
	} else if found {
		return c.block(ctx, number)
	}
	if i := c.window.withTxsIndex(from); i < c.window.withTxs.Len() {
		return c.window.withTxs.At(i), nil
	}
	return nil, nil
}

// previousWithTxs returns the last block below a height that holds transactions, or nil.
func (c *chain) previousWithTxs(ctx context.Context, below uint64) (*Block, error) {
	if i := c.window.withTxsIndex(below); i > 0 {
		return c.window.withTxs.At(i - 1), nil
	}
	number, found, err := c.archived.PreviousWithTxs(ctx, below)
	if err != nil || !found {
		return nil, err
	}
	return c.block(ctx, number)
}

// findArchivedTx returns the newest archived transaction that has a term and matches, or nil.
func (c *chain) findArchivedTx(ctx context.Context, term archive.Term, matches func(*Tx) bool) (*Tx, error) {
	numbers, err := c.archived.Find(ctx, term)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		b, err := c.block(ctx, number)
		if err != nil {
			return nil, err
		}
		for _, tx := range b.Txs {
			if matches(tx) {
				return tx, nil
			}
		}
	}
	return nil, nil
}

// sharedWith counts the blocks below a height that both chains begin with.
func (c *chain) sharedWith(other *chain, below uint64) (count uint64, err error) {
	first := c.first.Number()
	if c.first.Hash != other.first.Hash {
		return 0, nil
	}
	differs := func(number uint64) bool {
		ours, ourErr := c.hash(number)
		theirs, theirErr := other.hash(number)
		if err == nil {
			err = cmp.Or(ourErr, theirErr)
		}
		return ours != theirs
	}
	// Chains part near their heads, so step back from there in growing strides, and read the disk only if need be.
	end := min(c.end(), other.end(), below)
	same := end
	for stride := uint64(1); same > first && differs(same-1); stride *= 2 {
		end, same = same-1, same-min(stride, same-first)
	}
	same += uint64(sort.Search(int(end-min(end, same)), func(i int) bool { return differs(same + uint64(i)) }))
	return same - first, err
}

// records gives visit the record of every block, oldest first, with or without the way to its old states.
func (c *chain) records(ctx context.Context, history bool, visit func(format.Block) error) error {
	err := c.archived.Blocks(ctx, c.first.Number(), func(number uint64, b format.Block) error {
		if b.Body != nil {
			b.Body.Undo = c.history.savedSteps(number, b.Body.Undo, history)
		}
		return visit(b)
	})
	for number := c.window.from; err == nil && number < c.end(); number++ {
		var record format.Block
		if record, err = c.record(number, history); err == nil {
			err = visit(record)
		}
	}
	return err
}

// with returns the chain with b added, and moves b's states into its history. Only the writer may call it.
func (c chain) with(b *Block) chain {
	s, last := b.states, c.statesAt(c.end()-1)
	b.states = nil
	if s.start == s.end && last.replayable && last.start == s.end && last.end == s.end && b.continues(c.window.link(c.end()-1).block) {
		c.window = c.window.withRepeat(b.Hash, b.Header.Time)
		return c
	}
	s.parent, s.hasParent = last.end, true
	c.history.put(b.Number(), s)
	c.window = c.window.with(b, b.weight(s.parent.Diff(s.start)))
	return c
}

// endingAt returns the chain without the blocks after one whose state is kept.
func (n *Node) endingAt(ctx context.Context, c chain, number uint64) (chain, error) {
	state, err := n.wholeState(ctx, &c, number, nil)
	if err != nil {
		return c, err
	}
	if c.window.has(number) {
		for removed := number + 1; removed < c.end(); removed++ {
			c.history.delete(removed)
		}
		c.window = c.window.before(number + 1)
		return c, nil
	}
	record, err := c.archived.Block(ctx, number)
	if err != nil {
		return c, err
	}
	record.Body.Undo = c.history.savedSteps(number, record.Body.Undo, true)
	builder, err := n.newBuilder(ctx, c.archived.Before(number), c.history.saved)
	if err != nil {
		return c, err
	}
	defer builder.close()
	if err := builder.add(record); err != nil {
		return c, err
	}
	shorter, err := builder.finish(state)
	shorter.history.oldest = max(shorter.history.oldest, c.history.oldest)
	shorter.origin = c.origin
	return shorter, err
}
