package system_test

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

type Mood uint8

func (Mood) Variants() []string { return []string{"Calm", "Angry"} }

type Point struct{ X, Y int16 }

type Hero struct {
	_      struct{} `tatami:",indexed"`
	ID     uint32   `tatami:"id,key"`
	Name   string
	At     Point
	Mood   Mood
	Gold   uint256.Int
	Debt   *big.Int
	Level  uint32 `tatami:",uint24"`
	Owner  common.Address
	Seal   [4]byte
	Notes  []byte
	Scores []uint16
	Alive  bool
	Cache  string `tatami:"-"`
}

type Secret struct {
	ID    uint32 `tatami:"id,key"`
	Value uint8
}

type TooPoor struct{ Has, Needs uint64 }

func (e TooPoor) Error() string { return fmt.Sprintf("has %d, needs %d", e.Has, e.Needs) }

var heroes = system.MustNew("heroes",
	system.Writes(Hero{}),
	system.Reads(Secret{}),
	system.Errors(TooPoor{}),
	system.Func("clone", func(c *system.Context, from, to uint32) {
		hero := system.Get(c, Hero{ID: from})
		hero.ID = to
		system.Set(c, hero)
	}, "from", "to"),
	system.Func("remove", func(c *system.Context, id uint32) { system.Delete(c, Hero{ID: id}) }, "id"),
	system.Func("step", func(c *system.Context, id uint32) {
		hero := Hero{ID: id}
		system.SetField(c, &hero, &hero.At.X, system.GetField(c, &hero, &hero.At.X)+1)
	}, "id"),
	system.Func("buy", func(c *system.Context, id uint32, price uint64) error {
		hero := system.Get(c, Hero{ID: id})
		hero.Name = "buyer"
		system.Set(c, hero)
		return fmt.Errorf("buying: %w", TooPoor{hero.Gold.Uint64(), price})
	}, "id", "price"),
	system.Func("steal", func(c *system.Context) { system.Set(c, Secret{1, 1}) }),
	system.Func("crash", func(c *system.Context) {
		system.Set(c, Hero{ID: 9, Name: "ghost"})
		panic("boom")
	}),
	system.Func("recurse", func(c *system.Context) {
		system.Set(c, Hero{ID: 9, Name: "ghost"})
		c.Call(c.Self(), executor.Sig("plunge()").Encode())
	}),
	system.Func("plunge", func(c *system.Context) { c.Call(c.Self(), c.Input()) }),
	system.View("sneak", func(c *system.Context) { system.Set(c, Hero{ID: 9}) }),
	system.View("names", func(c *system.Context, offset uint64) (names []string, total uint64) {
		page, total := system.Page[Hero](c, offset, 2)
		for _, hero := range page {
			names = append(names, hero.Name)
		}
		return names, total
	}, "offset"),
)

func reason(t *testing.T, err error) string {
	t.Helper()
	revert, ok := errors.AsType[*client.RevertError](err)
	if !ok {
		t.Fatalf("want a revert, got %v", err)
	}
	return revert.Reason
}

func TestEveryTypeSurvivesTheWorld(t *testing.T) {
	t.Parallel()
	for _, engine := range []executor.Engine{executor.Native, executor.EVM} {
		w := tatami.ForTest(t, tatami.Config{Engine: engine, Systems: []*system.System{heroes}}).TestWorld(t)
		want := Hero{
			ID: 6, Name: "Aï\x00", At: Point{-3, 4}, Mood: 1, Gold: *new(uint256.Int).SetAllOne(), Debt: big.NewInt(-5), Level: 1<<24 - 1,
			Owner: w.Player(), Seal: [4]byte{1, 2, 3, 4}, Notes: []byte{0xff}, Scores: []uint16{1, 65535}, Alive: true,
		}
		w.Set(want)
		w.As(1).Execute("heroes", "clone", 6, 7)
		w.Execute("heroes", "step", 7)
		if want.ID, want.At.X = 7, -2; !reflect.DeepEqual(tatami.Get(w, Hero{ID: 7}), want) {
			t.Errorf("engine %s: got %+v, want %+v", engine, tatami.Get(w, Hero{ID: 7}), want)
		}
		w.Execute("heroes", "remove", 7)
		if got := tatami.Get(w, Hero{ID: 7}); got.Name != "" || got.Alive {
			t.Errorf("engine %s: deleted, it reads %+v", engine, got)
		}
	}
}

