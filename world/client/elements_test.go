package client_test

import (
	"errors"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

func TestRecordsOfVersion1GainHasAndElements(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	devnet := tatami.ForTest(t, tatami.Config{Chain: node.Config{LoadState: "../../testdata/formats/v1/game/state.json"}})
	world := worldAs(devnet, 0)
	plain := schema.Model{
		Name: "Plain", Keys: []abitype.Member{must(abitype.ParseMember("uint8 id", nil))},
		Fields: []abitype.Member{must(abitype.ParseMember("int72[] marks", nil))},
	}
	listed := plain
	listed.Name, listed.Indexed = "Listed", true
	for _, m := range []schema.Model{plain, listed} {
		must(world.RegisterModel(ctx, must(world.Client().DeployClass(ctx, m.ClassCode()))))
		must(world.SetEntity(ctx, m, []any{1}, []any{"[1, -2, 3]"}))
		must(world.SetEntity(ctx, m, []any{2}, []any{"[]"}))
	}
	shows(t, must(world.Field(ctx, plain, []any{1}, "marks")), "[1 -2 3]")
	_, noHas := world.Has(ctx, plain, 1)
	_, noArray := world.Array(ctx, plain, []any{1}, "marks")
	if !errors.Is(noHas, client.ErrOldWorld) || !errors.Is(noArray, client.ErrOldWorld) {
		t.Errorf("got %v and %v, want ErrOldWorld", noHas, noArray)
	}
	refused(t, world.Install(ctx, []schema.Model{{Name: "Tag", Keys: plain.Keys}}, nil), "model Tag needs a world of version 2")

	must(world.Send(ctx, "upgradeWorld", must(world.Client().DeployClass(ctx, solidity.World.Code()))))
	has := func(m schema.Model) []bool {
		return []bool{must(world.Has(ctx, m, 1)), must(world.Has(ctx, m, 2)), must(world.Has(ctx, m, 3))}
	}
	shows(t, has(listed), "[true true false]")
	shows(t, has(plain), "[true false false]") // version 1 left no trace of the zeros
	must(world.SetEntity(ctx, plain, []any{2}, []any{"[]"}))
	shows(t, has(plain), "[true true false]")

	marks := must(world.Array(ctx, plain, []any{1}, "marks"))
	receipt := must(marks.Push(ctx, -4)) // it lies across two words
	must(marks.Set(ctx, 0, 9))
	shows(t, must(world.Entity(ctx, plain, 1)), "{id: 1, marks: [9, -2, 3, -4]}")
	shows(t, []any{must(marks.Len(ctx)), must(marks.Get(ctx, 3))}, "[4 -4]")

	tx := must(devnet.Transaction(ctx, receipt.TxHash))
	call, _ := client.NewDecoder(devnet.Client()).Call(ctx, *tx.To(), tx.Data())
	shows(t, call, `world.push(modelName: "Plain", keys: {id: 1}, fieldIndex: "marks", value: -4)`)
}
