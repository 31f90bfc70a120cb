package node

import (
	"flag"
	"math/big"
	"runtime"
	"slices"
	"testing"

	"github.com/ethereum/go-ethereum/common"
)

var growthScale = flag.Int("growth", 1, "multiplies the growth tests' 10,000 transactions and 100,000 blocks")

// allocated runs work many times, and returns the median of the bytes that a run allocates. That stands for its cost,
// as time would depend on the machine.
func allocated(work func()) float64 {
	const groups, runs = 15, 20
	var sizes []uint64
	var before, after runtime.MemStats
	for range groups {
		runtime.ReadMemStats(&before)
		for range runs {
			work()
		}
		runtime.ReadMemStats(&after)
		sizes = append(sizes, after.TotalAlloc-before.TotalAlloc)
	}
	slices.Sort(sizes)
	return float64(sizes[groups/2]) / runs
}

func staysFlat(t *testing.T, what string, early, late float64) {
	t.Helper()
	t.Logf("%s: %.0f bytes, then %.0f (%.2fx)", what, early, late, late/early)
	if late > 1.3*early {
		t.Errorf("%s grew by more than 1.3x", what)
	}
}

func TestCostOfATransactionStaysFlat(t *testing.T) {
	n := start(t, Config{})
	check(t, n.SetBalance(stranger, new(big.Int).Lsh(common.Big1, 100)))
	empty, sent := heapInUse(), 0
	send := func() { // unsigned, since signing would be most of the test's time
		sent++
		must(n.SendUnsigned(t.Context(), Request{From: stranger, To: &recorder, Data: word(uint64(sent)).Bytes(), Gas: new(uint64(60_000))}))
	}
	measureAfter := func(length int) (cost, kept float64) {
		for sent < length {
			send()
		}
		kept = float64(heapInUse()-empty) / float64(sent)
		return allocated(send), kept
	}
	earlyCost, earlyKept := measureAfter(1000 * *growthScale)
	lateCost, lateKept := measureAfter(10_000 * *growthScale)
	staysFlat(t, "allocated for one more", earlyCost, lateCost)
	staysFlat(t, "kept for each", earlyKept, lateKept)
}

func TestCostOfAnEmptyBlockStaysFlat(t *testing.T) {
	n := start(t, Config{})
	n.mineBlocks(200) // until the base fee has stopped falling
	mine := func() { n.mineBlocks(1) }
	early, before, blocks := allocated(mine), heapInUse(), int64(100_000**growthScale)
	n.mineBlocks(uint64(blocks))
	// The collector lets the heap reach twice what is kept, so a million of these stay under 1 GiB.
	kept := (heapInUse() - before) / blocks
	if t.Logf("kept for each: %d bytes", kept); kept > 300 {
		t.Error("an empty block keeps more than 300 bytes")
	}
	staysFlat(t, "allocated for one more", early, allocated(mine))
}
