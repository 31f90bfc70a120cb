package origin_test

import (
	"encoding/json"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/internal/origin"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

const key = "/v2/the-secret-key"

// emitter stores the first word of its calldata in slot 0, and logs it as a topic.
var emitter = common.HexToAddress("0xc0de1")

// chain is a remote chain behind a stand-in provider. Its block n stores and logs n.
type chain struct {
	*testing.T
	*remotetest.Proxy
	node     *node.Node
	txs      []common.Hash // by block
	cache    string
	warnings chan error
}

func word(n int) common.Hash { return common.BigToHash(big.NewInt(int64(n))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newChain(t *testing.T, id uint64, blocks int) *chain {
	slots := map[common.Hash]common.Hash{}
	for i := 1; i < 500; i++ {
		slots[word(i)] = word(1000 + i)
	}
	c := &chain{T: t, txs: make([]common.Hash, 1), cache: t.TempDir(), warnings: make(chan error, 16)}
	c.node = must(node.New(node.Config{ChainID: id, Accounts: must(wallet.Derive("", "", 1)), Alloc: types.GenesisAlloc{
		emitter: {Code: common.FromHex("0x5f35805f555f5fa100"), Balance: big.NewInt(7), Storage: slots},
	}}))
	server := must(rpc.New(c.node, rpc.Config{}))
	c.Proxy = remotetest.Start("http://" + must(server.Listen("127.0.0.1:0")).String())
	t.Cleanup(func() {
		c.Close()
		server.Close()
		c.node.Close()
	})
	for i := 1; i <= blocks; i++ {
		c.emit(i)
	}
	return c
}

func (c *chain) emit(n int) {
	c.txs = append(c.txs, must(c.node.Send(c.Context(), node.Request{From: c.node.DevAccounts()[0].Address, To: &emitter, Data: word(n).Bytes()})))
}

func (c *chain) config(block int64) origin.Config {
	return origin.Config{
		URL: c.URL + key, Block: &block, CacheDir: c.cache, Backoff: time.Millisecond, Retries: 2,
		OnError: func(err error) { c.warnings <- err },
	}
}

// noProvider is config for a run without a URL.
func (c *chain) noProvider(block int64) origin.Config {
	return origin.Config{Block: &block, CacheDir: c.cache}
}

func (c *chain) open(config origin.Config) *origin.Origin {
	c.Helper()
	o, err := origin.Open(c.Context(), config)
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(func() { o.Close() })
	return o
}

func (c *chain) fails(err error, parts ...string) {
	c.Helper()
	if err == nil || strings.Contains(err.Error(), "secret") || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
		c.Errorf("got the error %v, want one with %q and without the key", err, parts)
	}
}

func (c *chain) refuses(config origin.Config, parts ...string) {
	c.Helper()
	_, err := origin.Open(c.Context(), config)
	c.fails(err, parts...)
}

func slots(from, to int) (keys origin.Keys) {
	for i := from; i < to; i++ {
		keys.Slots = append(keys.Slots, origin.Slot{Address: emitter, Key: word(i)})
	}
	return keys
}

// reads checks the slots from one to another, as a block left them.
func (c *chain) reads(o *origin.Origin, block uint64, from, to int) {
	c.Helper()
	if err := o.Fetch(c.Context(), block, slots(from, to)); err != nil {
		c.Error(err)
		return
	}
	for i := from; i < to; i++ {
		want := word(1000 + i)
		if i == 0 {
			want = word(int(block))
		}
		if got, known := o.Slot(block, emitter, word(i)); got != want || !known {
			c.Errorf("slot %d of block %d is %s (known: %t), want %s", i, block, got, known, want)
		}
	}
}

func (c *chain) count(method string) (n int) {
	for _, call := range c.Calls() {
		if call.Method == method {
			n++
		}
	}
	return n
}

func (c *chain) files() []string { return must(filepath.Glob(filepath.Join(c.cache, "v1", "*.jsonl"))) }

func (c *chain) onlyFile() (path, content string) {
	c.Helper()
	files := c.files()
	if len(files) != 1 {
		c.Fatalf("the cache has the files %q, want one", files)
	}
	return files[0], string(must(os.ReadFile(files[0])))
}

// answer has the provider give one method a result of its own, or an error if the text is no JSON.
func answer(method, text string) remotetest.Fault {
	return remotetest.Each(func(call remotetest.Call) *remotetest.Reply {
		switch {
		case call.Method != method:
			return nil
		case json.Valid([]byte(text)):
			return &remotetest.Reply{Result: json.RawMessage(text)}
		}
		return &remotetest.Reply{Error: &remotetest.Error{Code: -32000, Message: text}}
	})
}

func (c *chain) mine(blocks uint64) { must(c.node.Mine(c.Context(), node.MineOptions{Blocks: blocks})) }
