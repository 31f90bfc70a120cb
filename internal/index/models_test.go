package index_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

func TestSingletonsAndTags(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	config, dead := schema.Model{Name: "Config", Fields: members("uint8[2] size")}, schema.Model{Name: "Dead", Keys: members("uint8 id")}
	check(d.World().Install(ctx, []schema.Model{config, dead}, nil))
	must(d.World().SetEntity(ctx, config, nil, []any{[]any{0, 0}}))
	for id := range 2 {
		must(d.World().SetEntity(ctx, dead, []any{id}, nil))
	}
	must(d.World().DeleteEntity(ctx, dead, 0))
	x := open(t, index.Config{Source: remote(d)})
	same(t, "SQL", string(must(x.SQL(ctx, "", "SELECT * FROM Config, Dead"))), `[{"size":"[0,0]","id":1}]`)
	read(x, func(v *indexdb.View) {
		var entities []string
		for _, e := range all(v.Entities(nil)) {
			entities = append(entities, fmt.Sprint(e.Keys, " ", string(e.Records[0].JSON())))
		}
		same(t, "entities", entities[:2], []string{`[1] {"id":1}`, `[] {"size":[0,0]}`})
	})
}

func TestASystemKeepsTheEventsOfItsEarlierABIs(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	rooms := must(d.World().Rooms(ctx)).Address
	must(d.World().Send(ctx, "describeSystem", rooms, "rooms", `[{"type":"event","name":"Later","inputs":[]}]`))
	read(open(t, index.Config{Source: remote(d)}), func(v *indexdb.View) {
		events := v.World.System(rooms).Events()
		same(t, "the newest", events[0].Name, "Later")
		same(t, "an old one", slices.ContainsFunc(events, func(e abitype.Entry) bool { return e.Name == "MemberJoined" }), true)
	})
}

func TestALongArraysHistoryIsWholeAndSmall(t *testing.T) {
	t.Parallel()
	const first, pushes = 200, 40
	d := tatami.ForTest(t, tatami.Config{})
	m := model("Log", "uint8 id", "uint8[] moves")
	check(d.World().Install(ctx, []schema.Model{m}, nil))
	must(d.World().SetEntity(ctx, m, []any{0}, []any{slices.Repeat([]any{7}, first)}))
	x := open(t, index.Config{Source: remote(d)})
	for i := range pushes {
		if must(d.World().Send(ctx, "push", "Log", pack(m.Keys, 0), 0, pack(m.Keys, i))); i%7 == 0 {
			check(x.Sync(ctx))
		}
	}
	check(d.Rollback(5))
	read(x, func(v *indexdb.View) {
		changes := all(must(v.Changes(indexdb.ChangeFilter{Model: "Log", OldestFirst: true})))
		same(t, "changes", len(changes), 1+pushes-5)
		for i, c := range changes[1:] {
			before, after := c.Before.Values[1].([]abitype.Value), c.After.Values[1].([]abitype.Value)
			same(t, "a push", fmt.Sprint(c.Kind, len(before), after), fmt.Sprint(indexdb.FieldSet, first+i, append(before, i)))
		}
	})
	same(t, "whole copies", cell(x, "SELECT count(*) FROM _changes WHERE length(value) > 6000"), "3")
}
