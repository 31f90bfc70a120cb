package node

import (
	"context"
	"errors"
	"fmt"
)

// Head returns the newest block.
func (n *Node) Head() *Block { return n.view().head }

// firstWithTxs is the first of v's blocks whose transactions and logs readers find.
func (n *Node) firstWithTxs(v *view) uint64 {
	kept := uint64(n.config.TransactionBlockKeeper)
	if kept == 0 || n.options.AllTransactions {
		return 0
	}
	return v.chain.end() - min(kept, v.chain.end())
}

func (m *chainState) block(ctx context.Context, number uint64) (*Block, error) {
	if number == m.head.Number() {
		return m.head, nil
	}
	if m.chain.isBeforePin(number) {
		return m.chain.remoteBlock(ctx, number)
	}
	return m.chain.block(ctx, number)
}

// Block returns a block, or nil if there is no such block.
func (n *Node) Block(ctx context.Context, ref BlockRef) (*Block, error) {
	if ref == Pending {
		return n.pending(ctx, n.view())
	}
	_, b, err := n.find(ctx, ref)
	if errors.Is(err, ErrUnknownBlock) {
		return nil, nil
	}
	return b, err
}

// find returns a mined block as readers see it, and a view that has it. Pending gives the head.
func (n *Node) find(ctx context.Context, ref BlockRef) (*view, *Block, error) {
	v, number, err := n.locate(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	b, err := v.block(ctx, number)
	if err == nil && number < n.firstWithTxs(v) {
		bare := *b
		b, bare.Txs = &bare, nil
	}
	return v, b, err
}

// locate is find for a caller that needs only the block's number.
func (n *Node) locate(ctx context.Context, ref BlockRef) (*view, uint64, error) {
	v, number, err := n.resolve(ctx, n.view(), ref)
	if err == nil && !v.chain.has(number) && !v.chain.isBeforePin(number) {
		err = v.unknownBlock(ref)
	}
	return v, number, err
}

// resolve returns the number that ref has in v, which may be past the head. A hash is looked up in the current view,
// which resolve then returns in place of v.
func (n *Node) resolve(ctx context.Context, v *view, ref BlockRef) (_ *view, number uint64, err error) {
	if ref.kind != byHash {
		return v, n.numberOf(v, ref), nil
	}
	v, number, found := n.recentNumber(ref.hash)
	if !found {
		number, found, err = v.chain.archived.NumberOf(ctx, ref.hash)
	}
	if err == nil && !found && v.chain.origin != nil {
		defer pauseTimeout(ctx)()
		number, found, err = v.chain.origin.NumberOf(ctx, ref.hash)
		err = providerError(err)
	}
	if err == nil && !found {
		err = v.unknownBlock(ref)
	}
	return v, number, err
}

func (v *view) unknownBlock(ref BlockRef) error {
	return fmt.Errorf("%w: %v; the head is %d", ErrUnknownBlock, ref, v.head.Number())
}

// numberOf resolves any reference but one by hash.
func (n *Node) numberOf(v *view, ref BlockRef) uint64 {
	head, epoch := v.head.Number(), n.config.SlotsInEpoch
	if n.options.InstantFinality {
		epoch = 0
	}
	earliest := v.chain.first.Number()
	if v.chain.origin != nil {
		earliest = 0
	}
	switch ref {
	case Latest, Pending:
		return head
	case Earliest:
		return earliest
	case Safe:
		return head - min(epoch, head-earliest)
	case Finalized:
		return head - min(2*epoch, head-earliest)
	default:
		return ref.number
	}
}
