package rooms

import (
	"slices"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Name is the name that Rooms has as a system. Rules trust the system of that name.
const Name = "rooms"

// Models returns the models that hold the rooms' state. Rooms must be a writer of each. State.sol explains them.
func Models() []schema.Model {
	var (
		flag      = abitype.Type{Kind: abitype.Bool}
		address   = abitype.Type{Kind: abitype.Address}
		code      = abitype.Type{Kind: abitype.Uint, Size: 1}
		count     = abitype.Type{Kind: abitype.Uint, Size: 4}
		departure = abitype.Type{Kind: abitype.Enum, Name: "RoomDeparture", Variants: []string{"None", "Left", "Pending"}}
		timestamp = abitype.Type{Kind: abitype.Uint, Size: 8}

		room, member, position = field("room", count), field("member", count), field("position", count)
		player                 = field("player", address)
	)
	return []schema.Model{
		{Name: "RoomCounter", Keys: list(field("id", code)), Fields: list(field("rooms", count))},
		{Name: "Room", Keys: list(room), Fields: list(
			field("exists", flag), field("members", count), field("messages", count), field("rules", address), field("creator", address),
			field("closed", flag), field("departed", count),
		)},
		{Name: "RoomMember", Keys: list(room, member), Fields: list(player, field("received", count), field("firstMessage", count))},
		{Name: "RoomSeat", Keys: list(room, player), Fields: list(
			field("joined", flag), member, field("sent", count), field("lastActive", timestamp), field("departure", departure),
		)},
		{Name: "RoomPlayer", Keys: list(player), Fields: list(field("rooms", count))},
		{Name: "RoomJoined", Keys: list(player, position), Fields: list(room)},
		{Name: "RoomMessage", Keys: list(room, field("id", count)), Fields: list(
			field("message", abitype.Type{Kind: abitype.Bytes}),
			field("types", abitype.Type{Kind: abitype.Array, Elem: &code}),
			field("from", count),
			field("to", abitype.Type{Kind: abitype.Array, Elem: &count}),
		)},
	}
}

// HasModel reports whether any version of Rooms keeps its state in a model of that name.
func HasModel(name string) bool {
	return name == "RoomInbox" || slices.ContainsFunc(Models(), func(m schema.Model) bool { return m.Name == name })
}

func field(name string, t abitype.Type) abitype.Member { return abitype.Member{Name: name, Type: t} }

func list(members ...abitype.Member) []abitype.Member { return members }
