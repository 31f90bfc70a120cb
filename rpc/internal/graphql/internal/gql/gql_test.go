package gql

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

var limits = Limits{Depth: 16, Cost: 100_000, DefaultPage: 10, PageSize: 100, ReplyBytes: 1 << 20}

// newSchema has a list of three items, whose second fails. Visit is called for each item's n.
func newSchema(t testing.TB, visit func()) *Schema {
	number := func(_, source any, _ map[string]any) (any, error) {
		if visit(); source == 2 {
			return nil, errors.New("two")
		}
		return source, nil
	}
	three := func(any, any, map[string]any) (any, error) { return []int{1, 2, 3}, nil }
	item := Object("Item", Fields{"n": {Type: Int, Resolve: number}, "sure": {Type: NonNull(Int), Resolve: number}})
	anything := Scalar("Any", "")
	where := Input("Where", Fields{"is": {Type: anything}, "way": {Type: Enum("Way", map[string]any{"UP": 1})}})
	where.Fields["or"] = &Field{Type: List(NonNull(where))}
	query := Fields{
		"loose": {Type: List(item), Resolve: three},
		"tight": {Type: List(NonNull(item)), Resolve: three},
		"sure":  {Type: NonNull(List(NonNull(item))), Resolve: three},
		"mixed": {Type: List(Union("Mixed", []*Type{item}, func(any) *Type { return item })), Resolve: three},
		"echo": {Type: anything, Args: map[string]*Type{"where": where, "none": nil}, Resolve: func(_, _ any, args map[string]any) (any, error) {
			return args, nil
		}},
	}
	s, err := NewSchema(query, query)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(ctx context.Context, s *Schema, query, variables string) (json.RawMessage, []Error, error) {
	document, err := s.Parse(query, limits)
	if err != nil {
		return nil, nil, err
	}
	op, err := document.Prepare("", []byte(variables), limits)
	if err != nil {
		return nil, nil, err
	}
	return op.Execute(ctx, nil)
}

func TestAFailedFieldIsNullUpToWhatMayBe(t *testing.T) {
	s := newSchema(t, func() {})
	for query, want := range map[string]string{
		`{ a: loose { b: n } }`:                 `{"a":[{"b":1},{"b":null},{"b":3}]}`,
		`{ a: loose { b: sure } }`:              `{"a":[{"b":1},null,{"b":3}]}`,
		`{ a: tight { b: sure } echo }`:         `{"a":null,"echo":{}}`,
		`{ echo a: sure { b: sure } }`:          `null`,
		`{ a: mixed { ... on Item { b: n } } }`: `{"a":[{"b":1},{"b":null},{"b":3}]}`,
	} {
		data, failed, err := run(t.Context(), s, query, "")
		listed, _ := json.Marshal(failed)
		if err != nil || string(data) != want || len(failed) != 1 || !strings.Contains(string(listed), `"path":["a",1,"b"]`) {
			t.Errorf("%s gave %s, %s, %v", query, data, listed, err)
		}
	}
}

func TestArgumentsAreTheSameAsLiteralsAndAsVariables(t *testing.T) {
	s := newSchema(t, func() {})
	const want = `{"echo":{"where":{"or":[{"is":10000000000000000000001,"way":1}]}}}`
	for query, variables := range map[string]string{
		`{ echo(where: {or: {is: 10000000000000000000001, way: UP}, is: null}) }`:                          ``,
		`query($w: Where) { echo(where: $w) }`:                                                             `{"w": {"or": [{"is": 10000000000000000000001, "way": "UP"}], "way": null}}`,
		`query($is: Any, $way: Way = UP, $no: Any) { echo(where: {or: [{is: $is, way: $way}], is: $no}) }`: `{"is": 10000000000000000000001}`,
	} {
		if data, _, err := run(t.Context(), s, query, variables); err != nil || string(data) != want {
			t.Errorf("%s gave %s, %v", query, data, err)
		}
	}
}

func TestACancelledExecutionStopsAtOnce(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	visits := 0
	s := newSchema(t, func() { visits++; cancel() })
	if data, _, err := run(ctx, s, `{ loose { a: n b: n } tight { n } }`, ""); !errors.Is(err, context.Canceled) || data != nil || visits != 1 {
		t.Errorf("%d visits gave %s, %v", visits, data, err)
	}
}

func TestIntrospectionFollowsTheSpecification(t *testing.T) {
	const query = `{
		a: __type(name: "Any") { kind specifiedByURL fields { name } }
		b: __type(name: "Where") { isOneOf inputFields(includeDeprecated: true) { name isDeprecated type { kind ofType { kind ofType { name } } } } }
		c: __type(name: "Nope") { name }
		__schema { directives { name isRepeatable args(includeDeprecated: true) { defaultValue } } }
	}`
	data, failed, err := run(t.Context(), newSchema(t, func() {}), query, "")
	for _, want := range []string{
		`"a":{"kind":"SCALAR","specifiedByURL":null,"fields":null}`, `"isOneOf":false`, `"c":null`,
		`{"name":"or","isDeprecated":false,"type":{"kind":"LIST","ofType":{"kind":"NON_NULL","ofType":{"name":"Where"}}}}`,
		`{"name":"deprecated","isRepeatable":false,"args":[{"defaultValue":"\"No longer supported\""}]}`,
	} {
		if err != nil || failed != nil || !strings.Contains(string(data), want) {
			t.Fatalf("want %s in %s, %v, %v", want, data, failed, err)
		}
	}
}

func FuzzQuery(f *testing.F) {
	f.Add(`query($w: Where = {or: [{way: UP}]}, $b: Boolean!) { echo(where: $w) ...f @skip(if: $b) } fragment f on Query { mixed { __typename ... on Item { sure } } }`, `{"b": false}`)
	f.Add(`{ __schema { types { name fields { args { type { name } } } } } }`, ``)
	f.Add(`query($n: Nope, $i: Item) { nope(first: $n) @include { a } }`, `{"n": 1}`)
	s := newSchema(f, func() {})
	f.Fuzz(func(t *testing.T, query, variables string) {
		if data, _, err := run(t.Context(), s, query, variables); err == nil && !json.Valid(data) {
			t.Fatalf("the data is %s", data)
		}
	})
}
