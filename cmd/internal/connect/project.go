package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/project"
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
	if given, _, _ := Setting(c, "rpc-url", "TATAMI_RPC_URL", "ETH_RPC_URL"); given != "" || err != nil {
		return projectDefaults{dir: dir}, err
	}
	p, err := project.Open(dir)
	if err != nil {
		return projectDefaults{}, err
	}
	return projectDefaults{dir, p.RPCURL()}, nil
}

// recordedWorlds returns those that the chain still has, the last migrated first. Name, if not empty, must be theirs.
func (d projectDefaults) recordedWorlds(ctx context.Context, conn *Conn, name string) (found []project.Deployment, err error) {
	if d.dir == "" {
		return nil, nil
	}
	recorded, err := project.Deployments(d.dir)
	for _, world := range slices.Backward(recorded) {
		if world.ChainID != conn.chainID.Uint64() || name != "" && name != world.Name {
			continue
		}
		if code, err := conn.Eth.CodeAt(ctx, world.Address, nil); err != nil {
			return nil, err
		} else if len(code) > 0 {
			found = append(found, world)
		}
	}
	return found, err
}

// world returns the project's world on the connected chain. Zero means the node's genesis world.
func (d projectDefaults) world(ctx context.Context, conn *Conn) (common.Address, error) {
	worlds, err := d.recordedWorlds(ctx, conn, "")
	if err != nil || d.dir == "" {
		return common.Address{}, err
	}
	if len(worlds) > 1 {
		fmt.Fprintf(conn.CLI.App.ErrWriter, "using world %s, which was migrated last; --world chooses another\n", display.Printable(worlds[0].Name))
	}
	if len(worlds) > 0 {
		return worlds[0].Address, nil
	}
	p, err := project.Open(d.dir)
	// A game's own binary installs its Go systems in the genesis world.
	if err == nil {
		err = conn.CheckHardfork(ctx)
	}
	if err == nil && !p.HasGo() {
		err = fmt.Errorf("the project in %s is not on the chain at %s: run \"%s migrate\", or give --world", d.dir, conn.Endpoint, conn.CLI.App.Name)
	}
	return common.Address{}, err
}
