package node

import (
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/kv"
)

// fewBlocks is a Config.HistoryWindow of about three blocks.
const fewBlocks = 30_000

func TestLongRunsOfEmptyBlocksKeepTheirHashes(t *testing.T) {
	config := Config{Dir: t.TempDir(), HistoryWindow: fewBlocks, DisableFee: true}
	n := start(t, config)
	heard := n.Subscribe(Blocks)
	n.record(1)
	must(n.Mine(t.Context(), MineOptions{Blocks: 1300, Interval: new(uint64(2))}))
	hashes := []common.Hash{n.Info().Genesis.Hash}
	for range 1301 {
		hashes = append(hashes, must(heard.Next(t.Context())).Block.Hash)
	}
	check(t, n.Rollback(500)) // into the middle of a run
	gone := hashes[802]
	n.mineBlocks(600)

	loaded := start(t, Config{HistoryWindow: 1})
	check(t, loaded.LoadState(must(n.DumpState(true))))
	for _, n := range []testNode{n.restart(config), loaded} {
		n.checkLinks()
		equal(t, "a block that was rolled back", must(n.Block(t.Context(), AtHash(gone))), nil)
		for _, number := range []uint64{0, 1, 2, 513, 514, 801} {
			equal(t, "hash", n.blockAt(number).Hash, hashes[number])
			equal(t, "old state", n.slot(recorder, 1, AtNumber(number)), min(number, 1))
			output := must(n.Call(t.Context(), Request{To: &params.HistoryStorageAddress, Data: word(number).Bytes()}, Latest, Overrides{}))
			equal(t, "hash from the history contract", common.Hash(output), hashes[number])
		}
	}
}

func TestArchivedTransactionsAreFoundEveryWay(t *testing.T) {
	n := start(t, Config{HistoryWindow: 1})
	id := must(n.Snapshot())
	n.record(9)
	n.record(9)
	n.revert(id)
	var numbers []uint64
	for slot := range uint64(4) {
		numbers = append(numbers, n.record(slot).Block.Number())
		n.mineBlocks(2)
	}
	equal(t, "by nonce", n.txByNonce(alice, 1).Block.Number(), numbers[1])
	equal(t, "a nonce that is not used", n.txByNonce(bob, 0), nil)
	equal(t, "storage root", must(n.Account(t.Context(), recorder, AtNumber(numbers[1]))).StorageRoot, must(n.Proof(t.Context(), recorder, nil, AtNumber(numbers[1]))).StorageRoot)
	simulated := must(n.Simulate(t.Context(), Simulation{Blocks: []SimulatedBlock{{}}}, AtNumber(numbers[1])))
	equal(t, "root of a simulated block", simulated[0].Header.Root, n.blockAt(numbers[1]).Header.Root)
	for _, newestFirst := range []bool{false, true} {
		var found []uint64
		for b, err := range n.BlocksWithTxs(t.Context(), 2, math.MaxUint64, newestFirst) {
			check(t, err)
			found = append(found, b.Number())
		}
		if newestFirst {
			slices.Reverse(found)
		}
		equal(t, "blocks with transactions", text(found), text(numbers[1:]))
	}
}

