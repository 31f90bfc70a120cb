package origin_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/remote/remotetest"
	"github.com/tatami/tatami/node/internal/origin"
)

// readsAll reads some of everything from a pin at block 3.
func (c *chain) readsAll(o *origin.Origin) {
	c.Helper()
	c.reads(o, 3, 0, 5)
	c.reads(o, 1, 0, 1)
	err := o.Fetch(c.Context(), 3, origin.Keys{Accounts: []common.Address{emitter}, Hashes: []uint64{0}})
	block, blockErr := o.Block(c.Context(), 2)
	if err := errors.Join(err, blockErr); err != nil {
		c.Fatal(err)
	}
	if account, _ := o.Account(3, emitter); account.Balance.Uint64() != 7 || o.ChainID() != 5 {
		c.Errorf("on chain %d the account is %+v", o.ChainID(), account)
	}
	if number, _, found, err := o.Locate(c.Context(), block.Txs[0].Hash); number != 2 || !found {
		c.Errorf("the transaction of block 2 is in block %d: %v", number, err)
	}
	if number, found, err := o.NumberOf(c.Context(), block.Hash); number != 2 || !found {
		c.Errorf("the hash of block 2 is that of block %d: %v", number, err)
	}
	if receipt, err := o.ReceiptJSON(c.Context(), word(1)); receipt != nil || err != nil {
		c.Errorf("an unknown transaction has the receipt %s: %v", receipt, err)
	}
	if got := c.logs(o, 2, 9); !slices.Equal(got, []uint64{2, 3}) {
		c.Errorf("got the logs of the blocks %v", got)
	}
}

func TestASecondRunNeedsNoProvider(t *testing.T) {
	c := newChain(t, 5, 4)
	first := c.open(c.config(3))
	c.readsAll(first)
	c.readsAll(c.open(c.noProvider(3))) // before the first has closed, as after a kill
	first.Close()
	_, content := c.onlyFile()
	if strings.Contains(content, "secret") || strings.Contains(content, "127.0.0.1") {
		t.Error("the cache holds the URL")
	}

	for _, fault := range []remotetest.Fault{remotetest.Fail(http.StatusUnauthorized), remotetest.Hang} {
		c.Set(fault)
		config := c.config(3)
		config.Timeout = 50 * time.Millisecond
		o := c.open(config)
		c.fails(<-c.warnings, "starting from the cache of block 3", c.URL)
		c.readsAll(o)
		c.fails(o.Fetch(t.Context(), 3, slots(7, 8)), "the fork's cache lacks", c.URL)
		o.Close()
	}
	if _, after := c.onlyFile(); after != content {
		t.Error("runs that learnt nothing changed the file")
	}
	c.refuses(c.noProvider(2), "no provider's URL", "does not have the pinned block")
}

func TestAProviderThatAnswersIsChecked(t *testing.T) {
	c := newChain(t, 5, 3)
	c.reads(c.open(c.config(3)), 3, 0, 1)
	c.Set(remotetest.Fail(http.StatusUnauthorized))
	offline := c.open(c.config(3))
	c.Set()

	if err := c.node.Rollback(1); err != nil {
		t.Fatal(err)
	}
	c.refuses(c.config(3), "has no block 3")
	c.emit(99)
	c.fails(offline.Fetch(t.Context(), 3, slots(1, 2)), "reorg")
	for _, config := range []origin.Config{c.config(3), c.noProvider(3)} {
		o := c.open(config)
		err := o.Fetch(t.Context(), 3, slots(0, 1))
		if got, _ := o.Slot(3, emitter, word(0)); got != word(99) {
			t.Errorf("after a reorg the slot is %s: %v", got, err)
		}
	}
}

func TestChainsThatShareAHeightAreToldApart(t *testing.T) {
	c, other := newChain(t, 5, 1), newChain(t, 6, 1)
	other.cache = c.cache
	c.open(c.config(1))
	other.open(other.config(1))
	config := c.noProvider(1)
	c.refuses(config, "both chain 5 and chain 6", "--fork-chain-id")
	if config.ChainID = 6; c.open(config).Pin().Hash != other.node.Head().Hash {
		t.Error("it opened the wrong chain")
	}
}

func TestAForkAtATransactionStartsFromTheCache(t *testing.T) {
	c := newChain(t, 5, 3)
	config := c.config(0)
	config.Block, config.Transaction = nil, c.txs[2]
	c.open(config)
	config.URL = ""
	if o := c.open(config); o.Replay().Txs[0].Hash != c.txs[2] || c.open(c.noProvider(1)).Pin().Hash != o.Pin().Hash {
		t.Error("the cache gave another fork")
	}
}

