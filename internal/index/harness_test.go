package index_test

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/internal/input"
	transport "github.com/tatami/tatami/internal/remote"
	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

var ctx = context.Background()

// must is for a step that the test is not about.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func members(declarations string) (list []abitype.Member) {
	named := map[string]abitype.Type{
		"Item": {Kind: abitype.Struct, Name: "Item", Members: []abitype.Member{
			{Name: "label", Type: abitype.Type{Kind: abitype.String}}, {Name: "count", Type: abitype.Type{Kind: abitype.Uint, Size: 1}},
		}},
		"Mood": {Kind: abitype.Enum, Name: "Mood", Variants: []string{"Sad", "Glad"}},
		"Vec": {Kind: abitype.Struct, Name: "Vec", Members: []abitype.Member{
			{Name: "x", Type: abitype.Type{Kind: abitype.Int, Size: 4}}, {Name: "y", Type: abitype.Type{Kind: abitype.Uint, Size: 8}},
		}},
	}
	for declaration := range strings.SplitSeq(declarations, ",") {
		list = append(list, must(abitype.ParseMember(declaration, named)))
	}
	return list
}

func model(name, keys, fields string) schema.Model {
	return schema.Model{Name: name, Keys: members(keys), Fields: members(fields)}
}

func pack(members []abitype.Member, values ...any) []byte {
	return must(abitype.Pack(members, must(abitype.ValuesOf(members, values))))
}

var score = model("Score", "uint32 id", "uint32 points")

// withScores starts a devnet that has the model Score, with a record for each of points.
func withScores(t *testing.T, points ...int) *tatami.Devnet {
	d := tatami.ForTest(t, tatami.Config{})
	check(d.World().Install(ctx, []schema.Model{score}, nil))
	for id, p := range points {
		must(d.World().SetEntity(ctx, score, []any{id}, []any{p}))
	}
	return d
}

// remote is a source that is only ever read on demand.
func remote(d *tatami.Devnet) index.Source {
	return index.Remote(d.Client().Client(), common.Address{}, time.Hour)
}

// provider serves a devnet with some faults. Its source is only ever read on demand.
func provider(t *testing.T, d *tatami.Devnet, world common.Address, faults ...remotetest.Fault) (*remotetest.Proxy, index.Source) {
	proxy := remotetest.Start(must(d.Listen("127.0.0.1:0")), faults...)
	t.Cleanup(proxy.Close)
	client := must(transport.Dial(ctx, must(input.ParseEndpoint(proxy.URL)), transport.Options{Backoff: time.Millisecond}))
	t.Cleanup(client.Close)
	return proxy, index.Remote(client, world, time.Hour)
}

// stored returns the configuration of a new index, on the database that this build tests.
func stored(t *testing.T, source index.Source) index.Config {
	config := indextest.Config(t)
	config.Source = source
	return config
}

// open gives an index a new database, unless it has one.
func open(t *testing.T, config index.Config) *index.Index {
	if config.Database == "" {
		fresh := indextest.Config(t)
		config.Database, config.SQLDatabase = fresh.Database, fresh.SQLDatabase
	}
	config.Limits.SQLTime = cmp.Or(config.Limits.SQLTime, time.Minute) // the machine may be loaded
	x := must(index.New(config))
	t.Cleanup(func() { check(x.Close()) })
	return x
}

func read(x *index.Index, use func(*indexdb.View)) {
	check(x.Read(ctx, "", func(v *indexdb.View) error {
		use(v)
		return nil
	}))
}

func all[T any](l *indexdb.List[T]) (items []T) {
	for _, edge := range must(l.Page(indexdb.Range{Size: 1 << 20})).Edges {
		items = append(items, must(l.Load(edge)))
	}
	return items
}

// cell returns the one value that a query gives, as text.
func cell(x *index.Index, query string) string {
	var rows []map[string]json.RawMessage
	check(json.Unmarshal(must(x.SQL(ctx, "", query)), &rows))
	for _, value := range rows[0] {
		return strings.Trim(string(value), `"`)
	}
	return ""
}

func scores(x *index.Index) string {
	return cell(x, `SELECT string_agg(CAST(points AS TEXT), ',' ORDER BY id) FROM Score`)
}
