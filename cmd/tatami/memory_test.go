package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
)

const mib = 1 << 20

// Contracts whose traces are far larger than their gas.
const (
	// fanOutCode passes 64 KiB to one call after another.
	fanOutCode = "0x5b5f5f620100005f60ff5afa505f56"
	// hashingCode hashes a different 64 KiB each time.
	hashingCode = "0x5b5a5f52620100005f20505f56"
	// readingCode reads one slot after another.
	readingCode = "0x5b5a54505f56"
	// nestingCode passes its input on to itself.
	nestingCode = "0x365f5f375f5f365f305afa"
	// hoardingCode takes 3.5 MB of memory, and loops.
	hoardingCode = "0x623567e051505b600656"
)

// startMeasuredNode starts a node for peakHeapIsUnder. It collects often, so that its peak is what it holds, and depends
// little on when the collector happens to run.
func startMeasuredNode(t *testing.T, flags ...string) *process {
	t.Helper()
	cmd := nodeCommand(append(flags, "--metrics", "--max-call-time", "1m")...)
	cmd.Env = append(os.Environ(), "GOGC=20")
	return startServer(t, cmd)
}

// peakHeapIsUnder checks the most that the heap and the stacks have ever held. Unlike the resident size, that is much the
// same under the race detector.
func (p *process) peakHeapIsUnder(most int) {
	p.t.Helper()
	// One page, since memory moves between the two.
	page := p.page("/metrics")
	peak := p.seriesIn(page, "go_memstats_heap_sys_bytes") + p.seriesIn(page, "go_memstats_stack_sys_bytes")
	if p.t.Logf("peak heap: %d MiB", peak/mib); peak == 0 || peak > most {
		p.t.Errorf("want a peak of at most %d MiB", most/mib)
	}
}

func requestText(t *testing.T, id int, method string, params ...any) string {
	text, err := json.Marshal(object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	must(t, err)
	return string(text)
}

func TestEveryTracerStopsAtTheReplyLimit(t *testing.T) {
	t.Parallel()
	p := startMeasuredNode(t, "--max-reply-bytes", fmt.Sprint(4*mib))
	for _, c := range []struct {
		code   string
		tracer object
	}{
		{fanOutCode, object{"enableMemory": true}},
		{fanOutCode, object{"tracer": "callTracer"}},
		{fanOutCode, object{"tracer": "flatCallTracer"}},
		{fanOutCode, object{"tracer": "erc7562Tracer"}},
		{fanOutCode, object{"tracer": "muxTracer", "tracerConfig": object{"callTracer": object{}, "flatCallTracer": object{}}}},
		{hashingCode, object{"tracer": "keccak256PreimageTracer"}},
		{hashingCode, object{"tracer": "erc7562Tracer"}},
		{readingCode, object{"tracer": "prestateTracer"}},
	} {
		gas := map[string]int{fanOutCode: 250_000, hashingCode: 15_000_000, readingCode: 500_000_000}[c.code]
		p.call("anvil_setCode", stranger, c.code)
		p.refuses("--max-reply-bytes", "debug_traceCall", object{"to": stranger, "gas": gas}, "latest", c.tracer)
	}
	p.call("anvil_setCode", stranger, fanOutCode)
	hash := p.send(object{"to": stranger, "gas": 750_000})
	p.refuses("--max-reply-bytes", "debug_traceTransaction", hash, object{"tracer": "callTracer"})
	p.refuses("--max-reply-bytes", "debug_traceBlockByNumber", "latest", object{"tracer": "callTracer"})
	p.refuses("--max-reply-bytes", "trace_transaction", hash)
	p.refuses("--max-reply-bytes", "ots_traceTransaction", hash)
	p.peakHeapIsUnder(96 * mib)
}

func TestATraceCostsASmallMultipleOfItsSize(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		code         string
		call, tracer object
	}{
		"struct logs": {fanOutCode, object{"gas": 39_000}, object{"enableMemory": true}},
		"deep calls":  {nestingCode, object{"gas": 8_000_000, "data": "0x" + strings.Repeat("00", 64<<10)}, object{"tracer": "callTracer"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := startMeasuredNode(t)
			p.call("anvil_setCode", stranger, c.code)
			c.call["to"] = stranger
			_, reply, err := fetchFrom(t.Context(), p, http.MethodPost, "/", requestText(t, 1, "debug_traceCall", c.call, "latest", c.tracer))
			if must(t, err); len(reply) < 12*mib {
				t.Fatalf("the trace has only %d bytes: %.200s", len(reply), reply)
			}
			t.Logf("reply: %d MiB", len(reply)/mib)
			p.peakHeapIsUnder(40*mib + 3*len(reply))
		})
	}
}

func TestPrintedTracesAreHeldOneAtATime(t *testing.T) {
	t.Parallel()
	p := startMeasuredNode(t, "--print-traces", "--no-mining")
	p.call("anvil_setCode", stranger, strings.Replace(fanOutCode, "62010000", "62008000", 1))
	var last any
	for range 200 {
		last = p.send(object{"to": stranger, "gas": 33_000})
	}
	p.call("evm_mine")
	p.await(regexp.MustCompile(last.(string)))
	p.peakHeapIsUnder(96 * mib)
}

func TestHeavyCallsTakeTurns(t *testing.T) {
	t.Parallel()
	p := startMeasuredNode(t, "--max-call-gas", "1e12")
	p.call("anvil_setCode", stranger, hoardingCode)
	// Only two may have their memory at once. The others wait, and hold none.
	const calls = 600
	resting := p.goroutines()
	// Each has gas for minutes of looping. They end when the socket closes.
	heavy := requestText(t, 1, "eth_call", object{"to": stranger, "gas": 1e12})
	socket := bareSocket(p, heavy)
	defer socket.Close()
	for range calls - 1 {
		must(t, socket.WriteMessage(websocket.TextMessage, []byte(heavy)))
	}
	until(t, "the calls to arrive", func() bool { return p.metric("go_goroutines") >= resting+calls })
	// Trials are in order of arrival, so once this light call is answered each heavy one has had its own.
	must(t, socket.WriteMessage(websocket.TextMessage, []byte(requestText(t, 2, "eth_call", object{"data": "0x60015f5260205ff3"}))))
	for reply := (struct{ ID, Result any }{}); reply.Result == nil; {
		must(t, socket.ReadJSON(&reply))
	}
	p.send(object{"to": account1})
	p.peakHeapIsUnder(128 * mib)
}
