// Package genesis makes the world that every Tatami chain starts with. It keeps no state.
package genesis

import (
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// Name is the name of the genesis world.
const Name = "genesis"

// The addresses of the genesis contracts. They depend on neither the bytecode nor the dev accounts.
var (
	World    = common.HexToAddress("0x7a7a000000000000000000000000000000000001")
	Executor = common.HexToAddress("0x7a7a000000000000000000000000000000000002")
	Base     = common.HexToAddress("0x7a7a000000000000000000000000000000000003")
	Rooms    = world.SystemAddress(World, founder, schema.NameID(rooms.Name))

	// Create2Deployer is the deterministic deployment proxy. The node puts it there, as most chains have.
	Create2Deployer = params.DeterministicFactoryAddress
)

var (
	worldClass = common.HexToAddress("0x7a7a000000000000000000000000000000000004")
	roomsClass = common.HexToAddress("0x7a7a000000000000000000000000000000000005")
	// founder deploys Rooms and hands it over, so that its address does not depend on the owner's.
	founder = common.HexToAddress("0x7a7a000000000000000000000000000000000006")
	// firstModelClass is followed by the classes of the other models.
	firstModelClass = common.HexToAddress("0x7a7a000000000000000000000000000000000100")
)

// Classes returns the built-in contracts in Go.
func Classes() []*executor.Class {
	return []*executor.Class{world.Class(), world.BaseClass(), executor.Contract(), rooms.Class()}
}

// Build returns the accounts of a world that owner owns, with its rooms and with registration open, and the
// logs that making it emitted. The accounts are contracts only.
func Build(owner common.Address) (types.GenesisAlloc, []*types.Log, error) {
	b, err := newBuilder()
	if err != nil {
		return nil, nil, err
	}
	defer b.vm.Release()
	b.place(Executor, solidity.Executor.Code())
	b.place(Base, solidity.Base.Code())
	b.place(worldClass, solidity.World.Code())
	b.place(roomsClass, solidity.Rooms.Code())
	b.placeBase(World, owner)

	b.send(owner, "upgrade(address)", worldClass)
	b.send(owner, "initialize(address,bytes32,address,address)", owner, schema.NameID(Name), Executor, Base)
	b.send(owner, "setRegistrationOpen(bool)", true)

	b.send(founder, "deployContract(bytes32,address)", schema.NameID(rooms.Name), roomsClass)
	b.send(owner, "grantOwner(bytes32,address)", Rooms, owner)
	b.send(owner, "revokeOwner(bytes32,address)", Rooms, founder)
	b.send(owner, "describeSystem(address,bytes32,string)", Rooms, schema.NameID(rooms.Name), solidity.Rooms.ABIJSON())

	class := firstModelClass
	for _, model := range rooms.Models() {
		b.place(class, model.ClassCode())
		b.send(owner, "registerModel(address)", class)
		b.send(owner, "grantWriter(bytes32,address)", schema.NameID(model.Name), Rooms)
		class[common.AddressLength-1]++
	}
	return b.result()
}
