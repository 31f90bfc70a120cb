package system

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

var (
	sigGetMessage     = executor.Sig("getMessage(uint256,uint256)")
	sigGetMember      = executor.Sig("getMember(uint256,uint256)")
	sigGetMemberCount = executor.Sig("getMemberCount(uint256)")
	sigGetRoom        = executor.Sig("getRoom(uint256)")
	sigHasMember      = executor.Sig("hasMember(uint256,address)")
	sigRemoveMember   = executor.Sig("removeMember(uint256,uint256)")
	sigCloseRoom      = executor.Sig("closeRoom(uint256)")
)

// Room is what Rooms knows of a room itself.
type Room struct {
	Rules, Creator common.Address
	// Members counts the players who have ever joined, and Present those of them who have not left.
	Members, Present, Messages uint32
	Closed                     bool
}

// Member is a player's place in a room.
type Member struct {
	Player common.Address
	// LastActive is the time at which the member last joined or sent a message.
	LastActive uint64
}

// Message is a message in a room.
type Message struct {
	Room, ID uint32
	// From and To are members of the room, and Player is the account of From.
	From   uint32
	To     []uint32
	Player common.Address
	// Data is the ABI encoding of the message's values, and Types are their codes in ERC-7566. The sender chose
	// both, so they need not agree: read them with Decode.
	Data  []byte
	Types []uint8
}

// storedMessage is the reply of getMessage.
type storedMessage struct {
	Data  []byte
	Types []uint8 `tatami:",uint8[]"`
	From  uint32
	To    []uint32
}

var messageReply = sync.OnceValues(func() (*gotype.Struct, error) { return gotype.StructOf(reflect.TypeFor[storedMessage]()) })

// Message returns a message of a room, and reverts if there is none.
func (c *Context) Message(room, id uint32) Message {
	reply, err := messageReply()
	c.Check(err)
	var m storedMessage
	c.Check(reply.Data.Unpack(c.readRooms(sigGetMessage.Encode(room, id)), reflect.ValueOf(&m).Elem()))
	return Message{Room: room, ID: id, From: m.From, To: m.To, Player: c.Member(room, m.From).Player, Data: m.Data, Types: m.Types}
}

// Member returns a member of a room, also one who has left, and reverts if there is none.
func (c *Context) Member(room, member uint32) Member {
	reply := c.readRooms(sigGetMember.Encode(room, member))
	return Member{common.BytesToAddress(c.WordAt(reply, 0).Bytes()), c.WordAt(reply, 1).Big().Uint64()}
}

// MemberCount returns the number of players who have ever joined a room, and reverts if there is no such room.
func (c *Context) MemberCount(room uint32) uint32 {
	return uint32(c.WordAt(c.readRooms(sigGetMemberCount.Encode(room)), 0).Big().Uint64())
}

// Room returns a room, and reverts if there is none.
func (c *Context) Room(room uint32) Room {
	reply := c.readRooms(sigGetRoom.Encode(room))
	address := func(i int) common.Address { return common.BytesToAddress(c.WordAt(reply, i).Bytes()) }
	count := func(i int) uint32 { return uint32(c.WordAt(reply, i).Big().Uint64()) }
	return Room{address(1), address(2), count(3), count(4), count(5), count(6) != 0}
}

// HasMember reports whether a player has joined a room and not left it.
func (c *Context) HasMember(room uint32, player common.Address) bool {
	return c.WordAt(c.readRooms(sigHasMember.Encode(room, player)), 0) != common.Hash{}
}

// RemoveMember takes a member out of a room whose rules this system is. Its OnLeave runs before this returns.
func (c *Context) RemoveMember(room, member uint32) {
	c.writeRooms(sigRemoveMember.Encode(room, member))
}

// CloseRoom closes a room whose rules this system is, unless it is closed. Its OnClose runs before this returns.
func (c *Context) CloseRoom(room uint32) { c.writeRooms(sigCloseRoom.Encode(room)) }

// Pay is Solidity's send: it pays out of the system's balance, gives the receiver too little gas to change anything,
// and reports whether the ether went. A contract may refuse it, so keep what was not paid for its owner to claim.
func (c *Context) Pay(to common.Address, wei *uint256.Int) bool {
	c.requireNotView()
	_, ok := c.Try(executor.Message{Op: vm.CALL, To: to, Value: wei, Gas: 1})
	return ok
}

func (c *Context) writeRooms(input []byte) {
	c.requireNotView()
	c.Call(c.System(rooms.Name), input)
}

func (c *Context) readRooms(input []byte) []byte { return c.StaticCall(c.System(rooms.Name), input) }

// Decode stores the message's values in variables, one for each:
//
//	var row, column uint8
//	err := message.Decode(&row, &column)
//
// Any integer in the message will do for any Go integer that can hold its value, and for an [Enum] that has such a
// variant. A message of another shape is an error.
func (m Message) Decode(pointers ...any) error {
	if len(m.Types) != len(pointers) {
		return fmt.Errorf("the message must have %d values, and has %d", len(pointers), len(m.Types))
	}
	members := make([]abitype.Member, len(m.Types))
	for i, code := range m.Types {
		t, ok := abitype.TypeOfCode(code)
		if !ok {
			return fmt.Errorf("the message has a value of unknown type %d", code)
		}
		members[i].Type = t
	}
	if err := gotype.Unpack(members, m.Data, pointers...); err != nil {
		return fmt.Errorf("bad message: %w", err)
	}
	return nil
}

// EncodeMessage returns the Data and Types of a message that holds these values. An [Enum] is sent as a uint8.
func EncodeMessage(values ...any) (data []byte, types []uint8, err error) {
	members, types := make([]abitype.Member, len(values)), make([]uint8, len(values))
	for i, value := range values {
		if value == nil {
			return nil, nil, fmt.Errorf("value %d of the message is nil", i)
		}
		if members[i].Type, err = gotype.Of(reflect.TypeOf(value), ""); err != nil {
			return nil, nil, fmt.Errorf("value %d of the message: %w", i, err)
		}
		if members[i].Type.Kind == abitype.Enum {
			members[i].Type = abitype.Type{Kind: abitype.Uint, Size: 1}
		}
		var ok bool
		if types[i], ok = members[i].Type.Code(); !ok {
			return nil, nil, fmt.Errorf("value %d of the message is a %T, for which ERC-7566 has no code", i, value)
		}
	}
	data, err = gotype.Pack(members, values...)
	return data, types, err
}
