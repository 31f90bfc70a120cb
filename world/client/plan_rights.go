package client

import (
	"context"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/world/rooms"
)

// planGrants makes a system a writer of those models.
func (pl *Plan) planGrants(ctx context.Context, name string, system common.Address, writes []string) error {
	for _, model := range writes {
		if slices.Contains(pl.registered, model) {
			if granted, err := pl.world.IsWriter(ctx, model, system); err != nil {
				return err
			} else if granted {
				continue
			}
			if err := pl.requireOwner(ctx, "model "+model, ModelResource(model)); err != nil {
				return err
			}
		} else if _, added := pl.added[model]; !added {
			pl.Refuse("system %s writes model %s, which the world does not have", name, model)
		}
		pl.callWorld(Step{Action: "grant", Kind: "writer", Name: name, Model: model}, phaseGrants, "grantWriter", model, system)
	}
	return nil
}

// RevokeExcept plans to take from a system every model that the account owns, but for those in keep. What another
// model's owner has granted is that owner's to revoke.
func (pl *Plan) RevokeExcept(ctx context.Context, name string, system common.Address, keep []string) error {
	for _, model := range pl.registered {
		if slices.Contains(keep, model) {
			continue
		}
		if granted, err := pl.world.IsWriter(ctx, model, system); err != nil {
			return err
		} else if !granted {
			continue
		}
		if owns, err := pl.world.IsOwner(ctx, ModelResource(model), pl.world.client.From()); err != nil {
			return err
		} else if owns {
			pl.callWorld(Step{Action: "revoke", Kind: "writer", Name: name, Model: model}, phaseRevocations, "revokeWriter", model, system)
		} else if _, added := pl.added[model]; added {
			pl.refuseOwner("model " + model) // the plan has the model, and says that the system must not write it
		}
	}
	return nil
}

// SetOwner plans to make an account an owner of the world and of the models and systems that were added, or to undo
// that. It leaves out those that the plan's own account does not own, unless that owns the world and is revoking.
func (pl *Plan) SetOwner(ctx context.Context, account common.Address, owner bool) error {
	resources := []Resource{{}}
	for _, model := range pl.Models {
		resources = append(resources, ModelResource(model.Name))
	}
	for _, system := range pl.Systems {
		resources = append(resources, SystemResource(system.Address))
	}
	step, function := Step{Action: "grant", Kind: "owner", Name: account.Hex()}, "grantOwner"
	if !owner {
		step.Action, function = "revoke", "revokeOwner"
	}
	for _, resource := range resources {
		if owns, err := pl.Owns(ctx, resource, account); err != nil {
			return err
		} else if owns == owner {
			continue
		}
		if mine, err := pl.Owns(ctx, resource, pl.world.client.From()); err != nil {
			return err
		} else if mine || !owner {
			pl.callWorld(step, phaseAfter, function, resource[:], account)
		}
	}
	return nil
}

// Owns reports whether an account owns a resource now. The plan's own account counts as the owner of what it creates.
func (pl *Plan) Owns(ctx context.Context, resource Resource, account common.Address) (bool, error) {
	created := !pl.exists ||
		slices.ContainsFunc(pl.Models, func(m Installed) bool {
			return ModelResource(m.Name) == resource && !slices.Contains(pl.registered, m.Name)
		}) ||
		slices.ContainsFunc(pl.Systems, func(s Installed) bool {
			return SystemResource(s.Address) == resource && pl.Has("deploy", "system", s.Name)
		})
	if created {
		return account == pl.world.client.From(), nil
	}
	return pl.world.IsOwner(ctx, resource, account)
}

// requireTrustedRooms refuses to grant anything to a system that a stranger has named rooms.
func (pl *Plan) requireTrustedRooms(ctx context.Context, system common.Address, writes []string) (err error) {
	for _, model := range writes {
		granted := slices.Contains(pl.registered, model)
		if granted {
			if granted, err = pl.world.IsWriter(ctx, model, system); err != nil {
				return err
			}
		}
		if !granted {
			return pl.requireOwner(ctx, "system "+rooms.Name, SystemResource(system))
		}
	}
	return nil
}

// requireOwner is stricter than the world, which lets its own owners change anything. A plan must not take over a
// stranger's model or system because it happens to have the same name.
func (pl *Plan) requireOwner(ctx context.Context, what string, resource Resource) error {
	owns, err := pl.world.IsOwner(ctx, resource, pl.world.client.From())
	if err == nil && !owns {
		pl.refuseOwner(what)
	}
	return err
}

func (pl *Plan) refuseOwner(what string) {
	pl.Refuse("%s belongs to someone else: rename yours, sign with its owner's key, or have %s made an owner of it", what, pl.world.client.From())
}

func (pl *Plan) requireRegistration(ctx context.Context) error {
	if !pl.exists {
		return nil
	}
	open, err := pl.world.Call(ctx, "isRegistrationOpen")
	if err != nil || open[0] == true {
		return err
	}
	owns, err := pl.world.IsOwner(ctx, Resource{}, pl.world.client.From())
	if err == nil && !owns {
		pl.Refuse("registration is closed, and the world belongs to someone else: sign with its owner's key, or have %s made an owner of it", pl.world.client.From())
	}
	return err
}
