package client

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/world"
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
	plan, err := w.Plan(ctx)
	if err == nil {
		err = plan.AddRooms(ctx)
	}
	if err != nil {
		return nil, err
	}
	return w, plan.send(ctx)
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
	plan, err := c.PlanNewWorld(ctx, name)
	if err != nil {
		return nil, err
	}
	return w, plan.send(ctx)
}

// RegisterModel registers, or upgrades, the model that a deployed class describes.
func (w *World) RegisterModel(ctx context.Context, class common.Address) (*types.Receipt, error) {
	return w.Send(ctx, "registerModel", class)
}

// SystemAddress returns where [World.Install] puts a system, for the client's account.
func (w *World) SystemAddress(name string) common.Address {
	return world.SystemAddress(w.Address, w.client.From(), schema.NameID(name))
}

// DescribeSystem gives a system its name and JSON ABI, by which clients find and call it.
func (w *World) DescribeSystem(ctx context.Context, system common.Address, name string, abiJSON []byte) (*types.Receipt, error) {
	return w.Send(ctx, "describeSystem", system, name, string(abiJSON))
}
