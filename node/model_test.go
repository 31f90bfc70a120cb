package node

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
)

// The model is what a node should hold, in plain maps and slices. It takes from the node only the header of a new
// block, the order of its transactions and their gas. It works out their effects itself, and has go-ethereum hash
// its accounts. modelrun_test.go drives it.

// modelAccounts is a state. A change makes a new map, and a new storage map.
type modelAccounts types.GenesisAlloc

func (s modelAccounts) get(address common.Address) types.Account {
	a := s[address]
	if a.Balance == nil {
		a.Balance = new(big.Int)
	}
	return a
}

func (s modelAccounts) with(address common.Address, change func(*types.Account)) modelAccounts {
	next, a := maps.Clone(s), s.get(address)
	storage := map[common.Hash]common.Hash{}
	maps.Copy(storage, a.Storage)
	a.Storage = storage
	change(&a)
	maps.DeleteFunc(a.Storage, func(_, value common.Hash) bool { return value == common.Hash{} })
	if next[address] = a; a.Nonce == 0 && a.Balance.Sign() == 0 && len(a.Code)+len(a.Storage) == 0 {
		delete(next, address)
	}
	return next
}

func (s modelAccounts) credit(address common.Address, amount *big.Int) modelAccounts {
	return s.with(address, func(a *types.Account) { a.Balance = new(big.Int).Add(a.Balance, amount) })
}

func (s modelAccounts) root() common.Hash {
	return (&core.Genesis{Config: params.AllEthashProtocolChanges, Alloc: types.GenesisAlloc(s)}).ToBlock().Root()
}

// modelInitCode stores 1 in slot 0, and deploys one zero byte.
var modelInitCode = common.FromHex("60015f5560015ff3")

// run returns the state after a transaction, whether it succeeded, and the topic of its log if it has one.
func (s modelAccounts) run(tx *Tx, h *types.Header) (_ modelAccounts, ok bool, topics []common.Hash) {
	times := func(gas uint64, price *big.Int) *big.Int {
		return new(big.Int).Mul(new(big.Int).SetUint64(gas), price)
	}
	gas := tx.Receipt.GasUsed
	tip := new(big.Int).Sub(tx.GasFeeCap(), h.BaseFee)
	if tx.GasTipCap().Cmp(tip) < 0 {
		tip = tx.GasTipCap()
	}
	fee := times(gas, new(big.Int).Add(h.BaseFee, tip))
	if tx.Type() == types.BlobTxType {
		fee.Add(fee, times(tx.BlobGas(), tx.Receipt.BlobGasPrice))
	}
	s = s.credit(tx.From, fee.Neg(fee)).credit(h.Coinbase, times(gas, tip)).with(tx.From, func(a *types.Account) { a.Nonce++ })
	for _, authorization := range tx.SetCodeAuthorizations() {
		signer := must(authorization.Authority())
		if s.get(signer).Nonce == authorization.Nonce && authorization.Nonce+1 > 0 && authorization.ChainID.CmpBig(tx.ChainId()) == 0 {
			s = s.with(signer, func(a *types.Account) { a.Nonce, a.Code = a.Nonce+1, types.AddressToDelegation(authorization.Address) })
		}
	}
	switch to := tx.To(); {
	case to == nil:
		created := crypto.CreateAddress(tx.From, tx.Nonce())
		if _, taken := s[created]; taken {
			return s, false, nil
		}
		return s.with(created, func(a *types.Account) { a.Nonce, a.Code, a.Storage[word(0)] = 1, []byte{0}, word(1) }), true, nil
	case *to == reverter:
		return s, false, nil
	case *to == recorder:
		slot := common.Hash(tx.Data())
		return s.with(recorder, func(a *types.Account) { a.Storage[slot] = common.BigToHash(h.Number) }), true, []common.Hash{slot}
	default:
		paid := s.credit(tx.From, new(big.Int).Neg(tx.Value())).credit(*to, tx.Value())
		if paid.get(*to).Balance.BitLen() > 256 {
			return s, false, nil
		}
		return paid, true, nil
	}
}

type modelBlock struct {
	hash   common.Hash
	header string
	txs    []modelTx
	state  modelAccounts
	root   common.Hash
}

type modelTx struct {
	hash    common.Hash
	from    common.Address
	receipt string
	logs    []*types.Log
}

// modelChain is all that a snapshot or a dump holds.
type modelChain struct {
	blocks  []modelBlock
	working modelAccounts // with the cheats since the head
	pool    map[common.Hash]bool
	// The first block whose state must be readable, and the first whose state a dump with history must hold.
	readable, saved int
}

func (c modelChain) clone() modelChain {
	c.blocks, c.pool = slices.Clone(c.blocks), maps.Clone(c.pool)
	return c
}

func (c *modelChain) head() int { return len(c.blocks) - 1 }

func (c *modelChain) cheat(address common.Address, change func(*types.Account)) {
	c.working = c.working.with(address, change)
}

