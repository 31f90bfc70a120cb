package graphql_test

import (
	"fmt"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/world/schema"
)

func TestPagesAtASnapshot(t *testing.T) {
	t.Parallel()
	m := model("Unit", "Mood side, uint8 id", "Vec vec, string name")
	d := start(t, tatami.Config{}, m)
	set := func(side string, id, x int) []byte {
		log := must(d.World().SetEntity(ctx, m, []any{side, id}, []any{[]any{x, -1}, "\xff"})).Logs[0]
		change := must(schema.ParseChange(log.Topics, log.Data))
		return fmt.Appendf(nil, `{"packedKeys":"%#x","packedFields":"%#x"}`, change.Keys, change.Value)
	}
	before := must(d.Snapshot())
	var glad []string
	for id := range 4 {
		glad = append(glad, string(set("Glad", id, 1)))
		set("Sad", id, 1)
	}
	check(d.MineBlocks(1))
	var first struct {
		Status struct{ BlockHash, Snapshot string }
		A      struct{ PageInfo struct{ EndCursor string } }
	}
	check(d.Query(ctx, `{ status { blockHash snapshot } a: records(model: "Unit", keyPrefix: ["Glad"], first: 1) { pageInfo { endCursor } } }`, nil, &first))
	if first.Status.BlockHash != d.Head().Hash.Hex() {
		t.Errorf("the status is of the block %s", first.Status.BlockHash)
	}

	set("Glad", 2, 5)
	set("Glad", 2, 6)
	set("Sad", 2, 5)
	set("Glad", 9, 1)
	must(d.World().DeleteEntity(ctx, m, "Glad", 0))
	again := string(set("Glad", 0, 7))
	page := func(arguments string) string {
		return `{ a: records(model: "Unit", ` + arguments + `) { edges { node { packedKeys packedFields } } } }`
	}
	at := fmt.Sprintf("at: %q", first.Status.Snapshot)
	d.expect(nodes(glad[2], glad[1], glad[0]), page(fmt.Sprintf(`keyPrefix: ["1"], after: %q, %s`, first.A.PageInfo.EndCursor, at)))
	d.expect(nodes(again), page(`keyPrefix: ["Glad"], where: {field: "vec.x", value: 7}`))
	d.expect(`{"a":{"totalCount":2}}`, `{ a: records(model: "Unit", keyPrefix: ["*", "0x2"], `+at+`) { totalCount } }`)

	d.refused("keyPrefix has 3 keys, and Unit has 2", page(`keyPrefix: ["*", "*", "*"]`))
	d.refused("keyPrefix: id: ", page(`keyPrefix: ["*", "256"]`))
	d.refused("at cannot be used with", page(`offset: 1, `+at))
	d.refused("must be one that status", page(`at: "12"`))
	must(d.Revert(before))
	for id := range 10 { // another chain, of the same length
		set("Sad", id, 2)
	}
	d.refused(`"message":"the snapshot is no longer on the chain`, page(at))
}
