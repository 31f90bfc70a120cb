package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/schema"
)

// arena is a node with the example game, for the tests that load, kill and reopen one.
type arena struct {
	*process
	actions common.Address
	players []common.Address
}

const arenaPlayers = 4

// enterArena looks up the game and the players on a node that has the example.
func enterArena(p *process) arena {
	p.t.Helper()
	a := arena{process: p}
	a.actions = common.BytesToAddress(a.view(genesis.World, "systemAddress(bytes32)", schema.NameID("actions")))
	must(p.t, p.client.Call(&a.players, "eth_accounts"))
	a.players = a.players[:arenaPlayers]
	return a
}

// newArena starts a node on which every player has spawned and is in room 0.
func newArena(t *testing.T, flags ...string) arena {
	t.Helper()
	return enterArena(startNode(t, append([]string{"--example"}, flags...)...)).populated()
}

func (a arena) populated() arena {
	a.t.Helper()
	a.succeeds(invocation(a.players[0], genesis.Rooms, "createRoom()"))
	for _, player := range a.players {
		a.succeeds(invocation(player, genesis.Rooms, "joinRoom(uint256)", uint64(0)))
		a.succeeds(invocation(player, a.actions, "spawn()"))
	}
	return a
}

// invocation is a transaction with its own gas, so that it is mined even if it reverts.
func invocation(from, to common.Address, function string, args ...any) object {
	return object{"from": from, "to": to, "gas": 2_000_000, "data": hexutil.Bytes(executor.Sig(function).Encode(args...))}
}

func (a arena) succeeds(tx object) (receipt object) {
	a.t.Helper()
	receipt = a.call("eth_sendTransactionSync", tx).(object)
	equal(a.t, receipt["status"], "0x1")
	return receipt
}

func (a arena) view(to common.Address, function string, args ...any) []byte {
	a.t.Helper()
	return hexutil.MustDecode(a.call("eth_call", invocation(common.Address{}, to, function, args...)).(string))
}

// record returns the fields of an entity that holds only small numbers.
func (a arena) record(model string, key any) (fields []uint64) {
	a.t.Helper()
	values := a.view(genesis.World, "entity(bytes32,bytes)", schema.NameID(model), executor.Encode(key))[64:]
	for ; len(values) > 0; values = values[32:] {
		fields = append(fields, common.Hash(values[:32]).Big().Uint64())
	}
	return fields
}

func (a arena) message(from common.Address, text string) object {
	const stringType = 99
	return invocation(from, genesis.Rooms, "sendMessage(uint256,uint256[],bytes,uint8[])",
		uint64(0), []common.Hash{executor.Word(1)}, executor.Encode(text), []common.Hash{executor.Word(stringType)})
}

// turn is a random transaction: on the world, in the room, or a transfer.
func (a arena) turn(random *rand.Rand) object {
	player := a.players[random.IntN(len(a.players))]
	switch random.IntN(8) {
	case 0:
		return invocation(player, a.actions, "spawn()")
	case 1, 2, 3:
		return invocation(player, a.actions, "move(uint8)", 1+random.Uint64N(4))
	case 4, 5:
		return a.message(player, fmt.Sprint(random.Uint64()))
	default:
		return object{"from": player, "to": common.Address{1, byte(random.Uint32())}, "value": 1}
	}
}

// indexed is what the index holds of the game.
type indexed struct {
	PositionModels struct {
		Edges []struct {
			Node struct {
				Player common.Address
				Vec    struct{ X, Y uint64 }
			}
		}
	}
	RoomMessageModels, Changes struct{ TotalCount uint64 }
}

func (a arena) queryIndex() (indexed, error) {
	const query = `{"query": "{ positionModels { edges { node { player vec { x y } } } }` +
		` roommessageModels { totalCount } changes(model: \"Position\") { totalCount } }"}`
	var reply struct{ Data indexed }
	status, body, err := fetchFrom(a.t.Context(), a.process, http.MethodPost, "/graphql", query)
	if err != nil {
		return reply.Data, err
	}
	if status != http.StatusOK || bytes.Contains(body, []byte(`"errors"`)) {
		return reply.Data, fmt.Errorf("GraphQL: status %d: %s", status, body)
	}
	err = json.Unmarshal(body, &reply)
	return reply.Data, err
}

// checkIndex compares the index with the world's storage. Nobody may be sending.
func (a arena) checkIndex() {
	a.t.Helper()
	index, err := a.queryIndex()
	must(a.t, err)
	got, want := map[common.Address][]uint64{}, map[common.Address][]uint64{}
	for _, edge := range index.PositionModels.Edges {
		got[edge.Node.Player] = []uint64{edge.Node.Vec.X, edge.Node.Vec.Y}
	}
	for _, player := range a.players {
		want[player] = a.record("Position", player)
	}
	equal(a.t, got, want)
	const messagesField = 2
	equal(a.t, index.RoomMessageModels.TotalCount, a.record("Room", uint64(0))[messagesField])

	// Each write was applied exactly once.
	set := crypto.Keccak256Hash([]byte("StoreSetRecord(bytes32,bytes32,bytes,bytes)"))
	writes := a.call("eth_getLogs", object{"fromBlock": 0, "topics": []common.Hash{set, schema.NameID("Position")}})
	equal(a.t, index.Changes.TotalCount, len(writes.([]any)))
}
