package command

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"
)

// projectDefaults is what a project says about its chain and world. Flags and the environment win over it.
type projectDefaults struct {
	// rpcURL is empty if the project names none.
	rpcURL string
	// world, if not nil, finds the project's world on the connected chain. Zero means the node's genesis world.
	world func(context.Context, *connection) (common.Address, error)
}

// findProjectDefaults returns the zero value outside a project.
func findProjectDefaults(*cli.Context) (projectDefaults, error) {
	return projectDefaults{}, nil
}
