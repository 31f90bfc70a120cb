package archive

import (
	"context"
	"errors"
	"runtime"
	"sort"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/kv"
)

// blockLogs repeats the logs of a block, so that a search need not decode its transactions.
type blockLogs struct {
	Hash common.Hash
	Time uint64
	Txs  []txLogs
}

type txLogs struct {
	Hash common.Hash
	Logs []*types.Log
}

func (b *blockLogs) terms() map[Term]bool {
	terms := make(map[Term]bool)
	for _, tx := range b.Txs {
		for _, log := range tx.Logs {
			terms[AddressTerm(log.Address)] = true
			for place, topic := range log.Topics {
				terms[TopicTerm(place, topic)] = true
			}
		}
	}
	return terms
}

func decodeLogs(encoded []byte, number uint64) (logs []*types.Log, err error) {
	var b blockLogs
	err = rlp.DecodeBytes(encoded, &b)
	for i, tx := range b.Txs {
		for _, log := range tx.Logs {
			log.BlockNumber, log.BlockHash, log.BlockTimestamp = number, b.Hash, b.Time
			log.TxHash, log.TxIndex, log.Index = tx.Hash, uint(i), uint(len(logs))
			logs = append(logs, log)
		}
	}
	return logs, damaged(err)
}

// Logs gives visit all the logs of each block, from one height to another, that has a term from each group. With no
// groups, that is every block with transactions. An error from visit ends the search.
func (c Chain) Logs(ctx context.Context, from, to uint64, groups [][]Term, visit func(number uint64, logs []*types.Log) error) error {
	if c.IsEmpty() || from >= c.End() {
		return nil
	}
	defer runtime.KeepAlive(c.lease)
	return c.archive.read(ctx, kindLogs, func(it *kv.Iterator) error {
		visitHere := func(number uint64) error {
			logs, err := decodeLogs(it.Value(), number)
			if err != nil {
				return err
			}
			return visit(number, logs)
		}
		if len(groups) > 0 {
			return c.search(ctx, from, to, groups, func(position, number uint64) error {
				if !it.From(appendPosition(nil, position)) || positionIn(it.Key()) != position {
					return nil // another kind of term has the same digest
				}
				return visitHere(number)
			})
		}
		for number, found := c.seekWithTxs(it, from); found && number <= to; number, found = c.seekWithTxs(it, number+1) {
			if err := errors.Join(visitHere(number), context.Cause(ctx)); err != nil {
				return err
			}
		}
		return nil
	})
}

// seekWithTxs moves to the chain's first block with transactions at or above a height.
func (c Chain) seekWithTxs(it *kv.Iterator, from uint64) (number uint64, found bool) {
	for own := c.Position(from); own != lastPosition && it.From(appendPosition(nil, own)); {
		position := positionIn(it.Key())
		if own, number = c.ownFrom(position); own == position {
			return number, true
		}
	}
	return 0, false
}

// NextWithTxs returns the first block with transactions at or above a height, if the chain has one.
func (c Chain) NextWithTxs(ctx context.Context, from uint64) (number uint64, found bool, err error) {
	if c.IsEmpty() || from >= c.End() {
		return 0, false, nil
	}
	defer runtime.KeepAlive(c.lease)
	err = c.archive.read(ctx, kindLogs, func(it *kv.Iterator) error {
		number, found = c.seekWithTxs(it, from)
		return nil
	})
	return number, found, err
}

// PreviousWithTxs returns the last block with transactions below a height, if the chain has one.
func (c Chain) PreviousWithTxs(ctx context.Context, below uint64) (number uint64, found bool, err error) {
	if c.IsEmpty() {
		return 0, false, nil
	}
	defer runtime.KeepAlive(c.lease)
	err = c.archive.read(ctx, kindLogs, func(it *kv.Iterator) error {
		for i := sort.Search(len(c.spans), func(i int) bool { return c.spans[i].Number >= below }) - 1; i >= 0 && !found; i-- {
			span := c.spans[i]
			if end := span.Position + min(span.Count, below-span.Number); it.Before(appendPosition(nil, end)) && positionIn(it.Key()) >= span.Position {
				number, found = span.Number+positionIn(it.Key())-span.Position, true
			}
		}
		return nil
	})
	return number, found, err
}
