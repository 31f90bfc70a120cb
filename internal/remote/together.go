package remote

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/ethereum/go-ethereum/rpc"
)

// togetherKey is that of a context's *atomic.Bool, which is set if the calls of its batch are sent apart.
type togetherKey struct{}

// BatchTogether makes a batch of calls with a client of [Dial], and reports whether all the replies came from one
// request, and so most likely from one replica. A provider that fails the batch gets its calls one by one.
func BatchTogether(ctx context.Context, client *rpc.Client, batch []rpc.BatchElem) (together bool, err error) {
	var apart atomic.Bool
	err = client.BatchCallContext(context.WithValue(ctx, togetherKey{}, &apart), batch)
	return !apart.Load(), err
}

// sendAsAsked is send, for calls that may be those of [BatchTogether].
func (p *provider) sendAsAsked(ctx context.Context, calls []message) ([]message, error) {
	apart, _ := ctx.Value(togetherKey{}).(*atomic.Bool)
	together := apart != nil && len(calls) > 1 && p.batch.takes(len(calls))
	if apart != nil {
		apart.Store(!together)
	}
	replies, failure := p.send(ctx, calls, together)
	if !together || failure == nil || ctx.Err() != nil || isTimeout(failure) || isRateLimit(failure) || Unreachable(failure) {
		return replies, failure
	}
	// Either the provider takes no batches, or one of the calls is at fault.
	apart.Store(true)
	for i := range calls {
		reply, err := p.send(ctx, calls[i:i+1], false)
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply...)
	}
	if refusesBatch(failure) && !slices.ContainsFunc(replies, func(reply message) bool { return reply.Error != nil }) {
		p.batch.refused(len(calls))
	}
	return replies, nil
}
