package world_test

import (
	"slices"

	"github.com/ethereum/go-ethereum/common"
)

// playedRoom is what the random player remembers of a room.
type playedRoom struct {
	creator  common.Address
	members  []common.Address
	present  []common.Address // as far as it knows
	messages int
}

// deployRules gives the episode rules of each kind: with the plain hooks, with all of them, and of version 1.
func (y *player) deployRules() {
	for _, rules := range []struct {
		address *common.Address
		code    []byte
	}{{&y.umpire, umpireCode}, {&y.oldReferee, oldRefereeCode()}} {
		class := y.pair.place(rules.code)
		*rules.address = common.BytesToAddress(y.exactly(message{from: owner, to: theWorld, input: data("deployContract(bytes32,address)", class, class)}).output)
	}
}

func (y *player) useRooms() {
	if len(y.rooms) == 0 || y.oneIn(14) {
		y.createRoom()
		return
	}
	i := len(y.rooms) - 1 - y.IntN(min(len(y.rooms), pick(y.dice, 2, 3, 99)))
	room, played, who := pick(y.dice, word(i), word(i), word(i), y.number(len(y.rooms))), &y.rooms[i], y.person()
	member := who
	if len(played.present) > 0 && !y.oneIn(8) {
		member = pick(y.dice, played.present...)
	}
	move := y.IntN(24)
	if len(played.present) == 0 && y.oneIn(2) {
		move = 0
	}
	switch move {
	case 0, 1, 2:
		if y.sendCarrying(who, "joinRoom(uint256)", joinRoomWith, room).ok && room == word(i) {
			played.present = append(played.present, who)
			if !slices.Contains(played.members, who) {
				played.members = append(played.members, who)
			}
		}
	case 3, 4, 5, 6, 7, 8, 9:
		if y.sendMessage(member, room, len(played.members)).ok && room == word(i) {
			played.messages++
		}
	case 10, 11:
		y.leaveRoom(member, room)
		played.present = slices.DeleteFunc(played.present, func(other common.Address) bool { return other == member })
	case 12:
		y.actAsRules(data(removeMember, room, y.number(len(played.members))))
	case 13:
		if y.oneIn(3) {
			y.actAsRules(data(closeRoom, room))
		} else {
			y.send(pick(y.dice, played.creator, played.creator, y.anyone()), rooms, closeRoom, room)
		}
	case 14, 15:
		y.instructRules(room)
	default:
		y.readRoom(room, *played, member)
	}
}

func (y *player) createRoom() {
	var r result
	creator := y.person()
	if y.oneIn(4) {
		r = y.send(creator, rooms, "createRoom()")
	} else {
		r = y.send(creator, rooms, "createRoomWithRules(address)", pick(y.dice, y.umpire, y.umpire, y.umpire, y.umpire, y.referee, y.oldReferee, y.system(), alice))
	}
	if r.ok {
		y.rooms = append(y.rooms, playedRoom{creator: creator})
	}
}

// sendCarrying calls a plain function, or the one that also takes data and ether.
func (y *player) sendCarrying(from common.Address, plain, with string, args ...any) result {
	switch y.IntN(6) {
	case 0:
		return y.send(from, rooms, with, append(args, y.blob())...)
	case 1:
		return y.exactly(message{from: from, to: rooms, input: data(with, append(args, pick(y.dice, nil, y.blob()))...), value: y.Uint64N(3)})
	}
	return y.send(from, rooms, plain, args...)
}

func (y *player) sendMessage(from common.Address, room common.Hash, members int) result {
	to, types := make([]common.Hash, y.IntN(4)), make([]common.Hash, pick(y.dice, 0, 1, 1, 2, 3))
	for j := range to {
		to[j] = y.number(members)
	}
	for j := range types {
		types[j] = pick(y.dice, y.number(199), word(197+y.IntN(3)))
	}
	if y.oneIn(40) { // about as many as the Go will check
		types = make([]common.Hash, 256+y.IntN(2))
	}
	return y.sendCarrying(from, sendMessage, sendMessageWith, room, to, y.blob(), types)
}

func (y *player) leaveRoom(member common.Address, room common.Hash) {
	if y.oneIn(2) {
		y.send(member, rooms, leaveRoom, room)
		return
	}
	y.exactly(message{from: owner, to: y.umpire, input: data(configure, 0, pick(y.dice, refusing, failing, failing, burning), false)})
	y.exactly(message{from: member, to: rooms, input: data(leaveRoom, room), gas: pick[uint64](y.dice, 0, 1_000_000)})
	y.send(member, rooms, pick(y.dice, leaveRoom, "joinRoom(uint256)", "joinRoom(uint256)"), room)
	y.exactly(message{from: owner, to: y.umpire, input: data(configure, 0, calm, y.oneIn(2))})
}

func (y *player) actAsRules(input []byte) {
	if y.oneIn(5) {
		y.exactly(message{from: y.anyone(), to: rooms, input: input})
	} else {
		y.exactly(message{from: y.umpire, to: rooms, input: input})
	}
}

func (y *player) instructRules(room common.Hash) {
	to, input := theWorld, data("uuid()")
	if y.oneIn(3) {
		to, input = rooms, pick(y.dice,
			data("createRoom()"), data("createRoomWithRules(address)", y.referee), data("joinRoom(uint256)", room), data(sendMessage, room, "", "", ""),
			data(leaveRoom, room), data(closeRoom, room), data(removeMember, room, y.IntN(2)))
	}
	switch y.IntN(5) {
	case 0:
		y.exactly(message{from: owner, to: pick(y.dice, y.referee, y.oldReferee), input: data("instruct(address,bytes)", to, input)})
	case 1:
		y.exactly(message{from: owner, to: y.umpire, input: data(configure, pick(y.dice, 0, 0, 1), calm, y.oneIn(2))})
	default:
		y.exactly(message{from: owner, to: y.umpire, input: data(instructHook, name(pick(y.dice, "join", "message", "leave", "close")), to, input)})
	}
}

func (y *player) readRoom(room common.Hash, played playedRoom, who common.Address) {
	member := y.number(len(played.members))
	read := func(signature string, args ...any) { y.send(stranger, rooms, signature, args...) }
	switch y.IntN(14) {
	case 0, 1:
		read(pick(y.dice, "getRules", "getMemberCount", "getRoom")+"(uint256)", room)
	case 2, 3:
		read(pick(y.dice, "getMemberId", "hasMember")+"(uint256,address)", room, who)
	case 4, 5:
		read(pick(y.dice, "getMember", "getMessageIds")+"(uint256,uint256)", room, member)
	case 6:
		read("getMessage(uint256,uint256)", room, y.number(played.messages))
	case 7:
		read("getRoomIds(address)", who)
	case 8:
		read("getRoomCount()")
	case 9:
		read("getOpenRooms(uint256,uint256)", y.number(len(y.rooms)), y.number(5))
	case 10:
		read("getMembers(uint256,uint256,uint256)", room, member, y.number(4))
	case 11:
		read("getRoomIdsPage(address,uint256,uint256)", who, y.number(3), y.number(4))
	default:
		read("getMessageIdsPage(uint256,uint256,uint256,uint256)", room, member, y.number(played.messages), y.number(5))
	}
}
