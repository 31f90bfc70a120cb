package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common/lru"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node/internal/archive"
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
)

func (tx *Tx) record() (format.Tx, error) {
	raw, err := withSidecar(tx.Transaction, tx.Sidecar).MarshalBinary()
	return format.Tx{Raw: raw, From: tx.From, Arrival: tx.arrival, Hash: tx.givenHash}, err
}

func txOf(r format.Tx) (*Tx, error) {
	signed := new(types.Transaction)
	if err := signed.UnmarshalBinary(r.Raw); err != nil {
		return nil, err
	}
	tx := &Tx{Transaction: signed, From: r.From, Sidecar: signed.BlobTxSidecar(), arrival: r.Arrival, givenHash: r.Hash}
	if tx.Sidecar != nil {
		if tx.Transaction = signed.WithoutBlobTxSidecar(); len(tx.Sidecar.Blobs) != len(tx.BlobHashes()) {
			return nil, errors.New("a transaction lacks blobs")
		}
	}
	return tx, checkAmounts(signed)
}

// record returns the record of a block of the window, with or without the way to its old states.
func (c *chain) record(number uint64, history bool) (format.Block, error) {
	l := c.window.link(number)
	record := format.Block{Hash: l.hash, Time: l.time}
	if l.repeats() {
		return record, nil
	}
	body := &format.Body{Header: l.block.Header, Rules: l.block.rules.record(), GenesisLogs: l.block.genesisLogs, Origin: l.block.origin, Fork: l.block.fork}
	record.Body = body
	for _, tx := range l.block.Txs {
		raw, err := tx.record()
		if err != nil {
			return record, err
		}
		r := tx.Receipt
		mined := format.MinedTx{Tx: raw, Status: r.Status, CumulativeGas: r.CumulativeGasUsed, Logs: r.Logs, Err: tx.Err, Output: tx.Output, Console: tx.Console}
		if body.Origin == format.ImportedWithoutReplay {
			mined.GasUsed = r.GasUsed
		}
		body.Txs = append(body.Txs, mined)
	}
	if history {
		body.Undo = c.history.savedSteps(number, c.history.get(number).undoSteps(), true)
	}
	return record, nil
}

// emptyBody is the body of a repeat that must stand on its own.
func (b *Block) emptyBody() *format.Body {
	return &format.Body{Header: b.Header, Rules: b.rules.record(), Undo: make([]ledger.Diff, 2)}
}

// decoder makes blocks of records. It is safe for concurrent use.
type decoder struct {
	rules    *lru.Cache[format.Rules, *rules]
	archived *lru.Cache[uint64, *Block] // by position, for a client that reads a block's receipts one by one
}

func newDecoder() *decoder {
	return &decoder{lru.NewCache[format.Rules, *rules](64), lru.NewCache[uint64, *Block](16)}
}

func (d *decoder) archivedBlock(ctx context.Context, c archive.Chain, number uint64) (*Block, error) {
	if b, known := d.archived.Get(c.Position(number)); known {
		return b, nil
	}
	record, err := c.Block(ctx, number)
	if err != nil {
		return nil, err
	}
	b, err := d.block(record)
	if err == nil {
		d.archived.Add(c.Position(number), b)
	}
	return b, err
}

// block decodes a record that has a body.
func (d *decoder) block(record format.Block) (*Block, error) {
	body := record.Body
	rules, err := d.rulesOf(body.Rules)
	if err != nil {
		return nil, err
	}
	b := &Block{
		Header: body.Header, Hash: record.Hash, Txs: make([]*Tx, len(body.Txs)),
		rules: rules, genesisLogs: body.GenesisLogs, fork: body.Fork, origin: body.Origin, hasUndo: len(body.Undo) > 0,
	}
	for i, mined := range body.Txs {
		tx, err := txOf(mined.Tx)
		if err != nil {
			return nil, fmt.Errorf("block %d: %w", b.Number(), err)
		}
		tx.Err, tx.Output, tx.Console = mined.Err, mined.Output, mined.Console
		tx.Receipt = &types.Receipt{Status: mined.Status, CumulativeGasUsed: mined.CumulativeGas, Logs: mined.Logs}
		tx.Receipt.Bloom = types.CreateBloom(tx.Receipt)
		b.Txs[i] = tx
	}
	b.adoptTxs()
	for i, mined := range body.Txs {
		b.Txs[i].Receipt.GasUsed = cmp.Or(mined.GasUsed, b.Txs[i].Receipt.GasUsed)
	}
	return b, nil
}

func (d *decoder) rulesOf(record format.Rules) (*rules, error) {
	if r, known := d.rules.Get(record); known {
		return r, nil
	}
	choice := ruleChoice{
		ChainID: record.ChainID, Hardfork: Hardfork(record.Hardfork), Engine: executor.Engine(record.Engine), Free: record.Free,
		CodeSizeLimit: record.CodeSizeLimit, MemoryLimit: record.MemoryLimit, Signatures: record.Signatures, Twins: record.Twins,
	}
	if err := choice.check(); err != nil {
		return nil, err
	}
	r := newRules(choice)
	d.rules.Add(record, r)
	return r, nil
}

func (c ruleChoice) record() format.Rules {
	return format.Rules{
		ChainID: c.ChainID, Hardfork: string(c.Hardfork), Engine: string(c.Engine), Free: c.Free,
		CodeSizeLimit: c.CodeSizeLimit, MemoryLimit: c.MemoryLimit, Signatures: c.Signatures, Twins: c.Twins,
	}
}

func (c ruleChoice) check() error {
	if _, err := executor.ParseEngine(string(c.Engine)); err != nil || c.ChainID == 0 || !slices.Contains(hardforks, c.Hardfork) {
		return fmt.Errorf("unknown rules: chain id %d, hardfork %q, engine %q", c.ChainID, c.Hardfork, c.Engine)
	}
	return nil
}

// nextRecord is what the next block will be like.
type nextRecord struct {
	Clock     clock     `json:"clock"`
	NextBlock nextBlock `json:"plan"`
}

// resume gives m a stored clock and next block. The clock keeps its offset, but never
// runs behind the last block.
func (m *chainState) resume(r nextRecord) error {
	c, zero := r.Clock, new(uint64)
	if max(c.Floor, *cmp.Or(c.Next, zero), *cmp.Or(c.Step, zero)) > maxTime || c.Offset > maxTime || c.Offset < -maxTime {
		return errors.New("the clock is out of range")
	}
	if err := checkNextBlock(r.NextBlock); err != nil {
		return err
	}
	m.clock, m.nextBlock = c, r.NextBlock
	m.clock.catchUp(wallTime())
	return nil
}
