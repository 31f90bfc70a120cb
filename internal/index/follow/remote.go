package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/remote"
)

const (
	// nearHead is how many blocks a replica commonly lags at most. One that is asked for a range past its own head may
	// answer with what it has and say nothing, so these blocks are asked for one by one, by hash, which it must refuse.
	nearHead = 128
	// patience is how long a block must be missing before a chain is believed to have become shorter.
	patience = time.Minute
)

// Remote is a chain behind JSON-RPC. It asks only for logs, headers and transactions, never for old state.
// Any call may reach a replica that lags, so it takes no absence for a fact.
type Remote struct {
	Client *rpc.Client
	// Addresses are the contracts whose logs are wanted. With none, all are.
	Addresses []common.Address

	missing      uint64 // a height that Hash has not found since missingSince
	missingSince time.Time
	// laggedFar says that some replica has lacked an old block. From then on a batch proves nothing, since a provider
	// may spread its calls among replicas.
	laggedFar bool
}

// header is read as the chain states it: not every chain hashes a header as Ethereum does.
type header struct {
	Number, Timestamp hexutil.Uint64
	Hash, ParentHash  common.Hash
	LogsBloom         hexutil.Bytes
}

func (r *Remote) call(ctx context.Context, result any, method string, args ...any) error {
	if err := r.Client.CallContext(ctx, result, method, args...); err != nil {
		return fmt.Errorf("%s: %w", method, remote.Explain(err))
	}
	return nil
}

// Head implements [Source].
func (r *Remote) Head(ctx context.Context) (Block, error) {
	var h header
	err := r.call(ctx, &h, "eth_getBlockByNumber", "latest", false)
	if err == nil && h.Hash == (common.Hash{}) {
		err = errors.New("the chain has no latest block")
	}
	r.found(h)
	return Block{uint64(h.Number), h.Hash}, err
}

// Hash implements [Source]. It is only asked for heights that the chain has had.
func (r *Remote) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	var h header
	err := persist(ctx, func() (bool, error) {
		// Some providers refuse a block past their head, and some give null.
		if err := r.call(ctx, &h, "eth_getBlockByNumber", hexutil.Uint64(number), false); err != nil && !errors.As(err, new(rpc.Error)) {
			return false, err
		}
		if h.Hash != (common.Hash{}) {
			r.found(h)
			return true, nil
		}
		if r.missingSince.IsZero() {
			r.missing, r.missingSince = number, time.Now()
		}
		return time.Since(r.missingSince) > patience || r.revertedBelow(ctx, number), nil
	})
	if errors.Is(err, ErrLagging) {
		err = fmt.Errorf("%w: it does not have block %d", err, number)
	}
	return h.Hash, err
}

func (r *Remote) found(h header) {
	if uint64(h.Number) >= r.missing {
		r.missingSince = time.Time{}
	}
}

// revertedBelow reports whether this is a development node that says it has no block at a height. Only such a chain
// becomes shorter, and it has no replicas.
func (r *Remote) revertedBelow(ctx context.Context, number uint64) bool {
	var metadata struct{ LatestBlockNumber *uint64 }
	err := r.call(ctx, &metadata, "hardhat_metadata") // anvil and Tatami have it too
	return err == nil && metadata.LatestBlockNumber != nil && *metadata.LatestBlockNumber < number
}

// GenesisLogs implements [Source]. It takes a refusal to mean that the chain is not Tatami's.
func (r *Remote) GenesisLogs(ctx context.Context) (logs []*types.Log, err error) {
	if err := r.call(ctx, &logs, "tatami_genesisLogs"); err != nil && !remote.Declined(err) {
		return nil, err
	}
	return slices.DeleteFunc(logs, r.unwanted), nil
}

func (r *Remote) unwanted(log *types.Log) bool {
	return log == nil || log.Removed || len(r.Addresses) > 0 && !slices.Contains(r.Addresses, log.Address)
}

