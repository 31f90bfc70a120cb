package ledger

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/types"
)

// unknownRoot stands for the root of storage that lies in several layers. The StateDB gives the empty root only to an
// account that is new or was destroyed, which is how layerWriter tells those from the others.
var unknownRoot = common.Hash{1}

// layerWriter is accountWriter for a layered state.
type layerWriter struct {
	state.Trie
	backend *backend
}

func (w layerWriter) UpdateAccount(address common.Address, account *types.StateAccount, _ int) error {
	b := w.backend
	before, written := b.fetched[address], b.slots[address]
	a := Account{Address: address, Nonce: account.Nonce, Balance: *account.Balance}
	if before != nil && before.CodeHash() == common.Hash(account.CodeHash) {
		a.code = before.code
	} else {
		a.SetCode(b.db.GetCode(address))
	}
	if written == nil {
		written = &slotWriter{fresh: account.Root == types.EmptyRootHash}
	}
	var more marks
	if a.code != nil && b.createdHere(address) {
		more = ownStorage
	}
	b.next.put(a, written.slots, written.fresh && before != nil, more)
	return nil
}

func (w layerWriter) UpdateContractCode(common.Address, common.Hash, []byte) error { return nil }

func (w layerWriter) DeleteAccount(address common.Address) error {
	if w.backend.fetched[address] != nil { // else it never was, and there is nothing to hide
		w.backend.next.put(Account{Address: address}, nil, true, 0)
	}
	return nil
}

func (w layerWriter) Hash() common.Hash { return w.backend.next.top.Root() }

// slotWriter is storageWriter for a layered state.
type slotWriter struct {
	state.Trie
	slots map[common.Hash]common.Hash
	fresh bool // the account is new, or was destroyed and made again
}

func (w *slotWriter) UpdateStorage(_ common.Address, key, value []byte) error {
	w.slots[common.Hash(key)] = common.BytesToHash(value)
	return nil
}

func (w *slotWriter) DeleteStorage(address common.Address, key []byte) error {
	return w.UpdateStorage(address, key, nil)
}

func (w *slotWriter) Hash() common.Hash { return unknownRoot }
