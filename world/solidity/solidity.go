// Package solidity holds the built-in contracts in Solidity: their sources, which games import as "tatami/…",
// and what solc makes of them. That bytecode is the code on every chain, and its hash selects the Go.
package solidity

import (
	"embed"
	"io/fs"

	"github.com/tatami/tatami/executor"
)

//go:generate go run ../../cmd/internal/artifacts

var (
	//go:embed src
	sources embed.FS
	//go:embed artifacts/World.json
	worldJSON []byte
	//go:embed artifacts/Base.json
	baseJSON []byte
	//go:embed artifacts/Rooms.json
	roomsJSON []byte
	//go:embed artifacts/Spawner.json
	spawnerJSON []byte
)

// The compiled contracts. None has a constructor.
var (
	World    = executor.NewArtifact(worldJSON)
	Base     = executor.NewArtifact(baseJSON)
	Executor = executor.ContractArtifact
	Rooms    = executor.NewArtifact(roomsJSON)
	Spawner  = executor.NewArtifact(spawnerJSON)
)

// Sources returns the Solidity files, such as "System.sol" and "interfaces/IWorld.sol".
func Sources() fs.FS {
	dir, _ := fs.Sub(sources, "src") // fails only on an invalid path
	return dir
}
