package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world"
	"github.com/tatami/tatami/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// WorldAddress returns the address of the world that an account deploys under a name, on any chain.
func WorldAddress(deployer common.Address, name string) common.Address {
	return world.SystemAddress(ClassAddress(solidity.Spawner.Code()), deployer, schema.NameID(name))
}

// DeployWorld deploys a world with its rooms: [Client.SpawnWorld], then [World.Install] of [RoomsSystem] and its
// models. It sends only what is missing, so it finishes an interrupted run, and a further run sends nothing.
func (c *Client) DeployWorld(ctx context.Context, name string) (*World, error) {
	if err := c.Settle(ctx); err != nil {
		return nil, err
	}
	w, err := c.SpawnWorld(ctx, name)
	if err != nil {
		return nil, err
	}
	return w, w.Install(ctx, rooms.Models(), []SystemSpec{RoomsSystem()})
}

// SpawnWorld creates an empty world at [WorldAddress], unless it exists already. The client's account owns it,
// and registration is closed. The Executor, Base, World and Spawner classes are deployed if the chain lacks them.
func (c *Client) SpawnWorld(ctx context.Context, name string) (*World, error) {
	if err := schema.CheckName(name); err != nil {
		return nil, fmt.Errorf("the world's name: %w", err)
	}
	w := c.World(WorldAddress(c.From(), name))
	if code, err := c.Code(ctx, w.Address); err != nil || len(code) > 0 {
		return w, err
	}
	var classes []common.Address
	for _, artifact := range []*executor.Artifact{solidity.Spawner, solidity.Base, solidity.World, solidity.Executor} {
		class, err := c.DeployClass(ctx, artifact.Code())
		if err != nil {
			return nil, fmt.Errorf("deploying the world's classes: %w", err)
		}
		classes = append(classes, class)
	}
	if _, err := c.Contract(classes[0], spawnerABI()).Send(ctx, "spawn", name, classes[1], classes[2], classes[3]); err != nil {
		return nil, fmt.Errorf("creating the world: %w", err)
	}
	return w, nil
}

// SystemSpec is a system as it should be.
type SystemSpec struct {
	Name string
	// Code is its class's runtime code, and ABI its JSON ABI.
	Code, ABI []byte
	// Writes names the models that it may write.
	Writes []string
}

// RoomsSystem returns the rooms as a system. Its models are [rooms.Models].
func RoomsSystem() SystemSpec {
	spec := SystemSpec{Name: rooms.Name, Code: solidity.Rooms.Code(), ABI: solidity.Rooms.ABIJSON()}
	for _, model := range rooms.Models() {
		spec.Writes = append(spec.Writes, model.Name)
	}
	return spec
}

// Install calls [World.EnsureModel] for each model, then [World.EnsureSystem] for each system. It checks every
// model before it sends anything.
func (w *World) Install(ctx context.Context, models []schema.Model, systems []SystemSpec) error {
	for _, model := range models {
		if _, err := w.HasModel(ctx, model); err != nil {
			return err
		}
	}
	for _, model := range models {
		if err := w.EnsureModel(ctx, model); err != nil {
			return err
		}
	}
	for _, system := range systems {
		if _, err := w.EnsureSystem(ctx, system); err != nil {
			return err
		}
	}
	return nil
}

// HasModel reports whether the world has exactly this model. It fails if the model is invalid, or cannot replace
// the one of that name: see [schema.CheckUpgrade].
func (w *World) HasModel(ctx context.Context, model schema.Model) (bool, error) {
	if err := model.Check(); err != nil {
		return false, err
	}
	current, err := w.Model(ctx, model.Name)
	switch {
	case errors.Is(err, ErrNotFound):
		return false, nil
	case err != nil:
		return false, err
	case current.Name != model.Name:
		return false, fmt.Errorf("model %s: the name is taken by %s, and names must differ in more than letter case", model.Name, current.Name)
	}
	return bytes.Equal(current.Encode(), model.Encode()), schema.CheckUpgrade(current.Model, model)
}

