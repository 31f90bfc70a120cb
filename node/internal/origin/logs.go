package origin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/remote"
)

// maxLogRequests bounds what one search for logs may cost at a provider that takes few blocks at a time.
const maxLogRequests = 2000

// ErrTooWide marks a search for logs that would pass maxLogRequests.
var ErrTooWide = errors.New("ask for fewer blocks")

// LogFilter selects logs as eth_getLogs does.
type LogFilter struct {
	From, To  uint64 // both included; To may be past the pin
	Addresses []common.Address
	Topics    [][]common.Hash
}

func (f LogFilter) members() map[string]any {
	members := map[string]any{"fromBlock": hexutil.Uint64(f.From), "toBlock": hexutil.Uint64(f.To)}
	if len(f.Addresses) > 0 {
		members["address"] = f.Addresses
	}
	if len(f.Topics) > 0 {
		topics := make([]any, len(f.Topics)) // null is the one wildcard that every provider takes
		for i, choices := range f.Topics {
			if len(choices) > 0 {
				topics[i] = choices
			}
		}
		members["topics"] = topics
	}
	return members
}

func (f LogFilter) question() question {
	return passed(&call{method: "eth_getLogs", args: []any{f.members()}, needed: true})
}

// parse returns logs in the chain's order.
func (f LogFilter) parse(entry json.RawMessage) ([]*types.Log, error) {
	logs, err := decode[[]*types.Log](entry)
	if err != nil {
		return nil, err
	} else if slices.ContainsFunc(logs, func(log *types.Log) bool { return log == nil || log.BlockNumber < f.From || log.BlockNumber > f.To }) {
		return nil, errors.New("it has logs of other blocks than those asked for")
	}
	slices.SortStableFunc(logs, func(a, b *types.Log) int {
		return cmp.Or(cmp.Compare(a.BlockNumber, b.BlockNumber), cmp.Compare(a.TxIndex, b.TxIndex), cmp.Compare(a.Index, b.Index))
	})
	return slices.DeleteFunc(logs, func(log *types.Log) bool { return log.Removed }), nil
}

// LogsAtOnce returns the logs of a filter if the provider gives them in one request.
func (o *Origin) LogsAtOnce(ctx context.Context, f LogFilter) ([]*types.Log, error) {
	if f.To = min(f.To, o.pin.height()); f.From > f.To {
		return nil, nil
	}
	return read(ctx, o, f.question(), f.parse)
}

// Logs gives visit the logs of a filter, oldest first and whole blocks at a time, until it returns false. A range
// that the provider refuses is asked for in parts. A log has no BlockTimestamp unless the provider gives one.
func (o *Origin) Logs(ctx context.Context, f LogFilter, visit func([]*types.Log) bool) error {
	if f.To = min(f.To, o.pin.height()); f.From > f.To {
		return nil
	}
	key := f.question().key
	if logs, err := f.parse(o.cache.get(key)); err == nil {
		visit(logs)
		return nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(o.life, func() { cancel(errClosed) })()

	all, rest, stopped := []json.RawMessage{}, f, false
	err := o.withProvider(ctx, func(p *provider) error {
		err := remote.Logs(ctx, pinnedCaller{o, p}, f.members(), rest.From, rest.To, func(raw []json.RawMessage, upTo uint64) error {
			part := LogFilter{From: rest.From, To: upTo}
			list, _ := json.Marshal(raw) // its parts were decoded as JSON
			logs, err := part.parse(list)
			if err != nil {
				return p.malformed(&call{method: "eth_getLogs"}, err)
			}
			all, rest.From = append(all, raw...), upTo+1
			if stopped = !visit(logs); stopped {
				return errStopped
			} else if span := part.To - part.From + 1; (f.To-upTo)/span > maxLogRequests {
				return fmt.Errorf("the provider at %s gives the logs of about %d blocks at a time, so blocks %d to %d would take more than %d requests: %w",
					p.endpoint, span, f.From, f.To, maxLogRequests, ErrTooWide)
			}
			return nil
		})
		if stopped {
			return nil
		}
		return err
	})
	if err == nil && rest.From > f.To {
		entry, _ := json.Marshal(all)
		o.cache.put(map[string]json.RawMessage{key: entry}, true)
	}
	return o.lacking(key, err)
}

var errStopped = errors.New("the reader has enough")

// pinnedCaller makes single calls with sendPinned.
type pinnedCaller struct {
	origin   *Origin
	provider *provider
}

func (c pinnedCaller) CallContext(ctx context.Context, result any, method string, args ...any) error {
	one := &call{method: method, args: args, needed: true}
	if err := c.origin.sendPinned(ctx, c.provider, []*call{one}); err != nil {
		return err
	}
	return c.provider.decode(one, result)
}

// AddTimes gives a BlockTimestamp to each log that lacks one.
func (o *Origin) AddTimes(ctx context.Context, logs []*types.Log) error {
	times := map[uint64]*hexutil.Uint64{}
	var questions []question
	for _, log := range logs {
		if number := log.BlockNumber; log.BlockTimestamp == 0 && times[number] == nil {
			times[number] = new(hexutil.Uint64)
			questions = append(questions, into(times[number], question{
				key: fmt.Sprintf("time %d", number), calls: []*call{blockCall(number, false)},
				shape: func(block json.RawMessage) (json.RawMessage, error) {
					h, err := headerNumbered(number)(block)
					if err != nil {
						return nil, err
					}
					return json.Marshal(hexutil.Uint64(h.Time))
				},
			}, decode[hexutil.Uint64]))
		}
	}
	if err := o.answer(ctx, questions...); err != nil {
		return err
	}
	for _, log := range logs {
		if log.BlockTimestamp == 0 {
			log.BlockTimestamp = uint64(*times[log.BlockNumber])
		}
	}
	return nil
}

// GenesisLogs returns the logs of the world that a Tatami chain began with. Any other chain has none.
func (o *Origin) GenesisLogs(ctx context.Context) ([]*types.Log, error) {
	q := passed(&call{method: "tatami_genesisLogs", args: []any{}})
	logs, err := read(ctx, o, q, LogFilter{To: o.pin.height()}.parse)
	if errors.As(err, new(rpc.Error)) {
		o.cache.put(map[string]json.RawMessage{q.key: null}, true) // for a run with no provider
		return nil, nil
	}
	return logs, err
}
