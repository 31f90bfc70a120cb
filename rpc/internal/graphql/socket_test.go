package graphql_test

import (
	"fmt"
	"testing"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/schema"
)

func TestSubscribersHearOfDeletesAndRewinds(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	s := d.subscribe(`subscription { a: entityUpdated { keys deleted models { ... on Score { points } } } }`)
	with := func(points int) string {
		return fmt.Sprintf(`{"keys":["1"],"deleted":false,"models":[{"points":%d}]}`, points)
	}
	const gone = `{"keys":["1"],"deleted":true,"models":[]}`

	d.set(score, 1, 2)
	snapshot := must(d.Snapshot())
	d.set(score, 1, 3)
	id := must(d.World().DeleteEntity(ctx, score, 1)).Logs[0].Topics[2].Hex()
	s.next(with(2))
	s.next(with(3))
	s.next(gone)
	d.expect(`{"scoreModels":{"totalCount":0},"entities":{"edges":[]},"entity":null}`, `{ scoreModels { totalCount } entities { edges { cursor } } entity(id: "`+id+`") { id } }`)

	must(d.Revert(snapshot))
	s.next(with(2))
	check(d.Reset()) // takes the model too
	s.next(gone)
	check(d.World().Install(ctx, []schema.Model{score}, nil))
	d.set(score, 1, 4)
	s.next(with(4))
}

func TestEachSubscriptionHearsItsOwn(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{})
	models := d.subscribe(`subscription { a: modelRegistered(id: "moves") { name version graphqlField } }`)
	check(d.DeployExample(ctx))
	models.next(`{"name":"Moves","version":1,"graphqlField":"movesModels"}`)

	player := d.Address(1)
	entity := d.subscribe(fmt.Sprintf(`subscription { a: entityUpdated(id: "%s") { modelNames history { totalCount } } }`, crypto.Keccak256Hash(make([]byte, 12), player[:])))
	events := d.subscribe(fmt.Sprintf(`subscription { a: eventEmitted(keys: ["*", "%s"]) { name args } }`, player))
	bySystem := d.subscribe(`subscription { a: eventEmitted(system: "actions") { name } }`)
	byOther := d.subscribe(fmt.Sprintf(`subscription { a: eventEmitted(system: "%s") { name } }`, player))
	actions := must(d.World().System(ctx, "actions"))
	play := func(account int, function string, args ...any) {
		must(actions.Client().As(d.Transactor(account)).Contract(actions.Address, actions.ABI).Send(ctx, function, args...))
	}
	play(2, "spawn")
	play(2, "move", "Left")
	play(1, "spawn")
	entity.next(`{"modelNames":["Position","Moves"],"history":{"totalCount":2}}`) // once for both writes
	play(1, "move", "Up")
	entity.next(`{"modelNames":["Position","Moves"],"history":{"totalCount":4}}`)
	moved := fmt.Sprintf(`{"name":"Moved","args":{"player":"%s","direction":"Up"}}`, player)
	events.next(moved)
	bySystem.next(`{"name":"Moved"}`)
	byOther.quiet()
	d.expect(nodes(moved), fmt.Sprintf(`{ a: events(keys: ["*", "%s"], system: "%s") { edges { node { name args } } } }`, player, actions.Address))

	updates := d.greeted("/graphql")
	updates.ask("1", `subscription { a: indexUpdated { rewound schemaChanged models } }`)
	updates.next(`{"rewound":false,"schemaChanged":false,"models":[]}`)
	check(d.Rollback(1))
	updates.next(`{"rewound":true,"schemaChanged":false,"models":["Position","Moves"]}`)
}

