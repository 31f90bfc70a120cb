package rpc

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// debugRaw gives parts of the chain in the binary forms that their hashes cover.
type debugRaw struct{ s *Server }

// existingBlock is for the methods that give an error, and not null, for an unknown block.
func (s *Server) existingBlock(ctx context.Context, ref node.BlockRef) (*node.Block, error) {
	b, err := s.block(ctx, ref)
	if b == nil && err == nil {
		err = coded(fmt.Errorf("%w: %v", node.ErrUnknownBlock, ref))
	}
	return b, err
}

func (d debugRaw) GetRawHeader(ctx context.Context, id wire.BlockID) (hexutil.Bytes, error) {
	b, err := d.s.existingBlock(ctx, id.Ref())
	if err != nil {
		return nil, err
	} else if remote := d.s.remote(ctx, b); remote != nil {
		return decoded[hexutil.Bytes](remote.ask("debug_getRawHeader"))
	}
	return rlp.EncodeToBytes(b.Header)
}

func (d debugRaw) GetRawBlock(ctx context.Context, id wire.BlockID) (hexutil.Bytes, error) {
	b, err := d.s.existingBlock(ctx, id.Ref())
	if err != nil {
		return nil, err
	} else if remote := d.s.remote(ctx, b); remote != nil {
		return decoded[hexutil.Bytes](remote.ask("debug_getRawBlock"))
	}
	size := 0 // the block's own Size would encode all of it
	for _, tx := range b.Txs {
		size += 2 * int(tx.Size())
	}
	return sized(ctx, d.s, size, func() (hexutil.Bytes, error) { return rlp.EncodeToBytes(b.Eth()) })
}

func (d debugRaw) GetRawReceipts(ctx context.Context, id wire.BlockID) ([]hexutil.Bytes, error) {
	return d.ofEachTx(ctx, "debug_getRawReceipts", id, func(tx *node.Tx) ([]byte, error) { return tx.Receipt.MarshalBinary() })
}

func (d debugRaw) GetRawTransactions(ctx context.Context, id wire.BlockID) ([]hexutil.Bytes, error) {
	return d.ofEachTx(ctx, "debug_getRawTransactions", id, (*node.Tx).MarshalBinary)
}

func (d debugRaw) ofEachTx(ctx context.Context, method string, id wire.BlockID, encode func(*node.Tx) ([]byte, error)) ([]hexutil.Bytes, error) {
	b, err := d.s.existingBlock(ctx, id.Ref())
	if err != nil {
		return nil, err
	} else if remote := d.s.remote(ctx, b); remote != nil {
		return decoded[[]hexutil.Bytes](remote.ask(method))
	}
	return runJob(ctx, d.s, func(job *job) ([]hexutil.Bytes, error) {
		list := make([]hexutil.Bytes, len(b.Txs))
		for i, tx := range b.Txs {
			raw, err := encode(tx)
			if err := cmp.Or(err, job.Count(2*len(raw))); err != nil {
				return nil, err
			}
			list[i] = raw
		}
		return list, nil
	})
}

func (d debugRaw) GetRawTransaction(ctx context.Context, hash common.Hash) (*hexutil.Bytes, error) {
	return ethBlocks(d).GetRawTransactionByHash(ctx, hash)
}

// CodeByHash gives empty code for a hash that no account has, as anvil does.
func (d debugRaw) CodeByHash(ctx context.Context, hash common.Hash, at *wire.BlockID) (hexutil.Bytes, error) {
	return answer(d.s.node.CodeByHash(d.s.caller(ctx), hash, at.Ref()))
}
