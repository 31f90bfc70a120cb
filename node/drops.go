package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

var errRemoved = errors.New("it was removed on request, by a drop, revert, reset or load")

// refuse notes why transactions have left the pool.
func (d *draft) refuse(refused refusals) {
	if d.refused == nil {
		d.refused = refused
	} else {
		maps.Copy(d.refused, refused)
	}
}

// drops returns an event for each transaction that was in the pool at some stage of this write, and is now neither
// there nor in the blocks from number from on. It compares the pools, so no way of losing a transaction can go unreported.
func (d *draft) drops(from uint64) (events []Event) {
	gone := make(map[common.Hash]*Tx)
	for _, earlier := range d.earlierPools {
		earlier.Diff(d.pool.byHash, func(was, is **Tx) {
			if is == nil {
				gone[(*was).Hash()] = *was
			}
		})
	}
	for w, i := &d.chain.window, d.chain.window.withTxsIndex(from); len(gone) > 0 && i < w.withTxs.Len(); i++ {
		for _, tx := range w.withTxs.At(i).Txs {
			delete(gone, tx.Hash())
		}
	}
	for _, tx := range gone {
		events = append(events, Event{Dropped: tx, Reason: d.whyDropped(tx)})
	}
	slices.SortFunc(events, func(a, b Event) int { return cmp.Compare(a.Dropped.arrival, b.Dropped.arrival) })
	return events
}

func (d *draft) whyDropped(tx *Tx) error {
	if why := d.refused[tx]; why != nil {
		return why
	}
	for _, other := range d.arrived {
		if other != tx && other.From == tx.From && other.Nonce() == tx.Nonce() {
			return fmt.Errorf("it was replaced by %s", other.Hash())
		}
	}
	if next := d.state.Account(tx.From).Nonce; next > tx.Nonce() {
		return fmt.Errorf("its nonce is %d, and its sender's is now %d", tx.Nonce(), next)
	}
	return errRemoved
}
