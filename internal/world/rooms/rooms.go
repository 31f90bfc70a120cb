// Package rooms holds ERC-7566 rooms in Go: a system whose state is models of its world.
//
// It is the twin of Rooms.sol and the files in its folder rooms, and package world says what that demands. The
// class keeps no state of its own, so any number of nodes may share it.
package rooms

import (
	"sync"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/solidity"
)

// Class returns the class of the Rooms system. IERC7566.sol and IRooms.sol document its functions.
func Class() *executor.Class { return class() }

var class = sync.OnceValue(func() *executor.Class {
	return executor.NewTwin("Rooms", solidity.Rooms.Code(),
		executor.Func("createRoom()", createRoom),
		executor.Func("createRoomWithRules(address)", createRoomWithRules),
		executor.Func("joinRoom(uint256)", joinRoom),
		executor.Func("joinRoomWith(uint256,bytes)", joinRoomWith).Payable(),
		executor.Func("sendMessage(uint256,uint256[],bytes,uint8[])", sendMessage),
		executor.Func("sendMessageWith(uint256,uint256[],bytes,uint8[],bytes)", sendMessageWith).Payable(),
		executor.Func("leaveRoom(uint256)", leaveRoom),
		executor.Func("removeMember(uint256,uint256)", removeMember),
		executor.Func("closeRoom(uint256)", closeRoom),

		executor.Func("getRoomCount()", getRoomCount),
		executor.Func("getRoom(uint256)", getRoom),
		executor.Func("getOpenRooms(uint256,uint256)", getOpenRooms),
		executor.Func("getRoomIds(address)", getRoomIDs),
		executor.Func("getRoomIdsPage(address,uint256,uint256)", getRoomIDsPage),
		executor.Func("getRules(uint256)", getRules),
		executor.Func("getMemberCount(uint256)", getMemberCount),
		executor.Func("getMemberId(uint256,address)", getMemberID),
		executor.Func("hasMember(uint256,address)", hasMember),
		executor.Func("getMember(uint256,uint256)", getMember),
		executor.Func("getMembers(uint256,uint256,uint256)", getMembers),
		executor.Func("getMessageIds(uint256,uint256)", getMessageIDs),
		executor.Func("getMessageIdsPage(uint256,uint256,uint256,uint256)", getMessageIDsPage),
		executor.Func("getMessage(uint256,uint256)", getMessage),
	)
})

type (
	frame = executor.Frame
	args  = executor.Args
)

func word(value any) common.Hash  { return executor.Word(value) }
func encode(values ...any) []byte { return executor.Encode(values...) }

const maxType = 198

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

func joinRoom(f *frame, in args) []byte     { return join(f, in, nil) }
func joinRoomWith(f *frame, in args) []byte { return join(f, in, in.Bytes(1)) }

func join(f *frame, in args, data []byte) []byte {
	requireIdle(f)
	room := openRoom(f, in)
	carrying, account := carries(f, room, data), world.Player(f)
	old := loadSeat(f, room.id, account)
	if old.joined {
		f.Revert(errAlreadyMember.Encode(room.id, account))
	}
	if old.departure == pending {
		f.Revert(errLeavePending.Encode(room.id, account))
	}

	member, again := old.member, old.departure == left
	if again {
		setRoomField(f, room.id, roomDeparted, uint64(room.departed-1))
	} else {
		member = addMember(f, room, account)
	}
	setSeat(f, room.id, account, seat{joined: true, member: member, sent: old.sent, lastActive: word(f.Timestamp())})
	f.Log(encode(member), eventMemberJoined, word(room.id), word(account))
	if carrying || again {
		newHook(f, room, sigOnJoinWith.Encode(room.id, member, account, again, data))
	} else {
		hook(f, room, sigOnJoin.Encode(room.id, member, account))
	}
	return encode(member)
}

func sendMessage(f *frame, in args) []byte     { return send(f, in, nil) }
func sendMessageWith(f *frame, in args) []byte { return send(f, in, in.Bytes(4)) }

