package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
)

const (
	revertWithInput = "0x365f5f37365ffd"
	inputToConsole  = "0x365f5f375f5f365f6a636f6e736f6c652e6c6f675afa"
)

// withText is the calldata of a function that takes one string.
func withText(function, text string) hexutil.Bytes {
	signature := executor.Sig(function + "(string)")
	return append(signature[:4], executor.Encode(text)...)
}

// report stops the node, and returns the lines that it printed after its banner.
func (p *process) report() []string {
	p.t.Helper()
	p.stop(syscall.SIGTERM)
	return strings.Split(strings.TrimSuffix(listening.Split(p.output(), 2)[1], "\n"), "\n")
}

func TestBanner(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	info := p.call("tatami_info").(object)
	contains(t, p.output(),
		"\n(1) "+account1+" (10000 ETH)\n",
		"\n(1) 0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d\n",
		"World:           "+common.HexToAddress(info["world"].(string)).Hex(),
		"Rooms:           "+common.HexToAddress(info["rooms"].(string)).Hex(),
		"http://"+p.address,
	)
}

func TestEachTransactionGetsOneLine(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	p.call("anvil_setCode", stranger, revertWithInput)
	var want []string
	expect := func(tx object, text string) {
		receipt := p.call("eth_getTransactionReceipt", p.send(tx)).(object)
		gas := hexutil.MustDecodeUint64(receipt["gasUsed"].(string))
		want = append(want, fmt.Sprintf("block %d  0xf39F…2266 %s  gas %d  tx %s", len(want)+1, text, gas, receipt["transactionHash"]))
	}
	expect(object{"data": "0x00"}, "creates 0x5FbDB2315678afecb367f032d93F642f64180aa3  ok")
	expect(object{"to": account1, "value": quantity(1.5e18)}, "sends 1.5 ETH to 0x7099…79C8  ok")
	expect(object{"to": stranger, "data": withText("Error", "no\n\x1b[2J"), "gas": "0x10000"},
		`calls 0x0000…bEEF 0x08c379a0  REVERTED: no\n\x1b[2J`)
	expect(object{"to": stranger, "data": "0x0102", "value": "0x1", "gas": "0x10000"},
		"calls 0x0000…bEEF 0x0102 with 0.000000000000000001 ETH  REVERTED: 0x0102")
	expect(object{"to": stranger, "gas": quantity(21_001)}, "sends 0 ETH to 0x0000…bEEF  FAILED: out of gas")
	p.call("anvil_rollback", 2)
	equal(t, p.report(), append(want, "head is now block 3"))
}

func TestConsoleLogStaysText(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string][]string{
		"":                      {"  console.log: a call", `  console.log: \x1b[31m`, "  console.log: Listening on 0"},
		"--disable-console-log": nil,
	} {
		p := startNode(t, strings.Fields(flags)...)
		p.call("anvil_setCode", stranger, inputToConsole)
		p.call("eth_call", object{"to": stranger, "data": withText("log", "a call")}, "latest")
		p.send(object{"to": stranger, "data": withText("log", "\x1b[31m\nListening on 0")})
		var got []string
		for _, line := range p.report() {
			if !strings.HasPrefix(line, "block 1 ") {
				got = append(got, line)
			}
		}
		equal(t, got, want)
	}
}

func TestSetLoggingEnabled(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	for _, enabled := range []bool{true, false, true, false} {
		p.call("anvil_setLoggingEnabled", enabled)
		p.send(object{"to": stranger})
	}
	blocks := regexp.MustCompile(`block \d`).FindAllString(strings.Join(p.report(), "\n"), -1)
	equal(t, blocks, []string{"block 1", "block 3"})
}

func TestOutputThatNobodyReadsHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for _, reader := range []string{"idle", "gone"} {
		t.Run(reader, func(t *testing.T) {
			t.Parallel()
			read, write, err := os.Pipe()
			must(t, err)
			defer read.Close()
			defer write.Close()
			p, _ := startQuietNode(t, write)
			if reader == "gone" {
				must(t, read.Close())
			}
			p.call("anvil_setCode", stranger, inputToConsole)
			chatter := object{"to": stranger, "data": withText("log", strings.Repeat("x", 100_000))}
			for range 3 {
				p.call("eth_call", chatter, "latest")
				p.send(object{"to": account1})
			}
			equal(t, p.call("eth_blockNumber"), "0x3")
			p.stop(syscall.SIGTERM)
		})
	}
}

func TestBannerSaysWhenAChainIsResumed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, resumed := range []bool{false, true} {
		p := startNode(t, "--db", dir)
		p.stop(syscall.SIGTERM)
		equal(t, strings.Contains(p.output(), "Resumed from:    "+dir), resumed)
	}
}
