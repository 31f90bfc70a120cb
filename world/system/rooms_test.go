package system_test

import (
	"errors"
	"math/big"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

type Seat struct {
	Room   uint32 `tatami:",key"`
	Member uint32 `tatami:",key"`
	Player common.Address
	Mood   Mood
	Said   string
}

var table = system.MustNew("table", system.Writes(Seat{}), system.Rules{
	OnJoin: func(c *system.Context, room, member uint32, player common.Address) error {
		c.Require(c.MemberCount(room) <= 2, "the table is full")
		system.Set(c, Seat{Room: room, Member: member, Player: player})
		return nil
	},
	OnMessage: func(c *system.Context, message system.Message) error {
		seat := Seat{Room: message.Room, Member: message.From, Player: message.Player}
		if err := message.Decode(&seat.Mood, &seat.Said); err != nil {
			return err
		}
		system.Set(c, seat)
		return nil
	},
})

func TestRules(t *testing.T) {
	t.Parallel()
	w := tatami.SpawnTestWorld(t, table)
	guest, stranger := w.As(1), w.As(2)
	room := w.CreateRoom("table")
	host, member := w.JoinRoom(room), guest.JoinRoom(room)
	if got := reason(t, stranger.Try("rooms", "joinRoom", room)); got != "the table is full" {
		t.Errorf("a third player heard %q", got)
	}
	if err := guest.SendMessage(room, []uint32{host}, Mood(1), "hello"); err != nil {
		t.Fatal(err)
	}
	for _, values := range [][]any{{uint8(2), "no such mood"}, {"too few"}, {"the wrong", "types"}} {
		if got := reason(t, guest.SendMessage(room, []uint32{host}, values...)); !strings.Contains(got, "message") {
			t.Errorf("%v: the reason is %q", values, got)
		}
	}
	err := stranger.Try("table", "onJoin", room, member, stranger.Player())
	if refused, _ := errors.AsType[system.NotRooms](err); refused.Caller != stranger.Player() {
		t.Errorf("a stranger called the rules, and got %v", err)
	}
	if got, want := tatami.Get(w, Seat{Room: room, Member: member}), (Seat{room, member, guest.Player(), 1, "hello"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAMessageHoldsOnlyTheStandardsTypes(t *testing.T) {
	for _, value := range []any{nil, 1.5, Point{}, []bool{true}} {
		if _, _, err := system.EncodeMessage(value); err == nil {
			t.Errorf("encoded a %T", value)
		}
	}
}

type Stake struct {
	Room   uint32 `tatami:",key"`
	Member uint32 `tatami:",key"`
	Wei    uint256.Int
	Team   []byte
	Again  bool
}

// casino takes 5 wei for a seat and any bet, and gives both back to one who leaves. An empty bet gets its sender
// removed, member 1 may not leave, and the room closes when it is empty.
var casino = system.MustNew("casino", system.Writes(Stake{}), system.Rules{
	OnJoinWith: func(c *system.Context, join system.Join) (*uint256.Int, error) {
		system.Set(c, Stake{join.Room, join.Member, *c.Value(), join.Data, join.Again})
		return uint256.NewInt(5), nil
	},
	OnMessageWith: func(c *system.Context, message system.Message, data []byte) (*uint256.Int, error) {
		stake := system.Get(c, Stake{Room: message.Room, Member: message.From})
		stake.Wei.Add(&stake.Wei, c.Value())
		stake.Team = data
		if system.Set(c, stake); c.Value().IsZero() && len(data) == 0 {
			c.RemoveMember(message.Room, message.From)
		}
		return c.Value(), nil
	},
	OnLeave: func(c *system.Context, leave system.Leave) error {
		if leave.Member == 1 && !leave.Removed {
			return system.LeaveRefused{Reason: "the house needs you"}
		}
		c.Require(!c.HasMember(leave.Room, leave.Player), "still a member")
		stake := system.Get(c, Stake{Room: leave.Room, Member: leave.Member})
		c.Require(c.Pay(leave.Player, &stake.Wei), "the refund failed")
		if c.Room(leave.Room).Present == 0 {
			c.CloseRoom(leave.Room)
		}
		return nil
	},
	OnClose: func(c *system.Context, room uint32, by common.Address) error {
		system.Set(c, Stake{Room: room, Member: 99, Team: by[:]})
		return nil
	},
	MayClose: func(c *system.Context, room uint32) bool { return c.Room(room).Messages == 0 },
})

func TestRulesWithEveryHook(t *testing.T) {
	t.Parallel()
	w := tatami.SpawnTestWorld(t, casino)
	room, guest, seat := w.CreateRoom("casino"), w.As(1), big.NewInt(5)
	holds := func(want int64) {
		t.Helper()
		if got, err := w.Client().BalanceAt(t.Context(), w.System("casino"), nil); err != nil || got.Int64() != want {
			t.Fatalf("the casino holds %v (%v), want %d", got, err, want)
		}
	}
	if wrong, _ := errors.AsType[system.WrongFee](w.Try("rooms", "joinRoom", room)); wrong.Fee.Uint64() != 5 {
		t.Errorf("a join with no fee gave %+v", wrong)
	}
	w.Paying(seat).JoinRoom(room)
	guest.Paying(seat).Execute("rooms", "joinRoomWith", room, []byte("red"))
	if got := tatami.Get(w, Stake{Room: room, Member: 1}); string(got.Team) != "red" || got.Again {
		t.Errorf("the guest joined as %+v", got)
	}
	if err := guest.Paying(big.NewInt(30)).SendMessage(room, nil); err != nil {
		t.Fatal(err)
	}
	holds(40)
	if err := w.Try("rooms", "closeRoom", room); !client.IsRevert(err, "RoomNotEmpty") {
		t.Errorf("closing a game gave %v", err)
	}
	if refused, _ := errors.AsType[system.LeaveRefused](guest.Try("rooms", "leaveRoom", room)); refused.Reason != "the house needs you" {
		t.Errorf("the guest's leaving gave %+v", refused)
	}

	w.LeaveRoom(room)
	holds(35)
	if member := w.Paying(seat).JoinRoom(room); member != 0 || !tatami.Get(w, Stake{Room: room}).Again {
		t.Errorf("the host came back as member %d, or the rules did not know it", member)
	}
	w.LeaveRoom(room)
	if err := guest.SendMessage(room, nil); err != nil {
		t.Fatal(err)
	}
	holds(0)
	if by := tatami.Get(w, Stake{Room: room, Member: 99}).Team; common.BytesToAddress(by) != w.System("casino") {
		t.Errorf("the empty room was closed by %x", by)
	}

	lobby := w.CreateRoom("casino")
	guest.Paying(seat).JoinRoom(lobby)
	w.Execute("rooms", "closeRoom", lobby)
}

func TestPlainHooksTakeNoDataNoEtherAndNobodyTwice(t *testing.T) {
	t.Parallel()
	w := tatami.SpawnTestWorld(t, table)
	room, paying := w.CreateRoom("table"), w.Paying(big.NewInt(1))
	want := func(name string, err error) {
		t.Helper()
		if !client.IsRevert(err, name) {
			t.Errorf("got %v, want %s", err, name)
		}
	}
	want("WrongFee", paying.Try("rooms", "joinRoomWith", room, []byte{}))
	want("UnexpectedData", w.Try("rooms", "joinRoomWith", room, []byte{1}))
	w.JoinRoom(room)
	want("WrongFee", paying.SendMessage(room, nil, Mood(1), "tip"))
	want("UnexpectedData", w.Try("rooms", "sendMessageWith", room, []uint32{}, []byte{}, []uint8{}, []byte{1}))
	want("RoomNotEmpty", w.Try("rooms", "closeRoom", room))
	w.LeaveRoom(room)
	want("CannotRejoin", w.Try("rooms", "joinRoom", room))
	want("NotRooms", w.Try("table", "onLeave", room, 0, w.Player(), false))
	want("NotRooms", w.Try("table", "onClose", room, w.Player()))
}

func TestRulesHaveOneHookForEachAction(t *testing.T) {
	_, err := system.New("both", system.Rules{
		OnMessage:     func(*system.Context, system.Message) error { return nil },
		OnMessageWith: func(*system.Context, system.Message, []byte) (*uint256.Int, error) { return nil, nil },
	})
	if err == nil || !strings.Contains(err.Error(), "not both") {
		t.Errorf("got %v", err)
	}
}
