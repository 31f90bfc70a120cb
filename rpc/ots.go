package rpc

import (
	"context"
	"encoding/json"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// erigonAPI has the one method of Erigon's without which Otterscan does not connect.
type erigonAPI struct{ s *Server }

// GetHeaderByNumber gives the transactions' hashes too, as anvil does.
func (e erigonAPI) GetHeaderByNumber(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	return ethBlocks(e).GetBlockByNumber(ctx, id, nil)
}

// otsAPI answers Otterscan about one block, transaction or account.
type otsAPI struct{ s *Server }

func (otsAPI) GetApiLevel() int { return 8 }

func (o otsAPI) HasCode(ctx context.Context, address common.Address, at *wire.BlockID) (bool, error) {
	code, err := ethState(o).GetCode(ctx, address, at)
	return len(code) > 0, err
}

// addressesOnly records who called whom, and with how much ether.
var addressesOnly = tracer.Options{Calls: true, SkipData: true}

func (o otsAPI) TraceTransaction(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return asList(o.s.listCalls(ctx, o.s.replayOfTx(hash), allCalls, func(call *tracer.Call, _ node.TraceInfo) json.RawMessage {
		return wire.OtsCall(call)
	}))
}

func (o otsAPI) GetInternalOperations(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return asList(o.s.listCalls(ctx, o.s.replayOfTx(hash), addressesOnly, func(call *tracer.Call, _ node.TraceInfo) json.RawMessage {
		return wire.OtsOperation(call)
	}))
}

// GetTransactionError returns a transaction's revert data, which is empty unless it reverted.
func (o otsAPI) GetTransactionError(ctx context.Context, hash common.Hash) (hexutil.Bytes, error) {
	switch tx, err := o.s.transaction(hash); {
	case err != nil:
		return nil, err
	case tx != nil:
		return tx.Output, nil
	}
	var data []byte // a fork's remote transaction has to run again
	_, err := o.s.listCalls(ctx, o.s.replayOfTx(hash), allCalls, func(call *tracer.Call, _ node.TraceInfo) json.RawMessage {
		if len(call.Path) == 0 && call.Err != nil {
			data = call.Output
		}
		return nil
	})
	return data, err
}

func (o otsAPI) GetTransactionBySenderAndNonce(ctx context.Context, sender common.Address, nonce wire.Uint) (*common.Hash, error) {
	tx, err := o.s.transactionByNonce(ctx, "ots_getTransactionBySenderAndNonce", sender, nonce)
	if tx == nil {
		return nil, err
	}
	return new(tx.Hash()), nil
}

// ownBlock returns a block or nil, and refuses a fork's remote one.
func (o otsAPI) ownBlock(ctx context.Context, method string, ref node.BlockRef) (*node.Block, error) {
	b, err := o.s.block(ctx, ref)
	if b != nil && b.Remote() {
		return nil, o.s.refuseRemote(method, b.Number())
	}
	return b, err
}

func (o otsAPI) GetBlockDetails(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	b, err := o.ownBlock(ctx, "ots_getBlockDetails", id.Ref())
	return wire.OtsBlock(b), err
}

func (o otsAPI) GetBlockDetailsByHash(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	b, err := o.ownBlock(ctx, "ots_getBlockDetailsByHash", node.AtHash(hash))
	return wire.OtsBlock(b), err
}

// GetBlockTransactions counts pages from the end of the block, since Otterscan lists the last transaction first.
func (o otsAPI) GetBlockTransactions(ctx context.Context, id wire.BlockID, page, pageSize wire.Uint) (json.RawMessage, error) {
	b, err := o.ownBlock(ctx, "ots_getBlockTransactions", id.Ref())
	if b == nil {
		return nil, err
	}
	count := wire.Uint(len(b.Txs))
	size := min(pageSize, count)
	end := count - min(count, min(page, count)*size)
	txs := b.Txs[end-min(end, size) : end]
	return sized(ctx, o.s, wire.ReceiptsSize(txs...), func() (json.RawMessage, error) { return wire.OtsBlockPage(b, txs), nil })
}
