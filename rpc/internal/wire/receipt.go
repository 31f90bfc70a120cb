package wire

import (
	"encoding/json"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node"
)

const receiptSize = 1200

// ReceiptsSize is about the size of mined transactions' receipts.
func ReceiptsSize(txs ...*node.Tx) (size int) {
	for _, tx := range txs {
		size += receiptSize + logsSize(tx.Receipt.Logs)
	}
	return size
}

// Receipt encodes a transaction's receipt, which is null until it is mined.
func Receipt(tx *node.Tx) json.RawMessage {
	if tx == nil || tx.Receipt == nil {
		return nil
	}
	return encode(receiptSize+logsSize(tx.Receipt.Logs), func(w writer) { w.Object(func() { w.receipt(tx) }) })
}

// Receipts encodes a block's receipts, and nil as null.
func Receipts(b *node.Block) json.RawMessage {
	if b == nil {
		return nil
	}
	return encode(ReceiptsSize(b.Txs...), func(w writer) {
		objects(w, b.Txs, func(tx *node.Tx) { w.receipt(tx) })
	})
}

func (w writer) receipt(tx *node.Tx) {
	w.outcome(tx)
	w.number("blockTimestamp", tx.Block.Header.Time) // a plain number here, and hex everywhere else, as in anvil
}

// outcome writes the members of a receipt, but for its time.
func (w writer) outcome(tx *node.Tx) {
	r := tx.Receipt
	w.quantity("type", uint64(tx.Type()))
	w.quantity("status", r.Status)
	w.quantity("cumulativeGasUsed", r.CumulativeGasUsed)
	w.Key("logs")
	objects(w, r.Logs, w.log)
	w.bytes("logsBloom", r.Bloom[:])
	w.hash("transactionHash", tx.Hash())
	w.position(tx)
	w.quantity("gasUsed", r.GasUsed)
	w.big("effectiveGasPrice", r.EffectiveGasPrice)
	if tx.Type() == types.BlobTxType {
		w.quantity("blobGasUsed", r.BlobGasUsed)
	}
	if price := r.BlobGasPrice; price != nil {
		w.big("blobGasPrice", price)
	} else if price = tx.Block.BlobBaseFee(); price != nil {
		w.big("blobGasPrice", price)
	}
	w.address("from", &tx.From)
	to := tx.To()
	w.address("to", to)
	if to == nil {
		w.address("contractAddress", &r.ContractAddress)
	} else {
		w.null("contractAddress")
	}
}

// Log encodes one log.
func Log(log *types.Log) json.RawMessage {
	return encode(logsSize([]*types.Log{log}), func(w writer) { w.Object(func() { w.log(log) }) })
}

// Logs encodes a list of logs.
func Logs(logs []*types.Log) json.RawMessage {
	return encode(logsSize(logs), func(w writer) { objects(w, logs, w.log) })
}

func logsSize(logs []*types.Log) int { return 2 + budget.LogBytes(logs) }

func (w writer) log(log *types.Log) {
	w.address("address", &log.Address)
	w.hashes("topics", log.Topics)
	w.bytes("data", log.Data)
	w.hash("blockHash", log.BlockHash)
	w.quantity("blockNumber", log.BlockNumber)
	if log.BlockTimestamp != 0 { // a fork's provider may not have given it
		w.quantity("blockTimestamp", log.BlockTimestamp)
	}
	w.hash("transactionHash", log.TxHash)
	w.quantity("transactionIndex", uint64(log.TxIndex))
	w.quantity("logIndex", uint64(log.Index))
	w.Key("removed")
	w.Bool(log.Removed)
}
