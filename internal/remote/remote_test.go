package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/internal/remote/remotetest"
)

const key = "s3cr3t-api-key"

// chain has one log in each block, which is the block's number.
type chain struct{ sends atomic.Int64 }

func (*chain) Double(n int) int         { return 2 * n }
func (*chain) Nothing() *int            { return nil }
func (*chain) Revert() error            { return revert{} }
func (*chain) Complain() error          { return errors.New("no such key as " + key) }
func (c *chain) SendTransaction() int64 { return c.sends.Add(1) }

func (*chain) GetLogs(filter struct{ FromBlock, ToBlock hexutil.Uint64 }) (logs []uint64) {
	for n := filter.FromBlock; n <= filter.ToBlock; n++ {
		logs = append(logs, uint64(n))
	}
	return logs
}

type revert struct{}

func (revert) Error() string  { return "execution reverted: rate limit" }
func (revert) ErrorCode() int { return 3 }
func (revert) ErrorData() any { return "0x1234" }

func newServer(t *testing.T) (*rpc.Server, *chain) {
	server, c := rpc.NewServer(), &chain{}
	t.Cleanup(server.Stop)
	if err := server.RegisterName("eth", c); err != nil {
		t.Fatal(err)
	}
	return server, c
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func dial(t *testing.T, url string, options Options) *rpc.Client {
	endpoint, err := input.ParseEndpoint(url + "/v2/" + key)
	if err != nil {
		t.Fatal(err)
	}
	if options.Backoff == 0 {
		options.Backoff = time.Millisecond
	}
	client, err := Dial(t.Context(), endpoint, options)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func through(t *testing.T, options Options, faults ...remotetest.Fault) (*rpc.Client, *remotetest.Proxy, *chain) {
	server, c := newServer(t)
	proxy := remotetest.Start(serve(t, server), faults...)
	t.Cleanup(proxy.Close)
	return dial(t, proxy.URL, options), proxy, c
}

func wantDoubles(t *testing.T, client *rpc.Client, count int) {
	t.Helper()
	batch, got := make([]rpc.BatchElem, count), make([]int, count)
	for i := range batch {
		batch[i] = rpc.BatchElem{Method: "eth_double", Args: []any{i}, Result: &got[i]}
	}
	if err := client.BatchCallContext(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	for i, call := range batch {
		if call.Error != nil || got[i] != 2*i {
			t.Fatalf("call %d gave %d, %v", i, got[i], call.Error)
		}
	}
}

func refuse(code int, text string) remotetest.Fault {
	return remotetest.Each(func(remotetest.Call) *remotetest.Reply {
		return &remotetest.Reply{Error: &remotetest.Error{Code: code, Message: text}}
	})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]remotetest.Fault{
		"429":             remotetest.Every(2, remotetest.Fail(429)),
		"502":             remotetest.Sometimes(1, 0.3, remotetest.FailAfter(502)),
		"cut":             remotetest.Every(2, remotetest.Cut),
		"hang":            remotetest.First(1, remotetest.Hang),
		"reordered":       remotetest.Shuffle,
		"small batches":   remotetest.MaxBatch(7),
		"no batches":      remotetest.MaxBatch(1),
		"code 429":        remotetest.Every(2, refuse(429, "capacity")),
		"code -32005":     remotetest.Every(2, refuse(-32005, "limit exceeded")),
		"code -32007":     remotetest.Every(2, refuse(-32007, "15/second")),
		"a missing reply": remotetest.Every(2, dropFirstReply),
		"429 for any batch over 25": func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
			if len(calls) > 25 {
				return nil, remotetest.Status{Code: 429}
			}
			return next(ctx, calls)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, _, _ := through(t, Options{Timeout: 2 * time.Second}, fault)
			wantDoubles(t, client, 250)
			wantDoubles(t, client, 1)
			wantDoubles(t, client, 1)
		})
	}
}

func dropFirstReply(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
	replies, err := next(ctx, calls)
	return replies[min(1, len(replies)):], err
}

func TestABatchKeepsWhatItGot(t *testing.T) {
	client, proxy, _ := through(t, Options{}, remotetest.First(1, dropFirstReply))
	wantDoubles(t, client, 50)
	if calls := len(proxy.Calls()); calls != 51 {
		t.Errorf("the provider got %d calls, want 51", calls)
	}
}

func TestBatchesGrowAgainAfterAnOutage(t *testing.T) {
	client, proxy, _ := through(t, Options{}, remotetest.First(5, remotetest.Fail(503)))
	wantDoubles(t, client, 100)
	wantDoubles(t, client, 2000)
	proxy.Reset()
	if wantDoubles(t, client, 100); proxy.Requests() != 1 {
		t.Errorf("100 calls took %d requests", proxy.Requests())
	}
}

func TestAFailureNamesTheHostAndNotTheKey(t *testing.T) {
	for _, test := range []struct {
		fault remotetest.Fault
		tries int
		says  string
	}{
		{remotetest.Fail(502), 3, "HTTP 502"},
		{remotetest.Fail(401), 1, "HTTP 401"},
		{remotetest.Cut, 3, "EOF"},
		{refuse(-32005, "rate limit for "+key+"\x1b[2J"), 3, "rate limit for … [2J"},
		{func(context.Context, []remotetest.Call, remotetest.Forward) ([]remotetest.Reply, error) {
			return nil, remotetest.Status{Code: 429, RetryAfter: time.Hour}
		}, 1, "for the next 1h"},
	} {
		client, proxy, _ := through(t, Options{Retries: 2}, test.fault)
		err := Explain(client.Call(nil, "eth_double", 1))
		failure, ok := errors.AsType[*Error](err)
		if !ok || failure.Tries != test.tries || strings.Contains(err.Error(), key) || !strings.Contains(err.Error(), test.says) ||
			!strings.HasPrefix(err.Error(), "the provider at "+proxy.URL+" failed eth_double") {
			t.Errorf("want %q after %d tries, got %v", test.says, test.tries, err)
		}
	}
}

