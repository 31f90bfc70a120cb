package graphql_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

func TestEveryType(t *testing.T) {
	t.Parallel()
	m := model("All", "address player", "bool on, int8 tiny, uint32 most, uint64 wide, bytes2 two, bytes blob, string name, Mood mood, Vec vec, Bag bag, Mood[] moods")
	d := start(t, tatami.Config{}, m)
	d.set(m, d.Address(0), true, -128, 4294967295, "18446744073709551615", "0xab01", "0x", "Ann", "null", []any{1, -2}, []any{[]any{3}}, []any{"Glad"})
	value := `{"player":"` + d.Address(0).Hex() + `","on":true,"tiny":-128,"most":4294967295,"wide":"18446744073709551615","two":"0xab01","blob":"0x",` +
		`"name":"Ann","mood":"null","vec":{"x":1,"y":-2},"bag":{"items":[3]},"moods":["Glad"]}`
	d.expect(nodes(value), `{ a: allModels { edges { node { player on tiny most wide two blob name mood vec { x y } bag { items } moods } } } }`)
	d.expect(nodes(`{"value":`+value+`}`), `{ a: records(model: "all") { edges { node { value } } } }`)

	for where, count := range map[string]int{
		`player: "` + strings.ToLower(d.Address(0).Hex()) + `"`: 1, `playerLIKE: "0xF39%"`: 1, `playerNEQ: "` + d.Address(0).Hex() + `"`: 0,
		`on: true`: 1, `on: false`: 0, `tinyLT: -127`: 1, `tinyLT: -128`: 0, `mostGTE: 4294967295`: 1, `wide: 18446744073709551615`: 1,
		`wideGT: "0xfffffffffffffffe"`: 1, `two: "0xAB01"`: 1, `blob: "0x"`: 1, `nameLIKE: "A_n"`: 1, `name: "ann"`: 0, `name: ""`: 0,
		`mood: "null"`: 1, `moodIN: [Sad, 1]`: 0, `moodGT: Glad`: 1, `moodNOTIN: []`: 1, `vec: {x: 1, yLTE: -2}`: 1, `vec: {x: 1, yGT: -2}`: 0, `tiny: null`: 1,
	} {
		d.expect(fmt.Sprintf(`{"a":{"totalCount":%d}}`, count), `{ a: allModels(where: {`+where+`}) { totalCount } }`)
	}
	d.refused("does not fit int8", `{ allModels(where: {tiny: 128}) { totalCount } }`)
	d.refused("Sad, Glad, null", `{ allModels(where: {mood: Mad}) { totalCount } }`)
	d.refused("cannot be filtered", `{ records(model: "All", where: {field: "moods", value: 1}) { totalCount } }`)
	d.refused("it has player, on", `{ records(model: "All", order: {field: "x\"; DROP TABLE _changes"}) { totalCount } }`)
	d.refused("does not apply", `{ records(model: "All", where: {field: "on", op: LIKE, value: "%"}) { totalCount } }`)
}

func TestSingletonsTagsAndArrays(t *testing.T) {
	t.Parallel()
	board, frozen := model("Board", "uint8 id", "Vec[] path, string[] names, Mood[2][] moods, Bag[1] bags"), model("Frozen", "uint8 id", "bool none")
	board.Keys, frozen.Fields = nil, nil
	d := start(t, tatami.Config{}, board, frozen)
	must(d.World().SetEntity(ctx, board, nil, []any{"[(1, 2)]", []any{`a "b"`}, "[[Sad, Glad]]", "[([3])]"}))
	must(must(d.World().Array(ctx, board, nil, "path")).Push(ctx, "(3, -4)"))
	d.expect(nodes(`{"path":[{"y":2},{"y":-4}],"names":["a \"b\""],"moods":[["Sad","Glad"]],"bags":[{"items":[3]}],"entity":{"keys":[]}}`),
		`{ a: boardModels { edges { node { path { y } names moods bags { items } entity { keys } } } } }`)
	d.set(frozen, 1)
	d.set(frozen, 2)
	must(d.World().DeleteEntity(ctx, frozen, 1))
	d.expect(nodes(`{"id":2}`), `{ a: frozenModels(where: {idGT: 0}) { edges { node { id } } } }`)
}

