package rpc

import (
	"context"
	"encoding/json"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/eth/tracers"
	"github.com/ethereum/go-ethereum/eth/tracers/logger"

	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node"
)

// busyCode is init code that calls emitter, reverter, a precompile and a spinner that runs out of gas. It then makes a
// contract that logs and fails, clears a slot for a refund, logs, and hashes.
var busyCode = "0x" + strings.Join([]string{
	"60075f52",
	"5f5f60205f5f620c0de15af150", "5f5f5f5f5f620c0de25af150", "60205f60205f60045afa50", "5f5f5f5f620c0de36040f450",
	"655f5fa05f5ffd5f526006601a5ff050",
	"60015f555f54505f5f55", "600160205fa1", "60205f2050",
}, "")

func TestOwnTracersEqualGoEthereums(t *testing.T) {
	d := start(t)
	steps := func(config logger.Config) *tracers.Tracer {
		l := logger.NewStructLogger(&config)
		return &tracers.Tracer{Hooks: l.Hooks(), GetResult: l.GetResult}
	}
	calls := func(config string) *tracers.Tracer {
		return must(tracers.DefaultDirectory.New("callTracer", nil, json.RawMessage(config), nil))
	}
	for _, ending := range []string{"00", "60205ff3", "60205ffd", "fe", "30ff", "5054"} {
		for options, theirs := range map[string]*tracers.Tracer{
			`{}`: steps(logger.Config{}),
			`{"enableMemory":true,"enableReturnData":true}`:                              steps(logger.Config{EnableMemory: true, EnableReturnData: true}),
			`{"disableStack":true,"disableStorage":true,"limit":900}`:                    steps(logger.Config{DisableStack: true, DisableStorage: true, Limit: 900}),
			`{"tracer":"callTracer"}`:                                                    calls(`{}`),
			`{"tracer":"callTracer","tracerConfig":{"withLog":true}}`:                    calls(`{"withLog":true}`),
			`{"tracer":"callTracer","tracerConfig":{"onlyTopCall":true,"withLog":true}}`: calls(`{"onlyTopCall":true,"withLog":true}`),
		} {
			r := node.Request{From: common.HexToAddress(alice), Data: common.FromHex(busyCode + ending), Gas: new(uint64(5e6))}
			err := d.node.TraceCall(t.Context(), r, node.Latest, node.Overrides{}, func(node.TraceInfo) (*tracing.Hooks, error) { return theirs.Hooks, nil })
			if err != nil {
				t.Fatal(err)
			}
			got := d.call("debug_traceCall", object{"from": alice, "data": busyCode + ending, "gas": 5e6}, "latest", json.RawMessage(options))
			if want := must(theirs.GetResult()); !reflect.DeepEqual(got, decode[any](want)) {
				t.Errorf("%s, ending in %s:\n got %.3000s\nwant %.3000s", options, ending, must(json.Marshal(got)), want)
			}
		}
	}
}

// takeAllTurns puts every request on trial, until the function that it returns is called.
func (d *devnet) takeAllTurns() (release func()) {
	ctx, release := context.WithCancel(d.Context())
	for range 2 {
		running := make(chan struct{})
		go func() {
			_ = d.server.budget.Run(ctx, budget.Request{Memory: d.server.config.Limits.WorkBytes, Sent: ctx}, func(context.Context) error {
				close(running)
				<-ctx.Done()
				return nil
			})
		}()
		<-running
	}
	return release
}

