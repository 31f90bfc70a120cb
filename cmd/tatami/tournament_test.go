package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/remote/remotetest"
)

// tournament is the game of docs/tokens.md: three systems, two tokens and an init. It is compiled once, and each
// test migrates a copy.
type tournament struct{ top string }

const tournamentTransactions = 26

func buildTournament(t *testing.T) tournament {
	g := tournament{t.TempDir()}
	packages, err := filepath.Abs("../../testdata/node_modules")
	must(t, err)
	node, err := exec.LookPath("node")
	must(t, err)
	// Forge is left out, since what it builds depends on the folder, and so could not be copied.
	for link, target := range map[string]string{
		"bin/node": node, "node_modules/solc": packages + "/solc", "node_modules/@openzeppelin": packages + "/@openzeppelin",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(g.top, link)), 0o755))
		must(t, os.Symlink(target, filepath.Join(g.top, link)))
	}
	dir := filepath.Join(g.top, "built")
	must(t, os.CopyFS(dir, os.DirFS("../../testdata/projects/tournament")))
	must(t, os.WriteFile(filepath.Join(dir, "foundry.toml"), []byte(`[profile.default]
evm_version = "cancun"
remappings = ["openzeppelin-contracts/=@openzeppelin/contracts/"]`), 0o644))
	build := exec.Command("tatami", "build")
	build.Dir, build.Env = dir, []string{g.path(), "GORACE=" + os.Getenv("GORACE")}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("tatami build: %v\n%s", err, output)
	}
	return g
}

func (g tournament) path() string { return "PATH=" + filepath.Join(g.top, "bin") }

// checkout returns a copy of the built game, and a function that runs a command there on the node at url.
func (g tournament) checkout(p *process, url string) (dir string, run func(code int, args ...string) string) {
	dir, err := os.MkdirTemp(g.top, "copy")
	must(p.t, err)
	must(p.t, os.CopyFS(dir, os.DirFS(filepath.Join(g.top, "built"))))
	return dir, p.inFolder(dir, url, g.path())
}

func TestTheTournament(t *testing.T) {
	t.Parallel()
	g := buildTournament(t)
	t.Run("shares blocks", g.sharesBlocks)
	t.Run("is played all through an upgrade", g.isPlayedThroughAnUpgrade)

	type faults = []remotetest.Fault
	for name, provider := range map[string]func(*process) faults{
		"limits, fails after each send, and drops one": func(*process) faults {
			return faults{remotetest.Every(15, remotetest.Fail(429)), nth(3, sendRaw, swallow), remotetest.On(sendRaw, remotetest.FailAfter(502))}
		},
		"lags, and has gas that only the node knows": func(*process) faults {
			return faults{remotetest.On("eth_estimateGas", costlier), remotetest.Every(2, remotetest.Behind(2))}
		},
		"gives receipts before blocks, and reorganises": func(p *process) faults {
			start := p.call("evm_snapshot")
			return faults{nth(8, "eth_getTransactionReceipt", after(func() { p.reorganise(start) })), earlyReceipts()}
		},
		"keeps mining, and no old state": func(p *process) faults {
			return faults{remotetest.Every(10, after(func() { p.call("evm_mine") })), remotetest.On("eth_call", onlyLatest(p))}
		},
		"counts calls a second, and raises the base fee over what was sent": func(p *process) faults {
			p.call("evm_setAutomine", false)
			return faults{remotetest.Limit(25), remotetest.On("eth_getTransactionReceipt", after(func() {
				p.call("anvil_setNextBlockBaseFeePerGas", quantity(8e9))
				p.call("evm_mine")
			}))}
		},
	} {
		t.Run("migrates in one run through a provider that "+name, func(t *testing.T) {
			t.Parallel()
			p := startNode(t)
			_, run := g.checkout(p, p.behind(provider(p)...).URL)
			printed := run(0, "migrate") + run(0, "execute", "lobby", "enter", "--value", "0.01ether")
			receipts, _ := p.receipts()
			equal(t, len(receipts), tournamentTransactions+1)
			for _, receipt := range receipts {
				if hash := receipt["transactionHash"].(string); receipt["status"] != "0x1" || !strings.Contains(printed, hash) {
					t.Errorf("transaction %s has status %s, and the commands printed:\n%s", hash, receipt["status"], printed)
				}
			}
		})
	}
}

func (g tournament) sharesBlocks(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--no-mining")
	// A block comes only when the command has nothing more to send.
	proxy := p.behind(remotetest.On("eth_getTransactionReceipt", after(func() {
		if p.call("txpool_status").(object)["pending"] != "0x0" {
			p.call("evm_mine")
		}
	})))
	_, run := g.checkout(p, proxy.URL)
	run(0, "migrate")
	if receipts, blocks := p.receipts(); len(receipts) != tournamentTransactions || blocks != 1 {
		t.Errorf("%d transactions took %d blocks", len(receipts), blocks)
	}
}

func (g tournament) isPlayedThroughAnUpgrade(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	proxy := p.behind()
	dir, run := g.checkout(p, proxy.URL)
	var migrated struct {
		Systems, Contracts []struct{ Name, Address string }
	}
	must(t, json.Unmarshal([]byte(run(0, "migrate", "--json")), &migrated))
	lobby, arena, gold := migrated.Systems[0].Address, migrated.Systems[1].Address, migrated.Contracts[0].Address

	// The lobby comes to need a new model, and the arena loses the one that it has.
	for _, edit := range [][3]string{
		{"tatami.toml", "[events.", "[models.Visit]\nkeys = ['address account']\nfields = ['uint32 count']\n[events."},
		{"tatami.toml", `"Config", `, `"Config", "Visit", `},
		{"tatami.toml", `writes = ["Entrant"]`, ""},
		{"src/Lobby.sol", "Entrant}", "Entrant, Visit}"},
		{"src/Lobby.sol", "Entrant.setEntered", "Visit.setCount(world(), player(), Visit.getCount(world(), player()) + 1); Entrant.setEntered"},
		{"src/Arena.sol", "Entrant.setWins", "// "},
	} {
		file := filepath.Join(dir, edit[0])
		text, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(file, []byte(strings.Replace(string(text), edit[1], edit[2], 1)), 0o644))
	}
	// Each of the upgrade's transactions has a block of its own, and after each the player has a round. A given gas
	// limit lets a call that reverts be mined.
	play := func(to string, wei int, data []byte) {
		p.call("eth_sendTransaction", object{"from": account1, "to": to, "value": quantity(wei), "data": hexutil.Bytes(data), "gas": quantity(2e6)})
	}
	proxy.Set(remotetest.On(sendRaw, after(func() {
		play(lobby, 1e16, executor.Sig("enter()").Encode())
		play(gold, 0, executor.Sig("approve(address,uint256)").Encode(common.HexToAddress(arena), 10))
		play(arena, 0, executor.Sig("fight(uint8)").Encode(1))
	})))
	printed := run(0, "migrate")
	if !strings.Contains(printed, "grant writer lobby of Visit") || !strings.Contains(printed, "revoke writer arena of Entrant") {
		t.Fatalf("it printed:\n%s", printed)
	}
	receipts, _ := p.receipts()
	for i, receipt := range receipts {
		if receipt["status"] != "0x1" {
			t.Errorf("transaction %d, to %s, failed", i, receipt["to"])
		}
	}
	// Six rounds met the old game, and the last the new.
	equal(t, []string{run(0, "call", "trophy", "balanceOf", account1), run(0, "model", "get", "Visit", account1, "--field", "count")}, []string{"7\n", "1\n"})
}
