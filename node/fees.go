package node

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// feeBits bounds the fees that can be set, so that no sum of them overflows.
const feeBits = 128

// restingBaseFee is where empty blocks leave a base fee that was higher: an eighth of it rounds down to nothing.
var restingBaseFee = big.NewInt(params.DefaultBaseFeeChangeDenominator - 1)

// maxFeeHistory and maxPercentiles bound one answer of FeeHistory.
const (
	maxFeeHistory  = 1024
	maxPercentiles = 100
)

// baseFee is the base fee of the next block.
func (v *view) baseFee() *big.Int {
	if v.rules.Free {
		return new(big.Int)
	}
	return new(big.Int).Set(v.nextBlock.BaseFee)
}

func larger(a, b *big.Int) *big.Int {
	if b != nil && b.Cmp(a) > 0 {
		return new(big.Int).Set(b)
	}
	return a
}

func (n *Node) gasPrice(v *view) *big.Int {
	price := v.baseFee()
	switch {
	case v.rules.Free:
	case n.config.GasPrice != nil:
		price = larger(price, n.config.GasPrice)
	case !n.config.DisableMinPriorityFee:
		price.Add(price, big.NewInt(params.GWei))
	}
	return larger(price, v.minGasPrice)
}

func (n *Node) tip(v *view) *big.Int {
	price := n.gasPrice(v)
	return price.Sub(price, v.baseFee())
}

// GasPrice suggests a price that the next block accepts: its base fee and a tip.
func (n *Node) GasPrice() *big.Int { return n.gasPrice(n.view()) }

// MaxPriorityFee suggests a tip.
func (n *Node) MaxPriorityFee() *big.Int { return n.tip(n.view()) }

// BlobBaseFee returns the price of blob gas in the next block.
func (n *Node) BlobBaseFee() *big.Int { return n.view().blobFee() }

func (v *view) blobFee() *big.Int {
	return v.rules.chargedBlobFee(v.rules.childHeader(v.head, v.nextBlock, v.clock.Floor))
}

// fillFees gives r the fees that it lacks, in keeping with those that it has.
func (n *Node) fillFees(v *view, r *Request) {
	if r.txType() == types.BlobTxType && r.MaxFeePerBlobGas == nil {
		r.MaxFeePerBlobGas = v.blobFee()
	}
	price := n.gasPrice(v)
	if v.baseFee().Sign() > 0 {
		price = larger(price, restingBaseFee)
	}
	switch {
	case r.GasPrice != nil:
	case r.txType() < types.DynamicFeeTxType:
		r.GasPrice = price
	case r.MaxFeePerGas == nil:
		r.MaxPriorityFeePerGas = cmp.Or(r.MaxPriorityFeePerGas, n.tip(v))
		r.MaxFeePerGas = larger(price, r.MaxPriorityFeePerGas)
		if whole := new(big.Int).Add(v.baseFee(), r.MaxPriorityFeePerGas); whole.BitLen() <= 256 {
			r.MaxFeePerGas = larger(r.MaxFeePerGas, whole)
		}
	case r.MaxPriorityFeePerGas == nil:
		r.MaxPriorityFeePerGas = effectivePrice(r.MaxFeePerGas, n.tip(v), common.Big0)
	}
}

// FeeHistory is the fees of a range of blocks, as eth_feeHistory gives them.
type FeeHistory struct {
	Oldest                         uint64
	Reward                         [][]*big.Int // nil if no percentiles were asked for
	BaseFee, BlobBaseFee           []*big.Int   // with one more, for the block after
	GasUsedRatio, BlobGasUsedRatio []float64
}

// FeeHistory returns the fees of up to count blocks that end with newest, and
// the tips at the given percentiles of each block's gas.
func (n *Node) FeeHistory(ctx context.Context, count uint64, newest BlockRef, percentiles []float64) (*FeeHistory, error) {
	if len(percentiles) > maxPercentiles || !slices.IsSorted(percentiles) ||
		slices.ContainsFunc(percentiles, func(p float64) bool { return !(p >= 0 && p <= 100) }) {
		return nil, invalid("reward percentiles must be at most %d rising numbers from 0 to 100", maxPercentiles)
	}
	v, last, err := n.locate(ctx, newest)
	if err != nil {
		return nil, err
	}
	end, remote := last+1, v.chain.remote()
	count = min(count, maxFeeHistory, end-n.numberOf(v, Earliest))
	if count == 0 {
		return &FeeHistory{}, nil
	}
	history, number := &FeeHistory{Oldest: end - count}, end-count
	if firstLocal := v.chain.first.Number() + 1; remote != nil && number < firstLocal {
		if history, err = remote.feeHistory(ctx, number, min(end, firstLocal), percentiles); err != nil || end < firstLocal {
			return history, err
		}
		// The block after the pin is this chain's own.
		number, history.BaseFee, history.BlobBaseFee = firstLocal, history.BaseFee[:len(history.GasUsedRatio)], history.BlobBaseFee[:len(history.GasUsedRatio)]
	}
	for ; number <= end; number++ {
		b, err := v.block(ctx, number)
		if err != nil {
			return nil, err
		} else if b == nil {
			b = &Block{Header: n.nextEnv(v, wallTime()).header, rules: v.rules}
		}
		h := b.Header
		history.BaseFee = append(history.BaseFee, h.BaseFee)
		history.BlobBaseFee = append(history.BlobBaseFee, b.rules.chargedBlobFee(h))
		if number == end {
			break
		}
		history.GasUsedRatio = append(history.GasUsedRatio, ratio(&h.GasUsed, h.GasLimit))
		history.BlobGasUsedRatio = append(history.BlobGasUsedRatio, ratio(h.BlobGasUsed, b.rules.maxBlobGas()))
		if len(percentiles) > 0 {
			history.Reward = append(history.Reward, b.rewards(percentiles))
		}
	}
	return history, nil
}

func ratio(used *uint64, limit uint64) float64 {
	if used == nil || limit == 0 {
		return 0
	}
	return float64(*used) / float64(limit)
}

func (b *Block) rewards(percentiles []float64) []*big.Int {
	txs := slices.SortedFunc(slices.Values(b.Txs), func(x, y *Tx) int {
		return x.Receipt.EffectiveGasPrice.Cmp(y.Receipt.EffectiveGasPrice)
	})
	rewards := make([]*big.Int, len(percentiles))
	var below uint64 // the gas of the transactions passed
	for i, p := range percentiles {
		for len(txs) > 1 && float64(below+txs[0].Receipt.GasUsed) < float64(b.Header.GasUsed)*p/100 {
			below, txs = below+txs[0].Receipt.GasUsed, txs[1:]
		}
		rewards[i] = new(big.Int)
		if len(txs) > 0 {
			rewards[i].Sub(txs[0].Receipt.EffectiveGasPrice, b.Header.BaseFee)
		}
	}
	return rewards
}
