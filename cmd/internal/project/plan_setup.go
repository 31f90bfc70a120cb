package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/client"
)

// PlannedContract is an ordinary contract of a world.
type PlannedContract struct {
	Name    string         `json:"name"`
	Address common.Address `json:"address"`

	// args are the constructor's, if the migration deploys it.
	args []byte
	// outdated says that the project's code or arguments have changed since it was deployed.
	outdated bool
}

// plannedInit is a system's one-time call.
type plannedInit struct {
	system client.Installed
	input  []byte
}

// addresses resolves the references of the set-up. With a zero deployer, the result is the same for every owner,
// and so can show whether the set-up has changed.
func (m *Migration) addresses(plan *client.Plan, deployer common.Address) addressBook {
	return func(name string) common.Address {
		if i := slices.IndexFunc(m.Contracts, func(c PlannedContract) bool { return c.Name == name }); i >= 0 {
			return m.Contracts[i].Address
		}
		switch name {
		case config.WorldReference:
			return m.World
		case config.DeployerReference:
			return deployer
		}
		return installed(plan, name).Address
	}
}

func installed(plan *client.Plan, name string) (system client.Installed) {
	if i := slices.IndexFunc(plan.Systems, func(s client.Installed) bool { return s.Name == name }); i >= 0 {
		system = plan.Systems[i]
	}
	return system
}

// outdated warns of set-up that has been run, and that the project has changed since.
func (m *Migration) outdated(format string, args ...any) {
	m.warn(format, args...)
	m.OutdatedSetup = append(m.OutdatedSetup, fmt.Sprintf(format, args...))
}

// requireWorldOwner refuses what needs a note on the world, if the account cannot write one.
func (m *Migration) requireWorldOwner(ctx context.Context, plan *client.Plan, what string) error {
	owns, err := plan.Owns(ctx, client.Resource{}, m.client.From())
	if !owns {
		plan.Refuse("%s: only an owner of the world can do that, and %s is none", what, m.client.From())
	} else if !plan.HasNotes() {
		plan.Refuse("%s: %w", what, errOldWorld)
	}
	return err
}

func (m *Migration) planContracts(ctx context.Context, plan *client.Plan) error {
	for _, declared := range m.config.Contracts {
		code := m.built.contract(declared.Name).CreationCode
		anyonesArgs, err := m.built.constructorArgs(declared, m.addresses(plan, common.Address{}))
		if err != nil {
			return err
		}
		contract, digest := PlannedContract{Name: declared.Name}, crypto.Keccak256Hash(code, anyonesArgs)
		var noted common.Hash
		if contract.Address, noted, err = plan.Contract(ctx, declared.Name); err != nil {
			return err
		}
		if contract.Address == (common.Address{}) {
			if err := m.requireWorldOwner(ctx, plan, "deploying contract "+declared.Name); err != nil {
				return err
			}
			if contract.args, err = m.built.constructorArgs(declared, m.addresses(plan, m.client.From())); err != nil {
				return err
			}
			if contract.Address, err = plan.AddContract(ctx, declared.Name, slices.Concat(code, contract.args), digest); err != nil {
				return err
			}
		} else if contract.outdated = noted != digest; contract.outdated {
			m.outdated("contract %s was deployed with other code or arguments, and cannot be upgraded: to deploy another, rename it", declared.Name)
		}
		m.Contracts = append(m.Contracts, contract)
	}
	return nil
}

func (m *Migration) planInits(ctx context.Context, plan *client.Plan) error {
	m.initDigests = map[string]common.Hash{}
	for _, declared := range m.config.Systems {
		if declared.Init == nil {
			continue
		}
		if !plan.HasNotes() {
			plan.Refuse("the init of system %s: %w", declared.Name, errOldWorld)
			continue
		}
		anyonesInput, err := m.built.initCall(declared, m.addresses(plan, common.Address{}))
		if err != nil {
			return err
		}
		init, digest := plannedInit{system: installed(plan, declared.Name)}, crypto.Keccak256Hash(anyonesInput)
		if init.input, err = m.built.initCall(declared, m.addresses(plan, m.client.From())); err != nil {
			return err
		}
		planned, err := plan.Init(ctx, init.system, init.input)
		if err != nil {
			return err
		}
		if noted := m.notes[init.system.Address].Init; planned {
			m.inits, m.initDigests[declared.Name] = append(m.inits, init), digest
		} else if noted != digest && noted != (common.Hash{}) {
			m.outdated("the init of system %s has run with other arguments, and does not run again", declared.Name)
		}
	}
	return nil
}

// planOwners makes each listed owner an owner of all that the project has, and takes that from those that were
// listed once. An account that has migrated without being listed keeps its share of what the others add.
func (m *Migration) planOwners(ctx context.Context, plan *client.Plan) error {
	self, old := m.client.From(), m.owners
	if len(m.config.Owners) == 0 && len(old.Listed) == 0 {
		return nil
	}
	next := ownersNote{Revision: old.Revision, Listed: m.config.Owners}
	for _, account := range append(slices.Clone(old.Unlisted), self) {
		owns, err := plan.Owns(ctx, client.Resource{}, account)
		if err != nil {
			return err
		}
		if owns && !slices.Contains(next.Listed, account) && !slices.Contains(next.Unlisted, account) {
			next.Unlisted = append(next.Unlisted, account)
		}
	}
	team := slices.Concat(next.Listed, next.Unlisted)
	for _, account := range slices.Concat(team, old.Listed) {
		if account == self || plan.Has("grant", "owner", account.Hex()) {
			continue
		}
		if err := plan.SetOwner(ctx, account, slices.Contains(team, account)); err != nil {
			return err
		}
	}
	if slices.Equal(old.Listed, next.Listed) && slices.Equal(old.Unlisted, next.Unlisted) {
		return nil
	}
	if !slices.Equal(old.Listed, next.Listed) && m.isStale(old.Revision) {
		m.refuseStale(plan, "the owners were changed")
	}
	next.Revision = m.nextRevision()
	plan.NoteWorld(client.Step{Action: "record", Kind: "owners", Name: m.Name}, ownersKey, encodeNote(next))
	return m.requireWorldOwner(ctx, plan, "changing the owners")
}
