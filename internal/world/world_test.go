package world_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/solidity"
)

func event(from common.Address, signature string, payload []byte, indexed ...any) types.Log {
	return types.Log{Address: from, Topics: words(append([]any{executor.Sig(signature).Topic()}, indexed...)...), Data: append([]byte{}, payload...)}
}

func (g game) emitted(r result, want ...types.Log) {
	g.t.Helper()
	if !reflect.DeepEqual(r.logs, want) {
		g.t.Fatalf("got %s\nwant %s", r, result{logs: want})
	}
}

// recordSlot follows docs/engines.md, and not the code.
func recordSlot(modelName string, keys []byte) executor.Slot {
	stored := executor.Slot(crypto.Keccak256Hash(encode(name(modelName), 8)))
	return executor.Slot(crypto.Keccak256Hash(encode(crypto.Keccak256Hash(keys), common.Hash(stored.Add(9)))))
}

func TestTheExampleGameAndItsStorage(t *testing.T) {
	g := newGame(t)
	actions := g.deploy(owner, "actions", example.Actions.Code())
	for _, m := range example.Models() {
		g.register(owner, m)
		g.do(owner, theWorld, "grantWriter(bytes32,address)", name(m.Name), actions)
	}
	const left = 1
	player := encode(alice)
	g.do(alice, actions, "spawn()")
	g.emitted(g.do(alice, actions, "move(uint8)", left),
		event(theWorld, "StoreSetRecord(bytes32,bytes32,bytes,bytes)", encode(player, encode(9, 10)), name("Position"), crypto.Keccak256Hash(player)),
		event(theWorld, "StoreSetRecord(bytes32,bytes32,bytes,bytes)", encode(player, encode(9, left)), name("Moves"), crypto.Keccak256Hash(player)),
		event(theWorld, "EventEmitted(address,bytes32,bytes,bytes)", encode(player, encode(left)), actions, executor.Sig("Moved(address,uint8)").Topic()))

	g.do(owner, theWorld, "setField(bytes32,bytes,uint256,bytes)", name("Moves"), player, 0, encode(99))
	for modelName, want := range map[string]int{"Position": 0xa00000009, "Moves": 0x163} {
		if got := g.native.state.GetState(theWorld, common.Hash(recordSlot(modelName, player))); got != word(want) {
			t.Errorf("%s is stored as %x, want %#x", modelName, got, want)
		}
	}
}

func TestAFieldThatDoesNotFitStartsANewWord(t *testing.T) {
	g := newGame(t)
	g.register(owner, model("Wide", "uint8 id", "uint248 a", "string note", "int16 b", "uint8 c"))
	g.do(owner, theWorld, "setEntity(bytes32,bytes,bytes)", name("Wide"), encode(1), encode(5, "hi", -2, 3))
	record := recordSlot("Wide", encode(1))
	for slot, want := range map[executor.Slot]common.Hash{
		record:        word(5),
		record.Add(1): word(0x03fffe),
		executor.Slot(crypto.Keccak256Hash(encode(1, common.Hash(record.Add(64))))): {'h', 'i', 31: 4},
	} {
		if got := g.native.state.GetState(theWorld, common.Hash(slot)); got != want {
			t.Errorf("slot %x holds %x, want %x", slot, got, want)
		}
	}
}

func TestDeleteLeavesNothing(t *testing.T) {
	g := newGame(t)
	bag := model("Bag", "address player", "uint256 a", "bytes b", "uint64[] c", "bool d")
	bag.Indexed = true
	g.register(owner, bag)
	before := g.root()
	for _, player := range people {
		g.do(owner, theWorld, "setEntity(bytes32,bytes,bytes)", name("Bag"), encode(player), encode(1, bytes.Repeat([]byte{7}, 70), words(1, 2, 3, 4, 5), true))
	}
	page := func(offset, limit int) []byte {
		return data("entities(bytes32,uint256,uint256)", name("Bag"), offset, limit)
	}
	g.expect(theWorld, page(1, 2), encode([][]byte{encode(alice), encode(bob)}, 4))
	g.do(owner, theWorld, "deleteEntity(bytes32,bytes)", name("Bag"), encode(alice))
	g.expect(theWorld, page(0, 9), encode([][]byte{encode(owner), encode(stranger), encode(bob)}, 3))
	g.expect(theWorld, data("entity(bytes32,bytes)", name("Bag"), encode(alice)), encode(encode(0, "", "", false)))

	for _, player := range people {
		g.do(owner, theWorld, "deleteEntity(bytes32,bytes)", name("Bag"), encode(player))
	}
	if g.root() != before {
		t.Error("storage is not as it was before the records were written")
	}
}

func TestAnOlderSystemLeavesAppendedFieldsAlone(t *testing.T) {
	g := newGame(t)
	id, keys := name("Hero"), encode(alice)
	g.register(alice, model("Hero", "address player", "Side side", "string title"))
	g.do(alice, theWorld, "setEntity(bytes32,bytes,bytes)", id, keys, encode(1, "old"))

	g.register(alice, model("Hero", "address player", "Side3 side", "string title", "uint8 level", "string motto"))
	g.expect(theWorld, data("entity(bytes32,bytes)", id, keys), encode(encode(1, "old", 0, "")))
	g.do(alice, theWorld, "setEntity(bytes32,bytes,bytes)", id, keys, encode(2, "new", 7, "onward"))
	g.do(alice, theWorld, "setEntity(bytes32,bytes,bytes)", id, keys, encode(0, "older system"))
	g.expect(theWorld, data("entity(bytes32,bytes)", id, keys), encode(encode(0, "older system", 7, "onward")))
	g.expect(theWorld, data("field(bytes32,bytes,uint256)", id, keys, 3), encode(encode("onward")))
}

