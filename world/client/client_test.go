package client_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

// must returns a value, and panics on an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shows(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func worldAs(devnet *tatami.Devnet, account int) *client.World {
	return client.New(devnet.Client(), devnet.Transactor(account)).World(genesis.World)
}

func exampleDevnet(t *testing.T) *tatami.Devnet {
	devnet := tatami.ForTest(t, tatami.Config{})
	ok(t, devnet.DeployExample(t.Context()))
	return devnet
}

func modelOf(name string, indexed bool, key string, fields ...string) schema.Model {
	model := schema.Model{Name: name, Indexed: indexed, Keys: []abitype.Member{must(abitype.ParseMember(key, nil))}}
	for _, field := range fields {
		model.Fields = append(model.Fields, must(abitype.ParseMember(field, nil)))
	}
	return model
}

// oneSend is a chain that is lost after it has taken one transaction.
type oneSend struct {
	client.Backend
	used bool
}

var errLost = errors.New("the connection is lost")

func (b *oneSend) SendTransaction(ctx context.Context, tx *types.Transaction) (err error) {
	if b.used {
		return errLost
	}
	err = b.Backend.SendTransaction(ctx, tx)
	b.used = err == nil
	return err
}

func TestADeploymentMayBeInterruptedAfterAnyTransaction(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{Chain: node.Config{NoCreate2Deployer: true}})
	deploy := func(backend client.Backend) (*client.World, error) {
		world, err := client.New(backend, devnet.Transactor(1)).DeployWorld(ctx, "game")
		if err == nil {
			err = world.Install(ctx, example.Models(), []client.SystemSpec{example.System()})
		}
		return world, err
	}
	runs := uint64(1)
	for ; runs < 100; runs++ {
		if _, err := deploy(&oneSend{Backend: devnet.Client()}); !errors.Is(err, errLost) {
			ok(t, err)
			break
		}
	}
	// The CREATE2 deployer and its gas; 4 classes and the world; 2 for each of 9 models; 3 for each of 2 systems; 9 grants.
	shows(t, runs, fmt.Sprint(2+5+2*9+3*2+9))
	world := must(deploy(devnet.Client()))
	shows(t, devnet.Head().Number(), fmt.Sprint(runs))
	shows(t, []any{world.Address, must(world.Name(ctx))}, fmt.Sprint([]any{client.WorldAddress(devnet.Address(1), "game"), "game"}))

	must(must(world.System(ctx, "actions")).Send(ctx, "spawn"))
	shows(t, must(world.Entity(ctx, example.Models()[1], devnet.Address(1))).Fields, "[10 0]")
	stranger := world.Client().As(devnet.Transactor(2)).World(world.Address)
	refused(t, stranger.Install(ctx, []schema.Model{modelOf("Mine", false, "bool k", "bool f")}, nil), "registration is closed")
	shows(t, devnet.Head().Number(), fmt.Sprint(runs+1))
}

// wordedRefusal is a chain that has its own words for refusing a transaction.
type wordedRefusal struct {
	client.Backend
	words string
}

func (b wordedRefusal) SendTransaction(ctx context.Context, tx *types.Transaction) error {
	if b.Backend.SendTransaction(ctx, tx) != nil {
		return errors.New(b.words)
	}
	return nil
}

func TestTheCreate2DeployerIsPaidForOnlyWhenFundsAreAllThatItLacks(t *testing.T) {
	t.Parallel()
	for words, blocks := range map[string]string{
		"Sender doesn't have enough funds to send tx.":                  "3",
		"only replay-protected (EIP-155) transactions allowed over RPC": "0",
	} {
		devnet := tatami.ForTest(t, tatami.Config{Chain: node.Config{NoCreate2Deployer: true}})
		_, err := client.New(wordedRefusal{devnet.Client(), words}, devnet.Transactor(0)).DeployClass(t.Context(), echo)
		shows(t, []any{devnet.Head().Number(), err == nil}, fmt.Sprint([]any{blocks, blocks != "0"}))
	}
}

func TestInstallChecksEveryModelBeforeItSends(t *testing.T) {
	t.Parallel()
	devnet := exampleDevnet(t)
	height, fresh := devnet.Head().Number(), modelOf("Fresh", false, "bool k", "bool f")
	for want, model := range map[string]schema.Model{
		"may only append":                modelOf("Moves", false, "address player", "uint16 remaining"),
		"the world has a model Position": modelOf("POSITION", false, "bool k", "bool f"),
		"at least one key or one field":  {Name: "Empty"},
	} {
		refused(t, devnet.World().Install(t.Context(), []schema.Model{fresh, model}, nil), want)
	}
	shows(t, devnet.Head().Number(), fmt.Sprint(height))
}