func TestDiskReadThatFailsIsAnErrorAndNeverAZero(t *testing.T) {
	var broken atomic.Bool
	config := Config{Dir: t.TempDir(), HistoryWindow: 1, disk: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if broken.Load() && op.Kind == errorfs.OpFileReadAt {
			return syscall.EIO
		}
		return nil
	}))}
	n := start(t, config)
	random, hasher := rand.NewChaCha8([32]byte{}), common.HexToAddress("0x1009")
	check(t, n.SetCode(hasher, common.FromHex("6005405f5260205ff3"))) // returns the hash of block 5
	var txs []*Tx
	for slot := range uint64(200) { // enough that no two reads share a page of the disk's cache
		filler := make([]byte, 4000)
		must(random.Read(filler))
		txs = append(txs, n.send(Request{To: &recorder, Data: append(word(slot%50).Bytes(), filler...), Gas: new(uint64(300_000))}))
		for i := range uint64(8) { // so that the getter's slots fill many pages
			check(t, n.SetStorage(getter, word(8*slot+i), word(1)))
		}
	}
	ctx, old := t.Context(), txs[20]
	at := AtNumber(old.Block.Number())
	for name, read := range map[string]func(n testNode) error{
		"block":       func(n testNode) error { return errorOf(n.Block(ctx, at)) },
		"by hash":     func(n testNode) error { return errorOf(n.Block(ctx, AtHash(old.Block.Hash))) },
		"transaction": func(n testNode) error { return errorOf(n.Transaction(ctx, old.Hash())) },
		"by nonce":    func(n testNode) error { return errorOf(n.TransactionByNonce(ctx, alice, 20)) },
		"logs":        func(n testNode) error { return errorOf(n.Logs(ctx, LogQuery{From: Earliest})) },
		"some logs": func(n testNode) error {
			return errorOf(n.Logs(ctx, LogQuery{From: Earliest, Addresses: []common.Address{recorder}}))
		},
		"balance":   func(n testNode) error { return errorOf(n.Balance(ctx, alice, at)) },
		"proof":     func(n testNode) error { return errorOf(n.Proof(ctx, alice, nil, at)) },
		"rollback":  func(n testNode) error { return n.Rollback(100) },
		"dump":      func(n testNode) error { return errorOf(n.DumpState(true)) },
		"BLOCKHASH": func(n testNode) error { return errorOf(n.Call(ctx, Request{To: &hasher}, Latest, Overrides{})) },
		"its send": func(n testNode) error {
			return errorOf(n.Send(ctx, Request{From: bob, To: &hasher, Gas: new(uint64(50_000))}))
		},
		"history contract": func(n testNode) error {
			return errorOf(n.Call(ctx, Request{To: &params.HistoryStorageAddress, Data: word(5).Bytes()}, Latest, Overrides{}))
		},
		"trace, once its block is known": func(n testNode) error {
			broken.Store(false)
			n.tx(old.Hash())
			broken.Store(true)
			return n.TraceTransaction(ctx, old.Hash(), noTracer)
		},
		"slot in a call, once the rest is known": func(n testNode) error {
			broken.Store(false)
			n.blockAt(old.Block.Number())
			must(n.Call(ctx, Request{To: &getter}, at, Overrides{}))
			broken.Store(true)
			return errorOf(n.Call(ctx, Request{To: &getter, Data: word(800).Bytes()}, at, Overrides{}))
		},
	} {
		n = n.restart(config) // which empties the caches
		broken.Store(true)
		err := read(n)
		broken.Store(false)
		if !errors.Is(err, syscall.EIO) || errors.Is(err, ErrRejected) {
			t.Errorf("%s: %v, want the disk's error", name, err)
		}
		equal(t, name+": height", n.Head().Number(), 200)
	}
}

func TestArchivedBlocksLastAsLongAsSomethingLeadsToThem(t *testing.T) {
	n := start(t, Config{Dir: t.TempDir(), HistoryWindow: 1})
	entries := func() (count int) {
		for kind := byte('A'); kind <= 'Z'; kind++ {
			check(t, n.store.db.Scan(kind, nil, func(_, _ []byte) error { count++; return nil }))
		}
		return count
	}
	branch := func() {
		for slot := range uint64(20) {
			n.record(slot)
		}
		n.mineBlocks(300)
	}
	branch()
	cursor, oneBranch := n.CursorAtHead(), entries()
	for range 3 {
		check(t, n.Reset())
		branch()
	}
	sweptTo := func(branches int) {
		eventually(t, "the sweep", func() bool {
			runtime.GC()
			return entries() < oneBranch*branches+oneBranch/2
		})
	}
	sweptTo(2)
	check(t, n.Reset())
	removed := must(cursor.Logs(t.Context(), LogQuery{}, func(*types.Log) bool { return true }, 100))
	equal(t, "removed logs that the cursor could still read", len(removed), 20)
	branch()
	sweptTo(1)
	n.checkLinks()
	equal(t, "logs", len(must(n.Logs(t.Context(), LogQuery{From: Earliest}))), 20)
}

