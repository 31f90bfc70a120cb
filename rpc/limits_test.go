package rpc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/node"
)

// ofSize returns a valid request of exactly n bytes.
func ofSize(n int) string {
	call := request("eth_chainId")
	return "{" + strings.Repeat(" ", n-len(call)) + call[1:]
}

// ofDepth returns a valid request that nests exactly n deep. Its brackets
// inside a string must not count.
func ofDepth(n int) string {
	return `{"jsonrpc":"2.0","id":1,"method":"eth_chainId","text":"\"[[{{,\\","more":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}"
}

func ofCalls(n int) string {
	call := request("eth_getBalance", alice, "latest")
	return "[" + strings.Repeat(call+",", n-1) + call + "]"
}

func TestRequestLimits(t *testing.T) {
	const size, depth, batch = 100_000, 128, 50
	d := startWith(t, node.Config{}, Config{Limits: Limits{RequestBytes: size, Batch: batch}})
	path := d.ipc()
	for name, post := range map[string]func(string) []byte{
		"HTTP":      d.post,
		"WebSocket": func(text string) []byte { return d.dial().post(text) },
		"IPC":       func(text string) []byte { return exchange(path, text) },
	} {
		for _, c := range []struct{ under, over, refusal string }{
			{ofSize(size), ofSize(size + 1), "than 100000 bytes (limit --max-request-bytes)"},
			{ofDepth(depth), ofDepth(depth + 1), "than 128 deep (limit --max-json-depth)"},
			{ofCalls(batch), ofCalls(batch + 1), "than 50 calls (limit --max-batch)"},
		} {
			if reply := post(c.under); bytes.Contains(reply, []byte("error")) || !bytes.Contains(reply, []byte("result")) {
				t.Errorf("%s, at the %s: %.200s", name, c.refusal, reply)
			}
			d.isError(decode[message](post(c.over)), -32600, c.refusal)
			d.stillMines()
		}
		d.match(name+" id", decode[message](post(ofDepth(depth+1))).ID, 1)
		d.isError(decode[message](post(ofSize(50*size))), -32600, "--max-request-bytes")
	}
}

func TestBodyLimitOnEveryRoute(t *testing.T) {
	d := startWith(t, node.Config{}, Config{Limits: Limits{RequestBytes: 100}})
	d.server.Handle("/query", says(""))
	for size, want := range map[int]int{100: http.StatusOK, 101: http.StatusRequestEntityTooLarge} {
		if got, _, _ := d.fetch("POST", "/query", ofSize(size)); got != want {
			t.Errorf("%d bytes: status %d, want %d", size, got, want)
		}
		chunked := io.MultiReader(strings.NewReader(ofSize(size))) // of no stated length
		response, err := http.Post("http://"+d.addr+"/query", "", chunked)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%d bytes in chunks: status %d, want %d", size, response.StatusCode, want)
		}
	}
}

func TestReplyLimit(t *testing.T) {
	call := object{"to": emitter, "data": word(1), "gas": 100_000}
	const envelope = len(`{"jsonrpc":"2.0","id":1,"result":}`)
	size := len(start(t).post(request("debug_traceCall", call))) - envelope

	d := startWith(t, node.Config{}, Config{Limits: Limits{ReplyBytes: size}})
	if steps := member(d.call("debug_traceCall", call), "structLogs").(list); len(steps) != 9 {
		t.Errorf("a trace at the limit has %d steps, want 9", len(steps))
	}
	d = startWith(t, node.Config{}, Config{Limits: Limits{ReplyBytes: size - 1}})
	d.refused(codeServer, "--max-reply-bytes", "debug_traceCall", call)
	d.refused(codeServer, "--max-reply-bytes", "debug_traceCall", object{"to": spinner, "gas": 1e6})

	const balance = len(`"0x21e19e0c9bab2400000"`)
	d = startWith(t, node.Config{}, Config{Limits: Limits{ReplyBytes: 2 * balance}})
	for _, post := range []func(string) []byte{d.post, d.dial().post} {
		replies := decode[[]message](post(ofCalls(4)))
		d.match("the reply that passes the limit", replies[2].Result, "0x21e19e0c9bab2400000")
		d.isError(replies[3], -32003, "--max-reply-bytes")
	}
	d.stillMines()
}

func TestFilterLimit(t *testing.T) {
	d := startWith(t, node.Config{}, Config{Limits: Limits{Filters: 2}})
	ws, filter := d.dial(), d.call("eth_newFilter", object{})
	ws.subscribe("newPendingTransactions")
	d.refused(codeServer, "2 filters and subscriptions are open already (limit --max-filters)", "eth_newBlockFilter")
	d.isError(decode[message](ws.post(request("eth_subscribe", "newHeads"))), codeServer, "--max-filters")
	d.stillMines()
	d.call("eth_uninstallFilter", filter)
	d.call("eth_newBlockFilter")
}

func TestNodeLimits(t *testing.T) {
	d := startWith(t, node.Config{CallGas: 50_000, MaxLogs: 2, PoolSize: 2}, Config{})
	d.call("eth_call", object{"to": bob, "gas": 50_000})
	d.refused(codeServer, "--max-call-gas", "eth_call", object{"to": spinner, "gas": 50_001})

	d.emit(1)
	d.emit(2)
	d.expect(list{logOf(1, false), logOf(2, false)}, "eth_getLogs", object{"fromBlock": 0})
	d.emit(3)
	d.refused(codeServer, "--max-logs", "eth_getLogs", object{"fromBlock": 0})
	filter := d.call("eth_newFilter", object{"fromBlock": 0})
	d.expect(list{logOf(1, false), logOf(2, false)}, "eth_getFilterChanges", filter)
	d.expect(list{logOf(3, false)}, "eth_getFilterChanges", filter)

	d.call("evm_setAutomine", false)
	d.emit(4)
	d.emit(5)
	d.refused(codeRejected, "--max-pool", "eth_sendTransaction", object{"to": bob})
	d.call("evm_setAutomine", true)
	d.stillMines()
}

func TestFixedLimits(t *testing.T) {
	d := start(t)
	for _, c := range []struct {
		method      string
		limit, code int
		params      func(n int) list
	}{
		{"eth_getProof", 10_000, codeInvalid, func(n int) list { return list{stranger, make([]int, n)} }},
		{"eth_feeHistory", 100, codeInvalid, func(n int) list { return list{1, "latest", make([]int, n)} }},
		{"eth_simulateV1", 256, -38026, func(n int) list { return list{object{"blockStateCalls": make([]struct{}, n)}} }},
	} {
		d.call(c.method, c.params(c.limit)...)
		d.refused(c.code, fmt.Sprint(c.limit), c.method, c.params(c.limit+1)...)
	}
	d.refused(codeInvalid, "10000 blocks", "evm_mine_detailed", object{"blocks": mostDetailedBlocks + 1})
	d.refused(codeInvalid, "the limit is 10000000", "anvil_mine", node.MaxMine+1)
	d.expect("0x0", "eth_blockNumber")
	d.stillMines()
}

var endless = object{"to": spinner, "gas": 1 << 60}

func TestCallTimeLimit(t *testing.T) {
	d := startWith(t, node.Config{CallGas: 1 << 60, CallTimeout: 50 * time.Millisecond}, Config{})
	d.eventually("a short call ends in time", func() bool { // a busy machine may hold one up
		return decode[message](d.post(request("eth_call", object{"to": reader}))).Error == nil
	})
	d.refused(codeServer, "--max-call-time", "eth_call", endless)
	d.refused(codeServer, "--max-call-time", "eth_estimateGas", endless)
	d.refused(codeServer, "--max-call-time", "eth_createAccessList", endless)
	d.refused(codeServer, "--max-call-time", "debug_traceCall", endless, "latest", object{"tracer": "callTracer"})
	d.expect(object{"status": "0x1"}, "eth_sendTransactionSync", object{"to": bob, "gas": 21_000})
}

// evmRuns reports whether any goroutine is executing bytecode.
func evmRuns() bool {
	stacks := make([]byte, 1<<22)
	return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("vm.(*EVM).Run"))
}

func TestEndlessCallStopsWhenItsClientLeaves(t *testing.T) {
	d := startWith(t, node.Config{CallGas: 1 << 60, CallTimeout: time.Hour}, Config{})
	path, call := d.ipc(), request("eth_call", endless)
	for name, begin := range map[string]func() (leave func()){
		"HTTP": func() func() {
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				r := must(http.NewRequestWithContext(ctx, http.MethodPost, "http://"+d.addr, strings.NewReader(call)))
				if response, err := http.DefaultClient.Do(r); err == nil {
					response.Body.Close()
				}
			}()
			return cancel
		},
		"WebSocket": func() func() {
			ws := d.dial()
			ws.send("[" + call + "," + call + "]")
			return func() { ws.Close() }
		},
		"IPC": func() func() {
			conn := must(net.Dial("unix", path))
			must(io.WriteString(conn, call))
			return func() { conn.Close() }
		},
	} {
		leave := begin()
		d.eventually("the call runs over "+name, evmRuns)
		d.stillMines()
		d.expect("0x0", "eth_getBalance", spinner)
		leave()
		d.eventually("the call stops over "+name, func() bool { return !evmRuns() })
	}
}

func TestSubscriberThatNeverReadsIsDropped(t *testing.T) {
	d := startWith(t, node.Config{SubscriberQueue: 4}, Config{})
	ws := d.dial()
	ws.subscribe("logs")
	sent := 0
	for ; d.node.Info().Subscribers > 0; sent++ { // the system's buffers fill first
		if sent == 2000 {
			t.Fatal("the subscriber outlived 250 MiB of unread logs")
		}
		d.call("eth_sendTransaction", object{"to": shouter, "gas": 1e6})
	}
	d.stillMines()

	for received := 0; ; received++ {
		_, _, err := ws.ReadMessage()
		if err == nil {
			continue
		}
		if !websocket.IsCloseError(err, websocket.ClosePolicyViolation) || !strings.Contains(err.Error(), "--max-subscriber-queue") {
			t.Errorf("after %d of %d logs the socket ended with: %v", received, sent, err)
		}
		break
	}
	d.eventually("its place is free", func() bool { return d.server.filters.count() == 0 })
}

func TestTransactionFilterThatIsNeverPolledIsDropped(t *testing.T) {
	d := startWith(t, node.Config{SubscriberQueue: 2}, Config{})
	filter := d.call("eth_newPendingTransactionFilter")
	sent := list{d.emit(1), d.emit(2)}
	d.expect(sent, "eth_getFilterChanges", filter)
	d.emit(3)
	d.emit(4)
	d.emit(5)
	d.refused(codeServer, "--max-subscriber-queue", "eth_getFilterChanges", filter)
	d.refused(codeServer, "filter not found", "eth_getFilterChanges", filter)
	d.stillMines()
}

func TestOwnDumpLoadsWhateverTheRequestLimit(t *testing.T) {
	const size = 10_000
	d := startWith(t, node.Config{}, Config{Limits: Limits{RequestBytes: size}})
	noise := make([]byte, 200_000)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	if err := d.node.SetCode(common.HexToAddress("0xc0de"), noise); err != nil {
		t.Fatal(err)
	}
	dump, path := d.call("anvil_dumpState"), d.ipc()
	for name, post := range map[string]func(string) []byte{
		"HTTP":      d.post,
		"WebSocket": func(text string) []byte { return d.dial().post(text) },
		"IPC":       func(text string) []byte { return exchange(path, text) },
	} {
		for _, call := range []string{
			request("anvil_loadState", dump),
			fmt.Sprintf(`{"params": [%q], "method": "hardhat_loadState", "id": 1, "jsonrpc": "2.0"}`, dump),
			"[" + request("anvil_loadState", dump) + "]",
		} {
			d.call("anvil_mine")
			if reply := post(call); !bytes.Contains(reply, []byte(`"result":true`)) || d.node.Head().Number() != 0 {
				t.Errorf("%s, %.60s: %.200s", name, call, reply)
			}
		}
	}
}
