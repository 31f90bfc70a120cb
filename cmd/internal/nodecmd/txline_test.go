package nodecmd

import (
	"strings"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/artifacts"
)

// BenchmarkLine measures what the node's output costs for each move in the example game.
func BenchmarkLine(b *testing.B) {
	devnet := tatami.ForTest(b, tatami.Config{})
	if err := devnet.DeployExample(b.Context()); err != nil {
		b.Fatal(err)
	}
	actions, err := devnet.World().System(b.Context(), "actions")
	if err == nil {
		_, err = actions.Send(b.Context(), "spawn")
	}
	if err == nil {
		_, err = actions.Send(b.Context(), "move", "Right")
	}
	if err != nil {
		b.Fatal(err)
	}
	format, tx := newTxFormatter(devnet, artifacts.New("", nil), outputStyle{}), devnet.Head().Txs[0]
	for b.Loop() {
		if line := format.mined(tx, nil, nil); !strings.Contains(line, "actions.move(direction: Right)") {
			b.Fatal(line)
		}
	}
}
