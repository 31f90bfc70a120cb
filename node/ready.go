package node

import (
	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// readyIndex holds the pooled transactions that no gap in their nonces keeps out of a block. With it, a send or a
// block costs the same however many other senders are waiting.
type readyIndex struct {
	bySender trie.Map[[]*Tx] // each in order of nonce, and never empty
	count    int

	// What the index was last brought up to date with.
	pooled trie.Map[[]*Tx]
	state  ledger.State
}

// smallPool is the most transactions for which looking at every sender is cheaper than comparing two states.
const smallPool = 16

// sweep removes the transactions whose nonces state has used, and brings the ready index up to date.
func (p *pool) sweep(state ledger.State) {
	if p.ready.pooled == p.bySender && p.ready.state == state {
		return
	}
	switch {
	case p.size <= smallPool || p.ready.pooled == trie.Map[[]*Tx]{}:
		p.ready = readyIndex{}
		for queue := range p.bySender.Values {
			p.sweepSender(state, (*queue)[0].From)
		}
	default:
		p.ready.pooled.Diff(p.bySender, func(was, is *[]*Tx) {
			if is == nil {
				is = was
			}
			p.sweepSender(state, (*is)[0].From)
		})
		for _, change := range p.ready.state.Diff(state) {
			if p.from(change.Address) != nil {
				p.sweepSender(state, change.Address)
			}
		}
	}
	if p.size == 0 {
		p.ready = readyIndex{} // or it would keep an old state in memory
	} else {
		p.ready.pooled, p.ready.state = p.bySender, state
	}
}

func (p *pool) sweepSender(state ledger.State, address common.Address) {
	sender, queue := state.Account(address), p.from(address)
	p.cut(queue, 0, position(queue, sender.Nonce))
	ready, _, _ := p.split(sender, sender.Nonce)
	p.ready.count += len(ready) - len(p.ready.from(address))
	if key := addressKey(address); len(ready) == 0 {
		p.ready.bySender = p.ready.bySender.Delete(key)
	} else {
		p.ready.bySender = p.ready.bySender.Put(key, ready)
	}
}

func (r *readyIndex) from(sender common.Address) []*Tx {
	if queue := r.bySender.Get(addressKey(sender)); queue != nil {
		return *queue
	}
	return nil
}

// ready returns the index of the pool's ready transactions. Every write sweeps the pool, so this is usually at hand.
func (m *chainState) ready() readyIndex {
	own := m.pool
	own.sweep(m.state)
	return own.ready
}
