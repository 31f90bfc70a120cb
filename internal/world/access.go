package world

import (
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/schema"
)

// theWorld is the world as a resource.
var theWorld common.Hash

const (
	roleOwner  = 1
	roleWriter = 2
	// roleCounted marks an owner of the world who is among its counted owners. Access.sol says which are.
	roleCounted = 4
)

func grantOwner(f *frame, in args) []byte {
	requireResourceOwner(f, in.Word(0))
	if in.Word(0) == theWorld {
		countOwner(f, f.Caller(), true)
		if in.Word(1) != zero {
			countOwner(f, in.Address(1), true)
		}
	}
	setRole(f, in.Word(0), in.Address(1), roleOwner, true)
	return nil
}

func revokeOwner(f *frame, in args) []byte {
	requireResourceOwner(f, in.Word(0))
	if in.Word(0) == theWorld {
		countOwner(f, in.Address(1), false)
		// Whoever removes another owner is still one.
		if in.Address(1) == f.Caller() && f.Load(slotCountedOwners) == zero {
			f.Revert(errLastOwner.Encode())
		}
	}
	setRole(f, in.Word(0), in.Address(1), roleOwner, false)
	return nil
}

func grantWriter(f *frame, in args) []byte {
	requireModelOwner(f, in.Word(0))
	setRole(f, in.Word(0), in.Address(1), roleWriter, true)
	return nil
}

func revokeWriter(f *frame, in args) []byte {
	requireModelOwner(f, in.Word(0))
	setRole(f, in.Word(0), in.Address(1), roleWriter, false)
	return nil
}

func isOwner(f *frame, in args) []byte {
	return encode(hasRole(f, in.Word(0), in.Address(1), roleOwner))
}

func isWriter(f *frame, in args) []byte {
	return encode(hasRole(f, in.Word(0), in.Address(1), roleWriter))
}

func setMetadataURI(f *frame, in args) []byte {
	resource, uri := in.Word(0), in.Bytes(1)
	requireResourceOwner(f, resource)
	f.StoreBytes(f.Entry(slotMetadata, resource), uri)
	f.Log(encode(uri), eventMetadataUpdate, resource)
	return nil
}

func metadataURI(f *frame, in args) []byte {
	return encode(f.LoadBytes(f.Entry(slotMetadata, in.Word(0))))
}

func setNote(f *frame, in args) []byte {
	resource, key, value := in.Word(0), in.Word(1), in.Bytes(2)
	requireResourceOwner(f, resource)
	if len(value) > maxBlobSize {
		f.Revert(errNoteTooLarge.Encode(len(value), maxBlobSize))
	}
	writeBlob(f, f.Entry(f.Entry(slotNotes, resource), key), value)
	f.Log(nil, eventNoteUpdated, resource, key)
	return nil
}

func note(f *frame, in args) []byte {
	var value []byte
	if at := f.Entry(f.Entry(slotNotes, in.Word(0)), in.Word(1)); f.Load(at) != zero {
		value = readBlob(f, at)
	}
	return encode(value)
}

func rolesSlot(f *frame, resource common.Hash, account common.Address) slot {
	return f.Entry(f.Entry(slotRoles, resource), word(account))
}

func hasRole(f *frame, resource common.Hash, account common.Address, roles byte) bool {
	return f.Load(rolesSlot(f, resource, account))[31]&roles != 0
}

func setRole(f *frame, resource common.Hash, account common.Address, role byte, granted bool) {
	at := rolesSlot(f, resource, account)
	roles := f.Load(at)
	if roles[31] &^= role; granted {
		roles[31] |= role
	}
	f.Store(at, roles)
	event := eventWriterUpdated
	if role == roleOwner {
		event = eventOwnerUpdated
	}
	f.Log(encode(granted), event, resource, word(account))
}

// countOwner adds an account to the world's counted owners, or takes it out, unless that was done already.
func countOwner(f *frame, account common.Address, counted bool) {
	at := rolesSlot(f, theWorld, account)
	roles := f.Load(at)
	if (roles[31]&roleCounted != 0) == counted {
		return
	}
	roles[31] ^= roleCounted
	f.Store(at, roles)
	if count := loadCount(f, slotCountedOwners); counted {
		f.Store(slotCountedOwners, word(count+1))
	} else {
		f.Store(slotCountedOwners, word(count-1))
	}
}

// holds reports whether the caller has one of roles on the resource, or owns the world.
func holds(f *frame, resource common.Hash, roles byte) bool {
	return hasRole(f, resource, f.Caller(), roles) || hasRole(f, theWorld, f.Caller(), roleOwner)
}

func requireOwner(f *frame, resource common.Hash) {
	if !holds(f, resource, roleOwner) {
		f.Revert(errUnauthorized.Encode(f.Caller(), "owner", resource))
	}
}

func requireWriter(f *frame, name common.Hash) {
	if !holds(f, name, roleOwner|roleWriter) {
		f.Revert(errUnauthorized.Encode(f.Caller(), "writer", name))
	}
}

func requireModelOwner(f *frame, name common.Hash) {
	if f.Load(f.Entry(slotModels, name).Add(modelClass)) == zero {
		f.Revert(errModelNotFound.Encode(name))
	}
	requireOwner(f, name)
}

// requireResourceOwner also refuses a resource that does not exist, or a right could be planted on a name
// before its owner takes it.
func requireResourceOwner(f *frame, resource common.Hash) {
	if resource != theWorld {
		var class slot
		if [12]byte(resource[:]) == [12]byte{} {
			class = f.Entry(slotSystems, resource)
		} else {
			class = f.Entry(slotModels, resource).Add(modelClass)
		}
		if f.Load(class) == zero {
			f.Revert(errResourceNotFound.Encode(resource))
		}
	}
	requireOwner(f, resource)
}

func requireRegistration(f *frame) {
	if f.Load(slotRegistrationOpen) == zero {
		requireOwner(f, theWorld)
	}
}

// requireInsider keeps a closed world for its owners and its systems.
func requireInsider(f *frame) {
	if f.Load(f.Entry(slotSystems, word(f.Caller()))) == zero {
		requireRegistration(f)
	}
}

// requireName returns a name in lower case.
func requireName(f *frame, name common.Hash) common.Hash {
	folded := fold(name)
	if folded == zero {
		f.Revert(errInvalidName.Encode(name))
	}
	return folded
}

// fold returns a name in lower case, or zero if it is not valid.
func fold(id common.Hash) common.Hash {
	name := schema.IDName(id)
	if schema.CheckName(name) != nil {
		return zero
	}
	return schema.NameID(strings.ToLower(name))
}
