package node

import (
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// moment is all that a snapshot restores and a state file holds.
type moment struct {
	chain  chain
	head   *Block
	sealed ledger.State // the state that head left
	state  ledger.State // sealed, with the cheats made since
	clock  clock
	plan   plan
	pool   pool
}

// plan is what the next block's header will say.
type plan struct {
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
	automine        bool
	interval        time.Duration
	intervalOptions Options // of whoever asked for interval mining
	impersonated    []common.Address
	autoImpersonate bool
	minGasPrice     *big.Int
	instance        common.Hash
	snapshots       *snapshot // the newest one
	nextSnapshot    uint64
}

// view is the whole node at one instant. It never changes once published.
type view struct {
	moment
	settings
	replaced chan struct{} // closed when a newer view is published
}

// draft is the writer's copy of the view.
type draft struct {
	view
	arrived      []*Tx            // entered the pool
	continued    bool             // a later part of a bulk mine
	refused      refusals         // left the pool, as they could not run
	earlierPools [2]trie.Map[*Tx] // before the change, and between the change and automine
}

func (n *Node) view() *view { return n.current.Load() }

// write makes one change, whole or not at all.
func (n *Node) write(change func(*draft) error) error {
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
	d.earlierPools = [2]trie.Map[*Tx]{before.pool.byHash, d.pool.byHash}
	d.refuse(d.pool.keepValid(d.rules))
	if err := n.automine(d); err != nil {
		return err
	}
	after := &view{d.moment, d.settings, make(chan struct{})}
	after.chain = after.chain.pruned(n.retention)
	delta := deltaOf(before.chain, after.chain)
	if n.store != nil {
		if err := n.store.save(before, after, delta); err != nil {
			return err
		}
	}
	n.publish(after, delta)
	n.feed.send(d, delta)
	close(before.replaced)
	return nil
}

// delta is the way from one chain to another: old's blocks from number cut on
// are removed, and new's from number from on are added.
type delta struct {
	old, new       chain
	cut, from      uint64
	removed, added []*Block // those of them that hold transactions
}

func deltaOf(before, after chain) delta {
	shared := before.shared(after)
	d := delta{old: before, new: after, cut: before.first + shared, from: after.first + shared}
	d.removed = before.busy.Slice(before.busyIndex(d.cut))
	d.added = after.busy.Slice(after.busyIndex(d.from))
	return d
}

func (d delta) rewinds() bool { return d.cut < d.old.end() }
func (d delta) extends() bool { return d.from < d.new.end() }

// minedCopies are the transactions on the chain that have one hash. There is more than one only after a cheat has
// wound a nonce back.
type minedCopies struct {
	newest  *Tx
	earlier *minedCopies
}

// publish makes v the current view, and the look-ups by hash agree with it.
func (n *Node) publish(v *view, d delta) {
	n.index.Lock()
	defer n.index.Unlock()
	for number := d.cut; number < d.old.end(); number++ {
		delete(n.index.blocks, d.old.hash(number))
	}
	for _, b := range d.removed {
		for _, tx := range b.Txs {
			if copies := n.index.txs[tx.Hash()]; copies.earlier != nil {
				n.index.txs[tx.Hash()] = *copies.earlier
			} else {
				delete(n.index.txs, tx.Hash())
			}
		}
	}
	for number := d.from; number < d.new.end(); number++ {
		n.index.blocks[d.new.hash(number)] = number
	}
	for _, b := range d.added {
		for _, tx := range b.Txs {
			copies := minedCopies{newest: tx}
			if earlier, again := n.index.txs[tx.Hash()]; again {
				copies.earlier = new(earlier)
			}
			n.index.txs[tx.Hash()] = copies
		}
	}
	n.current.Store(v)
}
