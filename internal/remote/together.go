package remote

import (
	"context"
	"slices"
)

type togetherKey struct{}

// Together returns a context under which the replies to a batch all come from one request, and so most likely from one
// replica. Only a provider that fails the batch and then takes its calls one by one gets them apart.
func Together(ctx context.Context) context.Context {
	return context.WithValue(ctx, togetherKey{}, true)
}

// sendAsAsked is send, for calls that may have been made under [Together].
func (p *provider) sendAsAsked(ctx context.Context, calls []message) ([]message, error) {
	together := ctx.Value(togetherKey{}) != nil && len(calls) > 1 && p.batch.takes(len(calls))
	replies, failure := p.send(ctx, calls, together)
	if !together || failure == nil || ctx.Err() != nil || isTimeout(failure) || isRateLimit(failure) || Unreachable(failure) {
		return replies, failure
	}
	// Either the provider takes no batches, or one of the calls is at fault.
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
