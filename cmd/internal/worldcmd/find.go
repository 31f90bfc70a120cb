package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/world/client"
)

// findModel returns the model with a name. If there is none, the error lists those there are.
func findModel(ctx context.Context, world *client.World, name string) (client.Model, error) {
	model, err := world.Model(ctx, name)
	if errors.Is(err, client.ErrNotFound) {
		names, _ := world.ModelNames(ctx) // only a hint
		err = withChoices(err, names)
	}
	return model, err
}

// findAccount reads an address, or a name that [findContract] knows.
func findAccount(ctx context.Context, conn *connect.Conn, world *client.World, text string) (common.Address, error) {
	if strings.HasPrefix(text, "0x") {
		return connect.ParseAddress(text)
	}
	contract, err := findContract(ctx, conn, world, text)
	return contract.Address, err
}

// findContract returns a system, or else one of the project's ordinary contracts. The prefixes system: and contract:
// say which is meant.
func findContract(ctx context.Context, conn *connect.Conn, world *client.World, text string) (client.Contract, error) {
	if name, ok := strings.CutPrefix(text, "system:"); ok {
		system, err := findSystem(ctx, world, name)
		return system.Contract, err
	}
	name, onlyContract := strings.CutPrefix(text, "contract:")
	contracts := conn.Contracts(world)
	notFound := withChoices(fmt.Errorf("contract %.64q is not in the project's deployments.json", name), slices.Sorted(maps.Keys(contracts)))
	if !onlyContract {
		system, err := findSystem(ctx, world, name)
		if !errors.Is(err, client.ErrNotFound) {
			return system.Contract, err
		}
		notFound = err
	}
	for known, contract := range contracts {
		if strings.EqualFold(name, known) {
			return contract, nil
		}
	}
	return client.Contract{}, notFound
}

// findSystem returns the system with a name or an address. If there is none, the error lists those there are.
func findSystem(ctx context.Context, world *client.World, text string) (client.System, error) {
	if strings.HasPrefix(text, "0x") {
		address, err := connect.ParseAddress(text)
		if err != nil {
			return client.System{}, err
		}
		return world.SystemAt(ctx, address)
	}
	system, err := world.System(ctx, text)
	if errors.Is(err, client.ErrNotFound) {
		systems, _ := world.Systems(ctx) // only a hint
		var names []string
		for _, other := range systems {
			if other.Name != "" {
				names = append(names, other.Name)
			}
		}
		err = withChoices(err, names)
	}
	return system, err
}

func withChoices(err error, names []string) error {
	if len(names) == 0 {
		return err
	}
	return fmt.Errorf("%w, which has %.400s", err, strings.Join(names, ", "))
}

// namesWorld reports whether an argument means the world itself.
func namesWorld(world *client.World, text string) bool {
	return text == "world" || strings.EqualFold(text, world.Address.Hex())
}
