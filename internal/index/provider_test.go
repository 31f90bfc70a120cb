//go:build !postgres

// These are about reading a chain, which is the same on any database. The property test has a bad provider on both.

package index_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
)

// answering gives one reply to every call of a method.
func answering(method string, reply remotetest.Reply) remotetest.Fault {
	return remotetest.Each(func(call remotetest.Call) *remotetest.Reply {
		if call.Method != method {
			return nil
		}
		return &reply
	})
}

var (
	null       = remotetest.Reply{Result: json.RawMessage("null")}
	notDevnet  = answering("hardhat_metadata", remotetest.Reply{Error: &remotetest.Error{Code: -32601, Message: "no such method"}})
	timestamps = regexp.MustCompile(`,"blockTimestamp":"\w+"`)
)

func withoutTimestamps(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
	replies, err := next(ctx, calls)
	for i := range replies {
		replies[i].Result = timestamps.ReplaceAll(replies[i].Result, nil)
	}
	return replies, err
}

func TestTheIndexCatchesUpThroughAGrudgingProvider(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1, 2, 3, 4, 5, 6)
	mined := d.Head().Header.Time
	check(d.MineBlocks(170)) // those before the newest 128 are read as ranges
	must(d.World().SetEntity(ctx, score, []any{6}, []any{7}))
	for name, faults := range map[string][]remotetest.Fault{
		"429 and small batches":   {remotetest.Every(15, remotetest.Fail(http.StatusTooManyRequests)), remotetest.MaxBatch(25), withoutTimestamps},
		"504 to wide ranges":      {remotetest.MaxRange(20, http.StatusGatewayTimeout)},
		"no batches":              {remotetest.MaxBatch(1)},
		"a quota for each call":   {quota(25)},
		"413 to wide ranges":      {remotetest.MaxRange(20, http.StatusRequestEntityTooLarge)},
		"an error to wide ranges": {remotetest.MaxRange(20, -32005)},
		"null for a transaction":  {remotetest.On("eth_getTransactionByHash", remotetest.First(1, answering("eth_getTransactionByHash", null)))},
		"no index of hashes":      {answering("eth_getTransactionByHash", null)},
		"403 to Tatami's methods": {remotetest.On("tatami_genesisLogs", remotetest.Fail(http.StatusForbidden))},
	} {
		t.Run(name, func(t *testing.T) {
			_, source := provider(t, d, genesis.World, faults...)
			x := open(t, index.Config{Source: source})
			if name == "403 to Tatami's methods" { // the genesis world is then unknown
				check(x.Sync(ctx))
				same(t, "the height", x.Stats().Block.Number, d.Head().Number())
				return
			}
			same(t, "scores", scores(x), "1,2,3,4,5,6,7")
			read(x, func(v *indexdb.View) {
				txs := all(v.Transactions())
				same(t, "times and senders", fmt.Sprint(txs[0].Time, txs[1].Time, txs[0].From, txs[1].From), fmt.Sprint(d.Head().Header.Time, mined, d.Address(0), d.Address(0)))
			})
		})
	}
}

// quota counts each call of a batch, as a limit by the second does. Its second ends after each refusal.
func quota(calls int64) remotetest.Fault {
	var used atomic.Int64
	return func(ctx context.Context, batch []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		if used.Add(int64(len(batch))) > calls {
			used.Store(0)
			return nil, remotetest.Status{Code: http.StatusTooManyRequests}
		}
		return next(ctx, batch)
	}
}

func TestAReplicaThatLagsLosesNothing(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1)
	proxy, source := provider(t, d, genesis.World)
	var rewinds atomic.Int32
	x := open(t, index.Config{Source: source, OnProgress: func(p index.Progress) {
		if p.Rewound {
			rewinds.Add(1)
		}
	}})
	want := "1"
	for id, fault := range []remotetest.Fault{
		remotetest.On("eth_getLogs", remotetest.First(2, remotetest.Behind(2))),
		remotetest.On("eth_getLogs", remotetest.First(1, answering("eth_getLogs", remotetest.Reply{Result: json.RawMessage("[]")}))),
		remotetest.On("eth_getTransactionByHash", remotetest.Behind(2)),
		remotetest.First(4, remotetest.Behind(3)), // a lower head
	} {
		same(t, "before", scores(x), want)
		must(d.World().SetEntity(ctx, score, []any{1 + id}, []any{id}))
		want += fmt.Sprint(",", id)
		proxy.Set(notDevnet, fault)
		check(x.Sync(ctx))
		same(t, fmt.Sprint("after fault ", id), scores(x), want)
		read(x, func(v *indexdb.View) { same(t, "the sender", all(v.Transactions())[0].From, d.Address(0)) })
	}
	same(t, "rewinds", rewinds.Load(), 0)
}

