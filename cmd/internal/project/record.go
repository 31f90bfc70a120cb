package project

import (
	"context"
	"maps"
	"math/big"
	"slices"
	"sort"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/client"
)

// record writes the world to deployments.json, as it is after the last step. Until the migration is finished, the
// record keeps the systems that have left the project, since a world of version 1 has no note of them.
func (m *Migration) record(finished bool) error {
	if m.Rehearsal {
		return nil
	}
	var old Deployment
	if m.recorded != nil {
		old = *m.recorded
	}
	d := Deployment{
		ChainID: m.ChainID, Name: m.Name, Address: m.World, Replaces: m.replaces, Revision: m.revision, FirstBlock: m.firstBlock,
		Systems: map[string]common.Address{}, Classes: map[string]common.Address{}, Contracts: map[string]DeployedContract{},
	}
	if m.revises {
		d.Revision++
	}
	if !finished {
		maps.Copy(d.Systems, old.Systems)
	}
	for _, system := range m.Systems {
		d.Systems[system.Name], d.Classes[system.Name] = system.Address, m.class(system.Name)
	}
	for _, contract := range m.Contracts {
		entry := old.Contracts[contract.Name]
		if entry.Address != contract.Address {
			entry = DeployedContract{Address: contract.Address}
		}
		if !contract.outdated || entry.ABI == nil {
			entry.ABI = m.built.contract(contract.Name).ABI
		}
		if contract.args != nil {
			entry.Args = contract.args
		}
		// Of the step's two transactions, the first creates the contract, and the second notes it.
		creates := slices.ContainsFunc(m.txs, func(tx *client.Transaction) bool { return tx.Creates == contract.Address })
		for _, step := range m.Steps {
			if creates && step.Kind == "contract" && step.Name == contract.Name && len(step.Transactions) > 0 {
				entry.Transaction = step.Transactions[0]
			}
		}
		d.Contracts[contract.Name] = entry
	}
	if err := m.project.record(d, !m.exists); err != nil {
		return err
	}
	return m.project.generateAddresses()
}

// finish records a world that is up to date.
func (m *Migration) finish(ctx context.Context) error {
	m.firstBlock = m.checkFirstBlock(ctx)
	return m.record(true)
}

// checkFirstBlock returns the block that made the world, or 0 if the node cannot tell. The recorded one may be
// missing, or be of a branch that was reorganised away, or of another devnet.
func (m *Migration) checkFirstBlock(ctx context.Context) uint64 {
	failed := false
	existsAt := func(block int) bool {
		code, err := m.target.Chain.CodeAt(ctx, m.World, big.NewInt(int64(block)))
		failed = failed || err != nil
		return failed || len(code) > 0
	}
	// Most nodes keep no old state, so a failure is no reason for doubt.
	if m.firstBlock > 0 && (!existsAt(int(m.firstBlock)-1) && existsAt(int(m.firstBlock)) || failed) {
		return m.firstBlock
	}
	head, err := m.target.Chain.BlockNumber(ctx)
	if err != nil || existsAt(0) {
		return 0
	}
	if first := sort.Search(int(head), existsAt); !failed {
		return uint64(first)
	}
	return 0
}
