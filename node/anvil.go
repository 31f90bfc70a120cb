package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/jsonfile"
	"github.com/tatami/tatami/node/internal/anvil"
	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
)

// ErrLeftOut is the warning that Config.OnError gets when a state of anvil's loads, but not with all that it holds.
var ErrLeftOut = errors.New("the load of anvil's state left out")

// anvilState is a state file of anvil's that is ready to load.
type anvilState struct {
	*anvil.Dump
	text    []byte         // the file, to place a mistake in
	records []format.Block // of Blocks, still without their rules and undo steps
}

// decodeAnvilState does all of a load that does not depend on the view, and returns the rest.
func (n *Node) decodeAnvilState(text []byte, ontoFork bool) (func(*view) error, error) {
	dump, err := anvil.Decode(text)
	if err != nil {
		return nil, damaged(err)
	}
	s := anvilState{Dump: dump, text: text}
	if ontoFork {
		if len(dump.Blocks) > 0 {
			n.report(fmt.Errorf("%w its blocks, as a fork goes on from its own pinned block", ErrLeftOut))
		}
		return s.layOnFork, nil
	}
	for _, b := range dump.Blocks {
		record, err := importedRecord(b)
		if err != nil {
			return nil, damaged(jsonfile.ErrorAt(text, err, "blocks", b.Index))
		}
		s.records = append(s.records, record)
	}
	if leftOut := slices.Concat(dump.LeftOut, s.lostTraces()); len(leftOut) > 0 {
		n.report(fmt.Errorf("%w %s", ErrLeftOut, strings.Join(leftOut, "; ")))
	}
	return func(v *view) error {
		if v.chain.origin != nil { // a revert has brought a fork back since
			return s.layOnFork(v)
		}
		err := s.mergeInto(n, v)
		if err != nil && n.Health() != nil { // a disk that fails is not the file's fault
			return n.Health()
		}
		return damaged(err)
	}, nil
}

// lostTraces names the transactions that cannot be traced. anvil saves their traces, while the node makes a trace by
// running a block again.
func (s *anvilState) lostTraces() (phrases []string) {
	var noState, noReplay int
	for i, b := range s.Blocks {
		if s.records[i].Body.Origin == format.ImportedWithoutReplay {
			noReplay += len(b.Txs)
		} else if i == 0 || s.Blocks[i-1].State == nil {
			noState += len(b.Txs)
		}
	}
	if noState > 0 {
		phrases = append(phrases, anvil.Count(noState, "trace(s), for want of old states, which anvil saves under --preserve-historical-states"))
	}
	if noReplay > 0 {
		phrases = append(phrases, anvil.Count(noReplay, "trace(s) in blocks that are from before London or lack a transaction"))
	}
	return phrases
}

func importedRecord(b *anvil.Block) (format.Block, error) {
	body := &format.Body{Header: b.Header, Origin: format.Imported}
	if b.Partial || b.Era == anvil.BeforeLondon {
		body.Origin = format.ImportedWithoutReplay
	}
	for _, given := range b.Txs {
		tx := &Tx{Transaction: given.Data, From: given.From, Sidecar: given.Data.BlobTxSidecar()}
		if given.Impersonated { // go-ethereum's client refuses the signature that anvil gives it
			var signer types.Signer = types.HomesteadSigner{}
			if id := tx.ChainId(); id.Sign() > 0 {
				signer = types.LatestSignerForChainID(id)
			}
			var err error
			if tx.Transaction, err = tx.WithSignature(signer, impersonation(tx.From)); err != nil {
				return format.Block{}, err
			}
		}
		if tx.Hash() != given.Hash {
			tx.givenHash = &given.Hash
		}
		record, err := tx.record()
		if err != nil {
			return format.Block{}, err
		}
		mined := format.MinedTx{Tx: record, Status: given.Status, CumulativeGas: given.CumulativeGas, Logs: given.Logs, Err: given.Err, Output: given.RevertData}
		if b.Partial {
			mined.GasUsed = given.GasUsed
		}
		body.Txs = append(body.Txs, mined)
	}
	return format.Block{Hash: b.Hash, Time: b.Header.Time, Body: body}, checkHeader(b.Header)
}

// importedRules returns the rules that a block of anvil's ran under. Where the file does not tell, they are the node's.
func importedRules(b *anvil.Block, present ruleChoice) ruleChoice {
	choice := present
	choice.Engine, choice.Free = executor.EVM, false
	switch {
	case b.Era <= anvil.London:
		choice.Hardfork = Paris
	case b.Era == anvil.Shanghai:
		choice.Hardfork = Shanghai
	case b.Era == anvil.Cancun:
		choice.Hardfork = Cancun
	case present.Hardfork.Before(Prague):
		choice.Hardfork = Osaka
	}
	for _, tx := range b.Txs {
		if id := tx.Data.ChainId(); id.Sign() > 0 && id.IsUint64() {
			choice.ChainID = id.Uint64()
		}
	}
	return choice
}

