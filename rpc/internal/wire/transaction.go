package wire

import (
	"encoding/json"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
)

const transactionSize = 900

// Transaction encodes a mined or pooled transaction, and nil as null.
func Transaction(tx *node.Tx) json.RawMessage {
	if tx == nil {
		return nil
	}
	return encode(transactionSize+2*len(tx.Data()), func(w writer) { w.Object(func() { w.transaction(tx) }) })
}

// TransactionsSize is about the size of a list of transactions.
func TransactionsSize(txs []*node.Tx) (size int) {
	for _, tx := range txs {
		size += transactionSize + 2*int(tx.Size())
	}
	return size
}

// Transactions encodes a list of transactions.
func Transactions(txs []*node.Tx) json.RawMessage {
	return encode(TransactionsSize(txs), func(w writer) { objects(w, txs, w.transaction) })
}

// Filled encodes eth_fillTransaction's reply: a transaction with a zero
// signature, in binary and as an object.
func Filled(tx *types.Transaction, from common.Address, chainID uint64) (json.RawMessage, error) {
	raw, err := tx.MarshalBinary()
	if err != nil {
		return nil, err
	}
	return encode(transactionSize, func(w writer) {
		w.Object(func() {
			w.bytes("raw", raw)
			w.Key("tx")
			w.Object(func() {
				w.transaction(&node.Tx{Transaction: tx, From: from})
				if !hasChainID(tx) {
					w.quantity("chainId", chainID)
				}
			})
		})
	}), nil
}

// hasChainID is false for a legacy transaction that is unsigned or older than EIP-155.
func hasChainID(tx *types.Transaction) bool {
	v, _, _ := tx.RawSignatureValues()
	return tx.Type() != types.LegacyTxType || v.Cmp(big.NewInt(35)) >= 0
}

func (w writer) transaction(tx *node.Tx) { w.transactionWithInput(tx, tx.Data()) }

func (w writer) transactionWithInput(tx *node.Tx, input []byte) {
	kind := tx.Type()
	w.quantity("type", uint64(kind))
	if hasChainID(tx.Transaction) {
		w.big("chainId", tx.ChainId())
	}
	w.quantity("nonce", tx.Nonce())
	w.quantity("gas", tx.Gas())
	if kind >= types.DynamicFeeTxType {
		w.big("maxFeePerGas", tx.GasFeeCap())
		w.big("maxPriorityFeePerGas", tx.GasTipCap())
	}
	w.address("to", tx.To())
	w.big("value", tx.Value())
	if kind != types.LegacyTxType {
		w.Key("accessList")
		objects(w, tx.AccessList(), func(t types.AccessTuple) {
			w.address("address", &t.Address)
			w.hashes("storageKeys", t.StorageKeys)
		})
	}
	switch kind {
	case types.BlobTxType:
		w.hashes("blobVersionedHashes", tx.BlobHashes())
		w.big("maxFeePerBlobGas", tx.BlobGasFeeCap())
	case types.SetCodeTxType:
		w.Key("authorizationList")
		objects(w, tx.SetCodeAuthorizations(), w.authorization)
	}
	w.bytes("input", input)
	v, r, s := tx.RawSignatureValues()
	w.big("r", r)
	w.big("s", s)
	if kind != types.LegacyTxType {
		w.big("yParity", v)
	}
	w.big("v", v)
	w.hash("hash", tx.Hash())
	w.address("from", &tx.From)
	if tx.Block == nil {
		w.null("blockHash")
		w.null("blockNumber")
		w.null("transactionIndex")
	} else {
		w.position(tx)
		w.quantity("blockTimestamp", tx.Block.Header.Time)
	}
	if tx.Receipt != nil && kind >= types.DynamicFeeTxType {
		w.big("gasPrice", tx.Receipt.EffectiveGasPrice)
	} else {
		w.big("gasPrice", tx.GasPrice())
	}
}

func (w writer) position(tx *node.Tx) {
	w.hash("blockHash", tx.Block.Hash)
	w.big("blockNumber", tx.Block.Header.Number)
	w.quantity("transactionIndex", uint64(tx.Receipt.TransactionIndex))
}

func (w writer) authorization(a types.SetCodeAuthorization) {
	w.big("chainId", a.ChainID.ToBig())
	w.address("address", &a.Address)
	w.quantity("nonce", a.Nonce)
	w.quantity("yParity", uint64(a.V))
	w.big("r", a.R.ToBig())
	w.big("s", a.S.ToBig())
}