func TestAnUnpinnedForkReadsAnew(t *testing.T) {
	c := newChain(t, 5, 1)
	config := c.config(0)
	config.Block = nil
	c.reads(c.open(config), 1, 0, 2)
	c.Reset()
	c.reads(c.open(config), 1, 0, 2)
	if c.count("eth_getStorageAt") != 2 {
		t.Error("it took values from the cache, which a dev chain's cheats may have changed")
	}
	c.reads(c.open(c.noProvider(1)), 1, 0, 2)
}

func TestParallelNodesShareAFileThatDoesNotDependOnTheirOrder(t *testing.T) {
	c := newChain(t, 5, 1)
	alone := c.open(c.config(1))
	c.reads(alone, 1, 0, 90)
	alone.Close()
	_, want := c.onlyFile()

	c.cache = t.TempDir()
	var nodes sync.WaitGroup
	for i := range 8 {
		nodes.Go(func() {
			o := must(origin.Open(t.Context(), c.config(1)))
			defer o.Close()
			for slot := 10 * i; slot < 10*i+20; slot += 5 {
				c.reads(o, 1, slot, slot+5)
			}
		})
	}
	nodes.Wait()
	if _, got := c.onlyFile(); got != want || len(c.warnings) > 0 {
		t.Errorf("eight nodes wrote %d lines, and one %d; there were %d warnings", strings.Count(got, "\n"), strings.Count(want, "\n"), len(c.warnings))
	}
}

func TestADamagedFileLosesOnlyItsDamagedLines(t *testing.T) {
	c := newChain(t, 5, 1)
	o := c.open(c.config(1))
	c.reads(o, 1, 0, 4)
	o.Close()
	path, content := c.onlyFile()
	content = strings.Replace(content, `"`+word(1002).Hex()+`"`, `"zz"`, 1)
	content = "\ufeff" + strings.ReplaceAll(strings.Replace(content, "\n", "\n<<<<<<< HEAD\n", 1), "\n", "\r\n")
	if err := os.WriteFile(path, []byte(content[:len(content)-6]), 0o600); err != nil {
		t.Fatal(err)
	}
	c.reads(c.open(c.noProvider(1)), 1, 0, 2)
	c.Reset()
	c.reads(c.open(c.config(1)), 1, 0, 4)
	if asked := c.count("eth_getStorageAt"); asked != 2 {
		t.Errorf("two damaged slots took %d calls", asked)
	}
	c.reads(c.open(c.noProvider(1)), 1, 0, 4)
}

func TestTheCacheIsBounded(t *testing.T) {
	const limit = 40_000
	c := newChain(t, 5, 8)
	stranger := filepath.Join(c.cache, "v1", "notes.txt")
	for block := range 9 {
		config := c.config(int64(block))
		config.CacheBytes = limit
		o := c.open(config)
		c.reads(o, uint64(block), 0, 100) // more than a file holds
		o.Close()
		c.fails(<-c.warnings, "will lack", "--fork-cache-size")
		long := time.Unix(int64(block), 0)
		if err := errors.Join(os.Chtimes(c.files()[len(c.files())-1], long, long), os.WriteFile(stranger, nil, 0o600), os.Chtimes(stranger, long, long)); err != nil {
			t.Fatal(err)
		}
	}
	var size int64
	for _, path := range c.files() {
		size += must(os.Stat(path)).Size()
	}
	if _, err := os.Stat(stranger); err != nil || size > limit || len(c.files()) != 4 || !strings.HasPrefix(filepath.Base(c.files()[0]), "5-5-") {
		t.Errorf("the cache has %d bytes in %q, want the newest four; the other file: %v", size, c.files(), err)
	}
}

func TestWhereTheCacheIs(t *testing.T) {
	c, home := newChain(t, 5, 1), t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	config := c.config(1)
	config.CacheDir, config.NoCache = "", true
	c.reads(c.open(config), 1, 0, 2)
	if made := must(os.ReadDir(home)); len(made) > 0 {
		t.Errorf("NoCache made %v", made)
	}
	config.NoCache = false
	c.open(config)
	c.cache = filepath.Join(must(os.UserCacheDir()), "tatami", "fork")
	config.CacheDir, _ = c.onlyFile() // a file, so no folder can be made there
	c.reads(c.open(config), 1, 0, 2)
	c.fails(<-c.warnings, "will lack", config.CacheDir)
}

func TestVersion1Opens(t *testing.T) {
	c := &chain{T: t, cache: t.TempDir()}
	if err := os.CopyFS(c.cache, os.DirFS("../../../testdata/formats/v1/fork-cache")); err != nil {
		t.Fatal(err)
	}
	c.readsAll(c.open(c.noProvider(3)))
}
