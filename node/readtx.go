package node

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"

	"github.com/tatami/tatami/node/internal/archive"
)

// Transaction returns a mined or pooled transaction, or nil if there is none.
func (n *Node) Transaction(ctx context.Context, hash common.Hash) (*Tx, error) {
	_, tx, err := n.findTx(ctx, hash)
	return tx, err
}

func (n *Node) findTx(ctx context.Context, hash common.Hash) (v *view, tx *Tx, err error) {
	v, tx = n.recentTx(hash)
	// A cheat can wind a nonce back, so a mined transaction may be pooled again.
	if pooled := v.pool.get(hash); pooled != nil {
		return v, pooled, nil
	}
	if tx == nil {
		tx, err = v.chain.findArchivedTx(ctx, archive.TxTerm(hash), func(tx *Tx) bool { return tx.Hash() == hash })
	}
	return v, n.shown(v, tx), err
}

// shown returns a mined transaction, or nil if Config.TransactionBlockKeeper hides it.
func (n *Node) shown(v *view, tx *Tx) *Tx {
	if tx == nil || tx.Block.Number() < n.firstWithTxs(v) {
		return nil
	}
	return tx
}

// searchTxs returns the pooled or else the newest mined transaction that matches, or nil. In the archive it has term.
func (n *Node) searchTxs(ctx context.Context, term archive.Term, matches func(*Tx) bool) (*Tx, error) {
	v := n.view()
	for tx := range v.pool.byHash.Values {
		if matches(*tx) {
			return *tx, nil
		}
	}
	for i := v.chain.window.withTxs.Len() - 1; i >= 0; i-- {
		txs := v.chain.window.withTxs.At(i).Txs
		if j := slices.IndexFunc(txs, matches); j >= 0 {
			return n.shown(v, txs[j]), nil
		}
	}
	tx, err := v.chain.findArchivedTx(ctx, term, matches)
	return n.shown(v, tx), err
}

// TransactionByNonce returns a sender's mined or pooled transaction, or nil if there is none.
func (n *Node) TransactionByNonce(ctx context.Context, sender common.Address, nonce uint64) (*Tx, error) {
	return n.searchTxs(ctx, archive.NonceTerm(sender, nonce), func(tx *Tx) bool { return tx.From == sender && tx.Nonce() == nonce })
}

// Blob returns the blob with a versioned hash, or nil if no transaction came with it.
func (n *Node) Blob(ctx context.Context, versionedHash common.Hash) (*kzg4844.Blob, error) {
	tx, err := n.searchTxs(ctx, archive.BlobTerm(versionedHash), func(tx *Tx) bool {
		return tx.Sidecar != nil && slices.Contains(tx.BlobHashes(), versionedHash)
	})
	if tx == nil {
		return nil, err
	}
	return &tx.Sidecar.Blobs[slices.Index(tx.BlobHashes(), versionedHash)], nil
}

// WaitReceipt returns a transaction once it is mined, or ErrDropped if it is
// neither mined nor in the pool.
func (n *Node) WaitReceipt(ctx context.Context, hash common.Hash) (*Tx, error) {
	for {
		v, tx, err := n.findTx(ctx, hash)
		if err != nil {
			return nil, err
		}
		if tx == nil {
			return nil, fmt.Errorf("%w: %s", ErrDropped, hash)
		}
		if tx.Receipt != nil {
			return tx, nil
		}
		select {
		case <-v.replaced:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-n.life.Done():
			return nil, ErrClosed
		}
	}
}
