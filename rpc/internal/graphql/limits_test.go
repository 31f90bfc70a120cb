package graphql_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/rpc/internal/graphql"
)

func TestLimits(t *testing.T) {
	note := model("Note", "uint8 id", "string text")
	const sized = `query($n: Int = %d) { noteModels(last: $n) { edges { node { ...f } } } } fragment f on Note { id }`
	const texts = `{ a: noteModels(where: {id: %d}) { b: edges { c: node { d: text } } } }`
	for _, c := range []struct {
		flag        string
		limits      graphql.Limits
		under, over string
	}{
		{"--max-graphql-bytes", graphql.Limits{QueryBytes: 50}, fmt.Sprintf("%50s", "{ world { name } }"), fmt.Sprintf("%51s", "{ world { name } }")},
		{"--max-graphql-depth", graphql.Limits{Depth: 4}, fmt.Sprintf(sized, 1), `{ noteModels { edges { node { ...f } } } } fragment f on Note { entity { id } }`},
		{"--max-graphql-cost", graphql.Limits{Cost: 2 + 2*20}, fmt.Sprintf(sized, 20), fmt.Sprintf(sized, 21)},
		{"--max-page-size", graphql.Limits{PageSize: 20}, fmt.Sprintf(sized, 20), fmt.Sprintf(sized, 21)},
		{"--max-reply-bytes", graphql.Limits{ReplyBytes: len(`{"a":{"b":[{"c":{"d":""}}]}}`) + 100}, fmt.Sprintf(texts, 100), fmt.Sprintf(texts, 101)},
	} {
		d := start(t, tatami.Config{Index: rpc.IndexLimits{GraphQL: c.limits}}, note)
		d.set(note, 100, strings.Repeat("a", 100))
		d.set(note, 101, strings.Repeat("a", 101))
		d.refused(c.flag, c.over)
		if got := d.post(c.under); strings.Contains(got, "errors") {
			t.Errorf("just under %s: %s", c.flag, got)
		}
		d.set(note, 1, "it still mines")
	}
	d := start(t, tatami.Config{Index: rpc.IndexLimits{Index: index.Limits{SQLTime: time.Nanosecond}}})
	d.refused("--max-sql-time", `{ entities { totalCount } }`)
}

func TestWastefulQueriesAreRefusedBeforeTheyRun(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{})
	doubling := "{ ...f0 } fragment f40 on Query { __typename }"
	for i := range 40 {
		doubling += fmt.Sprintf(" fragment f%d on Query { ...f%d ...f%[2]d }", i, i+1)
	}
	d.refused("--max-graphql-cost", doubling)
	d.refused("--max-graphql-cost", "{"+strings.Repeat("a: world { name } a: status { name } ", 300)+"}")
	d.refused("--max-graphql-cost", `query($n: Int) { entities(first: $n) { edges { node { history(first: $n) { edges { node { id } } } } } } }`, `{"n": 1000}`)
	d.refused("--max-graphql-cost", "{ __schema { types {"+strings.Repeat("fields { type { ", 7)+"name"+strings.Repeat("} } ", 7)+"} } }")
	d.refused("--max-graphql-depth", "{ entities(keys: "+strings.Repeat("[", 5000))
	d.refused("within itself", `{ ...a } fragment a on Query { world { name } ...b } fragment b on Query { ...a }`)
}

