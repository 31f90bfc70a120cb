package node

import (
	"slices"
	"sort"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/list"
	"github.com/tatami/tatami/node/internal/trie"
)

// maxPoolBytes bounds the pool's memory, whatever the size of its transactions.
const maxPoolBytes = 512 << 20

// pool holds the transactions that wait for a block. Changing a copy leaves the
// original as it was; only the writer may add to one.
type pool struct {
	byHash         trie.Map[*Tx]
	bySender       trie.Map[[]*Tx] // each in order of nonce, and never empty
	authorizations authorizations
	ready          readyIndex          // as of the last sweep
	checked        *params.ChainConfig // the chain whose id and transaction types all of them are known to have
	size           int
	bytes          uint64
	arrivals       uint64
}

func addressKey(address common.Address) (key common.Hash) {
	copy(key[:], address[:])
	return key
}

func (tx *Tx) weight() uint64 {
	if tx.Sidecar == nil {
		return tx.Size()
	}
	return tx.Size() + tx.BlobGas() // a blob's gas is its size
}

func (p *pool) get(hash common.Hash) *Tx {
	if tx := p.byHash.Get(hash); tx != nil {
		return *tx
	}
	return nil
}

func (p *pool) from(sender common.Address) []*Tx {
	if queue := p.bySender.Get(addressKey(sender)); queue != nil {
		return *queue
	}
	return nil
}

// position is the index of the first transaction at or above nonce.
func position(queue []*Tx, nonce uint64) int {
	return sort.Search(len(queue), func(i int) bool { return queue[i].Nonce() >= nonce })
}

func (p *pool) at(sender common.Address, nonce uint64) *Tx {
	queue := p.from(sender)
	if i := position(queue, nonce); i < len(queue) && queue[i].Nonce() == nonce {
		return queue[i]
	}
	return nil
}

// add puts tx in the pool, in place of any with the same sender and nonce.
func (p *pool) add(tx *Tx) {
	if old := p.at(tx.From, tx.Nonce()); old != nil {
		p.remove(old)
	}
	queue := p.from(tx.From)
	if i := position(queue, tx.Nonce()); i == len(queue) {
		queue = list.Extend(queue, tx)
	} else {
		queue = slices.Concat(queue[:i], []*Tx{tx}, queue[i:])
	}
	p.bySender = p.bySender.Put(addressKey(tx.From), queue)
	p.byHash = p.byHash.Put(tx.Hash(), tx)
	if len(tx.SetCodeAuthorizations()) > 0 {
		p.authorizations.add(tx)
	}
	p.arrivals = max(p.arrivals, tx.arrival+1)
	p.size++
	p.bytes += tx.weight()
}

func (p *pool) remove(tx *Tx) {
	queue := p.from(tx.From)
	i := position(queue, tx.Nonce())
	p.cut(queue, i, i+1)
}

// cut removes queue[i:j], where queue is all of one sender's.
func (p *pool) cut(queue []*Tx, i, j int) {
	if i == j {
		return
	}
	for _, tx := range queue[i:j] {
		p.byHash = p.byHash.Delete(tx.Hash())
		p.authorizations.remove(tx)
		p.size--
		p.bytes -= tx.weight()
	}
	switch key := addressKey(queue[0].From); {
	case j-i == len(queue):
		p.bySender = p.bySender.Delete(key)
	case i == 0:
		p.bySender = p.bySender.Put(key, queue[j:])
	default:
		p.bySender = p.bySender.Put(key, slices.Concat(queue[:i], queue[j:]))
	}
}

// keepValid removes the transactions that no block under r could hold, such as those for another chain id, and
// returns why.
func (p *pool) keepValid(r *rules) (refused refusals) {
	if p.checked == r.chain {
		return nil
	}
	p.checked, refused = r.chain, refusals{}
	for tx := range p.byHash.Values {
		if err := r.checkForm((*tx).Transaction); err != nil {
			refused[*tx] = err
			p.remove(*tx)
		}
	}
	return refused
}

// Pool returns the transactions that can be mined, and those behind a gap in
// their sender's nonces. Each list is in order of sender and then nonce.
func (n *Node) Pool() (pending, queued []*Tx) {
	v := n.view()
	for ready, waiting := range v.pool.queues(v.state) {
		pending, queued = append(pending, ready...), append(queued, waiting...)
	}
	return pending, queued
}

// DropTransaction removes a transaction from the pool, and reports whether it was there.
func (n *Node) DropTransaction(hash common.Hash) (dropped bool, err error) {
	err = n.write(func(d *draft) error {
		tx := d.pool.get(hash)
		if dropped = tx != nil; dropped {
			d.pool.remove(tx)
		}
		return nil
	})
	return dropped && err == nil, err
}

// DropTransactionsFrom removes a sender's transactions from the pool.
func (n *Node) DropTransactionsFrom(sender common.Address) error {
	return n.write(func(d *draft) error {
		queue := d.pool.from(sender)
		d.pool.cut(queue, 0, len(queue))
		return nil
	})
}

// DropAllTransactions empties the pool.
func (n *Node) DropAllTransactions() error {
	return n.write(func(d *draft) error {
		d.pool = pool{}
		return nil
	})
}
