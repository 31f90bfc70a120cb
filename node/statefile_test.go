package node

import (
	"bytes"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func scratchFile(t *testing.T) string { return filepath.Join(t.TempDir(), "state.json") }

// refusedStart fails unless a start is refused with text in the message.
func refusedStart(t *testing.T, config Config, text string) {
	t.Helper()
	n, err := New(withDefaults(config))
	if err == nil {
		t.Cleanup(func() { _ = n.Close() })
	}
	wantError(t, err, nil, text)
}

func TestStateFileIsSavedAtIntervalsAndOnClose(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new") + string(filepath.Separator)
	path := filepath.Join(dir, "state.json")
	n := start(t, Config{State: dir, StateInterval: time.Millisecond})
	n.record(1)
	eventually(t, "a save", func() bool {
		data, _ := os.ReadFile(path) // there is none before the first
		return strings.Contains(string(data), `"best_block_number":1,`)
	})

	config := Config{State: dir}
	n = n.restart(config)
	n.record(2)
	abandoned, users := filepath.Join(dir, ".state.json.tatami-partial-1"), filepath.Join(dir, "state.json.1.tmp")
	check(t, os.WriteFile(abandoned, nil, 0o644))
	check(t, os.WriteFile(users, nil, 0o644))
	n = n.restart(config)
	equal(t, "height", n.Head().Number(), 2)
	check(t, n.Close())
	equal(t, "files", fmt.Sprint(must(filepath.Glob(dir+"*"))), fmt.Sprint([]string{path, users}))
}

func TestStateFileAloneBringsBackTheSameChain(t *testing.T) {
	path := scratchFile(t)
	flagged := Config{State: path, ChainID: 777, Hardfork: Cancun, GasLimit: 5e6}
	n := start(t, flagged)
	n.record(1)
	n.record(2)
	check(t, n.Impersonate(stranger))
	check(t, n.SetMinGasPrice(gwei(9)))
	want := n.describe(true)
	settings := func(n testNode) string {
		info := n.Info()
		return fmt.Sprint(info.ChainID, " ", info.Hardfork, " ", info.GasLimit, " ", info.GasPrice, " ", len(n.Accounts()))
	}

	n = n.restart(Config{State: path})
	equal(t, "settings", settings(n), "777 cancun 5000000 9000000000 11")
	sameLines(t, "with the file alone", n.describe(true), want)

	n = n.restart(flagged)
	check(t, n.SetChainID(8))
	check(t, n.SetBlockGasLimit(6e6))
	n = n.restart(flagged)
	equal(t, "cheats under the same flags", settings(n), "8 cancun 6000000 9000000000 11")
	n = n.restart(Config{State: path, ChainID: 9, Hardfork: Prague, GasLimit: 7e6})
	equal(t, "under new flags", settings(n), "9 prague 7000000 9000000000 11")
}

func TestSecondNodeOnAStateFileIsRefused(t *testing.T) {
	path := scratchFile(t)
	n := start(t, Config{State: path})
	n.record(1)
	link := filepath.Join(t.TempDir(), "folder")
	check(t, os.Symlink(filepath.Dir(path), link))
	for _, second := range []Config{{State: path}, {DumpState: path}, {State: link}} {
		refusedStart(t, second, "in use by another node")
	}
	equal(t, "height", n.restart(Config{State: path}).Head().Number(), 1)
	equal(t, "height of a node that only reads it", start(t, Config{LoadState: path}).Head().Number(), 1)
}

func TestStoreIsNeverSavedOverAnotherChainsFile(t *testing.T) {
	dir, path := t.TempDir(), scratchFile(t)
	check(t, start(t, Config{Dir: dir}).Close())
	n := start(t, Config{State: path})
	n.mineBlocks(100)
	check(t, n.Close())
	saved := must(os.ReadFile(path))
	refusedStart(t, Config{Dir: dir, State: path}, "holds one chain, and the state file")
	refusedStart(t, Config{Dir: dir, LoadState: path, DumpState: path}, "holds one chain, and the state file")
	equal(t, "the file is as it was", bytes.Equal(must(os.ReadFile(path)), saved), true)

	// A store goes on with the file that it began with, and with one that it saved, though a crash left either behind.
	both := Config{Dir: t.TempDir(), State: path}
	for height := uint64(100); height < 103; height++ {
		n = start(t, both)
		equal(t, "height", n.Head().Number(), height)
		n.record(height)
		if height == 101 {
			check(t, n.Close())
		}
		check(t, n.Abandon())
	}
	n = start(t, Config{State: path})
	n.record(7)
	check(t, n.Close())
	refusedStart(t, both, "holds one chain, and the state file")
}

func TestStateFileSeedsOnlyANewStore(t *testing.T) {
	config := Config{Dir: t.TempDir(), LoadState: anvilFile}
	n := start(t, config)
	equal(t, "the block after the file's", n.record(1).Block.Number(), 10)
	want := n.describe(true)
	sameLines(t, "after a restart with the same flags", n.restart(config).describe(true), want)
}

func TestAnvilsFileIsKeptBesideTheOneThatReplacesIt(t *testing.T) {
	path, original := scratchFile(t), must(os.ReadFile(anvilFile))
	check(t, os.WriteFile(path, original, 0o644))
	check(t, start(t, Config{State: path}).restart(Config{State: path}).Close())
	copies := must(filepath.Glob(path + ".anvil-*"))
	equal(t, "copies", len(copies), 1)
	equal(t, "the copy is the original", bytes.Equal(must(os.ReadFile(copies[0])), original), true)
}

func TestAnvilsFileIsKeptThoughAStoreHasLoadedItBefore(t *testing.T) {
	dir, path := t.TempDir(), scratchFile(t)
	check(t, os.WriteFile(path, must(os.ReadFile(anvilFile)), 0o644))
	start(t, Config{Dir: dir, LoadState: path}).restart(Config{Dir: dir, State: path})
	equal(t, "copies", len(must(filepath.Glob(path+".anvil-*"))), 1)
}

func TestLinkToAStateFileThatIsYetToBeMadeStaysALink(t *testing.T) {
	link := scratchFile(t)
	check(t, os.Symlink("target.json", link))
	check(t, start(t, Config{State: link}).Close())
	equal(t, "the link", must(os.Readlink(link)), "target.json")
	start(t, Config{LoadState: filepath.Join(filepath.Dir(link), "target.json")})
}

func TestStateFileThatCannotBeWrittenIsRefusedAtStart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(file, nil, 0o444))
	refusedStart(t, Config{DumpState: file}, "read-only")
	refusedStart(t, Config{DumpState: filepath.Join(file, "state.json")}, "cannot write the state file")
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "state.json"), 0o755))
	refusedStart(t, Config{DumpState: dir}, "not a regular file")
}

