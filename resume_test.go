package tatami_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/example/native"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

func TestAResumedChainStartsWhateverItsCheats(t *testing.T) {
	t.Parallel()
	huge := new(big.Int).Lsh(big.NewInt(1), 100)
	pool := func(d *tatami.Devnet, r node.Request) error {
		_, err := d.Send(t.Context(), r)
		return err
	}
	cheats := map[string]func(d *tatami.Devnet) error{
		"gas limit":     func(d *tatami.Devnet) error { return errors.Join(d.SetBlockGasLimit(21_000), d.MineBlocks(1)) },
		"balance":       func(d *tatami.Devnet) error { return d.SetBalance(d.Address(0), new(big.Int)) },
		"base fee":      func(d *tatami.Devnet) error { return d.SetNextBaseFee(huge) },
		"minimum price": func(d *tatami.Devnet) error { return d.SetMinGasPrice(huge) },
		"nonce":         func(d *tatami.Devnet) error { return d.SetNonce(d.Address(0), math.MaxUint64) },
		"pool": func(d *tatami.Devnet) error {
			return errors.Join(
				pool(d, node.Request{From: d.Address(0), To: new(d.Address(1))}),
				pool(d, node.Request{From: d.Address(0), To: new(d.Address(1))}),
				pool(d, node.Request{From: d.Address(1), To: new(d.Address(1))}),
			)
		},
	}
	type Score struct {
		ID     uint8 `tatami:",key"`
		Points uint8
	}
	scores := system.MustNew("scores", system.Writes(Score{}))
	settings := func(d *tatami.Devnet) string {
		return fmt.Sprint(d.Head().Number(), d.Info().GasLimit, d.Info().BaseFee, d.Info().Pending)
	}
	for name, cheat := range cheats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, chain := range []node.Config{{Dir: t.TempDir()}, {State: filepath.Join(t.TempDir(), "state.json")}} {
				chain.NoMining, chain.MaxTransactions = true, 1
				start := func(systems ...*system.System) *tatami.Devnet {
					d := tatami.ForTest(t, tatami.Config{Systems: systems, Chain: chain})
					must(t, d.DeployExample(t.Context()))
					return d
				}
				d := start(native.Actions)
				must(t, cheat(d))
				before, limit := settings(d), d.Info().GasLimit
				owner, err := d.Node.Account(t.Context(), d.Address(0), node.Latest)
				must(t, errors.Join(err, d.Close()))

				if d = start(native.Actions); settings(d) != before {
					t.Errorf("with nothing to install, %s became %s", before, settings(d))
				}
				must(t, d.Close())

				d = start(native.Actions, scores)
				_, err = d.World().System(t.Context(), "scores")
				must(t, err)
				after, err := d.Node.Account(t.Context(), d.Address(0), node.Latest)
				must(t, errors.Join(err, d.Close()))
				if d.Info().GasLimit != limit || after.Balance.Cmp(owner.Balance) > 0 || after.Nonce < owner.Nonce {
					t.Errorf("the install left the gas limit at %d, not %d, and its sender with %+v, after %+v", d.Info().GasLimit, limit, after, owner)
				}
			}
		})
	}
}

func TestAResumedChainStartsAfterItsGameWasHandedOver(t *testing.T) {
	t.Parallel()
	ctx, cfg := t.Context(), tatami.Config{Systems: game, Chain: node.Config{Dir: t.TempDir()}}
	d := tatami.ForTest(t, cfg)
	actions, err := d.World().System(ctx, "actions")
	must(t, err)
	_, err = d.World().RevokeOwner(ctx, client.SystemResource(actions.Address), d.Address(0))
	must(t, errors.Join(err, d.Close()))
	tatami.ForTest(t, cfg).TestWorld(t).Execute("actions", "spawn")
}

func TestAStartThatFailsLeavesTheStateFileAlone(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "state.json")
	must(t, os.WriteFile(path, []byte("an earlier save"), 0o644))
	if _, err := tatami.New(tatami.Config{Systems: game, Chain: node.Config{DumpState: path, Hardfork: node.London}}); err == nil {
		t.Fatal("a game started before Shanghai")
	}
	if _, err := tatami.New(tatami.Config{RPC: rpc.Config{Limits: rpc.Limits{Batch: -1}}, Chain: node.Config{DumpState: path}}); err == nil {
		t.Fatal("a negative limit was taken")
	}
	if kept, err := os.ReadFile(path); err != nil || string(kept) != "an earlier save" {
		t.Errorf("the file holds %.40q, %v", kept, err)
	}
}

func TestTheIndexSeesTransactionsThatClientsNoLongerFind(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{Systems: game, Chain: node.Config{TransactionBlockKeeper: 1}})
	d.TestWorld(t).Execute("actions", "spawn")
	must(t, d.MineBlocks(3))
	var found struct{ PositionModels struct{ TotalCount int } }
	must(t, d.Query(t.Context(), "{ positionModels { totalCount } }", nil, &found))
	if found.PositionModels.TotalCount != 1 {
		t.Errorf("the index has %d positions, want 1", found.PositionModels.TotalCount)
	}
}
