package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// Plan is the steps that bring a world up to date with some models and systems. [World.Install] and the migrate
// command both make one. Making it sends nothing, and its methods fail only if the chain cannot be read: what would
// lose data, or needs a right that the account lacks, is collected in [Plan.Refusal].
type Plan struct {
	// Steps are in the order in which to send them. There are none if the world is up to date.
	Steps []*Step
	// Models and Systems are those that were added, as they are after the last step.
	Models, Systems []Installed
	// Revoke makes [Plan.Add] also take from each system the models that are not among its Writes.
	Revoke bool

	world *World
	// exists says whether the world does. If not, there is nothing to read from it.
	exists bool
	// registered holds the names of the world's models.
	registered []string
	// added holds the hash of the class that each added model would be given.
	added    map[string]common.Hash
	refusals []error
}

// CompiledSystem is a [SystemSpec] whose class is given by its creation code, and so may have a constructor.
type CompiledSystem struct {
	Name string
	// ClassHash is that of the runtime code, with zeros for any immutables.
	ClassHash         common.Hash
	CreationCode, ABI []byte
	Writes            []string
}

// Plan begins a plan for a world that exists. The world keeps the classes that it has.
func (w *World) Plan(ctx context.Context) (*Plan, error) {
	registered, err := w.ModelNames(ctx)
	return &Plan{world: w, exists: true, registered: registered}, err
}

// PlanNewWorld begins a plan with the steps of [Client.SpawnWorld], for a world that does not exist yet.
func (c *Client) PlanNewWorld(ctx context.Context, name string) (*Plan, error) {
	pl := &Plan{world: c.World(WorldAddress(c.From(), name))}
	for _, class := range []struct {
		name     string
		artifact *executor.Artifact
	}{{"Executor", solidity.Executor}, {"Base", solidity.Base}, {"World", solidity.World}, {"Spawner", solidity.Spawner}} {
		code := class.artifact.Code()
		if deployed, err := c.Code(ctx, ClassAddress(code)); err != nil {
			return nil, err
		} else if len(deployed) == 0 {
			pl.add(Step{Action: "deploy", Kind: "class", Name: class.name}, func(ctx context.Context) error {
				return errorOf(c.DeployClass(ctx, code))
			})
		}
	}
	pl.add(Step{Action: "create", Kind: "world", Name: name}, func(ctx context.Context) error {
		return errorOf(c.SpawnWorld(ctx, name))
	})
	return pl, nil
}

// Add plans to register or upgrade each model, then to deploy or upgrade and describe each system, and then to make
// each a writer of its models.
func (pl *Plan) Add(ctx context.Context, models []schema.Model, systems []CompiledSystem) error {
	for _, model := range models {
		if err := pl.planModel(ctx, model); err != nil {
			return err
		}
	}
	for _, system := range systems {
		if named(pl.Systems, system.Name) {
			pl.refuse("two systems are named %s", system.Name)
		}
		if err := pl.planSystem(ctx, system); err != nil {
			return err
		}
	}
	for i, deployed := range pl.Systems[len(pl.Systems)-len(systems):] {
		if err := pl.planGrants(ctx, deployed.Name, deployed.Address, systems[i].Writes); err != nil {
			return err
		}
		if pl.Revoke {
			if err := pl.RevokeExcept(ctx, deployed.Name, deployed.Address, systems[i].Writes); err != nil {
				return err
			}
		}
	}
	return nil
}

// Refusal says why the steps must not be sent, with an indented line for each cause. It is nil if they may be.
func (pl *Plan) Refusal() error { return errors.Join(pl.refusals...) }

// named compares names as a world does, in any letter case.
func named(list []Installed, name string) bool {
	return slices.ContainsFunc(list, func(item Installed) bool { return strings.EqualFold(item.Name, name) })
}

func (pl *Plan) add(step Step, send func(context.Context) error) {
	step.Transactions, step.send = []common.Hash{}, send
	pl.Steps = append(pl.Steps, &step)
}