// CheckMayRegister fails if the client's account lacks the right to register or upgrade a model of that name. It
// saves paying for a class that the world would refuse.
func (w *World) CheckMayRegister(ctx context.Context, name string) error {
	account := w.client.From()
	if owner, err := w.IsOwner(ctx, Resource{}, account); owner || err != nil {
		return err
	}
	var may bool
	var why string
	_, err := w.Model(ctx, name)
	if errors.Is(err, ErrNotFound) {
		may, err = callOne[bool](ctx, w.Contract, "isRegistrationOpen")
		why = "registration is closed, and it does not own the world"
	} else if err == nil {
		may, err = w.IsOwner(ctx, ModelResource(name), account)
		why = "it owns neither the model nor the world"
	}
	if may || err != nil {
		return err
	}
	return fmt.Errorf("%s may not register model %s: %s", account, name, why)
}

// EnsureModel deploys a model's class and registers it, unless [World.HasModel].
func (w *World) EnsureModel(ctx context.Context, model schema.Model) error {
	if has, err := w.HasModel(ctx, model); has || err != nil {
		return err
	}
	if err := w.CheckMayRegister(ctx, model.Name); err != nil {
		return err
	}
	class, err := w.client.DeployClass(ctx, model.ClassCode())
	if err == nil {
		_, err = w.RegisterModel(ctx, class)
	}
	if err != nil {
		return fmt.Errorf("registering model %s: %w", model.Name, err)
	}
	return nil
}

// EnsureSystem deploys or upgrades the system of that name, makes it a writer of its models, and describes it,
// each only where needed. It revokes nothing.
func (w *World) EnsureSystem(ctx context.Context, spec SystemSpec) (System, error) {
	if err := w.ensureSystem(ctx, spec); err != nil {
		return System{}, fmt.Errorf("deploying system %s: %w", spec.Name, err)
	}
	return w.System(ctx, spec.Name)
}

func (w *World) ensureSystem(ctx context.Context, spec SystemSpec) error {
	if _, err := schema.ParseABI(spec.ABI); err != nil {
		return err
	}
	system, err := w.System(ctx, spec.Name)
	if errors.Is(err, ErrNotFound) { // an interrupted run may have deployed it, and not yet named it
		system, err = w.SystemAt(ctx, w.SystemAddress(spec.Name))
	}
	var code []byte
	switch {
	case errors.Is(err, ErrNotFound):
		system.Address = w.SystemAddress(spec.Name)
	case err != nil:
		return err
	default:
		if code, err = w.client.Code(ctx, system.Class); err != nil {
			return err
		}
	}
	if len(code) == 0 || !bytes.Equal(code, spec.Code) {
		class, err := w.client.DeployClass(ctx, spec.Code)
		if err != nil {
			return err
		}
		if system.Class == (common.Address{}) {
			_, err = w.DeploySystem(ctx, spec.Name, class)
		} else {
			_, err = w.UpgradeSystem(ctx, system.Address, class)
		}
		if err != nil {
			return err
		}
	}
	for _, model := range spec.Writes {
		granted, err := w.IsWriter(ctx, model, system.Address)
		if err == nil && !granted {
			_, err = w.GrantWriter(ctx, model, system.Address)
		}
		if err != nil {
			return err
		}
	}
	// The name comes last, so that a new system that can be found is ready for use.
	if system.Name != spec.Name || system.ABIJSON != string(spec.ABI) {
		if _, err := w.DescribeSystem(ctx, system.Address, spec.Name, spec.ABI); err != nil {
			return err
		}
	}
	return nil
}

// RegisterModel registers, or upgrades, the model that a deployed class describes.
func (w *World) RegisterModel(ctx context.Context, class common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "registerModel", class)
}

// SystemAddress returns where [World.DeploySystem] puts a system, for the client's account.
func (w *World) SystemAddress(name string) common.Address {
	return world.SystemAddress(w.Address, w.client.From(), schema.NameID(name))
}

// DeploySystem deploys a system that runs a class, at [World.SystemAddress]. The name is only its salt until
// [World.DescribeSystem] is called.
func (w *World) DeploySystem(ctx context.Context, name string, class common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "deployContract", name, class)
}

// UpgradeSystem changes a system's class. Its address and storage stay.
func (w *World) UpgradeSystem(ctx context.Context, system, class common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "upgradeContract", system, class)
}

// DescribeSystem gives a system its name and JSON ABI, by which clients find and call it.
func (w *World) DescribeSystem(ctx context.Context, system common.Address, name string, abiJSON []byte) (*types.Receipt, error) {
	return w.Send(ctx, "describeSystem", system, name, string(abiJSON))
}
