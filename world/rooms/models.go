package rooms

import "github.com/tatami/tatami/world/schema"

// Name is the name that Rooms has as a system. Rules trust the system of that name.
const Name = "rooms"

// Models returns the models that hold the rooms' state. Rooms must be a writer of each.
func Models() []schema.Model {
	var (
		flag      = schema.Type{Kind: schema.Bool}
		address   = schema.Type{Kind: schema.Address}
		code      = schema.Type{Kind: schema.Uint, Size: 1}
		count     = schema.Type{Kind: schema.Uint, Size: 4}
		timestamp = schema.Type{Kind: schema.Uint, Size: 8}

		room, member, position = field("room", count), field("member", count), field("position", count)
		player                 = field("player", address)
	)
	return []schema.Model{
		{Name: "RoomCounter", Keys: list(field("id", code)), Fields: list(field("rooms", count))},
		{Name: "Room", Keys: list(room), Fields: list(
			field("exists", flag), field("members", count), field("messages", count), field("rules", address), field("creator", address),
		)},
		{Name: "RoomMember", Keys: list(room, member), Fields: list(player, field("received", count))},
		{Name: "RoomSeat", Keys: list(room, player), Fields: list(field("joined", flag), member, field("sent", count), field("lastActive", timestamp))},
		{Name: "RoomPlayer", Keys: list(player), Fields: list(field("rooms", count))},
		{Name: "RoomJoined", Keys: list(player, position), Fields: list(room)},
		{Name: "RoomMessage", Keys: list(room, field("id", count)), Fields: list(
			field("message", schema.Type{Kind: schema.Bytes}),
			field("types", schema.Type{Kind: schema.Array, Elem: &code}),
			field("from", count),
			field("to", schema.Type{Kind: schema.Array, Elem: &count}),
		)},
		{Name: "RoomInbox", Keys: list(room, member, position), Fields: list(field("exists", flag), field("message", count))},
	}
}

func field(name string, t schema.Type) schema.Member { return schema.Member{Name: name, Type: t} }

func list(members ...schema.Member) []schema.Member { return members }
