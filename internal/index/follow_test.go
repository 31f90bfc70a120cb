package index_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

func TestAChangedChainIsNoticed(t *testing.T) {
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
			config := index.Config{Source: remote(d), Path: filepath.Join(t.TempDir(), "index.sqlite")}
			running, stored := open(t, index.Config{Source: remote(d)}), open(t, config)
			same(t, "before", scores(running)+" "+scores(stored), "1,2 1,2")
			check(stored.Close())
			change(d, snapshot)
			for _, x := range []*index.Index{running, open(t, config)} {
				same(t, "after", scores(x), "7,8")
				read(x, func(v *indexdb.View) { same(t, "changes", must(must(v.Changes(indexdb.ChangeFilter{})).Count()), 2) })
			}
		})
	}
	t.Run("restarted empty", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "index.sqlite")
		x := open(t, index.Config{Source: remote(withScores(t, 1, 2)), Path: path})
		same(t, "before", scores(x), "1,2")
		check(x.Close())
		x = open(t, index.Config{Source: remote(tatami.ForTest(t, tatami.Config{Chain: node.Config{Timestamp: new(uint64(1))}})), Path: path})
		_, err := x.SQL(ctx, "", "SELECT * FROM Score")
		fails(t, err, "no such table")
		same(t, "rooms", cell(x, "SELECT count(*) FROM Room"), "0")
	})
}

func edit(path, statements string) {
	db := must(sql.Open("sqlite", path))
	must(db.Exec(statements))
	check(db.Close())
}

func TestAStopInsideABlockAppliesEachLogOnce(t *testing.T) {
	d := withScores(t)
	config := index.Config{Source: remote(d), Path: filepath.Join(t.TempDir(), "index.sqlite")}
	x := open(t, config)
	check(x.Sync(ctx))
	check(x.Close())

	check(d.SetAutomine(false))
	setEntity := must(d.World().ABI.Function("setEntity", 3))
	for id := range 5 {
		word := must(abitype.Pack(score.Keys, must(abitype.ValuesOf(score.Keys, []any{id}))))
		must(d.Send(ctx, node.Request{From: d.Address(0), To: &genesis.World, Data: must(setEntity.Encode("Score", word, word))}))
	}
	check(d.MineBlocks(1))
	same(t, "transactions in the block", len(d.Head().Txs), 5)

	edit(config.Path, `CREATE TRIGGER stop BEFORE INSERT ON _changes WHEN (SELECT count(*) FROM _changes) = 3 BEGIN SELECT raise(FAIL, 'stopped'); END`)
	x = open(t, config)
	fails(t, x.Sync(ctx), "stopped")
	check(x.Close())
	edit(config.Path, `DROP TRIGGER stop`)

	x = open(t, config)
	same(t, "scores", scores(x), "0,1,2,3,4")
	read(x, func(v *indexdb.View) {
		same(t, "changes", must(must(v.Changes(indexdb.ChangeFilter{})).Count()), 5)
		same(t, "transactions", must(v.Transactions().Count()), 1+5)
	})
}

// provider serves a devnet through intercept, which may answer a request in its place.
func provider(t *testing.T, d *tatami.Devnet, intercept func(w http.ResponseWriter, body []byte) bool) index.Source {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if !intercept(w, body) {
			reply := httptest.NewRecorder()
			r.Body = io.NopCloser(bytes.NewReader(body))
			d.Server().ServeHTTP(reply, r)
			_, _ = w.Write(regexp.MustCompile(`,"blockTimestamp":"\w+"`).ReplaceAll(reply.Body.Bytes(), nil))
		}
	}))
	t.Cleanup(server.Close)
	return index.Remote(must(rpc.Dial(server.URL)), genesis.World, time.Millisecond)
}

func TestAGrudgingProvider(t *testing.T) {
	d := withScores(t, 1, 2, 3, 4, 5, 6)
	check(d.MineBlocks(300))
	must(d.World().SetEntity(ctx, score, []any{6}, []any{7}))
	var requests, wide, batches atomic.Int32
	source := provider(t, d, func(w http.ResponseWriter, body []byte) bool {
		var call struct {
			Params []struct{ FromBlock, ToBlock hexutil.Uint64 }
		}
		switch {
		case requests.Add(1) == 5:
			w.WriteHeader(http.StatusTooManyRequests)
		case body[0] == '[' && bytes.Count(body, []byte("method")) > 2:
			batches.Add(1)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"batch too large"}}`)
		case bytes.Contains(body, []byte("eth_getLogs")) && json.Unmarshal(body, &call) == nil && call.Params[0].ToBlock-call.Params[0].FromBlock >= 10:
			wide.Add(1)
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32005,"message":"at most 10 blocks"}}`)
		default:
			return false
		}
		return true
	})
	done, failures := make(chan struct{}), make(chan error, 10)
	x := open(t, index.Config{Source: source, OnError: func(err error) { failures <- err }, OnProgress: func(s index.Progress) {
		if s.Block.Number == s.Head {
			close(done)
		}
	}})
	check(x.Start())
	<-done
	fails(t, <-failures, "429")
	same(t, "scores", scores(x), "1,2,3,4,5,6,7")
	same(t, "refusals", wide.Load() > 0 && wide.Load() < 12 && batches.Load() > 0, true)
	read(x, func(v *indexdb.View) {
		tx := all(v.Transactions())[0]
		same(t, "the time of a log that came without one", tx.Time, d.Head().Header.Time)
		same(t, "its sender", tx.From, d.Address(0))
	})
}

func TestAReorgBetweenTwoRequests(t *testing.T) {
	for at := int32(1); at <= 8; at++ {
		d := withScores(t, 1, 2)
		var requests atomic.Int32
		requests.Store(100)
		x := open(t, index.Config{Source: onDemand{provider(t, d, func(http.ResponseWriter, []byte) bool {
			if requests.Add(1) == at {
				check(d.Rollback(2))
				must(d.World().SetEntity(ctx, score, []any{5}, []any{8}))
				must(d.World().SetEntity(ctx, score, []any{6}, []any{9}))
			}
			return false
		})}})
		same(t, "before", scores(x), "1,2")
		must(d.World().SetEntity(ctx, score, []any{2}, []any{3}))
		for requests.Store(0); requests.Load() < at; {
			check(x.Sync(ctx))
		}
		same(t, fmt.Sprint("after a reorg at request ", at), scores(x), "1,8,9")
	}
}

type onDemand struct{ index.Source }

func (onDemand) Wait(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAnImpatientIndexAnswersWithoutItsChain(t *testing.T) {
	var down atomic.Bool
	source := provider(t, withScores(t, 1), func(w http.ResponseWriter, _ []byte) bool {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		return down.Load()
	})
	x := open(t, index.Config{Source: source, MaxWait: time.Hour})
	same(t, "before", scores(x), "1")
	down.Store(true)
	same(t, "after", scores(x), "1")
}

func TestLogsOfOtherContractsChangeNothing(t *testing.T) {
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
