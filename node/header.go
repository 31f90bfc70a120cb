package node

import (
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/consensus/misc/eip1559"
	"github.com/ethereum/go-ethereum/consensus/misc/eip4844"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/trie"

	"github.com/tatami/tatami/node/internal/format"
)

// The bounds of a header. checkHeader accepts all within them, and what derives a child's field from its parent's
// stays within them. So whatever is mined can be opened, and whatever is opened can be mined on.
const (
	lastBlockNumber = 4 * maxHeight // far enough above the highest genesis that no chain reaches it
	baseFeeBits     = 255           // leaves room for a tip

	// pricedBlobGas is where excess blob gas stops counting. Under every hardfork the blob fee has passed
	// 2^256 by then, and working it out takes longer the more there is.
	pricedBlobGas = 2_100_000_000
)

var maxBaseFee = new(big.Int).Rsh(math.MaxBig256, 256-baseFeeBits)

// newHeader returns the header of an empty block with no place on a chain yet.
func (r *rules) newHeader(p nextBlock) *types.Header {
	h := &types.Header{
		UncleHash: types.EmptyUncleHash, TxHash: types.EmptyTxsHash, ReceiptHash: types.EmptyReceiptsHash,
		Difficulty: common.Big0, Coinbase: p.Coinbase, GasLimit: p.GasLimit, BaseFee: p.BaseFee,
	}
	if r.Free {
		h.BaseFee = common.Big0
	}
	if r.IsShanghai {
		h.WithdrawalsHash = &types.EmptyWithdrawalsHash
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
func (r *rules) childHeader(parent *Block, p nextBlock, time uint64) *types.Header {
	h := r.newHeader(p)
	h.ParentHash, h.Number, h.Time = parent.Hash, new(big.Int).SetUint64(parent.Number()+1), time
	h.MixDigest = format.RandaoAfter(parent.Hash)
	if p.PrevRandao != nil {
		h.MixDigest = *p.PrevRandao
	}
	// Free blobs build up no excess, which would price blobs out once fees are turned on.
	if r.IsCancun && !r.Free && !parent.rules.Free {
		*h.ExcessBlobGas = eip4844.CalcExcessBlobGas(r.chain, withPricedBlobGas(parent.Header), time)
	}
	return h
}

// withPricedBlobGas returns h, or a copy with no more blob gas than counts.
func withPricedBlobGas(h *types.Header) *types.Header {
	if h.ExcessBlobGas == nil || max(*h.ExcessBlobGas, *h.BlobGasUsed) <= pricedBlobGas {
		return h
	}
	priced := *h
	priced.ExcessBlobGas, priced.BlobGasUsed = new(min(*h.ExcessBlobGas, pricedBlobGas)), new(min(*h.BlobGasUsed, pricedBlobGas))
	return &priced
}

// blobFee is the price of blob gas in a block, and zero before Cancun.
func (r *rules) blobFee(header *types.Header) *big.Int {
	if !r.IsCancun {
		return new(big.Int)
	} else if header.ExcessBlobGas == nil { // an older block, as a fork's pinned one may be
		return big.NewInt(params.BlobTxMinBlobGasprice)
	}
	return atMost(eip4844.CalcBlobFee(r.chain, withPricedBlobGas(header)), math.MaxBig256)
}

// baseFeeAfter follows EIP-1559, except that a base fee of zero stays zero.
func (r *rules) baseFeeAfter(parent *types.Header) *big.Int {
	if parent.BaseFee.Sign() == 0 || parent.GasLimit < params.DefaultElasticityMultiplier {
		return parent.BaseFee
	}
	return atMost(eip1559.CalcBaseFee(r.chain, parent), maxBaseFee)
}

// atMost lowers amount to limit, in place.
func atMost(amount, limit *big.Int) *big.Int {
	if amount.Cmp(limit) > 0 {
		amount.Set(limit)
	}
	return amount
}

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
	var fault string
	switch {
	case !h.Number.IsUint64() || h.Number.Uint64() > lastBlockNumber:
		fault = fmt.Sprintf("its number is above %d", uint64(lastBlockNumber))
	case h.Time > maxTime:
		fault = fmt.Sprintf("its timestamp is above %d", uint64(maxTime))
	case h.GasUsed > h.GasLimit:
		fault = "it used more gas than its limit"
	case h.BaseFee == nil || h.BaseFee.BitLen() > baseFeeBits:
		fault = fmt.Sprintf("its base fee is missing, or above 2^%d-1", baseFeeBits)
	case h.Difficulty.BitLen() > 256:
		fault = "its difficulty is above 2^256-1"
	case h.ExcessBlobGas != nil && h.BlobGasUsed == nil:
		fault = "it has excess blob gas, but no blob gas used"
	default:
		return nil
	}
	return fmt.Errorf("the header of block %d is out of range: %s", h.Number, fault)
}

// checkNextBlock refuses a stored next block that no block could be mined with.
func checkNextBlock(p nextBlock) error { return needAmount("the base fee", p.BaseFee, baseFeeBits) }
