package world_test

import (
	"math/rand/v2"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/internal/world/genesis"
	roomsystem "github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// An episode plays on a sound world, and then on one whose owner wrecks it.
const soundSteps, episodeSteps = 680, 750

// player sends random messages, and remembers enough of what succeeded for many later ones to succeed too.
type player struct {
	dice
	pair    *pair
	reached tally
	err     error

	puppet, referee, oldReferee, umpire common.Address
	models                              []schema.Model
	systems                             []common.Address
	rooms                               []playedRoom
}

func playEpisode(p *pair, seed, episode uint64, reached tally) error {
	y := &player{dice: dice{rand.New(rand.NewPCG(seed, episode))}, pair: p, reached: reached}
	y.puppet = p.place(puppetCode)
	y.referee = common.BytesToAddress(y.exactly(message{
		from: owner, to: theWorld, input: data("deployContract(bytes32,address)", name("referee"), p.place(refereeCode)),
	}).output)
	y.systems = []common.Address{y.referee}
	y.deployRules()
	y.exactly(message{from: owner, to: theWorld, input: data("grantOwner(bytes32,address)", 0, y.puppet)})

	moves := []func(){
		y.registerModel, y.registerModel, y.write, y.write, y.write, y.write, y.read, y.read, y.access, y.access,
		y.useElements, y.useElements, y.useElements, y.askHas,
		y.useSystems, y.useSystems, y.useRooms, y.useRooms, y.useRooms, y.useRooms, y.useRooms, y.useWorld, y.useWorld, y.useExecutor,
		y.usePlayKeys, y.usePlayKeys, y.setUp,
	}
	for y.err == nil && p.count < episodeSteps {
		if p.count > soundSteps && y.oneIn(6) {
			y.wreck()
		} else {
			pick(y.dice, moves...)()
		}
	}
	return y.err
}

func (y *player) exactly(m message) result {
	if y.err != nil {
		return result{}
	}
	var r result
	r, y.err = y.pair.step(m)
	y.reached.add(m, r)
	return r
}

// send sends a call as it is, and returns its result; or sends it damaged or by a detour, and returns a failure.
func (y *player) send(from, to common.Address, signature string, args ...any) result {
	m := message{from: from, to: to, input: data(signature, args...)}
	switch y.IntN(40) {
	case 0, 1, 2:
		m.input = y.perhapsDamaged(m.input, 4, 1)
	case 3:
		m.input = pick(y.dice, nil, m.input[:3], append(y.bytes(4), m.input[4:]...))
	case 4:
		m.from, m.value = y.person(), 1
	case 5, 6:
		m.to, m.input = y.puppet, data(pick(y.dice, "call", "call", "staticCall", "staticCall", "delegateCall", "overpayThenStatic")+"(address,bytes)", to, m.input)
	case 7:
		m.gas = 21_000 + y.Uint64N(pick[uint64](y.dice, 20_000, 100_000, 500_000))
		return y.exactly(m)
	default:
		return y.exactly(m)
	}
	y.exactly(m)
	return result{}
}

func (y *player) person() common.Address { return pick(y.dice, people...) }

// sender is often one who may.
func (y *player) sender() common.Address { return pick(y.dice, owner, y.person()) }

func (y *player) system() common.Address {
	if y.oneIn(8) {
		return pick(y.dice, alice, theWorld, y.puppet, common.Address{})
	}
	return pick(y.dice, y.systems...)
}

func (y *player) account() common.Address { return pick(y.dice, alice, bob, stranger, y.system()) }

// knownModel is mostly one that is registered.
func (y *player) knownModel() schema.Model {
	if len(y.models) == 0 || y.oneIn(25) {
		return model(schema.IDName(y.name())+"x", "uint8 k", "uint8 f")
	}
	return pick(y.dice, y.models...)
}

func (y *player) resource() common.Hash {
	return pick(y.dice, name(y.knownModel().Name), name(y.knownModel().Name), word(y.system()), y.name())
}

func (y *player) registerModel() {
	if y.oneIn(3) {
		y.send(y.sender(), theWorld, "registerModel(address)", y.pair.place(y.hostileCode()))
		return
	}
	m := y.model()
	if len(y.models) > 0 && y.oneIn(2) {
		m = y.revised(pick(y.dice, y.models...))
	}
	if y.send(y.sender(), theWorld, "registerModel(address)", y.pair.place(answering(encode(name(m.Name)), encode(m.Encode())))).ok && m.Check() == nil { // a wrecked world takes anything
		y.models = append(slices.DeleteFunc(y.models, func(old schema.Model) bool { return old.Name == m.Name }), m)
	}
}

func (y *player) write() {
	m := y.knownModel()
	fields := abitype.Flatten(m.Fields)
	switch i := y.IntN(max(len(fields), 1)); y.IntN(6) {
	case 0:
		y.send(y.sender(), theWorld, "deleteEntity(bytes32,bytes)", name(m.Name), y.keys(m))
	case 1, 2:
		y.send(y.sender(), theWorld, "setField(bytes32,bytes,uint256,bytes)", name(m.Name), y.keys(m),
			pick(y.dice, word(i), word(i), y.number(len(fields))), y.perhapsDamaged(y.values(fields[i:min(i+1, len(fields))]), 0, 4))
	default:
		if y.oneIn(6) { // as a system built for an earlier version does
			fields = fields[:pick(y.dice, i, max(len(fields)-1, 0))]
		}
		y.send(y.sender(), theWorld, "setEntity(bytes32,bytes,bytes)", name(m.Name), y.keys(m), y.perhapsDamaged(y.values(fields), 0, 4))
	}
}

func (y *player) read() {
	switch m := y.knownModel(); y.IntN(6) {
	case 0:
		y.send(stranger, theWorld, "model(bytes32)", name(m.Name))
	case 1, 2:
		y.send(stranger, theWorld, "entities(bytes32,uint256,uint256)", name(m.Name), y.number(2), y.number(6))
	case 3:
		y.send(stranger, theWorld, "field(bytes32,bytes,uint256)", name(m.Name), y.keys(m), y.number(len(abitype.Flatten(m.Fields))))
	default:
		y.send(stranger, theWorld, "entity(bytes32,bytes)", name(m.Name), y.keys(m))
	}
}

func (y *player) access() {
	switch resource := y.resource(); y.IntN(5) {
	case 0:
		y.send(y.sender(), theWorld, "setMetadataUri(bytes32,string)", pick(y.dice, resource, word(0)), y.blob())
	case 1:
		y.send(stranger, theWorld, "metadataUri(bytes32)", pick(y.dice, resource, word(0)))
	default:
		function := pick(y.dice, "grantOwner", "revokeOwner", "isOwner", "grantWriter", "grantWriter", "revokeWriter", "isWriter")
		y.send(y.sender(), theWorld, function+"(bytes32,address)", resource, y.account())
	}
}

func (y *player) class() common.Address {
	return y.pair.place(pick(y.dice, puppetCode, puppetCode, refereeCode, solidity.Rooms.Code(), y.hostileCode()))
}

func (y *player) useSystems() {
	switch system := y.system(); y.IntN(11) {
	case 0, 1:
		if r := y.send(y.person(), theWorld, "deployContract(bytes32,address)", y.number(4), y.class()); r.ok && len(r.output) == 32 {
			y.systems = append(y.systems, common.BytesToAddress(r.output))
		}
	case 2:
		if system != y.referee {
			y.send(y.sender(), theWorld, "upgradeContract(address,address)", system, y.class())
		}
	case 3, 4:
		abi := y.blob()
		if y.oneIn(10) {
			abi = make([]byte, 24_575+y.IntN(2))
		}
		y.send(y.sender(), theWorld, "describeSystem(address,bytes32,string)", system, y.name(), abi)
	case 5:
		y.send(stranger, theWorld, pick(y.dice, "system", "system", "systemClass")+"(address)", system)
	case 6:
		y.send(stranger, theWorld, "systemAddress(bytes32)", y.name())
	case 7:
		y.send(stranger, system, "world()")
	case 8:
		if system != y.referee && system != theWorld {
			y.send(pick(y.dice, theWorld, y.person()), system, "upgrade(address)", y.class())
		}
	default: // through a Base, and from there back to the world
		y.send(y.person(), system, pick(y.dice, "call", "staticCall")+"(address,bytes)", theWorld, pick(y.dice, data("uuid()"), data("name()")))
	}
}

func (y *player) useWorld() {
	worldClass := y.pair.place(solidity.World.Code())
	switch y.IntN(11) {
	case 10:
		y.changeOwners()
	case 0, 1:
		y.send(stranger, theWorld, pick(y.dice, "uuid()", "uuid()", "name()", "executor()", "base()", "isRegistrationOpen()", "storageVersion()"))
	case 2:
		y.send(stranger, theWorld, pick(y.dice, "models", "systems")+"(uint256,uint256)", y.number(10), y.number(20))
	case 3:
		y.send(y.person(), theWorld, "emitEvent(bytes32,bytes,bytes)", y.name(), y.blob(), y.blob())
	case 4:
		y.send(y.sender(), theWorld, "setRegistrationOpen(bool)", !y.oneIn(3))
	case 5:
		y.send(y.sender(), theWorld, "setExecutor(address)", pick(y.dice, y.pair.place(solidity.Executor.Code()), genesisExecutor, alice))
	case 6:
		y.send(y.sender(), theWorld, "upgradeWorld(address)", pick(y.dice, worldClass, worldClass, alice, y.pair.place(delegationCode), y.class(), theWorld))
	case 7:
		y.send(y.person(), y.pair.place(solidity.Spawner.Code()), "spawn(bytes32,address,address,address)", y.name(), genesis.Base, worldClass, genesisExecutor)
	default: // a Base that is not yet a world, unless it was made one already
		unborn := common.Address{0xbb, byte(y.IntN(20))}
		y.pair.setCode(unborn, solidity.Base.Code())
		y.pair.cheat(func(db *state.StateDB) {
			if db.GetState(unborn, worldSlot) == (common.Hash{}) {
				db.SetState(unborn, worldSlot, word(owner))
				db.SetState(unborn, classSlot, word(worldClass))
			}
		})
		y.send(y.sender(), pick(y.dice, unborn, unborn, unborn, theWorld, worldClass), "initialize(address,bytes32,address,address)",
			y.person(), y.name(), pick(y.dice, genesisExecutor, genesisExecutor, bob), pick(y.dice, genesis.Base, genesis.Base, bob))
	}
}

// The slots of ERC-1967.
var (
	classSlot = common.HexToHash("0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc")
	worldSlot = common.HexToHash("0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103")
)

func (y *player) useExecutor() {
	class := y.pair.place(pick(y.dice, y.hostileCode(), floodingCode, scoreCode, y.knownModel().ClassCode()))
	question := pick(y.dice, data("name()"), data("schema()"), data("layout()"), y.blob())
	if y.oneIn(3) {
		y.send(pick(y.dice, genesisExecutor, stranger), genesisExecutor, "delegate(address,bytes)", class, question)
	} else {
		y.send(stranger, genesisExecutor, "call(address,bytes)", class, question)
	}
}

// wreck does what a world's owner can do to break it, and what only a cheat can.
func (y *player) wreck() {
	rubbish := y.pair.place(answering(nil, pick(y.dice, y.blob(), encode(y.blob()), encode(encode(y.name())), encode(32, 1000))))
	switch y.IntN(12) {
	case 0:
		y.send(owner, theWorld, "setExecutor(address)", pick(y.dice, rubbish, y.class()))
	case 1:
		y.send(owner, theWorld, "upgradeWorld(address)", pick(y.dice, rubbish, y.pair.place(answering(encode(name(genesis.Name)), encode(32)))))
	case 2:
		y.send(owner, theWorld, "revokeWriter(bytes32,address)", name(pick(y.dice, roomsystem.Models()...).Name), rooms)
	case 3:
		y.send(y.sender(), theWorld, pick(y.dice, "grantOwner", "revokeOwner")+"(bytes32,address)", 0, y.person())
	case 4: // a class that is gone
		y.pair.setCode(common.BytesToAddress(y.pair.native.state.GetState(y.referee, classSlot).Bytes()), nil)
	case 5: // an account in the way of the world's next creation
		taken := pick(y.dice, crypto.CreateAddress(theWorld, y.pair.native.state.GetNonce(theWorld)), world.SystemAddress(theWorld, alice, word(9)))
		y.pair.cheat(func(db *state.StateDB) { db.SetNonce(taken, 1, tracing.NonceChangeUnspecified) })
		y.send(alice, theWorld, "deployContract(bytes32,address)", 9, y.puppet)
	case 6:
		y.pair.setCode(genesis.Base, pick(y.dice, nil, revertingCode))
		y.send(bob, theWorld, "deployContract(bytes32,address)", 9, y.puppet)
	default: // the rooms' own records, with counts small enough to list
		m := pick(y.dice, roomsystem.Models()...)
		small := func(members []abitype.Member) (values []any) {
			for _, member := range members {
				values = append(values, pick[any](y.dice, 0, 1, 1, 2))
				if member.Type.Kind == abitype.Address {
					values[len(values)-1] = y.account()
				}
			}
			return values
		}
		y.send(owner, theWorld, "setEntity(bytes32,bytes,bytes)", name(m.Name), encode(small(m.Keys)...), encode(small(m.Fields)...))
	}
}
