package node

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node/internal/format"
	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/origin"
	"github.com/tatami/tatami/node/wallet"
)

// firstRules returns the rules that a new chain starts with, on an origin or on none.
func (n *Node) firstRules(o *origin.Origin) ruleChoice {
	c := &n.config
	if o == nil {
		return c.ruleChoice(cmp.Or(c.ChainID, DefaultChainID), cmp.Or(c.Hardfork, Osaka))
	}
	return c.ruleChoice(cmp.Or(c.ChainID, o.ChainID()), cmp.Or(c.Hardfork, hardforkOf(o.ChainID(), o.Pin().Header)))
}

// hardforkOf returns the hardfork of a remote block, or London for an older one.
func hardforkOf(chainID uint64, h *types.Header) Hardfork {
	newest, proofOfWork := Osaka, Osaka // a chain that uses the difficulty has a header of its own, which tells nothing
	for _, known := range []*params.ChainConfig{params.MainnetChainConfig, params.SepoliaChainConfig, params.HoodiChainConfig} {
		if known.ChainID.Uint64() != chainID {
			continue
		}
		// The header is the same from Prague on, but the schedule tells.
		switch proofOfWork = London; {
		case known.IsBPO2(h.Number, h.Time):
			newest = BPO2
		case known.IsBPO1(h.Number, h.Time):
			newest = BPO1
		case known.IsPrague(h.Number, h.Time) && !known.IsOsaka(h.Number, h.Time):
			newest = Prague
		}
	}
	switch {
	case h.Difficulty.Sign() > 0:
		return proofOfWork
	case h.RequestsHash != nil:
		return newest
	case h.ExcessBlobGas != nil:
		return Cancun
	case h.WithdrawalsHash != nil:
		return Shanghai
	default:
		return Paris
	}
}

// newRemoteBlock returns one of the origin's blocks, without its transactions.
func newRemoteBlock(remote origin.Header, r *rules) *Block {
	h := *remote.Header
	h.BaseFee, h.BlockAccessListHash, h.SlotNumber = cmp.Or(h.BaseFee, common.Big0), nil, nil
	// Some chains leave out a field that comes before one that they have, and such a header could not be stored.
	if h.RequestsHash != nil || h.ParentBeaconRoot != nil || h.ExcessBlobGas != nil || h.BlobGasUsed != nil {
		h.WithdrawalsHash, h.ParentBeaconRoot = cmp.Or(h.WithdrawalsHash, &types.EmptyWithdrawalsHash), cmp.Or(h.ParentBeaconRoot, new(common.Hash))
		h.BlobGasUsed, h.ExcessBlobGas = cmp.Or(h.BlobGasUsed, new(uint64)), cmp.Or(h.ExcessBlobGas, new(uint64))
	}
	return &Block{Header: &h, Hash: remote.Hash, rules: r, origin: format.Remote}
}

