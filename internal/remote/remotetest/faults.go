package remotetest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Delay holds each request, as distance does.
func Delay(delay time.Duration) Fault {
	return func(ctx context.Context, calls []Call, next Forward) ([]Reply, error) {
		select {
		case <-time.After(delay):
			return next(ctx, calls)
		case <-ctx.Done():
			return nil, ErrCut
		}
	}
}

// Fail answers with an HTTP error.
func Fail(code int) Fault {
	return func(context.Context, []Call, Forward) ([]Reply, error) { return nil, Status{Code: code} }
}

// FailAfter passes a request on, and then answers with an HTTP error.
func FailAfter(code int) Fault {
	return func(ctx context.Context, calls []Call, next Forward) ([]Reply, error) {
		_, _ = next(ctx, calls) // the reply is lost either way
		return nil, Status{Code: code}
	}
}

// Cut closes the connection.
func Cut(context.Context, []Call, Forward) ([]Reply, error) { return nil, ErrCut }

// Hang never answers.
func Hang(ctx context.Context, _ []Call, _ Forward) ([]Reply, error) {
	<-ctx.Done()
	return nil, ErrCut
}

// Shuffle gives a batch's replies in another order: the last first.
func Shuffle(ctx context.Context, calls []Call, next Forward) ([]Reply, error) {
	replies, err := next(ctx, calls)
	slices.Reverse(replies)
	return replies, err
}

// Split passes on each call of a batch as a request of its own, as a gateway does that spreads them among replicas.
func Split(ctx context.Context, calls []Call, next Forward) (replies []Reply, _ error) {
	for i := range calls {
		reply, err := next(ctx, calls[i:i+1])
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply...)
	}
	return replies, nil
}

func when(applies func([]Call) bool, fault Fault) Fault {
	return func(ctx context.Context, calls []Call, next Forward) ([]Reply, error) {
		if applies(calls) {
			return fault(ctx, calls, next)
		}
		return next(ctx, calls)
	}
}

// Every applies a fault to each nth request.
func Every(n int, fault Fault) Fault {
	var count atomic.Int64
	return when(func([]Call) bool { return count.Add(1)%int64(n) == 0 }, fault)
}

// First applies a fault to the first n requests.
func First(n int, fault Fault) Fault {
	var count atomic.Int64
	return when(func([]Call) bool { return count.Add(1) <= int64(n) }, fault)
}

// Sometimes applies a fault with a chance between 0 and 1.
func Sometimes(seed uint64, chance float64, fault Fault) Fault {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(seed, 0))
	return when(func([]Call) bool {
		mu.Lock()
		defer mu.Unlock()
		return random.Float64() < chance
	}, fault)
}

// On applies a fault to the requests that have a call of a method.
func On(method string, fault Fault) Fault {
	return when(func(calls []Call) bool {
		return slices.ContainsFunc(calls, func(call Call) bool { return call.Method == method })
	}, fault)
}

// Limit answers 429 to a request that would bring the last second's calls over a number.
func Limit(perSecond int) Fault {
	var mu sync.Mutex
	var recent []time.Time
	return when(func(calls []Call) bool {
		mu.Lock()
		defer mu.Unlock()
		recent = slices.DeleteFunc(recent, func(at time.Time) bool { return time.Since(at) >= time.Second })
		if len(recent)+len(calls) > perSecond {
			return true
		}
		recent = append(recent, slices.Repeat([]time.Time{time.Now()}, len(calls))...)
		return false
	}, Fail(http.StatusTooManyRequests))
}

// MaxBatch answers a batch of more than n calls with one error.
func MaxBatch(n int) Fault {
	return when(func(calls []Call) bool { return len(calls) > n }, func(context.Context, []Call, Forward) ([]Reply, error) {
		return []Reply{{Error: &Error{Code: -32600, Message: fmt.Sprintf("a batch may have %d calls", n)}}}, nil
	})
}

// Each lets answer reply to single calls in the node's place. Where it returns nil, the call is passed on.
func Each(answer func(Call) *Reply) Fault {
	return func(ctx context.Context, calls []Call, next Forward) ([]Reply, error) {
		var own []Reply
		var rest []Call
		for _, call := range calls {
			if reply := answer(call); reply != nil {
				own = append(own, Reply{call.ID, reply.Result, reply.Error})
			} else {
				rest = append(rest, call)
			}
		}
		replies, err := next(ctx, rest)
		return append(replies, own...), err
	}
}

// MaxRange refuses eth_getLogs over more than a number of blocks. A positive code is an HTTP status, and a negative
// one a JSON-RPC error's.
func MaxRange(blocks uint64, code int) Fault {
	tooWide := func(call Call) bool {
		filter := filterOf(call)
		from, _ := blockNumber(filter["fromBlock"])
		to, isNumber := blockNumber(filter["toBlock"])
		return isNumber && to >= from+blocks
	}
	if code > 0 {
		return when(func(calls []Call) bool { return slices.ContainsFunc(calls, tooWide) }, Fail(code))
	}
	return Each(func(call Call) *Reply {
		if tooWide(call) {
			return &Reply{Error: &Error{Code: code, Message: fmt.Sprintf("the range may have %d blocks", blocks)}}
		}
		return nil
	})
}
