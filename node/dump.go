package node

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/jsonfile"
	"github.com/tatami/tatami/node/internal/format"
)

// maxDumpBytes bounds what DumpState makes, before it is compressed, and so what LoadState unpacks.
const maxDumpBytes = 1 << 30

// dumpedMeta is the Meta of a state file's head.
type dumpedMeta struct {
	nextRecord
	settingsRecord
	Store common.Hash `json:"store,omitzero"` // the id of the store that it was saved from, if any
}

// writeState writes v as a state file, with or without the state of old blocks.
func (n *Node) writeState(ctx context.Context, w io.Writer, v *view, history bool) error {
	meta := dumpedMeta{nextRecord: nextRecord{v.clock, v.nextBlock}, settingsRecord: v.record()}
	if n.store != nil {
		meta.Store = n.store.identity.ID
	}
	metaText, err := json.Marshal(meta)
	if err != nil {
		return err
	}
	state := format.State{
		Height: v.head.Number(), Accounts: v.state, Head: format.Head{Cheats: v.state.Diff(v.sealed), Meta: metaText},
		Blocks: func(visit func(format.Block) error) error { return v.chain.records(ctx, history, visit) },
	}
	for tx := range v.pool.byHash.Values {
		record, err := (*tx).record()
		if err != nil {
			return err
		}
		state.Head.Pool = append(state.Head.Pool, record)
	}
	return state.Write(w)
}

// DumpState returns all that Snapshot keeps, as gzipped JSON for LoadState. With
// history it has the state of old blocks too. It does not hold up mining.
func (n *Node) DumpState(history bool) ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if err := cmp.Or(n.writeState(n.life, &boundedDump{w, maxDumpBytes}, n.view(), history), w.Close()); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// boundedDump fails when it is given more than it has room for.
type boundedDump struct {
	to   io.Writer
	room int
}

func (d *boundedDump) Write(text []byte) (int, error) {
	if d.room -= len(text); d.room < 0 {
		return 0, fmt.Errorf("the dump is larger than the limit of %d MiB: save it to a file with --dump-state", maxDumpBytes>>20)
	}
	return d.to.Write(text)
}

// LoadState takes a dump or a state file, as JSON, gzipped, or gzipped in hex.
//
// One of Tatami's replaces the chain, state, clock, fees and pool. One of anvil's
// replaces the chain, and its accounts are merged into the present ones.
//
// A fork takes the dumps of forks of the same chain, and moves to their pinned
// block. Of one of anvil's it takes only the accounts.
func (n *Node) LoadState(data []byte) error {
	defer n.edits.noteLoad()
	s, err := openState(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	if err != nil {
		return err
	}
	return n.changeOrigin(n.life, func(context.Context) error {
		v := n.view()
		load, err := n.prepareLoad(s, v, func(first *Block) error {
			if v.chain.origin != nil && first.fork == nil {
				return invalid("it holds %s, and this node runs %s", first.describe(), v.chain.first.describe())
			}
			return nil
		})
		if err != nil {
			return err
		}
		return n.write(func(d *draft) error { return load(&d.view) })
	})
}

// savedState is a dump or state file that is open. Its blocks have not been read yet.
type savedState struct {
	text jsonfile.Source
	own  *format.StateFile // nil unless it is Tatami's
	meta dumpedMeta        // of own
}

func openState(file *io.SectionReader) (s savedState, err error) {
	if s.text, err = format.Unpack(file, maxDumpBytes); err != nil {
		return s, damaged(err)
	}
	switch s.own, err = format.ReadState(s.text); {
	case errors.Is(err, format.ErrNewer):
		return s, invalid("%w", err)
	case s.own == nil:
		return s, damaged(err)
	}
	if err := cmp.Or(json.Unmarshal(s.own.Head.Meta, &s.meta), s.meta.check()); err != nil {
		return s, damaged(s.own.ErrorInHead(err))
	}
	return s, nil
}

// prepareLoad does all of a load that needs no more of the present view than its origin, and returns the rest. check
// may refuse a chain of Tatami's by its first block.
func (n *Node) prepareLoad(s savedState, present *view, check func(first *Block) error) (load func(*view) error, err error) {
	if s.own == nil {
		text, err := io.ReadAll(s.text()) // anvil's lists are in no order, so they cannot be streamed
		if err != nil {
			return nil, err
		}
		return n.decodeAnvilState(text, present.chain.origin != nil)
	}
	loaded, err := n.readChainState(s.own, s.meta.nextRecord)
	if err != nil {
		return nil, cmp.Or(n.Health(), damaged(err)) // a disk that fails is not the file's fault
	}
	if err := check(loaded.chain.first); err != nil {
		return nil, err
	}
	if err := n.attachOrigin(&loaded.chain, present); err != nil {
		return nil, err
	}
	return func(v *view) (err error) {
		loaded := loaded // the write may be made again
		if loaded.chain, err = n.withOlderStates(loaded.chain, v.chain); err == nil {
			loaded.head = loaded.chain.window.block(loaded.head.Number())
			v.chainState = loaded
		}
		return err
	}, nil
}

// readChainState builds the chain of a state file, whose older blocks go straight to the archive.
func (n *Node) readChainState(file *format.StateFile, next nextRecord) (m chainState, err error) {
	builder, err := n.newBuilder(n.life, n.archive.Empty(), 0)
	if err != nil {
		return m, err
	}
	defer builder.close()
	err = file.Blocks(func(record format.Block) error {
		return cmp.Or(context.Cause(n.life), builder.add(record))
	})
	if err != nil {
		return m, err
	}
	c, err := builder.finish(file.Accounts.Apply(file.Head.Cheats))
	if err != nil {
		return m, file.ErrorInChain(err)
	}
	if m = chainStateAt(c); len(file.Head.Cheats) > 0 {
		m.state = file.Accounts
	}
	if err := errors.Join(m.pool.restore(file.Head.Pool), m.resume(next)); err != nil {
		return m, file.ErrorInHead(err)
	}
	return m, nil
}

// withOlderStates keeps old states when the node loads its own earlier dump, which may lack them: it returns the
// present chain, cut back to the dump's head. Any other loaded chain it returns as it is.
func (n *Node) withOlderStates(loaded, present chain) (chain, error) {
	head := loaded.end() - 1
	if present.origin != loaded.origin || present.history.saved >= loaded.history.saved || present.history.oldest > loaded.history.oldest {
		return loaded, nil
	}
	if hash, err := present.hash(head); err != nil || hash != loaded.window.link(head).hash {
		return loaded, err
	}
	earlier, err := n.endingAt(n.life, present, head)
	if err != nil || earlier.statesAt(head).end.Root() != loaded.statesAt(head).end.Root() {
		return loaded, err
	}
	return earlier, nil
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return invalid("the state is damaged or of an unknown kind: %w", cause)
}