func TestRights(t *testing.T) {
	g := newGame(t)
	id, class := name("Position"), g.place(position.ClassCode())
	g.emitted(g.do(alice, theWorld, "registerModel(address)", class),
		event(theWorld, "OwnerUpdated(bytes32,address,bool)", encode(true), id, alice),
		event(theWorld, "ModelRegistered(bytes32,address,address,bytes)", encode(class, 0, position.Encode()), id))
	write := func(who common.Address) {
		g.do(who, theWorld, "setEntity(bytes32,bytes,bytes)", id, encode(alice), encode(1, 2))
	}
	write(alice)
	write(owner)
	g.refuse(bob, theWorld, setPosition(3, 4), unauthorized(bob, "writer", id))

	g.do(alice, theWorld, "grantWriter(bytes32,address)", id, bob)
	write(bob)
	g.refuse(bob, theWorld, data("grantWriter(bytes32,address)", id, stranger), unauthorized(bob, "owner", id))
	g.refuse(bob, theWorld, data("setMetadataUri(bytes32,string)", id, "x"), unauthorized(bob, "owner", id))
	g.do(owner, theWorld, "revokeWriter(bytes32,address)", id, bob)
	g.refuse(bob, theWorld, data("deleteEntity(bytes32,bytes)", id, encode(alice)), unauthorized(bob, "writer", id))

	g.do(alice, theWorld, "setMetadataUri(bytes32,string)", id, "ipfs://position")
	g.expect(theWorld, data("metadataUri(bytes32)", id), encode("ipfs://position"))
	g.refuse(owner, theWorld, data("grantOwner(bytes32,address)", name("Later"), bob), data("ResourceNotFound(bytes32)", name("Later")))

	system := g.deploy(bob, "system", puppetCode)
	g.do(owner, theWorld, "setRegistrationOpen(bool)", false)
	g.refuse(bob, theWorld, data("registerModel(address)", g.place(scoreCode)), unauthorized(bob, "owner", 0))
	g.refuse(bob, theWorld, data("describeSystem(address,bytes32,string)", system, name("mine"), "[]"), unauthorized(bob, "owner", 0))
	g.register(alice, model("Position", "address player", "uint32 x", "uint32 y", "uint32 z")) // its owner may still upgrade it
}

func TestASystemKeepsItsAddressAndStorage(t *testing.T) {
	g := newGame(t)
	system := g.deploy(alice, "salt", refereeCode)
	if want := world.SystemAddress(theWorld, alice, name("salt")); system != want || g.deploy(bob, "salt", refereeCode) == want {
		t.Fatalf("alice's system is at %s, want %s, and bob's elsewhere", system, want)
	}
	g.refuse(alice, theWorld, data("deployContract(bytes32,address)", name("salt"), g.place(puppetCode)), data("ContractExists(address)", system))
	g.do(alice, theWorld, "describeSystem(address,bytes32,string)", system, name("Referee"), "[]")
	g.do(alice, system, "instruct(address,bytes)", bob, "")

	g.do(alice, theWorld, "upgradeContract(address,address)", system, g.place(puppetCode))
	g.expect(system, data("call(address,bytes)", theWorld, data("uuid()")), encode(0))
	g.expect(system, data("world()"), encode(theWorld))
	g.expect(theWorld, data("system(address)", system), encode(g.place(puppetCode), name("Referee"), "[]"))
	g.expect(theWorld, data("systemAddress(bytes32)", name("rEFEREE")), encode(system))
	if got := g.native.state.GetState(system, word(0)); got != word(bob) {
		t.Errorf("its first slot holds %x, want bob", got)
	}
}

func TestASpawnedWorld(t *testing.T) {
	g := newGame(t)
	spawner, class := g.place(solidity.Spawner.Code()), g.place(solidity.World.Code())
	spawned := common.BytesToAddress(g.do(alice, spawner, "spawn(bytes32,address,address,address)", name("mine"), genesis.Base, class, genesisExecutor).output)
	if want := world.SystemAddress(spawner, alice, name("mine")); spawned != want {
		t.Fatalf("it is at %s, want %s", spawned, want)
	}
	g.expect(spawned, data("world()"), encode(spawned))
	g.expect(spawned, data("isRegistrationOpen()"), encode(false))
	g.expect(spawned, data("isOwner(bytes32,address)", 0, alice), encode(true))
	g.expect(spawned, data("uuid()"), encode(0))

	later := g.place(append(bytes.Clone(solidity.World.Code()), 0)) // other code, so it has no Go
	g.do(alice, spawned, "upgradeWorld(address)", later)
	g.expect(spawned, data("uuid()"), encode(1))
	g.expect(spawned, data("name()"), encode(name("mine")))
}

func TestAModelClassInSolidityAnswersAsABuiltOne(t *testing.T) {
	g := newGame(t)
	score := model("Score", "address player", "uint32 points", "string note")
	for _, code := range [][]byte{scoreCode, score.ClassCode()} {
		for question, want := range map[string]any{
			"name()": name("Score"), "schema()": score.Encode(), "layout()": words(32, 0), "unpackedSize()": 2, "packedSize()": 1,
		} {
			g.expect(genesisExecutor, data("call(address,bytes)", g.place(code), data(question)), encode(encode(want)))
		}
		g.do(owner, theWorld, "registerModel(address)", g.place(code))
	}
}
