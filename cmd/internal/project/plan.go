package project

import (
	"context"
	"errors"
	"fmt"

	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

// RefusedError is the error of [Project.Plan] for a migration that would lose data, fail, or need a right that the
// account lacks.
type RefusedError struct {
	// Migration has the world's name and address, and no steps.
	Migration *Migration
	// Causes has an indented line for each.
	Causes error
}

func (e *RefusedError) Error() string {
	text := fmt.Sprintf("cannot migrate world %s at %s, and nothing was sent:\n%s", e.Migration.Name, e.Migration.World, e.Causes)
	if e.Migration.exists {
		text += "\nFor a new, empty world, migrate with another --name"
	}
	return text
}

func (e *RefusedError) Unwrap() error { return e.Causes }

// Plan compares a build with a chain, once the account has no pending transaction, and rehearses the difference. It
// sends and writes nothing.
func (p *Project) Plan(ctx context.Context, built *Manifest, target Target) (*Migration, error) {
	chainID, err := target.Chain.ChainID(ctx)
	if err != nil {
		return nil, err
	}
	m := &Migration{ChainID: chainID.Uint64(), project: p, built: built, target: target, client: target.Client}
	if m.config, err = p.config.On(target.Network); err != nil {
		return nil, err
	}
	if err := m.prepare(ctx); err != nil {
		return nil, err
	}
	if err := checkGoSystems(ctx, target.Chain, built); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Migration) prepare(ctx context.Context) (err error) {
	if err := m.client.Settle(ctx); err != nil {
		return err
	}
	if m.nonce, err = m.client.Backend().NonceAt(ctx, m.client.From(), nil); err != nil {
		return err
	}
	if err := m.findWorld(ctx); err != nil {
		return err
	}
	return m.plan(ctx)
}

func (m *Migration) plan(ctx context.Context) (err error) {
	var plan *client.Plan
	if !m.exists {
		plan, err = m.client.PlanNewWorld(ctx, m.Name)
	} else if plan, err = m.client.World(m.World).Plan(ctx); err == nil {
		err = plan.UpgradeWorld(ctx, m.Name)
	}
	if err != nil {
		return err
	}
	plan.Revoke = true
	for _, part := range []func(context.Context, *client.Plan) error{
		m.planModelsAndSystems, m.readNotes, m.planContracts, m.planInits, m.planSystemNotes, m.planRemoved, m.planOwners, m.planSelection,
	} {
		if err := part(ctx, plan); err != nil {
			return err
		}
	}
	if m.txs, err = plan.Transactions(); err != nil {
		return err
	}
	if len(m.txs) > 0 && plan.Refusal() == nil {
		if err := m.estimate(ctx, plan); err != nil {
			return err
		}
	}
	if err := plan.Refusal(); err != nil {
		return &RefusedError{m, err}
	}
	m.Steps = plan.Steps()
	// An empty list is [] in JSON, and never null.
	m.Models, m.Systems = append([]client.Installed{}, plan.Models...), append([]client.Installed{}, plan.Systems...)
	m.Contracts, m.Warnings = append([]PlannedContract{}, m.Contracts...), append([]string{}, m.Warnings...)
	m.class = plan.Class
	return nil
}

func (m *Migration) planModelsAndSystems(ctx context.Context, plan *client.Plan) error {
	if m.built.Rooms {
		if err := plan.AddRooms(ctx); err != nil {
			return err
		}
	}
	var models []schema.Model
	for _, stored := range m.built.Models {
		model, err := schema.Decode(stored.Name, stored.Schema)
		if err != nil {
			return fmt.Errorf("the manifest's model %s: %w", stored.Name, err)
		}
		models = append(models, model)
	}
	var systems []client.CompiledSystem
	for _, s := range m.built.Systems {
		systems = append(systems, client.CompiledSystem{Name: s.Name, ClassHash: s.ClassHash, CreationCode: s.CreationCode, ABI: s.ABI, Writes: s.Writes})
	}
	return plan.Add(ctx, models, systems)
}

func (m *Migration) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

var errOldWorld = errors.New("that needs a world of version 2: migrate this one as its owner, which upgrades it")