func TestPages(t *testing.T) {
	t.Parallel()
	w := tatami.SpawnTestWorld(t, heroes)
	w.Set(Hero{ID: 1, Name: "a"}, Hero{ID: 2, Name: "b"}, &Hero{ID: 3, Name: "c"})
	var names []string
	var total uint64
	w.Call("heroes", "names", 1).Into(&names, &total)
	if total != 3 || strings.Join(names, "") != "bc" {
		t.Errorf("got %q of %d", names, total)
	}
}

func TestRefusalsLeaveNoTrace(t *testing.T) {
	t.Parallel()
	var panics atomic.Int32
	w := tatami.ForTest(t, tatami.Config{
		Systems: []*system.System{heroes},
		Chain: node.Config{OnError: func(err error) {
			if strings.Contains(err.Error(), "boom") {
				panics.Add(1)
			}
		}},
	}).TestWorld(t)
	for function, want := range map[string]string{"crash": "panic", "recurse": "", "steal": "Unauthorized", "sneak": "is a view"} {
		if got := reason(t, w.Try("heroes", function)); !strings.Contains(got, want) {
			t.Errorf("%s: the reason is %q, want %q", function, got, want)
		}
		// With its gas given, the transaction is mined although it fails.
		to := w.System("heroes")
		tx, err := w.Send(t.Context(), node.Request{From: w.Player(), To: &to, Data: executor.Sig(function + "()").Encode(), Gas: new(uint64(25_000_000))})
		if err != nil {
			t.Fatal(err)
		}
		if receipt, err := w.Client().TransactionReceipt(t.Context(), tx); err != nil || receipt.Status != 0 || len(receipt.Logs) > 0 {
			t.Errorf("%s: receipt %+v, %v", function, receipt, err)
		}
	}
	if hero, secret := tatami.Get(w, Hero{ID: 9}), tatami.Get(w, Secret{ID: 1}); hero.Name != "" || secret.Value != 0 {
		t.Errorf("left behind %+v and %+v", hero, secret)
	}
	if panics.Load() == 0 {
		t.Error("the panic was not reported")
	}
	w.Execute("heroes", "step", 1)
}

func TestCustomErrors(t *testing.T) {
	t.Parallel()
	w := tatami.SpawnTestWorld(t, heroes)
	w.Set(Hero{ID: 1, Gold: *uint256.NewInt(3)})
	err := w.Try("heroes", "buy", 1, 10)
	if got, _ := errors.AsType[TooPoor](err); got != (TooPoor{3, 10}) || !client.IsRevert(err, "TooPoor") {
		t.Errorf("got %v", err)
	}
	if name := tatami.Get(w, Hero{ID: 1}).Name; name != "" {
		t.Errorf("the write before the error stayed: %q", name)
	}
}

func TestMistakesInADeclaration(t *testing.T) {
	t.Parallel()
	type keyless struct{ A uint8 }
	type floating struct {
		ID uint8 `tatami:",key"`
		F  float64
	}
	nothing := func(*system.Context) {}
	for want, part := range map[string]system.Part{
		"key":                    system.Writes(keyless{}),
		"float64":                system.Writes(floating{}),
		"not by nil":             system.Events(nil),
		"not a function":         system.Func("f", 3),
		"first parameter":        system.Func("f", func(uint8) {}),
		"one name for each":      system.Func("f", func(*system.Context, uint8) {}),
		"Base answers":           system.Func("world", nothing),
		"view cannot be payable": system.View("f", nothing).Payable(),
	} {
		if _, err := system.New("game", part); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if _, err := system.New("Rooms"); err == nil {
		t.Error("a system took the rooms' name")
	}
}
