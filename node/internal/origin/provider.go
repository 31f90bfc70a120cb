package origin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/internal/remote"
)

const (
	// lagRetries is how often a call is sent again that may have reached a replica which is some blocks behind.
	lagRetries = 3
	// benchTime is how long a provider that has failed is tried only after the others.
	benchTime = 30 * time.Second
)

// providers are the URLs of one chain.
type providers struct {
	config Config
	all    []*provider
	turn   atomic.Uint64
}

// provider is one URL.
type provider struct {
	endpoint input.Endpoint
	options  remote.Options
	client   *rpc.Client

	checked  atomic.Bool // it has the pinned block
	byNumber atomic.Bool // it takes no hash for a block
	failedAt atomic.Pointer[time.Time]
}

func newProviders(c Config) (*providers, error) {
	list := &providers{config: c}
	if c.URL == "" {
		return list, nil
	}
	options := remote.Options{Headers: c.Headers, Timeout: c.Timeout, Retries: c.Retries, Backoff: c.Backoff, CallsPerSecond: c.CallsPerSecond}
	if len(c.MoreURLs) > 0 && c.Retries == 0 {
		options.Retries = 2 // the next provider is a better hope than a long wait
	}
	for _, url := range slices.Concat([]string{c.URL}, c.MoreURLs) {
		endpoint, err := input.ParseEndpoint(url)
		if err != nil {
			return nil, fmt.Errorf("the fork's provider: %w", err)
		}
		client, err := remote.Dial(context.Background(), endpoint, options) // it connects with the first call
		if err != nil {
			return nil, err
		}
		list.all = append(list.all, &provider{endpoint: endpoint, options: options, client: client})
	}
	return list, nil
}

func sameHost(a, b string) bool {
	first, _ := input.ParseEndpoint(a)
	second, _ := input.ParseEndpoint(b)
	return first.String() == second.String()
}

// inTurn returns the providers in the order in which to try them for one request.
func (l *providers) inTurn() []*provider {
	var sound, failed []*provider
	turn := l.turn.Add(1) - 1
	for i := range l.all {
		p := l.all[(turn+uint64(i))%uint64(len(l.all))]
		if at := p.failedAt.Load(); at != nil && time.Since(*at) < benchTime {
			failed = append(failed, p)
		} else {
			sound = append(sound, p)
		}
	}
	return append(sound, failed...)
}

// call is one JSON-RPC call, with its outcome.
type call struct {
	method string
	args   []any
	state  *blockID // the block whose state it reads, which becomes its last argument
	needed bool     // null is no answer

	result json.RawMessage
	err    error // the provider's refusal
}

// lags reports whether the call ended as it does on a node that has not yet seen a block.
func (c *call) lags() bool {
	return errors.Is(c.err, errNull) || remote.UnknownBlock(c.err)
}

var errNull = errors.New("the answer is null")

func isNull(raw json.RawMessage) bool { return len(raw) == 0 || string(raw) == "null" }

// send makes the calls in one batch. It fails if the provider does; a refusal of one call is in that call.
func (p *provider) send(ctx context.Context, calls []*call) error {
	wait, retries := cmp.Or(p.options.Backoff, remote.DefaultBackoff), min(cmp.Or(p.options.Retries, lagRetries), lagRetries)
	for ; ; wait, retries = 2*wait, retries-1 {
		if err := p.sendOnce(ctx, calls); err != nil {
			return p.failure(ctx, err)
		}
		// All are sent again, as a replica that lacks a block may have answered the others short.
		if retries <= 0 || !slices.ContainsFunc(calls, (*call).lags) {
			return nil
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil // the last outcome says more than the context would
		}
	}
}

func (p *provider) sendOnce(ctx context.Context, calls []*call) error {
	batch := make([]rpc.BatchElem, len(calls))
	for i, c := range calls {
		c.result = nil
		batch[i] = rpc.BatchElem{Method: c.method, Args: c.args, Result: &c.result}
		if c.state != nil {
			batch[i].Args = append(slices.Clip(c.args), c.state.argument(p.byNumber.Load()))
		}
	}
	if len(batch) == 1 {
		batch[0].Error = p.client.CallContext(ctx, batch[0].Result, batch[0].Method, batch[0].Args...)
	} else if err := p.client.BatchCallContext(ctx, batch); err != nil {
		return err
	}
	for i, c := range calls {
		switch c.err = batch[i].Error; {
		case c.err == nil && c.needed && isNull(c.result):
			c.err = p.malformed(c, errNull)
		case c.err == nil:
		case errors.As(c.err, new(rpc.Error)) && !errors.As(c.err, new(*remote.Error)):
			c.err = fmt.Errorf("the provider at %s refused %s: %w", p.endpoint, c.method, c.err)
		default:
			return c.err
		}
	}
	return nil
}

// failure rewrites a transport error so that it names the provider's host, and no more of its URL.
func (p *provider) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if errors.As(err, new(*remote.Error)) {
		return remote.Explain(err)
	}
	return remote.Reword(err, fmt.Sprintf("the provider at %s failed: %s", p.endpoint, p.endpoint.Redact(err)))
}

func (p *provider) malformed(c *call, err error) error {
	return remote.Reword(err, fmt.Sprintf("the provider at %s gave no usable answer to %s: %s", p.endpoint, c.method, p.endpoint.Redact(err)))
}

func (p *provider) decode(c *call, into any) error {
	if c.err != nil {
		return c.err
	} else if err := json.Unmarshal(c.result, into); err != nil {
		return p.malformed(c, err)
	}
	return nil
}

// get makes one call.
func (p *provider) get(ctx context.Context, into any, method string, args ...any) error {
	c := &call{method: method, args: args}
	if err := p.send(ctx, []*call{c}); err != nil {
		return err
	}
	return p.decode(c, into)
}
