package archive

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/kv"
)

// lease keeps some blocks from being deleted. It ends when Go's collector finds that no Chain holds it, so snapshots,
// filters and reads under way need not say when they are done.
type lease struct {
	id    uint64
	spans []Span
}

// interval is the positions from start up to, and not including, end.
type interval struct{ start, end uint64 }

// sweeper deletes the blocks that no lease covers.
type sweeper struct {
	archive *Archive
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	leases   map[uint64][]Span
	nextID   uint64
	onDisk   []interval // in order
	sweeping bool
}

func newSweeper(a *Archive) *sweeper {
	s := &sweeper{archive: a, leases: make(map[uint64][]Span)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *sweeper) newLease(spans []Span) *lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &lease{s.nextID, spans}
	s.leases[l.id] = spans
	s.nextID++
	runtime.AddCleanup(l, s.end, l.id)
	return l
}

// end ends a lease, and starts a sweep if that may be needed.
func (s *sweeper) end(id uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.leases, id)
	s.start()
}

// stored notes that blocks have been written.
func (s *sweeper) stored(start, end uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.onDisk) - 1; last >= 0 && s.onDisk[last].end == start {
		s.onDisk[last].end = end
	} else if start < end {
		s.onDisk = append(s.onDisk, interval{start, end})
	}
	s.start()
}

// start must be called with mu held.
func (s *sweeper) start() {
	if !s.sweeping && s.ctx.Err() == nil && len(s.onDisk) > 0 {
		s.sweeping = true
		s.running.Go(s.sweep)
	}
}

func (s *sweeper) stop() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
}

func (s *sweeper) sweep() {
	for dead := s.takeDead(); len(dead) > 0; dead = s.takeDead() {
		for _, positions := range dead {
			// After a failure the blocks stay until the store is opened again, and harm nothing.
			_ = s.delete(positions)
		}
	}
}

// takeDead returns the positions that no lease covers, and forgets them. When there are none, the sweep has ended.
func (s *sweeper) takeDead() (dead []interval) {
	s.mu.Lock()
	defer s.mu.Unlock()
	leased := slices.Concat(slices.Collect(maps.Values(s.leases))...)
	slices.SortFunc(leased, func(a, b Span) int { return cmp.Compare(a.Position, b.Position) })
	var live []interval
	for _, rest := range s.onDisk {
		for rest.start < rest.end {
			for len(leased) > 0 && leased[0].endPosition() <= rest.start {
				leased = leased[1:]
			}
			part := interval{rest.start, rest.end}
			switch last := len(live) - 1; {
			case len(leased) == 0:
				dead = append(dead, part)
			case leased[0].Position > rest.start:
				part.end = min(part.end, leased[0].Position)
				dead = append(dead, part)
			case last >= 0 && live[last].end == part.start:
				part.end = min(part.end, leased[0].endPosition())
				live[last].end = part.end
			default:
				part.end = min(part.end, leased[0].endPosition())
				live = append(live, part)
			}
			rest.start = part.end
		}
	}
	s.onDisk, s.sweeping = live, len(dead) > 0
	return dead
}

// delete removes the entries that begin at some positions. One that begins earlier is still in use, though
// some of its repeats are not, so it stays.
func (s *sweeper) delete(positions interval) error {
	store := s.archive.store.Load()
	for positions.start < positions.end {
		err := store.WriteUnsynced(func(b kv.Batch) error {
			return s.archive.read(s.ctx, kindEntry, func(it *kv.Iterator) (err error) {
				more := it.From(appendPosition(nil, positions.start))
				for range flushEntries {
					if !more || positionIn(it.Key()) >= positions.end {
						positions.start = positions.end
						break
					}
					var e entry
					if err := rlp.DecodeBytes(it.Value(), &e); err != nil {
						return err
					}
					position := positionIn(it.Key())
					b.Delete(kindEntry, it.Key())
					b.Delete(kindRepeats, it.Key())
					err = errors.Join(err, e.derive(position, func(kind byte, key, _ []byte) { b.Delete(kind, key) }))
					positions.start, more = position+1, it.Next()
				}
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
