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
	} else if remote := e.s.remote(ctx, b); remote != nil {
		return remote.json(full)
	}
	return sized(ctx, e.s, wire.BlockSize(b, full), func() (json.RawMessage, error) { return wire.Block(b, full), nil })
}

func (e ethBlocks) GetHeaderByNumber(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	return e.header(ctx, id.Ref())
}

func (e ethBlocks) GetHeaderByHash(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return e.header(ctx, node.AtHash(hash))
}

func (e ethBlocks) header(ctx context.Context, ref node.BlockRef) (json.RawMessage, error) {
	b, err := e.s.block(ctx, ref)
	if remote := e.s.remote(ctx, b); remote != nil {
		return remote.header()
	}
	return wire.Header(b), err
}

func (e ethBlocks) GetBlockReceipts(ctx context.Context, id wire.BlockID) (json.RawMessage, error) {
	b, err := e.s.block(ctx, id.Ref())
	if b == nil {
		return nil, err
	} else if remote := e.s.remote(ctx, b); remote != nil {
		return remote.ask("eth_getBlockReceipts")
	}
	return sized(ctx, e.s, wire.ReceiptsSize(b.Txs...), func() (json.RawMessage, error) { return wire.Receipts(b), nil })
}

func (e ethBlocks) GetBlockTransactionCountByNumber(ctx context.Context, id wire.BlockID) (*hexutil.Uint, error) {
	txs, _, err := e.counts(ctx, id.Ref())
	return txs, err
}

func (e ethBlocks) GetBlockTransactionCountByHash(ctx context.Context, hash common.Hash) (*hexutil.Uint, error) {
	txs, _, err := e.counts(ctx, node.AtHash(hash))
	return txs, err
}

func (e ethBlocks) GetUncleCountByBlockNumber(ctx context.Context, id wire.BlockID) (*hexutil.Uint, error) {
	_, uncles, err := e.counts(ctx, id.Ref())
	return uncles, err
}

func (e ethBlocks) GetUncleCountByBlockHash(ctx context.Context, hash common.Hash) (*hexutil.Uint, error) {
	_, uncles, err := e.counts(ctx, node.AtHash(hash))
	return uncles, err
}

// counts returns how many transactions and uncles a block has. Only a remote one from before the merge has uncles.
func (e ethBlocks) counts(ctx context.Context, ref node.BlockRef) (txs, uncles *hexutil.Uint, err error) {
	b, err := e.s.block(ctx, ref)
	if b == nil {
		return nil, nil, err
	} else if remote := e.s.remote(ctx, b); remote != nil {
		body, err := remote.body(false)
		return new(hexutil.Uint(len(body.Transactions))), new(hexutil.Uint(len(body.Uncles))), err
	}
	return new(hexutil.Uint(len(b.Txs))), new(hexutil.Uint), nil
}

func (e ethBlocks) GetUncleByBlockNumberAndIndex(ctx context.Context, id wire.BlockID, index wire.Uint) (json.RawMessage, error) {
	return e.uncle(ctx, id.Ref(), index)
}

func (e ethBlocks) GetUncleByBlockHashAndIndex(ctx context.Context, hash common.Hash, index wire.Uint) (json.RawMessage, error) {
	return e.uncle(ctx, node.AtHash(hash), index)
}

func (e ethBlocks) uncle(ctx context.Context, ref node.BlockRef, index wire.Uint) (json.RawMessage, error) {
	remote, err := e.s.remoteAt(ctx, ref)
	if remote == nil {
		return nil, err
	}
	if body, err := remote.body(false); err != nil || uint64(index) >= uint64(len(body.Uncles)) {
		return nil, err
	}
	return remote.ask("eth_getUncleByBlockNumberAndIndex", hexutil.Uint64(index))
}

// transaction returns a mined or pooled transaction, or nil. A look-up is too short to be worth cancelling.
func (s *Server) transaction(hash common.Hash) (*node.Tx, error) {
	return answer(s.node.Transaction(s.ctx, hash))
}

func (e ethBlocks) GetTransactionByHash(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	tx, err := e.s.transaction(hash)
	if tx == nil && err == nil {
		return e.s.remoteTransaction(ctx, hash, (*node.Remote).Transaction)
	}
	return wire.Transaction(tx), err
}

// transactionByNonce returns a sender's mined or pooled transaction, or nil.
func (s *Server) transactionByNonce(ctx context.Context, method string, sender common.Address, nonce wire.Uint) (*node.Tx, error) {
	tx, err := s.node.TransactionByNonce(s.ctx, sender, uint64(nonce))
	if tx == nil && err == nil {
		err = s.refuseRemoteNonce(ctx, method, sender, uint64(nonce))
	}
	return tx, coded(err)
}

func (e ethBlocks) GetTransactionBySenderAndNonce(ctx context.Context, sender common.Address, nonce wire.Uint) (json.RawMessage, error) {
	tx, err := e.s.transactionByNonce(ctx, "eth_getTransactionBySenderAndNonce", sender, nonce)
	return wire.Transaction(tx), err
}

func (e ethBlocks) GetTransactionByBlockNumberAndIndex(ctx context.Context, id wire.BlockID, index wire.Uint) (json.RawMessage, error) {
	return e.transactionIn(ctx, id.Ref(), index)
}

func (e ethBlocks) GetTransactionByBlockHashAndIndex(ctx context.Context, hash common.Hash, index wire.Uint) (json.RawMessage, error) {
	return e.transactionIn(ctx, node.AtHash(hash), index)
}

func (e ethBlocks) transactionIn(ctx context.Context, ref node.BlockRef, index wire.Uint) (json.RawMessage, error) {
	b, err := e.s.block(ctx, ref)
	if remote := e.s.remote(ctx, b); remote != nil {
		body, err := remote.body(true)
		if uint64(index) >= uint64(len(body.Transactions)) {
			return nil, err
		}
		return body.Transactions[index], err
	}
	return wire.Transaction(transactionAt(b, index)), err
}

func (e ethBlocks) GetRawTransactionByHash(ctx context.Context, hash common.Hash) (*hexutil.Bytes, error) {
	tx, err := e.s.transaction(hash)
	chain := e.s.node.Remote()
	if tx != nil || err != nil || chain == nil {
		return rawTransaction(tx, err)
	}
	number, index, found, err := chain.Locate(e.s.caller(ctx), hash)
	if !found {
		return nil, coded(err)
	}
	return e.rawTransactionIn(ctx, node.AtNumber(number), wire.Uint(index))
}

func (e ethBlocks) GetRawTransactionByBlockNumberAndIndex(ctx context.Context, id wire.BlockID, index wire.Uint) (*hexutil.Bytes, error) {
	return e.rawTransactionIn(ctx, id.Ref(), index)
}

func (e ethBlocks) GetRawTransactionByBlockHashAndIndex(ctx context.Context, hash common.Hash, index wire.Uint) (*hexutil.Bytes, error) {
	return e.rawTransactionIn(ctx, node.AtHash(hash), index)
}

func (e ethBlocks) rawTransactionIn(ctx context.Context, ref node.BlockRef, index wire.Uint) (*hexutil.Bytes, error) {
	b, err := e.s.block(ctx, ref)
	if remote := e.s.remote(ctx, b); remote != nil {
		return decoded[*hexutil.Bytes](remote.ask("eth_getRawTransactionByBlockNumberAndIndex", hexutil.Uint64(index)))
	}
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
	if tx == nil && err == nil {
		return e.s.remoteTransaction(ctx, hash, (*node.Remote).Receipt)
	} else if tx == nil || tx.Receipt == nil {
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
