package index_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the random tests")
	steps = flag.Int("steps", 150, "steps of the property test")
)

const keysPerModel = 3

// game plays at random on a devnet, under the node's own index and one that is stored and reads by JSON-RPC.
type game struct {
	*rand.Rand
	t         *testing.T
	devnet    *tatami.Devnet
	world     *client.World
	snapshots []uint64
	dump      []byte
	// reorganising is held by the game, except while it waits for the index.
	reorganising *sync.Mutex

	config  index.Config
	peer    *index.Index // on PostgreSQL, another process, which the subscriber listens to
	stored  *index.Index
	updates *index.Subscription
	heard   map[common.Hash][]string // each entity's records, as updates have told them
	past    pastView
}

// pastView is what the index had at an earlier step.
type pastView struct {
	snapshot string
	block    indexdb.Block
	records  map[string][]string // by model
}

func TestIndexEqualsTheWorld(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	play(t, d, remote(d), new(sync.Mutex), *steps)
}

func TestIndexEqualsTheWorldThroughABadProvider(t *testing.T) {
	t.Parallel()
	d := tatami.ForTest(t, tatami.Config{})
	reorganising := new(sync.Mutex)
	_, source := provider(t, d, common.Address{},
		remotetest.Sometimes(*seed, 0.05, remotetest.Fail(http.StatusTooManyRequests)), remotetest.Sometimes(*seed+1, 0.02, remotetest.Cut),
		remotetest.MaxBatch(40), remotetest.MaxRange(50, -32005), remotetest.Shuffle,
		remotetest.Sometimes(*seed+2, 0.03, reorganise(d, reorganising)), remotetest.Sometimes(*seed+3, 0.25, remotetest.Behind(3)))
	play(t, d, source, reorganising, *steps/3)
}

// reorganise replaces the last block by an empty one, between two of the index's requests.
func reorganise(d *tatami.Devnet, reorganising *sync.Mutex) remotetest.Fault {
	return func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		if reorganising.TryLock() {
			if d.Rollback(1) == nil {
				check(d.MineBlocks(1))
			}
			reorganising.Unlock()
		}
		return next(ctx, calls)
	}
}

func play(t *testing.T, d *tatami.Devnet, source index.Source, reorganising *sync.Mutex, steps int) {
	reorganising.Lock()
	defer reorganising.Unlock()
	g := &game{Rand: rand.New(rand.NewPCG(*seed, 0)), t: t, devnet: d, world: d.World(), config: stored(t, source), reorganising: reorganising}
	g.restart()
	moves := []struct {
		name   string
		weight int
		play   func() bool
	}{
		{"write", 8, g.write}, {"write a field", 4, g.writeField}, {"write an element", 6, g.writeElement}, {"delete", 3, g.remove}, {"register or upgrade", 3, g.upgrade},
		{"snapshot", 2, g.snapshot}, {"revert", 2, g.revert}, {"roll back", 1, g.rollback}, {"dump or load", 1, g.load}, {"restart", 1, g.restart},
		{"mine", 1, func() bool { return d.MineBlocks(g.Uint64N(100)+1) == nil }},
	}
	var deck []int
	for i, move := range moves {
		deck = append(deck, slices.Repeat([]int{i}, move.weight)...)
	}
	played := map[string]int{}
	var last []string
	defer func() {
		if t.Failed() {
			t.Logf("seed %d, after %q", *seed, last)
		}
	}()
	for step := range steps {
		if step%100 == 99 {
			check(d.Reset())
			g.snapshots = nil
		}
		// Several moves may pass unseen by the stored index, so that it meets them in one batch.
		for range 1 + g.IntN(2)*g.IntN(4) {
			if move := moves[deck[g.IntN(len(deck))]]; move.play() {
				played[move.name]++
				last = append(last[max(len(last)-10, 0):], move.name)
			}
		}
		g.compare()
	}
	if len(played) < len(moves) && steps >= 100 {
		t.Errorf("some move was never played: %v", played)
	}
}

// models returns those that the game has registered.
func (g *game) models() (list []schema.Model) {
	for _, name := range must(g.world.ModelNames(ctx)) {
		if len(name) == 1 {
			list = append(list, must(g.world.Model(ctx, name)).Model)
		}
	}
	return list
}

