package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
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

// record returns the record of a block, with or without the way to its old states.
func (c chain) record(number uint64, history bool) (format.Block, error) {
	l := c.link(number)
	record := format.Block{Hash: l.hash, Time: l.time}
	if l.repeats() {
		return record, nil
	}
	body := &format.Body{Header: l.block.Header, Rules: l.block.rules.record(), GenesisLogs: l.block.genesisLogs, Origin: l.block.origin}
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
		body.Undo = c.undoAt(number)
	}
	return record, nil
}

// chainReader rebuilds a chain from its records, oldest first.
type chainReader struct {
	chain  chain
	rules  map[format.Rules]*rules
	bodies []readBody
}

type readBody struct {
	block *Block
	undo  []ledger.Diff
}

func (r *chainReader) add(record format.Block) error {
	c, body := r.chain, record.Body
	if body == nil {
		if len(r.bodies) == 0 || record.Time > maxTime {
			return errors.New("a block has no header")
		}
		if run := c.link(c.end() - 1).block; len(run.Txs) > 0 || run.Hash == record.Hash {
			return fmt.Errorf("block %d has no header", c.end())
		}
		r.chain = c.withRepeat(record.Hash, record.Time)
		return nil
	}
	h := body.Header
	rules, err := r.rulesOf(body.Rules)
	if err = cmp.Or(err, checkHeader(h)); err != nil {
		return err
	}
	if len(r.bodies) > 0 && (h.Number.Uint64() != c.end() || body.Origin == format.MinedHere && h.ParentHash != c.hash(c.end()-1)) {
		return fmt.Errorf("block %d does not follow block %d", h.Number, c.end()-1)
	}
	txs := make([]*Tx, len(body.Txs))
	for i, mined := range body.Txs {
		tx, err := txOf(mined.Tx)
		if err != nil {
			return fmt.Errorf("block %d: %w", h.Number, err)
		}
		tx.Err, tx.Output, tx.Console = mined.Err, mined.Output, mined.Console
		tx.Receipt = &types.Receipt{Status: mined.Status, CumulativeGasUsed: mined.CumulativeGas, Logs: mined.Logs}
		tx.Receipt.Bloom = types.CreateBloom(tx.Receipt)
		txs[i] = tx
	}
	if body.Origin == format.MinedHere && h.Hash() != record.Hash {
		return fmt.Errorf("block %d does not match its hash", h.Number)
	}
	b := &Block{Header: h, Hash: record.Hash, Txs: txs, rules: rules, genesisLogs: body.GenesisLogs, origin: body.Origin}
	b.adoptTxs()
	for i, mined := range body.Txs {
		txs[i].Receipt.GasUsed = cmp.Or(mined.GasUsed, txs[i].Receipt.GasUsed)
	}
	r.chain, r.bodies = c.with(b), append(r.bodies, readBody{b, body.Undo})
	return nil
}

func (r *chainReader) rulesOf(record format.Rules) (*rules, error) {
	if r.rules[record] == nil {
		choice := ruleChoice{
			ChainID: record.ChainID, Hardfork: Hardfork(record.Hardfork), Engine: executor.Engine(record.Engine), Free: record.Free,
			CodeSizeLimit: record.CodeSizeLimit, MemoryLimit: record.MemoryLimit, Signatures: record.Signatures,
		}
		if err := choice.check(); err != nil {
			return nil, err
		}
		if r.rules == nil {
			r.rules = make(map[format.Rules]*rules)
		}
		r.rules[record] = newRules(choice)
	}
	return r.rules[record], nil
}

func (c ruleChoice) record() format.Rules {
	return format.Rules{
		ChainID: c.ChainID, Hardfork: string(c.Hardfork), Engine: string(c.Engine), Free: c.Free,
		CodeSizeLimit: c.CodeSizeLimit, MemoryLimit: c.MemoryLimit, Signatures: c.Signatures,
	}
}

func (c ruleChoice) check() error {
	if _, err := executor.ParseEngine(string(c.Engine)); err != nil || c.ChainID == 0 || !slices.Contains(hardforks, c.Hardfork) {
		return fmt.Errorf("unknown rules: chain id %d, hardfork %q, engine %q", c.ChainID, c.Hardfork, c.Engine)
	}
	return nil
}

// finish returns the moment at the last block, which left the state sealed. It
// restores the old states that keep asks for, as far back as the undo steps reach.
func (r *chainReader) finish(sealed ledger.State, keep retention) (moment, error) {
	if len(r.bodies) == 0 {
		return moment{}, errors.New("there are no blocks")
	}
	c, state := r.chain, sealed
	runEnd := c.end() // the number after the last block that shares the body at hand
	for _, body := range slices.Backward(r.bodies) {
		number := body.block.Number()
		if keep.blocks > 0 && runEnd+keep.blocks <= c.end() {
			if !keep.undo {
				break
			}
			c.history.put(number, &states{undo: body.undo})
		} else {
			origin := body.block.origin
			s := &states{end: state, replayable: len(body.undo) > 0 && origin != format.ImportedWithoutReplay, hasParent: len(body.undo) > 1}
			if len(body.undo) > 0 {
				if origin == format.MinedHere && state.Root() != body.block.Header.Root {
					return moment{}, fmt.Errorf("the state of block %d does not match its root", number)
				}
				s.start = state.Apply(body.undo[0])
			}
			if s.hasParent {
				s.parent = s.start.Apply(body.undo[1])
			}
			c.history.put(number, s)
			c.history.oldest, state = number, s.parent
		}
		if runEnd = number; len(body.undo) < 2 {
			break
		}
	}
	return moment{chain: c, head: c.block(c.end() - 1), sealed: sealed, state: sealed}, nil
}

// nextRecord is what the next block will be like.
type nextRecord struct {
	Clock clock `json:"clock"`
	Plan  plan  `json:"plan"`
}

// resume gives m a stored clock and plan. The clock keeps its offset, but never
// runs behind the last block.
func (m *moment) resume(r nextRecord) error {
	c, zero := r.Clock, new(uint64)
	if max(c.Floor, *cmp.Or(c.Next, zero), *cmp.Or(c.Step, zero)) > maxTime || c.Offset > maxTime || c.Offset < -maxTime {
		return errors.New("the clock is out of range")
	}
	if err := checkPlan(r.Plan); err != nil {
		return err
	}
	m.clock, m.plan = c, r.Plan
	m.clock.catchUp(wallTime())
	return nil
}