func TestAClosedPortFailsAtOnceUnlessItHasAnswered(t *testing.T) {
	client, proxy, _ := through(t, Options{Retries: 2})
	wantDoubles(t, client, 1)
	proxy.Close()
	for tries, client := range map[int]*rpc.Client{3: client, 1: dial(t, proxy.URL, Options{})} {
		err := client.Call(nil, "eth_double", 1)
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Tries != tries || !Unreachable(err) {
			t.Errorf("want %d tries, got %v", tries, err)
		}
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var waited time.Duration
	client, _, _ := through(t, Options{OnRetry: func(_ error, wait time.Duration) { waited = wait; cancel() }},
		func(context.Context, []remotetest.Call, remotetest.Forward) ([]remotetest.Reply, error) {
			return nil, remotetest.Status{Code: 429, RetryAfter: time.Minute}
		})
	if err := client.CallContext(ctx, nil, "eth_double", 1); !errors.Is(err, context.Canceled) || waited != time.Minute {
		t.Errorf("it waited %s, and gave %v", waited, err)
	}
}

func TestAPaceBoundsBatches(t *testing.T) {
	client, proxy, _ := through(t, Options{CallsPerSecond: 80}, remotetest.MaxBatch(80))
	if wantDoubles(t, client, 90); proxy.Requests() != 2 {
		t.Errorf("90 calls took %d requests", proxy.Requests())
	}
}

func TestANodeSignsATransactionOnce(t *testing.T) {
	client, proxy, c := through(t, Options{}, remotetest.First(1, remotetest.FailAfter(502)))
	if err := client.Call(nil, "eth_sendTransaction"); err == nil || c.sends.Load() != 1 {
		t.Errorf("%d sends, %v", c.sends.Load(), err)
	}
	proxy.Set(remotetest.First(1, remotetest.Fail(429)))
	if err := client.Call(nil, "eth_sendTransaction"); err != nil || c.sends.Load() != 2 {
		t.Errorf("%d sends, %v", c.sends.Load(), err)
	}
}

func TestRepliesPassThroughOnEveryLink(t *testing.T) {
	server, _ := newServer(t)
	for _, url := range []string{serve(t, server), "ws" + strings.TrimPrefix(serve(t, server.WebsocketHandler(nil)), "http")} {
		client := dial(t, url, Options{OnRetry: func(cause error, _ time.Duration) { t.Errorf("retried: %v", cause) }})
		wantDoubles(t, client, 1)
		wantDoubles(t, client, 150)
		var nothing json.RawMessage
		if err := client.Call(&nothing, "eth_nothing"); err != nil || string(nothing) != "null" {
			t.Errorf("null came as %s, %v", nothing, err)
		}
		if err, ok := errors.AsType[rpc.DataError](client.Call(nil, "eth_revert")); !ok || err.ErrorData() != "0x1234" {
			t.Errorf("a revert came as %v", err)
		}
		if err := client.Call(nil, "eth_complain"); err == nil || err.Error() != "no such key as …" {
			t.Errorf("an error came as %v", err)
		}
	}
}

func TestACutSocketIsDialedAgain(t *testing.T) {
	server, _ := newServer(t)
	web := httptest.NewUnstartedServer(server.WebsocketHandler(nil))
	var sockets sync.Map
	web.Config.ConnState = func(conn net.Conn, _ http.ConnState) { sockets.Store(conn, nil) }
	web.Start()
	defer web.Close()
	client := dial(t, "ws"+strings.TrimPrefix(web.URL, "http"), Options{Timeout: 5 * time.Second})
	wantDoubles(t, client, 3)
	for conn := range sockets.Range {
		_ = conn.(net.Conn).Close()
	}
	wantDoubles(t, client, 3)
}

func TestHeadersAreSent(t *testing.T) {
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":%q}`, r.Header.Get("X-Team"))
	}))
	var got string
	if err := dial(t, url, Options{Headers: http.Header{"X-Team": {"red"}}}).Call(&got, "eth_team"); err != nil || got != "red" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestLogsNarrowARangeThatFails(t *testing.T) {
	for _, code := range []int{504, 413, -32005, -32602} {
		client, _, _ := through(t, Options{}, remotetest.MaxRange(10, code))
		var got, want []string
		for n := 5; n <= 300; n++ {
			want = append(want, fmt.Sprint(n))
		}
		err := Logs(t.Context(), client, nil, 5, 300, func(logs []json.RawMessage, upTo uint64) error {
			for _, log := range logs {
				got = append(got, string(log))
			}
			if got[len(got)-1] != fmt.Sprint(upTo) {
				t.Errorf("a stretch up to %d ends at %s", upTo, got[len(got)-1])
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("with code %d: %v, %v", code, got, err)
		}
	}
}

func FuzzResponse(f *testing.F) {
	for _, body := range []string{`{"id":1,"result":null}`, `[{"id":null,"error":{"code":1}}]`, `<html>`, `[`, ``} {
		f.Add(200, []byte(body), "3")
	}
	f.Fuzz(func(t *testing.T, code int, body []byte, retryAfter string) {
		replies, err := decodeResponse(&http.Response{StatusCode: code, Header: http.Header{"Retry-After": {retryAfter}}}, body)
		if err != nil {
			return
		}
		final, err := new(provider).finalReplies([]message{{ID: json.RawMessage("1")}}, replies)
		if (len(final) == 1) == (err != nil) {
			t.Fatalf("%d replies, and %v", len(final), err)
		}
	})
}
