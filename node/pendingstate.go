package node

import (
	"container/heap"
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// pendingState is where filling the pending block ended. When transactions arrive that the miner would take last,
// filling goes on from there, so a send or an estimate does not run the whole pool again.
type pendingState struct {
	inputs   pendingInputs
	ready    readyIndex
	state    ledger.State
	gas      core.GasPool
	space    blockSpace
	readTime bool // a transaction read the block's timestamp, so the state holds for inputs.time alone

	included trie.Map[int] // for each sender, how many of its ready transactions
	last     *Tx           // that the miner tried, if it was included
	worst    *Tx           // of all that it tried, the one that sorts last
}

// pendingEnv is the environment after the pending block's transactions. Its header has none of their totals or roots.
// On a fork it may fail with a miss.
func (n *Node) pendingEnv(ctx context.Context, v *view) (blockEnv, error) {
	now := wallTime()
	s, ready := n.nextEnv(v, now), v.ready()
	if ready.count == 0 {
		return s, nil
	}
	if err := n.lastPendingState.lock(ctx); err != nil {
		return blockEnv{}, err
	}
	defer n.lastPendingState.unlock()
	inputs, from := n.pendingInputs(v, now), n.lastPendingState.value
	c := from.continuation(inputs, ready, n.config.Order)
	if c == nil {
		from = &pendingState{state: v.state, gas: *core.NewGasPool(s.header.GasLimit), space: n.emptySpace(v.rules)}
		c = v.candidates(n.config.Order)
	}
	next := *from
	next.inputs, next.ready = inputs, ready
	if err := n.extend(ctx, &next, s, c); err != nil {
		return blockEnv{}, err
	}
	if !v.cold.any() {
		n.lastPendingState.value = &next
	}
	s.state = s.state.WithTop(next.state)
	return s, nil
}

// continuation returns the transactions with which filling can go on from p, to the same end as if it began again. It
// is nil if it must begin again.
func (p *pendingState) continuation(now pendingInputs, ready readyIndex, order Order) *candidates {
	if p == nil {
		return nil
	}
	then := p.inputs
	if then.txs = now.txs; !p.readTime {
		then.time = now.time
	}
	if then != now {
		return nil
	}
	c, holds := &candidates{order: order}, true
	p.inputs.txs.Diff(now.txs, func(was, _ **Tx) { holds = holds && was == nil })
	p.ready.bySender.Diff(ready.bySender, func(_, queue *[]*Tx) {
		if !holds || queue == nil {
			holds = false
			return
		}
		sender := (*queue)[0].From
		before, done := p.ready.from(sender), p.includedFrom(sender)
		switch {
		// A transaction can come between two others, in the place of a nonce that an authorization was to take.
		case len(*queue) < len(before) || len(before) > 0 && (*queue)[len(before)-1] != before[len(before)-1]:
			holds = false
		case done < len(before) || done == len(*queue): // the sender's next one was passed over, or there is none
		case p.worst == nil || order.before(p.worst, (*queue)[done]) || done > 0 && (*queue)[done-1] == p.last:
			c.queues = append(c.queues, (*queue)[done:])
		default:
			holds = false
		}
	})
	if !holds {
		return nil
	}
	heap.Init(c)
	return c
}

func (p *pendingState) includedFrom(sender common.Address) int {
	if count := p.included.Get(addressKey(sender)); count != nil {
		return *count
	}
	return 0
}

// extend runs c's transactions after those that p has, in the block of s.
func (n *Node) extend(ctx context.Context, p *pendingState, s blockEnv, c *candidates) error {
	if c.Len() == 0 {
		return nil
	}
	s.state, s.readTime = s.state.WithTop(p.state), &p.readTime
	r := n.begin(s, nil)
	defer r.release()
	r.gas, r.console.Discard = &p.gas, true
	_, err := n.fillBlock(ctx, r, c, &p.space, func(tx *Tx, included bool) {
		if p.worst == nil || c.order.before(p.worst, tx) {
			p.worst = tx
		}
		if p.last = nil; included {
			p.last, p.included = tx, p.included.Put(addressKey(tx.From), p.includedFrom(tx.From)+1)
		}
	})
	if err == nil {
		p.state = r.session.Seal(r.rules.Rules).Top()
	}
	return err
}
