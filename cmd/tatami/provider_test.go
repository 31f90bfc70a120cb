package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/remote/remotetest"
)

// scoreGame builds with no compiler, and takes nine transactions.
const scoreGame = `[world]
name = "game"

[models.Level]
keys = ["uint8 id"]
fields = ["string title"]

[models.Score]
keys = ["address player"]
fields = ["uint32 points"]
`

const sendRaw = "eth_sendRawTransaction"

// inProject returns a function that runs a command in a new project, as runClient does, on the node at url.
func (p *process) inProject(toml, url string, env ...string) func(code int, args ...string) string {
	dir := p.t.TempDir()
	must(p.t, os.WriteFile(filepath.Join(dir, "tatami.toml"), []byte(toml), 0o644))
	return p.inFolder(dir, url, env...)
}

// inFolder is inProject for a project that exists.
func (p *process) inFolder(dir, url string, env ...string) func(code int, args ...string) string {
	return func(code int, args ...string) string {
		p.t.Helper()
		cmd := p.clientCommand(args...)
		cmd.Dir, cmd.Env = dir, append(append(cmd.Env, "TATAMI_RPC_URL="+url), env...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != code {
			p.t.Fatalf("tatami %q: %v\n%s", args, err, output)
		}
		return string(output)
	}
}

func (p *process) behind(faults ...remotetest.Fault) *remotetest.Proxy {
	proxy := remotetest.Start("http://"+p.address, faults...)
	p.t.Cleanup(proxy.Close)
	return proxy
}

// receipts returns those of the whole chain, and the number of blocks from the first to the last.
func (p *process) receipts() (all []object, blocks int) {
	first := 0
	for n := range int(hexutil.MustDecodeUint64(p.call("eth_blockNumber").(string))) + 1 {
		for _, receipt := range p.call("eth_getBlockReceipts", quantity(n)).([]any) {
			if all = append(all, receipt.(object)); first == 0 {
				first = n
			}
			blocks = n - first + 1
		}
	}
	return all, blocks
}

// reorganise puts a longer branch of empty blocks in place of those since a snapshot.
func (p *process) reorganise(snapshot any) {
	p.call("evm_revert", snapshot)
	p.call("anvil_mine", 20)
}

func sentIn(call remotetest.Call) *types.Transaction {
	var raw hexutil.Bytes
	tx := new(types.Transaction)
	if json.Unmarshal(call.Params[0], &raw) != nil || tx.UnmarshalBinary(raw) != nil {
		panic("no transaction in the call")
	}
	return tx
}

// swallow acknowledges a transaction, and does not pass it on.
func swallow(_ context.Context, calls []remotetest.Call, _ remotetest.Forward) ([]remotetest.Reply, error) {
	return []remotetest.Reply{{ID: calls[0].ID, Result: fmt.Appendf(nil, "%q", sentIn(calls[0]).Hash())}}, nil
}

// after runs then once the node has answered a request.
func after(then func()) remotetest.Fault {
	return func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		defer then()
		return next(ctx, calls)
	}
}

// earlyReceipts shows each block's receipts a few requests before it shows the block.
func earlyReceipts() remotetest.Fault {
	var left atomic.Int32
	return func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		if calls[0].Method == "eth_getTransactionReceipt" {
			left.Store(7)
		} else if left.Add(-1) >= 0 {
			return remotetest.Behind(1)(ctx, calls, next)
		}
		return next(ctx, calls)
	}
}

// nth applies a fault to one request of a method.
func nth(n int32, method string, fault remotetest.Fault) remotetest.Fault {
	var count atomic.Int32
	return remotetest.On(method, func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		if count.Add(1) == n {
			return fault(ctx, calls, next)
		}
		return next(ctx, calls)
	})
}

// onlyLatest refuses a call at an old block.
func onlyLatest(p *process) remotetest.Fault {
	return remotetest.Each(func(call remotetest.Call) *remotetest.Reply {
		if block := strings.Trim(string(call.Params[1]), `"`); block != "latest" && block != p.call("eth_blockNumber") {
			return &remotetest.Reply{Error: &remotetest.Error{Code: -32000, Message: "missing trie node"}}
		}
		return nil
	})
}

// costlier estimates as a chain does that charges for more than the EVM's work.
func costlier(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
	replies, err := next(ctx, calls)
	var gas hexutil.Uint64
	if err == nil && json.Unmarshal(replies[0].Result, &gas) == nil {
		replies[0].Result = fmt.Appendf(nil, "%q", gas+gas/2)
	}
	return replies, err
}

func TestAMigrationChecksItsResult(t *testing.T) {
	t.Parallel()
	p := startNode(t)
	start := p.call("evm_snapshot")
	proxy := p.behind()
	run := p.inProject(scoreGame, proxy.URL)
	var plan struct{ Estimate struct{ Transactions int32 } }
	must(t, json.Unmarshal([]byte(run(0, "migrate", "--plan", "--json")), &plan))
	proxy.Set(nth(plan.Estimate.Transactions, "eth_getTransactionReceipt", after(func() { p.reorganise(start) })))
	if printed := run(0, "migrate"); !strings.Contains(printed, "The chain has changed meanwhile") {
		t.Errorf("it printed:\n%s", printed)
	}
	run(0, "model", "set", "Score", account0, "7")
}

