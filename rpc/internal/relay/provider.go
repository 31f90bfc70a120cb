package relay

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/ethereum/go-ethereum/rpc"
	"golang.org/x/time/rate"
)

const (
	// burstTime is how many seconds' worth of calls may be made at once, as when a page opens.
	burstTime = 20
	// callTime bounds a call, with its wait for a turn.
	callTime = 10 * time.Second
	// The answers that are kept are bounded in number, and each in size with its call.
	maxAnswers, maxKeptBytes = 1024, 64 << 10
)

// provider makes each call once, however many visitors want it.
type provider struct {
	ctx    context.Context
	client *rpc.Client
	pace   *rate.Limiter

	mu      sync.Mutex
	answers lru.BasicLRU[string, *answer]
}

// answer is that of a call, once done is closed.
type answer struct {
	done   chan struct{}
	until  time.Time
	result json.RawMessage
	err    error
}

func newProvider(ctx context.Context, client *rpc.Client, callsPerSecond int) *provider {
	return &provider{
		ctx: ctx, client: client, pace: rate.NewLimiter(rate.Limit(callsPerSecond), burstTime*callsPerSecond),
		answers: lru.NewBasicLRU[string, *answer](maxAnswers),
	}
}

// call shares an answer, for a time, among callers that give the same block.
func (p *provider) call(ctx context.Context, block common.Hash, keep time.Duration, method string, params []any) (json.RawMessage, error) {
	encoded, err := json.Marshal([]any{block, method, params})
	if err != nil || len(encoded) > maxKeptBytes {
		return nil, &failure{Code: codeParams, Message: "the call is too large"}
	}
	key := string(encoded)
	p.mu.Lock()
	a, found := p.answers.Get(key)
	if !found || time.Now().After(a.until) {
		a = &answer{done: make(chan struct{}), until: time.Now().Add(keep)}
		p.answers.Add(key, a)
		go p.ask(a, key, method, params) // one visitor's leaving must not fail the others
	}
	p.mu.Unlock()
	select {
	case <-a.done:
		return a.result, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (p *provider) ask(a *answer, key, method string, params []any) {
	defer close(a.done)
	ctx, cancel := context.WithTimeout(p.ctx, callTime)
	defer cancel()
	if p.pace.Wait(ctx) != nil {
		a.err = &failure{Code: codeBusy, Message: "too many visitors are reading the chain: try again in a moment"}
	} else if err := p.client.CallContext(ctx, &a.result, method, params...); err != nil {
		a.err = withoutProvider(err)
	}
	if a.err != nil || len(a.result) > maxKeptBytes {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.answers.Remove(key)
	}
}

// withoutProvider keeps only what a contract reverted with. The rest of an error may name the provider, or its key.
func withoutProvider(err error) *failure {
	refusal, ok := errors.AsType[rpc.Error](err)
	if !ok {
		return &failure{Code: codeFailed, Message: "the chain does not answer"}
	}
	var given any
	if withData, ok := errors.AsType[rpc.DataError](err); ok {
		given = withData.ErrorData()
	}
	text, _ := given.(string)
	if data, err := hexutil.Decode(text); err == nil || refusal.ErrorCode() == codeReverted {
		return &failure{Code: codeReverted, Message: "execution reverted", Data: data}
	}
	return &failure{Code: codeFailed, Message: "the chain refused the call"}
}