func TestWideNumbersAreExactAndInOrder(t *testing.T) {
	t.Parallel()
	m := model("Number", "uint8 id", "uint256 u, int256 i")
	d := start(t, tatami.Config{}, m)
	above63, top := "9223372036854775809", new(big.Int).Lsh(big.NewInt(1), 255).String()
	unsigned, signed := []string{"0", "9", "10", above63, top}, []string{"-" + top, "-1", "9", "10", above63}
	for id, i := range []int{3, 0, 4, 2, 1} {
		d.set(m, id, unsigned[i], signed[i])
	}
	for field, values := range map[string][]string{"u": unsigned, "i": signed} {
		expect := func(want []string, arguments string, variables ...string) {
			var list []string
			for _, value := range want {
				list = append(list, `{"n":"`+value+`"}`)
			}
			d.expect(nodes(list...), `query($n: BigInt) { a: numberModels(`+arguments+`) { edges { node { n: `+field+` } } } }`, variables...)
		}
		order := "order: {field: " + strings.ToUpper(field)
		for i, value := range values {
			expect(values[i+1:], order+"}, where: {"+field+"GT: $n}", `{"n": `+value+`}`)
			expect(values[i:i+1], "where: {"+field+": $n}", `{"n": "`+value+`"}`)
		}
		slices.Reverse(values)
		expect(values, order+", direction: DESC}, where: {"+field+": $n}")
	}
}

func TestAnyStringStaysText(t *testing.T) {
	t.Parallel()
	m := model("Note", "uint8 id", "string text")
	d := start(t, tatami.Config{}, m)
	for id, c := range []struct{ text, json string }{
		{"a\x00b", `a\u0000b`}, {"\xff\xc3(", `\ufffd\ufffd(`}, {`'); DROP TABLE w1_Note; --"`, `'); DROP TABLE w1_Note; --\"`},
		{"<script>alert(1)</script>", `\u003cscript\u003ealert(1)\u003c/script\u003e`}, {"", ""}, {"a", "a"}, {"畳 # null", "畳 # null"},
	} {
		d.set(m, id, c.text)
		d.expect(nodes(fmt.Sprintf(`{"text":"%s","hex":"0x%x"}`, c.json, c.text)), `{ a: noteModels(first: 1) { edges { node { text hex: text(hex: true) } } } }`)
		if id != 1 { // JSON cannot say it
			d.expect(nodes(fmt.Sprintf(`{"id":%d}`, id)), `{ a: noteModels(where: {text: "`+c.json+`"}) { edges { node { id } } } }`)
		}
	}
	var page struct {
		A struct{ PageInfo struct{ EndCursor *string } }
	}
	for range 7 {
		check(d.Query(ctx, `query($c: String) { a: noteModels(first: 1, after: $c, order: {field: TEXT}) { pageInfo { endCursor } } }`, map[string]any{"c": page.A.PageInfo.EndCursor}, &page))
	}
	d.expect(`{"a":{"pageInfo":{"hasNextPage":false,"endCursor":null}}}`,
		`{ a: noteModels(order: {field: TEXT}, after: "`+*page.A.PageInfo.EndCursor+`") { pageInfo { hasNextPage endCursor } } }`)
}