func TestSyntax(t *testing.T) {
	t.Parallel()
	d := start(t, tatami.Config{}, score)
	const want = `{"a":{"totalCount":0}}`
	for _, query := range []string{
		"\uFEFF# 畳 \"\r\n{ # é\r\n a: scoreModels { totalCount } }",
		`{ a: scoreModels(after: null) { totalCount } }`,
		`{ a: scoreModels(after: null, where: {id: null, points: 1}, first: null) { totalCount } }`,
		`query($n: Int = null) { a: scoreModels(first: $n) { totalCount edges @skip(if: true) { cursor } } }`,
	} {
		d.expect(want, query)
	}
	d.expect(`{"z":{"name":"genesis","blockNumber":0},"__typename":"Query"}`, `{ z: world { name } __typename ... { z: world { blockNumber } } }`)
	d.refused(`"locations":[{"line":3,"column":3}]`, "# é\n{\n  nope }")
	d.refused("only one of first", `{ scoreModels(first: 1, last: 1) { totalCount } }`)
	d.refused("cannot be negative", `{ scoreModels(first: -1) { edges { cursor } } }`)
	d.refused("not from this list", `{ scoreModels(after: "x") { edges { cursor } } }`)
	d.refused("invalid value", `query($n: Int) { scoreModels(first: $n) { totalCount } }`, `{"n": 1.5}`)
	d.refused("must be a JSON object", `{ __typename }`, `[]`)
	d.refused("no mutations", `mutation { a }`)
	d.refused("operationName", `query a { __typename } query b { __typename }`)
	d.refused("Syntax Error", `type A { a: Int }`)
	d.refused(`has no field \"pints\"`, `query($w: ScoreWhereInput) { scoreModels(where: $w) { totalCount } }`, `{"w": {"pints": 1}}`)
	d.refused("not of type Int", `{ scoreModels(first: 4294967296) { totalCount } }`)
	d.refused("not of type OrderDirection", `{ scoreModels(order: {field: ID, direction: UP}) { totalCount } }`)
	d.refused("Unknown directive", `{ ... @defer { __typename } }`)
}

func TestRoutes(t *testing.T) {
	t.Parallel()
	d, off := start(t, tatami.Config{}), start(t, tatami.Config{NoIndex: true})
	expect := func(d devnet, status int, want, method, path, body string, headers ...string) {
		t.Helper()
		if got, answer := d.send(method, path, body, headers...); got != status || !strings.Contains(answer, want) {
			t.Errorf("%s %s %v gave %d %.200s, want %d and %q", method, path, headers, got, answer, status, want)
		}
	}
	expect(d, 200, `{"data":{"b":"Query"}}`, "GET", "/graphql?operationName=b&query="+url.QueryEscape("query a { a: __typename } query b { b: __typename }"), "")
	expect(d, 200, "genesis", "POST", "/graphql", "{ world { name } }", "Content-Type", "application/graphql")
	expect(d, 200, "genesis", "POST", "/graphql", "\uFEFF"+`{"query": "{ world { name } }", "variables": null, "operationName": null}`)
	expect(d, 400, "must be JSON", "POST", "/graphql", "{ world { name } }")
	expect(d, 400, "/graphql/ui", "GET", "/graphql", "")
	expect(d, 405, "GET or POST", "PUT", "/sql", "")
	expect(d, 200, `[{"a":1}]`, "GET", "/sql?query=SELECT+1+a", "")
	expect(d, 400, "only queries that read", "POST", "/sql", "DELETE FROM _changes")
	expect(d, 200, "/graphql/ui/console.js", "GET", "/graphql/ui", "")
	expect(d, 200, "graphiql-container", "GET", "/graphql/ui/console.js", "")

	const modern = "application/graphql-response+json"
	expect(d, 200, "Cannot query field", "POST", "/graphql", `{"query": "{ nope }"}`)
	expect(d, 200, "Cannot query field", "POST", "/graphql", `{"query": "{ nope }"}`, "Accept", modern+";q=0.5, application/json")
	expect(d, 400, "Cannot query field", "POST", "/graphql", `{"query": "{ nope }"}`, "Accept", modern+", application/json;q=0.9")
	expect(d, 200, "64 hex digits", "POST", "/graphql", `{"query": "{ entity(id: 1) { id } }"}`, "Accept", modern)

	upgrade := []string{"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="}
	for _, path := range []string{"/graphql", "/graphql/ui", "/sql"} {
		for _, headers := range [][]string{nil, upgrade} {
			expect(d, http.StatusForbidden, "--allow-origin", "GET", path, "", append(headers, "Origin", "https://stranger.example")...)
			expect(d, http.StatusForbidden, "--allow-host", "GET", path, "", append(headers, "Host", "stranger.example")...)
		}
		expect(off, http.StatusNotFound, "--no-index", "GET", path, "")
	}
	expect(d, 200, "[]", "POST", "/sql", "SELECT * FROM Room", "Origin", "http://localhost:5173")
	if err := off.Query(ctx, "{ __typename }", nil, new(any)); err == nil {
		t.Error("a devnet with no index answered a query")
	}
}