func TestAStuckTransactionIsReplacedWithinTheLimit(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--no-mining")
	setBaseFee := func(gwei int) {
		p.call("anvil_setNextBlockBaseFeePerGas", quantity(gwei*1e9))
		p.call("evm_mine")
	}
	// Whatever is sent, the next block asks for 50 gwei.
	proxy := p.behind(remotetest.On(sendRaw, after(func() { setBaseFee(50) })))
	run := p.inProject(scoreGame, proxy.URL, "TATAMI_WORLD=0x7a7a000000000000000000000000000000000001")
	printed := run(0, "room", "create", "--max-fee", "60gwei")
	replaced := regexp.MustCompile(`replaced transaction 0x\w+, which paid too little, with (0x\w+)`).FindStringSubmatch(printed)
	if replaced == nil {
		t.Fatalf("it printed:\n%s", printed)
	}
	equal(t, p.call("eth_getTransactionByHash", replaced[1]).(object)["maxFeePerGas"], quantity(60e9))

	if printed := run(1, "room", "create", "--max-fee", "20gwei"); !strings.Contains(printed, "the base fee is 50 gwei, and the most that may be paid is 20 gwei") {
		t.Errorf("it printed:\n%s", printed)
	}

	// One that an earlier run left is in the way of the next.
	proxy.Set()
	p.send(object{"to": stranger, "maxFeePerGas": quantity(55e9), "maxPriorityFeePerGas": quantity(2e9)})
	proxy.Set(remotetest.On("eth_getTransactionReceipt", after(func() { setBaseFee(70) })))
	run(0, "room", "create", "--replace-pending")
	equal(t, []any{p.call("eth_getTransactionCount", account0, "pending"), run(0, "call", "rooms", "getRoomCount")}, []any{"0x2", "2\n"})
}

func TestANetworkGivesEveryCommandItsNodeAndAccount(t *testing.T) {
	t.Parallel()
	p := startNode(t, "--chain-id", "777")
	const bobsKey = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d"
	public := publicChain(t, p)
	run := p.inProject(scoreGame+`
[networks.main]
rpc_url = "${MAIN}/?key=secret-api-key"
chain_id = 777
private_key = "${KEY}"
max_fee = "2 gwei"

[networks.other]
rpc_url = "${MAIN}"
chain_id = 1

[networks.unset]
rpc_url = "${NOWHERE}"

[networks.malformed]
rpc_url = "${MAIN}/secret api-key"
`, public, "MAIN="+public, "KEY="+bobsKey)
	says := func(printed, want string) {
		t.Helper()
		if !strings.Contains(printed, want) || strings.Contains(printed, "secret") {
			t.Errorf("want %q in:\n%s", want, printed)
		}
	}
	says(run(1, "migrate", "--private-key", bobsKey), "give --network main")
	says(run(1, "migrate", "--network", "mian"), `did you mean "main"?`)
	says(run(1, "model", "list", "--network", "other"), "network other is chain 1, and the node at "+public+" has chain 777")
	says(run(1, "model", "list", "--network", "unset"), "rpc_url of network unset: the environment variable NOWHERE is not set")
	says(run(1, "model", "list", "--network", "malformed"), "rpc_url of network malformed: the URL is malformed")

	p.call("anvil_setBalance", account1, quantity(1e15))
	says(run(0, "migrate", "--network", "main", "--plan"), "Warning: "+account1+" has 0.001 ETH, and the migration needs")
	says(run(1, "migrate", "--network", "main"), "nothing was sent")
	equal(t, p.call("eth_blockNumber"), "0x0")

	// What the plan asks for is enough.
	var plan struct{ Estimate struct{ Needed json.Number } }
	printed := run(0, "migrate", "--network", "main", "--plan", "--json")
	must(t, json.Unmarshal([]byte(printed[strings.Index(printed, "{"):]), &plan))
	needed, err := plan.Estimate.Needed.Int64()
	must(t, err)
	p.call("anvil_setBalance", account1, quantity(int(needed)))
	says(run(0, "migrate", "--network", "main"), "Migrated world game on chain 777")

	p.call("anvil_setBalance", account1, quantity(1e18))
	says(run(0, "model", "set", "Score", account0, "7", "--network", "main"), "ok  block")
	receipts, _ := p.receipts()
	for _, receipt := range receipts {
		tx := p.call("eth_getTransactionByHash", receipt["transactionHash"]).(object)
		if equal(t, tx["from"], account1); hexutil.MustDecodeUint64(tx["maxFeePerGas"].(string)) > 2e9 {
			t.Errorf("a transaction offers %s", tx["maxFeePerGas"])
		}
	}
}