// firstChainState returns what a chain starts as, on an origin or on none.
func (n *Node) firstChainState(ctx context.Context, o *origin.Origin, r *rules) (chainState, error) {
	if o == nil {
		return n.genesisChainState(r), nil
	}
	c, given, pin := &n.config, n.flags, newRemoteBlock(o.Pin(), r)
	if err := checkHeader(pin.Header); err != nil {
		return chainState{}, invalid("cannot fork there: %w", err)
	}
	pin.fork = &format.Fork{ChainID: o.ChainID(), Transaction: o.Config().Transaction}
	remote := remoteState{o, pin.Number()}
	s := n.waiting(ctx, blockEnv{remote: remote, state: remote.under(ledger.State{}.Overlay())})
	wanted := append(addressesOf(c.Accounts), c.Coinbase, pin.Header.Coinbase, common.Address{},
		params.DeterministicFactoryAddress, params.HistoryStorageAddress, c.Predeploy.Address)
	err := s.need(accountKeys(wanted...))
	if err == nil {
		pin.genesisLogs, err = n.layContracts(&s, r)
	}
	undisturbed := s.state.Top()
	if err = cmp.Or(err, n.layAccounts(&s)); err != nil {
		return chainState{}, err
	}

	m := n.chainStateFrom(pin, s.state.Top())
	m.chain.origin = o
	m.clock.set(pin.Header.Time, wallTime())
	m.nextBlock = nextBlock{BaseFee: c.BaseFee, GasLimit: pin.Header.GasLimit, Coinbase: c.Coinbase}
	if o.Pin().BaseFee != nil {
		m.nextBlock.BaseFee = r.baseFeeAfter(pin.Header)
	}
	if replay := o.Replay(); replay != nil {
		m.state = undisturbed // its transactions must find the dev accounts as they did
		err := n.mineRemote(ctx, &m, replay)
		s.state = m.chain.over(m.state)
		if err = cmp.Or(err, n.layAccounts(&s)); err != nil {
			return chainState{}, fmt.Errorf("cannot fork at transaction %s: %w", pin.fork.Transaction, err)
		}
		m.state = s.state.Top()
	}
	if given.BaseFee != nil || c.DisableFee {
		m.nextBlock.BaseFee = c.BaseFee
	}
	if m.nextBlock.GasLimit = cmp.Or(given.GasLimit, m.nextBlock.GasLimit); c.Timestamp != nil {
		m.clock.set(*c.Timestamp, wallTime())
	}
	return m, nil
}

func addressesOf(accounts []wallet.Account) []common.Address {
	addresses := make([]common.Address, len(accounts))
	for i, account := range accounts {
		addresses[i] = account.Address
	}
	return addresses
}

// layContracts gives a fork the contracts of genesis that its origin lacks, and returns the chain's genesis logs.
func (n *Node) layContracts(s *blockEnv, r *rules) ([]*types.Log, error) {
	c := &n.config
	var wanted []Predeploy
	if !c.NoCreate2Deployer {
		wanted = append(wanted, predeployOf(params.DeterministicFactoryAddress, params.DeterministicFactoryCode))
	}
	if r.IsPrague {
		wanted = append(wanted, predeployOf(params.HistoryStorageAddress, params.HistoryStorageCode))
	}
	var logs []*types.Log
	for _, p := range append(wanted, c.Predeploy) {
		present, err := s.account(p.Address, nil)
		if err == nil && present.Code() == nil {
			logs, err = append(logs, p.Logs...), s.lay(p.Alloc)
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Concat(logs, c.GenesisLogs), nil
}

func predeployOf(address common.Address, code []byte) Predeploy {
	return Predeploy{Address: address, Alloc: types.GenesisAlloc{address: {Code: code}}}
}

// layAccounts gives a fork its dev accounts, and the Config's Alloc.
func (n *Node) layAccounts(s *blockEnv) error {
	return cmp.Or(s.fund(addressesOf(n.config.Accounts), n.config.Balance), s.lay(n.config.Alloc))
}

// fund makes dev accounts of some addresses. They keep their nonces, but lose any code: on public chains the
// well-known keys have been delegated (EIP-7702) to contracts that sweep up whatever they are sent.
func (s *blockEnv) fund(addresses []common.Address, balance *big.Int) error {
	if err := s.need(accountKeys(addresses...)); err != nil {
		return err
	}
	for _, address := range addresses {
		a, err := s.account(address, nil)
		if err != nil {
			return err
		}
		a.Balance.SetFromBig(balance)
		a.SetCode(nil)
		s.state = s.state.With(a, nil, false)
	}
	return nil
}

// lay puts accounts in place of the origin's, storage and all.
func (s *blockEnv) lay(alloc types.GenesisAlloc) error {
	accounts, err := accountsOf(alloc)
	for _, a := range accounts {
		s.state = s.state.With(a, alloc[a.Address].Storage, true)
	}
	return err
}
