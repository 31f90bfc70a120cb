package index_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/index/indextest"
	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/schema"
)

func TestAChangedChainIsNoticed(t *testing.T) {
	t.Parallel()
	set := func(d *tatami.Devnet, points ...int) {
		check(d.World().Install(ctx, []schema.Model{score}, nil))
		for id, p := range points {
			must(d.World().SetEntity(ctx, score, []any{id}, []any{p}))
		}
	}
	// Each leaves Score with 7 and 8, at the height at which it had 1 and 2.
	changes := map[string]func(d *tatami.Devnet, snapshot uint64){
		"revert": func(d *tatami.Devnet, snapshot uint64) { must(d.Revert(snapshot)); set(d, 7, 8) },
		"reset":  func(d *tatami.Devnet, _ uint64) { check(d.Reset()); set(d, 7, 8) },
		"reorg":  func(d *tatami.Devnet, _ uint64) { check(d.Rollback(2)); set(d, 7, 8) },
		"load":   func(d *tatami.Devnet, _ uint64) { check(d.LoadState(must(withScores(t, 7, 8).DumpState(false)))) },
	}
	for name, change := range changes {
		t.Run(name, func(t *testing.T) {
			d := withScores(t)
			snapshot := must(d.Snapshot())
			set(d, 1, 2)
			config := stored(t, remote(d))
			running, stopped := open(t, index.Config{Source: remote(d)}), open(t, config)
			same(t, "before", scores(running)+" "+scores(stopped), "1,2 1,2")
			check(stopped.Close())
			change(d, snapshot)
			for _, x := range []*index.Index{running, open(t, config)} {
				same(t, "after", scores(x), "7,8")
				read(x, func(v *indexdb.View) { same(t, "changes", must(must(v.Changes(indexdb.ChangeFilter{})).Count()), 2) })
			}
		})
	}
	t.Run("restarted empty", func(t *testing.T) {
		config := stored(t, remote(withScores(t, 1, 2)))
		x := open(t, config)
		same(t, "before", scores(x), "1,2")
		check(x.Close())
		config.Source = remote(tatami.ForTest(t, tatami.Config{Chain: node.Config{Timestamp: new(uint64(1))}}))
		x = open(t, config)
		_, err := x.SQL(ctx, "", "SELECT * FROM Score")
		fails(t, err, map[bool]string{false: "no such table", true: "does not exist"}[indextest.Postgres])
		same(t, "rooms", cell(x, "SELECT count(*) FROM Room"), "0")
	})
}

func TestLogsOfOtherContractsChangeNothing(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1)
	genuine := must(d.World().SetEntity(ctx, score, []any{0}, []any{2})).Logs[0]
	must(d.World().SetEntity(ctx, score, []any{0}, []any{3}))
	// The code logs its calldata under the topics of the real write.
	code := []byte{0x36, 0x5f, 0x5f, 0x37}
	for i := range genuine.Topics {
		code = append(append(code, 0x7f), genuine.Topics[2-i][:]...)
	}
	forger := common.Address{0xf0}
	check(d.SetCode(forger, append(code, 0x36, 0x5f, 0xa3)))
	for _, data := range [][]byte{genuine.Data, genuine.Data[:40], nil} {
		same(t, "logs", len(must(d.World().Client().Send(ctx, forger, nil, data)).Logs), 1)
	}
	same(t, "scores", scores(open(t, index.Config{Source: remote(d)})), "3")
}

func TestSubscriberLimits(t *testing.T) {
	t.Parallel()
	d := withScores(t)
	x := open(t, index.Config{Source: remote(d), Limits: index.Limits{Subscribers: 2, SubscriberQueue: 3}})
	check(x.Sync(ctx))
	keen, idle := must(x.Subscribe()), must(x.Subscribe())
	_, err := x.Subscribe()
	fails(t, err, "--max-filters")
	for i := range 4 {
		if i == 3 {
			must(keen.Next(ctx))
		}
		must(d.World().SetEntity(ctx, score, []any{0}, []any{i}))
		check(x.Sync(ctx))
	}
	must(keen.Next(ctx))
	_, err = idle.Next(ctx)
	fails(t, err, "--max-subscriber-queue")
	idle.Close()
	must(x.Subscribe())
}

func TestAnImpatientIndexAnswersWithoutItsChain(t *testing.T) {
	t.Parallel()
	proxy, source := provider(t, withScores(t, 1), genesis.World)
	x := open(t, index.Config{Source: source, MaxWait: time.Hour})
	same(t, "before", scores(x), "1")
	check(x.Ready(ctx))
	proxy.Set(remotetest.Fail(http.StatusUnauthorized))
	same(t, "after", scores(x), "1")
	same(t, "readiness", x.Ready(ctx), index.ErrBehind)
}
