package wire

import (
	"encoding/json"
	"math/big"

	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
)

// OtsCall encodes an entry of ots_traceTransaction.
func OtsCall(call *tracer.Call) json.RawMessage {
	return encode(callSize(call), func(w writer) {
		w.Object(func() {
			w.text("type", call.Op.String())
			w.number("depth", uint64(len(call.Path)))
			w.movement(call)
			w.bytes("input", call.Input)
			w.bytes("output", call.Output)
		})
	})
}

// operationTypes are Otterscan's numbers for the frames that move ether, or make or end a contract.
var operationTypes = map[vm.OpCode]uint64{vm.CALL: 0, vm.SELFDESTRUCT: 1, vm.CREATE: 2, vm.CREATE2: 3}

// OtsOperation encodes an entry of ots_getInternalOperations, and returns nil for a call that is no operation.
func OtsOperation(call *tracer.Call) json.RawMessage {
	kind, ok := operationTypes[call.Op]
	if !ok || call.Op == vm.CALL && call.Value.Sign() == 0 {
		return nil
	}
	return encode(160, func(w writer) {
		w.Object(func() {
			w.number("type", kind)
			w.movement(call)
		})
	})
}

func (w writer) movement(call *tracer.Call) {
	w.address("from", &call.From)
	w.address("to", &call.To)
	w.big("value", call.Value)
}

// OtsBlock encodes a block without its transactions, and the fees that they paid. A nil block is null.
func OtsBlock(b *node.Block) json.RawMessage {
	if b == nil {
		return nil
	}
	fees := new(big.Int)
	for _, tx := range b.Txs {
		fees.Add(fees, new(big.Int).Mul(tx.Receipt.EffectiveGasPrice, new(big.Int).SetUint64(tx.Receipt.GasUsed)))
	}
	return encode(headerSize, func(w writer) {
		w.Object(func() {
			w.object("block", func() { w.countedBlock(b) })
			w.object("issuance", func() { // a devnet mints nothing
				w.quantity("blockReward", 0)
				w.quantity("uncleReward", 0)
				w.quantity("issuance", 0)
			})
			w.big("totalFees", fees)
		})
	})
}

func (w writer) countedBlock(b *node.Block) {
	w.header(b)
	w.emptyLists(b)
	w.number("transactionCount", uint64(len(b.Txs)))
}

// OtsBlockPage encodes some of a block's transactions with their receipts. Each input is cut to its selector.
func OtsBlockPage(b *node.Block, txs []*node.Tx) json.RawMessage {
	return encode(headerSize+transactionSize*len(txs)+ReceiptsSize(txs...), func(w writer) {
		w.Object(func() {
			w.object("fullblock", func() {
				w.countedBlock(b)
				w.Key("transactions")
				objects(w, txs, func(tx *node.Tx) { w.transactionWithInput(tx, tx.Data()[:min(4, len(tx.Data()))]) })
			})
			w.Key("receipts")
			objects(w, txs, func(tx *node.Tx) { w.otsReceipt(tx) })
		})
	})
}

func (w writer) otsReceipt(tx *node.Tx) {
	w.outcome(tx)
	w.quantity("timestamp", tx.Block.Header.Time)
}

// OtsReceipt encodes a receipt with its block's time.
func OtsReceipt(tx *node.Tx) json.RawMessage {
	return encode(receiptSize+logsSize(tx.Receipt.Logs), func(w writer) { w.Object(func() { w.otsReceipt(tx) }) })
}
