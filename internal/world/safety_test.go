package world_test

import (
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/solidity"
)

// A world's address follows from the Spawner's code. Every world and system keeps its Base for good, and its Executor
// unless it is told otherwise, and they run as Go only while their code is today's.
func TestTheSpawnerBaseAndExecutorNeverChange(t *testing.T) {
	for want, artifact := range map[string]*executor.Artifact{
		"0xd4181aa19877a96953df1f7281ac0835de65535b9253701309376718cd28c8dd": solidity.Spawner,
		"0xd3490e4286b9f798eadccd414eb1bafd33de90da9f5340cfff9988d6e4fbe772": solidity.Base,
		"0xa348188a78d154c039a971d1c3855ff0307f2b945af63eb6c68269d22a0b5ac4": solidity.Executor,
	} {
		if got := crypto.Keccak256Hash(artifact.Code()).Hex(); got != want {
			t.Errorf("the code whose hash was %s now has %s", want, got)
		}
	}
}

func TestAWorldIsUpgradedOnlyToAWorld(t *testing.T) {
	g := newGame(t)
	another := common.BytesToAddress(g.do(owner, g.place(solidity.Spawner.Code()), "spawn(bytes32,address,address,address)",
		name(genesis.Name), genesis.Base, g.place(solidity.World.Code()), genesisExecutor).output)
	for _, class := range []common.Address{
		g.place(puppetCode), g.place(solidity.Rooms.Code()), g.place([]byte{0}), g.place(revertingCode),
		genesis.Base, theWorld, another, // proxies, which would call themselves for ever
		g.place(answering(encode(name(genesis.Name)), encode(1))), // an older world
		g.place(answering(encode(name("other")), encode(2))),      // one that reads its storage otherwise
	} {
		g.refuse(owner, theWorld, data("upgradeWorld(address)", class), data("NotWorldClass(address)", class))
	}
	g.do(owner, theWorld, "upgradeWorld(address)", g.place(answering(encode(name(genesis.Name)), encode(3))))
}

func TestTheWorldKeepsAnOwner(t *testing.T) {
	g := newGame(t)
	const grant, revoke = "grantOwner(bytes32,address)", "revokeOwner(bytes32,address)"
	isLast := func(account common.Address) {
		g.refuse(account, theWorld, data(revoke, 0, account), data("LastOwner()"))
	}
	isLast(owner)
	g.do(owner, theWorld, grant, 0, owner)
	g.do(owner, theWorld, grant, 0, common.Address{})
	isLast(owner)

	g.do(owner, theWorld, grant, 0, alice)
	g.do(owner, theWorld, grant, 0, alice)
	g.do(alice, theWorld, revoke, 0, alice)
	isLast(owner)

	g.do(owner, theWorld, grant, 0, bob)
	g.do(bob, theWorld, revoke, 0, stranger)
	g.do(owner, theWorld, revoke, 0, owner)
	isLast(bob)

	// The world's owners can stand in for a model's last one.
	g.register(alice, position)
	g.do(alice, theWorld, revoke, name("Position"), alice)
}

func TestAClosedWorldIsForItsOwnersAndSystems(t *testing.T) {
	g := newGame(t)
	system := g.deploy(owner, "system", puppetCode)
	g.do(owner, theWorld, "setRegistrationOpen(bool)", false)
	for _, input := range [][]byte{
		data("deployContract(bytes32,address)", 1, g.place(puppetCode)), data("emitEvent(bytes32,bytes,bytes)", name("Moved"), "", ""),
	} {
		g.refuse(stranger, theWorld, input, unauthorized(stranger, "owner", 0))
		g.refuse(stranger, theWorld, data("multicall(bytes[])", [][]byte{input}), unauthorized(stranger, "owner", 0))
		g.do(stranger, system, "call(address,bytes)", theWorld, input)
		g.do(owner, theWorld, "multicall(bytes[])", [][]byte{input})
	}
}

