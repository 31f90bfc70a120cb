package world_test

import (
	"os"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	roomsystem "github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// Rooms and the Referee, as the first release compiled them.
var oldRoomsCode, oldRefereeCode = firstRelease("Rooms"), firstRelease("Referee")

func firstRelease(contract string) func() []byte {
	return sync.OnceValue(func() []byte {
		artifact, err := os.ReadFile("../../testdata/formats/v1/rooms/" + contract + ".json")
		if err != nil {
			panic(err)
		}
		return executor.NewArtifact(artifact).Code()
	})
}

func oldRoomModels() []schema.Model {
	keyed := func(keys int, modelName string, members ...string) schema.Model {
		all := model(modelName, members...).Members()
		return schema.Model{Name: modelName, Keys: all[:keys], Fields: all[keys:]}
	}
	return []schema.Model{
		keyed(1, "RoomCounter", "uint8 id", "uint32 rooms"),
		keyed(1, "Room", "uint32 room", "bool exists", "uint32 members", "uint32 messages", "address rules", "address creator"),
		keyed(2, "RoomMember", "uint32 room", "uint32 member", "address player", "uint32 received"),
		keyed(2, "RoomSeat", "uint32 room", "address player", "bool joined", "uint32 member", "uint32 sent", "uint64 lastActive"),
		keyed(1, "RoomPlayer", "address player", "uint32 rooms"),
		keyed(2, "RoomJoined", "address player", "uint32 position", "uint32 room"),
		keyed(2, "RoomMessage", "uint32 room", "uint32 id", "bytes message", "uint8[] types", "uint32 from", "uint32[] to"),
		keyed(3, "RoomInbox", "uint32 room", "uint32 member", "uint32 position", "bool exists", "uint32 message"),
	}
}

func TestRoomsOfVersion1AreUpgradedInPlace(t *testing.T) {
	g := newGame(t)
	spawned := g.do(owner, g.place(solidity.Spawner.Code()), "spawn(bytes32,address,address,address)", name("old"), genesis.Base, g.place(solidity.World.Code()), genesisExecutor)
	world := common.BytesToAddress(spawned.output)
	deploy := func(systemName string, code []byte) common.Address {
		system := common.BytesToAddress(g.do(owner, world, "deployContract(bytes32,address)", name(systemName), g.place(code)).output)
		g.do(owner, world, "describeSystem(address,bytes32,string)", system, name(systemName), "[]")
		return system
	}
	rooms, oldRules, newRules := deploy("rooms", oldRoomsCode()), deploy("old", oldRefereeCode()), deploy("new", umpireCode)
	for _, m := range oldRoomModels() {
		g.do(owner, world, "registerModel(address)", g.place(m.ClassCode()))
		g.do(owner, world, "grantWriter(bytes32,address)", name(m.Name), rooms)
	}
	talk := func() {
		for room := range 3 {
			g.do(alice, rooms, sendMessage, room, words(1, 1), "one", words(99))
			g.do(bob, rooms, sendMessage, room, words(0, 1), "two", words())
		}
	}
	g.do(alice, rooms, "createRoom()")
	g.do(alice, rooms, "createRoomWithRules(address)", oldRules)
	g.do(alice, rooms, "createRoomWithRules(address)", newRules) // today's rules also work under the old Rooms
	for room := range 3 {
		g.do(alice, rooms, joinRoom, room)
		g.do(bob, rooms, joinRoom, room)
	}
	talk()

	// The old class plays on between the steps of the upgrade.
	for _, m := range roomsystem.Models() {
		g.do(owner, world, "registerModel(address)", g.place(m.ClassCode()))
	}
	talk()
	questions := [][]byte{data("getRoomCount()"), data("getRoomIds(address)", alice), data("getRoomIds(address)", bob)}
	for room := range 3 {
		questions = append(questions, data("getRules(uint256)", room), data("getMemberCount(uint256)", room))
		for i, player := range []common.Address{alice, bob} {
			questions = append(questions, data(hasMember, room, player), data("getMemberId(uint256,address)", room, player),
				data("getMember(uint256,uint256)", room, i), data("getMessageIds(uint256,uint256)", room, i))
		}
		for id := range 4 {
			questions = append(questions, data("getMessage(uint256,uint256)", room, id))
		}
	}
	var answers [][]byte
	for _, question := range questions {
		answers = append(answers, g.send(stranger, rooms, question).output)
	}
	g.do(owner, world, "upgradeContract(address,address)", rooms, g.place(solidity.Rooms.Code()))
	for i, question := range questions {
		g.expect(rooms, question, answers[i])
	}

	talk()
	g.expect(rooms, data("getMessageIds(uint256,uint256)", 1, 0), encode(words(1, 3, 5)))
	g.refuse(bob, rooms, data(sendMessage, 1, words(), "", words()), data("Error(string)", "say something"))
	g.do(bob, rooms, leaveRoom, 1)
	g.refuse(alice, rooms, data(closeRoom, 1), data("RoomNotEmpty(uint256)", 1))
	g.do(alice, rooms, leaveRoom, 1)
	g.do(alice, rooms, closeRoom, 1)
	g.expect(rooms, data("getOpenRooms(uint256,uint256)", 0, 9), encode(64, 0, 2,
		0, 0, alice, 2, 2, 6, false,
		2, newRules, alice, 2, 2, 6, false))
}
