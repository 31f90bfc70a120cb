package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/remote"
)

// A replica that lags may cut a range of logs short at its own head, and say nothing. So an answer counts only as far as
// the replica is known to have come: to a block that it gave in the same request, or else to the answer's last log.

const (
	// shortTail is how many blocks cost no more to read by hash than to find a witness for.
	shortTail = 3
	// searchGrowth is the factor by which a search for a witness widens.
	searchGrowth = 16
)

// oldLogs returns the logs of a range that is too far from the head to be read block by block.
func (r *Remote) oldLogs(ctx context.Context, from, to, head uint64, topics []common.Hash) ([]*types.Log, error) {
	logs, whole, err := r.rangeWithLastBlock(ctx, from, to, topics)
	if err != nil || whole {
		return logs, err
	}
	t := tail{Remote: r, topics: topics, from: from, to: to}
	t.take(logs)
	if t.length() > shortTail {
		t.askWithOtherContract(ctx)
	}
	if t.length() > shortTail {
		t.askPastEnd(ctx, head)
	}
	if t.length() == 0 {
		return t.logs, nil
	} else if t.length() > nearHead {
		return nil, fmt.Errorf("%w: no answer shows that its replica has block %d", ErrTooWide, to)
	}
	hash, err := r.Hash(ctx, to)
	if err != nil {
		return nil, err
	}
	rest, err := r.logsByHash(ctx, Range{From: t.from, To: Block{to, hash}}, topics)
	return append(t.logs, rest...), err
}

func ranged(filter map[string]any, from, to uint64) map[string]any {
	filter["fromBlock"], filter["toBlock"] = hexutil.Uint64(from), hexutil.Uint64(to)
	return filter
}

// rangeWithLastBlock asks for a range, and in the same batch for its last block, which a replica that would cut the
// range short lacks. The logs are known to be whole only if one replica answered both.
func (r *Remote) rangeWithLastBlock(ctx context.Context, from, to uint64, topics []common.Hash) (logs []*types.Log, whole bool, err error) {
	err = persist(ctx, func() (bool, error) {
		var last header
		logs = nil
		batch := []rpc.BatchElem{
			{Method: "eth_getBlockByNumber", Args: []any{hexutil.Uint64(to), false}, Result: &last},
			{Method: "eth_getLogs", Args: []any{ranged(filterOf(r.Addresses, topics), from, to)}, Result: &logs},
		}
		together, err := remote.BatchTogether(ctx, r.Client, batch)
		if err == nil && (last.Hash == common.Hash{} || remote.UnknownBlock(batch[1].Error)) {
			r.laggedFar = true
			return false, nil
		}
		whole = together && !r.laggedFar
		return true, cmp.Or(err, batch[1].Error)
	})
	switch {
	case errors.Is(err, ErrLagging):
		return nil, false, fmt.Errorf("%w: it does not have block %d", err, to)
	case remote.TooWide(err):
		return nil, false, fmt.Errorf("%w: eth_getLogs: %w", ErrTooWide, remote.Explain(err))
	case err != nil:
		return nil, false, fmt.Errorf("eth_getLogs: %w", remote.Explain(err))
	}
	logs = slices.DeleteFunc(logs, r.unwanted)
	if slices.ContainsFunc(logs, func(log *types.Log) bool { return log.BlockNumber < from || log.BlockNumber > to }) {
		return nil, false, errors.New("eth_getLogs returned logs of other blocks")
	}
	return logs, whole, nil
}

// tail is the end of a range, whose logs are still in doubt. It shrinks with each answer that holds a witness: a log,
// wanted or not, which shows that the replica had the blocks up to it. The searches for one only save reading the tail
// block by block, so one that fails is no error.
type tail struct {
	*Remote
	topics   []common.Hash
	from, to uint64
	logs     []*types.Log // those before from
}

func (t *tail) length() uint64 { return t.to + 1 - t.from }

// take accepts the answer to a range that begins with the tail, as far as its last log.
func (t *tail) take(answer []*types.Log) {
	next := t.from
	for _, log := range answer {
		next = max(next, min(log.BlockNumber, t.to)+1)
		hasTopic := len(t.topics) == 0 || len(log.Topics) > 0 && slices.Contains(t.topics, log.Topics[0])
		if hasTopic && !t.unwanted(log) && log.BlockNumber >= t.from && log.BlockNumber <= t.to {
			t.logs = append(t.logs, log)
		}
	}
	t.from = next
}

func (t *tail) ask(ctx context.Context, filter map[string]any, from, to uint64) (logs []*types.Log, ok bool) {
	if err := t.call(ctx, &logs, "eth_getLogs", ranged(filter, from, to)); err != nil {
		return nil, false
	}
	return slices.DeleteFunc(logs, func(log *types.Log) bool { return log == nil || log.Removed }), true
}

// askWithOtherContract finds any log near the tail's end, and asks for the tail with a filter that matches that log too.
func (t *tail) askWithOtherContract(ctx context.Context) {
	var found []*types.Log
	for size := uint64(1); len(found) == 0; size *= searchGrowth {
		var ok bool
		found, ok = t.ask(ctx, filterOf(nil, nil), t.to+1-min(size, t.length()), t.to)
		found = slices.DeleteFunc(found, func(log *types.Log) bool { return len(log.Topics) == 0 })
		if len(found) == 0 && (!ok || size >= t.length()) {
			return
		}
	}
	// Of the last block's logs, that of the quietest contract is likely to add the least to the answer.
	counts := map[common.Address]int{}
	for _, log := range found {
		counts[log.Address]++
	}
	witness := slices.MinFunc(found, func(a, b *types.Log) int {
		return cmp.Or(cmp.Compare(b.BlockNumber, a.BlockNumber), cmp.Compare(counts[a.Address], counts[b.Address]))
	})
	answer, _ := t.ask(ctx, filterOf(widened(t.Addresses, witness.Address), widened(t.topics, witness.Topics[0])), t.from, t.to)
	t.take(answer)
}

// widened adds a choice to those of a filter. With none, it matches everything already.
func widened[T comparable](choices []T, choice T) []T {
	if len(choices) == 0 || slices.Contains(choices, choice) {
		return choices
	}
	return append(slices.Clip(choices), choice)
}

// askPastEnd asks for the tail and ever more blocks after it, until the answer has a later log that is wanted.
func (t *tail) askPastEnd(ctx context.Context, head uint64) {
	for end := t.to; t.length() > 0 && end < head; {
		end = min(t.from+(end+1-t.from)*searchGrowth, head)
		answer, ok := t.ask(ctx, filterOf(t.Addresses, t.topics), t.from, end)
		if !ok {
			return
		}
		t.take(answer)
	}
}