func TestMulticall(t *testing.T) {
	g := newGame(t)
	g.register(alice, position)
	multicall := func(calls ...[]byte) []byte { return data("multicall(bytes[])", calls) }
	grant := data("grantWriter(bytes32,address)", name("Position"), bob)
	g.refuse(alice, theWorld, multicall(grant, data("setRegistrationOpen(bool)", false)), unauthorized(alice, "owner", 0))
	g.refuse(owner, theWorld, multicall(data("upgrade(address)", g.place(puppetCode))), data("NotWorld(address,address)", owner, theWorld))
	g.emitted(g.send(alice, theWorld, multicall(grant)), event(theWorld, "WriterUpdated(bytes32,address,bool)", encode(true), name("Position"), bob))
	g.expect(theWorld, multicall(data("uuid()"), multicall(), data("uuid()")), encode([][]byte{encode(0), encode([][]byte{}), encode(1)}))

	// Ether that reached the world by force cannot be paid out by counting one msg.value twice.
	g.cheat(func(db *state.StateDB) {
		db.SetBalance(theWorld, uint256.NewInt(100), tracing.BalanceChangeUnspecified)
	})
	granted := termsOf(alice, 100, rooms)
	twice := multicall(testKeys[0].grant(granted), testKeys[1].grant(granted))
	if r, err := g.step(message{from: alice, to: theWorld, input: twice, value: 50}); err != nil || r.ok {
		t.Errorf("a multicall with ether gave %s, %v", r, err)
	}
}

func TestASystemIsInitializedOnceByItsWorld(t *testing.T) {
	g := newGame(t)
	const initSystem = "initSystem(address,bytes)"
	system, setUp := g.deploy(alice, "mirror", mirrorCode), data("init(uint256)", 7)
	g.refuse(alice, system, setUp, data("NotWorld(address,address)", alice, system))
	g.refuse(bob, theWorld, data(initSystem, system, setUp), unauthorized(bob, "owner", system))
	g.refuse(alice, theWorld, data(initSystem, system, data("upgrade(address)", g.place(puppetCode))), data("InvalidInitializer(address)", system))
	g.refuse(owner, theWorld, data(initSystem, theWorld, setUp), data("SystemNotFound(address)", theWorld))
	g.expect(theWorld, data("isInitialized(address)", system), encode(false))

	g.do(alice, theWorld, initSystem, system, setUp)
	g.expect(system, data("setting()"), encode(7))
	g.do(alice, theWorld, "upgradeContract(address,address)", system, g.place(mirrorCode))
	g.refuse(alice, theWorld, data(initSystem, system, setUp), data("AlreadyInitialized(address)", system))
}

func TestNotes(t *testing.T) {
	g := newGame(t)
	const setNote, note = "setNote(bytes32,bytes32,bytes)", "note(bytes32,bytes32)"
	g.setCode(common.Address{}, []byte("code at the address of no blob"))
	g.expect(theWorld, data(note, 0, name("gold")), encode(""))
	g.refuse(alice, theWorld, data(setNote, 0, name("gold"), "mine"), unauthorized(alice, "owner", 0))
	g.refuse(owner, theWorld, data(setNote, 0, name("gold"), make([]byte, 24_576)), data("NoteTooLarge(uint256,uint256)", 24_576, 24_575))
	for _, value := range []string{"first", "second", ""} {
		g.do(owner, theWorld, setNote, 0, name("gold"), value)
		g.expect(theWorld, data(note, 0, name("gold")), encode(value))
	}
}

func TestARetiredSystemRefusesAllButASweep(t *testing.T) {
	g := newGame(t)
	system := g.deploy(alice, "shop", puppetCode)
	g.cheat(func(db *state.StateDB) { db.SetBalance(system, uint256.NewInt(3), tracing.BalanceChangeUnspecified) })
	g.do(alice, theWorld, "upgradeContract(address,address)", system, g.place(solidity.Retired.Code()))
	for _, input := range [][]byte{nil, data("call(address,bytes)", bob, "")} {
		g.refuse(bob, system, input, data("SystemRetired(address)", system))
	}
	to := testKeys[0].address
	g.refuse(bob, system, data("sweep(address)", bob), unauthorized(bob, "owner", system))
	g.do(alice, system, "sweep(address)", to)
	g.do(owner, system, "sweep(address)", to)
	if got := g.native.state.GetBalance(to); got.Uint64() != 3 {
		t.Errorf("%s wei were swept, want 3", got)
	}
}
