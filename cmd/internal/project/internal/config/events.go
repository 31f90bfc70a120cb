package config

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/abitype"
)

const (
	// maxEventKeys is the number of indexed parameters that an ABI allows.
	maxEventKeys = 3
	// maxEventMembers is as many as the EVM's stack has room for in the generated function.
	maxEventMembers = 8
)

// Event is one [events.NAME] table: something that a system tells clients through its world.
type Event struct {
	Name string
	// Keys are what clients filter by, and the ABI lists them as indexed.
	Keys, Fields []abitype.Member
}

// Members returns the keys, then the fields.
func (e Event) Members() []abitype.Member { return slices.Concat(e.Keys, e.Fields) }

// Selector returns the hash of the event's signature.
func (e Event) Selector() common.Hash {
	return crypto.Keccak256Hash([]byte(e.Name + abitype.Type{Kind: abitype.Struct, Members: e.Members()}.ABI()))
}

func (t *types) readEvents(table *item) (events []Event) {
	const keysExample, fieldsExample = `keys = ["address player"]`, `fields = ["uint32 score"]`
	for _, it := range t.entries(table, "[events.Moved]") {
		before := len(t.list)
		if t.names.declareType(it, "event") {
			t.names.take(it, "the generated type "+it.key+"Event", it.key+"Event")
		}
		t.entries(it, "[events."+it.key+"]")
		t.only(it, "in event "+it.key, "keys", "fields")
		names := t.scope()
		keys, keysOK := t.members(it.child("keys"), "key", keysExample, names)
		fields, fieldsOK := t.members(it.child("fields"), "field", fieldsExample, names)
		events = append(events, Event{it.key, keys, fields})

		switch wide := slices.IndexFunc(keys, func(m abitype.Member) bool { return m.Type.Width() == 0 }); {
		case len(t.list) > before || !keysOK || !fieldsOK:
		case len(keys) > maxEventKeys:
			t.add(it.child("keys").children[maxEventKeys], "an event has at most %d keys: move %s to fields", maxEventKeys, keys[maxEventKeys].Name)
		case wide >= 0:
			t.add(it.child("keys").children[wide], "key %s is a %s, and an event's key is one word: move it to fields", keys[wide].Name, keys[wide].Type)
		case len(keys)+len(fields) > maxEventMembers:
			t.add(it, "event %s has %d keys and fields, and the limit is %d: put some in a struct", it.key, len(keys)+len(fields), maxEventMembers)
		}
	}
	return events
}
