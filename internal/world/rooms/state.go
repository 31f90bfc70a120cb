package rooms

import (
	"encoding/binary"
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/schema"
)

type roomState struct {
	id, members, messages uint64
	rules, creator        common.Address
	closed                bool
	departed              uint32
}

func (r roomState) hasRules() bool  { return r.rules != common.Address{} }
func (r roomState) present() uint32 { return uint32(r.members) - r.departed }

type seat struct {
	joined       bool
	member, sent uint64
	lastActive   common.Hash
	departure    uint64
}

// The values of a seat's departure.
const (
	none = iota
	left
	pending
)

// The numbers of the fields that are read or written alone.
const (
	roomMembers        = 1
	roomMessages       = 2
	roomClosed         = 5
	roomDeparted       = 6
	memberFirstMessage = 2
	messageTo          = 3
)

var slotInHook, slotClosedRooms = executor.SlotAt(0), executor.SlotAt(1)

// closedRooms reads the word that has a room's bit.
func closedRooms(f *frame, room uint64) (executor.Slot, *big.Int) {
	slot := f.Entry(slotClosedRooms, word(room/256))
	return slot, f.Load(slot).Big()
}

func roomCount(f *frame) uint64 { return count(f, get(f, "RoomCounter", encode(0)), 0) }

func loadRoom(f *frame, room *uint256.Int) roomState {
	if room.GtUint64(math.MaxUint32) {
		f.Revert(errRoomNotFound.Encode(room))
	}
	values := get(f, "Room", encode(room))
	if !flag(f, values, 0) {
		f.Revert(errRoomNotFound.Encode(room))
	}
	return roomState{
		id:       room.Uint64(),
		members:  count(f, values, roomMembers),
		messages: count(f, values, roomMessages),
		rules:    address(f, values, 3),
		creator:  address(f, values, 4),
		closed:   flag(f, values, roomClosed),
		departed: uint32(count(f, values, roomDeparted)),
	}
}

func loadMember(f *frame, room roomState, member *uint256.Int) (values []byte) {
	if !member.LtUint64(room.members) {
		f.Revert(errMemberNotFound.Encode(room.id, member))
	}
	return get(f, "RoomMember", encode(room.id, member))
}

func loadSeat(f *frame, room uint64, player common.Address) seat {
	values := get(f, "RoomSeat", encode(room, player))
	return seat{flag(f, values, 0), count(f, values, 1), count(f, values, 2), f.WordAt(values, 3), count(f, values, 4)}
}

func setSeat(f *frame, room uint64, player common.Address, s seat) {
	set(f, "RoomSeat", encode(room, player), encode(s.joined, s.member, s.sent, s.lastActive, s.departure))
}

func joinedCount(f *frame, player common.Address) uint64 {
	return count(f, get(f, "RoomPlayer", encode(player)), 0)
}

// count reads a field that is a uint32, as every id and count is.
func count(f *frame, values []byte, field int) uint64 {
	return uint64(binary.BigEndian.Uint32(f.WordAt(values, field).Bytes()[28:]))
}

func address(f *frame, values []byte, field int) common.Address {
	return common.BytesToAddress(f.WordAt(values, field).Bytes())
}

func flag(f *frame, values []byte, field int) bool { return f.WordAt(values, field) != word(0) }

func get(f *frame, model string, keys []byte) (values []byte) {
	return f.Unwrap(f.StaticCall(world.Of(f), sigEntity.Encode(schema.NameID(model), keys)))
}

func getField(f *frame, model string, keys []byte, field int) (value []byte) {
	return f.Unwrap(f.StaticCall(world.Of(f), sigField.Encode(schema.NameID(model), keys, field)))
}

func set(f *frame, model string, keys, values []byte) {
	f.Call(world.Of(f), sigSetEntity.Encode(schema.NameID(model), keys, values))
}

func setRoomField(f *frame, room uint64, field int, value uint64) {
	f.Call(world.Of(f), sigSetField.Encode(schema.NameID("Room"), encode(room), field, encode(value)))
}
