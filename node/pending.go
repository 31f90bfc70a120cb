package node

import (
	"context"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// lastBuilt keeps what was last built from the pool. It is built under a lock, so that many who ask at once run the pool
// once. The holder waits for nothing else, so the writer may take it too.
type lastBuilt[T any] struct {
	turn  chan struct{} // holds a token while locked
	value *T
}

func (l *lastBuilt[T]) lock(ctx context.Context) error {
	select {
	case l.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *lastBuilt[T]) unlock() { <-l.turn }

// pendingBlock is the last pending block that was built, and what from.
type pendingBlock struct {
	inputs pendingInputs
	block  *Block
}

type pendingInputs struct {
	parent    *Block
	rules     *rules
	state     ledger.State
	nextBlock nextBlock
	time      uint64
	txs       trie.Map[*Tx]
}

func (n *Node) pendingInputs(v *view, now int64) pendingInputs {
	return pendingInputs{v.head, v.rules, v.state, v.nextBlock, n.nextTime(v, now), v.pool.byHash}
}

// pending returns the block that v would mine now.
func (n *Node) pending(ctx context.Context, v *view) (b *Block, err error) {
	err = n.fetching(ctx, func() (err error) {
		b, err = n.tryPending(ctx, v)
		return err
	})
	return b, err
}

func (n *Node) tryPending(ctx context.Context, v *view) (*Block, error) {
	if err := n.lastPending.lock(ctx); err != nil {
		return nil, err
	}
	defer n.lastPending.unlock()
	now := wallTime()
	inputs := n.pendingInputs(v, now)
	if last := n.lastPending.value; last != nil && last.inputs == inputs {
		return last.block, nil
	}
	b, _, err := n.build(ctx, n.nextEnv(v, now), v.candidates(n.config.Order))
	if err != nil {
		return nil, err
	}
	b.Pending = true
	n.lastPending.value = &pendingBlock{inputs, b}
	return b, nil
}

// parentEnv is wholeEnvAt for a caller that builds on the block, and so needs all of its header.
func (n *Node) parentEnv(ctx context.Context, ref BlockRef) (blockEnv, error) {
	v := n.view()
	if ref != Pending || v.pool.size == 0 {
		return n.wholeEnvAt(ctx, ref)
	}
	b, err := n.pending(ctx, v)
	if err != nil {
		return blockEnv{}, err
	}
	return n.waiting(ctx, v.chain.env(b.Header, b.states.end, v.rules)), nil
}