func TestEarlierSaveOfAStoresChainIsKeptAndReplaced(t *testing.T) {
	dir, path := t.TempDir(), scratchFile(t)
	n := start(t, Config{Dir: dir})
	n.record(1)
	plain := start(t, Config{DumpState: path}) // so the file names no store, as those of version 1 do not
	check(t, plain.LoadState(must(n.DumpState(true))))
	check(t, plain.Close())
	n.record(2)
	equal(t, "height", n.restart(Config{Dir: dir, State: path}).Head().Number(), 2)
	equal(t, "copies", len(must(filepath.Glob(path+".earlier-*"))), 1)
}

func TestNewFeesAndAccountsApplyToASavedChain(t *testing.T) {
	for name, config := range map[string]Config{"store": {Dir: t.TempDir()}, "file": {State: scratchFile(t)}} {
		few := config
		few.Accounts, few.DisableFee = dev[:2], true
		n := testNode{must(New(few)), t}
		check(t, n.SetBalance(bob, new(big.Int)))
		n.mineBlocks(1)
		n = n.restart(config).restart(config)
		equal(t, name+": base fee once fees are back", n.Info().BaseFee.String(), gwei(1).String())
		equal(t, name+": a new dev account", n.balance(dev[9].Address, Latest), n.Info().DevBalance.String())
		equal(t, name+": an old one that a cheat emptied", n.balance(bob, Latest), "0")

		config.BaseFee = gwei(7)
		n = n.restart(config)
		equal(t, name+": base fee from a new flag", n.mineBlocks(1).Header.BaseFee.String(), gwei(7).String())
		next := n.Info().BaseFee.String()
		equal(t, name+": under the same flag", n.restart(config).Info().BaseFee.String(), next)
	}
}