// filterOf returns the argument of eth_getLogs, less its blocks.
func filterOf(addresses []common.Address, topics []common.Hash) map[string]any {
	filter := map[string]any{}
	if len(topics) > 0 {
		filter["topics"] = [][]common.Hash{topics}
	}
	if len(addresses) > 0 {
		filter["address"] = addresses
	}
	return filter
}

// Logs implements [Source].
func (r *Remote) Logs(ctx context.Context, blocks Range, topics []common.Hash) (logs []*types.Log, err error) {
	recent := blocks
	if near := blocks.Head + 1 - min(nearHead, blocks.Head+1); blocks.From < near {
		if logs, err = r.oldLogs(ctx, blocks.From, min(blocks.To.Number, near-1), blocks.Head, topics); err != nil {
			return nil, err
		}
		recent.From, recent.Parent = near, common.Hash{}
	}
	if recent.From <= recent.To.Number {
		more, err := r.logsByHash(ctx, recent, topics)
		if err != nil {
			return nil, err
		}
		logs = append(logs, more...)
	}
	slices.SortStableFunc(logs, func(a, b *types.Log) int {
		return cmp.Or(cmp.Compare(a.BlockNumber, b.BlockNumber), cmp.Compare(a.TxIndex, b.TxIndex), cmp.Compare(a.Index, b.Index))
	})
	return logs, nil
}

// logsByHash reads a range block by block, once it has found that each is the parent of the next.
func (r *Remote) logsByHash(ctx context.Context, blocks Range, topics []common.Hash) (logs []*types.Log, err error) {
	headers, err := r.headers(ctx, blocks)
	if err != nil {
		return nil, err
	}
	lists, err := fetch(ctx, r, len(headers), func(i, _ int) (string, []any) {
		filter := filterOf(r.Addresses, topics)
		filter["blockHash"] = headers[i].Hash
		return "eth_getLogs", []any{filter}
	}, func(i, try int, list []*types.Log) bool {
		// A replica may have a block before its logs. A bloom has false positives, so it is doubted only once.
		return len(list) > 0 || try > 0 || !r.inBloom(headers[i])
	}, blocks.To)
	if err != nil {
		return nil, err
	}
	for i, list := range lists {
		for _, log := range slices.DeleteFunc(list, r.unwanted) {
			if log.BlockHash != headers[i].Hash {
				return nil, errors.New("eth_getLogs returned logs of other blocks")
			}
			log.BlockTimestamp = uint64(headers[i].Timestamp)
			logs = append(logs, log)
		}
	}
	return logs, nil
}

func (r *Remote) inBloom(h header) bool {
	return len(h.LogsBloom) == types.BloomByteLength &&
		slices.ContainsFunc(r.Addresses, func(address common.Address) bool { return types.Bloom(h.LogsBloom).Test(address[:]) })
}

// headers returns those of a range, oldest first. Replicas may be on different branches, so it checks that they are one chain.
func (r *Remote) headers(ctx context.Context, blocks Range) ([]header, error) {
	headers, err := fetch(ctx, r, int(blocks.To.Number-blocks.From+1), func(i, _ int) (string, []any) {
		return "eth_getBlockByNumber", []any{hexutil.Uint64(blocks.From + uint64(i)), false}
	}, func(_, _ int, h header) bool { return h.Hash != common.Hash{} }, blocks.To)
	if err != nil {
		return nil, err
	}
	parent := blocks.Parent
	for _, h := range headers {
		// Hardhat's bulk blocks name no parent, and after anvil loads a state its block 1 names another chain's genesis.
		if h.ParentHash != parent && h.ParentHash != (common.Hash{}) && parent != (common.Hash{}) && h.Number > 1 {
			return nil, ErrMoved
		}
		parent = h.Hash
	}
	if parent != blocks.To.Hash {
		return nil, ErrMoved
	}
	return headers, nil
}
