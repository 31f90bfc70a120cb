package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node/internal/ledger"
)

// blockRecord is a link of the chain.
type blockRecord struct {
	Hash common.Hash
	Time uint64
	Body *bodyRecord `rlp:"nil"` // nil if it repeats its parent's
}

type bodyRecord struct {
	Header *types.Header
	Rules  ruleChoice
	Txs    []minedRecord
	// Undo leads from the block's last state to its first, and from there to its
	// parent's last. It is shorter where those were not kept.
	Undo        []ledger.Diff
	GenesisLogs []*types.Log // only in the first block
	Origin      origin       `rlp:"optional"`
}

type txRecord struct {
	Raw     []byte // with its blobs
	From    common.Address
	Arrival uint64
	Hash    *common.Hash `rlp:"optional"` // only if it is not the hash of Raw
}

type minedRecord struct {
	Tx            txRecord
	Status        uint64
	CumulativeGas uint64
	Logs          []*types.Log
	Err           string
	Output        []byte
	Console       []string
	GasUsed       uint64 `rlp:"optional"` // only where CumulativeGas may not tell it, as the block lacks a transaction
}

func (tx *Tx) record() (txRecord, error) {
	raw, err := withSidecar(tx.Transaction, tx.Sidecar).MarshalBinary()
	return txRecord{raw, tx.From, tx.arrival, tx.givenHash}, err
}

func (r txRecord) tx() (*Tx, error) {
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
func (c chain) record(number uint64, history bool) (blockRecord, error) {
	l := c.link(number)
	record := blockRecord{Hash: l.hash, Time: l.time}
	if l.repeats() {
		return record, nil
	}
	body := &bodyRecord{Header: l.block.Header, Rules: l.block.rules.ruleChoice, GenesisLogs: l.block.genesisLogs, Origin: l.block.origin}
	record.Body = body
	for _, tx := range l.block.Txs {
		raw, err := tx.record()
		if err != nil {
			return record, err
		}
		r := tx.Receipt
		mined := minedRecord{raw, r.Status, r.CumulativeGasUsed, r.Logs, tx.Err, tx.Output, tx.Console, 0}
		if body.Origin == importedWithoutReplay {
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
	rules  map[ruleChoice]*rules
	bodies []readBody
}

type readBody struct {
	block *Block
	undo  []ledger.Diff
}

func (r *chainReader) add(record blockRecord) error {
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
	if len(r.bodies) > 0 && (h.Number.Uint64() != c.end() || body.Origin == minedHere && h.ParentHash != c.hash(c.end()-1)) {
		return fmt.Errorf("block %d does not follow block %d", h.Number, c.end()-1)
	}
	txs := make([]*Tx, len(body.Txs))
	for i, mined := range body.Txs {
		tx, err := mined.Tx.tx()
		if err != nil {
			return fmt.Errorf("block %d: %w", h.Number, err)
		}
		tx.Err, tx.Output, tx.Console = mined.Err, mined.Output, mined.Console
		tx.Receipt = &types.Receipt{Status: mined.Status, CumulativeGasUsed: mined.CumulativeGas, Logs: mined.Logs}
		tx.Receipt.Bloom = types.CreateBloom(tx.Receipt)
		txs[i] = tx
	}
	if body.Origin == minedHere && h.Hash() != record.Hash {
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

func (r *chainReader) rulesOf(choice ruleChoice) (*rules, error) {
	if r.rules[choice] == nil {
		if err := choice.check(); err != nil {
			return nil, err
		}
		if r.rules == nil {
			r.rules = make(map[ruleChoice]*rules)
		}
		r.rules[choice] = newRules(choice)
	}
	return r.rules[choice], nil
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
			s := &states{end: state, replayable: len(body.undo) > 0 && origin != importedWithoutReplay, hasParent: len(body.undo) > 1}
			if len(body.undo) > 0 {
				if origin == minedHere && state.Root() != body.block.Header.Root {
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
