package node

import (
	"context"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// chainState is all that a snapshot restores and a state file holds.
type chainState struct {
	chain     chain
	head      *Block
	sealed    ledger.State // the state that head left
	state     ledger.State // sealed, with the cheats made since
	clock     clock
	nextBlock nextBlock
	pool      pool
}

// chainStateAt returns the chain state at a chain's last block, with no cheats, clock, next block or pool.
func chainStateAt(c chain) chainState {
	sealed := c.statesAt(c.end() - 1).end
	return chainState{chain: c, head: c.window.block(c.end() - 1), sealed: sealed, state: sealed}
}

// add makes a block that has just been sealed the head.
func (m *chainState) add(b *Block) {
	m.sealed, m.state = b.states.end, b.states.end
	m.chain, m.head = m.chain.with(b), b
}

// nextBlock is what the next block's header will say.
type nextBlock struct {
	BaseFee    *big.Int       `json:"baseFee"`
	GasLimit   uint64         `json:"gasLimit"`
	Coinbase   common.Address `json:"coinbase"`
	PrevRandao *common.Hash   `json:"prevRandao,omitempty"` // nil: derived from the parent
}

// settings are how the node treats its chain. A revert leaves them alone.
type settings struct {
	rules           *rules
	firstChainID    uint64 // before any SetChainID
	flags           startFlags
	fork            *Fork // the way to the origin; never nil
	automine        bool
	interval        time.Duration
	intervalOptions Options // of whoever asked for interval mining
	impersonated    impersonated
	autoImpersonate bool
	minGasPrice     *big.Int
	instance        common.Hash
	snapshots       *snapshot // the newest one
	lastRewind      *rewinding
	nextSnapshot    uint64
}

// view is the whole node at one instant. It never changes once published.
type view struct {
	chainState
	settings
	revision uint64        // counts the views published before it
	replaced chan struct{} // closed when a newer view is published
	cold     *coldTxs      // nil in a published view
}

// draft is the writer's copy of the view.
type draft struct {
	view
	arrived      []*Tx            // entered the pool
	continued    bool             // a later part of a bulk mine
	refused      refusals         // left the pool, as they could not run
	earlierPools [2]trie.Map[*Tx] // before the change, and between the change and automine
}

func (n *Node) view() *view {
	if n.frozen != nil {
		return n.frozen
	}
	return n.current.Load()
}

// write makes one change, whole or not at all. On a fork it may call change again, with a new draft.
func (n *Node) write(change func(*draft) error) error { return n.writeFor(n.life, change) }

// writeFor is write for a request, which stops waiting for a fork's provider when ctx ends.
func (n *Node) writeFor(ctx context.Context, change func(*draft) error) error {
	return n.fetching(ctx, func() error { return n.tryWrite(change) })
}

// tryWrite is one attempt of write, which may fail with a miss.
func (n *Node) tryWrite(change func(*draft) error) error {
	n.writer.Lock()
	defer n.writer.Unlock()
	return n.writeLocked(change)
}

func (n *Node) writeLocked(change func(*draft) error) error {
	if n.life.Err() != nil {
		return ErrClosed
	}
	before := n.view()
	d := &draft{view: *before}
	if err := change(d); err != nil {
		return err
	}
	d.cold = nil // automine promises a receipt, so it waits for whatever it needs
	d.earlierPools = [2]trie.Map[*Tx]{before.pool.byHash, d.pool.byHash}
	d.refuse(d.pool.keepValid(d.rules))
	if err := n.automine(d); err != nil {
		return err
	}
	delta, err := deltaOf(&before.chain, before.chain.end(), &d.chain)
	if err != nil {
		return err
	}
	after := &view{chainState: d.chainState, settings: d.settings, revision: before.revision + 1, replaced: make(chan struct{})}
	if after.chain, err = n.trimmed(d.chain.pruned(n.retention)); err != nil {
		return err
	}
	if n.store != nil {
		if err := n.store.save(before, after); err != nil {
			return err
		}
	}
	if delta.rewinds() {
		after.lastRewind = &rewinding{cut: delta.cut}
		before.lastRewind.next.Store(after.lastRewind)
	}
	n.publish(&before.chain.window, after)
	n.feed.send(d, delta)
	close(before.replaced)
	if n.shouldArchive(&after.chain) {
		notify(n.archiver.wake)
	}
	return nil
}

// notify wakes the goroutine that waits on a channel with room for one, and never blocks.
func notify(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// delta is the way from one chain to another: old's blocks from number cut up to oldEnd are removed, and new's from
// number from on are added.
type delta struct {
	old, new          *chain
	cut, oldEnd, from uint64
}

func deltaOf(before *chain, end uint64, after *chain) (delta, error) {
	shared, err := before.sharedWith(after, end)
	return delta{before, after, before.first.Number() + shared, end, after.first.Number() + shared}, err
}

func (d delta) rewinds() bool { return d.cut < d.oldEnd }
