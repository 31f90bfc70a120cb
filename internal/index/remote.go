package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/index/indexdb"
)

const (
	callTimeout = 30 * time.Second
	firstBatch  = 100
)

// remote is a chain behind JSON-RPC. It asks only for logs, headers and transactions, never for old state.
type remote struct {
	client *rpc.Client
	world  common.Address
	poll   time.Duration
	batch  int // the calls that the provider takes at once
}

// Remote returns the source for any chain that speaks JSON-RPC. It delivers the logs of one world, or of all if
// world is zero, and looks for new blocks at each poll.
func Remote(client *rpc.Client, world common.Address, poll time.Duration) Source {
	return &remote{client, world, poll, firstBatch}
}

// header is read as the chain states it: not every chain hashes a header as Ethereum does.
type header struct {
	Number, Timestamp hexutil.Uint64
	Hash              common.Hash
}

func (r *remote) call(ctx context.Context, result any, method string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := r.client.CallContext(ctx, result, method, args...); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	return nil
}

func (r *remote) Head(ctx context.Context) (indexdb.Block, error) {
	var h header
	err := r.call(ctx, &h, "eth_getBlockByNumber", "latest", false)
	if err == nil && h.Hash == (common.Hash{}) {
		err = errors.New("the chain has no latest block")
	}
	return indexdb.Block{Number: uint64(h.Number), Hash: h.Hash}, err
}

func (r *remote) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	var h header
	err := r.call(ctx, &h, "eth_getBlockByNumber", hexutil.Uint64(number), false)
	if refused(err) { // some providers answer so for a block past their head
		if head, err := r.Head(ctx); err == nil && head.Number < number {
			return common.Hash{}, nil
		}
	}
	return h.Hash, err
}

// GenesisLogs takes a refusal to mean that the chain is not Tatami's.
func (r *remote) GenesisLogs(ctx context.Context) (logs []*types.Log, err error) {
	if err := r.call(ctx, &logs, "tatami_genesisLogs"); err != nil && !refused(err) {
		return nil, err
	}
	return slices.DeleteFunc(logs, r.unwanted), nil
}

func (r *remote) unwanted(log *types.Log) bool {
	return log == nil || log.Removed || r.world != common.Address{} && log.Address != r.world
}

func (r *remote) Logs(ctx context.Context, from uint64, to indexdb.Block, topics []common.Hash) (logs []*types.Log, err error) {
	filter := map[string]any{"fromBlock": hexutil.Uint64(from), "toBlock": hexutil.Uint64(to.Number), "topics": [][]common.Hash{topics}}
	if r.world != (common.Address{}) {
		filter["address"] = r.world
	}
	// Providers have no common code or wording for a range that is too wide, and some only time out.
	if err := r.call(ctx, &logs, "eth_getLogs", filter); refused(err) || errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w: %w", ErrTooWide, err)
	} else if err != nil {
		return nil, err
	}
	logs = slices.DeleteFunc(logs, r.unwanted)
	slices.SortStableFunc(logs, func(a, b *types.Log) int {
		return cmp.Or(cmp.Compare(a.BlockNumber, b.BlockNumber), cmp.Compare(a.TxIndex, b.TxIndex), cmp.Compare(a.Index, b.Index))
	})
	if len(logs) > 0 && (logs[0].BlockNumber < from || logs[len(logs)-1].BlockNumber > to.Number) {
		return nil, errors.New("eth_getLogs returned logs of other blocks")
	}
	return logs, r.addTimes(ctx, logs)
}

// addTimes is for providers whose logs lack blockTimestamp.
func (r *remote) addTimes(ctx context.Context, logs []*types.Log) error {
	var blocks []common.Hash
	for _, log := range logs {
		if log.BlockTimestamp == 0 {
			blocks = append(blocks, log.BlockHash)
		}
	}
	blocks = slices.Compact(blocks)
	headers, err := fetchAll[header](ctx, r, "eth_getBlockByHash", blocks, false)
	times := map[common.Hash]uint64{}
	for _, h := range headers {
		times[h.Hash] = uint64(h.Timestamp)
	}
	for _, log := range logs {
		log.BlockTimestamp = cmp.Or(log.BlockTimestamp, times[log.BlockHash])
	}
	return err
}

func (r *remote) Calls(ctx context.Context, hashes []common.Hash) ([]indexdb.Call, error) {
	txs, err := fetchAll[struct {
		From  common.Address
		To    *common.Address
		Nonce hexutil.Uint64
		Input hexutil.Bytes
	}](ctx, r, "eth_getTransactionByHash", hashes)
	calls := make([]indexdb.Call, len(txs))
	for i, tx := range txs {
		calls[i] = indexdb.Call{From: tx.From, To: tx.To, Nonce: uint64(tx.Nonce), Data: tx.Input}
	}
	return calls, err
}

// fetchAll calls a method for each hash, in batches that shrink if the provider refuses them. What is no longer
// found, as on a node that prunes its index of transactions, is left zero.
func fetchAll[T any](ctx context.Context, r *remote, method string, hashes []common.Hash, more ...any) ([]T, error) {
	results := make([]T, len(hashes))
	for done := 0; done < len(hashes); {
		batch := make([]rpc.BatchElem, min(r.batch, len(hashes)-done))
		for i := range batch {
			batch[i] = rpc.BatchElem{Method: method, Args: append([]any{hashes[done+i]}, more...), Result: &results[done+i]}
		}
		switch err := r.callAll(ctx, batch); {
		case err == nil:
			done += len(batch)
		case len(batch) > 1 && ctx.Err() == nil && !temporary(err):
			r.batch = len(batch) / 2
		default:
			return nil, err
		}
	}
	return results, nil
}

func (r *remote) callAll(ctx context.Context, batch []rpc.BatchElem) error {
	if len(batch) == 1 {
		return r.call(ctx, batch[0].Result, batch[0].Method, batch[0].Args...)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := r.client.BatchCallContext(ctx, batch)
	for _, call := range batch {
		err = cmp.Or(err, call.Error)
	}
	return err
}

func (r *remote) Wait(ctx context.Context) error {
	select {
	case <-time.After(r.poll):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// refused reports whether the provider heard a request and declined it, so that the same again would not help.
func refused(err error) bool {
	return !temporary(err) && (errors.As(err, new(rpc.Error)) || errors.As(err, new(rpc.HTTPError)))
}

// temporary reports whether the provider was overloaded or out of reach, so that a retry may succeed.
func temporary(err error) bool {
	var status rpc.HTTPError
	if errors.As(err, &status) {
		return status.StatusCode == http.StatusTooManyRequests || status.StatusCode >= http.StatusInternalServerError
	}
	return errors.As(err, new(net.Error))
}
