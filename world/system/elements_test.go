package system_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/system"
)

type Card struct {
	Name  string
	Power uint32 `tatami:",uint24"`
}

type Table struct {
	_     struct{} `tatami:",singleton"`
	Seats [3]Card
	Zone  Pile
}

type Pile struct {
	Deck []Card
}

type Banned struct {
	ID uint8 `tatami:",key"`
}

func TestArraysAreUsedOneElementAtATime(t *testing.T) {
	t.Parallel()
	w := tatami.SpawnTestWorld(t, system.MustNew("cards", system.Writes(Table{}, Banned{}),
		system.Func("add", func(c *system.Context, power uint32) {
			var table Table
			system.Push(c, &table, &table.Zone.Deck, Card{"card", power})
		}, "power"),
		system.Func("deal", func(c *system.Context, seat uint8) {
			var table Table
			system.SetField(c, &table, &table.Seats[seat], system.Pop(c, &table, &table.Zone.Deck))
		}, "seat"),
		system.Func("swap", func(c *system.Context, seat uint8) {
			var table Table
			last := system.Len(c, &table, &table.Zone.Deck) - 1
			held := system.GetField(c, &table, &table.Seats[seat])
			system.SetField(c, &table, &table.Seats[seat], system.GetElement(c, &table, &table.Zone.Deck, last))
			system.SetElement(c, &table, &table.Zone.Deck, last, held)
		}, "seat"),
		system.Func("ban", func(c *system.Context) {
			c.Require(!system.Has(c, Banned{}), "banned already")
			system.Set(c, Banned{})
		}),
	))
	refused := func(want, function string, args ...any) {
		t.Helper()
		if err := w.Try("cards", function, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", function, err, want)
		}
	}
	refused("EmptyArray", "deal", 0)
	refused("does not fit uint24", "add", 1<<24)
	w.Execute("cards", "add", 1)
	w.Execute("cards", "add", 2)
	w.Execute("cards", "deal", 2)
	w.Execute("cards", "swap", 2)
	want := Table{Seats: [3]Card{2: {"card", 1}}, Zone: Pile{Deck: []Card{{"card", 2}}}}
	if got := tatami.Get(w, Table{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	w.Execute("cards", "ban")
	refused("banned already", "ban")
	if !w.Has(Banned{}) || w.Has(Banned{1}) {
		t.Error("only 0 is banned")
	}
}

func TestASingletonSaysSo(t *testing.T) {
	type Unmarked struct{ Fee uint8 }
	type Keyed struct {
		_  struct{} `tatami:",singleton"`
		ID uint8    `tatami:",key"`
	}
	for want, model := range map[string]any{`tatami:",singleton"`: Unmarked{}, "cannot have the key id": Keyed{}} {
		if _, err := system.New("s", system.Writes(model)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
