package client

import (
	"context"
	"math/big"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/abitype"
)

// Room is what Rooms knows of a room itself.
type Room struct {
	ID uint64
	// Rules is zero for a room that has none.
	Rules, Creator common.Address
	// Members counts the players who have ever joined, and Present those of them who have not left.
	Members, Present, Messages uint64
	Closed                     bool
}

func roomOf(info abitype.Value) Room {
	v := info.([]abitype.Value)
	return Room{number(v[0]), v[1].(common.Address), v[2].(common.Address), number(v[3]), number(v[4]), number(v[5]), v[6].(bool)}
}

// Count returns the number of rooms, closed ones included.
func (r *Rooms) Count(ctx context.Context) (uint64, error) { return r.number(ctx, "getRoomCount") }

// Room reads a room.
func (r *Rooms) Room(ctx context.Context, id uint64) (Room, error) {
	if r.version1 {
		return r.roomOfVersion1(ctx, id)
	}
	info, err := callOne[[]abitype.Value](ctx, r.Contract, "getRoom", id)
	if err != nil {
		return Room{}, err
	}
	return roomOf(info), nil
}

// Open returns the rooms that are not closed, oldest first.
func (r *Rooms) Open(ctx context.Context) ([]Room, error) {
	if r.version1 {
		return r.openOfVersion1(ctx)
	}
	return search(ctx, r.Contract, "getOpenRooms", roomOf)
}

// Joined returns the rooms that a player has ever joined, in the order of first joining.
func (r *Rooms) Joined(ctx context.Context, player common.Address) ([]uint64, error) {
	if r.version1 {
		return r.wholeList(ctx, "getRoomIds", player)
	}
	return list(ctx, r, "getRoomIdsPage", func(id abitype.Value) (uint64, error) { return number(id), nil }, player)
}

// MemberCount returns the number of players who have ever joined a room. Their ids are the numbers below it.
func (r *Rooms) MemberCount(ctx context.Context, room uint64) (uint64, error) {
	return r.number(ctx, "getMemberCount", room)
}

// MemberID returns a player's id in a room, also after leaving it.
func (r *Rooms) MemberID(ctx context.Context, room uint64, player common.Address) (uint64, error) {
	return r.number(ctx, "getMemberId", room, player)
}

// Member returns a member's account, and the Unix time at which it last joined or sent a message.
func (r *Rooms) Member(ctx context.Context, room, member uint64) (player common.Address, lastActive uint64, err error) {
	values, err := r.Call(ctx, "getMember", room, member)
	if err != nil {
		return player, 0, err
	}
	return values[0].(common.Address), number(values[1]), nil
}

// Member is a player's place in a room.
type Member struct {
	ID     uint64
	Player common.Address
	// Present is false after leaving.
	Present bool
	// LastActive is the Unix time at which the member last joined or sent a message.
	LastActive uint64
}

// Members returns all who have ever joined a room, in the order of their ids.
func (r *Rooms) Members(ctx context.Context, room uint64) ([]Member, error) {
	if r.version1 {
		return r.membersOfVersion1(ctx, room)
	}
	members, err := list(ctx, r, "getMembers", func(info abitype.Value) (Member, error) {
		v := info.([]abitype.Value)
		return Member{Player: v[0].(common.Address), Present: v[1].(bool), LastActive: number(v[2])}, nil
	}, room)
	for i := range members {
		members[i].ID = uint64(i)
	}
	return members, err
}

// MessageCount returns the number of messages that have been sent in a room.
func (r *Rooms) MessageCount(ctx context.Context, room uint64) (uint64, error) {
	found, err := r.Room(ctx, room)
	return found.Messages, err
}

// Inbox returns the ids of the messages that were sent to a member, oldest first.
func (r *Rooms) Inbox(ctx context.Context, room, member uint64) ([]uint64, error) {
	if r.version1 {
		return r.wholeList(ctx, "getMessageIds", room, member)
	}
	return search(ctx, r.Contract, "getMessageIdsPage", number, room, member)
}

// search reads every page of a function that takes args, a start and a limit, and returns items and the next start.
func search[T any](ctx context.Context, c Contract, function string, convert func(abitype.Value) T, args ...any) ([]T, error) {
	all := []T{}
	for start := uint64(0); ; {
		values, err := c.Call(ctx, function, append(args, start, pageSize)...)
		if err != nil {
			return nil, err
		}
		for _, value := range values[0].([]abitype.Value) {
			all = append(all, convert(value))
		}
		next := number(values[1])
		if next <= start {
			return all, nil
		}
		start = next
	}
}

// Message is a message in a room. schema.DecodeMessage reads its data by its codes.
type Message struct {
	ID, From uint64
	To       []uint64
	Data     []byte
	Codes    []uint8
}

// Message reads a message.
func (r *Rooms) Message(ctx context.Context, room, id uint64) (Message, error) {
	values, err := r.Call(ctx, "getMessage", room, id)
	if err != nil {
		return Message{}, err
	}
	return Message{ID: id, From: number(values[2]), To: numbers(values[3]), Data: values[0].([]byte), Codes: codesOf(values[1])}, nil
}

func (r *Rooms) number(ctx context.Context, function string, args ...any) (uint64, error) {
	n, err := callOne[*big.Int](ctx, r.Contract, function, args...)
	if err != nil {
		return 0, err
	}
	return n.Uint64(), nil
}

func number(value abitype.Value) uint64 { return value.(*big.Int).Uint64() }

func numbers(array abitype.Value) []uint64 {
	out := []uint64{}
	for _, value := range array.([]abitype.Value) {
		out = append(out, number(value))
	}
	return out
}

func codesOf(array abitype.Value) []uint8 {
	out := []uint8{}
	for _, n := range numbers(array) {
		out = append(out, uint8(n))
	}
	return out
}
