package world

import "github.com/ethereum/go-ethereum/common"

func deployContract(f *frame, in args) []byte {
	salt, class := in.Word(0), in.Address(1)
	requireInsider(f)
	deployed := createBase(f, f.Caller(), salt)
	f.Call(deployed, sigUpgrade.Encode(class))
	f.Store(f.Entry(slotSystems, word(deployed)), word(class))
	push(f, slotSystemList, word(deployed))
	f.Log(encode(class, salt), eventContractDeployed, word(deployed))
	setRole(f, word(deployed), f.Caller(), roleOwner, true)
	return encode(deployed)
}

func upgradeContract(f *frame, in args) []byte {
	deployed, class := in.Address(0), in.Address(1)
	stored := ownedSystem(f, deployed)
	f.Call(deployed, sigUpgrade.Encode(class))
	f.Store(stored, word(class))
	f.Log(encode(class), eventContractUpgraded, word(deployed))
	return nil
}

func initSystem(f *frame, in args) []byte {
	deployed, data := in.Address(0), in.Bytes(1)
	initialized := ownedSystem(f, deployed).Add(systemInitialized)
	if f.Load(initialized) != zero {
		f.Revert(errAlreadyInitialized.Encode(deployed))
	}
	if len(data) < 4 || [4]byte(data) == sigUpgrade.Selector() {
		f.Revert(errInvalidInitializer.Encode(deployed))
	}
	f.Store(initialized, word(1))
	f.Call(deployed, data)
	f.Log(nil, eventSystemInitialized, word(deployed))
	return nil
}

func isInitialized(f *frame, in args) []byte {
	return encode(f.Load(f.Entry(slotSystems, in.Word(0)).Add(systemInitialized)) != zero)
}

func describeSystem(f *frame, in args) []byte {
	deployed, name, abi := in.Address(0), in.Word(1), in.Bytes(2)
	stored := ownedSystem(f, deployed)
	folded := requireName(f, name)
	if len(abi) > maxBlobSize {
		f.Revert(errAbiTooLarge.Encode(len(abi), maxBlobSize))
	}
	nameSlot := f.Entry(slotSystemNames, folded)
	if holder := f.Load(nameSlot); holder != word(deployed) {
		if holder != zero {
			f.Revert(errNameTaken.Encode(name))
		}
		requireRegistration(f)
		if previous := f.Load(stored.Add(systemName)); previous != zero {
			f.Store(f.Entry(slotSystemNames, fold(previous)), zero)
		}
		f.Store(nameSlot, word(deployed))
	}
	f.Store(stored.Add(systemName), name)
	writeBlob(f, stored.Add(systemABI), abi)
	f.Log(encode(name, abi), eventSystemDescribed, word(deployed))
	return nil
}

func system(f *frame, in args) []byte {
	stored, class := requireSystem(f, in.Address(0))
	name := f.Load(stored.Add(systemName))
	var abi []byte
	if name != zero {
		abi = readBlob(f, stored.Add(systemABI))
	}
	return encode(class, name, abi)
}

func systemClass(f *frame, in args) []byte {
	return encode(f.Load(f.Entry(slotSystems, in.Word(0))))
}

func systemAddress(f *frame, in args) []byte {
	return encode(f.Load(f.Entry(slotSystemNames, fold(in.Word(0)))))
}

func systems(f *frame, in args) []byte { return pageOf(f, slotSystemList, in) }

func requireSystem(f *frame, deployed common.Address) (stored slot, class common.Hash) {
	stored = f.Entry(slotSystems, word(deployed))
	if class = f.Load(stored); class == zero {
		f.Revert(errSystemNotFound.Encode(deployed))
	}
	return stored, class
}

func ownedSystem(f *frame, deployed common.Address) slot {
	stored, _ := requireSystem(f, deployed)
	requireOwner(f, word(deployed))
	return stored
}
