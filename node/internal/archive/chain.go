package archive

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"
)

// lastPosition is above every block's. Twice it still fits a uint64, as the keys of old state need.
const lastPosition = math.MaxUint64 >> 2

// Span is blocks that follow each other both on their chain and in the archive. It is part of the store's format.
type Span struct{ Number, Position, Count uint64 }

func (s Span) endNumber() uint64   { return s.Number + s.Count }
func (s Span) endPosition() uint64 { return s.Position + s.Count }

// Chain is an immutable sequence of archived blocks. The zero value is empty, and belongs to no archive.
type Chain struct {
	archive *Archive
	spans   []Span // in order of both number and position
	lease   *lease // keeps them from being deleted
}

func (a *Archive) chainOf(spans []Span) Chain {
	return Chain{a, spans, a.sweeper.newLease(spans)}
}

// Spans says where the blocks are, for Open. It must not be modified.
func (c Chain) Spans() []Span { return c.spans }

// IsEmpty reports whether the chain has no blocks.
func (c Chain) IsEmpty() bool { return len(c.spans) == 0 }

// Has reports whether the chain has a block at a height.
func (c Chain) Has(number uint64) bool {
	return !c.IsEmpty() && number >= c.spans[0].Number && number < c.End()
}

// End is the number after the last block's. The chain must not be empty.
func (c Chain) End() uint64 { return c.spans[len(c.spans)-1].endNumber() }

// Equal reports whether both are the very same stored blocks. Chains that end at one position are.
func (c Chain) Equal(other Chain) bool {
	if c.IsEmpty() || other.IsEmpty() {
		return c.IsEmpty() == other.IsEmpty()
	}
	return c.Position(c.End()-1) == other.Position(other.End()-1)
}

// Before returns the chain of the blocks below number.
func (c Chain) Before(number uint64) Chain {
	c.spans = slices.Clone(c.spans[:sort.Search(len(c.spans), func(i int) bool { return c.spans[i].Number >= number })])
	if !c.IsEmpty() {
		last := &c.spans[len(c.spans)-1]
		last.Count = min(last.Count, number-last.Number)
	}
	return c
}

// Position is where the chain's first block at or above a height is, or lastPosition. No two blocks share one.
func (c Chain) Position(number uint64) uint64 {
	i := sort.Search(len(c.spans), func(i int) bool { return c.spans[i].endNumber() > number })
	if i == len(c.spans) {
		return lastPosition
	}
	return c.spans[i].Position + number - min(number, c.spans[i].Number)
}

// ownFrom returns the chain's first position at or after position, and the number of the block there. Past the
// chain's end it returns lastPosition.
func (c Chain) ownFrom(position uint64) (own, number uint64) {
	i := sort.Search(len(c.spans), func(i int) bool { return c.spans[i].endPosition() > position })
	if i == len(c.spans) {
		return lastPosition, 0
	}
	own = max(position, c.spans[i].Position)
	return own, c.spans[i].Number + own - c.spans[i].Position
}

func appendPosition(key []byte, position uint64) []byte {
	return binary.BigEndian.AppendUint64(key, position)
}

// positionIn reads the position with which a key ends.
func positionIn(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }
