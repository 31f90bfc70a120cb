package node

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/ledger"
)

// genesis is what a plain chain starts as.
type genesis struct {
	state ledger.State
	time  uint64
}

func newGenesis(c *Config) (genesis, error) {
	g := genesis{time: uint64(wallTime())}
	if c.Timestamp != nil {
		g.time = *c.Timestamp
	}
	var accounts []ledger.Account
	for _, dev := range c.Accounts {
		a := ledger.Account{Address: dev.Address}
		a.Balance.SetFromBig(c.Balance)
		accounts = append(accounts, a)
	}
	if !c.NoCreate2Deployer {
		a := ledger.Account{Address: params.DeterministicFactoryAddress}
		a.SetCode(params.DeterministicFactoryCode)
		accounts = append(accounts, a)
	}
	for _, alloc := range []types.GenesisAlloc{c.Predeploy.Alloc, c.Alloc} {
		given, err := accountsOf(alloc)
		if err != nil {
			return g, fmt.Errorf("genesis: %w", err)
		}
		accounts = append(accounts, given...)
	}
	g.state = g.state.Update(accounts...)
	return g, nil
}

func accountsOf(alloc types.GenesisAlloc) ([]ledger.Account, error) {
	accounts := make([]ledger.Account, 0, len(alloc))
	for address, given := range alloc {
		if err := checkAmount("balance", given.Balance, 256); err != nil {
			return nil, fmt.Errorf("account %s: %w", address, err)
		}
		a := ledger.Account{Address: address, Nonce: given.Nonce}
		if given.Balance != nil {
			a.Balance.SetFromBig(given.Balance)
		}
		a.SetCode(given.Code)
		a.Storage.SetAll(given.Storage)
		accounts = append(accounts, a)
	}
	return accounts, nil
}

func (n *Node) genesisChainState(r *rules) chainState {
	c, state := &n.config, n.genesis.state
	if history := state.Account(params.HistoryStorageAddress); r.IsPrague && history.Code() == nil {
		history.SetCode(params.HistoryStorageCode)
		state = state.Update(history)
	}
	next := nextBlock{BaseFee: c.BaseFee, GasLimit: c.GasLimit, Coinbase: c.Coinbase}
	header := r.newHeader(next)
	header.Number, header.Time, header.Root = new(big.Int).SetUint64(c.Number), n.genesis.time, state.Root()
	first := newBlock(header, nil, r, nil)
	first.genesisLogs = slices.Concat(c.Predeploy.Logs, c.GenesisLogs)
	m := n.chainStateFrom(first, state)
	if m.clock, m.nextBlock = (clock{Floor: n.genesis.time}), next; c.Timestamp != nil {
		m.clock.set(n.genesis.time, wallTime())
	}
	return m
}

// chainStateFrom returns a chain of one block, which left state. It has no clock or next block yet.
func (n *Node) chainStateFrom(first *Block, state ledger.State) chainState {
	c := chain{first: first, archived: n.archive.Empty(), decoder: n.decoder, window: window{}.with(first, blockWeight)}
	c.history = history{oldest: first.Number(), saved: first.Number()}
	c.history.put(first.Number(), &states{end: state})
	return chainStateAt(c)
}

// GenesisLogs returns the Config.GenesisLogs that the chain began with, as logs
// of its first block, which itself has none. Stores and state files keep them,
// so they describe this chain even if it was made under another Config. After a
// load of anvil's state, the logs of the blocks that it replaced follow them.
func (n *Node) GenesisLogs() []*types.Log {
	first := n.view().chain.first
	logs := make([]*types.Log, len(first.genesisLogs))
	for i, log := range first.genesisLogs {
		logs[i] = &types.Log{
			Address: log.Address, Topics: log.Topics, Data: log.Data, Index: uint(i),
			BlockNumber: first.Number(), BlockHash: first.Hash, BlockTimestamp: first.Header.Time,
		}
	}
	return logs
}