func TestNoNameBreaksTheSchema(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	d.set(score, 1, 2)
	names := strings.Fields("Query Query_ String entities Subscription ScoreWhereInput ScoreEdge World__Entity World__EntityEdge ModelUnion on null sqlite_schema w1_Score select JSON RoomMessage_")
	for _, name := range names {
		m := model(name, "uint32 id", "uint8 select, uint8 entity, uint8 idGT, uint8 rowid, uint8 null, Vec vec, uint8 vec_x, Bag bag")
		check(d.World().Install(ctx, []schema.Model{m}, nil))
		d.set(m, 1, 2, 3, 4, 5, 6, []any{7, 8}, 9, []any{[]any{}})
	}
	for _, name := range names {
		var about struct {
			Model struct{ GraphqlType, GraphqlField, SQLTable string }
		}
		check(d.Query(ctx, `query($n: ID!) { model(id: $n) { graphqlType graphqlField sqlTable } }`, map[string]any{"n": name}, &about))
		d.expect(nodes(`{"id":1,"select":2,"entity":3,"null":6,"entity_":{"keys":["1"]}}`), `{ a: `+about.Model.GraphqlField+
			`(where: {idGT: 4, idGT_: 0, select: 2, rowid: 5, null: 6}, order: {field: VEC_X_}) { edges { node { ... on `+about.Model.GraphqlType+
			` { id select entity null entity_ { keys } } } } } }`)
		if _, rows := d.send("POST", "/sql", `SELECT "select" FROM "`+about.Model.SQLTable+`"`); rows != `[{"select":2}]` {
			t.Errorf("SQL on %s: %s", name, rows)
		}
	}
	d.expect(nodes(`{"points":2}`), `query($w: ScoreWhereInput) { a: scoreModels(where: $w) { edges { node { points } } } }`, `{"w": {"pointsGT": 1}}`)
	d.expect(`{"a":{"totalCount":1}}`, `{ a: entities { totalCount } }`)
}

func TestAnUpgradeKeepsOldRows(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	d.set(score, 1, 2)
	const query = `{ a: scoreModels(where: {bonus: 0, title: ""}) { edges { node { points bonus title vec { x } tags } } } }`
	d.refused(`Cannot query field \"bonus\"`, query)
	snapshot := must(d.Snapshot())
	check(d.World().Install(ctx, []schema.Model{model("Score", "uint32 id", "uint32 points, uint256 bonus, string title, Vec vec, bytes4[] tags")}, nil))
	d.expect(nodes(`{"points":2,"bonus":"0","title":"","vec":{"x":0},"tags":[]}`), query)
	d.expect(`{"model":{"version":2,"count":1}}`, `{ model(id: "Score") { version count } }`)
	must(d.Revert(snapshot))
	d.refused(`Cannot query field \"bonus\"`, query)
}

func TestAQuerySeesEveryReceipt(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{Chain: node.Config{MaxLogs: 1}}, score)
	var players sync.WaitGroup
	for id := range 4 {
		must(d.World().GrantWriter(ctx, "Score", d.Address(id+1)))
	}
	for id := range 4 {
		players.Go(func() {
			world := d.World().Client().As(d.Transactor(id + 1)).World(d.World().Address)
			for points := range 15 {
				must(world.SetEntity(ctx, score, []any{id}, []any{points}))
				d.expect(nodes(fmt.Sprintf(`{"points":%d}`, points)), fmt.Sprintf(`{ a: scoreModels(where: {id: %d}) { edges { node { points } } } }`, id))
			}
		})
	}
	players.Wait()
}

func TestRoomMessagesAreDecoded(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{})
	rooms := must(d.World().Rooms(ctx))
	must(rooms.Send(ctx, "createRoom"))
	must(rooms.Send(ctx, "joinRoom", 0))
	data, codes, err := schema.EncodeMessage([]abitype.Type{must(abitype.ParseType("uint8", nil)), must(abitype.ParseType("string[]", nil))}, []any{3, []any{"hi"}})
	check(err)
	must(rooms.Send(ctx, "sendMessage", 0, []any{0}, data, codes))
	must(rooms.Send(ctx, "sendMessage", 0, []any{}, "0x01", codes))
	d.expect(nodes(`{"from":0,"to":[],"decoded":null}`, `{"from":0,"to":[0],"decoded":[{"type":"uint8","value":3},{"type":"string[]","value":["hi"]}]}`),
		`{ a: roommessageModels(where: {room: 0}) { edges { node { from to decoded } } } }`)
}

