package main

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/schema"
)

// copyOfFormat copies a fixture, since opening a store changes it. testdata/formats/README.md says what they hold.
func copyOfFormat(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("../../testdata/formats", name))))
	return dir
}

func TestFormat1(t *testing.T) { withEachWindow(t, format1) }

func format1(t *testing.T, window string) {
	const (
		height   = 20
		headHash = "0x7a6b8df7dca4c98349b423c0967520d68806b04acd5450d38d36b23487092fe6"
		moveHash = "0x5afbfebd331b8475e744662e8d31f98bdb119babb9a7bb6a1af773e9bc5e4f34"
		nextTime = 4_000_001_000
	)
	for name, flag := range map[string]string{"store": "--db", "state": "--state"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flags := []string{flag, copyOfFormat(t, "v1/"+name), window}
			a := enterArena(startNode(t, flags...))
			player := a.players[0]
			a.players = a.players[:1] // the others have not spawned
			equal(t, []any{a.call("eth_chainId"), a.call("eth_blockNumber"), a.block("latest")["hash"]}, []string{"0x7", quantity(height), headHash})
			equal(t, a.block(quantity(height - 1))["hash"], a.block("latest")["parentHash"])
			equal(t, a.record("Position", player), []int{11, 10})
			if message := a.view(genesis.Rooms, "getMessage(uint256,uint256)", uint64(0), uint64(0)); !strings.Contains(string(message), "hello") {
				t.Errorf("the room's message is %x", message)
			}

			move := a.call("eth_getTransactionReceipt", moveHash).(object)
			equal(t, []any{move["status"], len(move["logs"].([]any))}, []any{"0x1", 3})
			equal(t, a.call("debug_traceTransaction", moveHash, object{"tracer": "callTracer"}).(object)["to"], a.actions)
			equal(t, a.call("eth_getBalance", stranger, move["blockNumber"]), "0x0")
			equal(t, a.call("eth_getBalance", stranger, quantity(height-1)), "0x5")
			equal(t, a.call("eth_getBalance", stranger), "0x2a") // a cheat that no block has seen
			equal(t, a.call("txpool_status"), object{"pending": "0x0", "queued": "0x1"})

			a.succeeds(invocation(player, a.actions, "move(uint8)", uint64(2)))
			equal(t, a.block("latest")["timestamp"], hexutil.Uint64(nextTime))
			equal(t, a.record("Position", player), []int{12, 10})
			a.checkIndex()

			a.succeeds(invocation(player, genesis.Rooms, "sendMessage(uint256,uint256[],bytes,uint8[])", 0, []common.Hash{{}}, "", []common.Hash{}))
			inbox := a.view(genesis.Rooms, "getMessageIds(uint256,uint256)", 0, 0)
			equal(t, hexutil.Bytes(inbox), hexutil.Bytes(executor.Encode([]common.Hash{executor.Word(0), executor.Word(1)})))

			head := a.block("latest")
			a.stop(os.Interrupt)
			a.process = startNode(t, flags...) // now in the newest format
			equal(t, []any{a.block("latest"), a.call("eth_getTransactionReceipt", moveHash)}, []any{head, move})
			equal(t, a.call("eth_getBalance", stranger, quantity(height-1)), "0x5")
		})
	}
}

func TestFormat2(t *testing.T) { withEachWindow(t, format2) }

