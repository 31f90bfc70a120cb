package rpc

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/gorilla/websocket"

	"github.com/tatami/tatami/node"
)

// The replies of the dialect are compared with those of Hardhat's own node in
// testdata/suites/hardhat-comparison.test.mjs. These tests are about who gets it.

const (
	hardhatAgent = "hardhat 2.29.1"
	nopeMessage  = "Error: VM Exception while processing transaction: reverted with reason string 'nope'"
)

var failingSend = object{"from": alice, "to": reverter, "gas": "0x10000"}

func (d *devnet) postAs(userAgent, body string) []byte {
	_, _, reply := d.fetch(http.MethodPost, "/", body, "User-Agent", userAgent)
	return reply
}

func (d *devnet) asHardhat(method string, params ...any) message {
	return decode[message](d.postAs(hardhatAgent, request(method, params...)))
}

func TestUserAgentAndSettingChooseTheDialect(t *testing.T) {
	agents := map[string]bool{
		hardhatAgent: true, "Hardhat 3.0.6": true, "hardhat/2.0": true, "hardhat": true,
		"": false, "node": false, "hardhatter 1.0": false, "not hardhat": false,
	}
	for _, dialect := range []Dialect{"", DialectAuto, DialectAnvil, DialectHardhat} {
		d := startWith(t, node.Config{}, Config{Dialect: dialect})
		for agent, saysHardhat := range agents {
			want := "0x0"
			if dialect == DialectHardhat || dialect != DialectAnvil && saysHardhat {
				want = "0"
			}
			conn, response, err := websocket.DefaultDialer.Dial("ws://"+d.addr, http.Header{"User-Agent": {agent}})
			if err != nil {
				t.Fatal(err)
			}
			mine := request("evm_mine")
			for way, got := range map[string]any{
				"alone":       decode[message](d.postAs(agent, mine)).Result,
				"in a batch":  decode[[]message](d.postAs(agent, "["+mine+"]"))[0].Result,
				"on a socket": decode[message](socket{conn, d}.post(mine)).Result,
			} {
				if got != want {
					t.Errorf("dialect %q, agent %q, %s: evm_mine = %v, want %v", dialect, agent, way, got, want)
				}
			}
			response.Body.Close()
			conn.Close()
		}
		var got string
		if err := d.server.Client().Call(&got, "evm_mine"); err != nil || (got == "0") != (dialect == DialectHardhat) {
			t.Errorf("dialect %q, in process: evm_mine = %q, %v", dialect, got, err)
		}
	}
}

func TestUnknownDialectIsRefused(t *testing.T) {
	if _, err := New(nil, Config{Dialect: "ganache"}); err == nil || !strings.Contains(err.Error(), `"ganache"`) {
		t.Errorf("got %v", err)
	}
}

func TestDialectsShareOneChain(t *testing.T) {
	d := startWith(t, node.Config{}, Config{Metrics: true})
	filter := d.asHardhat("eth_newBlockFilter").Result
	failed := d.asHardhat("eth_sendTransaction", failingSend)
	d.isError(failed, -32603, nopeMessage)
	d.match("data", failed.Error.Data, object{"message": nopeMessage, "data": nope})
	d.expect(object{"status": "0x0"}, "eth_getTransactionReceipt", member(failed.Error.Data, "txHash"))
	d.expect(list{d.latest("hash")}, "eth_getFilterChanges", filter)

	// The other client still gets a hash for a failure, a place behind a gap, and blocks that share a time.
	d.expect(object{"status": "0x0"}, "eth_getTransactionReceipt", d.call("eth_sendTransaction", failingSend))
	gapped := object{"from": bob, "to": alice, "nonce": "0x5"}
	d.isError(d.asHardhat("eth_sendTransaction", gapped), codeServer, "Nonce too high. Expected nonce to be 0 but got 5.")
	d.call("eth_sendTransaction", gapped)
	now := d.latest("timestamp")
	d.isError(d.asHardhat("evm_setNextBlockTimestamp", now), codeServer, "is equal to the previous block's")
	d.call("evm_mine", now)
	d.match("timestamp", d.latest("timestamp"), now)

	_, _, metrics := d.fetch(http.MethodGet, "/metrics", "")
	if want := `tatami_rpc_calls_total{method="eth_sendTransaction",transport="http"} 4`; !bytes.Contains(metrics, []byte(want)) {
		t.Errorf("the metrics lack %s", want)
	}
}

