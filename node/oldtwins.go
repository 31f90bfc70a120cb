package node

import (
	"bytes"
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
)

// A block that another release mined may have run twins as Go that now run as bytecode, which needs more gas than the
// transaction had. Its replay lends a transaction that gas, and charges what the receipt says.

// maxGasDoublings bounds the loan. Bytecode takes a few times the gas of its Go.
const maxGasDoublings = 6

// gasLoan is what a transaction is lent, and what it is charged in the end.
type gasLoan struct{ lent, charged uint64 }

// ranOtherTwins reports whether the block's twins may have run as Go that this node lacks.
func (r *run) ranOtherTwins() bool {
	return r.rules.Engine == executor.Native && r.rules.Twins != r.executor.Twins()
}

// lendGas finds a loan with which tx ends as it did, and keeps it for the next message. If there is none, it lends
// nothing. It takes the run's tracer away.
func (r *run) lendGas(ctx context.Context, tx *Tx) error {
	r.trace(nil)
	for doublings := range maxGasDoublings + 1 {
		r.loan = &gasLoan{lent: tx.Gas()<<doublings - tx.Gas(), charged: tx.Receipt.GasUsed}
		if same, err := r.endsAsMined(ctx, tx); same || err != nil {
			return err
		}
	}
	r.loan.lent = 0
	return nil
}

// endsAsMined runs tx, and undoes it.
func (r *run) endsAsMined(ctx context.Context, tx *Tx) (bool, error) {
	db := r.session.DB
	defer db.RevertToSnapshot(db.Snapshot())
	db.SetTxContext(tx.Hash(), len(r.txs), 0)
	result, err := r.applyWithLoan(ctx, r.message(tx))
	if err != nil {
		return false, err
	}
	if result.Failed() || tx.Receipt.Status == types.ReceiptStatusFailed {
		return result.Failed() && result.Err.Error() == tx.Err && bytes.Equal(result.Revert(), tx.Output), nil
	}
	return slices.EqualFunc(db.GetLogs(tx.Hash(), 0, tx.Hash(), 0), tx.Receipt.Logs, func(a, b *types.Log) bool {
		return a.Address == b.Address && slices.Equal(a.Topics, b.Topics) && bytes.Equal(a.Data, b.Data)
	}), nil
}

// applyWithLoan is apply, with the run's loan if it has one. The sender and the coinbase have the balances, during the
// message and after it, that they had when it was mined.
func (r *run) applyWithLoan(ctx context.Context, msg *core.Message) (*core.ExecutionResult, error) {
	if r.loan == nil {
		return r.apply(ctx, msg)
	}
	db, price, tip := r.session.DB, msg.GasPrice, new(uint256.Int)
	if !price.IsZero() {
		tip.Sub(price, uint256.MustFromBig(r.header.BaseFee))
	}
	times := func(gas uint64, wei *uint256.Int) *uint256.Int { return new(uint256.Int).Mul(uint256.NewInt(gas), wei) }
	const reason = tracing.BalanceChangeUnspecified

	larger := *msg
	larger.GasLimit, larger.GasFeeCap, larger.GasTipCap = msg.GasLimit+r.loan.lent, price, tip
	r.gas = core.NewGasPool(larger.GasLimit)
	db.AddBalance(msg.From, times(r.loan.lent, price), reason)
	result, err := r.apply(ctx, &larger)
	if err != nil {
		return nil, err
	}
	db.AddBalance(msg.From, times(result.UsedGas, price), reason)
	db.AddBalance(r.header.Coinbase, times(r.loan.charged, tip), reason)
	db.SubBalance(msg.From, times(r.loan.lent+r.loan.charged, price), reason)
	db.SubBalance(r.header.Coinbase, times(result.UsedGas, tip), reason)
	result.UsedGas = r.loan.charged
	return result, nil
}
