package tatami_test

import (
	"strings"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/example/native"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/system"
)

var game = []*system.System{native.Actions}

func TestSystemsRunUnderEveryMiningMode(t *testing.T) {
	t.Parallel()
	for _, chain := range []node.Config{{}, {NoMining: true}, {BlockTime: time.Hour}} {
		w := tatami.ForTest(t, tatami.Config{Systems: game, Chain: chain}).TestWorld(t).As(3)
		w.Execute("actions", "spawn")
		if got := tatami.Get(w, native.Moves{Player: w.Address(3)}); got.Remaining != 10 {
			t.Errorf("%+v: the player has %+v", chain, got)
		}
	}
}

func TestAResumedChainKeepsItsGame(t *testing.T) {
	t.Parallel()
	cfg := tatami.Config{Systems: game, Chain: node.Config{Dir: t.TempDir()}}
	first := tatami.ForTest(t, cfg).TestWorld(t)
	height := first.Execute("actions", "spawn").BlockNumber.Uint64()
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	second := tatami.ForTest(t, cfg).TestWorld(t)
	if got := tatami.Get(second, native.Moves{Player: second.Player()}); got.Remaining != 10 || second.Head().Number() != height {
		t.Errorf("at height %d, after %d, the player has %+v", second.Head().Number(), height, got)
	}
}

func TestSystemsThatCannotBeInstalled(t *testing.T) {
	t.Parallel()
	type Position struct {
		ID uint8 `tatami:",key"`
		At uint8
	}
	for want, systems := range map[string][]*system.System{
		"is nil":   {nil},
		"named":    {native.Actions, system.MustNew("Actions")},
		"Position": {native.Actions, system.MustNew("other", system.Writes(Position{}))},
	} {
		if _, err := tatami.New(tatami.Config{Systems: systems}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
