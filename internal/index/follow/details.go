package follow

import (
	"cmp"
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
)

// Call is what a transaction asked for.
type Call struct {
	From  common.Address
	To    *common.Address
	Nonce uint64
	Data  []byte
}

func blockOf(log *types.Log) Block { return Block{log.BlockNumber, log.BlockHash} }

// AddTimes gives logs their timestamps, which some providers leave out.
func (r *Remote) AddTimes(ctx context.Context, logs []*types.Log) error {
	var blocks []Block
	for _, log := range logs {
		if log.BlockTimestamp == 0 {
			blocks = append(blocks, blockOf(log))
		}
	}
	if blocks = slices.Compact(blocks); len(blocks) == 0 {
		return nil
	}
	headers, err := fetch(ctx, r, len(blocks), func(i, _ int) (string, []any) {
		return "eth_getBlockByHash", []any{blocks[i].Hash, false}
	}, func(i, _ int, h header) bool { return h.Hash == blocks[i].Hash }, blocks[len(blocks)-1])
	times := map[common.Hash]uint64{}
	for _, h := range headers {
		times[h.Hash] = uint64(h.Timestamp)
	}
	for _, log := range logs {
		log.BlockTimestamp = cmp.Or(log.BlockTimestamp, times[log.BlockHash])
	}
	return err
}

// Calls returns, for each of some logs, what its transaction called.
func (r *Remote) Calls(ctx context.Context, logs []*types.Log) ([]Call, error) {
	type transaction struct {
		Hash  common.Hash
		From  common.Address
		To    *common.Address
		Nonce hexutil.Uint64
		Input hexutil.Bytes
	}
	if len(logs) == 0 {
		return nil, nil
	}
	txs, err := fetch(ctx, r, len(logs), func(i, try int) (string, []any) {
		if try%2 == 1 { // a node may have pruned its index of old hashes
			return "eth_getTransactionByBlockHashAndIndex", []any{logs[i].BlockHash, hexutil.Uint(logs[i].TxIndex)}
		}
		return "eth_getTransactionByHash", []any{logs[i].TxHash}
	}, func(i, _ int, tx transaction) bool { return tx.Hash == logs[i].TxHash }, blockOf(logs[len(logs)-1]))
	calls := make([]Call, len(txs))
	for i, tx := range txs {
		calls[i] = Call{tx.From, tx.To, uint64(tx.Nonce), tx.Input}
	}
	return calls, err
}
