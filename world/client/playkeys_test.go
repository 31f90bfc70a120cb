package client_test

import (
	"errors"
	"math"
	"math/big"
	"testing"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

var mirror = system.MustNew("mirror", system.View("who", func(c *system.Context) common.Address { return c.Player() }))

func TestAGoSystemSeesThePlayerBehindAKey(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{Systems: []*system.System{mirror}, Chain: node.Config{ChainID: 77}})
	key := must(crypto.GenerateKey())
	asKey := must(client.New(devnet.Client(), bind.NewKeyedTransactor(key, big.NewInt(77))).World(devnet.World().Address).System(ctx, "mirror"))
	grant := client.PlayKeyGrant{Expires: math.MaxUint64, Systems: []common.Address{asKey.Address}, Funds: big.NewInt(params.GWei)}

	// The key goes to another player, and comes back.
	for _, account := range []int{1, 2, 1} {
		must(worldAs(devnet, account).GrantPlayKey(ctx, key, grant))
		shows(t, must(asKey.Call(ctx, "who"))[0], devnet.Address(account).Hex())
	}
	shows(t, len(must(devnet.World().PlayKeys(ctx, devnet.Address(1)))), "1")
	shows(t, len(must(devnet.World().PlayKeys(ctx, devnet.Address(2)))), "0")

	receipt := must(worldAs(devnet, 1).RevokePlayKeys(ctx, asKey.Client().From()))
	_, err := asKey.Call(ctx, "who")
	refused(t, err, "PlayKeyExpired")

	tx := must(devnet.Transaction(ctx, receipt.TxHash))
	call, _ := client.NewDecoder(devnet.Client()).Call(ctx, *tx.To(), tx.Data())
	shows(t, call, `world.multicall(calls: ["revokePlayKey(key: `+asKey.Client().From().Hex()+`)"])`)
}

func TestAWorldOfVersion1HasPlayersAndNoKeys(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	devnet := tatami.ForTest(t, tatami.Config{Systems: []*system.System{mirror}, Chain: node.Config{LoadState: "../../testdata/formats/v1/game/state.json"}})
	world := worldAs(devnet, 1)
	shows(t, must(world.Version(ctx)), "1")
	found := must(world.System(ctx, "mirror"))
	shows(t, must(found.Call(ctx, "who"))[0], devnet.Address(1).Hex())
	shows(t, must(world.PlayerOf(ctx, devnet.Address(1), found.Address)), devnet.Address(1).Hex())
	if _, err := world.Multicall(ctx); !errors.Is(err, client.ErrOldWorld) {
		t.Errorf("got %v, want ErrOldWorld", err)
	}
	shows(t, client.WorldAddress(devnet.Address(0), "duel"), common.HexToAddress("0x173cf0ca3d20fc0ae50fa26a609aa749dc1cfacf").Hex()) // as the first release had it
}
