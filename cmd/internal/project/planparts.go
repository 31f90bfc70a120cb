package project

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/rooms"
	"github.com/tatami/tatami/world/schema"
)

func (pl *planner) planModel(ctx context.Context, model schema.Model) error {
	current, err := client.Model{}, client.ErrNotFound
	if pl.exists {
		current, err = pl.world.Model(ctx, model.Name)
	}
	step := Step{Action: "upgrade", Kind: "model", Name: model.Name}
	switch {
	case errors.Is(err, client.ErrNotFound):
		step.Action, err = "register", pl.requireRegistration(ctx)
	case err != nil:
	case current.Name != model.Name:
		pl.refuse("model %s: the world has a model %s, and names must differ in more than letter case", model.Name, current.Name)
	case bytes.Equal(current.Encode(), model.Encode()):
		code, err := pl.client.Code(ctx, current.Class)
		pl.Models = append(pl.Models, Resource{model.Name, current.Class, crypto.Keccak256Hash(code)})
		return err
	default:
		if unsafe := schema.CheckUpgrade(current.Model, model); unsafe != nil {
			pl.refuse("%w", unsafe)
		}
		err = pl.requireOwner(ctx, "model "+model.Name, client.ModelResource(model.Name))
	}

	code := model.ClassCode()
	pl.Models = append(pl.Models, Resource{model.Name, client.ClassAddress(code), crypto.Keccak256Hash(code)})
	pl.add(step, func(ctx context.Context) error {
		class, err := pl.client.DeployClass(ctx, code)
		if err != nil {
			return err
		}
		return errorOf(pl.world.RegisterModel(ctx, class))
	})
	return err
}

// findSystem returns the system of that name. Its Class is zero if it has yet to be deployed.
func (pl *planner) findSystem(ctx context.Context, name string) (system client.System, err error) {
	if pl.exists {
		if system, err = pl.world.System(ctx, name); !errors.Is(err, client.ErrNotFound) {
			return system, err
		}
		if err := pl.requireRegistration(ctx); err != nil {
			return system, err
		}
		// An interrupted run may have deployed it, and not yet named it.
		if system, err = pl.world.SystemAt(ctx, pl.world.SystemAddress(name)); !errors.Is(err, client.ErrNotFound) {
			if system.Name != "" {
				pl.refuse("system %s: its address, %s, holds a system that has since been named %s", name, system.Address, system.Name)
			}
			return system, err
		}
	}
	system.Address = pl.world.SystemAddress(name)
	return system, nil
}

func (pl *planner) planSystem(ctx context.Context, system ManifestSystem) error {
	current, err := pl.findSystem(ctx, system.Name)
	if err != nil {
		return err
	}
	isNew, classHash := current.Class == (common.Address{}), common.Hash{}
	if !isNew {
		code, err := pl.client.Code(ctx, current.Class)
		if err != nil {
			return err
		}
		classHash = crypto.Keccak256Hash(code)
		// Rooms is a part of the world, and is kept as the world's classes are.
		if current.Name == rooms.Name {
			pl.Systems = append(pl.Systems, Resource{current.Name, current.Address, classHash})
			return pl.requireTrustedRooms(ctx, current.Address, system.Writes)
		}
		// Even with the same code: its owner could change that, and keep the grants.
		if err := pl.requireOwner(ctx, "system "+system.Name, client.SystemResource(current.Address)); err != nil {
			return err
		}
	}
	pl.Systems = append(pl.Systems, Resource{system.Name, current.Address, system.ClassHash})

	// Code with immutables is known only by its address, which follows from its creation code.
	if classHash != system.ClassHash && current.Class != client.ContractAddress(system.CreationCode) {
		step := Step{Action: "upgrade", Kind: "system", Name: system.Name}
		if isNew {
			step.Action = "deploy"
		}
		pl.add(step, func(ctx context.Context) error {
			class, err := pl.client.DeployContract(ctx, system.CreationCode)
			switch {
			case err != nil:
				return err
			case isNew:
				return errorOf(pl.world.DeploySystem(ctx, system.Name, class))
			}
			return errorOf(pl.world.UpgradeSystem(ctx, current.Address, class))
		})
	}
	if current.Name != system.Name || current.ABIJSON != string(system.ABI) {
		pl.add(Step{Action: "describe", Kind: "system", Name: system.Name}, func(ctx context.Context) error {
			return errorOf(pl.world.DescribeSystem(ctx, current.Address, system.Name, system.ABI))
		})
	}
	return nil
}

