package graphql_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
)

// BenchmarkIndex mines a block for each new entity, as fast as the node can in process, then indexes them all, then
// reads pages of ten through GraphQL.
func BenchmarkIndex(b *testing.B) {
	m := model("Unit", "uint32 id", "uint8 team, uint32 health, uint256 gold")
	for _, entities := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(entities), func(b *testing.B) {
			d := start(b, tatami.Config{}, m)
			setEntity := must(d.World().ABI.Function("setEntity", 3))
			pack := func(members []abitype.Member, values ...any) []byte {
				return must(abitype.Pack(members, must(abitype.ValuesOf(members, values))))
			}
			var calls [][]byte
			for id := range entities {
				calls = append(calls, must(setEntity.Encode("Unit", pack(m.Keys, id), pack(m.Fields, id%4, id%100, uint64(id)*2654435761%1e9))))
			}
			began := time.Now()
			for _, data := range calls {
				must(d.Send(ctx, node.Request{From: d.Address(0), To: &genesis.World, Gas: new(uint64(200_000)), Data: data}))
			}
			mined := time.Now()
			d.expect(fmt.Sprintf(`{"a":{"totalCount":%d}}`, entities), `{ a: unitModels { totalCount } }`)
			indexed := time.Now()
			b.Run("rates", func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(entities)/mined.Sub(began).Seconds(), "mined/s")
				b.ReportMetric(float64(entities)/indexed.Sub(mined).Seconds(), "indexed/s")
			})

			const filtered = `where: {team: 1, healthGT: 20}, order: {field: GOLD, direction: DESC}`
			const ties = `order: {field: TEAM}`
			after := func(arguments string) string {
				var answer struct {
					A struct{ PageInfo struct{ EndCursor string } }
				}
				check(d.Query(ctx, fmt.Sprintf(`{ a: unitModels(%s, offset: %d) { pageInfo { endCursor } } }`, arguments, entities/8), nil, &answer))
				return fmt.Sprintf(`%s, after: %q`, arguments, answer.A.PageInfo.EndCursor)
			}
			page := func(name, arguments string, rows int) {
				query := `{ a: unitModels(` + arguments + `) { edges { cursor node { id team health gold } } } }`
				run := func() {
					var answer struct{ A struct{ Edges []struct{} } }
					if check(d.Query(ctx, query, nil, &answer)); len(answer.A.Edges) != rows {
						panic(fmt.Sprint(name, " gave ", len(answer.A.Edges), " rows"))
					}
				}
				began := time.Now()
				run()
				first := time.Since(began)
				run() // waits for the SQL index that the first asked for
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						run()
					}
					b.ReportMetric(first.Seconds()*1000, "first-ms")
				})
			}
			page("key", fmt.Sprintf(`where: {id: %d}`, entities/2), 1)
			page("filtered", filtered, 10)
			page("filtered-cursor", after(filtered), 10)
			page("ties-cursor", after(ties), 10)
		})
	}
}
