package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/common/math"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/rlp"

	"github.com/tatami/tatami/node/internal/ledger"
)

// anvilState is a state file of anvil 1.7.1.
type anvilState struct {
	Block *struct {
		Number      math.HexOrDecimal64 `json:"number"`
		Timestamp   math.HexOrDecimal64 `json:"timestamp"`
		Beneficiary common.Address      `json:"beneficiary"`
		GasLimit    math.HexOrDecimal64 `json:"gas_limit"`
		BaseFee     math.HexOrDecimal64 `json:"basefee"`
	} `json:"block"`
	Accounts types.GenesisAlloc   `json:"accounts"`
	Height   *math.HexOrDecimal64 `json:"best_block_number"`
	Blocks   []anvilBlock         `json:"blocks"`
	Outcomes []anvilOutcome       `json:"transactions"`
}

type anvilBlock struct {
	Header *types.Header `json:"header"`
	Txs    []struct {
		Fields       map[string]json.RawMessage `json:"transaction"`
		Impersonated *common.Address            `json:"impersonated_sender"`
	} `json:"transactions"`
}

type anvilOutcome struct {
	BlockHash common.Hash `json:"block_hash"`
	Info      struct {
		Index  int            `json:"transaction_index"`
		From   common.Address `json:"from"`
		Exit   string         `json:"exit"`
		Output hexutil.Bytes  `json:"out"`
	} `json:"info"`
	Receipt struct {
		Status        hexutil.Uint64 `json:"status"`
		CumulativeGas hexutil.Uint64 `json:"cumulativeGasUsed"`
		Logs          []struct {
			Address common.Address `json:"address"`
			Topics  []common.Hash  `json:"topics"`
			Data    hexutil.Bytes  `json:"data"`
		} `json:"logs"`
	} `json:"receipt"`
}

// decodeAnvilState does all of a load that does not depend on the view, and returns the rest.
func (n *Node) decodeAnvilState(text []byte) (func(*view) error, error) {
	var state anvilState
	if err := json.Unmarshal(text, &state); err != nil {
		return nil, damaged(err)
	}
	return func(v *view) error { return damaged(state.mergeInto(v)) }, nil
}

// mergeInto loads the state as anvil would: its accounts are laid over v's, so
// that those of genesis stay, and its blocks become the chain.
func (s *anvilState) mergeInto(v *view) error {
	if s.Accounts == nil {
		return errors.New("it has no accounts")
	}
	state, err := s.merge(v.state)
	if err != nil {
		return err
	}
	if s.Block == nil {
		v.state = state
		v.pool.sweep(state)
		return nil
	}
	next := plan{BaseFee: new(big.Int).SetUint64(uint64(s.Block.BaseFee)), GasLimit: uint64(s.Block.GasLimit), Coinbase: s.Block.Beneficiary}
	height := uint64(*cmp.Or(s.Height, &s.Block.Number))
	records, err := s.history(height, v.rules.ruleChoice)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		h := v.rules.newHeader(next)
		h.Number, h.Time, h.Root = new(big.Int).SetUint64(height), uint64(s.Block.Timestamp), state.Root()
		records = []blockRecord{{h.Hash(), h.Time, &bodyRecord{Header: h, Rules: v.rules.ruleChoice}}}
	}
	records[len(records)-1].Body.GenesisLogs = v.chain.logsLeftBehind(records)
	var blocks chainReader
	for _, record := range slices.Backward(records) {
		if err := blocks.add(record); err != nil {
			return err
		}
	}
	m, err := blocks.finish(state, retention{})
	if err != nil {
		return err
	}
	if height > 0 {
		next.BaseFee = v.rules.baseFeeAfter(m.head.Header)
	}
	if err := m.resume(nextRecord{clock{Offset: v.clock.Offset, Floor: m.head.Header.Time, Step: v.clock.Step}, next}); err != nil {
		return err
	}
	m.pool = v.pool
	m.pool.sweep(state)
	v.moment = m
	return nil
}

