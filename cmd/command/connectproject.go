package command

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/world/project"
)

// projectDefaults is what a project says about its chain and world. Flags and the environment win over it.
type projectDefaults struct {
	// dir is empty outside a project, and rpcURL if the project names no node.
	dir, rpcURL string
}

func findProjectDefaults(c *cli.Context) (projectDefaults, error) {
	dir, err := project.Find(".")
	if errors.Is(err, project.ErrNoProject) {
		return projectDefaults{}, nil
	}
	// A tatami.toml that is being edited stops only the commands that need it.
	if given, _, _ := setting(c, "rpc-url", "TATAMI_RPC_URL", "ETH_RPC_URL"); given != "" || err != nil {
		return projectDefaults{dir: dir}, err
	}
	p, err := project.Open(dir)
	if err != nil {
		return projectDefaults{}, err
	}
	return projectDefaults{dir, p.RPCURL()}, nil
}

// recordedWorld returns the world that was migrated last, of those that the chain still has, or else zero. Name,
// if not empty, must be the world's.
func (d projectDefaults) recordedWorld(ctx context.Context, conn *connection, name string) (common.Address, error) {
	if d.dir == "" {
		return common.Address{}, nil
	}
	recorded, err := project.Deployments(d.dir)
	for _, world := range slices.Backward(recorded) {
		if world.ChainID != conn.chainID.Uint64() || name != "" && name != world.Name {
			continue
		}
		if code, err := conn.eth.CodeAt(ctx, world.Address, nil); err != nil || len(code) > 0 {
			return world.Address, err
		}
	}
	return common.Address{}, err
}

// world returns the project's world on the connected chain. Zero means the node's genesis world.
func (d projectDefaults) world(ctx context.Context, conn *connection) (common.Address, error) {
	address, err := d.recordedWorld(ctx, conn, "")
	if err != nil || address != (common.Address{}) || d.dir == "" {
		return address, err
	}
	p, err := project.Open(d.dir)
	// A game's own binary installs its Go systems in the genesis world.
	if err == nil && !p.HasGo() {
		err = fmt.Errorf("the project in %s is not on the chain at %s: run \"%s migrate\", or give --world", d.dir, conn.host, conn.cli.App.Name)
	}
	return common.Address{}, err
}
