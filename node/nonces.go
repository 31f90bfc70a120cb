package node

import (
	"iter"
	"sort"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/trie"
)

// delegating is a pooled transaction with EIP-7702 authorizations. Each of those takes a nonce of its signer's, as a
// transaction does.
type delegating struct {
	tx      *Tx
	signers []common.Address // of each authorization; zero for one that no block would apply
}

func delegatingOf(tx *Tx) delegating {
	list := tx.SetCodeAuthorizations()
	signers := make([]common.Address, len(list))
	for i, authorization := range list {
		if authorization.ChainID.IsZero() || authorization.ChainID.CmpBig(tx.ChainId()) == 0 {
			signers[i], _ = authorization.Authority() // a block skips one with a bad signature
		}
	}
	return delegating{tx, signers}
}

// authorizations holds the pool's delegating transactions, by their hash.
type authorizations struct {
	all      trie.Map[delegating]
	bySigner trie.Map[trie.Map[delegating]]
}

func (a *authorizations) signedBy(signer common.Address) trie.Map[delegating] {
	if signed := a.bySigner.Get(addressKey(signer)); signed != nil {
		return *signed
	}
	return trie.Map[delegating]{}
}

func (a *authorizations) add(tx *Tx) {
	d := delegatingOf(tx)
	a.all = a.all.Put(tx.Hash(), d)
	for _, signer := range d.signers {
		a.bySigner = a.bySigner.Put(addressKey(signer), a.signedBy(signer).Put(tx.Hash(), d))
	}
}

func (a *authorizations) remove(tx *Tx) {
	d := a.all.Get(tx.Hash())
	if d == nil {
		return
	}
	a.all = a.all.Delete(tx.Hash())
	for _, signer := range d.signers {
		if rest := a.signedBy(signer).Delete(tx.Hash()); rest == (trie.Map[delegating]{}) {
			a.bySigner = a.bySigner.Delete(addressKey(signer))
		} else {
			a.bySigner = a.bySigner.Put(addressKey(signer), rest)
		}
	}
}

// after returns the nonce that the authorizations leave to an account that has nonce before them.
func (d *delegating) after(account ledger.Account, nonce uint64) uint64 {
	_, delegated := types.ParseDelegation(account.Code())
	if d == nil || account.Address == (common.Address{}) || account.Code() != nil && !delegated {
		return nonce
	}
	for i, authorization := range d.tx.SetCodeAuthorizations() {
		if d.signers[i] == account.Address && authorization.Nonce == nonce {
			nonce++
		}
	}
	return nonce
}

// split parts a sender's pooled transactions into those that can run one after another from nonce on, and the rest,
// which wait behind a gap. It also returns the nonce that follows the ready ones.
func (p *pool) split(sender ledger.Account, nonce uint64) (ready, waiting []*Tx, next uint64) {
	queue := p.from(sender.Address)
	queue, next = queue[position(queue, nonce):], nonce
	end := 0
	for end < len(queue) && queue[end].Nonce() == next {
		run := queue[end:]
		end += sort.Search(len(run), func(i int) bool { return run[i].Nonce() != next+uint64(i) })
		last := queue[end-1]
		next = p.authorizations.all.Get(last.Hash()).after(sender, last.Nonce()+1)
	}
	return queue[:end], queue[end:], next
}

// queues yields each sender's ready and waiting transactions.
func (p *pool) queues(state ledger.State) iter.Seq2[[]*Tx, []*Tx] {
	return func(yield func(ready, waiting []*Tx) bool) {
		for queue := range p.bySender.Values {
			sender := state.Account((*queue)[0].From)
			if ready, waiting, _ := p.split(sender, sender.Nonce); !yield(ready, waiting) {
				return
			}
		}
	}
}

// nextNonce is the first nonce of an account that neither the chain nor the pool's ready transactions take.
func (m *chainState) nextNonce(address common.Address) uint64 {
	account := m.state.Account(address)
	for nonce := account.Nonce; ; {
		_, _, own := m.pool.split(account, nonce)
		nonce = own
		for sponsored := range m.pool.authorizations.signedBy(address).Values {
			if after := sponsored.after(account, nonce); after > nonce && m.isReady(sponsored.tx) {
				nonce = after
			}
		}
		if nonce == own {
			return nonce
		}
	}
}

func (m *chainState) isReady(tx *Tx) bool {
	sender := m.state.Account(tx.From)
	_, _, next := m.pool.split(sender, sender.Nonce)
	return tx.Nonce() < next
}
