package world

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
)

// The two slots that a Base keeps: ERC-1967's for the implementation, and for the admin.
var (
	ClassSlot = common.HexToHash("0x360894a13ba1a3210667c828492db98dca3e2076cc3735a920a3ca505d382bbc")
	WorldSlot = common.HexToHash("0xb53127684a568b3173ae13b9f8a6016e243e63b6e8ee1178d6a717850b5d6103")

	slotClass, slotWorld = slot(ClassSlot), slot(WorldSlot)
)

// baseCreationCode is explained in Proxy.sol.
var baseCreationCode = slices.Concat(
	common.FromHex("337f"), slotWorld[:], common.FromHex("55"+"635001f3b55f52"+"60205f6004601c335afa50"+"5f51803b805f5f843c"+"5ff3"),
)

// Of returns the world of the system that is running in a frame.
func Of(f *executor.Frame) common.Address { return loadAddress(f, slotWorld) }

// SystemAddress returns the address that deployContract gives a system. Given the Spawner and a name in place of
// the world and the salt, it returns the address of a world.
func SystemAddress(world, deployer common.Address, salt common.Hash) common.Address {
	return crypto.CreateAddress2(world, crypto.Keccak256Hash(encode(deployer, salt)), crypto.Keccak256(baseCreationCode))
}

// requireClass refuses an account with no code, and a delegation, whose code its key holder can swap at any
// time. Only a delegation begins with 0xef.
func requireClass(f *frame, account common.Address) {
	if code := f.Code(account); len(code) == 0 || code[0] == 0xef {
		f.Revert(errInvalidClass.Encode(account))
	}
}

func requireWorld(f *frame) {
	if f.Caller() != Of(f) {
		f.Revert(errNotWorld.Encode(f.Caller(), f.Self()))
	}
}

// createBase creates a Base with no class yet.
func createBase(f *frame, deployer common.Address, salt common.Hash) common.Address {
	expected := SystemAddress(f.Self(), deployer, salt)
	if len(f.Code(expected)) != 0 {
		f.Revert(errContractExists.Encode(expected))
	}
	seed := f.Hash(encode(deployer, salt))
	if _, ok := f.Create(baseCreationCode, &seed); !ok || len(f.Code(expected)) == 0 {
		f.Revert(errCreationFailed.Encode())
	}
	return expected
}
