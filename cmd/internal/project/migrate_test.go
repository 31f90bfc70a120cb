package project_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/example/native"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/client"
)

// stage is a project and a chain. Its systems are compiled already, so it needs no solc.
type stage struct {
	*testing.T
	devnet  *tatami.Devnet
	dir     string
	toml    string
	systems []project.ManifestSystem
	// setup is the part of tatami.toml that a build would need a compiler for.
	setup     string
	contracts []project.ManifestContract
	target    project.Target
	// built is the build of the text builtFrom.
	built     project.Manifest
	builtFrom string
}

func compiled(name string, code []byte, writes ...string) project.ManifestSystem {
	return project.ManifestSystem{
		Name: name, Language: project.Solidity, Writes: writes, ABI: example.Actions.ABIJSON(),
		ClassHash: crypto.Keccak256Hash(code), CreationCode: executor.CreationCode(code),
	}
}

func actions(writes ...string) project.ManifestSystem {
	return compiled("actions", example.Actions.Code(), writes...)
}

func newStage(t *testing.T, cfg tatami.Config) *stage {
	s := &stage{T: t, devnet: tatami.ForTest(t, cfg), dir: t.TempDir(), toml: modelsOnly, systems: []project.ManifestSystem{actions("Position", "Moves")}}
	s.signAs(0)
	return s
}

func (s *stage) signAs(account int) {
	s.target.Chain, s.target.Client = s.devnet.Client(), client.New(s.devnet.Client(), s.devnet.Transactor(account))
}

func (s *stage) edit(from, to string) { s.toml = strings.Replace(s.toml, from, to, 1) }

func (s *stage) height() uint64 { return must(s.devnet.Client().BlockNumber(s.Context())) }

func (s *stage) plan() (*project.Migration, error) {
	s.Helper()
	if s.builtFrom != s.toml {
		write(s.T, s.dir, "tatami.toml", s.toml)
		s.built, s.builtFrom = *must(must(project.Open(s.dir)).Build(s.Context(), project.BuildOptions{})), s.toml
	}
	built, before := new(s.built), s.height()
	built.Systems, built.Contracts = s.systems, s.contracts
	write(s.T, s.dir, "tatami.toml", s.toml+s.setup)
	m, err := must(project.Open(s.dir)).Plan(s.Context(), built, s.target)
	if s.height() != before {
		s.Error("planning sent a transaction")
	}
	return m, err
}

// migrate checks the steps, if any are given, and that none is left afterwards.
func (s *stage) migrate(want ...string) *client.World {
	s.Helper()
	m, before := must(s.plan()), s.height()
	var got []string
	sent := map[common.Hash]bool{}
	err := m.Apply(s.Context(), project.Progress{Done: func(step *client.Step) {
		got = append(got, step.String())
		for _, hash := range step.Transactions {
			sent[hash] = true
		}
	}})
	if err != nil || want != nil && !slices.Equal(got, want) {
		s.Fatalf("got steps %q, %v\nwant %q", got, err, want)
	}
	if before+uint64(len(sent)) != s.height() {
		s.Error("the steps do not list every transaction")
	}
	again := must(s.plan())
	if len(again.Steps) > 0 || !slices.Equal(again.Systems, m.Systems) || !slices.Equal(again.Models, m.Models) {
		s.Fatalf("after the migration %+v, the plan is %+v", m, again)
	}
	return s.target.Client.World(m.World)
}

func (s *stage) refused(parts ...string) {
	s.Helper()
	_, err := s.plan()
	wantError(s.T, err, parts...)
}

func (s *stage) play(w *client.World, function string, args ...any) error {
	_, err := must(w.System(s.Context(), "actions")).Send(s.Context(), function, args...)
	return err
}

func (s *stage) wantFields(w *client.World, model, want string) {
	s.Helper()
	record := must(w.Entity(s.Context(), must(w.Model(s.Context(), model)).Model, w.Client().From()))
	if _, got, _ := strings.Cut(string(must(record.MarshalJSON())), ","); got != want+"}" {
		s.Errorf("%s is %s, want %s", model, record, want)
	}
}

func TestMigrateSendsOnlyTheDifference(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	w := s.migrate("deploy class Executor", "deploy class Base", "deploy class World", "deploy class Spawner", "create world game",
		"register model Position", "register model Moves", "deploy system actions",
		"grant writer actions of Position", "grant writer actions of Moves", "describe system actions")
	address := must(w.System(t.Context(), "actions")).Address
	must(0, s.play(w, "spawn"))

	s.edit(`last_direction"`, `last_direction", "string motto"`)
	s.systems[0] = compiled("actions", append(slices.Clone(example.Actions.Code()), 0), "Position", "Moves")
	if upgraded := s.migrate("upgrade model Moves", "upgrade system actions"); upgraded.Address != w.Address || must(w.System(t.Context(), "actions")).Address != address {
		t.Error("an address changed")
	}
	must(0, s.play(w, "move", "Left"))
	s.wantFields(w, "Position", `"vec":{"x":9,"y":10}`)
	s.wantFields(w, "Moves", `"remaining":9,"last_direction":"Left","motto":""`)

	s.systems[0].Writes = []string{"Position"}
	s.migrate("revoke writer actions of Moves", "record system actions")
	wantError(t, s.play(w, "move", "Left"), "Unauthorized")

	s.systems[0].Name = "walk"
	s.migrate("deploy system walk", "grant writer walk of Position", "describe system walk", "revoke writer actions of Position", "record system actions")

	s.target.Name, s.systems = "second", nil
	second := s.migrate("create world second", "register model Position", "register model Moves")
	if worlds := must(project.Deployments(s.dir)); len(worlds) != 2 || worlds[0].Address != w.Address || worlds[1].Address != second.Address {
		t.Errorf("recorded %+v", worlds)
	}
}

