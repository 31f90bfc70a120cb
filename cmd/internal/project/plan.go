package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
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
	pl := &planner{Migration: &Migration{ChainID: chainID.Uint64(), Steps: []*Step{}, Models: []Resource{}, Systems: []Resource{}, project: p, client: &own}}
	if err := own.Settle(ctx); err != nil {
		return nil, err
	}
	if err := pl.findWorld(ctx, built, target); err != nil {
		return nil, err
	}
	if err := pl.plan(ctx, built); err != nil {
		return nil, err
	}
	if len(pl.refusals) > 0 {
		return nil, fmt.Errorf("cannot migrate world %s at %s, and nothing was sent:\n%w\nFor a new, empty world, migrate with another --name",
			pl.Name, pl.World, errors.Join(pl.refusals...))
	}
	if err := checkGoSystems(ctx, target.Chain, built); err != nil {
		return nil, err
	}
	return pl.Migration, nil
}

// planner builds a Migration. Its methods return an error only if the chain could not be read.
type planner struct {
	*Migration
	world *client.World
	// exists says whether the world does. If not, there is nothing to read from it.
	exists bool
	// registered holds the names of the world's models.
	registered []string
	refusals   []error
}

func (pl *planner) add(step Step, send func(context.Context) error) {
	step.Transactions, step.send = []common.Hash{}, send
	pl.Steps = append(pl.Steps, &step)
}

func (pl *planner) refuse(format string, args ...any) {
	refusal := fmt.Errorf("  "+format, args...)
	if !slices.ContainsFunc(pl.refusals, func(err error) bool { return err.Error() == refusal.Error() }) {
		pl.refusals = append(pl.refusals, refusal)
	}
}

func (pl *planner) hasCode(ctx context.Context, address common.Address) (bool, error) {
	code, err := pl.client.Code(ctx, address)
	return len(code) > 0, err
}

func (pl *planner) findWorld(ctx context.Context, built *Manifest, target Target) error {
	recorded, err := Deployments(pl.project.dir)
	if err != nil {
		return err
	}
	recorded = slices.DeleteFunc(recorded, func(d Deployment) bool { return d.ChainID != pl.ChainID })

	if pl.World = target.World; pl.World != (common.Address{}) {
		if target.Name != "" {
			return errors.New("give the world's name or its address, not both")
		}
		if pl.Name, err = pl.client.World(pl.World).Name(ctx); err != nil {
			return fmt.Errorf("there is no world at %s: %w", pl.World, err)
		}
	} else {
		pl.Name = cmp.Or(target.Name, built.Name)
		if err := schema.CheckName(pl.Name); err != nil {
			return fmt.Errorf("the world's name: %w", err)
		}
		pl.World = client.WorldAddress(pl.client.From(), pl.Name)
		if i := slices.IndexFunc(recorded, func(d Deployment) bool { return d.Name == pl.Name }); i >= 0 {
			if live, err := pl.hasCode(ctx, recorded[i].Address); err != nil {
				return err
			} else if live {
				pl.World = recorded[i].Address
			}
		}
	}

	if i := slices.IndexFunc(recorded, func(d Deployment) bool { return d.Address == pl.World }); i >= 0 {
		pl.left = recorded[i].Systems
	}
	pl.world = pl.client.World(pl.World)
	if pl.exists, err = pl.hasCode(ctx, pl.World); pl.exists {
		pl.registered, err = pl.world.ModelNames(ctx)
	}
	return err
}

func (pl *planner) plan(ctx context.Context, built *Manifest) error {
	if err := pl.planWorld(ctx); err != nil {
		return err
	}
	pl.worldSteps = len(pl.Steps)

	if built.Rooms {
		spec := client.RoomsSystem()
		system := ManifestSystem{
			Name: spec.Name, Writes: spec.Writes, ABI: spec.ABI,
			ClassHash: crypto.Keccak256Hash(spec.Code), CreationCode: executor.CreationCode(spec.Code),
		}
		if err := pl.planGame(ctx, rooms.Models(), []ManifestSystem{system}); err != nil {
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
	if err := pl.planGame(ctx, models, built.Systems); err != nil {
		return err
	}
	return pl.planLeft(ctx)
}

// planWorld creates a world that is missing. One that exists keeps the classes that it has.
func (pl *planner) planWorld(ctx context.Context) error {
	if pl.exists {
		return nil
	}
	for _, class := range []struct {
		name     string
		artifact *executor.Artifact
	}{{"Executor", solidity.Executor}, {"Base", solidity.Base}, {"World", solidity.World}, {"Spawner", solidity.Spawner}} {
		code := class.artifact.Code()
		if deployed, err := pl.hasCode(ctx, client.ClassAddress(code)); err != nil {
			return err
		} else if !deployed {
			pl.add(Step{Action: "deploy", Kind: "class", Name: class.name}, func(ctx context.Context) error {
				return errorOf(pl.client.DeployClass(ctx, code))
			})
		}
	}
	pl.add(Step{Action: "create", Kind: "world", Name: pl.Name}, func(ctx context.Context) error {
		return errorOf(pl.client.SpawnWorld(ctx, pl.Name))
	})
	return nil
}

func (pl *planner) planGame(ctx context.Context, models []schema.Model, systems []ManifestSystem) error {
	for _, model := range models {
		if err := pl.planModel(ctx, model); err != nil {
			return err
		}
	}
	for _, system := range systems {
		if err := pl.planSystem(ctx, system); err != nil {
			return err
		}
	}
	for i, deployed := range pl.Systems[len(pl.Systems)-len(systems):] {
		if err := pl.planGrants(ctx, deployed.Name, deployed.Address, systems[i].Writes); err != nil {
			return err
		}
	}
	return nil
}

func errorOf[T any](_ T, err error) error { return err }
