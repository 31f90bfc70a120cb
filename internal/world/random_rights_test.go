package world_test

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
)

// storedNonce follows docs/engines.md.
func (p *pair) storedNonce(key common.Address) int {
	head := p.native.state.GetState(theWorld, crypto.Keccak256Hash(encode(key, 15)))
	return int(head[1])<<8 | int(head[2])
}

// anyone is a person, or now and then a key, which may be playing for one.
func (y *player) anyone() common.Address {
	if y.oneIn(4) {
		return pick(y.dice, testKeys...).address
	}
	return y.person()
}

func (y *player) usePlayKeys() {
	key := pick(y.dice, testKeys...)
	switch y.IntN(10) {
	case 0, 1, 2, 3:
		y.grantKey(key)
	case 4:
		y.send(pick(y.dice, key.address, y.person(), y.person()), theWorld, "revokePlayKey(address)", key.address)
	case 5:
		y.send(stranger, theWorld, "playKey(address)", y.anyone())
	case 6:
		y.send(stranger, theWorld, "playKeys(address,uint256,uint256)", y.person(), y.number(2), y.number(4))
	case 7:
		y.send(key.address, rooms, pick(y.dice, "createRoom()", "joinRoom(uint256)"), y.number(3))
	default:
		y.send(stranger, theWorld, "playerOf(address,address)", pick(y.dice, key.address, y.anyone()), pick(y.dice, rooms, y.system()))
	}
}

func (y *player) grantKey(key testKey) {
	asked := termsOf(pick(y.dice, y.person(), y.anyone()), y.pair.count+pick(y.dice, 1, 2, 20, 100, 500, 500))
	asked.nonce = y.pair.storedNonce(key.address)
	for range pick(y.dice, 0, 1, 1, 1, 2, 2, 3) {
		asked.systems = append(asked.systems, pick(y.dice, rooms, y.system()))
	}
	if y.oneIn(30) {
		asked.systems = slices.Repeat([]common.Address{rooms}, 64+y.IntN(2))
	}
	args := grantArgs(key.address, asked, y.perhapsDamaged(key.consent(asked), 0, 6))
	switch y.IntN(20) {
	case 0:
		args[0] = pick(y.dice, common.Address{}, asked.player, y.anyone())
	case 1:
		args[1] = y.number(y.pair.count)
	case 2: // a key that has delegated its code, and may refuse ether
		y.pair.setCode(key.address, append([]byte{0xef, 1, 0}, pick(y.dice, y.puppet, y.class(), bob).Bytes()...))
	}
	if y.oneIn(2) {
		y.exactly(message{from: asked.player, to: theWorld, input: data(grantPlayKey, args...), value: 5})
	} else {
		y.send(asked.player, theWorld, grantPlayKey, args...)
	}
}

// setUp uses what a migration does beyond registering.
func (y *player) setUp() {
	switch y.IntN(8) {
	case 0:
		value := y.blob()
		if y.oneIn(5) {
			value = make([]byte, 24_575+y.IntN(2))
		}
		y.send(y.sender(), theWorld, "setNote(bytes32,bytes32,bytes)", pick(y.dice, y.resource(), word(0)), y.number(2), value)
	case 1:
		y.send(stranger, theWorld, "note(bytes32,bytes32)", pick(y.dice, y.resource(), word(0)), y.number(2))
	case 2, 3:
		y.send(y.sender(), theWorld, "initSystem(address,bytes)", y.system(), pick(y.dice,
			y.blob(), data("world()"), data("upgrade(address)", y.class()), data("call(address,bytes)", theWorld, y.worldCall())))
	case 4:
		y.send(stranger, theWorld, "isInitialized(address)", y.system())
	default:
		calls := make([][]byte, y.IntN(4))
		for i := range calls {
			calls[i] = y.worldCall()
		}
		y.send(y.sender(), theWorld, "multicall(bytes[])", calls)
	}
}

func (y *player) worldCall() []byte {
	known := y.knownModel()
	return pick(y.dice,
		data("uuid()"), data("name()"), data("world()"), y.blob(), data("upgrade(address)", y.puppet),
		data("multicall(bytes[])", [][]byte{data("uuid()")}),
		data("emitEvent(bytes32,bytes,bytes)", y.name(), y.blob(), y.blob()),
		data("grantWriter(bytes32,address)", name(known.Name), y.account()),
		data("deleteEntity(bytes32,bytes)", name(known.Name), y.keys(known)),
	)
}

// changeOwners has the world's owners come and go, and then gives it back to the first.
func (y *player) changeOwners() {
	const grant, revoke = "grantOwner(bytes32,address)", "revokeOwner(bytes32,address)"
	y.exactly(message{from: owner, to: theWorld, input: data(revoke, 0, y.puppet)})
	for range y.IntN(5) {
		from := y.sender()
		y.exactly(message{from: from, to: theWorld, input: data(pick(y.dice, grant, revoke, revoke), 0, pick(y.dice, from, from, y.person(), common.Address{}))})
	}
	for _, person := range people[1:] {
		y.exactly(message{from: person, to: theWorld, input: data("multicall(bytes[])", [][]byte{data(grant, 0, owner), data(revoke, 0, person)})})
	}
	y.exactly(message{from: owner, to: theWorld, input: data(grant, 0, y.puppet)})
}