func TestFailedSendDoesNotEndABatch(t *testing.T) {
	d := start(t)
	replies := decode[[]message](d.postAs(hardhatAgent, "["+request("eth_sendTransaction", failingSend)+","+request("eth_blockNumber")+"]"))
	d.isError(replies[0], -32603, nopeMessage)
	d.match("data", replies[0].Error.Data, object{"data": nope, "txHash": d.latest("transactions").(list)[0]})
	d.match("height", replies[1].Result, "0x1")
}

func TestHardhatIntervalIsInMilliseconds(t *testing.T) {
	d := start(t)
	for interval, want := range map[string]time.Duration{"3600500": 3600500 * time.Millisecond, "[3600000,7200000]": 90 * time.Minute, "0": 0} {
		d.match(interval, d.asHardhat("evm_setIntervalMining", json.RawMessage(interval)).Result, true)
		if info := d.node.Info(); info.Interval != want || !info.Automine {
			t.Errorf("%s gives an interval of %v, and automine %t", interval, info.Interval, info.Automine)
		}
	}
	for _, bad := range []string{"[]", "[1]", "[2,1]", "[1,2,3]", "-1", `"soon"`, "{}", "18446744073709551615"} {
		d.isError(d.asHardhat("evm_setIntervalMining", json.RawMessage(bad)), codeInvalid, "argument 0")
	}
	d.asHardhat("anvil_setIntervalMining", 3600)
	if got := d.node.Info().Interval; got != time.Hour {
		t.Errorf("anvil_setIntervalMining gives %v", got)
	}
}

func FuzzMiningInterval(f *testing.F) {
	for _, seed := range []string{"0", `"0x10"`, "[1,2]", "[9223372036854,9223372036854]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var interval miningInterval
		if json.Unmarshal(raw, &interval) == nil && interval < 0 {
			t.Errorf("%s gives %d", raw, interval)
		}
	})
}

func TestSendWithHardhatsBlockGasFitsAnvilsBlock(t *testing.T) {
	d := start(t)
	send := object{"from": alice, "to": emitter, "gas": hexutil.Uint64(HardhatGasLimit)}
	d.expect(object{"gas": hexutil.Uint64(node.DefaultGasLimit)}, "eth_getTransactionByHash", d.asHardhat("eth_sendTransaction", send).Result)
	d.call("evm_setBlockGasLimit", 1_000_000)
	d.isError(d.asHardhat("eth_sendTransaction", send), codeServer, "gas limit is 60000000 and exceeds block gas limit of 1000000")
}

func TestHardhatStepsStopAtTheReplyLimit(t *testing.T) {
	d := startWith(t, node.Config{}, Config{Limits: Limits{ReplyBytes: 1 << 16}})
	for _, contract := range []string{spinner, shouter} { // many small steps, and one large one
		d.isError(d.asHardhat("debug_traceCall", object{"to": contract}), codeServer, "--max-reply-bytes")
	}
	d.match("steps", d.asHardhat("debug_traceCall", object{"to": shouter}, "latest", object{"disableMemory": true}).Result, object{"failed": false})
	d.match("calls", d.asHardhat("debug_traceCall", object{"to": reader}, "latest", object{"tracer": "callTracer"}).Result, object{"from": alice, "type": "CALL"})
}

func TestCloseEndsHardhatsSockets(t *testing.T) {
	d := start(t)
	conn, response, err := websocket.DefaultDialer.Dial("ws://"+d.addr, http.Header{"User-Agent": {hardhatAgent}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	defer conn.Close()
	s := socket{conn, d}
	s.subscribe("newHeads")
	d.call("evm_mine")
	s.expect(object{"number": "0x1"})
	if err := d.server.Close(); err != nil {
		t.Fatal(err)
	}
	if _, _, err := conn.ReadMessage(); err == nil || d.server.filters.count() > 0 {
		t.Errorf("after Close: read gives %v, with %d filters left", err, d.server.filters.count())
	}
}

// Hardhat's changeEtherBalance reads the block before a transaction's, and expects to find setBalance's figure there.
func TestHardhatSeesCheatsAtOldBlocks(t *testing.T) {
	for name, config := range map[string]node.Config{"in memory": {}, "archived": {HistoryWindow: 2}} {
		d := startWith(t, config, Config{})
		d.call("evm_mine")
		d.call("anvil_setBalance", stranger, 5)
		d.call("eth_sendTransaction", object{"from": alice, "to": stranger, "value": 1})
		d.call("anvil_mine", 3)
		d.call("anvil_setBalance", stranger, 9)
		d.call("anvil_mine", 40)
		for block, want := range []string{"0x0", "0x5", "0x6", "0x6", "0x6", "0x9", "0x9", "0x9"} {
			d.match(name, d.asHardhat("eth_getBalance", stranger, block).Result, want)
		}
	}
}
