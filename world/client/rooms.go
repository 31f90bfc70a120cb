package client

import (
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Rooms is a world's ERC-7566 rooms. Ids count from 0, and member and message ids count within their room.
type Rooms struct {
	Contract
	world *World
}

// Rooms returns the world's rooms.
func (w *World) Rooms(ctx context.Context) (*Rooms, error) {
	system, err := w.System(ctx, rooms.Name)
	if err != nil {
		return nil, err
	}
	return &Rooms{w.client.Contract(system.Address, roomsABI()), w}, nil
}

// Create creates a room, and does not join it. Rules is a system of the same world, or zero for none.
func (r *Rooms) Create(ctx context.Context, rules common.Address) (room uint64, receipt *types.Receipt, err error) {
	if rules == (common.Address{}) {
		return r.sendFor(ctx, "RoomCreated", 0, "createRoom")
	}
	return r.sendFor(ctx, "RoomCreated", 0, "createRoomWithRules", rules)
}

// Join makes the client's account a member of a room.
func (r *Rooms) Join(ctx context.Context, room uint64) (member uint64, receipt *types.Receipt, err error) {
	return r.sendFor(ctx, "MemberJoined", 2, "joinRoom", room)
}

// SendMessage sends a message to members of a room. See [schema.EncodeMessage] for its data and type codes.
func (r *Rooms) SendMessage(ctx context.Context, room uint64, to []uint64, data []byte, codes []uint8) (id uint64, receipt *types.Receipt, err error) {
	return r.sendFor(ctx, "MessageSent", 2, "sendMessage", room, to, data, codes)
}

// sendFor sends a transaction and returns an id from its event, since a receipt holds no return value.
func (r *Rooms) sendFor(ctx context.Context, event string, input int, function string, args ...any) (uint64, *types.Receipt, error) {
	receipt, err := r.Send(ctx, function, args...)
	if err != nil {
		return 0, receipt, err
	}
	for _, log := range receipt.Logs {
		if found, ok := decodeLog(r.ABI, log); ok && log.Address == r.Address && found.Name == event {
			return number(found.Values[input]), receipt, nil
		}
	}
	return 0, receipt, fmt.Errorf("transaction %s succeeded, but %s emitted no %s", receipt.TxHash, r.Address, event)
}

// Count returns the number of rooms.
func (r *Rooms) Count(ctx context.Context) (uint64, error) { return r.number(ctx, "getRoomCount") }

// Joined returns the rooms that a player has joined, oldest first.
func (r *Rooms) Joined(ctx context.Context, player common.Address) ([]uint64, error) {
	ids, err := callOne[[]abitype.Value](ctx, r.Contract, "getRoomIds", player)
	return numbers(ids), err
}

// MemberCount returns the number of a room's members.
func (r *Rooms) MemberCount(ctx context.Context, room uint64) (uint64, error) {
	return r.number(ctx, "getMemberCount", room)
}

// MemberID returns a player's id in a room.
func (r *Rooms) MemberID(ctx context.Context, room uint64, player common.Address) (uint64, error) {
	return r.number(ctx, "getMemberId", room, player)
}

// Member returns a member's account, and the Unix time at which it joined or last sent a message.
func (r *Rooms) Member(ctx context.Context, room, member uint64) (player common.Address, lastActive uint64, err error) {
	values, err := r.Call(ctx, "getMember", room, member)
	if err != nil {
		return player, 0, err
	}
	return values[0].(common.Address), number(values[1]), nil
}

// MessageCount returns the number of messages that have been sent in a room.
func (r *Rooms) MessageCount(ctx context.Context, room uint64) (uint64, error) {
	// Rooms refuses a room that does not exist, where its model would read as zeros.
	if _, err := r.MemberCount(ctx, room); err != nil {
		return 0, err
	}
	models := rooms.Models()
	model := models[slices.IndexFunc(models, func(m schema.Model) bool { return m.Name == "Room" })]
	record, err := r.world.Entity(ctx, model, room)
	if err != nil {
		return 0, err
	}
	return number(record.Fields[slices.IndexFunc(model.Fields, func(m abitype.Member) bool { return m.Name == "messages" })]), nil
}

// Inbox returns the ids of the messages that a member has received, oldest first.
func (r *Rooms) Inbox(ctx context.Context, room, member uint64) ([]uint64, error) {
	ids, err := callOne[[]abitype.Value](ctx, r.Contract, "getMessageIds", room, member)
	return numbers(ids), err
}

// Message is a message in a room. [schema.DecodeMessage] reads its data by its codes.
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