func TestWorlds(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	d.set(score, 1, 2)
	snapshot := must(d.Snapshot())
	other, words := must(d.World().Client().SpawnWorld(ctx, "other")), model("Score", "uint32 id", "string points")
	check(other.Install(ctx, []schema.Model{words}, nil))
	must(other.SetEntity(ctx, words, []any{1}, []any{"two"}))
	must(other.Send(ctx, "setMetadataUri", common.Hash{}, "ipfs://x"))

	const query = `{ a: scoreModels { edges { node { points } } } }`
	d.expect(nodes(`{"points":"two"}`), query)
	d.expect(`{"worlds":[{"name":"genesis","isDefault":false},{"name":"other","isDefault":true}],"entities":{"totalCount":1},"changes":{"totalCount":1}}`,
		`{ worlds { name isDefault } entities(keys: ["1"]) { totalCount } changes { totalCount } }`)
	d.expect(nodes(`{"resourceKind":"world","resource":"`+other.Address.Hex()+`","uri":"ipfs://x"}`), `{ a: metadatas { edges { node { resourceKind resource uri } } } }`)
	for choice, want := range map[string]string{"genesis": `"points":2`, d.World().Address.Hex(): `"points":2`, "other": `"points":"two"`, "third": "no world"} {
		for path, body := range map[string]string{"/graphql": `{"query": "` + query + `"}`, "/sql": "SELECT points FROM Score"} {
			if _, got := d.send("POST", path+"?world="+choice, body); !strings.Contains(got, want) {
				t.Errorf("%s of %s: %s", path, choice, got)
			}
		}
	}

	latest := func(name string) {
		t.Helper()
		d.expect(`{"world":{"name":"`+name+`","isDefault":true}}`, `{ world { name isDefault } }`)
	}
	gold := model("Gold", "uint32 id", "uint32 coins")
	must(d.World().Client().SpawnWorld(ctx, "staging"))
	must(other.SetEntity(ctx, words, []any{2}, []any{"play is no migration"}))
	check(d.World().Install(ctx, []schema.Model{gold}, nil))
	latest("staging")
	check(other.Install(ctx, []schema.Model{gold}, nil))
	latest("other")

	must(d.Revert(snapshot))
	d.expect(nodes(`{"points":2}`), query)
}

func TestHistory(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	d.set(score, 1, 2)
	d.set(score, 9, 9)
	receipt := must(d.World().SetField(ctx, score, []any{1}, "points", 3))
	must(d.World().DeleteEntity(ctx, score, 1))
	id := receipt.Logs[0].Topics[2].Hex()
	d.expect(nodes(
		`{"kind":"set","before":null,"after":{"id":1,"points":2}}`,
		`{"kind":"field","before":{"id":1,"points":2},"after":{"id":1,"points":3}}`,
		`{"kind":"delete","before":{"id":1,"points":3},"after":null}`,
	), `{ a: changes(entity: "`+id+`", direction: ASC) { edges { node { kind before after } } } }`)
	d.expect(fmt.Sprintf(`{"transaction":{"blockNumber":%d,"senderAddress":"%s","to":"%s","changes":{"edges":[{"node":{"kind":"field","entityId":"%s"}}]}}}`, receipt.BlockNumber, d.Address(0), d.World().Address, id),
		`{ transaction(hash: "`+receipt.TxHash.Hex()+`") { blockNumber senderAddress to changes { edges { node { kind entityId } } } } }`)
	d.expect(`{"transaction":null,"changes":{"totalCount":0}}`, `{ transaction(hash: "`+id+`") { id } changes(transaction: "`+id+`") { totalCount } }`)
	d.expect(nodes(`{"name":"RoomMessage"}`, `{"name":"RoomJoined"}`), `{ a: models(offset: 1, limit: 2) { edges { node { name } } } }`)
}
