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
	// Models and Systems are those that were added, as they are after the last step.
	Models, Systems []Installed
	// Revoke makes [Plan.Add] also take from each system the models that are not among its Writes.
	Revoke bool

	world *World
	// exists says whether the world does. If not, there is nothing to read from it.
	exists bool
	// version is the world's now. Upgrading says that the plan raises it, and upgradeRooms that Rooms may follow.
	version                 int
	upgrading, upgradeRooms bool
	// registered holds the names of the world's models.
	registered []string
	// added holds the hash of the class that each added model would be given.
	added map[string]common.Hash
	// classes holds the class of each added system, by name, as it is after the last step.
	classes  map[string]common.Address
	calls    []call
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

func newPlan(w *World) *Plan {
	return &Plan{world: w, version: WorldVersion, added: map[string]common.Hash{}, classes: map[string]common.Address{}}
}

// Plan begins a plan for a world that exists. The world keeps the classes that it has: see [Plan.UpgradeWorld].
func (w *World) Plan(ctx context.Context) (pl *Plan, err error) {
	pl = newPlan(w)
	if pl.registered, err = w.ModelNames(ctx); err != nil {
		return nil, err
	}
	pl.exists = true
	pl.version, err = w.Version(ctx)
	return pl, err
}

// PlanNewWorld begins a plan for a world that does not exist yet, with the steps that create it.
func (c *Client) PlanNewWorld(ctx context.Context, name string) (pl *Plan, err error) {
	pl = newPlan(c.World(WorldAddress(c.From(), name)))
	classes := map[string]common.Address{}
	for _, class := range []struct {
		name     string
		artifact *executor.Artifact
	}{{"Executor", solidity.Executor}, {"Base", solidity.Base}, {"World", solidity.World}, {"Spawner", solidity.Spawner}} {
		step := Step{Action: "deploy", Kind: "class", Name: class.name}
		if classes[class.name], err = pl.deployClass(ctx, step, executor.CreationCode(class.artifact.Code())); err != nil {
			return nil, err
		}
	}
	pl.callContract(Step{Action: "create", Kind: "world", Name: name}, phaseWorld, c.Contract(classes["Spawner"], spawnerABI()),
		"spawn", name, classes["Base"], classes["World"], classes["Executor"])
	return pl, nil
}

// send carries out a plan that nobody has estimated.
func (pl *Plan) send(ctx context.Context) error {
	if err := pl.Refusal(); err != nil {
		return fmt.Errorf("nothing was sent:\n%w", err)
	}
	txs, err := pl.Transactions()
	if err != nil {
		return err
	}
	return pl.world.client.SendAll(ctx, txs, nil)
}

// Add plans to register or upgrade each model, to deploy or upgrade and describe each system, and to make each a
// writer of its models.
func (pl *Plan) Add(ctx context.Context, models []schema.Model, systems []CompiledSystem) error {
	for _, model := range models {
		if err := pl.planModel(ctx, model); err != nil {
			return err
		}
	}
	for _, system := range systems {
		if named(pl.Systems, system.Name) {
			pl.Refuse("two systems are named %s", system.Name)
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

// Refuse adds a cause to [Plan.Refusal].
func (pl *Plan) Refuse(format string, args ...any) {
	refusal := fmt.Errorf("  "+format, args...)
	if !slices.ContainsFunc(pl.refusals, func(err error) bool { return err.Error() == refusal.Error() }) {
		pl.refusals = append(pl.refusals, refusal)
	}
}

func (pl *Plan) planModel(ctx context.Context, model schema.Model) error {
	code := model.ClassCode()
	classHash := crypto.Keccak256Hash(code)
	if named(pl.Models, model.Name) { // as when two systems use it
		if pl.added[model.Name] != classHash {
			pl.Refuse("two different models are named %s", model.Name)
		}
		return nil
	}
	pl.added[model.Name] = classHash
	if model.Format() > pl.version && !pl.upgrading {
		pl.Refuse("model %s needs a world of version %d, and this one has version %d: have an owner of the world run tatami migrate",
			model.Name, model.Format(), pl.version)
	}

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
		pl.Refuse("model %s: the world has a model %s, and names must differ in more than letter case", model.Name, current.Name)
	case bytes.Equal(current.Encode(), model.Encode()):
		classHash, err := pl.codeHash(ctx, current.Class)
		pl.Models = append(pl.Models, Installed{model.Name, current.Class, classHash})
		return err
	default:
		if unsafe := schema.CheckUpgrade(current.Model, model); unsafe != nil {
			pl.Refuse("%w", unsafe)
		}
		err = pl.requireOwner(ctx, "model "+model.Name, ModelResource(model.Name))
	}

	if err != nil {
		return err
	}
	class, err := pl.deployClass(ctx, step, executor.CreationCode(code))
	pl.Models = append(pl.Models, Installed{model.Name, class, classHash})
	pl.callWorld(step, phaseModels, "registerModel", class)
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
				pl.Refuse("system %s: its address, %s, holds a system that has since been named %s", name, system.Address, system.Name)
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
	isNew, class, classHash := current.Class == (common.Address{}), current.Class, common.Hash{}
	if !isNew {
		if classHash, err = pl.codeHash(ctx, class); err != nil {
			return err
		}
		// The built-in Rooms is a part of the world, and is kept as the world's classes are.
		if current.Name == rooms.Name && system.ClassHash == crypto.Keccak256Hash(solidity.Rooms.Code()) && !pl.upgradesRooms(classHash) {
			pl.Systems, pl.classes[system.Name] = append(pl.Systems, Installed{current.Name, current.Address, classHash}), class
			return pl.requireTrustedRooms(ctx, current.Address, system.Writes)
		}
		// The account must own the system even if its code is right: another owner could upgrade it, and keep the grants.
		if err := pl.requireOwner(ctx, "system "+system.Name, SystemResource(current.Address)); err != nil {
			return err
		}
	}

	// Code with immutables is known only by its address, which follows from its creation code.
	if classHash != system.ClassHash && class != ContractAddress(system.CreationCode) {
		step := Step{Action: "upgrade", Kind: "system", Name: system.Name}
		if isNew {
			step.Action = "deploy"
		}
		if class, err = pl.deployClass(ctx, step, system.CreationCode); err != nil {
			return err
		}
		if isNew {
			pl.callWorld(step, phaseSystems, "deployContract", system.Name, class)
		} else {
			pl.callWorld(step, phaseUpgrades, "upgradeContract", current.Address, class)
		}
	}
	pl.Systems, pl.classes[system.Name] = append(pl.Systems, Installed{system.Name, current.Address, system.ClassHash}), class

	if current.Name != system.Name || current.ABIJSON != string(system.ABI) {
		when := phaseAfter // an ABI is dear, and the switch must fit in one transaction
		switch current.Name {
		case "":
			when = phaseNames
		case rooms.Name: // clients tell its version by its ABI
			when = phaseUpgrades
		}
		pl.callWorld(Step{Action: "describe", Kind: "system", Name: system.Name}, when, "describeSystem", current.Address, system.Name, string(system.ABI))
	}
	return nil
}

// Class returns the class that an added system runs after the last step.
func (pl *Plan) Class(system string) common.Address { return pl.classes[system] }

func (pl *Plan) codeHash(ctx context.Context, account common.Address) (common.Hash, error) {
	code, err := pl.world.client.Code(ctx, account)
	return crypto.Keccak256Hash(code), err
}