func TestAReplicaThatLagsFarLosesNothing(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1, 2, 3)
	check(d.MineBlocks(130))
	far := remotetest.On("eth_getLogs", remotetest.First(2, remotetest.Behind(132)))
	limited := remotetest.On("eth_getLogs", remotetest.First(1, answering("eth_getLogs", remotetest.Reply{Error: &remotetest.Error{Code: 429}})))
	for name, faults := range map[string][]remotetest.Fault{"at once": {far}, "when the range is asked for again": {limited, far}} {
		_, source := provider(t, d, genesis.World, faults...)
		same(t, name, scores(open(t, index.Config{Source: source})), "1,2,3")
	}
}

// logElsewhere mines a block whose one log is another contract's.
func logElsewhere(d *tatami.Devnet) {
	other := common.Address{0xe1}
	check(d.SetCode(other, []byte{byte(vm.PUSH1), 7, byte(vm.PUSH0), byte(vm.PUSH0), byte(vm.LOG1)}))
	must(d.Send(ctx, node.Request{From: d.Address(0), To: &other}))
}

func isRange(call remotetest.Call) bool {
	return call.Method == "eth_getLogs" && bytes.Contains(call.Params[0], []byte("toBlock"))
}

// staleRanges has the first ranges of logs that are asked for answered by a replica that lags, and all else by the node.
func staleRanges(count int, blocks uint64) remotetest.Fault {
	stale := remotetest.First(count, remotetest.Behind(blocks))
	return func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		if slices.ContainsFunc(calls, isRange) {
			return stale(ctx, calls, next)
		}
		return next(ctx, calls)
	}
}

func TestWithoutBatchesAReplicaThatLagsFarLosesNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		staleRanges int
		// after mines what follows the last old write.
		after func(d *tatami.Devnet)
		// maxByHash bounds the old blocks that are read one by one.
		maxByHash int
	}{
		{"every range is cut short", math.MaxInt, func(d *tatami.Devnet) { check(d.MineBlocks(128 + 20)) }, 30},
		{"a quiet chain", 1, func(d *tatami.Devnet) { check(d.MineBlocks(128 + 140)) }, 140},
		{"another contract logs", 1, func(d *tatami.Devnet) {
			check(d.MineBlocks(1500))
			logElsewhere(d)
			check(d.MineBlocks(128 + 3))
		}, 3},
		{"the world logs again", 1, func(d *tatami.Devnet) {
			check(d.MineBlocks(5000))
			must(d.World().SetEntity(ctx, score, []any{0}, []any{1}))
		}, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := withScores(t, 1, 2, 3)
			written := d.Head().Number()
			c.after(d)
			proxy, source := provider(t, d, genesis.World, remotetest.MaxBatch(1), staleRanges(c.staleRanges, d.Head().Number()-written+2))
			x := open(t, index.Config{Source: source})
			check(x.Sync(ctx))
			same(t, "scores", scores(x), "1,2,3")
			byHash := map[string]bool{}
			for _, call := range proxy.Calls() {
				if call.Method == "eth_getLogs" && !isRange(call) {
					byHash[string(call.Params[0])] = true
				}
			}
			if old := len(byHash) - 128; old > c.maxByHash {
				t.Errorf("%d old blocks were read one by one", old)
			}
		})
	}
}

func TestABatchIsNotTrustedOnceAReplicaHasLaggedFar(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1, 2, 3)
	check(d.MineBlocks(130))
	_, source := provider(t, d, genesis.World, staleRanges(1, 132), remotetest.Split, staleRanges(math.MaxInt, 132))
	same(t, "scores", scores(open(t, index.Config{Source: source})), "1,2,3")
}

func TestAReorgBetweenTwoRequests(t *testing.T) {
	t.Parallel()
	d := withScores(t, 1, 2)
	var left atomic.Int32
	_, source := provider(t, d, genesis.World, func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		if left.Add(-1) == 0 {
			check(d.Rollback(2))
			must(d.World().SetEntity(ctx, score, []any{5}, []any{8}))
			must(d.World().SetEntity(ctx, score, []any{6}, []any{9}))
		}
		return next(ctx, calls)
	})
	x := open(t, index.Config{Source: source})
	for at := int32(1); at <= 8; at++ {
		snapshot := must(d.Snapshot())
		same(t, "before", scores(x), "1,2")
		must(d.World().SetEntity(ctx, score, []any{2}, []any{3}))
		for left.Store(at); left.Load() > 0; {
			check(x.Sync(ctx))
		}
		same(t, fmt.Sprint("after a reorg at request ", at), scores(x), "1,8,9")
		must(d.Revert(snapshot))
	}
}