func TestEntitiesAreChosenByModelAndKeyPrefix(t *testing.T) {
	t.Parallel()
	seat, hand := model("Seat", "uint32 room, uint32 place", "uint8 n"), model("Hand", "uint32 room, uint32 place", "uint8 n")
	d := start(t, tatami.Config{}, seat, hand)
	s := d.subscribe(`subscription { a: entityUpdated(models: ["Seat"], keyPrefix: ["7"]) { keys modelNames } }`)
	set := func(m schema.Model, room, place int) { must(d.World().SetEntity(ctx, m, []any{room, place}, []any{1})) }
	set(seat, 8, 7)
	set(seat, 7, 1)
	set(hand, 7, 1) // the entity has a Seat, which does not change
	must(d.World().DeleteEntity(ctx, seat, 7, 1))
	s.next(`{"keys":["7","1"],"modelNames":["Seat"]}`)
	s.next(`{"keys":["7","1"],"modelNames":["Hand"]}`)
	d.expect(nodes(`{"keys":["8","7"]}`), `{ a: entities(keyPrefix: ["8"]) { edges { node { keys } } } }`)
}

func TestWhereTakesAlternatives(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	for id := range 4 {
		d.set(score, id, 10*id)
	}
	d.expect(nodes(`{"id":3}`, `{"id":1}`), `{ a: scoreModels(where: {idGT: 0, or: [{pointsLT: 20}, {idGTE: 2, or: {points: 30}}]}) { edges { node { id } } } }`)
	d.expect(nodes(), `{ a: scoreModels(where: {or: []}) { edges { node { id } } } }`)
	d.expect(`{"a":{"totalCount":2}}`, `{ a: records(model: "Score", where: {or: [[{field: "id", value: 1}], [{field: "points", op: GT, value: 20}]]}) { totalCount } }`)
	d.refused("needs a field and a value", `{ records(model: "Score", where: {field: "id"}) { totalCount } }`)
}

func TestASubscriptionKeepsToItsWorld(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	const query = `subscription { a: entityUpdated { keys } }`
	newest, fixed := d.subscribe(query), d.greeted("/graphql?world=genesis")
	fixed.ask("1", query)
	fixed.quiet()
	other := must(d.World().Client().SpawnWorld(ctx, "other"))
	check(other.Install(ctx, []schema.Model{score}, nil))
	must(other.SetEntity(ctx, score, []any{1}, []any{1}))
	newest.next(`{"keys":["1"]}`)
	d.set(score, 2, 2)
	must(other.SetEntity(ctx, score, []any{3}, []any{3}))
	newest.next(`{"keys":["3"]}`)
	fixed.next(`{"keys":["2"]}`)
}

func TestTheSocketProtocol(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{RPC: rpc.Config{Limits: rpc.Limits{Filters: 1, RequestBytes: 1000}}})
	const subscription = `subscription { entityUpdated { id } }`
	s := d.greeted("/graphql")
	for query, why := range map[string]string{
		`{ nope }`: "Cannot query field", `subscription { entityUpdated(id: "1") { id } }`: "64 hex digits", `subscription { __typename }`: "top level field",
		`subscription { entityUpdated { id } eventEmitted { id } }`: "only one top level field", `subscription($id: ID!) { entityUpdated(id: $id) { id } }`: "was not provided",
		`subscription { a: entityUpdated { id } b: entityUpdated { id } }`: "only one top level field",
	} {
		s.ask("1", query)
		s.hear(why)
	}
	s.ask("1", subscription)
	s.ask("2", subscription)
	s.hear("--max-filters")
	s.ask("2", `{ a: world { name } }`)
	s.next(`{"name":"genesis"}`)
	s.hear(`{"id":"2","type":"complete"}`)
	s.say(`{"id":"1","type":"complete"}`)
	s.ask("1", subscription) // takes its id and its place at once
	s.say(fmt.Sprintf("%1000s", `{"type":"ping"}`))
	s.hear("pong")
	s.ask("1", subscription)
	s.hear("4409")

	for message, why := range map[string]string{
		`{"type":"connection_init"}`: "4429", `{`: "4400", `{"type":"start"}`: "4400", `{"type":"subscribe"}`: "4400",
		fmt.Sprintf("%1001s", `{"type":"ping"}`): "--max-request-bytes",
	} {
		s := d.greeted("/graphql")
		s.say(message)
		s.hear(why)
	}
	s = d.dial("/graphql")
	s.ask("1", subscription)
	s.hear("4401")
	d.refused("needs a WebSocket", subscription)

	s = d.greeted("/graphql")
	check(d.Close())
	s.hear("1001")
}
