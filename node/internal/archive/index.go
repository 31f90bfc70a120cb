package archive

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/fnv"
	"runtime"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/kv"
)

// Term is something that a block can be found by. It is a short digest, so a search may also give a block that lacks
// what was asked for: the caller must look.
type Term [8]byte

func termOf(kind byte, parts ...[]byte) (term Term) {
	digest := fnv.New64a()
	_, _ = digest.Write([]byte{kind}) // a hash takes any input
	for _, part := range parts {
		_, _ = digest.Write(part)
	}
	binary.BigEndian.PutUint64(term[:], digest.Sum64())
	return term
}

func BlockTerm(hash common.Hash) Term         { return termOf('b', hash[:]) }
func TxTerm(hash common.Hash) Term            { return termOf('t', hash[:]) }
func BlobTerm(hash common.Hash) Term          { return termOf('o', hash[:]) }
func AddressTerm(address common.Address) Term { return termOf('a', address[:]) }

func NonceTerm(sender common.Address, nonce uint64) Term {
	return termOf('n', sender[:], binary.BigEndian.AppendUint64(nil, nonce))
}

// TopicTerm is a log's topic at one of its places, from 0 to 3.
func TopicTerm(place int, topic common.Hash) Term { return termOf('0'+byte(place), topic[:]) }

// postings walks the positions that have one term.
type postings struct {
	term    Term
	at      uint64 // the position last found
	started bool
}

// from returns the first position at or after position, or lastPosition. Positions must be asked for in order.
func (p *postings) from(it *kv.Iterator, position uint64) uint64 {
	if !p.started || p.at < position {
		p.at, p.started = lastPosition, true
		if it.From(appendPosition(p.term[:], position)) && bytes.HasPrefix(it.Key(), p.term[:]) {
			p.at = positionIn(it.Key())
		}
	}
	return p.at
}

// search gives visit, in order, the chain's blocks from one height to another that have a term from each group.
func (c Chain) search(ctx context.Context, from, to uint64, groups [][]Term, visit func(position, number uint64) error) error {
	if c.IsEmpty() {
		return nil
	}
	defer runtime.KeepAlive(c.lease)
	walks := make([][]postings, len(groups))
	for i, group := range groups {
		for _, term := range group {
			walks[i] = append(walks[i], postings{term: term})
		}
	}
	return c.archive.read(ctx, kindIndex, func(it *kv.Iterator) error {
		// Each group in turn moves the candidate up to its own next position, until all of them agree.
		for candidate := c.Position(from); ctx.Err() == nil; {
			own, number := c.ownFrom(candidate)
			if own == lastPosition || number > to {
				return nil
			}
			candidate = own
			for _, group := range walks {
				next := uint64(lastPosition)
				for i := range group {
					next = min(next, group[i].from(it, candidate))
				}
				candidate = next
			}
			if candidate == own {
				if err := visit(own, number); err != nil {
					return err
				}
				candidate++
			}
		}
		return context.Cause(ctx)
	})
}

// Find returns the numbers of the chain's blocks that have a term, newest first.
func (c Chain) Find(ctx context.Context, term Term) (numbers []uint64, err error) {
	err = c.search(ctx, 0, lastPosition, [][]Term{{term}}, func(_, number uint64) error {
		numbers = append(numbers, number)
		return nil
	})
	slices.Reverse(numbers)
	return numbers, err
}

// NumberOf returns the height of the chain's block with a hash, if it has one.
func (c Chain) NumberOf(ctx context.Context, hash common.Hash) (number uint64, found bool, err error) {
	for _, find := range []func() ([]uint64, error){
		func() ([]uint64, error) { return c.Find(ctx, BlockTerm(hash)) },
		func() ([]uint64, error) { return c.findRepeats(ctx, hash) },
	} {
		candidates, err := find()
		if err != nil {
			return 0, false, err
		}
		for _, number := range candidates {
			if own, err := c.Hash(ctx, number); err != nil || own == hash {
				return number, err == nil, err
			}
		}
	}
	return 0, false, nil
}

// findRepeats returns the repeats whose hashes begin as hash does. To index each would cost more than to mine it, so
// this reads all their fingerprints: 4 MB for a million blocks.
func (c Chain) findRepeats(ctx context.Context, hash common.Hash) (numbers []uint64, err error) {
	if c.IsEmpty() {
		return nil, nil
	}
	defer runtime.KeepAlive(c.lease)
	wanted := binary.BigEndian.Uint32(hash[:])
	err = c.archive.read(ctx, kindRepeats, func(it *kv.Iterator) error {
		for more := it.From(nil); more && ctx.Err() == nil; more = it.Next() {
			position := positionIn(it.Key())
			for fingerprint := range slices.Chunk(it.Value(), fingerprintBytes) {
				if position++; len(fingerprint) < fingerprintBytes || binary.BigEndian.Uint32(fingerprint) != wanted {
					continue
				}
				if own, number := c.ownFrom(position); own == position {
					numbers = append(numbers, number)
				}
			}
		}
		return context.Cause(ctx)
	})
	return numbers, err
}
