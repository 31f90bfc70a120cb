package node

import (
	"bytes"
	"cmp"
	"os"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum/common/hexutil"
)

func TestSavingAndLoadingTakeNoMemoryForTheChain(t *testing.T) {
	const blocks, blockBytes, window = 1000, 16 << 10, 256 << 10
	// To hold the blocks would take all of the limit, and the file more. A load needs a few MiB for one write to its store.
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
		growth := peakOfLargeObjects(work)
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
