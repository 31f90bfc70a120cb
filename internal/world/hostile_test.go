package world_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/world/genesis"
)

// Each test here tries something that must fail and leave no trace, on both engines.

var position = model("Position", "address player", "uint32 x", "uint32 y")

func setPosition(x, y any) []byte {
	return data("setEntity(bytes32,bytes,bytes)", name("Position"), encode(alice), encode(x, y))
}

func TestHostileModelClasses(t *testing.T) {
	g := newGame(t)
	register := func(code []byte) (class common.Address, input []byte) {
		class = g.place(code)
		return class, data("registerModel(address)", class)
	}
	for _, code := range [][]byte{writingCode, loggingCode, destroyingCode, loopingCode, revertingCode} {
		class, input := register(code)
		g.refuse(owner, theWorld, input, data("ClassFailed(address)", class))
	}
	class, input := register(floodingCode)
	g.refuse(owner, theWorld, input, data("ReplyTooLarge(address,uint256)", class, 16_385))
	g.refuse(owner, theWorld, data("registerModel(address)", alice), data("InvalidClass(address)", alice))

	for _, rubbish := range []struct{ name, schema, want []byte }{
		{[]byte("short"), nil, data("MalformedReply()")},
		{encode(name("no good")), nil, data("InvalidName(bytes32)", name("no good"))},
		{encode(name("A")), encode(32, 999), data("MalformedReply()")},
		{encode(name("A")), encode("not a schema"), data("InvalidSchema(bytes32)", name("A"))},
	} {
		_, input := register(answering(rubbish.name, rubbish.schema))
		g.refuse(owner, theWorld, input, rubbish.want)
	}
}

func TestALoopingClassCostsABoundedAmount(t *testing.T) {
	g := newGame(t)
	if r := g.send(owner, theWorld, data("registerModel(address)", g.place(loopingCode))); r.gas < 1_000_000 || r.gas > 1_100_000 {
		t.Errorf("used %d gas, want the class's million and little more", r.gas)
	}
}

func TestOnlyTheExecutorDelegates(t *testing.T) {
	g := newGame(t)
	g.refuse(stranger, genesisExecutor, data("delegate(address,bytes)", g.place(destroyingCode), ""),
		data("NotExecutor(address,address)", stranger, genesisExecutor))
}

func TestStaticCallsCannotWrite(t *testing.T) {
	g := newGame(t)
	g.register(owner, position)
	puppet, system := g.place(puppetCode), g.deploy(owner, "system", puppetCode)
	for _, writer := range []common.Address{puppet, system} {
		g.do(owner, theWorld, "grantWriter(bytes32,address)", name("Position"), writer)
	}
	throughBase := data("call(address,bytes)", theWorld, setPosition(1, 2))
	worldClass := common.BytesToAddress(g.native.state.GetState(theWorld, classSlot).Bytes())

	for _, attempt := range []struct {
		to    common.Address
		input []byte
	}{
		{worldClass, data("uuid()")}, // with no Base between
		{theWorld, setPosition(1, 2)},
		{theWorld, data("emitEvent(bytes32,bytes,bytes)", 0, "", "")},
		{theWorld, data("deployContract(bytes32,address)", 0, puppet)},
		{system, throughBase},
		{rooms, data("createRoom()")},
	} {
		g.refuse(stranger, puppet, data("staticCall(address,bytes)", attempt.to, attempt.input), nil)

		before := g.root()
		g.expect(puppet, data("overpayThenStatic(address,bytes)", attempt.to, attempt.input), encode(false, false))
		if g.root() != before {
			t.Errorf("a static call wrote after one that failed for lack of balance: %x", attempt.input)
		}
		g.do(stranger, puppet, "call(address,bytes)", attempt.to, attempt.input) // it is a write, and an allowed one
	}
}

func TestOutOfGasHalfwayThroughAWrite(t *testing.T) {
	g := newGame(t)
	g.register(owner, model("Wide", "uint8 id", "uint256 a", "uint256 b", "uint256 c"))
	m := message{from: owner, to: theWorld, input: data("setEntity(bytes32,bytes,bytes)", name("Wide"), encode(1), encode(1, 2, 3))}
	before, failures := g.root(), 0
	for m.gas = 25_000; ; m.gas += 997 {
		r := g.native.run(m, int(m.gas))
		if r.ok {
			break
		}
		if failures++; len(r.logs) > 0 || g.root() != before {
			t.Fatalf("with %d gas the write failed, and left a trace", m.gas)
		}
	}
	if m.gas < 21_000+3*22_100 || failures < 60 {
		t.Errorf("three new slots were written with %d gas", m.gas)
	}
}

func TestOnlyItsWorldUpgradesABase(t *testing.T) {
	g := newGame(t)
	system, class := g.deploy(alice, "system", puppetCode), g.place(refereeCode)
	for _, base := range []common.Address{system, rooms, theWorld, genesis.Base} {
		for _, caller := range []common.Address{stranger, alice, owner} {
			g.refuse(caller, base, data("upgrade(address)", class), data("NotWorld(address,address)", caller, base))
		}
	}
	g.refuse(stranger, theWorld, data("upgradeContract(address,address)", system, class), unauthorized(stranger, "owner", system))
	g.refuse(stranger, theWorld, data("upgradeWorld(address)", class), unauthorized(stranger, "owner", 0))
	g.refuse(owner, theWorld, data("initialize(address,bytes32,address,address)", bob, name("mine"), class, class), data("AlreadySpawned()"))
	for _, bad := range []common.Address{bob, g.place(delegationCode)} {
		g.refuse(alice, theWorld, data("upgradeContract(address,address)", system, bad), data("InvalidClass(address)", bad))
	}
}

