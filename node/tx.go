package node

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// Tx is a transaction, in the pool or in a block.
type Tx struct {
	*types.Transaction // without its blobs

	From    common.Address       // the signature does not give it for an impersonated sender
	Sidecar *types.BlobTxSidecar // its blobs, if it came with them
	Block   *Block               // nil in the pool
	Receipt *types.Receipt       // nil in the pool
	Err     string               // the EVM's error, if it failed
	Output  []byte               // its revert data; in a simulation, its return data too
	Console []string             // the lines that it gave to console.log

	arrival   uint64       // its place in the order of arrival in the pool
	lowOffer  bool         // it entered the pool with a fee cap that the next block would not take
	givenHash *common.Hash // the hash that another node gave it, if that is not the hash of its bytes
}

// Hash returns the hash by which the transaction is found. That is the hash of its bytes, unless it was loaded from
// anvil, which hashes an impersonated transaction together with its sender.
func (tx *Tx) Hash() common.Hash {
	if tx.givenHash != nil {
		return *tx.givenHash
	}
	return tx.Transaction.Hash()
}

// withoutOutcome returns a copy of tx that is in no block and no pool.
func (tx *Tx) withoutOutcome() *Tx {
	return &Tx{Transaction: tx.Transaction, From: tx.From, Sidecar: tx.Sidecar, givenHash: tx.givenHash}
}
