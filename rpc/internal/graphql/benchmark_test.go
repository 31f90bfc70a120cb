package graphql_test

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/world/schema"
)

var benchRecords = flag.String("records", "100000,1000000", "the sizes of BenchmarkIndex")

// madeChain is a real chain's first blocks, and then blocks that each have a few transactions, which each make a Unit.
// Those are made up as they are asked for, so that the index alone is measured.
type madeChain struct {
	index.Source
	real    follow.Block
	records uint64
}

const recordsPerBlock = 4

func (c madeChain) Head(ctx context.Context) (follow.Block, error) {
	number := c.real.Number + c.records/recordsPerBlock
	hash, err := c.Hash(ctx, number)
	return follow.Block{Number: number, Hash: hash}, err
}

func (c madeChain) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	if number <= c.real.Number {
		return c.Source.Hash(ctx, number)
	}
	return crypto.Keccak256Hash(binary.BigEndian.AppendUint64(nil, number)), nil
}

func (c madeChain) Logs(ctx context.Context, blocks follow.Range, topics []common.Hash) (logs []*types.Log, err error) {
	if blocks.From <= c.real.Number {
		logs = must(c.Source.Logs(ctx, follow.Range{From: blocks.From, To: c.real, Head: c.real.Number}, topics))
	}
	for number := max(blocks.From, c.real.Number+1); number <= blocks.To.Number; number++ {
		block := must(c.Hash(ctx, number))
		for i := range uint64(recordsPerBlock) {
			id := (number-c.real.Number-1)*recordsPerBlock + i
			keys := executor.Encode(id)
			logs = append(logs, &types.Log{
				Address: genesis.World, BlockNumber: number, BlockHash: block, BlockTimestamp: number, TxHash: crypto.Keccak256Hash(block[:], keys),
				Topics: []common.Hash{schema.SetRecord.Topic(), schema.NameID("Unit"), crypto.Keccak256Hash(keys)},
				Data:   executor.Encode(keys, executor.Encode(id%4, id%100, id*2654435761%1e9)),
			})
		}
	}
	return logs, nil
}

func (madeChain) Calls(_ context.Context, logs []*types.Log) ([]follow.Call, error) {
	calls := make([]follow.Call, len(logs))
	for i, log := range logs {
		calls[i] = follow.Call{To: &genesis.World, Data: log.Data}
	}
	return calls, nil
}

// BenchmarkIndex catches up with a chain, and then reads pages of ten through GraphQL. It is on PostgreSQL under the
// build tag postgres.
func BenchmarkIndex(b *testing.B) {
	d := tatami.ForTest(b, tatami.Config{})
	check(d.World().Install(ctx, []schema.Model{model("Unit", "uint32 id", "uint8 team, uint32 health, uint256 gold")}, nil))
	first := index.Remote(d.Client().Client(), genesis.World, time.Hour)
	for size := range strings.SplitSeq(*benchRecords, ",") {
		b.Run(size, func(b *testing.B) {
			records := must(strconv.ParseUint(size, 10, 32))
			database, config := indextest.Config(b), tatami.Config{}
			database.Source, config.Index.Index.SQLTime = madeChain{first, must(first.Head(ctx)), records}, time.Hour
			served := devnet{server: serve(b, database, config)}
			began := time.Now()
			check(served.Query(ctx, `{ status { blockNumber } }`, nil, new(any)))
			indexing := time.Since(began)
			var count struct{ A struct{ TotalCount uint64 } }
			if check(served.Query(ctx, `{ a: unitModels { totalCount } }`, nil, &count)); count.A.TotalCount != records {
				b.Fatalf("the index has %d records", count.A.TotalCount)
			}
			b.Run("catching-up", func(b *testing.B) {
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(records)/indexing.Seconds(), "records/s")
			})
			benchmarkPages(b, served, records)
		})
	}
}

func benchmarkPages(b *testing.B, d devnet, records uint64) {
	const filtered = `where: {team: 1, healthGT: 20}, order: {field: GOLD, direction: DESC}`
	after := func(arguments string) string {
		var answer struct {
			A struct{ PageInfo struct{ EndCursor string } }
		}
		check(d.Query(ctx, fmt.Sprintf(`{ a: unitModels(%s, offset: %d) { pageInfo { endCursor } } }`, arguments, records/8), nil, &answer))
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
		run() // these wait for the SQL index that the first asked for
		run()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(first.Seconds()*1000, "first-ms")
		})
	}
	page("key", fmt.Sprintf(`where: {id: %d}`, records/2), 1)
	page("filtered", filtered, 10)
	page("filtered-cursor", after(filtered), 10)
	page("or", fmt.Sprintf(`where: {or: [{team: 3, health: 0}, {team: 0, health: 1}, {gold: %d}]}`, 7*2654435761%1_000_000_000), 1)
	page("in", `where: {healthIN: [3, 4]}, order: {field: GOLD}`, 10)
	page("ties-cursor", after(`order: {field: TEAM}`), 10)
}
