package rpc

import (
	"math/big"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethChain answers with facts about the chain, and its fees.
type ethChain struct{ s *Server }

func (e ethChain) ChainId() hexutil.Uint64     { return hexutil.Uint64(e.s.node.ChainID()) }
func (e ethChain) NetworkId() string           { return strconv.FormatUint(e.s.node.ChainID(), 10) }
func (e ethChain) BlockNumber() hexutil.Uint64 { return hexutil.Uint64(e.s.node.Head().Number()) }
func (e ethChain) Coinbase() common.Address    { return e.s.node.Info().Coinbase }
func (ethChain) Syncing() bool                 { return false }
func (ethChain) Hashrate() hexutil.Uint64      { return 0 }
func (ethChain) ProtocolVersion() int          { return 1 }

// Mining reports whether blocks come without being asked for.
func (e ethChain) Mining() bool {
	info := e.s.node.Info()
	return info.Automine || info.Interval > 0
}

func (e ethChain) GasPrice() *hexutil.Big    { return (*hexutil.Big)(e.s.node.GasPrice()) }
func (e ethChain) BlobBaseFee() *hexutil.Big { return (*hexutil.Big)(e.s.node.BlobBaseFee()) }
func (e ethChain) MaxPriorityFeePerGas() *hexutil.Big {
	return (*hexutil.Big)(e.s.node.MaxPriorityFee())
}

// BaseFee is that of the next block.
func (e ethChain) BaseFee() *hexutil.Big { return (*hexutil.Big)(e.s.node.Info().BaseFee) }

type feeHistory struct {
	BaseFee          []*hexutil.Big   `json:"baseFeePerGas"`
	GasUsedRatio     []float64        `json:"gasUsedRatio"`
	BlobBaseFee      []*hexutil.Big   `json:"baseFeePerBlobGas,omitempty"`
	BlobGasUsedRatio []float64        `json:"blobGasUsedRatio,omitempty"`
	Oldest           hexutil.Uint64   `json:"oldestBlock"`
	Reward           [][]*hexutil.Big `json:"reward"`
}

func (e ethChain) FeeHistory(count wire.Uint, newest *wire.BlockID, percentiles *[]float64) (*feeHistory, error) {
	if percentiles == nil {
		percentiles = new([]float64)
	}
	h, err := e.s.node.FeeHistory(e.s.ctx, uint64(count), newest.Ref(), *percentiles)
	if err != nil {
		return nil, coded(err)
	}
	return &feeHistory{
		BaseFee: quantities(h.BaseFee), GasUsedRatio: append([]float64{}, h.GasUsedRatio...),
		BlobBaseFee: quantities(h.BlobBaseFee), BlobGasUsedRatio: h.BlobGasUsedRatio,
		Oldest: hexutil.Uint64(h.Oldest), Reward: each(h.Reward, quantities),
	}, nil
}

func quantities(list []*big.Int) []*hexutil.Big {
	return each(list, func(n *big.Int) *hexutil.Big { return (*hexutil.Big)(n) })
}

// each maps a list. The result is never nil, so it encodes as an array.
func each[In, Out any](list []In, convert func(In) Out) []Out {
	out := make([]Out, len(list))
	for i, item := range list {
		out[i] = convert(item)
	}
	return out
}
