package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
)

func (n *Node) canSend(v *view, from common.Address) error {
	if n.keys[from] == nil && !v.impersonates(from) {
		return fmt.Errorf("%w for %s: it is neither a dev account nor impersonated", ErrNoSigner, from)
	}
	return nil
}

// sign signs tx with its sender's key, if the node has it.
func (n *Node) sign(r *rules, tx *Tx) (*types.Transaction, error) {
	if err := r.checkForm(tx.Transaction); err != nil {
		return nil, err
	}
	if key := n.keys[tx.From]; key != nil {
		return types.SignTx(tx.Transaction, r.signer, key)
	}
	return tx.WithSignature(r.signer, impersonation(tx.From))
}

// impersonation is a well-formed signature made out of a sender's address, so
// that each sender's transaction has its own bytes, and so its own hash.
func impersonation(sender common.Address) []byte {
	signature := make([]byte, crypto.SignatureLength)
	crypto.S256().Params().Gx.FillBytes(signature[:32]) // on the curve, for clients that try to recover
	signature[32] = 1
	copy(signature[64-common.AddressLength:], sender[:])
	return signature
}

// SignTransaction completes and signs a dev account's request, and sends nothing.
func (n *Node) SignTransaction(ctx context.Context, r Request) (*types.Transaction, error) {
	sidecar, err := n.view().rules.prepareTx(&r)
	if err = errors.Join(n.hasKey(r.From), err); err != nil {
		return nil, err
	}
	tx, err := readAsSender(ctx, n, r.From, func(v *view) (*Tx, error) { return n.complete(ctx, v, r, sidecar) })
	if err != nil {
		return nil, err
	}
	return withSidecar(tx.Transaction, sidecar), nil
}

func (n *Node) hasKey(address common.Address) error {
	if n.keys[address] == nil {
		return fmt.Errorf("%w for %s: it is not a dev account", ErrNoSigner, address)
	}
	return nil
}

// SignHash signs with a dev account's key. The last of the 65 bytes is 27 or 28.
func (n *Node) SignHash(signer common.Address, hash common.Hash) ([]byte, error) {
	if err := n.hasKey(signer); err != nil {
		return nil, err
	}
	signature, err := crypto.Sign(hash[:], n.keys[signer])
	if err != nil {
		return nil, err
	}
	signature[crypto.RecoveryIDOffset] += 27
	return signature, nil
}
