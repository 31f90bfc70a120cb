package tatami_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

var updateGas = flag.Bool("update-gas", false, "rewrite the table in docs/gas.md")

type gasRow struct {
	work string
	gas  uint64
	mud  uint64 // MUD's published figure for the same work, if it has one
}

// measureGas does each piece of work in a transaction of its own, so that its storage is cold.
func measureGas(t *testing.T, config tatami.Config) (rows []gasRow) {
	devnet := tatami.ForTest(t, config)
	owner, player := devnet.Address(0), devnet.Address(1)
	send := func(from common.Address, to *common.Address, input []byte) *types.Receipt {
		hash, err := devnet.Send(t.Context(), node.Request{From: from, To: to, Data: input})
		must(t, err)
		mined, err := devnet.Transaction(t.Context(), hash)
		must(t, err)
		receipt := mined.Receipt
		if receipt.Status != types.ReceiptStatusSuccessful {
			t.Fatalf("%x failed", input)
		}
		return receipt
	}
	create := func(code []byte) *types.Receipt { return send(owner, nil, executor.CreationCode(code)) }
	call := func(from, to common.Address, signature string, args ...any) *types.Receipt {
		return send(from, &to, executor.Sig(signature).Encode(args...))
	}
	report := func(work string, mud uint64, receipts ...*types.Receipt) {
		row := gasRow{work: work, mud: mud}
		for _, receipt := range receipts {
			row.gas += receipt.GasUsed
		}
		rows = append(rows, row)
	}
	name, encode, w := schema.NameID, executor.Encode, genesis.World

	positions, moves := example.Models()[0], example.Models()[1]
	class := create(positions.ClassCode())
	report("Register `Position`: its class, then `registerModel`", 572_591, class, call(owner, w, "registerModel(address)", class.ContractAddress))
	report("`grantWriter`", 0, call(owner, w, "grantWriter(bytes32,address)", name("Position"), player))
	const setEntity, setField = "setEntity(bytes32,bytes,bytes)", "setField(bytes32,bytes,uint256,bytes)"
	report("First write of a one-word record", 64_661, call(player, w, setEntity, name("Position"), encode(owner), encode(1, 2)))
	report("Later write of it", 0, call(player, w, setEntity, name("Position"), encode(owner), encode(3, 4)))
	report("Write of a field, in a record that exists", 60_804, call(player, w, setField, name("Position"), encode(owner), 0, encode(5)))
	report("Write of a field, in a new record", 60_804, call(player, w, setField, name("Position"), encode(w), 0, encode(5)))
	report("Delete of a one-word record", 40_655, call(player, w, "deleteEntity(bytes32,bytes)", name("Position"), encode(owner)))

	actions := world.SystemAddress(w, owner, name("actions"))
	report("`deployContract`", 0, call(owner, w, "deployContract(bytes32,address)", name("actions"), create(example.Actions.Code()).ContractAddress))
	call(owner, w, "registerModel(address)", create(moves.ClassCode()).ContractAddress)
	for _, m := range example.Models() {
		call(owner, w, "grantWriter(bytes32,address)", name(m.Name), actions)
	}
	report("The example's `spawn`", 0, call(player, actions, "spawn()"))
	report("The example's `move`", 0, call(player, actions, "move(uint8)", 2))

	call(owner, genesis.Rooms, "createRoom()")
	report("`createRoom`, the second", 0, call(owner, genesis.Rooms, "createRoom()"))
	call(owner, genesis.Rooms, "joinRoom(uint256)", 1)
	report("`joinRoom`, a player's first", 0, call(player, genesis.Rooms, "joinRoom(uint256)", 1))
	message := func() *types.Receipt {
		one := func(n int) []common.Hash { return []common.Hash{executor.Word(n)} }
		must(t, devnet.SetNextBlockTimestamp(devnet.Head().Eth().Time()+1000)) // so that the sender's last activity changes
		return call(owner, genesis.Rooms, "sendMessage(uint256,uint256[],bytes,uint8[])", 1, one(1), encode(7), one(64))
	}
	message()
	report("`sendMessage`, one word to one member", 0, message())
	call(devnet.Address(2), genesis.Rooms, "joinRoom(uint256)", 1)
	call(devnet.Address(3), genesis.Rooms, "joinRoom(uint256)", 1)
	others := []common.Hash{executor.Word(1), executor.Word(2), executor.Word(3)}
	report("The same to three members", 0, call(owner, genesis.Rooms, "sendMessage(uint256,uint256[],bytes,uint8[])", 1, others, encode(7), []common.Hash{executor.Word(64)}))
	report("`leaveRoom`", 0, call(player, genesis.Rooms, "leaveRoom(uint256)", 1))
	report("`closeRoom`, the first", 0, call(owner, genesis.Rooms, "closeRoom(uint256)", 1))

	var classes []*types.Receipt
	for _, artifact := range []*executor.Artifact{solidity.Spawner, solidity.Base, solidity.World, solidity.Executor} {
		classes = append(classes, create(artifact.Code()))
	}
	report("The Spawner, Base, World and Executor classes, once on each chain", 0, classes...)
	report("Spawn a world from them", 0, call(owner, classes[0].ContractAddress, "spawn(bytes32,address,address,address)",
		name("game"), classes[1].ContractAddress, classes[2].ContractAddress, classes[3].ContractAddress))
	return rows
}

func withCommas(n uint64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func TestTheGasReportIsCurrent(t *testing.T) {
	t.Parallel()
	const path, heading = "docs/gas.md", "| Work | Twins | Native | MUD | Below MUD |\n"
	table, native := heading+"|---|--:|--:|--:|---|\n", measureGas(t, tatami.Config{})
	for i, row := range measureGas(t, tatami.Config{Engine: executor.EVM}) {
		mud, verdict := "", ""
		if row.mud != 0 {
			mud, verdict = withCommas(row.mud), map[bool]string{true: "yes", false: "no"}[row.gas < row.mud]
		}
		table += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", row.work, withCommas(row.gas), withCommas(native[i].gas), mud, verdict)
	}

	page, err := os.ReadFile(path)
	must(t, err)
	prose, _, _ := strings.Cut(string(page), heading)
	if *updateGas {
		must(t, os.WriteFile(path, []byte(prose+table), 0o644))
	} else if string(page) != prose+table {
		t.Errorf("%s is out of date: run this test with -update-gas. The table is now\n%s", path, table)
	}
}

func TestLimitsThatAreNotReachedChangeNoGas(t *testing.T) {
	t.Parallel()
	for _, engine := range []executor.Engine{executor.Native, executor.EVM} {
		want := measureGas(t, tatami.Config{Engine: engine})
		for _, limits := range []node.Config{{DisableCodeSizeLimit: true}, {MemoryLimit: 1 << 20}} {
			if got := measureGas(t, tatami.Config{Engine: engine, Chain: limits}); !slices.Equal(got, want) {
				t.Errorf("under %s the gas is\n%v, want\n%v", engine, got, want)
			}
		}
	}
}
