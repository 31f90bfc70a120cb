package node

import (
	"fmt"
	"io/fs"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/internal/ledger"
)

// describe lists, a line each, all that a restart or a load must keep. With
// history that includes the state of old blocks.
func (n testNode) describe(history bool) []string {
	v := n.view()
	lines := []string{
		fmt.Sprint("state ", v.sealed.Root(), v.state.Root()),
		fmt.Sprint("plan ", v.nextBlock.BaseFee, v.nextBlock.GasLimit, v.nextBlock.Coinbase, v.nextBlock.PrevRandao),
		fmt.Sprint("clock ", v.clock.Floor, text(v.clock.Next), text(v.clock.Step)),
		"genesis logs " + text(n.GenesisLogs()),
	}
	for number := v.chain.first.Number(); number < v.chain.end(); number++ {
		b := n.blockAt(number)
		lines = append(lines, fmt.Sprint("block ", number, b.Hash, b.Header.Hash(), b.rules.ruleChoice))
		for _, tx := range b.Txs {
			lines = append(lines, fmt.Sprint("tx ", tx.From, text(n.tx(tx.Hash()).Receipt), tx.Err, hexutil.Bytes(tx.Output)))
		}
		if end, err := n.wholeState(n.t.Context(), &v.chain, number, nil); history && err == nil {
			var start ledger.Account
			if state, err := n.stateBefore(n.t.Context(), &v.chain, b); err == nil {
				start = must(state.Account(stranger))
			}
			lines = append(lines, fmt.Sprint("its state ", end.Root(), start.Balance, start.CodeHash()))
		}
	}
	pending, queued := n.Pool()
	for _, tx := range append(pending, queued...) {
		lines = append(lines, fmt.Sprint("pooled ", tx.Hash(), tx.From, tx.arrival))
	}
	return lines
}

func sameLines(t *testing.T, when string, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		equal(t, when, got[i], want[i])
	}
	equal(t, when+": lines", len(got), len(want))
}

// churn makes one random change of any kind, and names it.
func (n testNode) churn(random *rand.Rand) string {
	ctx, small := n.t.Context(), random.Uint64N(4)
	from := dev[small].Address
	send := func(r Request) error { return errorOf(n.Send(ctx, r)) }
	changes := []struct {
		name string
		make func() error
	}{
		{"record", func() error { return send(Request{From: from, To: &recorder, Data: word(small).Bytes()}) }},
		{"erase", func() error { return send(Request{From: from, To: &eraser}) }},
		{"fail", func() error { return send(Request{From: from, To: &reverter, Gas: new(uint64(50_000))}) }},
		{"create", func() error { return send(Request{From: from, Data: common.FromHex("60015f5560015ff3")}) }},
		{"queue", func() error {
			return send(Request{From: from, To: &bob, Nonce: new(1000 + random.Uint64N(1e9))})
		}},
		{"drop", func() error { return n.DropTransactionsFrom(from) }},
		{"mine", func() error { return errorOf(n.Mine(ctx, MineOptions{Blocks: 1 + small})) }},
		{"mine at no fee", func() error {
			check(n.t, n.SetNextBaseFee(new(big.Int)))
			return errorOf(n.Mine(ctx, MineOptions{Blocks: 3, Interval: &small}))
		}},
		{"set storage", func() error { return n.SetStorage(eraser, word(small/2), word(small%2)) }},
		{"set code", func() error { return n.SetCode(stranger, make([]byte, small)) }},
		{"set balance", func() error { return n.SetBalance(stranger, big.NewInt(int64(small))) }},
		{"set randao", func() error { return n.SetPrevRandao(word(small)) }},
		{"set next time", func() error { return n.SetNextBlockTimestamp(n.NextBlockTimestamp() + 3600) }},
		{"snapshot", func() error { return errorOf(n.Snapshot()) }},
		{"revert", func() error { return errorOf(n.Revert(n.view().nextSnapshot - 1 - small/2)) }},
		{"roll back", func() error { return n.Rollback(min(small, n.Head().Number())) }},
		{"load its own dump", func() error { return n.LoadState(must(n.DumpState(true))) }},
		{"reset, rarely", func() error {
			if small > 0 {
				return nil
			}
			return n.Reset()
		}},
	}
	change := changes[random.IntN(len(changes))]
	if err := change.make(); err != nil {
		n.t.Fatalf("%s: %v", change.name, err)
	}
	return change.name
}

var someLogs = []*types.Log{{Address: recorder, Topics: []common.Hash{word(1)}, Data: []byte{2}}}