// mergeInto loads the state as anvil would: its accounts are laid over v's, so that those of genesis stay, and its
// blocks become the chain.
func (s *anvilState) mergeInto(n *Node, v *view) error {
	state, err := s.merge(v.state)
	if err != nil {
		return err
	}
	if s.Head == nil {
		v.state = state
		v.pool.sweep(state)
		return nil
	}
	next := nextBlock{BaseFee: new(big.Int).SetUint64(s.Head.BaseFee), GasLimit: *cmp.Or(s.Head.GasLimit, &v.nextBlock.GasLimit), Coinbase: s.Head.Coinbase}
	for i, b := range s.Blocks {
		s.records[i].Body.Rules = importedRules(b, v.rules.ruleChoice).record()
	}
	records := s.records
	if len(records) == 0 || records[len(records)-1].Body.Header.Number.Uint64() != s.Head.Number {
		h := v.rules.newHeader(next) // in place of the head that the file lacks
		h.Number, h.Time, h.Root = new(big.Int).SetUint64(s.Head.Number), s.Head.Time, state.Root()
		if len(records) > 0 {
			h.ParentHash = records[len(records)-1].Hash
		}
		if err := checkHeader(h); err != nil {
			return jsonfile.ErrorAt(s.text, err, "block")
		}
		records = append(records, format.Block{Hash: h.Hash(), Time: h.Time, Body: &format.Body{Header: h, Rules: v.rules.record()}})
	}
	if records[0].Body.GenesisLogs, err = v.chain.logsLeftBehind(n.life, records); err != nil {
		return err
	}
	s.addUndoSteps(records, state)

	m, err := n.chainStateOf(records, state)
	if err != nil {
		return err
	}
	if s.Head.Number > 0 {
		next.BaseFee = v.rules.baseFeeAfter(m.head.Header)
	}
	if err := m.resume(nextRecord{clock{Offset: v.clock.Offset, Floor: m.head.Header.Time, Step: v.clock.Step}, next}); err != nil {
		return err
	}
	m.pool = v.pool
	m.pool.sweep(state)
	v.chainState = m
	return nil
}

func (s *anvilState) merge(state ledger.State) (ledger.State, error) {
	accounts, err := accountsOf(s.Accounts)
	for i := range accounts {
		a := &accounts[i]
		present := state.Account(a.Address)
		a.Nonce, a.Storage = max(a.Nonce, present.Nonce), present.Storage
		a.Storage.SetAll(s.Accounts[a.Address].Storage)
	}
	return state.Update(accounts...), err
}

// addUndoSteps gives the records the way back from state, the last one's, to each old state that the file has. An
// old state of anvil's has the cheats made after its block, so it is also the one that the next block started from.
func (s *anvilState) addUndoSteps(records []format.Block, state ledger.State) {
	newer := s.Accounts
	for i := len(records) - 1; i > 0 && s.Blocks[i-1].State != nil; i-- {
		older := s.Blocks[i-1].State
		start := rewind(state, newer, older)
		records[i].Body.Undo = []ledger.Diff{state.Diff(start), nil}
		state, newer = start, older
	}
}

// rewind returns state with exactly older's accounts in place of newer's. Those that neither has, such as the
// world's, stay as they are.
func rewind(state ledger.State, newer, older types.GenesisAlloc) ledger.State {
	var changed []ledger.Account
	for address := range newer {
		if _, existed := older[address]; !existed {
			changed = append(changed, ledger.Account{Address: address})
		}
	}
	for address, given := range older {
		present := state.Account(address)
		a := present
		a.Nonce = given.Nonce
		a.Balance.SetFromBig(given.Balance)
		if !slices.Equal(a.Code(), given.Code) {
			a.SetCode(given.Code)
		}
		stays := make(map[common.Hash]bool, len(given.Storage))
		for slot := range present.Storage.Slots {
			if stays[slot.Key] = given.Storage[slot.Key] == slot.Value; !stays[slot.Key] {
				a.Storage.Set(slot.Key, common.Hash{})
			}
		}
		for key, value := range given.Storage {
			if !stays[key] && value != (common.Hash{}) {
				a.Storage.Set(key, value)
			}
		}
		if a != present {
			changed = append(changed, a)
		}
	}
	return state.Update(changed...)
}

// logsLeftBehind returns c's genesis logs, and those of its blocks that are not among kept. The state that they
// tell of outlives the load, so an indexer must still hear of them.
func (c *chain) logsLeftBehind(ctx context.Context, kept []format.Block) ([]*types.Log, error) {
	stays := make(map[common.Hash]bool, len(kept))
	for _, record := range kept {
		stays[record.Hash] = true
	}
	logs := slices.Clone(c.first.genesisLogs)
	err := c.logs(ctx, 0, c.end(), LogQuery{}, func(_ uint64, found []*types.Log) bool {
		if !stays[found[0].BlockHash] {
			logs = append(logs, found...)
		}
		return true
	})
	return logs, err
}