func send(f *frame, in args, data []byte) []byte {
	requireIdle(f)
	room, message := openRoom(f, in), in.Bytes(2)
	carrying, account := carries(f, room, data), world.Player(f)
	from := loadSeat(f, room.id, account)
	if !from.joined {
		f.Revert(errNotMember.Encode(room.id, account))
	}
	types := checked(f, in, 3, maxType+1, func(code common.Hash) []byte { return errInvalidType.Encode(code) })
	to := checked(f, in, 1, room.members, func(member common.Hash) []byte { return errMemberNotFound.Encode(room.id, member) })

	id := room.messages
	setRoomField(f, room.id, roomMessages, id+1)
	set(f, "RoomMessage", encode(room.id, id), encode(message, types, from.member, to))
	from.sent, from.lastActive = from.sent+1, word(f.Timestamp())
	setSeat(f, room.id, account, from)
	f.Log(encode(id, to, message, types), eventMessageSent, word(room.id), word(from.member))
	if carrying {
		newHook(f, room, sigOnMessageWith.Encode(room.id, id, from.member, data))
	} else {
		hook(f, room, sigOnMessage.Encode(room.id, id, from.member))
	}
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

func leaveRoom(f *frame, in args) []byte {
	requireIdle(f)
	leave(f, loadRoom(f, in.Uint(0)), world.Player(f), false)
	return nil
}

func removeMember(f *frame, in args) []byte {
	room, member := loadRoom(f, in.Uint(0)), in.Uint(1)
	if !isCalledByRules(f, room) {
		f.Revert(errNotRules.Encode(room.id, f.Caller()))
	}
	leave(f, room, address(f, loadMember(f, room, member), 0), true)
	return nil
}

func closeRoom(f *frame, in args) []byte {
	room, by := loadRoom(f, in.Uint(0)), f.Caller()
	if room.closed {
		if isCalledByRules(f, room) {
			return nil
		}
		f.Revert(errRoomIsClosed.Encode(room.id))
	}
	hooked := hasNewHooks(f, room)
	if !isCalledByRules(f, room) {
		requireIdle(f)
		if by = world.Player(f); by != room.creator {
			f.Revert(errNotCreator.Encode(room.id, by))
		}
		if room.hasRules() && room.present() != 0 && (!hooked || !mayClose(f, room)) {
			f.Revert(errRoomNotEmpty.Encode(room.id))
		}
	}

	setRoomField(f, room.id, roomClosed, 1)
	slot, bits := closedRooms(f, room.id)
	f.Store(slot, common.BigToHash(bits.SetBit(bits, int(room.id%256), 1)))
	f.Log(nil, eventRoomClosed, word(room.id), word(by))
	if hooked {
		hook(f, room, sigOnClose.Encode(room.id, by))
	}
	return nil
}

func create(f *frame, rules common.Address) []byte {
	creator := world.Player(f)
	room := roomState{id: roomCount(f), rules: rules}
	set(f, "RoomCounter", encode(0), encode(room.id+1))
	set(f, "Room", encode(room.id), encode(true, 0, 0, rules, creator, false, 0))
	f.Log(encode(rules), eventRoomCreated, word(room.id), word(creator))
	hook(f, room, sigOnCreate.Encode(room.id, creator))
	return encode(room.id)
}

func addMember(f *frame, room roomState, account common.Address) (member uint64) {
	member = room.members
	setRoomField(f, room.id, roomMembers, member+1)
	set(f, "RoomMember", encode(room.id, member), encode(account, 0, room.messages))
	position := joinedCount(f, account)
	set(f, "RoomPlayer", encode(account), encode(position+1))
	set(f, "RoomJoined", encode(account, position), encode(room.id))
	return member
}

func leave(f *frame, room roomState, account common.Address, removed bool) {
	s := loadSeat(f, room.id, account)
	if s.departure == pending {
		s.departure = left
		setSeat(f, room.id, account, s)
		newHook(f, room, sigOnLeave.Encode(room.id, s.member, account, false))
		return
	}
	if !s.joined {
		f.Revert(errNotMember.Encode(room.id, account))
	}

	hooked := hasNewHooks(f, room)
	s.joined, s.departure = false, left
	setRoomField(f, room.id, roomDeparted, uint64(room.departed)+1)
	setSeat(f, room.id, account, s)
	f.Log(encode(s.member, removed), eventMemberLeft, word(room.id), word(account))
	switch {
	case !hooked:
	case removed:
		hook(f, room, sigOnLeave.Encode(room.id, s.member, account, true))
	case !tryLeaveHook(f, room, s.member, account):
		s.departure = pending
		setSeat(f, room.id, account, s)
	}
}

// openRoom loads the room that is the first argument.
func openRoom(f *frame, in args) roomState {
	room := loadRoom(f, in.Uint(0))
	if room.closed {
		f.Revert(errRoomIsClosed.Encode(room.id))
	}
	return room
}

func isCalledByRules(f *frame, room roomState) bool {
	return room.hasRules() && f.Caller() == room.rules
}
