package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// creation is a transaction that deploys so many zero bytes, fewer than 65,536.
func creation(size int) object {
	return object{"from": account0, "data": "0x61" + quantity(1<<16 + size)[3:] + "6000f3"}
}

func TestAnvilsFlagsTakeEffect(t *testing.T) {
	t.Parallel()
	for flags, check := range map[string]func(*testing.T, *process){
		"--code-size-limit 30_000": func(_ *testing.T, p *process) {
			p.call("eth_call", creation(30_000), "latest")
			p.refuses("code size", "eth_call", creation(30_001), "latest")
		},
		"--disable-code-size-limit": func(_ *testing.T, p *process) {
			p.call("eth_call", creation(60_000), "latest")
		},
		"--memory-limit 1024": func(_ *testing.T, p *process) {
			p.call("eth_call", creation(1024), "latest")
			p.refuses("memory", "eth_call", creation(1025), "latest")
		},
		"--disable-pool-balance-checks --auto-unlock --no-mine": func(t *testing.T, p *process) {
			p.call("eth_sendTransaction", object{"from": stranger, "to": account0, "gas": quantity(21_000)})
			equal(t, p.call("txpool_status").(object)["pending"], "0x1")
		},
		"--slots-in-an-epoch 0": func(t *testing.T, p *process) {
			p.call("anvil_mine", 3)
			equal(t, p.block("finalized")["number"], "0x3")
		},
		"--dialect hardhat": func(t *testing.T, p *process) {
			equal(t, []any{len(p.call("eth_accounts").([]any)), p.block("latest")["gasLimit"]}, []any{20, quantity(60e6)})
			equal(t, p.call("evm_mine"), "0")
		},
		"--chain sepolia --block-gas-limit 5e6 -n ethereum -j3": func(t *testing.T, p *process) {
			equal(t, []any{p.call("eth_chainId"), p.block("latest")["gasLimit"]}, []string{quantity(11155111), quantity(5e6)})
			p.await(regexp.MustCompile(`Threads: +3\n`))
		},
		"--max-persisted-states 0 --cache-path none --no-storage-caching --md --preserve-historical-states -s 5": func(t *testing.T, p *process) {
			p.send(object{"to": stranger, "value": "0x1"})
			p.call("anvil_mine", 1000)
			equal(t, p.call("eth_getBalance", stranger, "0x0"), "0x0")
			p.await(regexp.MustCompile(`Warning: --state-interval saves nothing`))
		},
		"--no-mining false --prune-history false --disable-gas-limit true": func(t *testing.T, p *process) {
			p.send(object{"to": stranger, "gas": quantity(100_000_000)})
			equal(t, []any{p.call("eth_blockNumber"), p.call("eth_getBalance", stranger, "0x0")}, []string{"0x1", "0x0"})
		},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			check(t, startNode(t, strings.Fields(flags)...))
		})
	}
}

func TestBeforeShanghaiEverythingSaysThatTheWorldNeedsIt(t *testing.T) {
	t.Parallel()
	const reason = "a world needs the Shanghai hardfork or a later one, and this chain runs paris"
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "tatami.toml"), []byte("[world]\nname = 'game'"), 0o600))
	p := startNode(t, "--hardfork", "paris", "--config-out", filepath.Join(dir, "config.json"))
	p.await(regexp.MustCompile("World: +none: " + reason))

	var config object
	data, err := os.ReadFile(filepath.Join(dir, "config.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &config))
	equal(t, []any{config["world"], config["rooms"], config["no_world"]}, []any{nil, nil, reason})

	for line, inProject := range map[string]bool{
		"model list": false, "model list --world " + stranger: false, "room create": true, "migrate": true,
		"dev -p 0 --hardfork paris --db chain": true, "--example -p 0 --hardfork paris --db chain": true,
	} {
		cmd := p.clientCommand(strings.Fields(line)...)
		if inProject {
			cmd.Dir = dir
		}
		if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), reason) {
			t.Errorf("tatami %s: %v\n%s", line, err, output)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "chain")); err == nil {
		t.Error("a node that was refused made a store")
	}
}
