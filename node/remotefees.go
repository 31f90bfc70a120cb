package node

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common/hexutil"
)

// feeHistoryStep rounds up the number of remote blocks asked for. Wallets ask for the last few blocks before each
// send, and so one answer serves them all while the fork grows.
const feeHistoryStep = 32

// feeHistory returns the fees of the remote blocks from oldest up to end, and the base fees of block end. The
// provider may have fewer blocks than that.
func (r *Remote) feeHistory(ctx context.Context, oldest, end uint64, percentiles []float64) (*FeeHistory, error) {
	count := min((end-oldest+feeHistoryStep-1)/feeHistoryStep*feeHistoryStep, end)
	raw, err := r.Ask(ctx, "eth_feeHistory", end-1, hexutil.Uint64(count), append([]float64{}, percentiles...))
	if err != nil {
		return nil, err
	}
	var in struct {
		OldestBlock                      hexutil.Uint64
		Reward                           [][]*hexutil.Big
		BaseFeePerGas, BaseFeePerBlobGas []*hexutil.Big
		GasUsedRatio, BlobGasUsedRatio   []float64
	}
	err = json.Unmarshal(raw, &in)
	first := uint64(in.OldestBlock)
	if err != nil || first+uint64(len(in.GasUsedRatio)) != end {
		return nil, providerError(fmt.Errorf("the provider at %s gave no usable fee history up to block %d", r.origin.Host(), end-1))
	}
	history := &FeeHistory{Oldest: max(oldest, first)}
	for i := history.Oldest - first; i <= end-first; i++ {
		history.BaseFee = append(history.BaseFee, amountAt(in.BaseFeePerGas, i))
		history.BlobBaseFee = append(history.BlobBaseFee, amountAt(in.BaseFeePerBlobGas, i))
		if i == end-first {
			break
		}
		history.GasUsedRatio = append(history.GasUsedRatio, in.GasUsedRatio[i])
		history.BlobGasUsedRatio = append(history.BlobGasUsedRatio, itemAt(in.BlobGasUsedRatio, i))
		if len(percentiles) > 0 {
			rewards := make([]*big.Int, len(percentiles))
			for j := range rewards {
				rewards[j] = amountAt(itemAt(in.Reward, i), uint64(j))
			}
			history.Reward = append(history.Reward, rewards)
		}
	}
	return history, nil
}

// itemAt gives zero past the end of a list: a chain without blobs leaves their lists out.
func itemAt[T any](list []T, i uint64) (item T) {
	if i < uint64(len(list)) {
		item = list[i]
	}
	return item
}

func amountAt(list []*hexutil.Big, i uint64) *big.Int {
	if amount := itemAt(list, i); amount != nil {
		return amount.ToInt()
	}
	return new(big.Int)
}