func TestTemporaryStoreIsMadeLateAndDoesNotStay(t *testing.T) {
	home := t.TempDir()
	t.Setenv("TMPDIR", home)
	stores := func() []string { return must(filepath.Glob(filepath.Join(home, "*", "*"))) }
	n := start(t, Config{HistoryWindow: 10 * fewBlocks})
	for slot := range uint64(10) {
		n.record(slot)
	}
	equal(t, "files of a short chain", len(must(os.ReadDir(home))), 0)
	for slot := range uint64(100) {
		n.record(slot)
	}
	live := stores()[0]
	killed := live + "-killed"
	check(t, os.MkdirAll(killed, 0o700))
	check(t, os.WriteFile(filepath.Join(killed, "FORMAT"), []byte("1\n"), 0o600))
	kv.RemoveAbandoned()
	equal(t, "stores after tidying", strings.Join(stores(), " "), live)
	equal(t, "old state", n.slot(recorder, 3, AtNumber(4)), 4)
	check(t, n.Close())
	wantError(t, errorOf(os.Stat(live)), fs.ErrNotExist, "")
}

func TestMemoryIsBoundedByTheWindow(t *testing.T) {
	for name, c := range map[string]struct {
		dir  string
		grow func(n testNode)
	}{
		"transactions":              {"", func(n testNode) { n.overwrite(1500) }},
		"transactions with a store": {t.TempDir(), func(n testNode) { n.overwrite(1500) }},
		"empty blocks":              {"", func(n testNode) { n.mineBlocks(40_000) }},
	} {
		t.Run(name, func(t *testing.T) {
			before := heapInUse()
			n := start(t, Config{Dir: c.dir, HistoryWindow: 256 << 10, DisableFee: true})
			c.grow(n)
			check(t, n.Close()) // which frees Pebble's buffers, whose size is fixed, and nothing of the chain
			heapFallsTo(t, before, 2<<20)
			runtime.KeepAlive(n)
		})
	}
}

// overwrite sends transactions that leave the state the same size.
func (n testNode) overwrite(count uint64) {
	for i := range count {
		must(n.SendUnsigned(n.t.Context(), Request{From: stranger, To: &recorder, Data: word(i % 50).Bytes(), Gas: new(uint64(60_000))}))
	}
}

func TestCheatsCountTowardsTheWindow(t *testing.T) {
	n := start(t, Config{HistoryWindow: 100_000})
	for i := range byte(10) {
		check(t, n.SetCode(stranger, append(make([]byte, 50_000), i)))
		n.mineBlocks(1)
	}
	if kept := n.view().chain.window.links.Len(); kept > 5 {
		t.Errorf("%d blocks are in memory, each with its own 50 KB of code", kept)
	}
}

func TestRefusedStartDeletesNothing(t *testing.T) {
	config := Config{Dir: t.TempDir(), HistoryWindow: 1}
	n := start(t, config)
	n.record(1)
	n.record(2)
	want := n.describe(true)
	check(t, n.Close())

	completed := config
	check(t, completed.complete())
	refused := &Node{shared: &shared{config: completed, decoder: newDecoder(), life: t.Context()}}
	check(t, refused.openStore(&view{}))
	heapInUse()                       // runs the cleanups, as if the start took long to fail, with nothing left that holds its chain
	time.Sleep(20 * time.Millisecond) // a sweep, which there must not be, would have deleted by now
	check(t, errors.Join(refused.archive.Close(), refused.store.close()))
	sameLines(t, "after the refusal", start(t, config).describe(true), want)
}

func TestTemporaryFolderThatCannotBeUsedIsReported(t *testing.T) {
	home := filepath.Join(t.TempDir(), "tmp")
	check(t, os.WriteFile(home, nil, 0o600))
	t.Setenv("TMPDIR", home)
	n := start(t, Config{HistoryWindow: 1})
	wantError(t, errorOf(n.Mine(t.Context(), MineOptions{Blocks: 1})), nil, "cannot make a temporary store")
	wantError(t, n.Health(), nil, home)
	check(t, os.Remove(home))
	equal(t, "the first block", n.record(1).Block.Number(), 1)
	check(t, n.Health())
}
