package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/tatami/tatami/internal/input"
)

const (
	// parallelBatches of one large batch are sent at once, until one of them fails.
	parallelBatches = 4
	longestBackoff  = 8 * time.Second
	// longestRetryAfter is as long as a provider may ask us to wait. More means a quota for the day or the month.
	longestRetryAfter = 2 * time.Minute
)

// provider sends calls until each has its reply.
type provider struct {
	endpoint input.Endpoint
	options  Options
	link     link
	pace     *rate.Limiter // nil for none
	batch    batchSize
	reached  atomic.Bool // something has answered at this endpoint
}

// send returns a reply for each call, in the calls' order. If they are together, each try has them all.
func (p *provider) send(ctx context.Context, calls []message, together bool) ([]message, error) {
	replies := make(map[string]message, len(calls))
	parallel, fruitless := parallelBatches, 0
	for pending := slices.Clone(calls); len(pending) > 0; {
		before := len(pending)
		failure := p.round(ctx, pending, parallel, together, replies)
		pending = slices.DeleteFunc(pending, func(call message) bool { _, done := replies[string(call.ID)]; return done })
		if len(pending) < before {
			fruitless = 0
		}
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case failure == nil:
			continue
		}
		parallel = 1
		if fruitless++; fruitless > p.retriesFor(failure, pending) {
			return nil, &Error{Provider: p.endpoint.String(), Method: pending[0].Method, Tries: fruitless, Cause: p.redacted(failure)}
		}
		if err := p.wait(ctx, failure, fruitless); err != nil {
			return nil, err
		}
	}
	ordered := make([]message, len(calls))
	for i, call := range calls {
		ordered[i] = replies[string(call.ID)]
	}
	return ordered, nil
}

// round sends the first few batches of the pending calls at once, and adds what they get to replies.
func (p *provider) round(ctx context.Context, pending []message, parallel int, together bool, replies map[string]message) (failure error) {
	size := p.batch.get()
	if together {
		size = len(pending)
	}
	var tries sync.WaitGroup
	var mu sync.Mutex
	for batch := range slices.Chunk(pending[:min(len(pending), size*parallel)], size) {
		tries.Go(func() {
			got, err := p.try(ctx, batch, together)
			mu.Lock()
			defer mu.Unlock()
			for _, reply := range got {
				replies[string(reply.ID)] = reply
			}
			failure = cmp.Or(failure, err)
		})
	}
	tries.Wait()
	return failure
}

// try sends one batch. It returns the replies that are final, and why the others are missing. A batch that was
// refused for its size gives neither: the next one is smaller.
func (p *provider) try(ctx context.Context, batch []message, together bool) ([]message, error) {
	if p.pace != nil {
		if err := p.pace.WaitN(ctx, len(batch)); err != nil {
			return nil, err
		}
	}
	limited, cancel := context.WithTimeoutCause(ctx, p.options.Timeout, timeoutError(p.options.Timeout))
	defer cancel()
	replies, err := p.link.exchange(limited, batch)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
	}
	if !Unreachable(err) {
		p.reached.Store(true)
	}
	var final []message
	if err == nil {
		final, err = p.finalReplies(batch, replies)
	}
	switch {
	case err == nil:
		p.batch.passed(len(batch))
	case together:
		final = nil
	case len(batch) == 1 || ctx.Err() != nil || Unreachable(err):
	case refusesBatch(err):
		p.batch.refused(len(batch))
		err = nil
	case len(final) == 0:
		p.batch.failed(len(batch))
	}
	return final, err
}

// finalReplies matches replies to calls by id, and leaves out those that ask us to try again.
func (p *provider) finalReplies(batch, replies []message) (final []message, failure error) {
	byID := make(map[string]message, len(replies))
	unmatched := errNoReply
	for _, reply := range replies {
		byID[string(reply.ID)] = reply
		if reply.Error != nil && (reply.ID == nil || string(reply.ID) == "null") {
			unmatched = reply.Error // it is about the request as a whole
		}
	}
	for _, call := range batch {
		reply, found := byID[string(call.ID)]
		switch {
		case !found || reply.Result == nil && reply.Error == nil:
			failure = cmp.Or(failure, unmatched)
		case reply.Error == nil:
			final = append(final, reply)
		case reply.Error.isRateLimit() || len(batch) > 1 && reply.Error.isBatchLimit():
			failure = reply.Error
		default:
			reply.Error.Message = p.endpoint.Redact(errors.New(reply.Error.Message))
			final = append(final, reply)
		}
	}
	return final, failure
}

// retriesFor returns how often calls may be tried again after such a failure.
func (p *provider) retriesFor(failure error, pending []message) int {
	switch {
	case retryAfter(failure) > longestRetryAfter:
		return 0
	case isRateLimit(failure):
		return p.options.Retries
	case isLasting(failure), Unreachable(failure) && !p.reached.Load(), slices.ContainsFunc(pending, signsAnew):
		return 0
	case isTimeout(failure) && len(pending) <= 2 && spansBlocks(pending[len(pending)-1]): // the caller can narrow the range
		return min(p.options.Retries, 1)
	}
	return p.options.Retries
}

// signsAnew reports whether a call that is repeated would make a second transaction.
func signsAnew(call message) bool { return call.Method == "eth_sendTransaction" }

// spansBlocks reports whether a call asks for the logs of more than one block.
func spansBlocks(call message) bool {
	var filters []struct{ FromBlock, ToBlock string }
	return call.Method == "eth_getLogs" && json.Unmarshal(call.Params, &filters) == nil &&
		len(filters) == 1 && filters[0].FromBlock != filters[0].ToBlock
}

// wait sleeps before a retry. A random part keeps clients that failed together from returning together.
func (p *provider) wait(ctx context.Context, failure error, fruitless int) error {
	backoff := min(p.options.Backoff<<min(fruitless-1, 16), max(longestBackoff, p.options.Backoff))
	wait := max(backoff+rand.N(backoff/4+1), retryAfter(failure))
	if p.options.OnRetry != nil {
		p.options.OnRetry(fmt.Errorf("%s: %w", p.endpoint, p.redacted(failure)), wait)
	}
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// redacted returns a failure whose text is fit for a terminal, and has none of the URL's private parts.
func (p *provider) redacted(failure error) error {
	return Reword(failure, oneLine(p.endpoint.Redact(failure)))
}
