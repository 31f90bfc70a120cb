//go:build !postgres

package index_test

import (
	"encoding/json"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/schema"
)

func TestTheNodesIndexFollowsItsStorage(t *testing.T) {
	t.Parallel()
	config := tatami.Config{Chain: node.Config{Dir: t.TempDir()}}
	d := tatami.ForTest(t, config)
	note := model("Note", "uint32 id", "string text")
	check(d.World().Install(ctx, []schema.Model{score, note}, nil))
	must(d.World().SetEntity(ctx, score, []any{0}, []any{1}))
	must(d.World().SetEntity(ctx, note, []any{1}, []any{"a"}))
	slot := func(model string, id int) common.Hash {
		return world.RecordSlots(model)(crypto.Keccak256Hash(executor.Encode(id)))
	}
	set := func(slot, value common.Hash) { check(d.Node.SetStorage(d.World().Address, slot, value)) }
	expect := func(when, want string) {
		t.Helper()
		var answer map[string]struct {
			Edges []struct {
				Node struct{ Value json.RawMessage }
			}
		}
		check(d.Query(ctx, `{ a: records(model: "Score") { edges { node { value } } } b: records(model: "Note") { edges { node { value } } } }`, nil, &answer))
		got := ""
		for _, edge := range append(answer["a"].Edges, answer["b"].Edges...) {
			got += string(edge.Node.Value)
		}
		same(t, when, got, want)
	}
	const first = `{"id":0,"points":1}{"id":1,"text":"a"}`
	expect("at first", first)

	snapshot := must(d.Snapshot())
	set(slot("Score", 0), executor.Word(5))
	set(slot("Score", 1), executor.Word(6)) // of an entity that has only a Note
	texts := executor.Slot(slot("Note", 1)).Add(schema.MaxFields)
	set(crypto.Keccak256Hash(make([]byte, 32), texts[:]), common.Hash{0: 'b', 31: 2})
	expect("after the edits", `{"id":1,"points":6}{"id":0,"points":5}{"id":1,"text":"b"}`)
	must(d.Revert(snapshot))
	expect("after a revert to the same block", first)

	rules := schema.Model{Name: "Rules", Fields: members("uint32 size")}
	check(d.World().Install(ctx, []schema.Model{rules}, nil))
	set(world.RecordSlots("Rules")(crypto.Keccak256Hash()), executor.Word(4))
	var answer json.RawMessage
	check(d.Query(ctx, `{ rulesModels { edges { node { size } } } }`, nil, &answer))
	same(t, "a singleton that was never written", string(answer), `{"rulesModels":{"edges":[{"node":{"size":4}}]}}`)

	// No query comes between an edit and the restart, or the dump.
	for _, c := range []struct {
		points  int
		restart func()
	}{
		{7, func() { check(d.Close()); d = tatami.ForTest(t, config) }},
		{8, func() {
			dump := must(d.DumpState(false))
			d = tatami.ForTest(t, tatami.Config{})
			check(d.LoadState(dump))
		}},
	} {
		set(slot("Score", 0), executor.Word(c.points))
		c.restart()
		expect("on another node", `{"id":0,"points":`+string(rune('0'+c.points))+`}{"id":1,"text":"a"}`)
	}
}
