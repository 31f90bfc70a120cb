package origin_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node/internal/origin"
)

func TestPins(t *testing.T) {
	c := newChain(t, 5, 6)
	latest, atTx := c.config(0), c.config(0)
	latest.Block, atTx.Block, atTx.Transaction = nil, nil, c.txs[3]
	for want, config := range map[uint64]origin.Config{6: latest, 0: c.config(0), 4: c.config(-2), 2: atTx} {
		o := c.open(config)
		if pin := o.Pin(); pin.Number.Uint64() != want || pin.Hash != pin.Header.Hash() || o.ChainID() != 5 || o.Host() != c.URL {
			t.Errorf("the pin is block %d of chain %d at %s, want %d", pin.Number, o.ChainID(), o.Host(), want)
		}
		c.reads(o, want, 0, 2)
		if replay := o.Replay(); (replay != nil) != (want == 2) || replay != nil && replay.Txs[0].Transaction.Hash() != c.txs[3] {
			t.Errorf("at block %d, Replay gives %v", want, replay)
		}
	}
	c.refuses(c.config(7), "has no block 7: its latest is 6")
	c.refuses(c.config(-7), "7 blocks before the latest")
	atTx.Transaction = word(1)
	c.refuses(atTx, "no mined transaction")
	stored := c.config(4)
	stored.Hash = word(1)
	c.refuses(stored, "another chain", word(1).Hex())
}

func TestAPrunedPinIsRefusedWithTheCause(t *testing.T) {
	c := newChain(t, 5, 3)
	c.Set(answer("eth_getBalance", "missing trie node 5e1f (path )"))
	_, err := origin.Open(t.Context(), c.config(1))
	if c.fails(err, c.URL, "state of block 1", "missing trie node", "archive node"); !errors.Is(err, origin.ErrPruned) || len(c.files()) > 0 {
		t.Errorf("got %v, and the files %q", err, c.files())
	}
	c.Set(answer("eth_getBlockByNumber", "null"))
	c.refuses(c.config(1), "does not serve block 1", "archive node")

	// What was cached before the provider pruned it still serves.
	c.Set()
	c.reads(c.open(c.config(1)), 1, 0, 2)
	c.Set(answer("eth_getBalance", "missing trie node"), answer("eth_getStorageAt", "missing trie node"))
	o := c.open(c.config(1))
	c.reads(o, 1, 0, 2)
	c.fails(o.Fetch(t.Context(), 1, slots(2, 3)), "missing trie node", "archive node")
}

func TestAFetchIsOneRequestForWhatIsUnknown(t *testing.T) {
	c := newChain(t, 5, 4)
	o := c.open(c.config(4))
	c.reads(o, 4, 0, 10)
	c.Reset()
	keys := slots(0, 60)
	keys.Accounts = []common.Address{emitter, emitter, {9}}
	if err := o.Fetch(t.Context(), 4, keys); err != nil || c.Requests() != 1 || len(c.Calls()) != 50+2*3 {
		t.Errorf("%v, after %d requests of %d calls", err, c.Requests(), len(c.Calls()))
	}
	if account, known := o.Account(4, emitter); !known || account.Balance.Uint64() != 7 || len(account.Code()) != 9 {
		t.Errorf("the account is %+v", account)
	}
	for _, call := range c.Calls() {
		if at := call.Params[len(call.Params)-1]; !bytes.Contains(at, []byte(o.Pin().Hash.Hex())) {
			t.Fatalf("%s names its block as %s, not by its hash", call.Method, at)
		}
	}
	c.reads(o, 2, 0, 2)
	c.fails(o.Fetch(t.Context(), 5, slots(0, 1)), "past the pinned block")
}

func TestMissesAreSharedAndOutliveACancelledCaller(t *testing.T) {
	c := newChain(t, 5, 1)
	o := c.open(c.config(1))
	arrived, release := make(chan struct{}), make(chan struct{})
	c.Set(remotetest.First(1, func(ctx context.Context, calls []remotetest.Call, next remotetest.Forward) ([]remotetest.Reply, error) {
		close(arrived)
		<-release
		return next(ctx, calls)
	}))
	ctx, cancel := context.WithCancel(t.Context())
	first := make(chan error)
	go func() { first <- o.Fetch(ctx, 1, slots(0, 20)) }()
	<-arrived
	c.reads(o, 1, 20, 21) // it does not wait for the other
	var others sync.WaitGroup
	for range 8 {
		others.Go(func() { c.reads(o, 1, 0, 20) })
	}
	cancel()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Errorf("the cancelled fetch gave %v", err)
	}
	close(release)
	others.Wait()
	if asked := c.count("eth_getStorageAt"); asked != 21 {
		t.Errorf("21 slots took %d calls", asked)
	}
}

