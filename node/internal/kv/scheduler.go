package kv

import "github.com/cockroachdb/pebble/v2"

// heldScheduler lets no compaction begin until it is released. Opening a store flushes its log and then waits for any
// compaction that this has set off, which takes longer the larger the store is.
type heldScheduler struct {
	pebble.CompactionScheduler
	turn pebble.CompactionGrantHandle
}

// newHeldScheduler wraps Pebble's own scheduler. The only one that it exports lacks a timer, which serves to notice a
// change in the number of compactions allowed at once. Here that is always one.
func newHeldScheduler() *heldScheduler {
	return &heldScheduler{CompactionScheduler: pebble.NewConcurrencyLimitSchedulerWithNoPeriodicGrantingForTest()}
}

// Register takes the only turn.
func (s *heldScheduler) Register(goroutines int, db pebble.DBForCompaction) {
	s.CompactionScheduler.Register(goroutines, db)
	_, s.turn = s.TrySchedule()
}

func (s *heldScheduler) release() { s.turn.Done() }
