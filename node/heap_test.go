package node

import (
	"math"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"
)

// heapInUse returns the live heap once it has stopped falling. One collection is not enough: what a sync.Pool, a
// finalizer or a cleanup holds is freed by a later one, so an earlier test's store could still be counted.
func heapInUse() int64 {
	least := int64(math.MaxInt64)
	for steady := 0; steady < 2; {
		cleaned := make(chan struct{})
		runtime.AddCleanup(new(*int), func(done chan struct{}) { close(done) }, cleaned)
		runtime.GC()
		<-cleaned
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		now := int64(stats.HeapAlloc)
		if steady++; now < least-64<<10 {
			steady = 0
		}
		least = min(least, now)
	}
	return least
}

// heapFallsTo fails unless the live heap comes within most bytes of before. It waits, since goroutines that are ending
// may hold memory for a moment. A leak is never freed.
func heapFallsTo(t *testing.T, before, most int64) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		grown := heapInUse() - before
		if grown <= most {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the heap grew by %d bytes, want at most %d", grown, most)
		}
	}
}

// peakOfLargeObjects returns the most that live objects of some kilobytes or more grew by during work, as the heap
// profile shows after each collection. It leaves out Pebble's cache and write buffers, whose size is fixed: they are on
// Go's heap without cgo, on C's with it, and on either at random under the race detector.
func peakOfLargeObjects(work func()) int64 {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 4 << 10
	// What is allocated during a collection counts as live. Frequent ones keep that small.
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	heapInUse()

	var profile heapProfile
	before := profile.liveBytes()
	most, done := before, make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
				most = max(most, profile.liveBytes())
			}
		}
	})
	work()
	close(done)
	watcher.Wait()
	runtime.GC()
	return max(most, profile.liveBytes()) - before
}

// heapProfile reads the runtime's heap profile, and keeps its buffer between reads.
type heapProfile struct{ records []runtime.MemProfileRecord }

// liveBytes adds up the sampled objects that the last collection found live, other than Pebble's fixed buffers.
func (p *heapProfile) liveBytes() (total int64) {
	count, fits := runtime.MemProfile(p.records, false)
	for !fits {
		p.records = make([]runtime.MemProfileRecord, 2*count)
		count, fits = runtime.MemProfile(p.records, false)
	}
	for i := range count {
		if record := &p.records[i]; record.InUseBytes() >= 8<<10 && !isPebblesBuffer(record.Stack()) {
			total += record.InUseBytes()
		}
	}
	return total
}

func isPebblesBuffer(stack []uintptr) bool {
	frames := runtime.CallersFrames(stack)
	for {
		if frame, more := frames.Next(); !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return strings.Contains(frame.Function, "pebble/v2/internal/manual.") || strings.Contains(frame.Function, "pebble/v2/internal/cache.")
		}
	}
}
