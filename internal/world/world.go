package world

import (
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/solidity"
)

// Class returns the class of every world. IWorld.sol documents its functions.
func Class() *executor.Class { return worldClass() }

var worldClass = sync.OnceValue(func() *executor.Class {
	return executor.NewTwin("World", solidity.World.Code(), methods()...)
})

func methods() []executor.Method {
	return []executor.Method{
		executor.Func("initialize(address,bytes32,address,address)", initialize),
		executor.Func("upgradeWorld(address)", upgradeWorld),
		executor.Func("multicall(bytes[])", multicall),
		executor.Func("setExecutor(address)", setExecutor),
		executor.Func("setRegistrationOpen(bool)", setRegistrationOpen),
		executor.Func("uuid()", uuid),
		executor.Func("emitEvent(bytes32,bytes,bytes)", emitEvent),
		executor.Func("name()", getter(slotName)),
		executor.Func("executor()", addressGetter(slotExecutor)),
		executor.Func("base()", addressGetter(slotBase)),
		executor.Func("isRegistrationOpen()", isRegistrationOpen),
		executor.Func("storageVersion()", storageVersion),

		executor.Func("grantPlayKey(address,uint256,address[],bytes)", grantPlayKey).Payable(),
		executor.Func("revokePlayKey(address)", revokePlayKey),
		executor.Func("playerOf(address,address)", playerOf),
		executor.Func("playKey(address)", playKey),
		executor.Func("playKeys(address,uint256,uint256)", playKeys),

		executor.Func("grantOwner(bytes32,address)", grantOwner),
		executor.Func("revokeOwner(bytes32,address)", revokeOwner),
		executor.Func("grantWriter(bytes32,address)", grantWriter),
		executor.Func("revokeWriter(bytes32,address)", revokeWriter),
		executor.Func("isOwner(bytes32,address)", isOwner),
		executor.Func("isWriter(bytes32,address)", isWriter),
		executor.Func("setMetadataUri(bytes32,string)", setMetadataURI),
		executor.Func("metadataUri(bytes32)", metadataURI),
		executor.Func("setNote(bytes32,bytes32,bytes)", setNote),
		executor.Func("note(bytes32,bytes32)", note),

		executor.Func("registerModel(address)", registerModel),
		executor.Func("model(bytes32)", model),
		executor.Func("models(uint256,uint256)", models),

		executor.Func("setEntity(bytes32,bytes,bytes)", setEntity),
		executor.Func("setField(bytes32,bytes,uint256,bytes)", setField),
		executor.Func("deleteEntity(bytes32,bytes)", deleteEntity),
		executor.Func("has(bytes32,bytes)", has),
		executor.Func("entity(bytes32,bytes)", entity),
		executor.Func("field(bytes32,bytes,uint256)", field),
		executor.Func("entities(bytes32,uint256,uint256)", entities),

		executor.Func("push(bytes32,bytes,uint256,bytes)", pushElement),
		executor.Func("pop(bytes32,bytes,uint256)", popElement),
		executor.Func("setElement(bytes32,bytes,uint256,uint256,bytes)", setElement),
		executor.Func("element(bytes32,bytes,uint256,uint256)", element),
		executor.Func("arrayLength(bytes32,bytes,uint256)", arrayLength),

		executor.Func("deployContract(bytes32,address)", deployContract),
		executor.Func("upgradeContract(address,address)", upgradeContract),
		executor.Func("initSystem(address,bytes)", initSystem),
		executor.Func("isInitialized(address)", isInitialized),
		executor.Func("describeSystem(address,bytes32,string)", describeSystem),
		executor.Func("system(address)", system),
		executor.Func("systemClass(address)", systemClass),
		executor.Func("systemAddress(bytes32)", systemAddress),
		executor.Func("systems(uint256,uint256)", systems),
	}
}

// Version is what this release's worlds give as their storageVersion.
const Version = 2

func storageVersion(*frame, args) []byte { return encode(Version) }

func initialize(f *frame, in args) []byte {
	owner, name, worldExecutor, base := in.Address(0), in.Word(1), in.Address(2), in.Address(3)
	if f.Load(slotSpawned) != zero {
		f.Revert(errAlreadySpawned.Encode())
	}
	requireWorld(f)
	requireName(f, name)
	requireClass(f, base)
	f.Store(slotWorld, word(f.Self()))
	f.Store(slotSpawned, word(1))
	f.Store(slotName, name)
	f.Store(slotBase, word(base))
	f.Log(encode(name), eventWorldSpawned, word(owner))
	changeExecutor(f, worldExecutor)
	setRole(f, theWorld, owner, roleOwner, true)
	return nil
}

func upgradeWorld(f *frame, in args) []byte {
	class := in.Address(0)
	requireOwner(f, theWorld)
	f.Call(f.Self(), sigUpgrade.Encode(class))
	// The new class is asked here, in the world's own storage: a proxy answers well at its own address.
	if askSelf(f, sigStorageVersion).Cmp(word(Version)) < 0 || askSelf(f, sigName) != f.Load(slotName) {
		f.Revert(errNotWorldClass.Encode(class))
	}
	f.Log(encode(class), eventWorldUpgraded)
	return nil
}

// askSelf returns the one word that the world answers to a function with no arguments, or zero.
func askSelf(f *frame, function executor.Signature) common.Hash {
	reply, ok := f.Try(executor.Message{Op: vm.STATICCALL, To: f.Self(), Input: function.Encode()})
	if !ok || len(reply) != common.HashLength {
		return zero
	}
	return common.Hash(reply)
}

func multicall(f *frame, in args) []byte {
	_, count := in.Array(0)
	calls := in[2*common.HashLength:] // after the array's offset and length, it is encoded as arguments are
	var results [][]byte
	for i := range count {
		results = append(results, f.DelegateCall(f.Self(), calls.Bytes(i)))
	}
	return encode(results)
}

func setExecutor(f *frame, in args) []byte {
	requireOwner(f, theWorld)
	changeExecutor(f, in.Address(0))
	return nil
}

func setRegistrationOpen(f *frame, in args) []byte {
	open := in.Bool(0)
	requireOwner(f, theWorld)
	f.Store(slotRegistrationOpen, word(open))
	f.Log(encode(open), eventRegistrationUpdated)
	return nil
}

func uuid(f *frame, _ args) []byte {
	id := f.Load(slotUUID)
	f.Store(slotUUID, common.Hash(slot(id).Add(1)))
	return encode(id)
}

func emitEvent(f *frame, in args) []byte {
	selector, keys, data := in.Word(0), in.Bytes(1), in.Bytes(2)
	requireInsider(f)
	f.Log(encode(keys, data), eventEventEmitted, word(f.Caller()), selector)
	return nil
}

func getter(at slot) executor.Handler {
	return func(f *frame, _ args) []byte { return encode(f.Load(at)) }
}

func addressGetter(at slot) executor.Handler {
	return func(f *frame, _ args) []byte { return encode(loadAddress(f, at)) }
}

func isRegistrationOpen(f *frame, _ args) []byte {
	return encode(f.Load(slotRegistrationOpen) != zero)
}

func changeExecutor(f *frame, worldExecutor common.Address) {
	requireClass(f, worldExecutor)
	previous := loadAddress(f, slotExecutor)
	f.Store(slotExecutor, word(worldExecutor))
	f.Log(encode(worldExecutor, previous), eventExecutorUpdated)
}
