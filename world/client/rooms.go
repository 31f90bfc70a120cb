package client

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/world/rooms"
)

// Rooms is a world's ERC-7566 rooms. Ids count from 0, and member and message ids count within their room.
// Where the client's account is a play key, it acts as its player. What only version 2 of Rooms can do fails with
// [ErrOldWorld] on version 1.
type Rooms struct {
	Contract
	world    *World
	version1 bool
}

// Rooms returns the world's rooms.
func (w *World) Rooms(ctx context.Context) (*Rooms, error) {
	system, err := w.System(ctx, rooms.Name)
	if err != nil {
		return nil, err
	}
	return &Rooms{w.client.Contract(system.Address, roomsABI()), w, isVersion1(system)}, nil
}

// Player returns the player that the client's account acts as in rooms.
func (r *Rooms) Player(ctx context.Context) (common.Address, error) {
	if r.version1 { // it knows no play keys, even in a newer world
		return r.client.From(), nil
	}
	return r.world.PlayerOf(ctx, r.client.From(), r.Address)
}

// Create creates a room, and does not join it. Rules is a system of the same world, or zero for none.
func (r *Rooms) Create(ctx context.Context, rules common.Address) (room uint64, receipt *types.Receipt, err error) {
	if rules == (common.Address{}) {
		return r.sendFor(ctx, "RoomCreated", 0, nil, "createRoom")
	}
	return r.sendFor(ctx, "RoomCreated", 0, nil, "createRoomWithRules", rules)
}

// ForRules is what a join or a message brings to the room's rules.
type ForRules struct {
	// Data is neither stored nor logged.
	Data []byte
	// Value is in wei. It may be nil.
	Value *big.Int
}

func (f ForRules) isEmpty() bool { return len(f.Data) == 0 && (f.Value == nil || f.Value.Sign() == 0) }

// Join makes the player a member of a room.
func (r *Rooms) Join(ctx context.Context, room uint64) (member uint64, receipt *types.Receipt, err error) {
	return r.sendFor(ctx, "MemberJoined", 2, nil, "joinRoom", room)
}

// JoinWith is [Rooms.Join] with data and ether for the room's rules.
func (r *Rooms) JoinWith(ctx context.Context, room uint64, with ForRules) (member uint64, receipt *types.Receipt, err error) {
	if with.isEmpty() {
		return r.Join(ctx, room)
	}
	if err := r.requireVersion2("a join with data or ether"); err != nil {
		return 0, nil, err
	}
	return r.sendFor(ctx, "MemberJoined", 2, with.Value, "joinRoomWith", room, with.Data)
}

// SendMessage sends a message to members of a room. See schema.EncodeMessage for its data and type codes.
func (r *Rooms) SendMessage(ctx context.Context, room uint64, to []uint64, data []byte, codes []uint8) (id uint64, receipt *types.Receipt, err error) {
	return r.sendFor(ctx, "MessageSent", 2, nil, "sendMessage", room, to, data, codes)
}

// SendMessageWith is [Rooms.SendMessage] with data and ether for the room's rules.
func (r *Rooms) SendMessageWith(ctx context.Context, room uint64, to []uint64, data []byte, codes []uint8, with ForRules) (id uint64, receipt *types.Receipt, err error) {
	if with.isEmpty() {
		return r.SendMessage(ctx, room, to, data, codes)
	}
	if err := r.requireVersion2("a message with data or ether for the rules"); err != nil {
		return 0, nil, err
	}
	return r.sendFor(ctx, "MessageSent", 2, with.Value, "sendMessageWith", room, to, data, codes, with.Data)
}

// Leave takes the player out of a room. That succeeds even if the hook of the room's rules fails: hookFailure then
// says why, and a later Leave runs the hook again.
func (r *Rooms) Leave(ctx context.Context, room uint64) (hookFailure *RevertError, receipt *types.Receipt, err error) {
	if err := r.requireVersion2("leaving a room"); err != nil {
		return nil, nil, err
	}
	if receipt, err = r.Send(ctx, "leaveRoom", room); err != nil {
		return nil, receipt, err
	}
	if event, failed := r.findEvent(receipt, "LeaveHookFailed"); failed {
		hookFailure = NewDecoder(r.client.backend).Revert(ctx, r.Address, event.Value("reason").([]byte))
	}
	return hookFailure, receipt, nil
}

// Close closes a room that the player created.
func (r *Rooms) Close(ctx context.Context, room uint64) (*types.Receipt, error) {
	if err := r.requireVersion2("closing a room"); err != nil {
		return nil, err
	}
	return r.Send(ctx, "closeRoom", room)
}

// sendFor sends a transaction and returns an id from its event, since a receipt holds no return value.
func (r *Rooms) sendFor(ctx context.Context, event string, input int, value *big.Int, function string, args ...any) (uint64, *types.Receipt, error) {
	_, data, err := r.encode(function, args)
	if err != nil {
		return 0, nil, err
	}
	receipt, err := r.client.Send(ctx, r.Address, value, data)
	if err != nil {
		return 0, receipt, err
	}
	if found, ok := r.findEvent(receipt, event); ok {
		return number(found.Values[input]), receipt, nil
	}
	return 0, receipt, fmt.Errorf("transaction %s succeeded, but %s emitted no %s", receipt.TxHash, r.Address, event)
}

func (r *Rooms) findEvent(receipt *types.Receipt, name string) (Decoded, bool) {
	for _, log := range receipt.Logs {
		if found, ok := decodeLog(r.ABI, log); ok && log.Address == r.Address && found.Name == name {
			return found, true
		}
	}
	return Decoded{}, false
}
