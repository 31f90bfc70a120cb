package tatami_test

import (
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/example/native"
	"github.com/tatami/tatami/node"
)

func forkOf(t *testing.T, remote *tatami.Devnet, config tatami.Config) *tatami.Devnet {
	t.Helper()
	url, err := remote.Listen("127.0.0.1:0")
	must(t, err)
	config.Chain.Fork = &node.Fork{URL: url, NoCache: true}
	config.Chain.OnError = func(err error) { t.Error(err) } // such as a system's panic on a guess
	return tatami.ForTest(t, config)
}

func TestARemoteWorldRunsNativelyOnAFork(t *testing.T) {
	t.Parallel()
	remote := tatami.ForTest(t, tatami.Config{Systems: game}).TestWorld(t)
	remote.Execute("actions", "spawn")
	fork := forkOf(t, remote.Devnet, tatami.Config{Systems: game}).TestWorld(t)
	if head, logs := fork.Head(), fork.Node.GenesisLogs(); !head.Remote() || len(logs) > 0 {
		t.Fatalf("the fork is at block %d with %d genesis logs, so it has a world of its own", head.Number(), len(logs))
	}
	moved := fork.Execute("actions", "move", 2)
	if here, there := tatami.Get(fork, native.Moves{Player: fork.Player()}), tatami.Get(remote, native.Moves{Player: fork.Player()}); here.Remaining != 9 || there.Remaining != 10 {
		t.Errorf("the player has %+v on the fork, and %+v on the remote chain", here, there)
	}
	if want := remote.Execute("actions", "move", 2).GasUsed; moved.GasUsed != want {
		t.Errorf("the move used %d gas, and %d on the remote chain", moved.GasUsed, want)
	}
}

func TestAForkOfAChainWithNoWorldGetsOne(t *testing.T) {
	t.Parallel()
	remote := tatami.ForTest(t, tatami.Config{Chain: node.Config{Hardfork: node.Paris}})
	must(t, remote.MineBlocks(3))
	fork := forkOf(t, remote, tatami.Config{Systems: game, Chain: node.Config{Hardfork: node.Osaka}}).TestWorld(t)
	fork.Execute("actions", "spawn")
	if got := tatami.Get(fork, native.Moves{Player: fork.Player()}); got.Remaining != 10 || len(fork.Node.GenesisLogs()) == 0 {
		t.Errorf("the player has %+v, and the chain %d genesis logs", got, len(fork.Node.GenesisLogs()))
	}
}
