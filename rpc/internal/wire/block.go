package wire

import (
	"encoding/json"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/node"
)

const headerSize = 1800

// BlockSize is about the size of what Block returns.
func BlockSize(b *node.Block, full bool) int {
	if full {
		return headerSize + TransactionsSize(b.Txs)
	}
	return headerSize + 70*len(b.Txs)
}

// Block encodes a block with whole transactions or their hashes, and nil as null.
func Block(b *node.Block, full bool) json.RawMessage {
	if b == nil {
		return nil
	}
	return encode(BlockSize(b, full), func(w writer) {
		w.Object(func() { w.block(b, full) })
	})
}

// Header encodes a block without its body, and nil as null.
func Header(b *node.Block) json.RawMessage {
	if b == nil {
		return nil
	}
	return encode(headerSize, func(w writer) { w.Object(func() { w.header(b) }) })
}

func (w writer) header(b *node.Block) {
	h := b.Header
	w.hash("hash", b.Hash)
	w.hash("parentHash", h.ParentHash)
	w.hash("sha3Uncles", h.UncleHash)
	w.address("miner", &h.Coinbase)
	w.hash("stateRoot", h.Root)
	w.hash("transactionsRoot", h.TxHash)
	w.hash("receiptsRoot", h.ReceiptHash)
	w.bytes("logsBloom", h.Bloom[:])
	w.big("difficulty", h.Difficulty)
	w.big("number", h.Number)
	w.quantity("gasLimit", h.GasLimit)
	w.quantity("gasUsed", h.GasUsed)
	w.quantity("timestamp", h.Time)
	w.bytes("extraData", h.Extra)
	w.hash("mixHash", h.MixDigest)
	w.bytes("nonce", h.Nonce[:])
	if h.BaseFee != nil {
		w.big("baseFeePerGas", h.BaseFee)
	}
	if h.WithdrawalsHash != nil {
		w.hash("withdrawalsRoot", *h.WithdrawalsHash)
	}
	if h.BlobGasUsed != nil {
		w.quantity("blobGasUsed", *h.BlobGasUsed)
	}
	if h.ExcessBlobGas != nil {
		w.quantity("excessBlobGas", *h.ExcessBlobGas)
	}
	if h.ParentBeaconRoot != nil {
		w.hash("parentBeaconBlockRoot", *h.ParentBeaconRoot)
	}
	if h.RequestsHash != nil {
		w.hash("requestsHash", *h.RequestsHash)
	}
	w.quantity("totalDifficulty", 0)
	w.quantity("size", b.Eth().Size())
}

func (w writer) block(b *node.Block, full bool) {
	w.header(b)
	w.emptyLists(b)
	w.Key("transactions")
	w.Array(func() {
		for _, tx := range b.Txs {
			if full {
				w.Object(func() { w.transaction(tx) })
			} else {
				w.HexBytes(tx.Hash().Bytes())
			}
		}
	})
}

// emptyLists writes the parts of a block's body that a devnet never fills.
func (w writer) emptyLists(b *node.Block) {
	w.hashes("uncles", nil)
	if b.Header.WithdrawalsHash != nil {
		w.hashes("withdrawals", nil)
	}
}

// Simulated encodes eth_simulateV1's reply: blocks, each with its calls' results.
func Simulated(blocks []*node.Block, full bool) json.RawMessage {
	size := 0
	for _, b := range blocks {
		size += BlockSize(b, full)
		for _, tx := range b.Txs {
			size += 100 + 2*len(tx.Output) + logsSize(tx.Receipt.Logs)
		}
	}
	return encode(size, func(w writer) {
		objects(w, blocks, func(b *node.Block) {
			w.block(b, full)
			w.Key("calls")
			objects(w, b.Txs, w.simulatedCall)
		})
	})
}

func (w writer) simulatedCall(tx *node.Tx) {
	w.bytes("returnData", tx.Output)
	w.Key("logs")
	objects(w, tx.Receipt.Logs, w.log)
	w.quantity("gasUsed", tx.Receipt.GasUsed)
	w.quantity("status", tx.Receipt.Status)
	if tx.Receipt.Status == types.ReceiptStatusSuccessful {
		return
	}
	w.Key("error")
	w.Object(func() {
		code, message := int64(-32015), "vm execution error: "+tx.Err // the specification fixes the first words
		if tx.Err == vm.ErrExecutionReverted.Error() {
			code, message = 3, (&node.RevertError{Data: tx.Output}).Error()
			w.bytes("data", tx.Output)
		}
		w.Key("code")
		w.Int64(code)
		w.Key("message")
		w.String(message)
	})
}
