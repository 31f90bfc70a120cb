package system

import (
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/internal/world/rooms"
)

// Rules makes a system the rules of any room that is created with its address. Each hook runs after the room has
// changed, and refuses the whole action by returning an error. A nil hook accepts. Only the Rooms of the system's
// own world can call the hooks, so the context's Caller is Rooms, and the player is an argument.
type Rules struct {
	OnCreate func(c *Context, room uint32, creator common.Address) error

	// OnJoin runs once for each player of a room: data, ether and a second join are refused.
	OnJoin func(c *Context, room, member uint32, player common.Address) error
	// OnJoinWith takes the place of OnJoin in rules that take data, ether, or members who come back. It gets every
	// join, and returns the ether that the join must bring, exactly: nil for none, or c.Value() for any amount.
	OnJoinWith func(c *Context, join Join) (fee *uint256.Int, err error)

	// OnMessage gets each message. Data for the rules, and ether, are refused.
	OnMessage func(c *Context, message Message) error
	// OnMessageWith takes the place of OnMessage as OnJoinWith does that of OnJoin. Data is for the rules alone.
	OnMessageWith func(c *Context, message Message, data []byte) (fee *uint256.Int, err error)

	// OnLeave hears that a member left, or that these rules removed them. Write it so that it cannot fail: to keep a
	// member in an open room, return [LeaveRefused]. After any other failure the member has left, what the hook did
	// is undone, and it runs again at the member's next leaveRoom or these rules' [Context.RemoveMember].
	OnLeave func(c *Context, leave Leave) error

	// OnClose hears that a room was closed, by its creator or by these rules.
	OnClose func(c *Context, room uint32, by common.Address) error
	// MayClose says whether a room's creator may close it while it has members. If it is nil only these rules can,
	// so that a creator who is losing cannot end the game.
	MayClose func(c *Context, room uint32) bool
}

// Join is a player's joining of a room.
type Join struct {
	Room, Member uint32
	Player       common.Address
	// Again says that the player had left this room. Member is then the old id.
	Again bool
	Data  []byte
}

// Leave is a member's leaving of a room.
type Leave struct {
	Room, Member uint32
	Player       common.Address
	// Removed says that the rules removed the member.
	Removed bool
}

// NotRooms is the error that rules give to any other caller than their world's Rooms.
type NotRooms struct{ Caller, Rules common.Address }

func (e NotRooms) Error() string {
	return fmt.Sprintf("%s called the rules %s, which only their world's Rooms may", e.Caller, e.Rules)
}

// LeaveRefused is the one error with which OnLeave can keep a member in a room.
type LeaveRefused struct{ Reason string }

func (e LeaveRefused) Error() string { return "the rules do not let the member leave: " + e.Reason }

// WrongFee refuses a join or a message that did not bring exactly the ether that the rules ask for.
type WrongFee struct{ Fee, Paid uint256.Int }

func (e WrongFee) Error() string {
	return fmt.Sprintf("the fee is %s wei, and %s were paid", &e.Fee, &e.Paid)
}

// UnexpectedData refuses a join or a message that brought data to rules which take none.
type UnexpectedData struct{}

func (UnexpectedData) Error() string { return "the rules take no data" }

// CannotRejoin refuses a member who has left.
type CannotRejoin struct {
	Room   uint256.Int
	Player common.Address
}

func (e CannotRejoin) Error() string {
	return fmt.Sprintf("%s has left room %s, and cannot join it again", e.Player, &e.Room)
}

// addTo declares what IRules.sol does.
func (r Rules) addTo(s *System) error {
	if r.OnJoin != nil && r.OnJoinWith != nil || r.OnMessage != nil && r.OnMessageWith != nil {
		return errors.New("rules: give OnJoin or OnJoinWith, and OnMessage or OnMessageWith, not both of a pair")
	}
	onJoin := func(c *Context, room, member uint256.Int, player common.Address) error {
		return r.onJoinWith(c, room, member, player, false, nil)
	}
	onMessage := func(c *Context, room, id, from uint256.Int) error { return r.onMessageWith(c, room, id, from, nil) }
	return errors.Join(
		Func("onCreate", r.onCreate, "room", "creator").addTo(s),
		Func("onJoin", onJoin, "room", "member", "player").addTo(s),
		Func("onJoinWith", r.onJoinWith, "room", "member", "player", "again", "data").Payable().addTo(s),
		Func("onMessage", onMessage, "room", "id", "from").addTo(s),
		Func("onMessageWith", r.onMessageWith, "room", "id", "from", "data").Payable().addTo(s),
		Func("onLeave", r.onLeave, "room", "member", "player", "removed").addTo(s),
		Func("onClose", r.onClose, "room", "by").addTo(s),
		View("mayClose", r.mayClose, "room").addTo(s),
		View("rulesVersion", func(*Context) *uint256.Int { return uint256.NewInt(2) }).addTo(s),
		Errors(NotRooms{}, LeaveRefused{}, WrongFee{}, UnexpectedData{}, CannotRejoin{}).addTo(s),
	)
}

func (r Rules) onCreate(c *Context, room uint256.Int, creator common.Address) error {
	if c.requireRooms(); r.OnCreate == nil {
		return nil
	}
	return r.OnCreate(c, roomID(room), creator)
}

func (r Rules) onJoinWith(c *Context, room, member uint256.Int, player common.Address, again bool, data []byte) (err error) {
	var fee *uint256.Int
	switch c.requireRooms(); {
	case r.OnJoinWith != nil:
		fee, err = r.OnJoinWith(c, Join{roomID(room), roomID(member), player, again, data})
	case again:
		err = CannotRejoin{room, player}
	case len(data) > 0:
		err = UnexpectedData{}
	case r.OnJoin != nil:
		err = r.OnJoin(c, roomID(room), roomID(member), player)
	}
	c.Check(err)
	return c.checkFee(fee)
}

func (r Rules) onMessageWith(c *Context, room, id, _ uint256.Int, data []byte) (err error) {
	var fee *uint256.Int
	switch c.requireRooms(); {
	case r.OnMessageWith != nil:
		fee, err = r.OnMessageWith(c, c.Message(roomID(room), roomID(id)), data)
	case len(data) > 0:
		err = UnexpectedData{}
	case r.OnMessage != nil:
		err = r.OnMessage(c, c.Message(roomID(room), roomID(id)))
	}
	c.Check(err)
	return c.checkFee(fee)
}

func (r Rules) onLeave(c *Context, room, member uint256.Int, player common.Address, removed bool) error {
	if c.requireRooms(); r.OnLeave == nil {
		return nil
	}
	return r.OnLeave(c, Leave{roomID(room), roomID(member), player, removed})
}

func (r Rules) onClose(c *Context, room uint256.Int, by common.Address) error {
	if c.requireRooms(); r.OnClose == nil {
		return nil
	}
	return r.OnClose(c, roomID(room), by)
}

func (r Rules) mayClose(c *Context, room uint256.Int) bool {
	return r.MayClose != nil && r.MayClose(c, roomID(room))
}

// roomID narrows the id of a room, member or message, which Rooms stores in 32 bits.
func roomID(id uint256.Int) uint32 { return uint32(id.Uint64()) }

func (c *Context) requireRooms() {
	if c.Caller() != c.findSystem(rooms.Name) {
		c.Check(NotRooms{c.Caller(), c.Self()})
	}
}

func (c *Context) checkFee(fee *uint256.Int) error {
	if fee == nil {
		fee = new(uint256.Int)
	}
	if !fee.Eq(c.Value()) {
		return WrongFee{*fee, *c.Value()}
	}
	return nil
}
