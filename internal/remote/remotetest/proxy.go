// Package remotetest stands in for a hosted provider: a proxy on loopback, in front of a real node, that can delay,
// limit, fail and lag. Tests and the benchmark use it.
package remotetest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"
)

// Call is one JSON-RPC call.
type Call struct {
	ID     json.RawMessage   `json:"id"`
	Method string            `json:"method"`
	Params []json.RawMessage `json:"params"`
}

// Reply answers the call with the same ID.
type Reply struct {
	ID     json.RawMessage `json:"id"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *Error          `json:"error,omitempty"`
}

// Error is a reply's error.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Forward passes calls on to the next fault, and in the end to the node.
type Forward func(ctx context.Context, calls []Call) ([]Reply, error)

// Fault handles the calls of one HTTP request. Its error may be a [Status] or [ErrCut]; any other is sent as 502.
type Fault func(ctx context.Context, calls []Call, next Forward) ([]Reply, error)

// Status is an HTTP error for a whole request.
type Status struct {
	Code       int
	RetryAfter time.Duration
}

func (s Status) Error() string { return http.StatusText(s.Code) }

// ErrCut closes the connection with no reply.
var ErrCut = errors.New("the connection is cut")

// Proxy is a running stand-in. It serves every path, so a test may add a key to its URL.
type Proxy struct {
	URL string

	upstream string
	server   *httptest.Server
	client   *http.Client

	mu       sync.Mutex
	faults   []Fault
	calls    []Call
	requests int
}

// Start returns a proxy for the node at an HTTP URL. The first fault sees a request first.
func Start(upstream string, faults ...Fault) *Proxy {
	p := &Proxy{upstream: upstream, faults: faults, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL
	return p
}

// Close stops the proxy, and ends the requests that hang.
func (p *Proxy) Close() {
	_ = p.server.Listener.Close() // first, or a client would only connect again
	p.server.CloseClientConnections()
	p.server.Close()
	p.client.CloseIdleConnections()
}

// Set replaces the faults.
func (p *Proxy) Set(faults ...Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.faults = faults
}

// Calls returns every call that the proxy has received, failed ones too.
func (p *Proxy) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}

// Requests returns the number of HTTP requests that the proxy has received.
func (p *Proxy) Requests() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// Reset forgets the calls and requests so far.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls, p.requests = nil, 0
}

func (p *Proxy) record(calls []Call) []Fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.calls = append(p.calls, calls...)
	p.requests++
	return p.faults
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	var calls []Call
	body, err := io.ReadAll(r.Body)
	isBatch := bytes.HasPrefix(body, []byte("["))
	if !isBatch {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	if err := errors.Join(err, json.Unmarshal(body, &calls)); err != nil || len(calls) == 0 {
		http.Error(w, "not JSON-RPC", http.StatusBadRequest)
		return
	}
	replies, err := chain(p.record(calls), p.forward)(r.Context(), calls)
	status := Status{Code: http.StatusBadGateway}
	switch {
	case errors.Is(err, ErrCut):
		panic(http.ErrAbortHandler)
	case err != nil:
		if errors.As(err, &status) && status.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(status.RetryAfter.Seconds())))
		}
		// Real error pages quote the path, and with it the key.
		http.Error(w, fmt.Sprintf("%v, at %s", err, r.URL), status.Code)
		return
	}
	type versioned struct {
		Version string `json:"jsonrpc"`
		Reply
	}
	all := make([]versioned, len(replies))
	for i, reply := range replies {
		all[i] = versioned{"2.0", reply}
	}
	var answer any = all
	if len(all) == 1 && (!isBatch || all[0].ID == nil) {
		answer = all[0]
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func chain(faults []Fault, last Forward) Forward {
	if len(faults) == 0 {
		return last
	}
	return func(ctx context.Context, calls []Call) ([]Reply, error) {
		return faults[0](ctx, calls, chain(faults[1:], last))
	}
}

// forward sends calls to the node, and returns its replies in the calls' order.
func (p *Proxy) forward(ctx context.Context, calls []Call) ([]Reply, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	batch := make([]map[string]any, len(calls))
	for i, call := range calls {
		batch[i] = map[string]any{"jsonrpc": "2.0", "id": i, "method": call.Method, "params": append([]json.RawMessage{}, call.Params...)}
	}
	body, err := json.Marshal(batch)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.upstream, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answers []Reply
	if err := json.NewDecoder(response.Body).Decode(&answers); err != nil {
		return nil, err
	}
	replies := make([]Reply, len(calls))
	for _, answer := range answers {
		i, err := strconv.Atoi(string(answer.ID))
		if err != nil {
			return nil, fmt.Errorf("the node refused the batch: %+v", answer.Error)
		}
		replies[i], replies[i].ID = answer, calls[i].ID
	}
	return replies, nil
}
