package rpc

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethBlocks reads blocks, transactions, receipts and logs. What is not there is null.
type ethBlocks struct{ s *Server }

func (s *Server) block(ctx context.Context, ref node.BlockRef) (*node.Block, error) {
	return answer(s.node.Block(s.caller(ctx), ref))
}

func (e ethBlocks) GetBlockByNumber(ctx context.Context, id wire.BlockID, full *bool) (json.RawMessage, error) {
	return e.encodeBlock(ctx, id.Ref(), isSet(full))
}

func (e ethBlocks) GetBlockByHash(ctx context.Context, hash common.Hash, full *bool) (json.RawMessage, error) {
	return e.encodeBlock(ctx, node.AtHash(hash), isSet(full))
}

func (e ethBlocks) encodeBlock(ctx context.Context, ref node.BlockRef, full bool) (json.RawMessage, error) {
	b, err := e.s.block(ctx, ref)
	if b == nil {
		return nil, err
	}
	return sized(ctx, e.s, wire.BlockSize(b, full), func() (json.RawMessage, error) { return wire.Block(b, full), nil })
}

func (e ethBlocks) GetHeaderByNumber(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	b, err := e.s.block(ctx, id.Ref())
	return wire.Header(b), err
}

func (e ethBlocks) GetHeaderByHash(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	b, err := e.s.block(ctx, node.AtHash(hash))
	return wire.Header(b), err
}

func (e ethBlocks) GetBlockReceipts(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	b, err := e.s.block(ctx, id.Ref())
	if b == nil {
		return nil, err
	}
	return sized(ctx, e.s, wire.ReceiptsSize(b.Txs...), func() (json.RawMessage, error) { return wire.Receipts(b), nil })
}

func (e ethBlocks) GetBlockTransactionCountByNumber(ctx context.Context, id wire.BlockID) (*hexutil.Uint, error) {
	return transactionCount(e.s.block(ctx, id.Ref()))
}

func (e ethBlocks) GetBlockTransactionCountByHash(ctx context.Context, hash common.Hash) (*hexutil.Uint, error) {
	return transactionCount(e.s.block(ctx, node.AtHash(hash)))
}

func transactionCount(b *node.Block, err error) (*hexutil.Uint, error) {
	if b == nil {
		return nil, err
	}
	return new(hexutil.Uint(len(b.Txs))), nil
}

// No block has had an uncle since the merge.

func (e ethBlocks) GetUncleCountByBlockNumber(ctx context.Context, id wire.BlockID) (*hexutil.Uint, error) {
	return uncleCount(e.s.block(ctx, id.Ref()))
}

func (e ethBlocks) GetUncleCountByBlockHash(ctx context.Context, hash common.Hash) (*hexutil.Uint, error) {
	return uncleCount(e.s.block(ctx, node.AtHash(hash)))
}

func uncleCount(b *node.Block, err error) (*hexutil.Uint, error) {
	if b == nil {
		return nil, err
	}
	return new(hexutil.Uint), nil
}

func (ethBlocks) GetUncleByBlockNumberAndIndex(wire.BlockID, wire.Uint) json.RawMessage { return nil }
func (ethBlocks) GetUncleByBlockHashAndIndex(common.Hash, wire.Uint) json.RawMessage    { return nil }

// transaction returns a mined or pooled transaction, or nil. A look-up is too short to be worth cancelling.
func (s *Server) transaction(hash common.Hash) (*node.Tx, error) {
	return answer(s.node.Transaction(s.ctx, hash))
}

func (e ethBlocks) GetTransactionByHash(hash common.Hash) (json.RawMessage, error) {
	tx, err := e.s.transaction(hash)
	return wire.Transaction(tx), err
}

func (e ethBlocks) GetTransactionBySenderAndNonce(sender common.Address, nonce wire.Uint) (json.RawMessage, error) {
	tx, err := e.s.node.TransactionByNonce(e.s.ctx, sender, uint64(nonce))
	return wire.Transaction(tx), coded(err)
}

func (e ethBlocks) GetTransactionByBlockNumberAndIndex(ctx context.Context, id wire.BlockID, index wire.Uint) (json.RawMessage, error) {
	b, err := e.s.block(ctx, id.Ref())
	return wire.Transaction(transactionAt(b, index)), err
}

func (e ethBlocks) GetTransactionByBlockHashAndIndex(ctx context.Context, hash common.Hash, index wire.Uint) (json.RawMessage, error) {
	b, err := e.s.block(ctx, node.AtHash(hash))
	return wire.Transaction(transactionAt(b, index)), err
}

func (e ethBlocks) GetRawTransactionByHash(hash common.Hash) (*hexutil.Bytes, error) {
	return rawTransaction(e.s.transaction(hash))
}

func (e ethBlocks) GetRawTransactionByBlockNumberAndIndex(ctx context.Context, id wire.BlockID, index wire.Uint) (*hexutil.Bytes, error) {
	b, err := e.s.block(ctx, id.Ref())
	return rawTransaction(transactionAt(b, index), err)
}

func (e ethBlocks) GetRawTransactionByBlockHashAndIndex(ctx context.Context, hash common.Hash, index wire.Uint) (*hexutil.Bytes, error) {
	b, err := e.s.block(ctx, node.AtHash(hash))
	return rawTransaction(transactionAt(b, index), err)
}

func transactionAt(b *node.Block, index wire.Uint) *node.Tx {
	if b == nil || uint64(index) >= uint64(len(b.Txs)) {
		return nil
	}
	return b.Txs[index]
}

func rawTransaction(tx *node.Tx, err error) (*hexutil.Bytes, error) {
	if tx == nil {
		return nil, err
	}
	raw, err := tx.MarshalBinary()
	return (*hexutil.Bytes)(&raw), err
}

func (e ethBlocks) GetTransactionReceipt(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	tx, err := e.s.transaction(hash)
	if tx == nil || tx.Receipt == nil {
		return nil, err
	}
	return sized(ctx, e.s, wire.ReceiptsSize(tx), func() (json.RawMessage, error) { return wire.Receipt(tx), nil })
}

func (e ethBlocks) GetLogs(ctx context.Context, filter wire.LogFilter) (json.RawMessage, error) {
	logs, err := inTurn(ctx, e.s, e.s.replyMemory(), func(ctx context.Context) (json.RawMessage, error) {
		logs, err := e.s.node.Logs(ctx, filter.Query)
		return wire.Logs(logs), err
	})
	if errors.Is(err, node.ErrUnknownBlock) {
		return nil, &codedError{code: codeServer, message: err.Error()} // as go-ethereum and anvil code it here
	}
	return logs, coded(err)
}
