package node

import (
	"context"
	"fmt"
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/format"
)

// TraceInfo says which transaction is about to be traced. For a call, only
// BlockNumber and Chain are set.
type TraceInfo struct {
	BlockHash   common.Hash
	BlockNumber *big.Int
	TxIndex     int
	TxHash      common.Hash
	Chain       *params.ChainConfig
}

// NewTracer makes the tracer of one transaction. The node fires its hooks from
// OnTxStart to OnTxEnd before it asks for the next.
type NewTracer func(TraceInfo) (*tracing.Hooks, error)

// WithCallTimeout limits ctx to Config.CallTimeout, for a caller whose one
// request is several of the node's, or who has work of its own to do beside them.
func (n *Node) WithCallTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return n.bounded(ctx)
}

// TraceTransaction runs a mined transaction again, exactly as it ran.
func (n *Node) TraceTransaction(ctx context.Context, hash common.Hash, newTracer NewTracer) error {
	v, tx, err := n.findTx(ctx, hash)
	if err != nil {
		return err
	}
	if tx == nil && v.chain.origin != nil {
		return n.traceRemoteTransaction(ctx, v, hash, newTracer)
	}
	if tx == nil || tx.Block == nil {
		return fmt.Errorf("%w: %s", ErrUnknownTransaction, hash)
	}
	index := int(tx.Receipt.TransactionIndex)
	return n.replay(ctx, v, tx.Block, index, index+1, newTracer)
}

// TraceBlock runs each transaction of a block again, exactly as it ran.
func (n *Node) TraceBlock(ctx context.Context, ref BlockRef, newTracer NewTracer) error {
	v, b, err := n.find(ctx, ref)
	if err == nil && ref == Pending {
		b, err = n.pending(ctx, v)
	}
	if err == nil && b.Remote() {
		return n.replayRemote(ctx, v, b.Number(), 0, math.MaxInt, newTracer)
	}
	if err != nil || len(b.Txs) == 0 {
		return err
	}
	return n.replay(ctx, v, b, 0, len(b.Txs), newTracer)
}

// replay runs b's transactions below index end, and traces those from first on.
func (n *Node) replay(ctx context.Context, v *view, b *Block, first, end int, newTracer NewTracer) error {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	state, err := n.stateBefore(ctx, &v.chain, b)
	if err != nil {
		return err
	}
	r := n.begin(n.waiting(ctx, v.chain.envOn(b.Header, state, b.rules)), nil)
	defer r.release()
	r.console.Discard = true
	for i, tx := range b.Txs[:end] {
		r.upcoming = func() []*Tx { return b.Txs[i+1 : min(end, i+maxUpcoming)] }
		if b.origin == format.MinedHere && r.ranOtherTwins() {
			if err := r.lendGas(ctx, tx); err != nil {
				return err
			}
		}
		if i >= first {
			tracer, err := newTracer(TraceInfo{b.Hash, b.Header.Number, i, tx.Hash(), b.rules.chain})
			if err != nil {
				return err
			}
			r.trace(tracer)
		}
		again, _, err := r.include(ctx, tx, r.message(tx))
		if err != nil {
			return err
		}
		// The rules of a block that anvil mined are inferred from its header, and may be the wrong ones.
		if b.origin != format.MinedHere && (again.Receipt.GasUsed != tx.Receipt.GasUsed || again.Receipt.Status != tx.Receipt.Status) {
			return fmt.Errorf("transaction %s now ends differently, so it cannot be traced: anvil mined it under other rules than this node's", tx.Hash())
		}
		// A stored block may have run a Go class that this node lacks.
		if again.Receipt.Status != tx.Receipt.Status || again.Receipt.Bloom != tx.Receipt.Bloom {
			return fmt.Errorf("transaction %s now ends differently, so it cannot be traced: it was mined with Go classes that this node lacks", tx.Hash())
		}
	}
	return nil
}

// TraceCall runs a request as Call does. Its failure is for the tracer to report.
func (n *Node) TraceCall(ctx context.Context, r Request, at BlockRef, o Overrides, newTracer NewTracer) error {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	c, err := n.callAt(ctx, r, at, o)
	if err != nil {
		return err
	}
	tracer, err := newTracer(TraceInfo{BlockNumber: c.header.Number, Chain: c.rules.chain})
	if err != nil {
		return err
	}
	run, msg := n.startCall(c, c.msg.GasLimit, tracer)
	defer run.release()
	run.console.Discard = true
	_, _, err = run.include(ctx, c.tx, msg)
	return err
}

// TraceSigned runs a signed transaction at the end of a block, and changes
// nothing. Unlike a call it needs the right nonce, and must pay the block's fees.
func (n *Node) TraceSigned(ctx context.Context, signed *types.Transaction, at BlockRef, newTracer NewTracer) error {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	tx, err := n.recover(n.view().rules, signed)
	if err != nil {
		return err
	}
	s, err := n.envAt(ctx, at)
	if err != nil {
		return err
	}
	if err := s.underpriced(tx); err != nil {
		return err
	}
	tracer, err := newTracer(TraceInfo{BlockNumber: s.header.Number, Chain: s.rules.chain})
	if err != nil {
		return err
	}
	r := n.begin(s, tracer)
	defer r.release()
	r.console.Discard = true
	_, _, err = r.include(ctx, tx, r.message(tx))
	return err
}
