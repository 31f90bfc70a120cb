package node

import (
	"cmp"

	"github.com/ethereum/go-ethereum/core/types"
)

// recover finds a signed transaction's sender and checks its blobs.
func (r *rules) recover(signed *types.Transaction) (*Tx, error) {
	if err := cmp.Or(r.checkForm(signed), checkAmounts(signed)); err != nil {
		return nil, err
	}
	from, err := types.Sender(r.signer, signed)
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
