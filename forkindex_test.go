package tatami_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
)

// liveGame is a remote chain with the example game in a world, where accounts 1 and 2 have spawned.
type liveGame struct {
	*testing.T
	*tatami.Devnet
	provider       *remotetest.Proxy
	world, actions common.Address
	spawnedAt      uint64
}

// newLiveGame plays in the genesis world, or else in one that is spawned late on a chain that has no genesis world.
func newLiveGame(t *testing.T, inGenesis bool) *liveGame {
	g := &liveGame{T: t, Devnet: tatami.ForTest(t, tatami.Config{})}
	w := g.World()
	if !inGenesis {
		var err error
		must(t, g.MineBlocks(3000))
		g.spawnedAt = g.Head().Number()
		w, err = w.Client().DeployWorld(t.Context(), "live")
		must(t, err)
		must(t, g.SetCode(genesis.World, nil))
	}
	must(t, w.Install(t.Context(), example.Models(), []client.SystemSpec{example.System()}))
	actions, err := w.System(t.Context(), "actions")
	must(t, err)
	g.world, g.actions = w.Address, actions.Address
	g.play(g.Devnet, 1, "spawn()")
	must(t, g.MineBlocks(2100))
	g.play(g.Devnet, 2, "spawn()")
	url, err := g.Listen("127.0.0.1:0")
	must(t, err)
	g.provider = remotetest.Start(url)
	t.Cleanup(g.provider.Close)
	return g
}

func (g *liveGame) play(d *tatami.Devnet, account int, signature string, args ...any) {
	g.Helper()
	_, err := d.Node.Send(g.Context(), node.Request{From: d.Address(account), To: &g.actions, Data: executor.Sig(signature).Encode(args...)})
	must(g.T, err)
}

// fork returns a fork at the head, and a channel of its warnings.
func (g *liveGame) fork(fork node.Fork, worlds ...common.Address) (*tatami.Devnet, chan error) {
	warnings := make(chan error, 8)
	fork.NoCache = fork.CacheDir == ""
	return tatami.ForTest(g, tatami.Config{ForkWorlds: worlds, Chain: node.Config{Fork: &fork, OnError: func(err error) { warnings <- err }}}), warnings
}

// shows checks the moves that the players have left, oldest player first.
func (g *liveGame) shows(d *tatami.Devnet, world string, want ...int) {
	g.Helper()
	var result struct {
		MovesModels struct {
			Edges []struct{ Node struct{ Remaining int } }
		}
	}
	must(g.T, d.QueryWorld(g.Context(), world, `{ movesModels(order: {field: PLAYER, direction: DESC}) { edges { node { remaining } } } }`, nil, &result))
	var got []int
	for _, edge := range result.MovesModels.Edges {
		got = append(got, edge.Node.Remaining)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		g.Errorf("the players have %v moves, want %v", got, want)
	}
}

func TestTheIndexShowsARemoteWorldWithLocalChangesOnTop(t *testing.T) {
	t.Parallel()
	for _, inGenesis := range []bool{true, false} {
		g := newLiveGame(t, inGenesis)
		pinned := node.Fork{URL: g.provider.URL, Block: new(int64(g.Head().Number())), CacheDir: t.TempDir()}
		g.play(g.Devnet, 2, "move(uint8)", 1) // after the pin
		for _, url := range []string{g.provider.URL, ""} {
			pinned.URL = url
			d, warnings := g.fork(pinned)
			g.shows(d, "", 10, 10)
			snapshot, err := d.Snapshot()
			must(t, err)
			g.play(d, 1, "move(uint8)", 1)
			g.shows(d, "", 9, 10)
			var history json.RawMessage
			must(t, d.Query(t.Context(), `{ transactions { edges { node { senderAddress } } } }`, nil, &history))
			if !strings.Contains(strings.ToLower(string(history)), strings.ToLower(g.Address(2).Hex())) {
				t.Errorf("the remote player is not among the senders: %s", history)
			}
			_, err = d.Revert(snapshot)
			must(t, err)
			g.shows(d, "", 10, 10)
			must(t, d.QueryWorld(t.Context(), genesis.World.Hex(), `{ models { totalCount } }`, nil, &history))
			if len(warnings) > 0 {
				t.Error(<-warnings)
			}
			if url != "" {
				must(t, d.Node.ResetFork(t.Context(), &node.Fork{URL: url, NoCache: true}))
				g.shows(d, "", 10, 9)
			}
		}
	}
}

func TestARemoteWorldIsReadFromItsOwnFirstBlock(t *testing.T) {
	t.Parallel()
	g := newLiveGame(t, false)
	g.provider.Set(remotetest.MaxRange(1000, -32005))
	fork := node.Fork{URL: g.provider.URL}

	named, warnings := g.fork(fork, g.world, g.actions)
	g.shows(named, "", 10, 10)
	if len(warnings) > 0 {
		t.Error(<-warnings)
	}
	queried, warnings := g.fork(fork)
	g.shows(queried, g.world.Hex(), 10, 10)
	if warning := <-warnings; !strings.Contains(warning.Error(), "--fork-world") {
		t.Errorf("the warning is %v", warning)
	}
	played, _ := g.fork(fork)
	if err := played.QueryWorld(t.Context(), "live", `{ __typename }`, nil, new(any)); err == nil {
		t.Error("the index has a world that it could not have found")
	}
	g.play(played, 1, "move(uint8)", 1)
	g.shows(played, "", 9, 10)

	for _, call := range g.provider.Calls() {
		var blocks struct{ FromBlock, ToBlock hexutil.Uint64 }
		if call.Method == "eth_getLogs" && json.Unmarshal(call.Params[0], &blocks) == nil && uint64(blocks.ToBlock) < g.spawnedAt-1500 {
			t.Fatalf("it searched blocks %d to %d, long before the world", blocks.FromBlock, blocks.ToBlock)
		}
	}
}
