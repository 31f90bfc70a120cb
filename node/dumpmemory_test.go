package node

import (
	"bytes"
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
)

// heapGrowth returns the most that the live heap grew by during work, as the collector found it.
func heapGrowth(work func()) int64 {
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	live := func() int64 {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC()
	before, done := live(), make(chan struct{})
	most := before
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-done:
				most = max(most, live())
				return
			case <-time.After(time.Millisecond):
				most = max(most, live())
			}
		}
	})
	work()
	close(done)
	watcher.Wait()
	return most - before
}

func TestSavingAndLoadingTakeNoMemoryForTheChain(t *testing.T) {
	const blocks, blockBytes, window = 1500, 32 << 10, 1 << 20
	// Each step may fill a store's cache and buffers, about 25 MiB. Pebble keeps those on Go's heap without cgo, and in
	// every other run under the race detector. To hold the blocks would take all of the limit, and their JSON twice that.
	const limit = blocks * blockBytes
	path := scratchFile(t)
	n := start(t, Config{DumpState: path, StateInterval: time.Hour, HistoryWindow: window})
	var first *Tx
	for i := range uint64(blocks) {
		tx := n.send(Request{To: &recorder, Gas: new(uint64(1e6)), Data: append(word(i%10).Bytes(), make([]byte, blockBytes)...)})
		first = cmp.Or(first, tx)
	}
	small := func(what string, work func()) {
		t.Helper()
		growth := heapGrowth(work)
		t.Logf("%s: %.1f MiB", what, float64(growth)/(1<<20))
		if growth > limit {
			t.Errorf("%s took %d MiB, for a chain of %d MiB", what, growth>>20, limit>>20)
		}
	}
	var dump []byte
	small("a dump", func() { dump = must(n.DumpState(true)) })
	small("a save", func() { check(t, n.Close()) })
	packed := scratchFile(t)
	check(t, os.WriteFile(packed, []byte(hexutil.Encode(dump)), 0o644))

	for what, config := range map[string]Config{"a start from the file": {State: path}, "a start from the dump, in hex": {LoadState: packed}} {
		config.HistoryWindow = window
		var loaded testNode
		small(what, func() { loaded = start(t, config) })
		equal(t, what+": the head", loaded.Head().Hash, n.Head().Hash)
		equal(t, what+": the first transaction", bytes.Equal(loaded.tx(first.Hash()).Data(), first.Data()), true)
		equal(t, what+": an old slot", loaded.slot(recorder, 3, AtNumber(20)), 14)
		check(t, loaded.Abandon())
	}
}
