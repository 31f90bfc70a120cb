package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var varying = regexp.MustCompile(`0x[0-9a-fA-F]{40,}|  gas \d+`)

// plainReport is [process.report] without addresses, hashes and gas.
func (p *process) plainReport() string {
	return varying.ReplaceAllStringFunc(strings.Join(p.report(), "\n"), func(text string) string {
		if strings.HasPrefix(text, "0x") {
			return "0x…"
		}
		return ""
	})
}

func TestPrintTracesShowsNativeFramesAndCalls(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--example", "--print-traces")
	p.runClient(0, "execute", "actions", "spawn")
	p.runClient(0, "call", "rooms", "getRoomCount")
	contains(t, p.plainReport(),
		"actions.spawn()  ok  tx 0x…\n  CALL 0x… actions.spawn()  ok\n    DELEGATECALL 0x… actions.spawn()  ok\n",
		"\n      CALL 0x… world.setEntity(modelName: \"Position\", keys: {player: 0x…}, values: {vec: {x: 10, y: 10}})  ok\n",
		" LOG 0x… world.StoreSetRecord(model: \"Moves\"",
		"eth_call  0xf39F…2266\n  CALL 0x… rooms.getRoomCount()  ok  returns 0x…\n")
}

func TestATraceOutlivesItsBlockAndStaysText(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--print-traces", "--prune-history")
	p.call("anvil_setCode", stranger, revertWithInput)
	snapshot := p.call("evm_snapshot")
	p.send(object{"to": stranger, "data": withText("Error", "no\n\x1b[2J"), "gas": "0x10000", "value": quantity(1e18)})
	p.call("evm_revert", snapshot)
	equal(t, p.plainReport(), `block 1  0xf39F…2266 calls 0x0000…bEEF 0x08c379a0 with 1 ETH  REVERTED: no\n\x1b[2J  tx 0x…`+"\n"+
		`  CALL 0x… 0x… with 1 ETH  REVERTED: no\n\x1b[2J`+"\nhead is now block 0")
}

func TestALongTraceIsCutShort(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--print-traces")
	p.send(object{"data": "0x5b5f5fa05f56", "gas": quantity(1_000_000)}) // logs until it has no gas
	lines := p.report()
	if last := lines[len(lines)-1]; len(lines) != 2002 || !strings.HasSuffix(last, " more steps left out)") {
		t.Errorf("%d lines, ending in %s", len(lines), last)
	}
}

func TestVerbosityChoosesWhatIsTraced(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string][]string{
		"-vv": nil, "-vvv": {"CREATE 0x… 1"}, "-vv --verbosity -v": {"CREATE 0x… 4", "CREATE 0x… 1"},
		"-vvvvv": {"CREATE 0x… 4", "SSTORE 0x… slot 0x0: 0x0 to 0x7", "CREATE 0x… 1"},
	} {
		p := startNode(t, strings.Fields(flags)...)
		p.send(object{"data": "0x60075f55"})
		p.send(object{"data": "0xfe", "gas": "0x10000"})
		equal(t, regexp.MustCompile(`CREATE 0x… \d|SSTORE.*`).FindAllString(p.plainReport(), -1), want)
	}
}

func TestEachDropGetsALine(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--no-mining")
	first := p.send(object{"data": "0x00", "nonce": "0x0", "gasPrice": quantity(2e9)})
	second := p.send(object{"to": account1, "nonce": "0x0", "gasPrice": quantity(3e9)})
	p.call("anvil_dropTransaction", second)
	contains(t, strings.Join(p.report(), "\n"),
		"pool  0xf39F…2266 creates 0x5FbDB2315678afecb367f032d93F642f64180aa3  DROPPED: ", "  nonce 0  tx "+first.(string)+"\n",
		"pool  0xf39F…2266 sends 0 ETH to 0x7099…79C8  DROPPED: ", "  nonce 0  tx "+second.(string))
}

func TestJSONOutput(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--json", "-vvv", "--color", "always")
	p.call("anvil_setCode", stranger, inputToConsole)
	p.send(object{"to": stranger, "data": withText("log", "a\n\u009b")})
	failed := p.send(object{"data": "0xfe", "gas": "0x10000"})
	p.call("anvil_rollback", 1)
	p.call("anvil_dropTransaction", p.send(object{"to": stranger, "nonce": "0x9"}))
	var events []object
	var kinds []any
	for _, line := range p.report() {
		var event object
		must(t, json.Unmarshal([]byte(line), &event))
		events, kinds = append(events, event), append(kinds, event["type"])
		if strings.ContainsAny(line, "\x1b\u009b") {
			t.Errorf("a terminal would obey %q", line)
		}
	}
	equal(t, kinds, []string{"transaction", "console", "transaction", "rewind", "drop"})
	equal(t, []any{events[0]["status"], events[1]["message"]}, []string{"ok", "a\n\u009b"})
	equal(t, []any{events[2]["transactionHash"], events[2]["blockNumber"], events[2]["status"]}, []any{failed, 2, "failed"})
	equal(t, events[2]["trace"].([]any)[0].(object)["type"], "CREATE")
}

func TestColor(t *testing.T) {
	t.Parallel()
	for choice, want := range map[string]string{"always": "  \x1b[32mok\x1b[0m  ", "auto": "  ok  ", "never": "  ok  "} {
		p := startNode(t, "--color", choice)
		p.send(object{"to": stranger})
		contains(t, p.report()[0], want)
	}
}
