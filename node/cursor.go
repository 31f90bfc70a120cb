package node

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// Cursor reads the chain's changes at its own pace. It remembers the blocks that it has passed, and compares them
// with the chain when asked. So, unlike a Subscription, it has no queue to overflow, and never tells of a block that
// came and went between two reads. It is for one goroutine at a time, and needs no closing.
type Cursor struct {
	node   *Node
	passed chain
}

// CursorAtHead returns a cursor for the blocks to come.
func (n *Node) CursorAtHead() *Cursor { return &Cursor{n, n.view().blocksOnly()} }

// CursorBefore returns a cursor that starts with a block, or with the next one if the chain is not yet that high.
func (n *Node) CursorBefore(ref BlockRef) (*Cursor, error) {
	v := n.view()
	number := n.numberOf(v, ref)
	if ref.kind == byHash {
		found, b, err := n.find(ref)
		if err != nil {
			return nil, err
		}
		v, number = found, b.Number()
	}
	number = min(max(number, v.chain.first, n.firstWithTxs(v)), v.chain.end())
	return &Cursor{n, v.blocksOnly().before(number)}, nil
}

// blocksOnly returns the chain without its states, which a cursor should not keep in memory.
func (m *moment) blocksOnly() chain {
	c := m.chain
	c.history = history{}
	return c
}

// Hashes passes up to limit new blocks, and returns their hashes.
func (c *Cursor) Hashes(limit int) []common.Hash {
	now, hashes := c.node.view().blocksOnly(), []common.Hash{}
	number := now.first + c.passed.shared(now)
	for ; number < now.end() && len(hashes) < limit; number++ {
		hashes = append(hashes, now.hash(number))
	}
	c.passed = now.before(number)
	return hashes
}

// Logs returns the matching logs of the passed blocks that have left the chain, marked as removed, and then those of
// the new blocks. It stops after the block in which it reaches limit, or Config.MaxLogs.
func (c *Cursor) Logs(matches func(*types.Log) bool, limit int) (logs []*types.Log) {
	now := c.node.view().blocksOnly()
	d := deltaOf(c.passed, now)
	limit = min(limit, c.node.config.MaxLogs)
	fills := func(e Event) bool {
		logs = append(logs, slices.DeleteFunc(e.Logs(), func(log *types.Log) bool { return !matches(log) })...)
		return len(logs) >= limit
	}
	for _, b := range slices.Backward(d.removed) {
		if fills(Event{Block: b, Removed: true}) {
			c.passed = c.passed.before(b.Number())
			return logs
		}
	}
	for _, b := range d.added {
		if fills(Event{Block: b}) {
			c.passed = now.before(b.Number() + 1)
			return logs
		}
	}
	c.passed = now
	return logs
}