// The clone of a crashable disk holds only what was synced, as after a power cut.
func TestEveryAcknowledgedChangeSurvivesPowerLoss(t *testing.T) {
	for seed := range uint64(3) {
		random, dir, disk := rand.New(rand.NewPCG(seed, 8)), t.TempDir(), vfs.NewCrashableMem()
		config := Config{Dir: dir, NoMining: seed == 0, GenesisLogs: someLogs, disk: disk}
		n := start(t, config)
		for range 15 {
			var done []string
			for range 1 + random.IntN(12) {
				done = append(done, n.churn(random))
			}
			want := n.describe(true)
			disk = disk.CrashClone(vfs.CrashCloneCfg{})
			check(t, n.Close())
			config.disk = disk
			n = start(t, config)
			sameLines(t, fmt.Sprintf("seed %d, after %q", seed, done), n.describe(true), want)
		}
		n.checkLinks()
	}
}

// restart closes n and starts a node with config.
func (n testNode) restart(config Config) testNode {
	n.t.Helper()
	check(n.t, n.Close())
	return start(n.t, config)
}

func TestStoreKeepsSettingsUntilTheirFlagsChange(t *testing.T) {
	config := Config{Dir: t.TempDir(), ChainID: 7, Hardfork: Cancun, GenesisLogs: someLogs}
	n := start(t, config)
	equal(t, "resumed", n.Info().Resumed, false)
	check(t, n.Impersonate(stranger))
	check(t, n.SetBlockGasLimit(1e6))
	check(t, n.SetChainID(8))
	id := must(n.Snapshot())

	n = n.restart(config)
	equal(t, "resumed", n.Info().Resumed, true)
	equal(t, "chain id", n.ChainID(), 8)
	equal(t, "gas limit", n.Info().GasLimit, 1e6)
	equal(t, "impersonated", n.Accounts()[len(dev)], stranger)
	equal(t, "a snapshot of the last run", must(n.Revert(id)), false)
	equal(t, "the next id", must(n.Snapshot()), id+1)

	n = n.restart(Config{Dir: config.Dir, GasLimit: 2e6})
	equal(t, "chain id without the flag", n.ChainID(), 8)
	equal(t, "hardfork without the flag", n.Info().Hardfork, Cancun)
	equal(t, "gas limit from a changed flag", n.Info().GasLimit, 2e6)
	equal(t, "genesis logs, which are the store's", len(n.GenesisLogs()), 1)

	first := n.record(1)
	n = n.restart(Config{Dir: config.Dir, Hardfork: Paris})
	equal(t, "an old block's blob fee", n.blockAt(1).BlobBaseFee().String(), "1")
	n = n.restart(Config{Dir: config.Dir, Hardfork: Osaka})
	equal(t, "a block under the new hardfork", n.record(2).Block.Header.RequestsHash != nil, true)
	check(t, n.TraceTransaction(t.Context(), first.Hash(), func(info TraceInfo) (*tracing.Hooks, error) {
		equal(t, "an old block replays under Prague", info.Chain.PragueTime != nil, false)
		return nil, nil
	}))
}

func TestNoBlockIsOlderThanItsParentAfterARestartOrALoad(t *testing.T) {
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "state.json")
	n := start(t, Config{Dir: dir, DumpState: file})
	must(n.IncreaseTime(year))
	n.mineBlocks(1)
	must(n.IncreaseTime(year)) // a jump that no block has seen yet
	dump := must(n.DumpState(false))
	restarted, loaded := n.restart(Config{Dir: dir}), start(t, Config{})
	check(t, loaded.LoadState(dump))
	for _, n := range []testNode{restarted, loaded, start(t, Config{LoadState: file})} {
		equal(t, "years ahead", (n.mineBlocks(1).Header.Time-n.Info().Genesis.Header.Time)/year, 2)
		n.checkLinks()
	}
}

// contents is a digest of a directory's files.
func contents(t *testing.T, dir string) (digest common.Hash) {
	t.Helper()
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			digest = crypto.Keccak256Hash(digest[:], []byte(path), must(os.ReadFile(filepath.Join(dir, path))))
		}
		return err
	}))
	return digest
}

func TestRefusedOpensDamageNothing(t *testing.T) {
	config := Config{Dir: t.TempDir()}
	open := func(config Config) error { return errorOf(New(withDefaults(config))) }
	n := start(t, config)
	n.record(1)
	wantError(t, open(config), nil, "in use by another node")
	n.record(2)
	want := n.describe(true)
	check(t, n.Close())

	format := filepath.Join(config.Dir, "chain", "FORMAT")
	for content, refusal := range map[string]string{"3\n": "format version 3, newer than this release's 2", "?": "FORMAT is damaged"} {
		check(t, os.WriteFile(format, []byte(content), 0o644))
		before := contents(t, config.Dir)
		wantError(t, open(config), nil, refusal)
		equal(t, "files", contents(t, config.Dir), before)
	}
	check(t, os.Remove(format))
	wantError(t, open(config), nil, "not a store of Tatami's")
	check(t, os.WriteFile(format, []byte("1\r\n"), 0o644))

	wantError(t, open(Config{Dir: config.Dir, ChainID: 5}), ErrInvalid, "holds chain id 31337, which conflicts with chain id 5")
	wantError(t, open(Config{Dir: format}), nil, "not a directory")
	sameLines(t, "after the refusals", start(t, config).describe(true), want)
}

