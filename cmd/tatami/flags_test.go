package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/rpc"
)

func TestFlagsTakeEffect(t *testing.T) {
	t.Parallel()
	accounts := func(p *process) []any { return p.call("eth_accounts").([]any) }
	transfer := func(gasPrice int) object { return object{"to": stranger, "gasPrice": quantity(gasPrice)} }
	for flags, check := range map[string]func(*testing.T, *process){
		"-a2 --balance 3 --chain-id 5 --gas-limit 4096000 --base-fee 7 --timestamp 1000 --number 40": func(t *testing.T, p *process) {
			equal(t, accounts(p), []string{account0, account1})
			equal(t, p.call("eth_getBalance", account1, "latest"), quantity(3e18))
			equal(t, p.call("eth_chainId"), "0x5")
			b := p.block("latest")
			equal(t, []any{b["gasLimit"], b["baseFeePerGas"], b["timestamp"], b["number"]}, []string{"0x3e8000", "0x7", "0x3e8", "0x28"})
		},
		"--accounts 0 --timestamp 0 --no-create2 --engine evm": func(t *testing.T, p *process) {
			equal(t, accounts(p), []string{})
			equal(t, p.block("latest")["timestamp"], "0x0")
			equal(t, p.call("eth_getCode", "0x4e59b44847b379578588920cA78FbF26c0B4956C", "latest"), "0x")
			equal(t, p.call("tatami_info").(object)["engine"], "evm")
		},
		"--derivation-path m/44'/60'/0'/1 -a 1 --slots-in-an-epoch 2 --disable-min-priority-fee": func(t *testing.T, p *process) {
			equal(t, accounts(p), []string{"0x4b39F7b0624b9dB86AD293686bc38B903142dbBc"})
			p.call("anvil_mine", 10)
			equal(t, []any{p.block("safe")["number"], p.block("finalized")["number"]}, []string{"0x8", "0x6"})
			equal(t, p.call("eth_gasPrice"), p.block("pending")["baseFeePerGas"])
		},
		"--mnemonic-random": func(t *testing.T, p *process) {
			phrase := p.await(regexp.MustCompile(`Mnemonic: +(.*)`))[1]
			if len(strings.Fields(phrase)) != 12 || strings.Contains(p.output(), account0) {
				t.Errorf("not a new phrase of 12 words: %s", phrase)
			}
			equal(t, accounts(startNode(t, "-m", phrase)), accounts(p))
		},
		"--hardfork shanghai --disable-block-gas-limit": func(t *testing.T, p *process) {
			p.refuses("opcode", "eth_call", object{"data": "0x5f5c"}, "latest") // TLOAD came with Cancun.
			p.send(object{"to": stranger, "gas": quantity(100_000_000)})
		},
		"--enable-tx-gas-limit": func(_ *testing.T, p *process) {
			p.send(object{"to": stranger, "gas": quantity(1 << 24)})
			p.refuses("gas", "eth_sendTransaction", object{"from": account0, "to": stranger, "gas": quantity(1<<24 + 1)})
		},
		"--auto-impersonate --disable-fee": func(t *testing.T, p *process) {
			hash := p.call("eth_sendTransaction", object{"from": stranger, "to": account0})
			equal(t, p.call("eth_getTransactionReceipt", hash).(object)["status"], "0x1")
		},
		"--gas-price 0 --base-fee 0": func(t *testing.T, p *process) {
			p.send(transfer(0))
			equal(t, p.call("eth_getBalance", account0, "latest"), p.call("eth_getBalance", account1, "latest"))
		},
		"--no-mining --order fifo --max-transactions 1": func(t *testing.T, p *process) {
			first := p.send(transfer(2e9))
			p.call("eth_sendTransaction", object{"from": account1, "to": stranger, "gasPrice": quantity(9e9)})
			equal(t, p.call("eth_blockNumber"), "0x0")
			p.call("evm_mine")
			equal(t, p.block("latest")["transactions"], []any{first})
		},
		"-b 0.05": func(t *testing.T, p *process) {
			equal(t, p.call("anvil_getAutomine"), false)
			until(t, "block 3", func() bool { return p.call("eth_getBlockByNumber", "0x3", false) != nil })
		},
		"--block-time 3600 --mixed-mining": func(t *testing.T, p *process) {
			hash := p.send(transfer(2e9))
			equal(t, p.block("latest")["transactions"], []any{hash})
			equal(t, p.call("anvil_getIntervalMining"), 3600)
		},
		"--prune-history 2": func(_ *testing.T, p *process) {
			for range 6 {
				p.send(transfer(2e9))
			}
			p.call("eth_getBalance", account0, "0x5")
			p.refuses("pruned", "eth_getBalance", account0, "0x1")
		},
		"--metrics --host 127.0.0.1,localhost": func(t *testing.T, p *process) {
			second := p.await(regexp.MustCompile(`Listening on 127.0.0.1:\d+, (localhost:\d+)\n`))[1]
			contains(t, (&process{t: t, address: second}).page("/metrics"), "# TYPE tatami_")
		},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			check(t, startNode(t, strings.Fields(flags)...))
		})
	}
}

func TestInitReadsAGenesisFileAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "my génesis.json")
	text := `{
		"config": {"chainId": 99}, "timestamp": "0x0", "gasLimit": "0x1000000", "coinbase": "` + stranger + `",
		"alloc": {"` + stranger[2:] + `": {"balance": "12", "code": "0x00", "storage": {"0x01": "0x02"}}}
	}`
	must(t, os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), 0o600))

	p := startNode(t, "--init", file, "--gas-limit", "4096000")
	equal(t, p.call("eth_chainId"), "0x63")
	equal(t, p.call("eth_getAccountInfo", stranger, "latest"), object{"balance": "0xc", "nonce": "0x0", "code": "0x00"})
	equal(t, p.call("eth_getStorageAt", stranger, "0x1", "latest"), "0x"+strings.Repeat("0", 63)+"2")
	equal(t, p.call("eth_getBalance", account0, "latest"), "0x21e19e0c9bab2400000")
	b := p.block("latest")
	equal(t, []any{b["timestamp"], b["gasLimit"], b["miner"]}, []string{"0x0", "0x3e8000", stranger})
}

// startQuietNode starts a node whose address is learnt from --config-out, not from its output.
func startQuietNode(t *testing.T, stdout *os.File, flags ...string) (p *process, config object) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "config.json")
	cmd := nodeCommand(append(flags, "--config-out", file)...)
	if stdout != nil {
		cmd.Stdout = stdout
	}
	p = launch(t, cmd)
	until(t, file, func() bool {
		if !p.running() {
			t.Fatalf("tatami ended:\n%s", p.output())
		}
		data, _ := os.ReadFile(file)
		return json.Unmarshal(data, &config) == nil
	})
	p.connect(strings.TrimPrefix(config["url"].(string), "http://"))
	return p, config
}

func TestConfigOutAndSilent(t *testing.T) {
	t.Parallel()
	p, config := startQuietNode(t, nil, "--silent", "-a", "1", "--timestamp", "1000")
	equal(t, config["available_accounts"], []string{account0})
	equal(t, config["private_keys"], []string{"0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"})
	equal(t, config["wallet"].(object)["derivation_path"], "m/44'/60'/0'/0/")
	equal(t, []any{config["base_fee"], config["genesis_timestamp"]}, []string{"1000000000", "1000"})
	equal(t, config["world"], p.call("tatami_info").(object)["world"])
	p.send(object{"to": stranger})
	p.stop(os.Interrupt)
	equal(t, p.output(), "")
}

func TestIPC(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "ipc")
	p := startNode(t, "--ipc", path)
	client, err := rpc.DialIPC(t.Context(), path)
	must(t, err)
	defer client.Close()
	var id string
	must(t, client.Call(&id, "eth_chainId"))
	equal(t, id, "0x7a69")
	p.stop(os.Interrupt)
	if _, err := os.Stat(path); err == nil {
		t.Error("the socket outlived the node")
	}
}

func TestBusyPortIsReported(t *testing.T) {
	t.Parallel()
	_, port, _ := strings.Cut(startNode(t).address, ":")
	second := launch(t, nodeCommand("--port", port))
	second.await(regexp.MustCompile(port + `.*in use.*--port`))
	equal(t, second.wait(), 1)
}
