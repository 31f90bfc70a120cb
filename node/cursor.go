package node

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/budget"
)

// Cursor reads the chain's changes at its own pace. It remembers the blocks that it has passed, and compares them
// with the chain when asked. So, unlike a Subscription, it has no queue to overflow, and never tells of a block that
// came and went between two reads. A read that fails leaves it where it was. It is for one goroutine at a time, and
// needs no closing.
type Cursor struct {
	node   *Node
	passed *chain // its blocks below next
	next   uint64
	rewind *rewinding // the last that it knows of
	past   *pastLogs  // on a fork, the remote logs that it has yet to read
}

// pastLogs are the logs of a fork's remote blocks, from one of them up to the pin.
type pastLogs struct {
	pin  common.Hash
	from uint64
}

// rewinding is one time that blocks left the chain. Hashes alone would not tell a cursor of it: a test that reverts and
// sends the same transaction in the same second gets the same block, and expects its logs again. The list leads from
// older to newer, so the entries that no cursor needs are freed.
type rewinding struct {
	cut  uint64 // the number of the first block that left
	next atomic.Pointer[rewinding]
}

// since returns the way from the blocks that the cursor has passed to those of v.
func (c *Cursor) since(v *view) (delta, error) {
	kept := c.next
	for r := c.rewind; r != v.lastRewind; {
		r = r.next.Load()
		kept = max(min(kept, r.cut), c.passed.first.Number())
	}
	d, err := deltaOf(c.passed, kept, v.chain.blocksOnly())
	d.oldEnd = c.next
	return d, err
}

// CursorAtHead returns a cursor for the blocks to come.
func (n *Node) CursorAtHead() *Cursor {
	v := n.view()
	return &Cursor{node: n, passed: v.chain.blocksOnly(), next: v.chain.end(), rewind: v.lastRewind}
}

// CursorBefore returns a cursor that starts with a block, or with the next one if the chain is not yet that high.
func (n *Node) CursorBefore(ctx context.Context, ref BlockRef) (*Cursor, error) {
	v, number, err := n.resolve(ctx, n.view(), ref)
	if err != nil {
		return nil, err
	}
	c := &Cursor{node: n, passed: v.chain.blocksOnly(), rewind: v.lastRewind}
	c.next = min(max(number, v.chain.first.Number(), n.firstWithTxs(v)), v.chain.end())
	if v.chain.remote() != nil && number <= v.chain.first.Number() {
		c.past = &pastLogs{v.chain.first.Hash, number}
	}
	return c, nil
}

// blocksOnly returns the chain without its states, so that a reader of its blocks does not keep those in memory.
func (c chain) blocksOnly() *chain {
	c.history = history{}
	return &c
}

// Hashes passes up to limit new blocks, and returns their hashes.
func (c *Cursor) Hashes(ctx context.Context, limit int) ([]common.Hash, error) {
	v := c.node.view()
	d, err := c.since(v)
	hashes, number := []common.Hash{}, d.from
	for ; err == nil && number < d.new.end() && len(hashes) < limit; number++ {
		var hash common.Hash
		hash, err = d.new.hash(number)
		hashes, err = append(hashes, hash), cmp.Or(err, context.Cause(ctx))
	}
	if err != nil {
		return nil, err
	}
	c.passed, c.next, c.rewind = d.new, number, v.lastRewind
	return hashes, nil
}

// Logs returns the logs of the passed blocks that have left the chain, marked as removed, and then those of the new
// blocks, of which it keeps those that match. Every log that matches must be one that q's addresses and topics
// select. It stops after the block in which it reaches limit, or Config.MaxLogs. For a JSON-RPC request it also
// stops before a block that would take the reply past its limit, and fails if that is the first.
func (c *Cursor) Logs(ctx context.Context, q LogQuery, matches func(*types.Log) bool, limit int) (logs []*types.Log, err error) {
	v := c.node.view()
	d, err := c.since(v)
	if err != nil {
		return nil, err
	}
	limit = min(limit, c.node.config.MaxLogs)
	var tooLarge error
	// take adds the logs of one block that match, if they fit.
	take := func(found []*types.Log) bool {
		found = slices.DeleteFunc(found, func(log *types.Log) bool { return !matches(log) })
		if tooLarge = budget.MeterOf(ctx).Count(budget.LogBytes(found)); tooLarge == nil {
			logs = append(logs, found...)
		}
		return tooLarge == nil
	}
	// takeUntilFull returns a visitor that takes blocks, and notes the number of the first that it leaves.
	takeUntilFull := func(next *uint64) func(uint64, []*types.Log) bool {
		return func(number uint64, found []*types.Log) bool {
			if !take(found) {
				*next = number
			} else if len(logs) >= limit {
				*next = number + 1
			}
			return tooLarge == nil && len(logs) < limit
		}
	}
	var past *pastLogs
	// stopAt ends the read, and leaves the cursor before block next of a chain.
	stopAt := func(passed *chain, next uint64, rewind *rewinding) ([]*types.Log, error) {
		if tooLarge != nil && len(logs) == 0 {
			return nil, tooLarge
		}
		c.passed, c.next, c.rewind, c.past = passed, next, rewind, past
		return logs, nil
	}
	if remote := v.chain.remote(); remote != nil && c.past != nil && c.past.pin == v.chain.first.Hash {
		rest, to := *c.past, v.chain.first.Number()
		if q.To.kind == byNumber {
			to = q.To.number
		}
		if more, err := remote.blockLogs(ctx, rest.from, to, q, takeUntilFull(&rest.from)); err != nil {
			return nil, err
		} else if !more {
			past = &rest
			return stopAt(c.passed, c.next, c.rewind)
		}
	}
	for below := c.next; below > d.cut; {
		b, err := d.old.previousWithTxs(ctx, below)
		if err != nil {
			return nil, err
		} else if b == nil || b.Number() < d.cut {
			break
		}
		if !take(Event{Block: b, Removed: true}.Logs()) {
			return stopAt(c.passed, below, c.rewind)
		}
		if below = b.Number(); len(logs) >= limit {
			return stopAt(c.passed, below, c.rewind)
		}
	}
	next := d.new.end()
	if err := d.new.logs(ctx, d.from, d.new.end(), q, takeUntilFull(&next)); err != nil {
		return nil, err
	}
	return stopAt(d.new, next, v.lastRewind)
}
