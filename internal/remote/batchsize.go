package remote

import "sync"

const (
	// largestBatch is what most providers take.
	largestBatch = 100
	// passesToGrow full batches in a row double the size again.
	passesToGrow = 8
)

// batchSize learns how many calls a provider takes at once.
type batchSize struct {
	mu        sync.Mutex
	now, most int
	passes    int
}

func (b *batchSize) get() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.now
}

// takes reports whether the provider has not refused a batch of that size.
func (b *batchSize) takes(calls int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return calls <= b.most
}

func (b *batchSize) passed(calls int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if calls < b.now {
		return
	}
	if b.passes++; b.passes == passesToGrow {
		b.now, b.passes = min(2*b.now, b.most), 0
	}
}

// failed shrinks batches for a while, after one gained nothing.
func (b *batchSize) failed(calls int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.now, b.passes = min(b.now, (calls+1)/2), 0
}

// refused shrinks batches for good, after the provider said that one was too large.
func (b *batchSize) refused(calls int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.most = min(b.most, calls/2)
	b.now = min(b.now, b.most)
}
