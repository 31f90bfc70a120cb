package tatami_test

import (
	"errors"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/example/native"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/client"
)

func TestHardhatsDialectChangesOnlyUnsetDefaults(t *testing.T) {
	t.Parallel()
	type genesis struct {
		accounts int
		gasLimit uint64
		coinbase common.Address
	}
	own := common.Address{1}
	for want, cfg := range map[genesis]tatami.Config{
		{10, 30_000_000, common.Address{}}:                                                  {},
		{20, 60_000_000, common.HexToAddress("0xc014ba5ec014ba5ec014ba5ec014ba5ec014ba5e")}: {Dialect: rpc.DialectHardhat},
		{2, 1_000_000, own}: {Dialect: rpc.DialectHardhat, Accounts: 2, Chain: node.Config{GasLimit: 1_000_000, Coinbase: own}},
	} {
		devnet := tatami.ForTest(t, cfg)
		if got := (genesis{len(devnet.DevAccounts()), devnet.Info().GasLimit, devnet.Info().Coinbase}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for _, cfg := range []tatami.Config{{Dialect: "ganache"}, {RPC: rpc.Config{Dialect: rpc.DialectHardhat}}} {
		if _, err := tatami.New(cfg); err == nil {
			t.Errorf("%+v is accepted", cfg)
		}
	}
}

func TestGoClientsWorkInHardhatsDialect(t *testing.T) {
	t.Parallel()
	devnet := tatami.ForTest(t, tatami.Config{Dialect: rpc.DialectHardhat, Systems: game})
	w := devnet.TestWorld(t).As(19)
	w.Execute("actions", "spawn")
	if got := tatami.Get(w, native.Moves{Player: w.Player()}); got.Remaining != 10 {
		t.Errorf("the player has %+v", got)
	}

	reverter := common.Address{1}
	signer := devnet.Transactor(1)
	signer.GasLimit = 100_000 // so that the send is mined, and not stopped by its estimate
	for reason, code := range map[string]string{"no reason given": "0x5f5ffd", "0xdeadbeef": "0x63deadbeef5f526004601cfd"} {
		if err := devnet.SetCode(reverter, common.FromHex(code)); err != nil {
			t.Fatal(err)
		}
		receipt, err := client.New(devnet.Client(), signer).Send(t.Context(), reverter, nil, nil)
		revert, _ := errors.AsType[*client.RevertError](err)
		if receipt == nil || receipt.Status != types.ReceiptStatusFailed || revert == nil || revert.Reason != reason {
			t.Errorf("got %v and %v, want a failed receipt and a revert for %s", receipt, err, reason)
		}
	}
}
