package node

import (
	"fmt"

	"github.com/ethereum/go-ethereum/common"
)

// A store or state file holds a fork's own state and blocks. Its first block is the pinned one, and says which chain
// that is of. The way to that chain is never saved, as a URL may hold a key: the node that opens it must have its own.

// describe says what kind of chain begins with b.
func (b *Block) describe() string {
	switch {
	case b.fork == nil:
		return "a chain that is not a fork"
	case b.fork.Transaction != common.Hash{}:
		return fmt.Sprintf("a fork of chain %d at transaction %s", b.fork.ChainID, b.fork.Transaction)
	default:
		return fmt.Sprintf("a fork of chain %d at block %d", b.fork.ChainID, b.Number())
	}
}

// checkSavedStart refuses to start on a saved chain that is not what the Config asks for. The flags that it was saved
// under always fit it, as a reset may have moved it since.
func (n *Node) checkSavedStart(first *Block, saved startFlags) error {
	f := n.config.Fork
	switch {
	case !f.active() || f.start() == saved.Fork:
		return nil
	case first.fork == nil:
		return invalid("it holds %s, which conflicts with fork-url", first.describe())
	case f.Block != nil && *f.Block >= 0 && uint64(*f.Block) != first.Number(),
		f.Transaction != common.Hash{} && f.Transaction != first.fork.Transaction:
		return invalid("it holds %s, which conflicts with a fork at %s", first.describe(), f.start())
	}
	return nil
}

// attachOrigin gives a chain that has been read back its origin, if it is a fork. present is the view that it will
// replace.
func (n *Node) attachOrigin(c *chain, present *view) (err error) {
	saved := c.first.fork
	if saved == nil {
		return nil
	}
	if o := present.chain.origin; o != nil && present.chain.first.Hash == c.first.Hash && *present.chain.first.fork == *saved {
		c.origin = o
		return nil
	}
	if !present.fork.active() {
		return invalid("it holds %s, so the node must be given that chain with --fork-url", c.first.describe())
	}
	f := present.fork.clone()
	if f.Block, f.Transaction, f.ChainID = nil, saved.Transaction, saved.ChainID; saved.Transaction == (common.Hash{}) {
		f.Block = new(int64(c.first.Number()))
	}
	if c.origin, err = n.openOrigin(n.life, f, c.first.Hash); err != nil {
		return fmt.Errorf("it holds %s: %w", c.first.describe(), err)
	}
	return nil
}

// startFork replaces the plain genesis in v with the start of the Config's fork, if it has one.
func (n *Node) startFork(v *view) error {
	if !v.fork.active() {
		return nil
	}
	o, err := n.openOrigin(n.life, v.fork, common.Hash{})
	if err != nil {
		return err
	}
	v.rules = newRules(n.firstRules(o))
	v.firstChainID = v.rules.ChainID
	v.chainState, err = n.firstChainState(n.life, o, v.rules)
	return err
}

// layOnFork loads a state of anvil's into a fork. Its accounts and slots are laid on top, as cheats are.
func (s *anvilState) layOnFork(v *view) error {
	accounts, err := accountsOf(s.Accounts)
	if err != nil {
		return damaged(err)
	}
	state := v.chain.over(v.state)
	for _, a := range accounts {
		a.Nonce = max(a.Nonce, v.state.Account(a.Address).Nonce)
		state = state.With(a, s.Accounts[a.Address].Storage, false)
	}
	v.state = state.Top()
	return nil
}
