package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/ethclient"

	"maps"

	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

// Target says where to migrate.
type Target struct {
	// Chain is the node, and Client is the account on it that sends.
	Chain  *ethclient.Client
	Client *client.Client
	// Name is the world's, in place of the project's own. The world is the one that deployments.json has under
	// that name, if it is on the chain, and otherwise the account's own world of that name.
	Name string
	// World, if not zero, is a world that exists already. Name must then be empty.
	World common.Address
}

// Plan compares a build with a chain, once the account has no pending transaction. It sends and writes nothing.
// If the migration would lose data or needs a right that the account lacks, the error has a line for each cause.
func (p *Project) Plan(ctx context.Context, built *Manifest, target Target) (*Migration, error) {
	chainID, err := target.Chain.ChainID(ctx)
	if err != nil {
		return nil, err
	}
	own := *target.Client // Apply sets a hook on it
	if err := own.Settle(ctx); err != nil {
		return nil, err
	}
	m := &Migration{ChainID: chainID.Uint64(), project: p, client: &own}
	if err := m.findWorld(ctx, built, target); err != nil {
		return nil, err
	}
	if err := m.plan(ctx, built); err != nil {
		return nil, err
	}
	if err := checkGoSystems(ctx, target.Chain, built); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Migration) hasCode(ctx context.Context, address common.Address) (bool, error) {
	code, err := m.client.Code(ctx, address)
	return len(code) > 0, err
}

func (m *Migration) findWorld(ctx context.Context, built *Manifest, target Target) error {
	recorded, err := Deployments(m.project.dir)
	if err != nil {
		return err
	}
	recorded = slices.DeleteFunc(recorded, func(d Deployment) bool { return d.ChainID != m.ChainID })

	if m.World = target.World; m.World != (common.Address{}) {
		if target.Name != "" {
			return errors.New("give the world's name or its address, not both")
		}
		if m.Name, err = m.client.World(m.World).Name(ctx); err != nil {
			return fmt.Errorf("there is no world at %s: %w", m.World, err)
		}
	} else {
		m.Name = cmp.Or(target.Name, built.Name)
		if err := schema.CheckName(m.Name); err != nil {
			return fmt.Errorf("the world's name: %w", err)
		}
		m.World = client.WorldAddress(m.client.From(), m.Name)
		if i := slices.IndexFunc(recorded, func(d Deployment) bool { return d.Name == m.Name }); i >= 0 {
			if live, err := m.hasCode(ctx, recorded[i].Address); err != nil {
				return err
			} else if live {
				m.World = recorded[i].Address
			}
		}
	}

	if i := slices.IndexFunc(recorded, func(d Deployment) bool { return d.Address == m.World }); i >= 0 {
		m.removed = recorded[i].Systems
	}
	return nil
}

func (m *Migration) plan(ctx context.Context, built *Manifest) error {
	plan, err := m.beginPlan(ctx)
	if err != nil {
		return err
	}
	plan.Revoke, m.worldSteps = true, len(plan.Steps)

	if built.Rooms {
		if err := plan.Add(ctx, rooms.Models(), []client.CompiledSystem{client.RoomsSystem().Compiled()}); err != nil {
			return err
		}
	}
	var models []schema.Model
	for _, stored := range built.Models {
		model, err := schema.Decode(stored.Name, stored.Schema)
		if err != nil {
			return fmt.Errorf("the manifest's model %s: %w", stored.Name, err)
		}
		models = append(models, model)
	}
	var systems []client.CompiledSystem
	for _, s := range built.Systems {
		systems = append(systems, client.CompiledSystem{Name: s.Name, ClassHash: s.ClassHash, CreationCode: s.CreationCode, ABI: s.ABI, Writes: s.Writes})
	}
	if err := plan.Add(ctx, models, systems); err != nil {
		return err
	}
	if err := m.revokeRemoved(ctx, plan); err != nil {
		return err
	}
	if err := plan.Refusal(); err != nil {
		return fmt.Errorf("cannot migrate world %s at %s, and nothing was sent:\n%w\nFor a new, empty world, migrate with another --name", m.Name, m.World, err)
	}
	// An empty list is [] in JSON, and never null.
	m.Steps = append([]*client.Step{}, plan.Steps...)
	m.Models, m.Systems = append([]client.Installed{}, plan.Models...), append([]client.Installed{}, plan.Systems...)
	return nil
}

func (m *Migration) beginPlan(ctx context.Context) (*client.Plan, error) {
	exists, err := m.hasCode(ctx, m.World)
	if err != nil {
		return nil, err
	}
	if exists {
		return m.client.World(m.World).Plan(ctx)
	}
	return m.client.PlanNewWorld(ctx, m.Name)
}

// revokeRemoved takes the rights from the systems that the project no longer has. A world cannot delete a system.
func (m *Migration) revokeRemoved(ctx context.Context, plan *client.Plan) error {
	maps.DeleteFunc(m.removed, func(name string, address common.Address) bool {
		return name == rooms.Name || slices.ContainsFunc(plan.Systems, func(s client.Installed) bool { return s.Address == address })
	})
	for _, name := range slices.Sorted(maps.Keys(m.removed)) {
		if err := plan.RevokeExcept(ctx, name, m.removed[name], nil); err != nil {
			return err
		}
	}
	return nil
}
