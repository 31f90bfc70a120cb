package native_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/example/native"
	"github.com/tatami/tatami/world/client"
)

func TestMove(t *testing.T) {
	w := tatami.SpawnTestWorld(t, native.Actions)
	w.Execute("actions", "spawn")
	w.Execute("actions", "move", native.Right)
	if got := tatami.Get(w, native.Position{Player: w.Player()}); got.Vec != (native.Vec2{X: 11, Y: 10}) {
		t.Errorf("the player is at %v", got.Vec)
	}
	if got := tatami.Get(w, native.Moves{Player: w.Player()}); got.Remaining != 9 || got.LastDirection != native.Right {
		t.Errorf("the player has %+v", got)
	}
}

func TestItPlaysAsTheSolidityDoes(t *testing.T) {
	inSolidity := tatami.SpawnTestWorld(t)
	err := inSolidity.World().Install(t.Context(), example.Models(), []client.SystemSpec{
		{Name: "actions", Code: example.Actions.Code(), ABI: example.Actions.ABIJSON(), Writes: []string{"Position", "Moves"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	play := func(w *tatami.TestWorld) (story []string) {
		note := func(err error) {
			story = append(story, fmt.Sprint(err, tatami.Get(w, native.Position{Player: w.Player()}), tatami.Get(w, native.Moves{Player: w.Player()})))
		}
		note(w.Try("actions", "move", native.Up))
		note(w.Try("actions", "spawn"))
		for turn := range 11 {
			note(w.Try("actions", "move", native.Direction(turn%5)))
		}
		w.Set(native.Position{Player: w.Player()}, native.Moves{Player: w.Player(), Remaining: 1})
		note(w.Try("actions", "move", native.Left))
		for _, log := range w.Execute("actions", "move", native.Down).Logs {
			story = append(story, fmt.Sprintf("%x %x", log.Topics, log.Data))
		}
		return story
	}
	if got, want := play(tatami.SpawnTestWorld(t, native.Actions)), play(inSolidity); !reflect.DeepEqual(got, want) {
		t.Errorf("in Go:\n%q\nin Solidity:\n%q", got, want)
	}
}
