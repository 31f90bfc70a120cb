package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// otsSearch answers Otterscan's searches of the whole chain, by running blocks again. On a fork they
// cover the blocks after the pin.
type otsSearch struct{ s *Server }

// callsOf hands visit the calls of each of a block's transactions. A block whose state is gone cannot run again, and
// then a transaction has only its own top call.
func (o otsSearch) callsOf(job *job, b *node.Block, visit func(*node.Tx, *tracer.Recording)) error {
	err := o.s.node.TraceBlock(job.ctx, node.AtHash(b.Hash), job.recorder(addressesOnly, func(info node.TraceInfo, r *tracer.Recording) error {
		visit(b.Txs[info.TxIndex], r)
		return nil
	}))
	if !errors.Is(err, node.ErrPruned) {
		return job.outcome(err)
	}
	for _, tx := range b.Txs {
		top := tracer.Call{Op: vm.CREATE, From: tx.From, To: tx.Receipt.ContractAddress}
		if to := tx.To(); to != nil {
			top.Op, top.To = vm.CALL, *to
		}
		if tx.Receipt.Status == types.ReceiptStatusFailed {
			top.Err = errors.New(tx.Err)
		}
		visit(tx, &tracer.Recording{Calls: []tracer.Call{top}})
	}
	return job.outcome(nil)
}

// addressPage is some of an address's transactions, newest first. It holds all of those in each block that it reaches.
type addressPage struct {
	Txs       []json.RawMessage `json:"txs"`
	Receipts  []json.RawMessage `json:"receipts"`
	FirstPage bool              `json:"firstPage"` // no newer page follows
	LastPage  bool              `json:"lastPage"`  // no older page follows
}

// SearchTransactionsBefore pages towards genesis from below a block, or from the head if that is 0.
func (o otsSearch) SearchTransactionsBefore(ctx context.Context, address common.Address, block, pageSize wire.Uint) (*addressPage, error) {
	return runJob(ctx, o.s, func(job *job) (*addressPage, error) {
		newest := uint64(block) - 1 // 0 wraps to the top
		if err := o.s.refuseRemote("ots_searchTransactionsBefore", newest); err != nil {
			return nil, err
		}
		page, more, err := o.search(job, address, 0, newest, true, pageSize)
		if err != nil {
			return nil, err
		}
		page.FirstPage, page.LastPage = newest >= o.s.node.Head().Number(), !more
		return page, nil
	})
}

// SearchTransactionsAfter pages towards the head from above a block.
func (o otsSearch) SearchTransactionsAfter(ctx context.Context, address common.Address, block, pageSize wire.Uint) (*addressPage, error) {
	return runJob(ctx, o.s, func(job *job) (*addressPage, error) {
		oldest := min(uint64(block), math.MaxUint64-1) + 1
		if err := o.s.refuseRemote("ots_searchTransactionsAfter", oldest); err != nil && block != 0 {
			return nil, err
		}
		page, more, err := o.search(job, address, oldest, math.MaxUint64, false, pageSize)
		if err != nil {
			return nil, err
		}
		slices.Reverse(page.Txs)
		slices.Reverse(page.Receipts)
		page.FirstPage, page.LastPage = !more, block == 0
		return page, nil
	})
}

// search fills a page, in the order of its search, with the transactions that have a call from or to address.
// It reports whether it stopped before the end of its range.
func (o otsSearch) search(job *job, address common.Address, from, to uint64, newestFirst bool, pageSize wire.Uint) (page *addressPage, more bool, err error) {
	page = &addressPage{Txs: []json.RawMessage{}, Receipts: []json.RawMessage{}}
	for b, err := range o.s.node.BlocksWithTxs(job.ctx, from, to, newestFirst) {
		if err != nil {
			return nil, false, job.outcome(err)
		}
		if wire.Uint(len(page.Txs)) >= pageSize {
			return page, true, nil
		}
		var found []*node.Tx
		err = o.callsOf(job, b, func(tx *node.Tx, r *tracer.Recording) {
			if slices.ContainsFunc(r.Calls, func(call tracer.Call) bool { return call.From == address || call.To == address }) {
				found = append(found, tx)
			}
		})
		if err != nil {
			return nil, false, err
		}
		if newestFirst {
			slices.Reverse(found)
		}
		for _, tx := range found {
			receipt := wire.OtsReceipt(tx)
			if err := cmp.Or(job.add(&page.Txs, wire.Transaction(tx)), job.add(&page.Receipts, receipt)); err != nil {
				return nil, false, coded(err)
			}
		}
	}
	return page, false, nil
}

type contractCreator struct {
	Hash    common.Hash    `json:"hash"`
	Creator common.Address `json:"creator"`
}

// GetContractCreator returns null for an account without code, or with code from genesis or a cheat.
func (o otsSearch) GetContractCreator(ctx context.Context, address common.Address) (*contractCreator, error) {
	return runJob(ctx, o.s, func(job *job) (*contractCreator, error) {
		if code, err := o.s.node.Code(job.ctx, address, node.Latest); len(code) == 0 {
			return nil, coded(err)
		}
		var creator *contractCreator
		for b, err := range o.s.node.BlocksWithTxs(job.ctx, 0, math.MaxUint64, true) {
			if err != nil {
				return nil, job.outcome(err)
			}
			// Only a block before which the code was missing can have created it.
			before, stateErr := o.s.node.Code(job.ctx, address, node.AtNumber(b.Number()-1))
			if len(before) > 0 {
				continue
			}
			err = o.callsOf(job, b, func(tx *node.Tx, r *tracer.Recording) {
				for _, call := range r.Calls {
					if call.Creates() && call.To == address && call.Err == nil { // the last such creation is the one that was kept
						creator = &contractCreator{tx.Hash(), call.From}
					}
				}
			})
			if err != nil || creator != nil || stateErr == nil {
				return creator, err
			}
		}
		if fork := o.s.node.Info().Fork; fork != nil {
			if code, err := o.s.node.Code(job.ctx, address, node.AtNumber(fork.Number)); err != nil || len(code) > 0 {
				return nil, cmp.Or(coded(err), o.s.refuseRemote("ots_getContractCreator", fork.Number))
			}
		}
		return nil, nil
	})
}
