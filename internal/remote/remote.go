// Package remote reaches a chain through a provider that may limit, fail or hang. Forking, the client commands and
// the index all dial through it.
//
// It retries what may pass: HTTP 429 and 5xx, cut connections, timeouts, and rate limits inside JSON-RPC. It honours
// Retry-After, keeps what a batch did get, and splits batches that keep failing. No error shows more of the
// provider's URL than its host.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/rpc"
	"golang.org/x/time/rate"

	"github.com/tatami/tatami/internal/input"
)

// What the zero fields of Options stand for.
const (
	DefaultTimeout = 45 * time.Second
	DefaultRetries = 8
	DefaultBackoff = 250 * time.Millisecond
)

// Options say how patient a client is. The zero value suits a hosted provider.
type Options struct {
	Headers http.Header
	// Timeout bounds one try. The default is 45 s.
	Timeout time.Duration
	// Retries is how many tries in a row may follow one that gained nothing. The default is 8; negative means none.
	Retries int
	// Backoff is the first wait, which doubles with each retry. The default is 250 ms.
	Backoff time.Duration
	// CallsPerSecond paces the calls, counting each one of a batch. Zero sends them as fast as the provider allows.
	CallsPerSecond float64
	// OnRetry, if set, is told of each wait. Several goroutines may call it at once.
	OnRetry func(cause error, wait time.Duration)
}

// placeholderURL is all that go-ethereum's client knows, so that its errors cannot quote the real URL.
const placeholderURL = "http://provider"

// Dial returns a client for an HTTP, WebSocket or IPC endpoint. It connects on the first call, takes batches of any
// size, and has no subscriptions. When the provider fails for good, a call's error wraps an [*Error].
//
// eth_sendRawTransaction is retried like a read, so "already known" or "nonce too low" may be about the caller's
// own transaction.
func Dial(ctx context.Context, endpoint input.Endpoint, options Options) (*rpc.Client, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Retries = max(cmp.Or(options.Retries, DefaultRetries), 0)
	options.Backoff = cmp.Or(options.Backoff, DefaultBackoff)
	p := &provider{endpoint: endpoint, options: options, batch: batchSize{now: largestBatch, most: largestBatch}}
	if options.CallsPerSecond > 0 {
		burst := max(int(options.CallsPerSecond), 1)
		p.pace = rate.NewLimiter(rate.Limit(options.CallsPerSecond), burst)
		p.batch.most = min(burst, largestBatch)
		p.batch.now = p.batch.most
	}
	if strings.HasPrefix(endpoint.Full(), "http://") || strings.HasPrefix(endpoint.Full(), "https://") {
		p.link = newHTTPLink(endpoint, options.Headers)
	} else {
		p.link = &socketLink{endpoint: endpoint, headers: options.Headers}
	}
	// Closing an HTTP client of go-ethereum's tells its transport nothing.
	runtime.AddCleanup(p, func(l link) { go l.close() }, p.link)
	return rpc.DialOptions(ctx, placeholderURL, rpc.WithHTTPClient(&http.Client{Transport: p}))
}

// message is a JSON-RPC call or reply.
type message struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *replyError     `json:"error,omitempty"`
}

// decodeMessages reads one message, or a batch of them.
func decodeMessages(data []byte) (messages []message, isBatch bool, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		err = json.Unmarshal(data, &messages)
		return messages, true, err
	}
	messages = make([]message, 1)
	return messages, false, json.Unmarshal(data, &messages[0])
}

func encodeMessages(messages []message, asBatch bool) ([]byte, error) {
	if asBatch {
		return json.Marshal(messages)
	}
	return json.Marshal(messages[0])
}

// RoundTrip answers a request of go-ethereum's client, in as many requests to the provider as that takes.
func (p *provider) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	calls, isBatch, err := decodeMessages(body)
	if err != nil {
		return nil, err
	}
	replies, err := p.sendAsAsked(request.Context(), calls)
	if err != nil {
		return nil, err
	}
	if body, err = encodeMessages(replies, isBatch); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}
