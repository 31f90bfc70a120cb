package bindings

import (
	"bytes"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/schema"
	"github.com/tatami/tatami/world/solidity"
)

// Placeholder stands for the address of a contract or a system in the set-up that [TestWorld] is given. The test
// world puts the real one in its place as it runs, unless it lacks what is named: it has only its own language's.
func Placeholder(name string) common.Address {
	return common.BytesToAddress(crypto.Keccak256([]byte("the address of " + name)))
}

// TestWorld returns spawnTestWorld. Setup holds, by name, each contract's encoded arguments and the input of each
// system's init call.
func TestWorld(c *config.Config, setup map[string][]byte) Files {
	w := testWorld{game: gameOf(c), Factory: params.DeterministicFactoryAddress, Setup: map[string]*encoded{}, Twins: map[string][]byte{
		"EXECUTOR": solidity.Executor.Code(), "BASE": solidity.Base.Code(), "WORLD": solidity.World.Code(), "SPAWNER": solidity.Spawner.Code(),
	}}
	addresses := map[string]string{"world": "address(world)", "deployer": "_self()"}
	if c.Rooms {
		w.Twins["ROOMS"], w.RoomModels, addresses["rooms"] = solidity.Rooms.Code(), rooms.Models(), "address(game.rooms)"
	}
	w.AllModels = slices.Concat(w.RoomModels, c.Models)
	for _, system := range w.Solidity {
		addresses[system.Name] = "address(game." + system.Name + ")"
	}
	for _, contract := range c.Contracts {
		addresses[contract.Name] = "address(game." + contract.Name + ")"
	}
	for name, data := range setup {
		if addresses[name] != "" {
			w.Setup[name] = withAddresses(name, data, addresses)
		}
	}
	return Files{"TestWorld.sol": render("TestWorld.sol", solidityFuncs, w)}
}

// GoTestWorld returns the package testworld, which is [TestWorld] for the systems in Go.
func GoTestWorld(c *config.Config, setup map[string][]byte) Files {
	addresses := map[string]string{"world": "w.World().Address", "deployer": "w.Address(0)", "rooms": `w.System("rooms")`}
	systems := slices.DeleteFunc(slices.Clone(c.Systems), func(s config.System) bool { return !s.IsGo() })
	for _, system := range systems {
		addresses[system.Name] = `w.System("` + system.Name + `")`
	}
	var inits []*encoded
	for _, system := range systems {
		if input := setup[system.Name]; input != nil {
			inits = append(inits, withAddresses(system.Name, input, addresses))
		}
	}
	return Files{"testworld/testworld.go": renderGo("testworld.go", nil, map[string]any{"Owners": c.Owners, "Inits": inits})}
}

type testWorld struct {
	game
	Factory    common.Address
	Twins      map[string][]byte
	AllModels  []schema.Model
	RoomModels []schema.Model
	Setup      map[string]*encoded
}

// encoded is some arguments, and by offset the expression that gives each address among them.
type encoded struct {
	Name      string
	Data      []byte
	Addresses map[int]string
}

func withAddresses(name string, data []byte, addresses map[string]string) *encoded {
	e := &encoded{name, data, map[int]string{}}
	for named, expression := range addresses {
		word := common.LeftPadBytes(Placeholder(named).Bytes(), common.HashLength)
		// A call's words begin after its selector.
		for offset := len(data) % len(word); offset < len(data); offset += len(word) {
			if bytes.HasPrefix(data[offset:], word) {
				e.Addresses[offset] = expression
			}
		}
	}
	return e
}
