package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// The explorer asks again after each change to the chain, so these keep every answer cheap.
const (
	maxListedContracts = 5000 // that are looked at
	addressPageSize    = 25   // transactions in a page
	maxSearchedTxs     = 5000 // that are looked at for a page
)

// tatamiLists finds what the explorer lists. It keeps no index, so it costs nothing until it is asked.
type tatamiLists struct{ s *Server }

type listedContract struct {
	Address        common.Address  `json:"address"`
	Name           string          `json:"name"`
	File           string          `json:"file,omitempty"`
	Standard       string          `json:"standard,omitempty"`
	Implementation *common.Address `json:"implementation,omitempty"`
}

type contractList struct {
	Contracts []listedContract `json:"contracts"`
	Truncated bool             `json:"truncated"`
}

// Contracts lists, by name, the accounts whose code has a name.
func (t tatamiLists) Contracts(ctx context.Context) (contractList, error) {
	return runJob(ctx, t.s, func(job *job) (contractList, error) { return t.contracts(job.ctx, t.s.node.Freeze()) })
}

func (t tatamiLists) contracts(ctx context.Context, chain *node.Frozen) (contractList, error) {
	list, seen := contractList{Contracts: []listedContract{}}, 0
	for address := range t.s.node.Contracts() {
		if seen++; seen > maxListedContracts {
			list.Truncated = true
			break
		}
		a, err := t.s.config.Artifacts.Account(ctx, chain, address, node.Latest)
		if err := cmp.Or(err, context.Cause(ctx)); err != nil {
			return list, err
		}
		if a.Name != "" {
			list.Contracts = append(list.Contracts, listedContract{address, a.Name, a.File, a.Standard, a.Implementation})
		}
	}
	slices.SortFunc(list.Contracts, func(a, b listedContract) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Address.Cmp(b.Address)) })
	return list, nil
}

// FailedTransactions gives the hashes of those in a block. It returns null unless the block is one of the node's own.
func (t tatamiLists) FailedTransactions(ctx context.Context, id wire.BlockID) ([]common.Hash, error) {
	b, err := t.s.block(ctx, id.Ref())
	if b == nil || b.Remote() {
		return nil, err
	}
	failed := []common.Hash{}
	for _, tx := range b.Txs {
		if tx.Receipt.Status == types.ReceiptStatusFailed {
			failed = append(failed, tx.Hash())
		}
	}
	return failed, nil
}

// txPosition is a place in the chain.
type txPosition struct {
	Block wire.Uint `json:"block"`
	Index wire.Uint `json:"index"`
}

type addressTransactions struct {
	Transactions []addressTransaction `json:"transactions"`
	// Next is where the search goes on. It is null at the chain's start.
	Next *txPosition `json:"next"`
}

type addressTransaction struct {
	Transaction json.RawMessage `json:"transaction"`
	Timestamp   hexutil.Uint64  `json:"timestamp"`
	Failed      bool            `json:"failed"`
}

// AddressTransactions pages back from a position, or from the head. Unlike Otterscan's search it runs nothing again,
// so it misses an inner call that leaves no event.
func (t tatamiLists) AddressTransactions(ctx context.Context, address common.Address, from *txPosition) (*addressTransactions, error) {
	from = cmp.Or(from, &txPosition{Block: math.MaxUint64})
	return runJob(ctx, t.s, func(job *job) (*addressTransactions, error) {
		page, searched := &addressTransactions{Transactions: []addressTransaction{}}, 0
		for b, err := range t.s.node.BlocksWithTxs(job.ctx, 0, uint64(from.Block), true) {
			if err != nil {
				return nil, err
			}
			for i, tx := range slices.Backward(b.Txs) {
				here := txPosition{wire.Uint(b.Number()), wire.Uint(i)}
				if here.Block == from.Block && here.Index > from.Index {
					continue
				}
				found := involves(tx, address)
				if searched++; searched > maxSearchedTxs || found && len(page.Transactions) == addressPageSize {
					page.Next = &here
					return page, nil
				}
				if !found {
					continue
				}
				text := wire.Transaction(tx)
				if err := job.Count(len(text)); err != nil {
					return nil, err
				}
				failed := tx.Receipt.Status == types.ReceiptStatusFailed
				page.Transactions = append(page.Transactions, addressTransaction{text, hexutil.Uint64(b.Header.Time), failed})
			}
		}
		return page, nil
	})
}

// involves reports whether an address sent a transaction, got it or was created by it, or emitted one of its events or
// is a topic of one.
func involves(tx *node.Tx, address common.Address) bool {
	to := tx.Receipt.ContractAddress
	if called := tx.To(); called != nil {
		to = *called
	}
	topic := common.BytesToHash(address[:])
	return tx.From == address || to == address || slices.ContainsFunc(tx.Receipt.Logs, func(log *types.Log) bool {
		return log.Address == address || slices.Contains(log.Topics, topic)
	})
}