func (g *game) pick() (m schema.Model, keys []any, ok bool) {
	models := g.models()
	if len(models) == 0 {
		return m, nil, false
	}
	m = models[g.IntN(len(models))]
	return m, keysOf(m, g.IntN(keysPerModel)), true
}

func keysOf(m schema.Model, n int) []any { return []any{n, n == 1}[:len(m.Keys)] }

func (g *game) value(t abitype.Type) any {
	data := make([]byte, []int{t.Width(), g.IntN(40)}[1-min(t.Width(), 1)])
	for i := range data {
		data[i] = []byte{0, 0xff, '\'', byte(g.Uint32())}[g.IntN(4)]
	}
	switch t.Kind {
	case abitype.Bool:
		return g.IntN(2) == 0
	case abitype.Enum:
		return g.IntN(len(t.Variants))
	case abitype.Uint:
		return new(big.Int).SetBytes(data)
	case abitype.Int:
		return new(big.Int).Sub(new(big.Int).SetBytes(data), new(big.Int).Lsh(big.NewInt(1), uint(8*t.Size-1)))
	case abitype.Address:
		return common.Address(data)
	case abitype.String:
		return string(data)
	case abitype.Struct:
		return g.values(t.Members)
	case abitype.Array:
		return g.values(slices.Repeat([]abitype.Member{{Type: *t.Elem}}, cmp.Or(t.Size, g.IntN(3))))
	}
	return data
}

func (g *game) values(list []abitype.Member) []any {
	values := []any{}
	for _, m := range list {
		values = append(values, g.value(m.Type))
	}
	return values
}

// write sometimes acts as a system that was built for an earlier version.
func (g *game) write() bool {
	m, keys, ok := g.pick()
	if ok {
		if len(m.Fields) > 1 && g.IntN(4) == 0 {
			m.Fields = m.Fields[:len(m.Fields)-1]
		}
		must(g.world.SetEntity(ctx, m, keys, g.values(m.Fields)))
	}
	return ok
}

func (g *game) writeField() bool {
	m, keys, ok := g.pick()
	if ok = ok && len(m.Fields) > 0; ok {
		fields := abitype.Flatten(m.Fields)
		field := fields[g.IntN(len(fields))]
		must(g.world.SetField(ctx, m, keys, field.Name, g.value(field.Type)))
	}
	return ok
}

// writeElement lets the world refuse what does not fit the array.
func (g *game) writeElement() bool {
	m, keys, ok := g.pick()
	fields := abitype.Flatten(m.Fields)
	var arrays []int
	for i, field := range fields {
		if field.Type.Kind == abitype.Array {
			arrays = append(arrays, i)
		}
	}
	if !ok || len(arrays) == 0 {
		return false
	}
	i := arrays[g.IntN(len(arrays))]
	element := []abitype.Member{{Type: *fields[i].Type.Elem}}
	key, value := pack(m.Keys, keys...), pack(element, g.values(element)...)
	var err error
	switch g.IntN(4) {
	case 0:
		_, err = g.world.Send(ctx, "pop", m.Name, key, i)
	case 1:
		_, err = g.world.Send(ctx, "setElement", m.Name, key, i, g.IntN(2), value)
	default:
		_, err = g.world.Send(ctx, "push", m.Name, key, i, value)
	}
	return err == nil
}

func (g *game) remove() bool {
	m, keys, ok := g.pick()
	if ok {
		must(g.world.DeleteEntity(ctx, m, keys...))
	}
	return ok
}

