// Package rooms holds ERC-7566 rooms in Go: a system whose state is models of its world.
//
// It is the twin of Rooms.sol, and package world says what that demands. The class keeps no state of its own,
// so any number of nodes may share it.
package rooms

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// Class returns the class of the Rooms system. IERC7566.sol and IRooms.sol document its functions.
func Class() *executor.Class { return class() }

var class = sync.OnceValue(func() *executor.Class {
	return executor.NewTwin("Rooms", solidity.Rooms.Code(),
		executor.Func("createRoom()", createRoom),
		executor.Func("createRoomWithRules(address)", createRoomWithRules),
		executor.Func("joinRoom(uint256)", joinRoom),
		executor.Func("sendMessage(uint256,uint256[],bytes,uint8[])", sendMessage),
		executor.Func("getRoomCount()", getRoomCount),
		executor.Func("getRoomIds(address)", getRoomIDs),
		executor.Func("getRules(uint256)", getRules),
		executor.Func("getMemberCount(uint256)", getMemberCount),
		executor.Func("getMemberId(uint256,address)", getMemberID),
		executor.Func("hasMember(uint256,address)", hasMember),
		executor.Func("getMember(uint256,uint256)", getMember),
		executor.Func("getMessageIds(uint256,uint256)", getMessageIDs),
		executor.Func("getMessage(uint256,uint256)", getMessage),
	)
})

type (
	frame = executor.Frame
	args  = executor.Args
)

func word(value any) common.Hash  { return executor.Word(value) }
func encode(values ...any) []byte { return executor.Encode(values...) }

type roomState struct {
	id, members, messages uint64
	rules                 common.Address
}

type seat struct {
	joined       bool
	member, sent uint64
	lastActive   common.Hash
}

const (
	maxType = 198
	// The fields that are written alone.
	roomMembers    = 1
	roomMessages   = 2
	memberReceived = 1
)

// slotInHook holds 1 while a hook runs.
var slotInHook = executor.SlotAt(0)

func createRoom(f *frame, _ args) []byte {
	requireIdle(f)
	return create(f, common.Address{})
}

func createRoomWithRules(f *frame, in args) []byte {
	rules := in.Address(0)
	requireIdle(f)
	if f.WordAt(f.StaticCall(world.Of(f), sigSystemClass.Encode(rules)), 0) == word(0) {
		f.Revert(errInvalidRules.Encode(rules))
	}
	return create(f, rules)
}

func joinRoom(f *frame, in args) []byte {
	requireIdle(f)
	room, player := loadRoom(f, in.Uint(0)), f.Caller()
	if loadSeat(f, room.id, player).joined {
		f.Revert(errAlreadyMember.Encode(room.id, player))
	}

	member := room.members
	setField(f, "Room", encode(room.id), roomMembers, member+1)
	set(f, "RoomMember", encode(room.id, member), encode(player, 0))
	set(f, "RoomSeat", encode(room.id, player), encode(true, member, 0, f.Timestamp()))
	position := count(f, get(f, "RoomPlayer", encode(player)), 0)
	set(f, "RoomPlayer", encode(player), encode(position+1))
	set(f, "RoomJoined", encode(player, position), encode(room.id))
	f.Log(encode(member), eventMemberJoined, word(room.id), word(player))
	hook(f, room.rules, sigOnJoin.Encode(room.id, member, player))
	return encode(member)
}

func sendMessage(f *frame, in args) []byte {
	requireIdle(f)
	room, message := loadRoom(f, in.Uint(0)), in.Bytes(2)
	from := takenSeat(f, room.id, f.Caller())
	types := checked(f, in, 3, maxType+1, func(code common.Hash) []byte { return errInvalidType.Encode(code) })
	to := checked(f, in, 1, room.members, func(member common.Hash) []byte { return errMemberNotFound.Encode(room.id, member) })

	id := room.messages
	setField(f, "Room", encode(room.id), roomMessages, id+1)
	set(f, "RoomMessage", encode(room.id, id), encode(message, types, from.member, to))
	set(f, "RoomSeat", encode(room.id, f.Caller()), encode(true, from.member, from.sent+1, f.Timestamp()))
	delivered := make(map[common.Hash]bool)
	for _, member := range to {
		if !delivered[member] {
			deliver(f, room.id, member, id)
		}
		delivered[member] = true
	}
	f.Log(encode(id, to, message, types), eventMessageSent, word(room.id), word(from.member))
	hook(f, room.rules, sigOnMessage.Encode(room.id, id, from.member))
	return encode(id)
}

// checked returns an array argument, all of whose elements must be below a bound.
func checked(f *frame, in args, argument int, bound uint64, refusal func(common.Hash) []byte) (values []common.Hash) {
	elements, n := in.Array(argument)
	for i := range n {
		f.UseGas(1)
		if !elements.Uint(i).LtUint64(bound) {
			f.Revert(refusal(elements.Word(i)))
		}
		values = append(values, elements.Word(i))
	}
	return values
}

func getRoomCount(f *frame, _ args) []byte { return encode(roomCount(f)) }

