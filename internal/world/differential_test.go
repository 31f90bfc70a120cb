package world_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/solidity"
)

var (
	steps        = flag.Int("steps", 12_000, "messages that the differential test sends")
	seed         = flag.Uint64("seed", 1, "seed of the differential test")
	firstEpisode = flag.Uint64("episode", 0, "the episode with which it begins, to repeat one that failed")
)

var contracts = map[string]*executor.Artifact{
	"World": solidity.World, "Base": solidity.Base, "Executor": solidity.Executor, "Rooms": solidity.Rooms,
}

func TestEnginesAgree(t *testing.T) {
	t.Parallel()
	reached, sent := tally{}, 0
	for episode := *firstEpisode; sent < *steps; episode++ {
		p := newPair()
		if err := playEpisode(p, *seed, episode, reached); err != nil {
			t.Fatalf("seed %d, episode %d, step %d: %v", *seed, episode, p.count, err)
		}
		sent += p.count
	}

	counts := map[string]int{}
	for contract, artifact := range contracts {
		for _, method := range artifact.ABI().Methods {
			counts[contract+"."+method.Name] = reached[outcome{true, [4]byte(method.ID)}]
		}
		for _, refusal := range artifact.ABI().Errors {
			counts["error "+refusal.Name] = reached[outcome{false, [4]byte(refusal.ID[:])}]
		}
	}
	var report strings.Builder
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(&report, "\n%8d %s", counts[what], what)
		if counts[what] == 0 {
			t.Errorf("%s was never reached", what)
		}
	}
	t.Logf("%d steps with no difference; successes of each function, and reverts with each error:%s", sent, &report)
}

// outcome is the selector of a function that succeeded, or of an error.
type outcome struct {
	ok       bool
	selector [4]byte
}

type tally map[outcome]int

func (t tally) add(m message, r result) {
	subject := r.output
	if r.ok {
		subject = m.input
	}
	if len(subject) >= 4 {
		t[outcome{r.ok, [4]byte(subject)}]++
	}
}

// A function that the Go lacked would run the twin on both sides, and agree with itself.
func TestEveryFunctionRunsAsGo(t *testing.T) {
	t.Parallel()
	p := newPair()
	var branched bool
	p.native.tracer = &tracing.Hooks{OnOpcode: func(_ uint64, op byte, _, _ uint64, _ tracing.OpContext, _ []byte, _ int, _ error) {
		branched = branched || vm.OpCode(op) == vm.JUMPI
	}}
	runsBytecode := func(artifact *executor.Artifact, input []byte) bool {
		branched = false
		p.native.run(message{from: stranger, to: p.place(artifact.Code()), input: input}, 0)
		return branched
	}
	for contract, artifact := range contracts {
		for _, method := range artifact.ABI().Methods {
			var zeros []any
			for _, input := range method.Inputs {
				if text := input.Type.String(); text == "bytes" || text == "string" || strings.HasSuffix(text, "[]") {
					zeros = append(zeros, "")
				} else {
					zeros = append(zeros, 0)
				}
			}
			if runsBytecode(artifact, data(method.Sig, zeros...)) {
				t.Errorf("%s.%s ran as bytecode", contract, method.Sig)
			}
		}
	}
	if !runsBytecode(solidity.World, data("isOwner(bytes32,address)", 0, common.MaxHash)) {
		t.Error("an address with dirty high bits did not go to the twin")
	}
}