// upgrade appends one field or variant. After a rewind, a name may come back with another schema.
func (g *game) upgrade() bool {
	m := schema.Model{Name: string(rune('A' + g.IntN(3))), Indexed: g.IntN(3) > 0, Keys: members("uint8 id, bool flag")[:g.IntN(3)]}
	current, err := g.world.Model(ctx, m.Name)
	if err == nil {
		m = current.Model
	}
	types := []string{"bool", "uint8", "int64", "uint64", "int256", "uint256", "address", "bytes3", "bytes", "string", "Mood", "Vec",
		"int16[]", "string[]", "Item[]", "uint8[40]", "Item[2]", "bytes3[][]"}
	if i := slices.IndexFunc(m.Fields, func(f abitype.Member) bool { return f.Type.Kind == abitype.Enum }); i >= 0 && g.IntN(2) == 0 {
		m.Fields[i].Type.Variants = append(m.Fields[i].Type.Variants, fmt.Sprint("V", len(m.Fields[i].Type.Variants)))
	} else if err == nil || len(m.Keys) == 0 || g.IntN(3) > 0 { // else it is a tag
		m.Fields = append(m.Fields, members(fmt.Sprint(types[g.IntN(len(types))], " f", len(m.Fields)))...)
	}
	check(g.world.Install(ctx, []schema.Model{m}, nil))
	return true
}

func (g *game) snapshot() bool {
	g.snapshots = append(g.snapshots, must(g.devnet.Snapshot()))
	return true
}

func (g *game) revert() bool {
	if len(g.snapshots) == 0 {
		return false
	}
	i := max(len(g.snapshots)-1-g.IntN(2), 0)
	id := g.snapshots[i]
	g.snapshots = g.snapshots[:i]
	return must(g.devnet.Revert(id))
}

func (g *game) rollback() bool { return g.devnet.Rollback(1+g.Uint64N(3)) == nil }

func (g *game) load() bool {
	if g.dump == nil {
		g.dump = must(g.devnet.DumpState(true))
		return false
	}
	check(g.devnet.LoadState(g.dump))
	g.dump = nil
	return true
}

func (g *game) restart() bool {
	if g.stored != nil {
		check(g.stored.Close())
	}
	if g.peer != nil { // it takes over, and its subscriber must miss nothing
		g.stored = open(g.t, g.config)
		return true
	}
	g.stored = open(g.t, g.config)
	g.catchUp()
	listened := g.stored
	if indextest.Postgres {
		config := g.config
		config.Source = remote(g.devnet)
		g.peer = open(g.t, config)
		listened = g.peer
	}
	check(listened.ReadCommitted(ctx, "", func(v *indexdb.View) error {
		g.heard = entities(v)
		return nil
	}))
	g.updates = must(listened.Subscribe())
	return true
}

// catchUp asks until the index has the head, since a replica that lags shows an older one.
func (g *game) catchUp() {
	for tries := 0; tries == 0 || g.stored.Stats().Block.Hash != g.devnet.Head().Hash; tries++ {
		g.reorganising.Unlock()
		err := g.stored.Sync(ctx)
		g.reorganising.Lock()
		if tries == 50 {
			g.t.Fatalf("the index does not catch up: %v", err)
		}
	}
}

// trimmed describes records by the fields that are not zero, since no update says that an upgrade added one.
func trimmed(records []*indexdb.Record) (texts []string) {
	for _, r := range records {
		text := r.Model.Name
		for i, m := range r.Model.Members() {
			if value := m.Type.Format(r.Values[i]); value != m.Type.Format(m.Type.Zero()) {
				text += " " + m.Name + "=" + value
			}
		}
		texts = append(texts, text)
	}
	return texts
}

func entities(v *indexdb.View) map[common.Hash][]string {
	found := map[common.Hash][]string{}
	for _, e := range all(v.Entities(nil)) {
		found[e.ID] = trimmed(e.Records)
	}
	return found
}

func (g *game) compare() {
	g.catchUp()
	if g.peer != nil {
		check(g.peer.Sync(ctx))
	}
	models := g.models()
	check(g.stored.ReadCommitted(ctx, "", func(v *indexdb.View) error {
		same(g.t, "the head", v.Status.Block.Hash, g.devnet.Head().Hash)
		same(g.t, "the number of models", len(v.World.Models), len(must(g.world.ModelNames(ctx))))
		held, now := map[common.Hash][]string{}, pastView{must(v.Snapshot()), v.Status.Block, map[string][]string{}}
		for _, m := range models {
			same(g.t, "the schema", v.World.Model(m.Name).Encode(), m.Encode())
			records := all(must(v.Records(m.Name, nil, indexdb.Order{})))
			g.compareRecords(v, m, records)
			now.records[m.Name] = trimmed(records)
			for _, r := range records {
				held[r.Entity] = append(held[r.Entity], trimmed([]*indexdb.Record{r})...)
			}
		}
		same(g.t, "the entities", entities(v), held)
		if !g.comparePast(v) || g.IntN(8) == 0 {
			g.past = now
		}

		for u := waiting(g.updates); u != nil; u = waiting(g.updates) {
			for _, e := range u.Entities {
				g.heard[e.Item.ID] = trimmed(e.Item.Records)
			}
		}
		maps.DeleteFunc(g.heard, func(_ common.Hash, records []string) bool { return records == nil })
		same(g.t, "what a subscriber has heard", g.heard, held)
		return nil
	}))
}

