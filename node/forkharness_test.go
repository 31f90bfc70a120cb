package node_test

import (
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

// The tests of forks are outside the package, as their remote chain is a node behind a JSON-RPC server.

const (
	remoteChainID = 777
	remoteTime    = 1_700_000_000
	apiKey        = "s3cr3t-api-key"
)

var (
	dev        = must(wallet.Derive("", "", 3))
	alice, bob = dev[0].Address, dev[1].Address
	whale      = common.HexToAddress("0xa1e") // has ether and a nonce, and no key

	// cells returns the slot that its first word names. Given a second word, it first stores that there.
	cells     = common.HexToAddress("0xce11")
	cellsCode = common.FromHex("60403610600f57602035600035555b" + "5b60003554600052" + "60206000f3")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func wantError(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), apiKey) {
		t.Fatalf("error = %v, want one that is %v and says %q, without the key", err, kind, text)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func text(value any) string { return string(must(json.Marshal(value))) }

func word(n int) common.Hash { return common.BigToHash(big.NewInt(int64(n))) }

func words(values ...int) (data []byte) {
	for _, value := range values {
		data = append(data, word(value).Bytes()...)
	}
	return data
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// returnTop ends a program by returning the word on top of its stack.
func returnTop(p *program.Program) []byte { return p.Push(0).Op(vm.MSTORE).Return(0, 32).Bytes() }

// revertUnless adds a revert to a program, which a word other than zero on top of its stack jumps over.
func revertUnless(p *program.Program) {
	target := p.Size() + 8
	p.Op(vm.PUSH2).Append([]byte{byte(target >> 8), byte(target)}).Op(vm.JUMPI).Push(0).Op(vm.DUP1, vm.REVERT, vm.JUMPDEST)
}

// chain is a Node with shorthands that fail the test on an error.
type chain struct {
	*node.Node
	t testing.TB
}

func startChain(t testing.TB, config node.Config) chain {
	t.Helper()
	config.Accounts = dev
	n, err := node.New(config)
	check(t, err)
	t.Cleanup(func() { check(t, n.Close()) })
	return chain{n, t}
}

func (c chain) send(r node.Request) *node.Tx {
	c.t.Helper()
	if r.From == (common.Address{}) {
		r.From = alice
	}
	hash, err := c.SendUnsigned(c.t.Context(), r)
	check(c.t, err)
	return c.tx(hash)
}

func (c chain) tx(hash common.Hash) *node.Tx { return must(c.Transaction(c.t.Context(), hash)) }

func (c chain) store(slot, value int) *node.Tx {
	c.t.Helper()
	return c.send(node.Request{To: &cells, Data: words(slot, value)})
}

// cell reads a slot of cells, both directly and through a call.
func (c chain) cell(slot int, at node.BlockRef) int {
	c.t.Helper()
	reply, err := c.Call(c.t.Context(), node.Request{To: &cells, Data: words(slot)}, at, node.Overrides{})
	check(c.t, err)
	value, err := c.Storage(c.t.Context(), cells, word(slot), at)
	check(c.t, err)
	equal(c.t, "the slot as a call sees it", common.BytesToHash(reply), value)
	return int(value.Big().Int64())
}

// run returns the reply of code that is called at a block.
func (c chain) run(code []byte, at node.BlockRef) common.Hash {
	c.t.Helper()
	reply, err := c.Call(c.t.Context(), node.Request{Data: code}, at, node.Overrides{})
	check(c.t, err)
	return common.BytesToHash(reply)
}

func (c chain) account(address common.Address, at node.BlockRef) node.AccountInfo {
	c.t.Helper()
	info, err := c.AccountInfo(c.t.Context(), address, at)
	check(c.t, err)
	return info
}

func (c chain) mine(count uint64) *node.Block {
	c.t.Helper()
	head, err := c.Mine(c.t.Context(), node.MineOptions{Blocks: count})
	check(c.t, err)
	return head
}

// remote is a chain behind a provider.
type remote struct {
	chain
	proxy    *remotetest.Proxy
	cacheDir string
}

// startRemote starts a chain with whale, and with cells whose slots 1 to 9 hold ten times their number.
func startRemote(t testing.TB, config node.Config) remote {
	t.Helper()
	if config.Alloc == nil {
		config.Alloc = types.GenesisAlloc{}
	}
	storage := map[common.Hash]common.Hash{}
	for slot := 1; slot < 10; slot++ {
		storage[word(slot)] = word(10 * slot)
	}
	config.Alloc[cells] = types.Account{Code: cellsCode, Nonce: 1, Storage: storage}
	config.Alloc[whale] = types.Account{Balance: big.NewInt(5e18), Nonce: 7}
	if config.ChainID == 0 {
		config.ChainID = remoteChainID
	}
	config.Timestamp = new(uint64(remoteTime))
	c := startChain(t, config)
	server := must(rpc.New(c.Node, rpc.Config{}))
	proxy := remotetest.Start("http://" + must(server.Listen("127.0.0.1:0")).String())
	t.Cleanup(func() {
		proxy.Close()
		check(t, server.Close())
	})
	return remote{c, proxy, t.TempDir()}
}

// at describes a fork of the remote chain at its present head, which does not retry.
func (r remote) at() *node.Fork {
	return &node.Fork{URL: r.proxy.URL + "/" + apiKey, Block: new(int64(r.Head().Number())), Retries: -1, CacheDir: r.cacheDir}
}

func (r remote) fork(config node.Config) chain {
	r.t.Helper()
	if config.Fork == nil {
		config.Fork = r.at()
	}
	return startChain(r.t, config)
}

// slotsAsked counts the slots that the provider has been asked for.
func (r remote) slotsAsked() int {
	return len(slices.DeleteFunc(r.proxy.Calls(), func(call remotetest.Call) bool { return call.Method != "eth_getStorageAt" }))
}
