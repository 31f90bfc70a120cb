package bindings

import (
	"slices"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/internal/world/rooms"
)

// game is a project, with its Solidity systems picked out.
type game struct {
	*config.Config
	Solidity []config.System
}

func gameOf(c *config.Config) game {
	return game{c, slices.DeleteFunc(slices.Clone(c.Systems), config.System.IsGo)}
}

// systemNames lists the world's systems. Rooms comes first, so that a system added last moves no other.
func systemNames(c *config.Config) (names []string) {
	if c.Rooms {
		names = append(names, rooms.Name)
	}
	for _, system := range c.Systems {
		names = append(names, system.Name)
	}
	return names
}

// Deployment is a world as TypeScript clients see it.
type Deployment struct {
	ChainID    uint64            `json:"chainId"`
	Name       string            `json:"name"`
	World      string            `json:"world"`
	FirstBlock uint64            `json:"firstBlock"`
	Replaces   string            `json:"replaces,omitempty"`
	Systems    map[string]string `json:"systems"`
	Contracts  map[string]string `json:"contracts"`
}

// TypeScriptDeployments returns the addresses of a project's worlds, and of their systems and contracts.
func TypeScriptDeployments(c *config.Config, worlds []Deployment) Files {
	return Files{"deployments.ts": render("deployments.ts", nil, struct {
		Worlds    []Deployment
		Contracts []config.Contract
	}{worlds, c.Contracts})}
}
