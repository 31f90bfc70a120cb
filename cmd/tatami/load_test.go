package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/rpc"
	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/internal/world/genesis"
)

var soakTime = flag.Duration("soak", 0, "how long TestSoak goes on, if that is longer than its clients' 20 steps each")

// goroutines is the fewest that a few looks find, once the client has closed its idle connections. Each of those holds one.
func (p *process) goroutines() int {
	p.transport.CloseIdleConnections()
	fewest := p.metric("go_goroutines")
	for range 5 {
		fewest = min(fewest, p.metric("go_goroutines"))
	}
	return fewest
}

func TestEndlessCallBlocksNothingAndStopsWhenItsClientLeaves(t *testing.T) {
	t.Parallel()
	const endless = `{"jsonrpc":"2.0","id":1,"method":"eth_call","params":[{"data":"0x5b5f56","gas":"0x1000000000000000"}]}`
	p := startNode(t, "--metrics", "--max-call-gas", fmt.Sprint(1<<60), "--max-call-time", "1h")
	p.send(object{"to": stranger})
	resting := p.goroutines()
	for transport, begin := range map[string]func() (leave func()){
		"http": func() func() {
			ctx, leave := context.WithCancel(t.Context())
			go func() { _, _, _ = fetchFrom(ctx, p, http.MethodPost, "/", endless) }()
			return leave
		},
		"ws": func() func() {
			conn := bareSocket(p, endless)
			return func() { conn.Close() }
		},
	} {
		leave := begin()
		until(t, "the call over "+transport, func() bool {
			return p.metric(`tatami_rpc_calls_total{method="eth_call",transport="`+transport+`"}`) == 1
		})
		equal(t, p.call("eth_getTransactionReceipt", p.send(object{"to": stranger})).(object)["status"], "0x1")
		if running := p.goroutines(); running <= resting {
			t.Fatalf("%d goroutines during the call and %d before it: they cannot show its end", running, resting)
		}
		leave()
		until(t, "the call to stop", func() bool { return p.goroutines() <= resting })
	}
}

func TestSubscriberThatNeverReadsIsDropped(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--metrics", "--max-subscriber-queue", "4")
	own := p.metric("tatami_rpc_filters")
	p.call("anvil_setCode", stranger, "0x620400005fa000") // logs 256 KiB
	conn := bareSocket(p, `{"jsonrpc":"2.0","id":1,"method":"eth_subscribe","params":["logs",{}]}`)
	defer conn.Close()
	until(t, "the subscription", func() bool { return p.metric("tatami_rpc_filters") > own })
	until(t, "the drop", func() bool { // the system's buffers fill first, and then the queue
		p.send(object{"to": stranger, "gas": 3_000_000})
		return p.metric("tatami_subscribers_dropped_total") > 0
	})
	for {
		if _, _, err := conn.ReadMessage(); err != nil {
			if !strings.Contains(err.Error(), "--max-subscriber-queue") {
				t.Errorf("the socket ended with: %v", err)
			}
			break
		}
	}
	until(t, "its place to be free", func() bool { return p.metric("tatami_rpc_filters") == own })
}

func TestForeignPagesAreRefusedOnEveryRoute(t *testing.T) {
	t.Parallel()
	const mine = `{"jsonrpc":"2.0","id":1,"method":"evm_mine"}`
	p := startNode(t, "--metrics", "--allow-origin", "https://game.example")
	for _, c := range []struct {
		header, value string
		refused       bool
	}{
		{"Origin", "https://foreign.example", true},
		{"Origin", "null", true},
		{"Host", "foreign.example", true},
		{"Origin", "https://game.example", false},
		{"Origin", "http://localhost:5173", false},
	} {
		before := p.call("eth_blockNumber")
		for _, route := range []string{"POST /", "GET /", "POST /graphql", "GET /graphql/ui", "POST /sql", "GET /health", "GET /metrics"} {
			method, path, _ := strings.Cut(route, " ")
			status, reply, err := fetchFrom(t.Context(), p, method, path, mine, c.header, c.value)
			if must(t, err); (status == http.StatusForbidden) != c.refused {
				t.Errorf("%s with %s %s: status %d, %.100s", route, c.header, c.value, status, reply)
			}
		}
		equal(t, p.call("eth_blockNumber") == before, c.refused)
		for _, path := range []string{"/", "/graphql"} {
			conn, response, err := websocket.DefaultDialer.Dial("ws://"+p.address+path, http.Header{c.header: {c.value}})
			if response == nil {
				t.Fatal(err)
			}
			if response.Body.Close(); (response.StatusCode == http.StatusForbidden) != c.refused {
				t.Errorf("a WebSocket on %s with %s %s: status %d", path, c.header, c.value, response.StatusCode)
			}
			if conn != nil {
				conn.Close()
			}
		}
	}
}

