package system_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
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