func TestAnswersAreTheSameWithoutATurn(t *testing.T) {
	d := start(t)
	for range 10 {
		d.call("eth_sendTransaction", object{"from": alice, "to": shouter, "gas": 1e6})
	}
	hash := d.call("eth_sendTransaction", object{"from": alice, "data": busyCode, "gas": 5e6})
	busy := object{"from": alice, "data": busyCode + "5a5f5260205ff3"} // returns the gas that it has left
	// This takes 1 MiB of memory, in a contract that it creates.
	hungry := object{"from": alice, "data": "0x656210000051005f526006601a5ff05f5260205ff3"}
	light := []string{
		request("eth_call", busy), request("eth_estimateGas", object{"to": emitter, "data": word(1)}),
		request("debug_traceTransaction", hash, object{"tracer": "callTracer"}), request("trace_transaction", hash),
		request("eth_getLogs", object{"fromBlock": "0x0", "address": emitter}),
	}
	heavy := []string{
		request("eth_call", hungry), request("eth_estimateGas", hungry), request("eth_simulateV1", object{"blockStateCalls": list{object{"calls": list{hungry}}}}),
		request("debug_traceCall", hungry, "latest", object{"tracer": "callTracer"}), request("trace_call", hungry, list{"trace"}),
		request("debug_traceCall", object{"to": spinner, "gas": 100_000}), request("debug_traceTransaction", hash, object{"tracer": "opcountTracer"}),
		request("eth_getLogs", object{"fromBlock": "0x0"}),
	}
	want := map[string]string{}
	for _, r := range append(light, heavy...) {
		if want[r] = string(d.post(r)); !strings.Contains(want[r], `"result"`) {
			t.Fatalf("%s: %.200s", r, want[r])
		}
	}

	release := d.takeAllTurns()
	answered := make(chan struct{}, len(heavy))
	check := func(r string) {
		if got := string(d.post(r)); got != want[r] {
			t.Errorf("%s:\n got %.300s\nwant %.300s", r, got, want[r])
		}
	}
	for _, r := range heavy {
		go func() { check(r); answered <- struct{}{} }()
	}
	for _, r := range light {
		check(r)
	}
	d.eventually("the heavy requests wait in line", func() bool {
		stacks := make([]byte, 4<<20)
		return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "semaphore.(*Weighted).Acquire") >= len(heavy)
	})
	d.call("eth_sendTransaction", object{"from": bob, "to": alice, "nonce": 9}) // a send does not wait; this one mines nothing
	if len(answered) > 0 {
		t.Error("a heavy request ran without a turn")
	}
	release()
	for range heavy {
		<-answered
	}
}

func TestLargeResultsAreRefusedUnmade(t *testing.T) {
	const limit = 1 << 20
	d := startWith(t, node.Config{NoMining: true}, Config{Limits: Limits{ReplyBytes: limit}})
	filter := d.call("eth_newFilter", object{})
	shout := object{"from": alice, "to": shouter, "gas": 700_000, "data": "0x" + strings.Repeat("00", 20_000)}
	for range 40 {
		d.call("eth_sendTransaction", shout)
	}
	refusedUnmade := func(method string, params ...any) {
		t.Helper()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		d.refused(codeServer, "--max-reply-bytes", method, params...)
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4*limit {
			t.Errorf("%s allocated %d bytes", method, after.TotalAlloc-before.TotalAlloc)
		}
	}
	refusedUnmade("txpool_content")
	refusedUnmade("txpool_contentFrom", alice)
	refusedUnmade("eth_pendingTransactions")
	d.call("evm_mine")
	refusedUnmade("eth_getLogs", object{})
	refusedUnmade("eth_getFilterChanges", filter)
	refusedUnmade("eth_getFilterLogs", filter)
	refusedUnmade("eth_getBlockReceipts", "latest")
	refusedUnmade("eth_getBlockByNumber", "latest", true)
	refusedUnmade("ots_getBlockTransactions", 1, 0, 100)
	refusedUnmade("debug_getRawBlock", "latest")
	refusedUnmade("debug_getRawReceipts", "latest")
	calls := make(list, 50)
	for i := range calls {
		calls[i] = object{"to": shouter}
	}
	refusedUnmade("eth_simulateV1", object{"blockStateCalls": list{object{"calls": calls}}})
}

func TestAPollLeavesForTheNextWhatDoesNotFit(t *testing.T) {
	d := startWith(t, node.Config{}, Config{Limits: Limits{ReplyBytes: 300_000}}) // two of shouter's logs
	filter, snapshot := d.call("eth_newFilter", object{}), d.call("evm_snapshot")
	for range 3 {
		d.call("eth_sendTransaction", object{"from": alice, "to": shouter, "gas": 1e6})
	}
	log := func(block string, removed bool) object { return object{"blockNumber": block, "removed": removed} }
	d.expect(list{log("0x1", false), log("0x2", false)}, "eth_getFilterChanges", filter)
	d.expect(list{log("0x3", false)}, "eth_getFilterChanges", filter)
	d.call("evm_revert", snapshot)
	d.expect(list{log("0x3", true), log("0x2", true)}, "eth_getFilterChanges", filter)
	d.expect(list{log("0x1", true)}, "eth_getFilterChanges", filter)
	d.expect(list{}, "eth_getFilterChanges", filter)
}