func TestRecords(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), exampleDevnet(t)
	world, player := devnet.World(), devnet.Address(3)
	position := must(world.Model(ctx, "POSITION")).Model
	first := must(world.SetEntity(ctx, position, []any{player}, []any{[]int{1, 2}}))
	must(world.SetField(ctx, position, []any{player}, "vec.y", "0x10"))
	shows(t, string(must(must(world.Entity(ctx, position, player)).MarshalJSON())), `{"player":"`+player.Hex()+`","vec":{"x":1,"y":16}}`)
	must(world.DeleteEntity(ctx, position, player))
	shows(t, must(world.Entity(ctx, position, player)).Fields, "[[0 0]]")
	shows(t, must(world.Client().At(first.BlockNumber).World(world.Address).Entity(ctx, position, player)).Fields, "[[1 2]]")

	_, err := world.SetField(ctx, position, []any{player}, "z", 1)
	refused(t, err, "it has (uint32 vec.x, uint32 vec.y)")
	_, err = world.SetField(ctx, position, []any{player}, "vec.x", -1)
	refused(t, err, "-1 does not fit uint32")
	_, err = worldAs(devnet, 3).DeleteEntity(ctx, position, player)
	if !client.IsRevert(err, "Unauthorized") {
		t.Error(err)
	}
	_, err = client.New(devnet.Client(), nil).World(world.Address).DeleteEntity(ctx, position, player)
	refused(t, err, "no key to sign with")
	if _, err := world.Model(ctx, "Nothing"); !errors.Is(err, client.ErrNotFound) {
		t.Error(err)
	}
}

func TestParallelSendsFillAListLongerThanAPage(t *testing.T) {
	t.Parallel()
	const count = 260
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	signer := devnet.Transactor(0)
	signer.GasLimit = 500_000
	world, model := client.New(devnet.Client(), signer).World(genesis.World), modelOf("Tile", true, "int16 at", "bool wall")
	ok(t, world.Install(ctx, []schema.Model{model}, nil))
	var senders sync.WaitGroup
	for i := range count {
		senders.Go(func() {
			if _, err := world.SetEntity(ctx, model, []any{-i}, []any{true}); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	distinct := map[int64]bool{}
	for _, keys := range must(world.Entities(ctx, model)) {
		distinct[keys[0].(*big.Int).Int64()] = true
	}
	shows(t, len(distinct), fmt.Sprint(count))
}

func TestAFailedTransactionGivesItsReceiptAndReason(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), exampleDevnet(t)
	signer := devnet.Transactor(1)
	signer.GasLimit, signer.GasPrice = 300_000, big.NewInt(3e9)
	actions := must(client.New(devnet.Client(), signer).World(genesis.World).System(ctx, "actions"))
	receipt, err := actions.Send(ctx, "move", "Up")
	if revert, is := errors.AsType[*client.RevertError](err); !is || revert.Reason != "no moves left" {
		t.Fatal(err)
	}
	shows(t, []any{receipt.Status, receipt.Type}, "[0 0]")
}

func TestRooms(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	id := func(id uint64, _ *types.Receipt, err error) uint64 { return must(id, err) }
	host, guest := must(worldAs(devnet, 0).Rooms(ctx)), must(worldAs(devnet, 1).Rooms(ctx))
	shows(t, []uint64{id(host.Create(ctx, common.Address{})), id(host.Create(ctx, common.Address{})), must(host.Count(ctx))}, "[0 1 2]")
	shows(t, []uint64{id(host.Join(ctx, 1)), id(guest.Join(ctx, 1)), id(guest.Join(ctx, 0))}, "[0 1 0]")
	shows(t, []uint64{id(host.SendMessage(ctx, 1, nil, nil, nil)), id(guest.SendMessage(ctx, 1, []uint64{0}, []byte{7}, []uint8{98}))}, "[0 1]")
	shows(t, must(host.Message(ctx, 1, 1)), "{1 1 [0] [7] [98]}")
	shows(t, []any{must(host.Joined(ctx, devnet.Address(1))), must(host.Inbox(ctx, 1, 0)), must(host.MessageCount(ctx, 1))}, "[[1 0] [1] 2]")
	player, lastActive, err := host.Member(ctx, 1, 1)
	shows(t, []any{player, lastActive, err}, fmt.Sprint([]any{devnet.Address(1), devnet.Head().Header.Time, nil}))
	_, err = host.MessageCount(ctx, 2)
	refused(t, err, "RoomNotFound(room: 2)")
}

// echo is a class that reverts with its input.
var echo = common.FromHex("0x365f5f37365ffd")

func TestRevertsAreExplained(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	world := devnet.World()
	called := must(installSystem(ctx, world, client.SystemSpec{Name: "called", Code: echo, ABI: []byte(`[]`)}))
	must(installSystem(ctx, world, client.SystemSpec{Name: "other", Code: echo, ABI: []byte(
		`[{"type":"error","name":"Blocked","inputs":[{"name":"way","type":"uint8","variants":["Left","Right"]}]}]`)}))
	withArgs := func(signature string, args ...any) []byte {
		selector := executor.Sig(signature).Selector()
		return slices.Concat(selector[:], executor.Encode(args...))
	}
	for want, data := range map[string][]byte{
		"no reason given":                  nil,
		"why":                              withArgs("Error(string)", "why"),
		"division or modulo by zero":       withArgs("Panic(uint256)", 0x12),
		`ModelNotFound(model: "Position")`: withArgs("ModelNotFound(bytes32)", schema.NameID("Position")),
		"Blocked(way: Right)":              withArgs("Blocked(uint8)", 1),
		"0x0102":                           {1, 2},
	} {
		_, err := world.Client().Call(ctx, called.Address, nil, data)
		shows(t, err, "reverted: "+want)
	}
}
