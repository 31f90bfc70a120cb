package node

import (
	"context"
	"errors"

	"github.com/tatami/tatami/node/internal/ledger"
)

// Options change how the node treats the requests of one caller. The zero value behaves as anvil does.
type Options struct {
	// RisingTime puts each block at least a second after its parent, and the clock runs on from there. A next
	// timestamp that equals the last block's is refused.
	RisingTime bool
	// RefuseWaiting refuses, under automine, a transaction that would wait behind a gap in its sender's nonces.
	RefuseWaiting bool
	// PoolUnderpriced admits, while automine is off, a transaction whose fee cap is under the base fee.
	PoolUnderpriced bool
	// SeparateMining has SetAutomine and SetIntervalMining each change only their own setting. Transactions that
	// waited for automine to be turned on are mined with the next send.
	SeparateMining bool
	// InstantFinality makes the head the Safe and the Finalized block.
	InstantFinality bool
	// FullReset has Reset also return the mining mode and impersonation to the Config's.
	FullReset bool
	// AllTransactions finds the transactions and logs that Config.TransactionBlockKeeper hides, as an index must.
	AllTransactions bool
	// FundCalls answers a call or an estimate from an account that cannot pay for it, as if it could.
	FundCalls bool
	// CheatsAtOldBlocks has reads and calls at an old block see the cheats that were applied while it was the head.
	CheatsAtOldBlocks bool
}

// With returns a handle on the same chain whose methods follow options. Closing any handle closes them all.
func (n *Node) With(options Options) *Node { return &Node{shared: n.shared, options: options} }

// stateForReads returns the state that reads and calls see at one of c's blocks below the head.
func (n *Node) stateForReads(ctx context.Context, c *chain, number uint64) (ledger.Overlay, error) {
	// The cheats that followed a block are in the state that the next one started from. A repeat follows none.
	next := number + 1
	if !n.options.CheatsAtOldBlocks || n.checkStateKept(c, number) != nil || c.window.has(next) && c.window.link(next).repeats() {
		return n.stateAfter(ctx, c, number)
	}
	b, err := c.block(ctx, next)
	if err != nil {
		return ledger.Overlay{}, err
	}
	state, err := n.stateBefore(ctx, c, b)
	if errors.Is(err, ErrPruned) { // the next block has no record of its start
		return n.stateAfter(ctx, c, number)
	}
	return state, err
}