func (pl *Plan) refuse(format string, args ...any) {
	refusal := fmt.Errorf("  "+format, args...)
	if !slices.ContainsFunc(pl.refusals, func(err error) bool { return err.Error() == refusal.Error() }) {
		pl.refusals = append(pl.refusals, refusal)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func (pl *Plan) planModel(ctx context.Context, model schema.Model) error {
	code := model.ClassCode()
	classHash := crypto.Keccak256Hash(code)
	if named(pl.Models, model.Name) { // as when two systems use it
		if pl.added[model.Name] != classHash {
			pl.refuse("two different models are named %s", model.Name)
		}
		return nil
	}
	if pl.added == nil {
		pl.added = map[string]common.Hash{}
	}
	pl.added[model.Name] = classHash

	current, err := Model{}, ErrNotFound
	if pl.exists {
		current, err = pl.world.Model(ctx, model.Name)
	}
	step := Step{Action: "upgrade", Kind: "model", Name: model.Name}
	switch {
	case errors.Is(err, ErrNotFound):
		step.Action, err = "register", pl.requireRegistration(ctx)
	case err != nil:
	case current.Name != model.Name:
		pl.refuse("model %s: the world has a model %s, and names must differ in more than letter case", model.Name, current.Name)
	case bytes.Equal(current.Encode(), model.Encode()):
		code, err := pl.world.client.Code(ctx, current.Class)
		pl.Models = append(pl.Models, Installed{model.Name, current.Class, crypto.Keccak256Hash(code)})
		return err
	default:
		if unsafe := schema.CheckUpgrade(current.Model, model); unsafe != nil {
			pl.refuse("%w", unsafe)
		}
		err = pl.requireOwner(ctx, "model "+model.Name, ModelResource(model.Name))
	}

	pl.Models = append(pl.Models, Installed{model.Name, ClassAddress(code), classHash})
	pl.add(step, func(ctx context.Context) error {
		class, err := pl.world.client.DeployClass(ctx, code)
		if err != nil {
			return err
		}
		return errorOf(pl.world.RegisterModel(ctx, class))
	})
	return err
}

// findSystem returns the system of that name. Its Class is zero if it has yet to be deployed.
func (pl *Plan) findSystem(ctx context.Context, name string) (system System, err error) {
	if pl.exists {
		if system, err = pl.world.System(ctx, name); !errors.Is(err, ErrNotFound) {
			return system, err
		}
		if err := pl.requireRegistration(ctx); err != nil {
			return system, err
		}
		// An interrupted run may have deployed it, and not yet named it.
		if system, err = pl.world.SystemAt(ctx, pl.world.SystemAddress(name)); !errors.Is(err, ErrNotFound) {
			if system.Name != "" {
				pl.refuse("system %s: its address, %s, holds a system that has since been named %s", name, system.Address, system.Name)
			}
			return system, err
		}
	}
	system.Address = pl.world.SystemAddress(name)
	return system, nil
}

func (pl *Plan) planSystem(ctx context.Context, system CompiledSystem) error {
	current, err := pl.findSystem(ctx, system.Name)
	if err != nil {
		return err
	}
	isNew, classHash := current.Class == (common.Address{}), common.Hash{}
	if !isNew {
		code, err := pl.world.client.Code(ctx, current.Class)
		if err != nil {
			return err
		}
		classHash = crypto.Keccak256Hash(code)
		// The built-in Rooms is a part of the world, and is kept as the world's classes are.
		if current.Name == rooms.Name && system.ClassHash == crypto.Keccak256Hash(solidity.Rooms.Code()) {
			pl.Systems = append(pl.Systems, Installed{current.Name, current.Address, classHash})
			return pl.requireTrustedRooms(ctx, current.Address, system.Writes)
		}
		// The account must own the system even if its code is right: another owner could upgrade it, and keep the grants.
		if err := pl.requireOwner(ctx, "system "+system.Name, SystemResource(current.Address)); err != nil {
			return err
		}
	}
	pl.Systems = append(pl.Systems, Installed{system.Name, current.Address, system.ClassHash})

	// Code with immutables is known only by its address, which follows from its creation code.
	if classHash != system.ClassHash && current.Class != ContractAddress(system.CreationCode) {
		step := Step{Action: "upgrade", Kind: "system", Name: system.Name}
		if isNew {
			step.Action = "deploy"
		}
		pl.add(step, func(ctx context.Context) error {
			class, err := pl.world.client.DeployContract(ctx, system.CreationCode)
			switch {
			case err != nil:
				return err
			case isNew:
				return errorOf(pl.world.deploySystem(ctx, system.Name, class))
			}
			return errorOf(pl.world.upgradeSystem(ctx, current.Address, class))
		})
	}
	if current.Name != system.Name || current.ABIJSON != string(system.ABI) {
		pl.add(Step{Action: "describe", Kind: "system", Name: system.Name}, func(ctx context.Context) error {
			return errorOf(pl.world.DescribeSystem(ctx, current.Address, system.Name, system.ABI))
		})
	}
	return nil
}
