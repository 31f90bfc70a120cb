package node

import (
	"cmp"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node/internal/resign"
)

// recover finds a signed transaction's sender and checks its blobs.
func (n *Node) recover(r *rules, signed *types.Transaction) (*Tx, error) {
	if err := cmp.Or(r.checkForm(signed), checkAmounts(signed)); err != nil {
		return nil, err
	}
	from, err := n.sender(r.signer, signed)
	if err != nil {
		return nil, rejected("invalid signature: %w", err)
	}
	tx := &Tx{Transaction: signed, From: from, Sidecar: signed.BlobTxSidecar()}
	if tx.Sidecar == nil {
		return tx, nil
	}
	tx.Transaction = signed.WithoutBlobTxSidecar()
	return tx, checkSidecar(tx.Sidecar, tx.BlobHashes())
}

// sender is [types.Sender], but quicker for a dev account that has sent before.
func (n *Node) sender(signer types.Signer, tx *types.Transaction) (from common.Address, err error) {
	from, found := n.senders.Sender(signer, tx)
	if !found {
		from, err = types.Sender(signer, tx)
	}
	if key := n.keys[from]; key != nil && resign.Pays {
		n.senders.Add(from, key)
	}
	return from, err
}