func TestPlantedFaultsAreCaught(t *testing.T) {
	t.Parallel()
	code := solidity.World.Code()
	// inGo replaces one function. The twin answers the others.
	inGo := func(signature string, run executor.Handler) func() *pair {
		return func() *pair { return newPair(executor.NewTwin("World", code, executor.Func(signature, run))) }
	}
	// inSolidity flips the last bit of a constant in the bytecode, and keeps the Go as it is.
	inSolidity := func(constant []byte) func() *pair {
		flipped := slices.Clone(constant)
		flipped[len(flipped)-1] ^= 1
		faulty := bytes.ReplaceAll(code, constant, flipped)
		return func() *pair {
			p := newPair(executor.NewTwin("World", faulty, world.Methods()...))
			for address, account := range genesisAccounts() {
				if bytes.Equal(account.Code, code) {
					p.setCode(address, faulty)
				}
			}
			return p
		}
	}
	faults := []struct {
		name, want string
		newPair    func() *pair
	}{
		{"Go writes the wrong slot", "state", inGo("uuid()", func(f *executor.Frame, _ executor.Args) []byte {
			id := f.Load(executor.SlotAt(5))
			f.Store(executor.SlotAt(5+1), common.Hash(executor.Slot(id).Add(1)))
			return encode(id)
		})},
		{"Go leaves out a log", "logs", inGo("emitEvent(bytes32,bytes,bytes)", func(*executor.Frame, executor.Args) []byte { return nil })},
		{"Go refuses everyone", "success", inGo("name()", func(f *executor.Frame, _ executor.Args) []byte { f.Fail("no"); return nil })},
		{"Go overcharges", "gas", inGo("storageVersion()", func(f *executor.Frame, _ executor.Args) []byte {
			f.UseGas(2000)
			return encode(world.Version)
		})},
		{"Solidity has a wrong topic", "logs", inSolidity(executor.Sig("StoreDelRecord(bytes32,bytes32,bytes)").Topic().Bytes())},
		{"Solidity has a wrong error", "output", inSolidity(data("NotIndexed(bytes32)"))},
	}
	for _, fault := range faults {
		var err error
		for episode := uint64(0); err == nil && episode < 16; episode++ { // as many as TestEnginesAgree plays
			err = playEpisode(fault.newPair(), 1, episode, tally{})
		}
		if err == nil || !strings.HasPrefix(err.Error(), "the engines differ in "+fault.want+"\n") {
			t.Errorf("%s: want a difference in %s, got %v", fault.name, fault.want, err)
		}
	}
}

// FuzzCalldata gives both engines any input at all, in a world that has a model, a system and a room.
func FuzzCalldata(f *testing.F) {
	bag := model("Bag", "address player", "Side side", "int16[] marks", "string note", "uint200 gold")
	bag.Indexed = true
	values := encode(1, words(-1, 2), "a note", 7)
	setUp := []message{
		{to: theWorld, input: data("registerModel(address)", common.Address{1})},
		{to: theWorld, input: data("setEntity(bytes32,bytes,bytes)", name("Bag"), encode(alice), values)},
		{to: theWorld, input: data("setField(bytes32,bytes,uint256,bytes)", name("Bag"), encode(bob), 2, encode("x"))},
		{to: theWorld, input: data("entities(bytes32,uint256,uint256)", name("Bag"), 0, 9)},
		{to: theWorld, input: data("describeSystem(address,bytes32,string)", rooms, name("rooms"), "[]")},
		{to: genesisExecutor, input: data("call(address,bytes)", common.Address{1}, data("schema()"))},
		{to: rooms, input: data("createRoom()")},
		{to: rooms, input: data("joinRoom(uint256)", 0)},
		{to: rooms, input: data("sendMessage(uint256,uint256[],bytes,uint8[])", 0, words(0), encode(true), words(0))},
	}
	targets := []common.Address{theWorld, rooms, genesisExecutor}
	ready := newPair()
	ready.setCode(common.Address{1}, bag.ClassCode())
	for _, m := range setUp {
		m.from = owner
		if r, err := ready.step(m); err != nil || !r.ok {
			f.Fatal(r, err)
		}
		f.Add(uint8(slices.Index(targets, m.to)), m.input)
	}
	f.Fuzz(func(t *testing.T, target uint8, input []byte) {
		p := *ready
		for _, db := range []**state.StateDB{&p.native.state, &p.twin.state} {
			*db = (*db).Copy()
		}
		if _, err := p.step(message{from: owner, to: targets[int(target)%len(targets)], input: input}); err != nil {
			t.Fatal(err)
		}
	})
}
