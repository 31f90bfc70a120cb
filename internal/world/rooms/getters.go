package rooms

import (
	"math"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"
)

// all is a limit that no list reaches, and a start that is past the end of any: ids have 32 bits.
const all = math.MaxUint32 + 1

// bound reads an argument that is an offset, a start or a limit.
func bound(in args, argument int) uint64 {
	if n := in.Uint(argument); n.LtUint64(all) {
		return n.Uint64()
	}
	return all
}

// encodePage encodes an array of structs that are each encoded already, and then a number.
func encodePage(items [][]byte, number uint64) []byte {
	return append(encode(64, number, len(items)), slices.Concat(items...)...)
}

func getRoomCount(f *frame, _ args) []byte { return encode(roomCount(f)) }

func getRoom(f *frame, in args) []byte { return roomInfo(f, in.Uint(0)) }

func getOpenRooms(f *frame, in args) []byte {
	total, limit := roomCount(f), bound(in, 1)
	var rooms [][]byte
	next := nextOpenRoom(f, bound(in, 0))
	for ; next < total && uint64(len(rooms)) < limit; next = nextOpenRoom(f, next+1) {
		rooms = append(rooms, roomInfo(f, uint256.NewInt(next)))
	}
	if next >= total {
		next = 0
	}
	return encodePage(rooms, next)
}

func getRoomIDs(f *frame, in args) []byte {
	rooms, _ := roomIDs(f, in.Address(0), 0, all)
	return encode(rooms)
}

func getRoomIDsPage(f *frame, in args) []byte {
	return encode(roomIDs(f, in.Address(0), bound(in, 1), bound(in, 2)))
}

func roomIDs(f *frame, player common.Address, offset, limit uint64) (rooms []common.Hash, total uint64) {
	total = joinedCount(f, player)
	for i := offset; i < min(total, offset+limit); i++ {
		rooms = append(rooms, word(count(f, get(f, "RoomJoined", encode(player, i)), 0)))
	}
	return rooms, total
}

func getRules(f *frame, in args) []byte { return encode(loadRoom(f, in.Uint(0)).rules) }

func getMemberCount(f *frame, in args) []byte { return encode(loadRoom(f, in.Uint(0)).members) }

func getMemberID(f *frame, in args) []byte {
	room, player := loadRoom(f, in.Uint(0)), in.Address(1)
	s := loadSeat(f, room.id, player)
	if !s.joined && s.departure == none {
		f.Revert(errNotMember.Encode(room.id, player))
	}
	return encode(s.member)
}

func hasMember(f *frame, in args) []byte {
	return encode(loadSeat(f, loadRoom(f, in.Uint(0)).id, in.Address(1)).joined)
}

func getMember(f *frame, in args) []byte {
	player, s := memberInfo(f, loadRoom(f, in.Uint(0)), in.Uint(1))
	return encode(player, s.lastActive)
}

func getMembers(f *frame, in args) []byte {
	room, offset, limit := loadRoom(f, in.Uint(0)), bound(in, 1), bound(in, 2)
	var members [][]byte
	for i := offset; i < min(room.members, offset+limit); i++ {
		player, s := memberInfo(f, room, uint256.NewInt(i))
		members = append(members, encode(player, s.joined, s.lastActive))
	}
	return encodePage(members, room.members)
}

func getMessageIDs(f *frame, in args) []byte {
	ids, _ := messageIDs(f, in, 0, all)
	return encode(ids)
}

func getMessageIDsPage(f *frame, in args) []byte {
	return encode(messageIDs(f, in, bound(in, 2), bound(in, 3)))
}

// messageIDs takes the room and the member from the first two arguments.
func messageIDs(f *frame, in args, start, limit uint64) (ids []common.Hash, next uint64) {
	room := loadRoom(f, in.Uint(0))
	next = max(start, count(f, loadMember(f, room, in.Uint(1)), memberFirstMessage))
	for end := min(room.messages, next+limit); next < end; next++ {
		if isSentTo(f, room.id, next, in.Word(1)) {
			ids = append(ids, word(next))
		}
	}
	if next >= room.messages {
		next = 0
	}
	return ids, next
}

func getMessage(f *frame, in args) []byte {
	room, id := in.Uint(0), in.Uint(1)
	if !id.LtUint64(loadRoom(f, room).messages) {
		f.Revert(errMessageNotFound.Encode(room, id))
	}
	return get(f, "RoomMessage", encode(room, id)) // the record's fields are this function's results
}

func roomInfo(f *frame, id *uint256.Int) []byte {
	room := loadRoom(f, id)
	return encode(id, room.rules, room.creator, room.members, room.present(), room.messages, room.closed)
}

func memberInfo(f *frame, room roomState, member *uint256.Int) (common.Address, seat) {
	player := address(f, loadMember(f, room, member), 0)
	return player, loadSeat(f, room.id, player)
}

// nextOpenRoom returns the first id from room on that is not that of a closed room.
func nextOpenRoom(f *frame, room uint64) uint64 {
	for _, bits := closedRooms(f, room); bits.Bit(int(room%256)) != 0; {
		if room++; room%256 == 0 {
			_, bits = closedRooms(f, room)
		}
	}
	return room
}

func isSentTo(f *frame, room, id uint64, member common.Hash) bool {
	to := getField(f, "RoomMessage", encode(room, id), messageTo)
	for i := 2; i < len(to)/32; i++ { // the array's offset and length come first
		if args(to).Word(i) == member {
			return true
		}
	}
	return false
}