// requireTrustedRooms refuses to grant anything to a system that a stranger has named rooms.
func (pl *planner) requireTrustedRooms(ctx context.Context, system common.Address, writes []string) (err error) {
	for _, model := range writes {
		granted := slices.Contains(pl.registered, model)
		if granted {
			if granted, err = pl.world.IsWriter(ctx, model, system); err != nil {
				return err
			}
		}
		if !granted {
			return pl.requireOwner(ctx, "system "+rooms.Name, client.SystemResource(system))
		}
	}
	return nil
}

// planGrants makes a system a writer of those models, and of no other that the account owns. What another model's
// owner has granted is that owner's to revoke.
func (pl *planner) planGrants(ctx context.Context, name string, system common.Address, writes []string) error {
	var granted []string
	for _, model := range pl.registered {
		if isWriter, err := pl.world.IsWriter(ctx, model, system); err != nil {
			return err
		} else if isWriter {
			granted = append(granted, model)
		}
	}
	for _, model := range writes {
		if slices.Contains(granted, model) {
			continue
		}
		if slices.Contains(pl.registered, model) {
			if err := pl.requireOwner(ctx, "model "+model, client.ModelResource(model)); err != nil {
				return err
			}
		}
		pl.add(Step{Action: "grant", Kind: "writer", Name: name, Model: model}, func(ctx context.Context) error {
			return errorOf(pl.world.GrantWriter(ctx, model, system))
		})
	}
	for _, model := range slices.DeleteFunc(granted, func(model string) bool { return slices.Contains(writes, model) }) {
		if owns, err := pl.world.IsOwner(ctx, client.ModelResource(model), pl.client.From()); err != nil {
			return err
		} else if owns {
			pl.add(Step{Action: "revoke", Kind: "writer", Name: name, Model: model}, func(ctx context.Context) error {
				return errorOf(pl.world.RevokeWriter(ctx, model, system))
			})
		} else if slices.ContainsFunc(pl.Models, func(r Resource) bool { return r.Name == model }) {
			pl.refuseOwner("model " + model) // the project says that the system must not write it
		}
	}
	return nil
}

// planLeft takes the rights from the systems that have left the project. A world cannot forget them.
func (pl *planner) planLeft(ctx context.Context) error {
	maps.DeleteFunc(pl.left, func(name string, address common.Address) bool {
		return name == rooms.Name || slices.ContainsFunc(pl.Systems, func(r Resource) bool { return r.Address == address })
	})
	for _, name := range slices.Sorted(maps.Keys(pl.left)) {
		if err := pl.planGrants(ctx, name, pl.left[name], nil); err != nil {
			return err
		}
	}
	return nil
}

// requireOwner asks more than the world does, whose owners may change anything: a migration must not take over a
// stranger's model or system because it happens to have the same name.
func (pl *planner) requireOwner(ctx context.Context, what string, resource client.Resource) error {
	owns, err := pl.world.IsOwner(ctx, resource, pl.client.From())
	if err == nil && !owns {
		pl.refuseOwner(what)
	}
	return err
}

func (pl *planner) refuseOwner(what string) {
	pl.refuse("%s belongs to someone else: rename yours, sign with its owner's key, or have %s made an owner of it", what, pl.client.From())
}

func (pl *planner) requireRegistration(ctx context.Context) error {
	if !pl.exists {
		return nil
	}
	open, err := pl.world.Call(ctx, "isRegistrationOpen")
	if err != nil || open[0] == true {
		return err
	}
	owns, err := pl.world.IsOwner(ctx, client.Resource{}, pl.client.From())
	if err == nil && !owns {
		pl.refuse("the world belongs to someone else, and is closed to new models and systems: sign with its owner's key, or have %s made an owner of it", pl.client.From())
	}
	return err
}
