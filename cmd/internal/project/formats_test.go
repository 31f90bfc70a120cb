package project_test

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func stageOfVersion1(t *testing.T) *stage {
	s := newStage(t, tatami.Config{})
	must(0, os.CopyFS(s.dir, os.DirFS("../../../testdata/formats/v1/project")))
	return s
}

func TestAProjectOfVersion1Opens(t *testing.T) {
	t.Parallel()
	s := stageOfVersion1(t)
	worlds := must(project.Deployments(s.dir))
	first := project.Deployment{
		ChainID: 31337, Name: "fixture", Address: common.HexToAddress("0x7932ddd10a823da868281fb403bfe7ecc062385e"),
		Systems: map[string]common.Address{
			"actions": common.HexToAddress("0xf79a866534be40287c48316380da56e69a68cf25"),
			"rooms":   common.HexToAddress("0x5cbef1e3996135c659b52cd82bc1f4f3caa6f278"),
		},
	}
	if len(worlds) != 2 || !reflect.DeepEqual(worlds[0], first) || worlds[1].Name != "staging" {
		t.Errorf("the deployments are %+v", worlds)
	}

	built, want := must(project.ReadManifest(s.dir)), example.Models()
	want[0].Indexed = true
	var models []schema.Model
	for _, model := range built.Models {
		models = append(models, must(schema.Decode(model.Name, model.Schema)))
	}
	if built.Name != "fixture" || !built.Rooms || !reflect.DeepEqual(models, want) || len(built.Systems) != 1 ||
		built.Systems[0].Source != "src/Actions.sol" || !slices.Equal(built.Systems[0].Writes, []string{"Position", "Moves"}) {
		t.Errorf("the manifest is %+v", built)
	}

	m := must(must(project.Open(s.dir)).Plan(t.Context(), built, s.target))
	must(0, m.Apply(t.Context(), project.Progress{}))
	w := s.target.Client.World(m.World)
	must(0, s.play(w, "spawn"))
	must(0, s.play(w, "move", "Up"))
	s.wantFields(w, "Position", `"vec":{"x":10,"y":9}`)

	// Its tatami.toml still declares the models that its manifest holds.
	s.toml, _, _ = strings.Cut(filesIn(s.dir)["tatami.toml"], "[systems.")
	s.systems = built.Systems
	if steps := must(s.plan()).Steps; len(steps) > 0 {
		t.Errorf("a new build differs by %v", steps)
	}
}

func TestAProjectOfVersion2Opens(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newStage(t, tatami.Config{})
	must(0, os.CopyFS(s.dir, os.DirFS("../../../testdata/formats/v2/project")))
	p, built, recorded := must(project.Open(s.dir)), must(project.ReadManifest(s.dir)), must(project.Deployments(s.dir))[0]
	if badge := recorded.Contracts["badge"]; recorded.FirstBlock != 7 || recorded.Revision != 1 || len(badge.ABI) == 0 || len(badge.Args) != 32 {
		t.Errorf("the deployment is %+v", recorded)
	}
	m := must(p.Plan(ctx, built, s.target))
	must(0, m.Apply(ctx, project.Progress{}))
	shop := recorded.Systems["shop"]
	if m.Contracts[0].Address != recorded.Contracts["badge"].Address || s.slot(shop, 0).Big().Int64() != 5 {
		t.Errorf("the migration is %+v", m)
	}

	// With the notes of that time in the world, the project is up to date, and its storage is known.
	var notes map[string]json.RawMessage
	must(0, json.Unmarshal([]byte(filesIn(s.dir)["notes.json"]), &notes))
	for key, resource := range map[string]client.Resource{"tatami.system.1": client.SystemResource(shop), "tatami.owners.1": {}} {
		must(s.target.Client.World(m.World).Send(ctx, "setNote", resource[:], common.RightPadBytes([]byte(key), 32), []byte(notes[key])))
	}
	if again := must(p.Plan(ctx, built, s.target)); len(again.Steps)+len(again.Warnings) > 0 {
		t.Errorf("still to do: %v, %q", again.Steps, again.Warnings)
	}
	next := &built.Systems[0]
	next.ClassHash, next.CreationCode, next.Storage = common.Hash{}, append(next.CreationCode, 0), next.Storage[1:]
	_, err := p.Plan(ctx, built, s.target)
	wantError(t, err, "storage variable price is removed")
}

func TestUnreadableDeploymentsAreRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	s := stageOfVersion1(t)
	p, built := must(project.Open(s.dir)), must(project.ReadManifest(s.dir))
	for text, want := range map[string]string{
		`{"format": 3, "worlds": {}}`:      "deployments.json has format 3",
		`{"worlds": []}`:                   "deployments.json is damaged",
		"<<<<<<< HEAD\n" + `{"format": 1}`: "deployments.json is damaged",
	} {
		write(t, s.dir, "deployments.json", text)
		before := filesIn(s.dir)
		_, err := p.Plan(t.Context(), built, s.target)
		if wantError(t, err, want); !maps.Equal(filesIn(s.dir), before) {
			t.Error("a file changed")
		}
	}
}