func TestAContractDoesNotGetItsCallersRights(t *testing.T) {
	g := newGame(t)
	g.register(owner, position)
	for _, lure := range []common.Address{g.place(puppetCode), g.deploy(stranger, "lure", puppetCode)} {
		g.refuse(owner, lure, data("call(address,bytes)", theWorld, setPosition(1, 2)), unauthorized(lure, "writer", name("Position")))
		g.refuse(owner, lure, data("call(address,bytes)", theWorld, data("grantOwner(bytes32,address)", 0, stranger)), unauthorized(lure, "owner", 0))
	}
}

func TestValuesMustFit(t *testing.T) {
	g := newGame(t)
	id := name("Mixed")
	g.register(owner, model("Mixed", "uint8 id", "uint32 a", "int8 b", "bool c", "Side d", "bytes2 e", "address f", "uint8[] g"))
	good := []any{1<<32 - 1, -128, true, 1, common.Hash{1, 2}, alice, words(255)}
	for i, bad := range []any{1 << 32, 128, 2, 2, common.Hash{1, 2, 3}, common.Hash{11: 1}, words(1, 256)} {
		values := append(append(append([]any{}, good[:i]...), bad), good[i+1:]...)
		want := data("ValueOutOfRange(bytes32,uint256)", id, i)
		g.refuse(owner, theWorld, data("setEntity(bytes32,bytes,bytes)", id, encode(1), encode(values...)), want)
		g.refuse(owner, theWorld, data("setField(bytes32,bytes,uint256,bytes)", id, encode(1), i, encode(bad)), want)
	}
	set := func(keys, values []byte) []byte { return data("setEntity(bytes32,bytes,bytes)", id, keys, values) }
	g.refuse(owner, theWorld, set(encode(256), encode(good...)), data("KeyOutOfRange(bytes32,uint256)", id, 0))
	g.refuse(owner, theWorld, set(encode(1, 1), encode(good...)), data("WrongKeyCount(bytes32,uint256)", id, 1))
	g.refuse(owner, theWorld, set(encode(1), encode(good[:6]...)), data("MalformedValues(bytes32)", id))
	g.refuse(owner, theWorld, set(encode(1), append(encode(good...), encode(0)...)), data("MalformedValues(bytes32)", id))
	g.refuse(owner, theWorld, setPosition(1, 2), data("ModelNotFound(bytes32)", name("Position")))

	g.do(owner, theWorld, "setEntity(bytes32,bytes,bytes)", id, encode(1), encode(good...))
	g.expect(theWorld, data("entity(bytes32,bytes)", id, encode(1)), encode(encode(good...)))
}

func TestUnsafeModelUpgrades(t *testing.T) {
	g := newGame(t)
	g.register(alice, model("Hero", "address player", "uint32 x", "Side3 side"))
	indexed := model("Hero", "address player", "uint32 x", "Side3 side")
	indexed.Indexed = true
	for code, member := range map[string]string{
		string(model("Hero", "address player", "uint64 x", "Side3 side").ClassCode()):            "x",
		string(model("Hero", "address player", "uint32 X", "Side3 side").ClassCode()):            "x",
		string(model("Hero", "address player", "uint8 w", "uint32 x", "Side3 side").ClassCode()): "x",
		string(model("Hero", "address player", "uint32 x").ClassCode()):                          "side",
		string(model("Hero", "address player", "uint32 x", "Side side").ClassCode()):             "side",
		string(model("Hero", "uint160 player", "uint32 x", "Side3 side").ClassCode()):            "player",
		string(indexed.ClassCode()): "",
	} {
		g.refuse(alice, theWorld, data("registerModel(address)", g.place([]byte(code))), data("IncompatibleSchema(bytes32,bytes32)", name("Hero"), name(member)))
	}

	appended := model("Hero", "address player", "uint32 x", "Side3 side", "bool alive")
	g.refuse(bob, theWorld, data("registerModel(address)", g.place(appended.ClassCode())), unauthorized(bob, "owner", name("Hero")))
	appended.Name = "HERO"
	g.refuse(alice, theWorld, data("registerModel(address)", g.place(appended.ClassCode())), data("NameTaken(bytes32)", name("Hero")))
}

func TestOnlyRoomsCallsRules(t *testing.T) {
	g := newGame(t)
	referee := g.deploy(owner, "referee", refereeCode)
	g.do(alice, rooms, "createRoomWithRules(address)", referee)
	for _, hook := range [][]byte{
		data("onCreate(uint256,address)", 0, stranger), data("onJoin(uint256,uint256,address)", 0, 0, stranger), data("onMessage(uint256,uint256,uint256)", 0, 0, 0),
	} {
		for _, caller := range []common.Address{stranger, owner} {
			g.refuse(caller, referee, hook, data("NotRooms(address,address)", caller, referee))
		}
	}
	// Nor can a stranger's own copy of Rooms take the name that rules trust.
	copied := g.deploy(stranger, "rooms", puppetCode)
	g.refuse(stranger, theWorld, data("describeSystem(address,bytes32,string)", copied, name("ROOMS"), "[]"), data("NameTaken(bytes32)", name("ROOMS")))
}