func TestAFailureIsNotCached(t *testing.T) {
	c := newChain(t, 5, 1)
	o := c.open(c.config(1))
	for _, fault := range []remotetest.Fault{
		remotetest.Fail(http.StatusBadGateway), remotetest.Fail(http.StatusUnauthorized), remotetest.Cut,
		answer("eth_getStorageAt", "null"), answer("eth_getStorageAt", `"nonsense"`), answer("eth_getStorageAt", "no such key: "+key),
	} {
		c.Set(fault)
		c.fails(o.Fetch(t.Context(), 1, slots(0, 2)), c.URL)
		if _, known := o.Slot(1, emitter, word(0)); known {
			t.Fatal("a slot is known after a failure")
		}
	}
	c.Set()
	c.reads(o, 1, 0, 2)
}

func TestAReplicaThatLagsIsAskedAgain(t *testing.T) {
	c := newChain(t, 5, 4)
	o := c.open(c.config(4))
	c.Set(remotetest.First(1, remotetest.Behind(2)))
	c.reads(o, 4, 0, 2)
	c.Set(remotetest.First(1, remotetest.Behind(2)))
	if got := c.logs(o, 0, 9); !slices.Equal(got, []uint64{1, 2, 3, 4}) {
		t.Errorf("got the logs of the blocks %v", got)
	}
}

func TestAProviderThatTakesNoBlockHash(t *testing.T) {
	c := newChain(t, 5, 3)
	c.Set(remotetest.Each(func(call remotetest.Call) *remotetest.Reply {
		if len(call.Params) > 0 && bytes.Contains(call.Params[len(call.Params)-1], []byte("blockHash")) {
			return &remotetest.Reply{Error: &remotetest.Error{Code: -32602, Message: "invalid argument"}}
		}
		return nil
	}))
	o := c.open(c.config(3))
	c.reads(o, 3, 0, 2)
	if err := c.node.Rollback(1); err != nil {
		t.Fatal(err)
	}
	c.emit(99)
	c.fails(o.Fetch(t.Context(), 3, slots(2, 3)), "reorg")
}

func TestProvidersTakeTurnsAndStandInForEachOther(t *testing.T) {
	c := newChain(t, 5, 2)
	second, other := remotetest.Start(c.URL), newChain(t, 6, 2)
	defer second.Close()
	config := c.config(2)
	config.MoreURLs = []string{other.URL, second.URL}
	o := c.open(config)
	for i := range 6 {
		c.reads(o, 2, i, i+1)
	}
	if second.Requests() == 0 || other.count("eth_getStorageAt") > 0 {
		t.Errorf("the second provider had %d requests, and that of another chain %d reads", second.Requests(), other.count("eth_getStorageAt"))
	}
	second.Set(remotetest.Fail(http.StatusServiceUnavailable))
	for i := 6; i < 12; i++ {
		c.reads(o, 2, i, i+1)
	}

	c.fails(o.SetURL(t.Context(), other.URL+key), "another chain")
	second.Set()
	if err := o.SetURL(t.Context(), second.URL); err != nil || o.Host() != second.URL {
		t.Errorf("SetURL gave %v, and the host is %s", err, o.Host())
	}
}

func TestHeadersStayWithTheirHost(t *testing.T) {
	config := origin.Config{URL: "https://a.example/one", Headers: http.Header{"X-Key": {"secret"}}}
	if config.WithURL("https://a.example/two").Headers == nil || config.WithURL("https://b.example/one").Headers != nil {
		t.Error("headers must go to the same host, and to no other")
	}
}

// logs returns the block of each of the emitter's logs.
func (c *chain) logs(o *origin.Origin, from, to uint64) (blocks []uint64) {
	c.Helper()
	err := o.Logs(c.Context(), origin.LogFilter{From: from, To: to, Addresses: []common.Address{emitter}}, func(logs []*types.Log) bool {
		for _, log := range logs {
			blocks = append(blocks, log.BlockNumber)
		}
		return true
	})
	if err != nil {
		c.Error(err)
	}
	return blocks
}

func TestLogsComeInPartsUpToALimit(t *testing.T) {
	c := newChain(t, 5, 9)
	c.Set(remotetest.MaxRange(2, -32005))
	if got := c.logs(c.open(c.config(7)), 2, 100); !slices.Equal(got, []uint64{2, 3, 4, 5, 6, 7}) {
		t.Errorf("got the logs of the blocks %v", got)
	}
	c.mine(5000)
	o := c.open(c.config(5000))
	c.Reset()
	err := o.Logs(t.Context(), origin.LogFilter{To: 5000}, func([]*types.Log) bool { return true })
	if !errors.Is(err, origin.ErrTooWide) || c.Requests() > 20 {
		t.Errorf("got %v after %d requests", err, c.Requests())
	}
}

func TestOnlyReadsAreSent(t *testing.T) {
	c := newChain(t, 5, 1)
	o := c.open(c.config(1))
	c.Reset()
	for _, method := range []string{"eth_call", "eth_sendRawTransaction", "debug_traceCall", "anvil_mine"} {
		_, err := o.Pass(t.Context(), method, 1)
		c.fails(err, "never sent")
	}
	if c.Requests() > 0 {
		t.Errorf("the provider got %v", c.Calls())
	}
}
