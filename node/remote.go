package node

import (
	"context"
	"encoding/json"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node/internal/origin"
)

// Remote is the history of a forked chain, up to and with its pinned block. It gives blocks, transactions and
// receipts as the provider's JSON, since other chains have types and members that Ethereum lacks. Answers are cached.
// What does not exist, or came after the pin, is nil. A failure is [ErrProvider].
type Remote struct{ origin *origin.Origin }

// Remote returns the history before a fork, or nil on a chain that is no fork. It serves until the fork is replaced.
func (n *Node) Remote() *Remote { return n.view().chain.remote() }

func (c *chain) remote() *Remote {
	if c.origin == nil {
		return nil
	}
	return &Remote{c.origin}
}

// DefaultForkCacheBytes is what a zero Fork.CacheBytes stands for.
const DefaultForkCacheBytes = origin.DefaultCacheBytes

// ForkWarning tells Config.OnError of trouble that a fork can do without, such as a cache that cannot be written.
type ForkWarning = origin.Warning

// ErrTooWide marks a search of remote logs that would take too many requests.
var ErrTooWide = origin.ErrTooWide

// Pin returns the number and hash of the pinned block.
func (r *Remote) Pin() (uint64, common.Hash) {
	pin := r.origin.Pin()
	return pin.Number.Uint64(), pin.Hash
}

// Hash returns the hash of a block, which must not be past the pin.
func (r *Remote) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	return fromProvider(ctx, func() (common.Hash, error) { return r.origin.HashOf(ctx, number) })
}

// Block returns a block with its whole transactions, or with their hashes.
func (r *Remote) Block(ctx context.Context, number uint64, full bool) (json.RawMessage, error) {
	return fromProvider(ctx, func() (json.RawMessage, error) { return r.origin.BlockJSON(ctx, number, full) })
}

// Transaction returns a transaction.
func (r *Remote) Transaction(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return fromProvider(ctx, func() (json.RawMessage, error) { return r.origin.TransactionJSON(ctx, hash) })
}

// Receipt returns a transaction's receipt.
func (r *Remote) Receipt(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return fromProvider(ctx, func() (json.RawMessage, error) { return r.origin.ReceiptJSON(ctx, hash) })
}

// Locate returns the block that holds a transaction, and its place there.
func (r *Remote) Locate(ctx context.Context, hash common.Hash) (number uint64, index int, found bool, err error) {
	found, err = fromProvider(ctx, func() (found bool, err error) {
		number, index, found, err = r.origin.Locate(ctx, hash)
		return found, err
	})
	return number, index, found, err
}

// Ask returns the provider's answer to a JSON-RPC method about one block, such as eth_getBlockReceipts or
// eth_getProof. args are the method's other arguments. A method that could write or carry calldata is refused.
func (r *Remote) Ask(ctx context.Context, method string, number uint64, args ...any) (json.RawMessage, error) {
	return fromProvider(ctx, func() (json.RawMessage, error) { return r.origin.Pass(ctx, method, number, args...) })
}

// Calls returns the senders and contents of transactions, with nil for one that the provider does not find. Their
// signatures, types and hashes need not be the chain's.
func (r *Remote) Calls(ctx context.Context, hashes []common.Hash) ([]*Tx, error) {
	found, err := fromProvider(ctx, func() ([]origin.Tx, error) { return r.origin.Transactions(ctx, hashes) })
	if err != nil {
		return nil, err
	}
	txs := make([]*Tx, len(found))
	for i, tx := range found {
		if tx.Transaction != nil {
			txs[i] = &Tx{Transaction: tx.Transaction, From: tx.From}
		}
	}
	return txs, nil
}

func (q LogQuery) between(from, to uint64) origin.LogFilter {
	return origin.LogFilter{From: from, To: to, Addresses: q.Addresses, Topics: q.Topics}
}

// Logs returns all the logs with q's addresses and topics between two heights, each with its block's time.
func (r *Remote) Logs(ctx context.Context, q LogQuery, from, to uint64) ([]*types.Log, error) {
	return fromProvider(ctx, func() (logs []*types.Log, err error) {
		err = r.origin.Logs(ctx, q.between(from, to), func(found []*types.Log) bool {
			logs = append(logs, found...)
			return true
		})
		if err != nil {
			return nil, err
		}
		return logs, r.origin.AddTimes(ctx, logs)
	})
}

// LogsAtOnce returns the logs with q's addresses and topics of the whole history, if the provider gives them in one
// request. Many refuse that.
func (r *Remote) LogsAtOnce(ctx context.Context, q LogQuery) ([]*types.Log, error) {
	return fromProvider(ctx, func() ([]*types.Log, error) { return r.origin.LogsAtOnce(ctx, q.between(0, maxHeight)) })
}

// GenesisLogs returns what [Node.GenesisLogs] does on the remote chain, if that is Tatami's.
func (r *Remote) GenesisLogs(ctx context.Context) ([]*types.Log, error) {
	return fromProvider(ctx, func() ([]*types.Log, error) { return r.origin.GenesisLogs(ctx) })
}

// blockLogs is chain.logs for the blocks up to the pin. It reports whether visit wants more.
func (r *Remote) blockLogs(ctx context.Context, from, to uint64, q LogQuery, visit func(uint64, []*types.Log) bool) (more bool, err error) {
	return fromProvider(ctx, func() (bool, error) {
		more := true
		err := r.origin.Logs(ctx, q.between(from, to), func(logs []*types.Log) bool {
			for len(logs) > 0 && more {
				number, count := logs[0].BlockNumber, 1
				for count < len(logs) && logs[count].BlockNumber == number {
					count++
				}
				more, logs = visit(number, logs[:count:count]), logs[count:]
			}
			return more
		})
		return more, err
	})
}

// WithURL returns the settings for a fork of another provider, which may have another chain. Headers hold keys, so they
// go along only to the same host.
func (f Fork) WithURL(url string) Fork {
	if url != f.URL {
		c := origin.Config{URL: f.URL, Headers: f.Headers}.WithURL(url)
		f.URL, f.MoreURLs, f.Headers, f.ChainID = url, nil, c.Headers, 0
	}
	return f
}