func TestDamagedStoreIsRefusedRatherThanCutShort(t *testing.T) {
	stopped, killed := t.TempDir(), t.TempDir()
	n := start(t, Config{Dir: stopped})
	for slot := range uint64(100) {
		n.record(slot)
	}
	check(t, os.CopyFS(killed, os.DirFS(stopped)))
	check(t, n.Close())
	for dir, pattern := range map[string]string{stopped: "*.sst", killed: "*.log"} {
		files := must(filepath.Glob(filepath.Join(dir, "chain", pattern)))
		path := files[len(files)-1]
		data := must(os.ReadFile(path))
		data[len(data)/4] ^= 1
		check(t, os.WriteFile(path, data, 0o644))
		wantError(t, errorOf(New(withDefaults(Config{Dir: dir}))), nil, "damaged")
	}
}

func TestFullDiskRefusesChangesAndLosesNone(t *testing.T) {
	for _, failing := range []errorfs.OpKind{errorfs.OpFileWrite, errorfs.OpFileSyncData} {
		var full atomic.Bool
		disk := vfs.NewCrashableMem()
		config := Config{Dir: t.TempDir(), disk: errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if full.Load() && op.Kind == failing {
				return syscall.ENOSPC
			}
			return nil
		}))}
		n := start(t, config)
		n.record(1)
		want := n.describe(true)
		check(t, n.Health())

		full.Store(true)
		wantError(t, errorOf(n.Send(t.Context(), Request{From: alice, To: &bob})), nil, syscall.ENOSPC.Error())
		wantError(t, n.Health(), nil, "cannot write to the store")
		sameLines(t, "reads on the full disk", n.describe(true), want)
		config.disk = disk.CrashClone(vfs.CrashCloneCfg{})
		full.Store(false)
		wantError(t, n.SetNonce(bob, 1), nil, "until restarted")

		n = n.restart(config)
		sameLines(t, "after the restart", n.describe(true), want)
		n.record(2)
	}
}

func TestDiskLevelsOffOverManyReverts(t *testing.T) {
	config := Config{Dir: t.TempDir()}
	n := start(t, config)
	code, random := make([]byte, 2<<20), rand.NewChaCha8([32]byte{})
	for range 20 { // 80 MiB in all, which does not compress
		id := must(n.Snapshot())
		must(random.Read(code))
		check(t, n.SetCode(stranger, code))
		n.mineBlocks(1000)
		n.revert(id)
	}
	eventually(t, "the store to shrink", func() bool {
		var size int64
		for _, entry := range must(os.ReadDir(filepath.Join(config.Dir, "chain"))) {
			if info, err := entry.Info(); err == nil { // a compaction may have removed it
				size += info.Size()
			}
		}
		return size < 32<<20
	})
	equal(t, "height", n.restart(config).Head().Number(), 0)
}

func TestPruningKeepsHistoryOnDisk(t *testing.T) {
	config := Config{Dir: t.TempDir(), PruneHistory: 2}
	n := start(t, config)
	for slot := range uint64(5) {
		n.record(slot)
	}
	n = n.restart(config)
	equal(t, "a kept slot", n.slot(recorder, 3, AtNumber(4)), 4)
	wantError(t, errorOf(n.Balance(t.Context(), alice, AtNumber(3))), ErrPruned, "--prune-history")
	n = n.restart(Config{Dir: config.Dir})
	equal(t, "an old slot, without the flag", n.slot(recorder, 0, AtNumber(1)), 1)
	equal(t, "a later slot", n.slot(recorder, 1, AtNumber(1)), 0)
}

func TestPruningLosesNothingFromAStoreOrAFile(t *testing.T) {
	other := start(t, Config{Number: 50})
	for name, config := range map[string]Config{"store": {Dir: t.TempDir()}, "file": {State: filepath.Join(t.TempDir(), "state.json")}} {
		pruning := config
		pruning.PruneHistory = 5
		n := start(t, pruning)
		records := func(count int) {
			for range count {
				n.record(n.Head().Number() + 1)
			}
		}
		records(20)
		id := must(n.Snapshot())
		records(10)
		check(t, n.LoadState(must(other.DumpState(true)))) // so that the revert must write every block again
		n.revert(id)
		if err := n.TraceTransaction(t.Context(), n.Head().Txs[0].Hash(), noTracer); err != nil {
			t.Errorf("%s: tracing the head after the revert: %v", name, err)
		}
		records(1)
		n = n.restart(pruning)
		records(1)
		n = n.restart(config)
		for number := uint64(1); number <= 22; number++ {
			equal(t, name+": a slot at its block", n.slot(recorder, number, AtNumber(number)), number)
			equal(t, name+": before it", n.slot(recorder, number, AtNumber(number-1)), 0)
		}
	}
}