func getRoomIDs(f *frame, in args) []byte {
	player := in.Address(0)
	var rooms []common.Hash
	for i := range count(f, get(f, "RoomPlayer", encode(player)), 0) {
		rooms = append(rooms, word(count(f, get(f, "RoomJoined", encode(player, i)), 0)))
	}
	return encode(rooms)
}

func getRules(f *frame, in args) []byte { return encode(loadRoom(f, in.Uint(0)).rules) }

func getMemberCount(f *frame, in args) []byte { return encode(loadRoom(f, in.Uint(0)).members) }

func getMemberID(f *frame, in args) []byte {
	return encode(takenSeat(f, loadRoom(f, in.Uint(0)).id, in.Address(1)).member)
}

func hasMember(f *frame, in args) []byte {
	return encode(loadSeat(f, loadRoom(f, in.Uint(0)).id, in.Address(1)).joined)
}

func getMember(f *frame, in args) []byte {
	room := in.Uint(0)
	player := common.BytesToAddress(f.WordAt(loadMember(f, room, in.Uint(1)), 0).Bytes())
	return encode(player, loadSeat(f, room.Uint64(), player).lastActive)
}

func getMessageIDs(f *frame, in args) []byte {
	room, member := in.Uint(0), in.Uint(1)
	var ids []common.Hash
	for i := range count(f, loadMember(f, room, member), memberReceived) {
		ids = append(ids, word(count(f, get(f, "RoomInbox", encode(room, member, i)), 1)))
	}
	return encode(ids)
}

func getMessage(f *frame, in args) []byte {
	room, id := in.Uint(0), in.Uint(1)
	if !id.LtUint64(loadRoom(f, room).messages) {
		f.Revert(errMessageNotFound.Encode(room, id))
	}
	return get(f, "RoomMessage", encode(room, id)) // the record's fields are this function's results
}

func roomCount(f *frame) uint64 { return count(f, get(f, "RoomCounter", encode(0)), 0) }

func create(f *frame, rules common.Address) []byte {
	room := roomCount(f)
	set(f, "RoomCounter", encode(0), encode(room+1))
	set(f, "Room", encode(room), encode(true, 0, 0, rules, f.Caller()))
	f.Log(encode(rules), eventRoomCreated, word(room), word(f.Caller()))
	hook(f, rules, sigOnCreate.Encode(room, f.Caller()))
	return encode(room)
}

func deliver(f *frame, room uint64, member common.Hash, id uint64) {
	keys := encode(room, member)
	position := count(f, get(f, "RoomMember", keys), memberReceived)
	setField(f, "RoomMember", keys, memberReceived, position+1)
	set(f, "RoomInbox", encode(room, member, position), encode(true, id))
}

func hook(f *frame, rules common.Address, input []byte) {
	if rules == (common.Address{}) {
		return
	}
	f.Store(slotInHook, word(1))
	f.Call(rules, input)
	f.Store(slotInHook, word(0))
}

func requireIdle(f *frame) {
	if f.Load(slotInHook) != word(0) {
		f.Revert(errReentrantCall.Encode())
	}
}

func loadRoom(f *frame, room *uint256.Int) roomState {
	if room.GtUint64(math.MaxUint32) {
		f.Revert(errRoomNotFound.Encode(room))
	}
	values := get(f, "Room", encode(room))
	if f.WordAt(values, 0) == word(0) {
		f.Revert(errRoomNotFound.Encode(room))
	}
	return roomState{
		id:       room.Uint64(),
		members:  count(f, values, roomMembers),
		messages: count(f, values, roomMessages),
		rules:    common.BytesToAddress(f.WordAt(values, 3).Bytes()),
	}
}

func loadMember(f *frame, room, member *uint256.Int) (values []byte) {
	if !member.LtUint64(loadRoom(f, room).members) {
		f.Revert(errMemberNotFound.Encode(room, member))
	}
	return get(f, "RoomMember", encode(room, member))
}

func loadSeat(f *frame, room uint64, player common.Address) seat {
	values := get(f, "RoomSeat", encode(room, player))
	return seat{f.WordAt(values, 0) != word(0), count(f, values, 1), count(f, values, 2), f.WordAt(values, 3)}
}

func takenSeat(f *frame, room uint64, player common.Address) seat {
	s := loadSeat(f, room, player)
	if !s.joined {
		f.Revert(errNotMember.Encode(room, player))
	}
	return s
}

// count reads a field that is a uint32, as every id and count is.
func count(f *frame, values []byte, field int) uint64 {
	return uint64(binary.BigEndian.Uint32(f.WordAt(values, field).Bytes()[28:]))
}

func get(f *frame, model string, keys []byte) (values []byte) {
	return f.Unwrap(f.StaticCall(world.Of(f), sigEntity.Encode(schema.NameID(model), keys)))
}

func set(f *frame, model string, keys, values []byte) {
	f.Call(world.Of(f), sigSetEntity.Encode(schema.NameID(model), keys, values))
}

func setField(f *frame, model string, keys []byte, field int, value uint64) {
	f.Call(world.Of(f), sigSetField.Encode(schema.NameID(model), keys, field, encode(value)))
}
