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
	// rpcURL is empty if the project names none.
	rpcURL string
	// world, if not nil, finds the project's world on the connected chain. Zero means the node's genesis world.
	world func(context.Context, *connection) (common.Address, error)
}

// findProjectDefaults returns the zero value outside a project.
func findProjectDefaults(c *cli.Context) (projectDefaults, error) {
	dir, err := project.Find(".")
	if errors.Is(err, project.ErrNoProject) {
		return projectDefaults{}, nil
	}
	if err != nil {
		return projectDefaults{}, err
	}
	defaults := projectDefaults{world: func(ctx context.Context, conn *connection) (common.Address, error) {
		return projectWorld(ctx, conn, dir)
	}}
	// A tatami.toml that is being edited stops only the commands that need it.
	if given, _, _ := setting(c, "rpc-url", "TATAMI_RPC_URL", "ETH_RPC_URL"); given == "" {
		p, err := project.Open(dir)
		if err != nil {
			return defaults, err
		}
		defaults.rpcURL = p.RPCURL()
	}
	return defaults, nil
}

// projectWorld returns the world that was migrated last, of those that the chain still has.
func projectWorld(ctx context.Context, conn *connection, dir string) (common.Address, error) {
	recorded, err := project.Deployments(dir)
	if err != nil {
		return common.Address{}, err
	}
	for _, d := range slices.Backward(recorded) {
		if d.ChainID != conn.chainID.Uint64() {
			continue
		}
		if code, err := conn.eth.CodeAt(ctx, d.Address, nil); err != nil || len(code) > 0 {
			return d.Address, err
		}
	}
	// A game's own binary installs its Go systems in the genesis world.
	p, err := project.Open(dir)
	if err == nil && !p.HasGo() {
		err = fmt.Errorf("the project in %s is not on the chain at %s: run \"%s migrate\", or give --world", dir, conn.host, conn.cli.App.Name)
	}
	return common.Address{}, err
}
