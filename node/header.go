package node

import (
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/trie"
)

// maxExcessBlobGas keeps the blob fee of a loaded header within 256 bits.
const maxExcessBlobGas = 500_000_000

// newHeader returns the header of an empty block with no place on a chain yet.
func (r *rules) newHeader(p plan) *types.Header {
	h := &types.Header{
		UncleHash: types.EmptyUncleHash, TxHash: types.EmptyTxsHash, ReceiptHash: types.EmptyReceiptsHash,
		WithdrawalsHash: &types.EmptyWithdrawalsHash, Difficulty: common.Big0,
		Coinbase: p.Coinbase, GasLimit: p.GasLimit, BaseFee: p.BaseFee,
	}
	if r.Free {
		h.BaseFee = common.Big0
	}
	if r.IsCancun {
		h.BlobGasUsed, h.ExcessBlobGas, h.ParentBeaconRoot = new(uint64), new(uint64), new(common.Hash)
	}
	if r.IsPrague {
		h.RequestsHash = &types.EmptyRequestsHash
	}
	return h
}

// childHeader returns the header of an empty child of parent, less its state root.
func (r *rules) childHeader(parent *Block, p plan, time uint64) *types.Header {
	h := r.newHeader(p)
	h.ParentHash, h.Number, h.Time = parent.Hash, new(big.Int).SetUint64(parent.Number()+1), time
	h.MixDigest = randaoAfter(parent.Hash)
	if p.PrevRandao != nil {
		h.MixDigest = *p.PrevRandao
	}
	if r.IsCancun {
		*h.ExcessBlobGas = eip4844.CalcExcessBlobGas(r.chain, parent.Header, time)
	}
	return h
}

func randaoAfter(parent common.Hash) common.Hash { return crypto.Keccak256Hash(parent[:]) }

// commitTo makes header commit to txs, which have their receipts.
func commitTo(header *types.Header, txs []*Tx) {
	if len(txs) == 0 {
		return
	}
	receipts := make(types.Receipts, len(txs))
	for i, tx := range txs {
		receipts[i] = tx.Receipt
		if header.BlobGasUsed != nil {
			*header.BlobGasUsed += tx.BlobGas()
		}
	}
	hasher := trie.NewStackTrie(nil)
	header.TxHash = types.DeriveSha(transactions(txs), hasher)
	header.ReceiptHash = types.DeriveSha(receipts, hasher)
	header.Bloom = types.MergeBloom(receipts)
	header.GasUsed = receipts[len(txs)-1].CumulativeGasUsed
}

// checkHeader refuses a header that blocks could not be mined on.
func checkHeader(h *types.Header) error {
	if !h.Number.IsUint64() || h.Number.Uint64() > maxHeight || h.Time > maxTime || h.GasUsed > h.GasLimit ||
		h.BaseFee == nil || h.BaseFee.BitLen() > 2*feeBits-1 || h.Difficulty.BitLen() > 256 ||
		h.ExcessBlobGas != nil && (h.BlobGasUsed == nil || max(*h.ExcessBlobGas, *h.BlobGasUsed) > maxExcessBlobGas) ||
		h.ExcessBlobGas != nil && *h.ExcessBlobGas+*h.BlobGasUsed > maxExcessBlobGas {
		return fmt.Errorf("the header of block %d is out of range", h.Number)
	}
	return nil
}

// checkPlan refuses a stored plan that no block could be mined with.
func checkPlan(p plan) error { return needAmount("the base fee", p.BaseFee, 2*feeBits-1) }
