package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/archive"
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
)

// chainBuilder makes a chain of records, which it is given oldest first. Those that the window has no room for go on
// to the archive, so a chain of any length takes little memory.
type chainBuilder struct {
	chain  chain           // with no window until finish
	writer *archive.Writer // nil until the first record goes to the archive
	room   uint64

	recent       []format.Block
	weight       uint64 // of recent
	newest, left tip    // the last block that came, and the last that went to the archive
}

// tip is the end of a sequence of records: what the next one must follow from.
type tip struct {
	end  uint64
	hash common.Hash
	body *format.Body // the last that a record had; nil before the first record
}

func (t *tip) advance(b format.Block) {
	if t.end, t.hash = t.end+1, b.Hash; b.Body != nil {
		t.end, t.body = b.Body.Header.Number.Uint64()+1, b.Body
	}
}

// withBody gives the record that follows t a body of its own, if it is a repeat and so has none.
func (t *tip) withBody(b format.Block) format.Block {
	if b.Body == nil {
		b.Body = format.RepeatBody(t.body, t.hash, t.end, b.Time)
	}
	return b
}

// newBuilder starts a chain on archived blocks, if there are any, whose states are known from block saved on. The
// caller must close the builder.
func (n *Node) newBuilder(ctx context.Context, archived archive.Chain, saved uint64) (*chainBuilder, error) {
	b := &chainBuilder{chain: chain{archived: archived, decoder: n.decoder}, room: n.config.HistoryWindow}
	if archived.IsEmpty() {
		return b, nil
	}
	last, err := archived.Block(ctx, archived.End()-1)
	if err != nil {
		return nil, err
	}
	b.newest.advance(last)
	b.left, b.chain.history.saved = b.newest, saved
	b.chain.first, err = n.decoder.archivedBlock(ctx, archived, archived.Spans()[0].Number)
	return b, err
}

func (b *chainBuilder) close() {
	if b.writer != nil {
		_, _ = b.writer.Finish() // the build has failed already
		b.writer = nil
	}
}

func (b *chainBuilder) add(record format.Block) error {
	if err := b.check(record); err != nil {
		return err
	}
	b.newest.advance(record)
	if body := record.Body; body != nil && (b.chain.first == nil || len(body.Undo) < 2) {
		b.chain.history.saved = b.newest.end - 1
	}
	if b.chain.first == nil {
		var err error
		if b.chain.first, err = b.chain.decoder.block(record); err != nil {
			return err
		}
	}
	b.recent, b.weight = append(b.recent, record), b.weight+recordWeight(record)
	// A running node keeps up to twice the window outside the archive. Allow as much, so that a restart only reads.
	if b.weight/2 <= b.room && b.writer == nil {
		return nil
	}
	for len(b.recent) > 1 && b.weight > b.room {
		if err := b.archiveOldest(); err != nil {
			return err
		}
	}
	return nil
}

// check refuses a record that does not follow the last, or whose header or rules could not be used.
func (b *chainBuilder) check(record format.Block) error {
	last, body := b.newest, record.Body
	if body == nil {
		if last.body == nil || len(last.body.Txs) > 0 || last.hash == record.Hash || record.Time > maxTime {
			return fmt.Errorf("block %d has no header", last.end)
		}
		return nil
	}
	h := body.Header
	if _, err := b.chain.decoder.rulesOf(body.Rules); err != nil {
		return err
	}
	switch err := checkHeader(h); {
	case err != nil:
		return err
	case last.body != nil && (h.Number.Uint64() != last.end || body.Origin == format.MinedHere && h.ParentHash != last.hash):
		return fmt.Errorf("block %d does not follow block %d", h.Number, last.end-1)
	case body.Origin == format.MinedHere && h.Hash() != record.Hash:
		return fmt.Errorf("block %d does not match its hash", h.Number)
	}
	return nil
}

func (b *chainBuilder) archiveOldest() error {
	oldest := b.recent[0]
	b.recent[0], b.recent, b.weight = format.Block{}, b.recent[1:], b.weight-recordWeight(oldest)
	if oldest.Body != nil {
		for _, mined := range oldest.Body.Txs { // what could not be read back must not be stored
			if _, err := txOf(mined.Tx); err != nil {
				return fmt.Errorf("block %d: %w", oldest.Body.Header.Number, err)
			}
		}
	}
	if b.writer == nil {
		b.writer, oldest = b.chain.archived.Extend(), b.left.withBody(oldest)
	}
	b.left.advance(oldest)
	return b.writer.Add(oldest)
}

// finish returns the chain, whose last block left the state sealed. It rebuilds the states of the window's blocks, as
// far back as their undo steps reach.
func (b *chainBuilder) finish(sealed ledger.State) (c chain, err error) {
	if len(b.recent) == 0 {
		return c, errors.New("there are no blocks")
	}
	if c = b.chain; b.writer != nil {
		c.archived, err = b.writer.Finish()
		if b.writer = nil; err != nil {
			return c, err
		}
	}
	b.recent[0] = b.left.withBody(b.recent[0])
	for _, record := range b.recent {
		if record.Body == nil {
			if c.window.link(c.end()-1).block.Hash == record.Hash {
				return c, fmt.Errorf("block %d has no header", c.end())
			}
			c.window = c.window.withRepeat(record.Hash, record.Time)
			continue
		}
		block, err := c.decoder.block(record)
		if err != nil {
			return c, err
		}
		c.window = c.window.with(block, recordWeight(record))
	}
	c.history.oldest = c.history.saved
	state := sealed
	for _, record := range slices.Backward(b.recent) {
		if record.Body == nil {
			continue
		}
		s, err := statesOf(record.Body, state)
		if err != nil {
			return c, err
		}
		if c.history.put(record.Body.Header.Number.Uint64(), s); !s.hasParent {
			break
		}
		state = s.parent
	}
	return c, nil
}

// statesOf returns the states around a block that left the state end.
func statesOf(body *format.Body, end ledger.State) (*states, error) {
	s := &states{end: end, replayable: len(body.Undo) > 0, hasParent: len(body.Undo) > 1}
	if s.replayable {
		if body.Origin == format.MinedHere && end.Root() != body.Header.Root {
			return nil, fmt.Errorf("the state of block %d does not match its root", body.Header.Number)
		}
		s.start = end.Apply(body.Undo[0])
	}
	if s.hasParent {
		s.parent = s.start.Apply(body.Undo[1])
	}
	return s, nil
}

// chainStateOf returns the chain state at the last of a whole chain's records, which left the state sealed.
func (n *Node) chainStateOf(records []format.Block, sealed ledger.State) (chainState, error) {
	b, err := n.newBuilder(n.life, n.archive.Empty(), 0)
	if err != nil {
		return chainState{}, err
	}
	defer b.close()
	for _, record := range records {
		if err := b.add(record); err != nil {
			return chainState{}, err
		}
	}
	c, err := b.finish(sealed)
	if err != nil {
		return chainState{}, err
	}
	return chainStateAt(c), nil
}