func format2(t *testing.T, window string) {
	const (
		height, headHash           = 719, "0xba184f4ee4d79106c4fca4a3a2c4055d31ae4c6fefdbfbb3a002f0e54701883f"
		emptyHeight, emptyHash     = 600, "0x843e80141d6540d0d3b0619341860c36256364d000981b66a16e892dd6fb1c19"
		moveHeight, moveHash       = 11, "0xd4387db77b3601299b0b51120b005d241bdc2ad6864c69fa42fcec1c619774bf"
		impersonatedHash           = "0x7c50781f0660cc7ef69204852930c0c0fa2841f45272eb6ced737d1750a8506d"
		branchHeight, revertedHash = 713, "0x82be38c8abe37b5e05aaf57e4bcf1a67e849d32c522d0f0abf9502f2cfba8ae7"
		revertedMoveHash           = "0x81a41ca6ed853bb7b910dbc7086bf0c30cfa094d54bf82e9a4c59f49bb66a3a6"
		nextTime                   = 4_000_002_000
	)
	for name, flag := range map[string]string{"store": "--db", "state": "--state"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := enterArena(startNode(t, flag, copyOfFormat(t, "v2/"+name), window))
			player := a.players[0]
			a.players = a.players[:1] // the others have not spawned
			positionAt := func(number int) []uint64 {
				read := invocation(player, genesis.World, "entity(bytes32,bytes)", schema.NameID("Position"), executor.Encode(player))
				reply := hexutil.MustDecode(a.call("eth_call", read, quantity(number)).(string))
				return []uint64{binary.BigEndian.Uint64(reply[88:]), binary.BigEndian.Uint64(reply[120:])}
			}
			equal(t, []any{a.call("eth_chainId"), a.call("eth_blockNumber"), a.block("latest")["hash"]}, []string{"0x9", quantity(height), headHash})

			equal(t, a.call("eth_getTransactionReceipt", moveHash).(object)["blockNumber"], quantity(moveHeight))
			equal(t, a.call("debug_traceTransaction", moveHash, object{"tracer": "callTracer"}).(object)["to"], a.actions)
			equal(t, [][]uint64{positionAt(moveHeight - 1), positionAt(moveHeight), positionAt(emptyHeight)}, [][]int{{10, 10}, {11, 10}, {11, 10}})

			equal(t, a.call("eth_getBlockByHash", emptyHash, false).(object)["number"], quantity(emptyHeight))
			equal(t, a.block(quantity(emptyHeight + 1))["parentHash"], emptyHash)

			// The reverted branch went down from here, and the chain goes right.
			equal(t, []any{a.call("eth_getBlockByHash", revertedHash, false), a.call("eth_getTransactionReceipt", revertedMoveHash)}, []any{nil, nil})
			equal(t, [][]uint64{positionAt(branchHeight), positionAt(height)}, [][]int{{12, 10}, {18, 10}})
			logs := a.call("eth_getLogs", object{"fromBlock": quantity(emptyHeight), "address": genesis.World}).([]any)
			equal(t, len(logs), 3*(height-branchHeight+1))

			equal(t, a.call("eth_getTransactionByHash", impersonatedHash).(object)["from"], stranger)
			equal(t, a.call("eth_accounts").([]any)[10:], []string{stranger})
			ecrecover := object{"to": common.Address{19: 1}, "data": executor.Word(0).Hex() + executor.Word(27).Hex()[2:] + strings.Repeat("11", 64)}
			equal(t, a.call("eth_call", ecrecover), common.HexToHash(stranger)) // the impersonated signature
			equal(t, a.call("eth_getBalance", stranger), "0x2a")                // a cheat that no block has seen
			equal(t, a.call("txpool_status"), object{"pending": "0x0", "queued": "0x1"})

			a.succeeds(invocation(player, a.actions, "move(uint8)", uint64(2)))
			equal(t, a.block("latest")["timestamp"], hexutil.Uint64(nextTime))
			equal(t, a.record("Position", player), []int{19, 10})
			a.checkIndex()
		})
	}
}

func TestStateLoadsFromAPipe(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../testdata/formats/v1/state/state.json")
	must(t, err)
	cmd := nodeCommand("--load-state", "/dev/stdin")
	cmd.Stdin = bytes.NewReader(text)
	p := startServer(t, cmd)
	equal(t, p.call("eth_getBalance", stranger), "0x2a")
}

func TestWorldOutlivesALoadOfAnvilsState(t *testing.T) {
	t.Parallel()
	const file, logger = "../../node/testdata/anvil-1.7.1.json", "0xe7f1725e7734ce288f8367e1bb143e90bb3f0512"
	blob, err := os.ReadFile("../../node/testdata/anvil-1.7.1.hex")
	must(t, err)
	played := newArena(t)
	played.checkIndex()
	played.call("anvil_loadState", strings.Trim(string(blob), "\"\n"))
	equal(t, played.call("eth_blockNumber"), "0x9")
	index, err := played.queryIndex()
	must(t, err)
	equal(t, len(index.PositionModels.Edges), arenaPlayers)

	started := newArena(t, "--load-state", file)
	started.checkIndex()
	for _, a := range []arena{played, started} {
		equal(t, a.call("eth_getCode", logger), "0x5f35805f555f5fa10000")
		a.succeeds(invocation(a.players[0], a.actions, "move(uint8)", uint64(2)))
		equal(t, a.record("Position", a.players[0]), []int{11, 10})
	}
}

func TestStoreThatDoesNotFitIsRefusedAndKept(t *testing.T) {
	t.Parallel()
	dir := copyOfFormat(t, "v1/store")
	refused := func(want string, flags ...string) {
		p := launch(t, nodeCommand(append(flags, "--db", dir)...))
		if code := p.wait(); code != 1 || !strings.Contains(p.output(), want) {
			t.Errorf("exit code %d, want 1 and %q:\n%s", code, want, p.output())
		}
	}
	refused("holds chain id 7, which conflicts with chain id 5", "--chain-id", "5")
	format := filepath.Join(dir, "chain", "FORMAT")
	must(t, os.WriteFile(format, []byte("3\n"), 0o644))
	refused("format version 3, newer than this release's 2")
	must(t, os.WriteFile(format, []byte("1\n"), 0o644))
	equal(t, startNode(t, "--db", dir).call("eth_getBalance", stranger), "0x2a")
}
