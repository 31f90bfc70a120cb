package node

import (
	"cmp"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/trie"
)

// impersonated is the set of impersonated accounts. Changing a copy leaves the original as it was.
type impersonated struct {
	accounts trie.Map[impersonatedAccount]
	next     uint64 // above the Order of every account
}

type impersonatedAccount struct {
	Address common.Address
	Order   uint64 // accounts are listed in the order in which they were added
}

func (s *impersonated) has(address common.Address) bool {
	return s.accounts.Get(addressKey(address)) != nil
}

func (s *impersonated) add(addresses ...common.Address) {
	for _, address := range addresses {
		if !s.has(address) {
			s.put(impersonatedAccount{address, s.next})
		}
	}
}

func (s *impersonated) put(a impersonatedAccount) {
	s.accounts, s.next = s.accounts.Put(addressKey(a.Address), a), max(s.next, a.Order+1)
}

func (s *impersonated) list() (addresses []common.Address) {
	byOrder := func(a, b *impersonatedAccount) int { return cmp.Compare(a.Order, b.Order) }
	for _, a := range slices.SortedFunc(s.accounts.Values, byOrder) {
		addresses = append(addresses, a.Address)
	}
	return addresses
}

// Impersonate lets Send send from an address without its key.
func (n *Node) Impersonate(address common.Address) error {
	return n.set(func(d *draft) { d.impersonated.add(address) })
}

// StopImpersonating undoes Impersonate.
func (n *Node) StopImpersonating(address common.Address) error {
	return n.set(func(d *draft) { d.impersonated.accounts = d.impersonated.accounts.Delete(addressKey(address)) })
}

// Impersonating reports whether Send takes the address for an impersonated one.
func (n *Node) Impersonating(address common.Address) bool { return n.view().impersonates(address) }

func (s *settings) impersonates(address common.Address) bool {
	return s.autoImpersonate || s.impersonated.has(address)
}

// SetAutoImpersonate lets Send send from every address, or stops that.
func (n *Node) SetAutoImpersonate(on bool) error {
	return n.set(func(d *draft) { d.autoImpersonate = on })
}