// add takes a block that the node has just made.
func (c *modelChain) add(b *Block) error {
	if b.Header.Hash() != b.Hash || len(c.blocks) > 0 && b.Header.ParentHash != c.blocks[c.head()].hash {
		return errors.New("it does not follow the model's head")
	}
	block := modelBlock{hash: b.Hash, header: text(b.Header)}
	for i, tx := range b.Txs {
		if !c.pool[tx.Hash()] || tx.Nonce() != c.working.get(tx.From).Nonce {
			return fmt.Errorf("transaction %d was not sent, or is out of turn", i)
		}
		delete(c.pool, tx.Hash())
		state, ok, topics := c.working.run(tx, b.Header)
		logs := tx.Receipt.Logs
		if ok != (tx.Receipt.Status == types.ReceiptStatusSuccessful) || len(logs) != len(topics) || len(logs) > 0 && logs[0].Topics[0] != topics[0] {
			return fmt.Errorf("transaction %d should succeed (%v) with the topics %v: %s", i, ok, topics, text(tx.Receipt))
		}
		c.working, block.txs = state, append(block.txs, modelTx{tx.Hash(), tx.From, text(tx.Receipt), logs})
	}
	if block.state, block.root = c.working, c.working.root(); block.root != b.Header.Root {
		return errors.New("its state root is not that of the model's accounts")
	}
	c.blocks = append(c.blocks, block)
	return nil
}

// prune does what Config.PruneHistory may. With stored, a store or state file keeps what memory does not.
func (c *modelChain) prune(keep int, stored bool) {
	if keep > 0 {
		c.readable = max(c.readable, len(c.blocks)-keep)
	}
	if !stored {
		c.saved = c.readable
	}
}

func (c *modelChain) logs() []*types.Log {
	logs := []*types.Log{}
	for _, b := range c.blocks {
		for _, tx := range b.txs {
			logs = append(logs, tx.logs...)
		}
	}
	return logs
}

// matches fails the test unless the node holds what the model does.
func (n testNode) matches(c *modelChain) {
	t, ctx := n.t, n.t.Context()
	t.Helper()
	equal(t, "height", int(n.Head().Number()), c.head())
	newest := map[common.Hash]modelTx{}
	for number, want := range c.blocks {
		at := fmt.Sprint("block ", number)
		b := must(n.Block(ctx, AtHash(want.hash)))
		if b == nil || b.Number() != uint64(number) || n.blockAt(b.Number()).Hash != want.hash {
			t.Fatalf("%s is not found by its hash and its number", at)
		}
		equal(t, at+": header", text(b.Header), want.header)
		equal(t, at+": transactions", len(b.Txs), len(want.txs))
		for i, tx := range want.txs {
			equal(t, at+": receipt", fmt.Sprint(b.Txs[i].From, text(b.Txs[i].Receipt)), fmt.Sprint(tx.from, tx.receipt))
			newest[tx.hash] = tx
		}
		proof, err := n.Proof(ctx, recorder, []common.Hash{word(1)}, AtHash(want.hash))
		if number < c.readable && errors.Is(err, ErrPruned) {
			continue
		} else if err != nil {
			t.Fatalf("%s: %v", at, err)
		}
		equal(t, at+": state root", crypto.Keccak256Hash(proof.Nodes[0]), want.root)
		equal(t, at+": a slot", proof.Storage[0].Value, want.state.get(recorder).Storage[word(1)])
		if number < c.head() {
			equal(t, at+": a balance", n.balance(stranger, AtNumber(b.Number())), want.state.get(stranger).Balance.String())
			// A call on the old state, with other code laid over the account.
			reading := Overrides{State: map[common.Address]AccountOverride{recorder: {Code: new(contracts[getter].Code)}}}
			output := must(n.Call(ctx, Request{To: &recorder, Data: word(2).Bytes(), Gas: new(uint64(50_000))}, AtNumber(b.Number()), reading))
			equal(t, at+": a call", common.Hash(output), want.state.get(recorder).Storage[word(2)])
		}
	}
	equal(t, "logs", text(must(n.Logs(ctx, LogQuery{From: Earliest}))), text(c.logs()))
	some := LogQuery{From: AtNumber(2), Addresses: []common.Address{relay, recorder}, Topics: [][]common.Hash{{word(0), word(2)}}}
	equal(t, "some logs", text(must(n.Logs(ctx, some))), text(slices.DeleteFunc(c.logs(), func(log *types.Log) bool {
		return log.BlockNumber < 2 || log.Topics[0] == word(1)
	})))
	for hash, want := range newest {
		if tx := n.tx(hash); !c.pool[hash] && (tx == nil || text(tx.Receipt) != want.receipt) {
			t.Fatalf("transaction %s is found as %v", hash, tx)
		}
	}
	equal(t, "the working state's root", n.view().state.Root(), c.working.root())
	pending, queued := n.Pool()
	for _, tx := range slices.Concat(pending, queued) {
		equal(t, "a pooled transaction is the model's", c.pool[tx.Hash()], true)
	}
	equal(t, "pooled transactions", len(pending)+len(queued), len(c.pool))
}
