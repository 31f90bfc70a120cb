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
)

func grantOwner(f *frame, in args) []byte {
	requireResourceOwner(f, in.Word(0))
	setRole(f, in.Word(0), in.Address(1), roleOwner, true)
	return nil
}

func revokeOwner(f *frame, in args) []byte {
	requireResourceOwner(f, in.Word(0))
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
