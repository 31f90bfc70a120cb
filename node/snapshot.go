package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// snapshot is a kept chain state, in a list that runs from newest to oldest.
type snapshot struct {
	chainState
	id       uint64
	earlier  int // how many snapshots are before it
	previous *snapshot
}

// count returns the length of the list that begins with s, which may be nil.
func (s *snapshot) count() int {
	if s == nil {
		return 0
	}
	return s.earlier + 1
}

// SnapshotInfo is the head block of a snapshot.
type SnapshotInfo struct {
	Number uint64
	Hash   common.Hash
}

// Snapshots lists the snapshots that can be reverted to, by id.
func (n *Node) Snapshots() map[uint64]SnapshotInfo {
	all := make(map[uint64]SnapshotInfo)
	for s := n.view().snapshots; s != nil; s = s.previous {
		all[s.id] = SnapshotInfo{s.head.Number(), s.head.Hash}
	}
	return all
}

// Snapshot keeps the chain, its state, clock, fees and pool for Revert. Ids
// count from 0 and never repeat.
func (n *Node) Snapshot() (id uint64, err error) {
	err = n.write(func(d *draft) error {
		id = d.nextSnapshot
		d.snapshots = &snapshot{d.chainState, id, d.snapshots.count(), d.snapshots}
		d.nextSnapshot++
		return nil
	})
	return id, err
}

// Revert returns to a snapshot, which uses it up along with all later ones. It
// reports false, and changes nothing, if there is no such snapshot.
func (n *Node) Revert(id uint64) (reverted bool, err error) {
	err = n.write(func(d *draft) error {
		reverted = false
		for s := d.snapshots; s != nil && s.id >= id; s = s.previous {
			if s.id == id {
				d.chainState, d.snapshots, reverted = s.chainState, s.previous, true
			}
		}
		return nil
	})
	return reverted && err == nil, err
}

// Rollback removes the newest blocks. Their transactions do not return to the pool.
func (n *Node) Rollback(depth uint64) error {
	return n.write(func(d *draft) error { return n.rollback(n.life, d, depth) })
}

func (n *Node) rollback(ctx context.Context, d *draft, depth uint64) error {
	if height := d.head.Number() - d.chain.first.Number(); depth > height {
		return invalid("depth must not exceed current chain height: current height %d, depth %d", height, depth)
	}
	if depth == 0 {
		return nil
	}
	firstRemoved, err := d.block(ctx, d.head.Number()-depth+1)
	if err != nil {
		return err
	}
	shorter, err := n.endingAt(ctx, d.chain, firstRemoved.Number()-1)
	if err != nil {
		return err
	}
	m := chainStateAt(shorter)
	d.chain, d.head, d.sealed, d.state, d.nextBlock.BaseFee = m.chain, m.head, m.sealed, m.state, firstRemoved.Header.BaseFee
	if err := d.keepSenders(); err != nil {
		return err
	}
	d.pool.sweep(d.state)
	// Undo the removed blocks' jumps in time, but not the passing of real time.
	slowest := min(d.clock.Offset, 0)
	d.clock.set(d.head.Header.Time, wallTime())
	d.clock.Offset = max(d.clock.Offset, slowest)
	return nil
}

// ReorgTx is a transaction for a block of a Reorg. It has Signed or Request.
type ReorgTx struct {
	Block   uint64 // counts from 0, for the first new block
	Signed  *types.Transaction
	Request *Request // as for Send
}

// Reorg replaces the newest blocks with as many new ones, which hold txs in the
// order given and nothing from the pool.
func (n *Node) Reorg(ctx context.Context, depth uint64, txs []ReorgTx) error {
	if slices.ContainsFunc(txs, func(tx ReorgTx) bool { return tx.Block >= depth }) {
		return invalid("a transaction's block must be below the depth of the reorg, %d", depth)
	}
	return n.writeFor(ctx, func(d *draft) error {
		if err := n.rollback(ctx, d, depth); err != nil {
			return err
		}
		waiting := d.pool
		for block := range depth {
			d.pool = pool{}
			for i, tx := range txs {
				if tx.Block == block {
					if err := n.admitToReorg(ctx, d, tx); err != nil {
						return fmt.Errorf("transaction %d: %w", i, err)
					}
				}
			}
			if err := n.mineAll(d); err != nil {
				return fmt.Errorf("block %d of the reorg: %w", block, err)
			}
		}
		d.pool = waiting
		d.pool.sweep(d.state)
		return nil
	})
}

func (n *Node) admitToReorg(ctx context.Context, d *draft, given ReorgTx) error {
	var tx *Tx
	var err error
	switch {
	case given.Signed != nil:
		tx, err = n.recover(d.rules, given.Signed)
	case given.Request != nil:
		r := *given.Request
		sidecar, malformed := d.rules.prepareTx(&r)
		if err = errors.Join(n.canSend(&d.view, r.From), malformed); err == nil {
			tx, err = n.complete(ctx, &d.view, r, sidecar)
		}
	default:
		err = invalid("it is neither signed nor a request")
	}
	if err != nil {
		return err
	}
	return n.admit(d, tx)
}

// mineAll mines one block, which must take the whole pool.
func (n *Node) mineAll(d *draft) error {
	_, refused, err := n.mine(d, wallTime(), OrderFIFO, false)
	for _, why := range refused {
		err = errors.Join(err, why)
	}
	if err == nil && d.pool.size > 0 {
		err = rejected("%d of its transactions do not fit in it, or leave a gap in their nonces", d.pool.size)
	}
	return err
}
