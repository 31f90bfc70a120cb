package rpc

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// anvilChain mines, rewinds and saves the chain, and sets what its next blocks hold.
type anvilChain struct{ s *Server }

func (a anvilChain) Mine(ctx context.Context, blocks, interval *wire.Uint) error {
	options := node.MineOptions{Blocks: blocks.Or(1)}
	if interval.Or(0) > 0 { // viem sends 0 for none
		options.Interval = interval.Ptr()
	}
	_, err := a.s.node.Mine(a.s.caller(ctx), options)
	return coded(err)
}

func (a anvilChain) Rollback(depth *wire.Uint) error { return coded(a.s.node.Rollback(depth.Or(1))) }

func (a anvilChain) Reorg(ctx context.Context, depth wire.Uint, pairs *[]wire.ReorgTx) error {
	var txs []node.ReorgTx
	if pairs != nil {
		txs = each(*pairs, func(tx wire.ReorgTx) node.ReorgTx { return node.ReorgTx(tx) })
	}
	return coded(a.s.node.Reorg(a.s.caller(ctx), uint64(depth), txs))
}

func (a anvilChain) DumpState(ctx context.Context, history *bool) (hexutil.Bytes, error) {
	return answer(inTurn(ctx, a.s, a.s.replyMemory(), func(ctx context.Context) (hexutil.Bytes, error) {
		if err := budget.MeterOf(ctx).NeedTurn(); err != nil { // nothing counts a dump as it is made
			return nil, err
		}
		return a.s.node.DumpState(isSet(history))
	}))
}

func (a anvilChain) LoadState(state hexutil.Bytes) (bool, error) {
	return done(a.s.node.LoadState(state))
}

// DropTransaction returns the hash if the pool held it, and otherwise null.
func (a anvilChain) DropTransaction(hash common.Hash) (*common.Hash, error) {
	if dropped, err := a.s.node.DropTransaction(hash); !dropped {
		return nil, coded(err)
	}
	return &hash, nil
}

func (a anvilChain) DropAllTransactions() error { return coded(a.s.node.DropAllTransactions()) }

func (a anvilChain) RemovePoolTransactions(sender common.Address) error {
	return coded(a.s.node.DropTransactionsFrom(sender))
}

func (a anvilChain) SetBlockTimestampInterval(seconds wire.Uint) error {
	return coded(a.s.node.SetBlockTimestampInterval(uint64(seconds)))
}

func (a anvilChain) RemoveBlockTimestampInterval() (bool, error) {
	return answer(a.s.node.RemoveBlockTimestampInterval())
}

func (a anvilChain) SetCoinbase(address common.Address) error {
	return coded(a.s.node.SetCoinbase(address))
}

func (a anvilChain) SetNextBlockBaseFeePerGas(fee wire.Big) error {
	return coded(a.s.node.SetNextBaseFee(fee.Int()))
}

func (a anvilChain) SetMinGasPrice(price wire.Big) error {
	return coded(a.s.node.SetMinGasPrice(price.Int()))
}

func (a anvilChain) SetPrevRandao(value wire.Word) error {
	return coded(a.s.node.SetPrevRandao(value.Hash()))
}

func (a anvilChain) SetChainId(id wire.Uint) error { return coded(a.s.node.SetChainID(uint64(id))) }

func (a anvilChain) SetLoggingEnabled(enabled bool) {
	if a.s.config.SetLogging != nil {
		a.s.config.SetLogging(enabled)
	}
}
