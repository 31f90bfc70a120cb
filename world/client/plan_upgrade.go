package client

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/solidity"
)

// UpgradeWorld plans to give a world of an earlier release today's class, and lets [Plan.AddRooms] do the same for
// its Rooms. Call it before anything is added. A world that the account does not own stays as it is, and so does
// one whose owner has given it a class of their own.
func (pl *Plan) UpgradeWorld(ctx context.Context, name string) error {
	if pl.upgradeRooms = pl.version >= WorldVersion; pl.upgradeRooms {
		return nil
	}
	if owns, err := pl.Owns(ctx, Resource{}, pl.world.client.From()); err != nil || !owns {
		return err
	}
	class, err := pl.world.Class(ctx)
	if err != nil {
		return err
	}
	if hash, err := pl.codeHash(ctx, class); err != nil || hash != solidity.Version1.World {
		return err
	}
	step := Step{Action: "upgrade", Kind: "world", Name: name}
	if class, err = pl.deployClass(ctx, step, executor.CreationCode(solidity.World.Code())); err != nil {
		return err
	}
	pl.callWorld(step, phaseWorld, "upgradeWorld", class)
	pl.upgrading, pl.upgradeRooms = true, true
	return nil
}

// AddRooms is [Plan.Add] for the rooms and their models. Where the world has Rooms of another class, which the plan
// does not upgrade, the system, its models and its rights all stay as they are.
func (pl *Plan) AddRooms(ctx context.Context) error {
	current, err := System{}, ErrNotFound
	if pl.exists {
		current, err = pl.world.System(ctx, rooms.Name)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if err == nil {
		hash, err := pl.codeHash(ctx, current.Class)
		if err != nil {
			return err
		}
		owns, err := pl.Owns(ctx, SystemResource(current.Address), pl.world.client.From())
		if err != nil {
			return err
		}
		if hash != crypto.Keccak256Hash(solidity.Rooms.Code()) && (!owns || !pl.upgradesRooms(hash)) {
			pl.Systems, pl.classes[rooms.Name] = append(pl.Systems, Installed{rooms.Name, current.Address, hash}), current.Class
			return pl.requireTrustedRooms(ctx, current.Address, RoomsSystem().Writes)
		}
	}
	return pl.Add(ctx, rooms.Models(), []CompiledSystem{RoomsSystem().Compiled()})
}

func (pl *Plan) upgradesRooms(classHash common.Hash) bool {
	return pl.upgradeRooms && classHash == solidity.Version1.Rooms
}
