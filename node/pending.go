package node

import (
	"context"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// pendingBlock is the last pending block that was built, and what from.
type pendingBlock struct {
	inputs pendingInputs
	block  *Block
}

type pendingInputs struct {
	parent *Block
	rules  *rules
	state  ledger.State
	plan   plan
	time   uint64
	txs    trie.Map[*Tx]
}

func (n *Node) pendingInputs(v *view, now int64) pendingInputs {
	return pendingInputs{v.head, v.rules, v.state, v.plan, n.nextTime(v, now), v.pool.byHash}
}

// pending returns the block that v would mine now.
func (n *Node) pending(ctx context.Context, v *view) (*Block, error) {
	now := wallTime()
	inputs := n.pendingInputs(v, now)
	if last := n.lastPending.Load(); last != nil && last.inputs == inputs {
		return last.block, nil
	}
	b, _, err := n.build(ctx, n.nextScene(v, now), v.candidates(n.config.Order))
	if err != nil {
		return nil, err
	}
	b.Pending = true
	n.lastPending.Store(&pendingBlock{inputs, b})
	return b, nil
}

// parentScene is wholeSceneAt for one who builds on the block, and so needs all of its header.
func (n *Node) parentScene(ctx context.Context, ref BlockRef) (scene, error) {
	v := n.view()
	if ref != Pending || v.pool.size == 0 {
		return n.wholeSceneAt(ctx, ref)
	}
	b, err := n.pending(ctx, v)
	if err != nil {
		return scene{}, err
	}
	return scene{header: b.Header, state: b.states.end.Overlay(), rules: v.rules, hash: v.chain.hash}, nil
}