// soakClient is one of the soak's clients, with connections of its own.
type soakClient struct {
	arena
	random *rand.Rand
	rpc    *rpc.Client
}

// step does one random thing. An answer that does not come before ctx ends is a stall.
func (c soakClient) step(ctx context.Context) (err error) {
	// call fails on any error, except that another client's revert may have taken its block away.
	call := func(method string, params ...any) (result any) {
		failure := c.rpc.CallContext(ctx, &result, method, params...)
		if failure != nil && !strings.Contains(failure.Error(), "block not found") {
			err = errors.Join(err, fmt.Errorf("%s: %w", method, failure))
		}
		return result
	}
	switch c.random.IntN(10) {
	case 0, 1, 2:
		call("eth_getTransactionReceipt", call("eth_sendTransaction", c.turn(c.random)))
	case 3:
		head := call("eth_blockNumber")
		call("eth_getBlockByNumber", "pending", true)
		call("eth_getProof", genesis.World, []int{0}, head)
		call("eth_getLogs", object{"fromBlock": head})
		call("debug_traceBlockByNumber", head, object{"tracer": "callTracer"})
	case 4:
		call("eth_estimateGas", c.message(c.players[0], "hello"))
		call("eth_call", invocation(c.players[0], genesis.Rooms, "getRoomCount()"))
	case 5:
		id := call("evm_snapshot")
		call("eth_sendTransaction", c.turn(c.random))
		call("anvil_mine", 20)
		call("evm_revert", id)
	case 6:
		filter := call("eth_newFilter", object{})
		call("eth_sendTransaction", c.turn(c.random))
		call("eth_getFilterChanges", filter)
		call("eth_uninstallFilter", filter)
	case 7:
		return c.hearABlock(ctx)
	default:
		_, err = c.queryIndex()
	}
	return err
}

// hearABlock subscribes, and then leaves without unsubscribing.
func (c soakClient) hearABlock(ctx context.Context) error {
	socket, err := rpc.DialContext(ctx, "ws://"+c.address)
	if err != nil {
		return err
	}
	defer socket.Close()
	heads := make(chan object, 1)
	_, headsErr := socket.EthSubscribe(ctx, heads, "newHeads")
	_, logsErr := socket.EthSubscribe(ctx, make(chan object), "logs", object{})
	if err := errors.Join(headsErr, logsErr, socket.CallContext(ctx, nil, "evm_mine")); err != nil {
		return err
	}
	select {
	case <-heads:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("no new head: %w", ctx.Err())
	}
}

// Under -race the node has the detector too, and a race in it fails its stop.
func TestSoak(t *testing.T) {
	t.Parallel()
	a := newArena(t, "--metrics", "--db", t.TempDir())
	a.call("anvil_setLoggingEnabled", false)
	a.checkIndex()
	resting, filters := a.goroutines(), a.metric("tatami_rpc_filters")

	var clients sync.WaitGroup
	var steps atomic.Int64
	end := time.Now().Add(*soakTime)
	for i := range uint64(8) {
		transport := new(http.Transport)
		client, err := rpc.DialOptions(t.Context(), []string{"http://", "ws://"}[i%2]+a.address, rpc.WithHTTPClient(&http.Client{Transport: transport}))
		must(t, err)
		c := soakClient{a, rand.New(rand.NewPCG(*loadSeed, i)), client}
		clients.Go(func() {
			defer transport.CloseIdleConnections()
			defer client.Close()
			for own := 0; (own < 20 || time.Now().Before(end)) && !t.Failed(); own++ {
				ctx, cancel := context.WithTimeout(t.Context(), deadline)
				if err := c.step(ctx); err != nil {
					t.Errorf("client %d: %v", i, err)
				}
				cancel()
				steps.Add(1)
			}
		})
	}
	clients.Wait()
	a.checkIndex()
	until(t, "the clients' filters to end", func() bool { return a.metric("tatami_rpc_filters") == filters })
	until(t, fmt.Sprint("the goroutines to fall back to ", resting), func() bool { return a.goroutines() <= resting })
	t.Logf("%d steps, up to block %d; %d goroutines before and after", steps.Load(), a.metric("tatami_block_number"), resting)
}
