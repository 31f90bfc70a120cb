package system

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

// Rules makes a system the rules of any room that is created with its address. Each hook runs after the room has
// changed, and refuses the whole action by returning an error. A nil hook accepts. Only the Rooms of the system's
// own world can call the hooks, so the context's Caller is Rooms, and the player is an argument.
type Rules struct {
	OnCreate  func(c *Context, room uint32, creator common.Address) error
	OnJoin    func(c *Context, room, member uint32, player common.Address) error
	OnMessage func(c *Context, message Message) error
}

// NotRooms is the error that rules give to any other caller than their world's Rooms.
type NotRooms struct{ Caller, Rules common.Address }

func (e NotRooms) Error() string {
	return fmt.Sprintf("%s called the rules %s, which only their world's Rooms may", e.Caller, e.Rules)
}

func (r Rules) addTo(s *System) error {
	onCreate := func(c *Context, room uint256.Int, creator common.Address) error {
		if c.requireRooms(); r.OnCreate == nil {
			return nil
		}
		return r.OnCreate(c, roomID(room), creator)
	}
	onJoin := func(c *Context, room, member uint256.Int, player common.Address) error {
		if c.requireRooms(); r.OnJoin == nil {
			return nil
		}
		return r.OnJoin(c, roomID(room), roomID(member), player)
	}
	onMessage := func(c *Context, room, id, _ uint256.Int) error {
		if c.requireRooms(); r.OnMessage == nil {
			return nil
		}
		return r.OnMessage(c, c.Message(roomID(room), roomID(id)))
	}
	return errors.Join(
		Func("onCreate", onCreate, "room", "creator").addTo(s),
		Func("onJoin", onJoin, "room", "member", "player").addTo(s),
		Func("onMessage", onMessage, "room", "id", "from").addTo(s),
		Errors(NotRooms{}).addTo(s),
	)
}

// roomID narrows the id of a room, member or message, which Rooms stores in 32 bits.
func roomID(id uint256.Int) uint32 { return uint32(id.Uint64()) }

func (c *Context) requireRooms() {
	if c.Caller() != c.findSystem(rooms.Name) {
		c.Check(NotRooms{c.Caller(), c.Self()})
	}
}

var (
	sigGetMessage     = executor.Sig("getMessage(uint256,uint256)")
	sigGetMember      = executor.Sig("getMember(uint256,uint256)")
	sigGetMemberCount = executor.Sig("getMemberCount(uint256)")
)

// Member is a player's place in a room.
type Member struct {
	Player common.Address
	// LastActive is the time at which the member joined or last sent a message.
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

// Member returns a member of a room, and reverts if there is none.
func (c *Context) Member(room, member uint32) Member {
	reply := c.readRooms(sigGetMember.Encode(room, member))
	return Member{common.BytesToAddress(c.WordAt(reply, 0).Bytes()), c.WordAt(reply, 1).Big().Uint64()}
}

// MemberCount returns the number of members that a room has, and reverts if there is no such room.
func (c *Context) MemberCount(room uint32) uint32 {
	return uint32(c.WordAt(c.readRooms(sigGetMemberCount.Encode(room)), 0).Big().Uint64())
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
