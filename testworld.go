package tatami

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/system"
)

// TestWorld is a devnet's genesis world as one player sees it in a test. Arguments, results and records are the Go
// values that package [system] describes. Unless a method returns an error, it fails the test on one.
type TestWorld struct {
	*Devnet
	t     TB
	world *client.World
	value *big.Int
}

// SpawnTestWorld starts a devnet whose world has these systems and their models, and closes it when the test ends.
// The player is dev account 0, which owns the world.
func SpawnTestWorld(t TB, systems ...*system.System) *TestWorld {
	t.Helper()
	return ForTest(t, Config{Systems: systems}).TestWorld(t)
}

// TestWorld is [SpawnTestWorld] for a devnet that is running already, so that it can have any [Config].
func (d *Devnet) TestWorld(t TB) *TestWorld {
	return (&TestWorld{Devnet: d, t: t}).As(0)
}

// As returns the same world, with dev account i as the player.
func (w *TestWorld) As(i int) *TestWorld {
	return &TestWorld{w.Devnet, w.t, w.worldAs(w.Transactor(i)), nil}
}

// Paying returns the same world and player, with so many wei in each call, join and message.
func (w *TestWorld) Paying(wei *big.Int) *TestWorld {
	return &TestWorld{w.Devnet, w.t, w.world, wei}
}

// Player returns the player's address.
func (w *TestWorld) Player() common.Address { return w.world.Client().From() }

// System returns the address of a system.
func (w *TestWorld) System(name string) common.Address {
	w.t.Helper()
	found, err := w.world.System(context.Background(), name)
	w.check(err)
	return found.Address
}

// Execute sends a transaction that calls a system's function, and mines it.
func (w *TestWorld) Execute(system, function string, args ...any) *types.Receipt {
	w.t.Helper()
	to, _, data := w.encode(system, function, args)
	receipt, err := w.world.Client().Send(context.Background(), to, w.value, data)
	w.checkCall(system, function, err)
	return receipt
}

// Try is [TestWorld.Execute] for a call that may be refused. In the error, errors.As finds a [*client.RevertError],
// and the Go system's own error if it reverted with one of its [system.Errors].
func (w *TestWorld) Try(system, function string, args ...any) error {
	w.t.Helper()
	to, _, data := w.encode(system, function, args)
	_, err := w.world.Client().Send(context.Background(), to, w.value, data)
	return w.withCustomError(err)
}

// Results is what a function returned.
type Results struct {
	w       *TestWorld
	members []abitype.Member
	data    []byte
}

// Call calls a system's function, and changes nothing.
func (w *TestWorld) Call(system, function string, args ...any) Results {
	w.t.Helper()
	to, entry, data := w.encode(system, function, args)
	output, err := w.world.Client().Call(context.Background(), to, w.value, data)
	w.checkCall(system, function, err)
	return Results{w, entry.Outputs, output}
}

// Into stores the results in variables, one for each.
func (r Results) Into(pointers ...any) {
	r.w.t.Helper()
	r.w.check(system.Unpack(r.members, r.data, pointers...))
}

// Get returns the record that has the keys of key. One that was never set has zeros in its other fields.
func Get[M any](w *TestWorld, key M) M {
	w.t.Helper()
	model, keys, _, err := system.EncodeRecord(key)
	w.check(err)
	values, err := w.world.Call(context.Background(), "entity", model, keys)
	w.check(err)
	w.check(system.DecodeRecord(values[0].([]byte), &key))
	return key
}

// Has reports whether there is a record with the keys of key, even if it holds only zeros.
func (w *TestWorld) Has(key any) bool {
	w.t.Helper()
	model, keys, _, err := system.EncodeRecord(key)
	w.check(err)
	values, err := w.world.Call(context.Background(), "has", model, keys)
	w.check(err)
	return values[0].(bool)
}

// Set writes records as the world's owner, whoever the player is: a short way to a state that a test starts from.
func (w *TestWorld) Set(records ...any) {
	w.t.Helper()
	for _, record := range records {
		model, keys, values, err := system.EncodeRecord(record)
		w.check(err)
		_, err = w.As(0).world.Send(context.Background(), "setEntity", model, keys, values)
		w.check(err)
	}
}

// CreateRoom creates a room whose rules are the system of that name, or none if it is empty, and returns its id.
func (w *TestWorld) CreateRoom(rules string) uint32 {
	w.t.Helper()
	var address common.Address
	if rules != "" {
		address = w.System(rules)
	}
	room, _, err := w.rooms().Create(context.Background(), address)
	w.check(err)
	return uint32(room)
}

// JoinRoom joins a room, and returns the player's member id. To expect a refusal, use Try("rooms", "joinRoom", room).
func (w *TestWorld) JoinRoom(room uint32) uint32 {
	w.t.Helper()
	member, _, err := w.rooms().JoinWith(context.Background(), uint64(room), client.ForRules{Value: w.value})
	w.check(err)
	return uint32(member)
}

// LeaveRoom leaves a room. It also fails the test if the rules' OnLeave fails, though the player has left.
func (w *TestWorld) LeaveRoom(room uint32) {
	w.t.Helper()
	hookFailure, _, err := w.rooms().Leave(context.Background(), uint64(room))
	w.check(err)
	if hookFailure != nil {
		w.checkCall("the room's rules", "onLeave", hookFailure)
	}
}

// SendMessage sends values to members of a room. A refusal is returned, as by [TestWorld.Try].
func (w *TestWorld) SendMessage(room uint32, to []uint32, values ...any) error {
	w.t.Helper()
	data, codes, err := system.EncodeMessage(values...)
	w.check(err)
	if w.value != nil {
		return w.Try("rooms", "sendMessageWith", room, to, data, codes, []byte{})
	}
	return w.Try("rooms", "sendMessage", room, to, data, codes)
}

func (w *TestWorld) rooms() *client.Rooms {
	w.t.Helper()
	rooms, err := w.world.Rooms(context.Background())
	w.check(err)
	return rooms
}

func (w *TestWorld) encode(name, function string, args []any) (to common.Address, entry abitype.Entry, data []byte) {
	w.t.Helper()
	found, err := w.world.System(context.Background(), name)
	w.check(err)
	entry, err = found.ABI.Function(function, len(args))
	w.checkCall(name, function, err)
	data, err = system.Pack(entry.Inputs, args...)
	w.checkCall(name, function, err)
	return found.Address, entry, append(entry.ID[:4:4], data...)
}

// refusal is a revert together with the Go error that it encodes.
type refusal struct {
	error
	custom error
}

func (r refusal) Unwrap() []error { return []error{r.error, r.custom} }

func (w *TestWorld) withCustomError(err error) error {
	if revert, ok := errors.AsType[*client.RevertError](err); ok {
		for _, s := range w.systems {
			if custom := s.DecodeError(revert.Data); custom != nil {
				return refusal{err, custom}
			}
		}
	}
	return err
}

func (w *TestWorld) checkCall(system, function string, err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(fmt.Sprintf("%s.%s: %v", system, function, err))
	}
}

func (w *TestWorld) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