// comparePast reads an earlier snapshot in pages of two, and reports whether the index still has it.
func (g *game) comparePast(v *indexdb.View) bool {
	for _, m := range slices.Backward(v.World.Models) {
		if len(m.Name) > 1 || g.past.snapshot == "" {
			break
		}
		list, err := v.RecordsAt(g.past.snapshot, m.Name, nil)
		if err != nil {
			fails(g.t, err, "no longer on the chain")
			hash, _ := remote(g.devnet).Hash(ctx, g.past.block.Number)
			same(g.t, "the block of a snapshot that is gone is on the chain", hash == g.past.block.Hash, false)
			return false
		}
		var records []*indexdb.Record
		for page, after := (indexdb.Page{HasNext: true}), ""; page.HasNext; {
			page = must(list.Page(indexdb.Range{Size: 2, After: after}))
			for _, edge := range page.Edges {
				records, after = append(records, must(list.Load(edge))), edge.Cursor
			}
		}
		same(g.t, "the records at a snapshot", trimmed(records), g.past.records[m.Name])
		same(g.t, "their count", must(list.Count()), int64(len(records)))
	}
	return g.past.snapshot != ""
}

func (g *game) compareRecords(v *indexdb.View, m schema.Model, records []*indexdb.Record) {
	found := 0
	for n := range []int{1, keysPerModel}[min(len(m.Keys), 1)] {
		want := must(g.world.Entity(ctx, m, keysOf(m, n)...))
		values := slices.Concat(want.Keys, want.Fields)
		i := slices.IndexFunc(records, func(r *indexdb.Record) bool { return len(m.Keys) == 0 || r.Values[0].(*big.Int).Int64() == int64(n) })
		if same(g.t, "the index has a record", i >= 0, must(g.world.Call(ctx, "has", m.Name, pack(m.Keys, keysOf(m, n)...)))[0].(bool)); i < 0 {
			continue
		}
		found++
		same(g.t, "a record", abitype.FormatList(m.Members(), records[i].Values), abitype.FormatList(m.Members(), values))

		var conditions []indexdb.Condition
		for i, value := range must(abitype.FlattenValues(m.Members(), values)) {
			if column := abitype.Flatten(m.Members())[i]; column.Type.Kind != abitype.Array {
				conditions = append(conditions, indexdb.Condition{Field: column.Name, Operator: indexdb.Equal, Value: value})
			}
		}
		same(g.t, "the rows that have all its values", must(must(v.Records(m.Name, conditions, indexdb.Order{})).Count()), 1)
	}
	same(g.t, "the number of records", len(records), found)
	if m.Indexed && len(m.Keys) > 0 {
		same(g.t, "the number of keys in the world", found, len(must(g.world.Entities(ctx, m))))
	}

	var inNode struct {
		Records struct {
			Edges []struct {
				Node struct{ Value json.RawMessage }
			}
		}
	}
	check(g.devnet.Query(ctx, `query($m: String!) { records(model: $m) { edges { node { value } } } }`, map[string]any{"m": m.Name}, &inNode))
	same(g.t, "the number of records in the node's index", len(inNode.Records.Edges), found)
	for i, edge := range inNode.Records.Edges {
		same(g.t, "a record in the node's index", string(edge.Node.Value), string(records[i].JSON()))
	}
}

// waiting returns the next update if it is there already.
func waiting(s *index.Subscription) *indexdb.Update {
	over, cancel := context.WithCancel(ctx)
	cancel()
	u, _ := s.Next(over)
	return u
}