// interrupting is a chain that takes no more transactions after some.
type interrupting struct {
	client.Backend
	left int
}

func (c *interrupting) SendTransaction(ctx context.Context, tx *types.Transaction) error {
	if c.left--; c.left < 0 {
		return errors.New("connection lost")
	}
	return c.Backend.SendTransaction(ctx, tx)
}

func TestAMigrationStoppedAfterAnyTransactionFinishes(t *testing.T) {
	t.Parallel()
	whole, stopped := newStage(t, tatami.Config{}), newStage(t, tatami.Config{})
	for _, s := range []*stage{whole, stopped} {
		s.edit("[enums]", "rooms = true\n[enums]")
	}
	want := whole.migrate()

	for runs := uint64(0); runs < whole.height(); runs++ {
		stopped.target.Client = client.New(&interrupting{stopped.devnet.Client(), 1}, stopped.devnet.Transactor(0))
		_ = must(stopped.plan()).Apply(t.Context(), project.Progress{})
	}
	stopped.signAs(0)
	if steps := must(stopped.plan()).Steps; len(steps) > 0 || stopped.height() != whole.height() {
		t.Fatalf("%d transactions leave %v; one run takes %d", stopped.height(), steps, whole.height())
	}
	got := stopped.target.Client.World(must(project.Deployments(stopped.dir))[0].Address)
	must(0, stopped.play(got, "spawn"))
	if room, _, err := must(got.Rooms(t.Context())).Create(t.Context(), common.Address{}); room != 0 || err != nil || got.Address != want.Address {
		t.Errorf("room %d, %v, in the world at %s", room, err, got.Address)
	}
}

func TestAnInterruptedRunsSystemLosesItsRightsWhenItLeaves(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	s.target.Client = client.New(&interrupting{s.devnet.Client(), 12}, s.devnet.Transactor(0))
	wantError(t, must(s.plan()).Apply(t.Context(), project.Progress{}), "connection lost", "9 of 11 steps were done: migrate again")
	s.signAs(0)
	s.systems = nil
	unnamed := must(project.Deployments(s.dir))[0].Systems["actions"].Hex()
	s.migrate("revoke writer "+unnamed+" of Position", "record system "+unnamed)
}

func TestAnUnsafeChangeIsRefusedByItsField(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	s.migrate()
	for _, test := range []struct{ from, to, want string }{
		{`uint8 remaining`, `uint16 remaining`, "model Moves: field remaining changes from uint8 to uint16"},
		{`"uint8 remaining", `, ``, "model Moves: field remaining is renamed, moved or removed"},
		{`, "Direction last_direction"`, ``, "model Moves: field last_direction is removed"},
		{`"Left", "Right"`, `"Right", "Left"`, "model Moves: field last_direction has type Direction, whose definition changes"},
		{`"uint32 y"`, `"uint32 y", "uint32 z"`, "model Position: field vec has type Vec2, whose definition changes"},
		{`"address player"`, `"address player", "uint8 slot"`, "model Position: the keys change"},
		{`models.Moves`, `models.MOVES`, "model MOVES: the world has a model Moves"},
	} {
		s.toml = modelsOnly
		s.edit(test.from, test.to)
		s.refused(test.want, "nothing was sent")
	}
}

func TestWhatSomeoneElseOwnsIsRefused(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	s.migrate()
	s.signAs(1) // a colleague, with the same deployments.json
	s.edit("[models.Moves]", "[models.Extra]\nkeys = [\"bool k\"]\nfields = [\"bool v\"]\n[models.Moves]")
	s.refused("the world belongs to someone else", "system actions belongs to someone else", s.devnet.Address(1).Hex())

	s.target.World = genesis.World
	s.migrate()
	s.signAs(0) // the world's owner, who could take them over
	s.refused("system actions belongs to someone else")
	s.systems[0].Name = "mine"
	s.refused("model Position belongs to someone else")

	s.dir, s.systems[0].Writes = t.TempDir(), nil // reading needs no right
	s.migrate("deploy system mine", "describe system mine")
	s.edit(`"bool v"`, `"bool v", "bool w"`)
	s.refused("model Extra belongs to someone else")

	s.target.World = s.devnet.Address(5)
	s.refused("there is no world at")
}

func TestAGoSystemNeedsANodeThatHasIt(t *testing.T) {
	t.Parallel()
	inGo := compiled("actions", native.Actions.Class().Code(), "Position", "Moves")
	inGo.Language, inGo.ABI = project.Go, native.Actions.ABI()

	plain := newStage(t, tatami.Config{})
	plain.systems[0] = inGo
	plain.refused("system actions is written in Go, and this node lacks it", "tatami dev")

	s := newStage(t, tatami.Config{Classes: []*executor.Class{native.Actions.Class()}})
	w := s.migrate()
	must(0, s.play(w, "spawn"))
	s.systems[0] = inGo
	s.migrate()
	must(0, s.play(w, "move", "Right"))
	s.wantFields(w, "Position", `"vec":{"x":11,"y":10}`)
}

func TestASystemWithImmutablesIsDeployedOnce(t *testing.T) {
	t.Parallel()
	s := newStage(t, tatami.Config{})
	s.systems[0].ClassHash = common.Hash{1} // the compiler's code has zeros where the chain's has values
	m := must(s.plan())
	must(0, m.Apply(t.Context(), project.Progress{}))
	if steps := must(s.plan()).Steps; len(steps) > 0 {
		t.Errorf("still to do: %v", steps)
	}
}
