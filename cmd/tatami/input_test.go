package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTheNodesAmountsTakeUnitsAndExceed64Bits(t *testing.T) {
	t.Parallel()
	for _, c := range [][]string{
		{"0.5", "1.5 gwei", quantity(5e17), quantity(1.5e9)},
		{"7wei\r", "1_000", "0x7", "0x3e8"},
		{"1e20", "0x10", "0x4b3b4ca85a86c47a098a224000000000", "0x10"},
	} {
		p := startNode(t, "--balance", c[0], "--base-fee", c[1], "--gas-price", "100ether")
		equal(t, []any{p.call("eth_getBalance", account0, "latest"), p.block("latest")["baseFeePerGas"]}, c[2:])
		equal(t, p.call("eth_gasPrice"), "0x56bc75e2d63100000")
	}
}

func TestAURLMayHaveSpaceAroundIt(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	padded := " http://" + p.address + "\r"
	for _, source := range []string{"flag", "environment", "tatami.toml"} {
		cmd := p.clientCommand("model", "list", "--world", p.call("tatami_info").(object)["world"].(string))
		switch source {
		case "flag":
			cmd.Args = append(cmd.Args, "--rpc-url", padded)
		case "environment":
			cmd.Env = append(cmd.Env, "TATAMI_RPC_URL=\r", "ETH_RPC_URL="+padded)
		default:
			cmd.Env = append(cmd.Env, "TATAMI_RPC_URL=")
			project := "[world]\nname = 'game'\n[chain]\nrpc_url = " + strconv.Quote(padded)
			must(t, os.WriteFile(filepath.Join(cmd.Dir, source), []byte(project), 0o600))
		}
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("from the %s: %s", source, output)
		}
	}
}

func TestABlockMayBeGivenByItsHash(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	hash := p.block("latest")["hash"].(string)
	p.runClient(0, "room", "create")
	equal(t, p.runClient(0, "call", "rooms", "getRoomCount", "--block", hash), "0\n")
	if output := p.runClient(1, "model", "list", "--block", "0x"+strings.Repeat("1", 64)); !strings.Contains(output, "--block: the chain has no block 0x1111") {
		t.Error(output)
	}
}