// logsLeftBehind returns c's genesis logs, and those of its blocks that are not among kept. The state that they
// tell of outlives the load, so an indexer must still hear of them.
func (c chain) logsLeftBehind(kept []blockRecord) []*types.Log {
	stays := make(map[common.Hash]bool, len(kept))
	for _, record := range kept {
		stays[record.Hash] = true
	}
	logs := slices.Clone(c.firstBlock().genesisLogs)
	for _, b := range c.busy.Slice(0) {
		if !stays[b.Hash] {
			logs = append(logs, b.Logs()...)
		}
	}
	return logs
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

// history returns the block at height and its ancestors, newest first, as far as
// the file has them whole.
func (s *anvilState) history(height uint64, rules ruleChoice) ([]blockRecord, error) {
	blocks := make(map[common.Hash]anvilBlock)
	var hash common.Hash
	for _, b := range s.Blocks {
		if b.Header == nil {
			return nil, errors.New("a block has no header")
		}
		if b.Header.BaseFee != nil { // a chain from before London cannot be built on
			blocks[b.Header.Hash()] = b
			if b.Header.Number.IsUint64() && b.Header.Number.Uint64() == height {
				hash = b.Header.Hash()
			}
		}
	}
	outcomes := make(map[common.Hash][]anvilOutcome)
	for _, outcome := range s.Outcomes {
		outcomes[outcome.BlockHash] = append(outcomes[outcome.BlockHash], outcome)
	}
	var records []blockRecord
	for b := blocks[hash]; b.Header != nil && len(outcomes[hash]) == len(b.Txs); b = blocks[hash] {
		// JSON can say what RLP cannot, such as a later fork's member without an earlier one's. What is
		// loaded must load again from a store.
		body := &bodyRecord{Header: new(types.Header), Rules: rules}
		encoded, err := rlp.EncodeToBytes(b.Header)
		if err = cmp.Or(err, rlp.DecodeBytes(encoded, body.Header)); err != nil {
			return nil, fmt.Errorf("the header of block %d: %w", b.Header.Number, err)
		}
		slices.SortFunc(outcomes[hash], func(x, y anvilOutcome) int { return cmp.Compare(x.Info.Index, y.Info.Index) })
		for i, tx := range b.Txs {
			mined, err := outcomes[hash][i].record(tx.Fields, tx.Impersonated != nil)
			if err != nil {
				return nil, fmt.Errorf("transaction %d of block %d: %w", i, b.Header.Number, err)
			}
			body.Txs = append(body.Txs, mined)
		}
		records, hash = append(records, blockRecord{hash, b.Header.Time, body}), b.Header.ParentHash
	}
	return records, nil
}

func (o anvilOutcome) record(fields map[string]json.RawMessage, impersonated bool) (minedRecord, error) {
	if impersonated && fields != nil { // anvil gives it no valid signature
		signature := impersonation(o.Info.From)
		fields["r"] = fmt.Appendf(nil, `"%#x"`, new(big.Int).SetBytes(signature[:32]))
		fields["s"] = fmt.Appendf(nil, `"%#x"`, new(big.Int).SetBytes(signature[32:64]))
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return minedRecord{}, err
	}
	tx := &Tx{Transaction: new(types.Transaction), From: o.Info.From}
	if err := tx.UnmarshalJSON(text); err != nil {
		return minedRecord{}, err
	}
	mined := minedRecord{Status: uint64(o.Receipt.Status), CumulativeGas: uint64(o.Receipt.CumulativeGas)}
	if mined.Status == types.ReceiptStatusFailed {
		if mined.Err = o.Info.Exit; mined.Err == "Revert" {
			mined.Err, mined.Output = vm.ErrExecutionReverted.Error(), o.Info.Output
		}
	}
	for _, log := range o.Receipt.Logs {
		mined.Logs = append(mined.Logs, &types.Log{Address: log.Address, Topics: log.Topics, Data: log.Data})
	}
	mined.Tx, err = tx.record()
	return mined, err
}
