package client_test

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"pgregory.net/rapid"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/rapidtest"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func TestMain(m *testing.M) { rapidtest.Main(m) }

// countingReader counts what a decoder asks.
type countingReader struct {
	client.Reader
	asked int
}

func (r *countingReader) CallContract(ctx context.Context, call ethereum.CallMsg, block *big.Int) ([]byte, error) {
	r.asked++
	return r.Reader.CallContract(ctx, call, block)
}

func (r *countingReader) StorageAt(ctx context.Context, account common.Address, slot common.Hash, block *big.Int) ([]byte, error) {
	r.asked++
	return r.Reader.StorageAt(ctx, account, slot, block)
}

// lastEvent shows a decoder a receipt, and returns its last event.
func lastEvent(t *testing.T, decoder *client.Decoder, receipt *types.Receipt) client.Decoded {
	t.Helper()
	decoder.Observe(receipt.Logs)
	event, decoded := decoder.Log(t.Context(), receipt.Logs[len(receipt.Logs)-1])
	if !decoded {
		t.Fatal("the event was not decoded")
	}
	return event
}

func TestADecoderAsksOnceUntilAModelChanges(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	world, reader := devnet.World(), &countingReader{Reader: devnet.Client()}
	decoder := client.NewDecoder(reader)
	old, updated := modelOf("Score", false, "uint8 id", "int8 points"), modelOf("Score", false, "uint8 id", "int8 points", "string note")
	write := func(model schema.Model, fields ...any) client.Decoded {
		return lastEvent(t, decoder, must(world.SetEntity(ctx, model, []any{1}, fields)))
	}
	ok(t, world.Install(ctx, []schema.Model{old}, nil))
	write(old, 1)
	asked := reader.asked
	shows(t, write(old, -2), `world.StoreSetRecord(model: "Score", keys: {id: 1}, values: {points: -2})`)
	shows(t, reader.asked, fmt.Sprint(asked))

	decoder.Observe(must(world.RegisterModel(ctx, must(world.Client().DeployClass(ctx, updated.ClassCode())))).Logs)
	shows(t, write(updated, 3, "hi"), `world.StoreSetRecord(model: "Score", keys: {id: 1}, values: {points: 3, note: "hi"})`)
	shows(t, write(old, 4), `world.StoreSetRecord(model: "Score", keys: {id: 1}, values: {points: 4})`)
}

func TestNoSystemPassesForItsWorld(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), tatami.ForTest(t, tatami.Config{})
	system := must(installSystem(ctx, worldAs(devnet, 1), client.SystemSpec{Name: "World", Code: echo, ABI: []byte(`[{"name":"uuid"}]`)}))
	selector := executor.Sig("uuid()").Selector()
	call, _ := client.NewDecoder(devnet.Client()).Call(ctx, system.Address, selector[:])
	shows(t, call, system.Address.Hex()+".uuid()")

	// Nor does an account's own event, whatever its selector.
	forged := must(worldAs(devnet, 1).Send(ctx, "emitEvent", common.Hash(executor.Sig("WorldUpgraded(address)")), []byte{}, executor.Encode(1)))
	shows(t, lastEvent(t, client.NewDecoder(devnet.Client()), forged).Name, "EventEmitted")
}

func TestAMalformedABIHidesNoOtherSystem(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), exampleDevnet(t)
	world := devnet.World()
	must(world.DescribeSystem(ctx, genesis.Rooms, "rooms", []byte(`[{"inputs":`)))
	systems := must(world.Systems(ctx))
	shows(t, []any{len(systems), len(systems[0].ABI.Functions), systems[1].Name}, "[2 0 actions]")
}

// Calldata is anyone's to choose, and the node decodes that of every transaction.
func TestDamagedCallsAreDecodedOrLeftAlone(t *testing.T) {
	t.Parallel()
	ctx, devnet := t.Context(), exampleDevnet(t)
	world, decoder := devnet.World(), client.NewDecoder(devnet.Client())
	rooms, player := must(world.Rooms(ctx)), executor.Encode(devnet.Address(0))
	type sample struct {
		to   common.Address
		data []byte
	}
	of := func(contract client.Contract, function string, args ...any) sample {
		return sample{contract.Address, must(must(contract.ABI.Function(function, len(args))).Encode(args...))}
	}
	samples := []sample{
		of(world.Contract, "setEntity", "Position", player, executor.Encode(1, 2)),
		of(world.Contract, "setEntity", "RoomMessage", executor.Encode(0, 0), executor.Encode(128, 160, 0, 192, 0, 0, 0)),
		of(world.Contract, "setField", "Moves", player, 1, executor.Encode(4)),
		of(world.Contract, "field", "Moves", player, 1),
		of(world.Contract, "grantOwner", "Moves", devnet.Address(1)),
		of(rooms.Contract, "sendMessage", 0, []int{1}, executor.Encode("hi"), []int{99}),
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, s := range samples {
			data := slices.Clone(s.data)
			damage := rapid.IntRange(0, 3).Draw(t, "damage")
			for range damage {
				word := rapid.IntRange(0, len(data)/32-1).Draw(t, "word")
				data[4+32*word+rapid.SampledFrom([]int{31, 0}).Draw(t, "byte")] = rapid.Byte().Draw(t, "value")
			}
			call, decoded := decoder.Call(ctx, s.to, data)
			if text := call.String(); !decoded && damage == 0 {
				t.Fatalf("%x reads as %s", data, text)
			}
			if _, err := abitype.Pack(call.Args, call.Values); err != nil {
				t.Fatalf("the values of %s are not of their types: %v", call, err)
			}
		}
	})
}
