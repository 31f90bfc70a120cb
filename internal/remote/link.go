package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/input"
)

const largestReply = 512 << 20

// link carries calls to a provider, once. The replies may be fewer than the calls, and in any order.
type link interface {
	exchange(ctx context.Context, calls []message) ([]message, error)
	close()
}

type httpLink struct {
	url     string
	headers http.Header
	client  *http.Client
}

func newHTTPLink(endpoint input.Endpoint, headers http.Header) *httpLink {
	all := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	maps.Copy(all, headers)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second,
	}
	return &httpLink{endpoint.Full(), all, &http.Client{Transport: transport}}
}

func (l *httpLink) close() { l.client.CloseIdleConnections() }

func (l *httpLink) exchange(ctx context.Context, calls []message) ([]message, error) {
	body, err := encodeMessages(calls, len(calls) > 1)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = l.headers.Clone()
	response, err := l.client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" || isTLSFailure(err) {
			return nil, dialError{wrapped.Err}
		}
		return nil, wrapped.Err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, largestReply+1)); err != nil {
		return nil, err
	} else if len(body) > largestReply {
		return nil, errTooLarge
	}
	return decodeResponse(response, body)
}

func isTLSFailure(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch)
}

func decodeResponse(response *http.Response, body []byte) ([]message, error) {
	replies, _, err := decodeMessages(body)
	isRPC := err == nil && slices.ContainsFunc(replies, func(m message) bool { return m.Result != nil || m.Error != nil })
	switch code := response.StatusCode; {
	case isRPC && (code == http.StatusOK || code == http.StatusBadRequest): // some providers give 400 with any error
		return replies, nil
	case code != http.StatusOK:
		return nil, &statusError{code, string(body), parseRetryAfter(response.Header.Get("Retry-After"))}
	case len(body) == 0 || err == nil && len(replies) == 0:
		return nil, errNoReply
	case !json.Valid(body) && bytes.ContainsAny(body[:1], "{["):
		return nil, io.ErrUnexpectedEOF
	}
	return nil, errNotRPC
}

// parseRetryAfter reads seconds or a date.
func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}

// socketLink is a WebSocket or IPC connection. One that fails is dropped, and the next try makes another.
type socketLink struct {
	endpoint input.Endpoint
	headers  http.Header

	mu     sync.Mutex
	client *rpc.Client
}

func (l *socketLink) connect(ctx context.Context) (*rpc.Client, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client == nil {
		client, err := rpc.DialOptions(ctx, l.endpoint.Full(), rpc.WithHeaders(l.headers), rpc.WithWebsocketMessageSizeLimit(largestReply))
		if err != nil {
			return nil, dialError{err}
		}
		l.client = client
	}
	return l.client, nil
}

// drop closes a connection, unless another has taken its place. Nil stands for any.
func (l *socketLink) drop(client *rpc.Client) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client != nil && (client == nil || client == l.client) {
		l.client.Close()
		l.client = nil
	}
}

func (l *socketLink) close() { l.drop(nil) }

func (l *socketLink) exchange(ctx context.Context, calls []message) ([]message, error) {
	client, err := l.connect(ctx)
	if err != nil {
		return nil, err
	}
	replies, batch := make([]message, len(calls)), make([]rpc.BatchElem, len(calls))
	for i, call := range calls {
		replies[i] = message{Version: call.Version, ID: call.ID}
		batch[i] = rpc.BatchElem{Method: call.Method, Result: &replies[i].Result}
		var params []json.RawMessage
		if call.Params != nil {
			if err := json.Unmarshal(call.Params, &params); err != nil {
				return nil, err
			}
		}
		for _, param := range params {
			batch[i].Args = append(batch[i].Args, param)
		}
	}
	if only := &batch[0]; len(batch) > 1 {
		err = client.BatchCallContext(ctx, batch)
	} else if only.Error = client.CallContext(ctx, only.Result, only.Method, only.Args...); !errors.As(only.Error, new(rpc.Error)) {
		err = only.Error
	}
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) { // a caller that gives up is no fault of the connection
			l.drop(client)
		}
		return nil, err
	}
	for i, call := range batch {
		replies[i].Error = replyErrorOf(call.Error)
	}
	return replies, nil
}

// replyErrorOf returns the JSON-RPC error that go-ethereum's client has decoded, or nil.
func replyErrorOf(err error) *replyError {
	coded, ok := errors.AsType[rpc.Error](err)
	if !ok {
		return nil
	}
	reply := &replyError{Code: coded.ErrorCode(), Message: coded.Error()}
	if withData, ok := errors.AsType[rpc.DataError](err); ok && withData.ErrorData() != nil {
		reply.Data, _ = json.Marshal(withData.ErrorData()) // it came from JSON
	}
	return reply
}
