package node

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/common"
)

// windowIndex finds the blocks and transactions of the current view's window by hash. The archive has its own index.
// Its lock also covers the change of view, so that a reader gets a view and an answer that agree.
type windowIndex struct {
	sync.RWMutex
	blocks map[common.Hash]uint64
	txs    map[common.Hash][]*Tx // several only after a cheat has wound a nonce back
}

// publish makes v the current view, in place of one whose window was before.
func (n *Node) publish(before *window, v *view) {
	index, after := &n.index, &v.chain.window
	index.Lock()
	defer index.Unlock()
	for _, l := range before.notIn(after) {
		delete(index.blocks, l.hash)
		for _, tx := range l.block.Txs {
			if others := slices.DeleteFunc(index.txs[tx.Hash()], func(other *Tx) bool { return other == tx }); len(others) > 0 {
				index.txs[tx.Hash()] = others
			} else {
				delete(index.txs, tx.Hash())
			}
		}
	}
	for number, l := range after.notIn(before) {
		index.blocks[l.hash] = number
		for _, tx := range l.block.Txs {
			index.txs[tx.Hash()] = append(index.txs[tx.Hash()], tx)
		}
	}
	n.current.Store(v)
}

// recentNumber returns the current view, and the number of the block of its window that has a hash.
func (n *Node) recentNumber(hash common.Hash) (v *view, number uint64, found bool) {
	n.index.RLock()
	defer n.index.RUnlock()
	number, found = n.index.blocks[hash]
	return n.view(), number, found
}

// recentTx returns the current view, and the newest transaction of its window that has a hash, or nil.
func (n *Node) recentTx(hash common.Hash) (*view, *Tx) {
	n.index.RLock()
	defer n.index.RUnlock()
	copies := n.index.txs[hash]
	if len(copies) == 0 {
		return n.view(), nil
	}
	return n.view(), slices.MaxFunc(copies, func(a, b *Tx) int { return cmp.Compare(a.Block.Number(), b.Block.Number()) })
}
