// Package solidity holds the built-in contracts in Solidity: their sources, which games import as "tatami/…",
// and what solc makes of them. That bytecode is the code on every chain, and its hash selects the Go.
package solidity

import (
	"embed"
	"io/fs"

	"github.com/ethereum/go-ethereum/common"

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
	//go:embed artifacts/Retired.json
	retiredJSON []byte
)

// The compiled contracts. None has a constructor.
var (
	World    = executor.NewArtifact(worldJSON)
	Base     = executor.NewArtifact(baseJSON)
	Executor = executor.ContractArtifact
	Rooms    = executor.NewArtifact(roomsJSON)
	Spawner  = executor.NewArtifact(spawnerJSON)
	Retired  = executor.NewArtifact(retiredJSON)
)

// Sources returns the Solidity files, such as "System.sol" and "interfaces/IWorld.sol".
func Sources() fs.FS {
	dir, _ := fs.Sub(sources, "src") // fails only on an invalid path
	return dir
}

// Version1 has the code hashes of the first release's classes that have changed since. An upgrade replaces only these:
// any other class is its owner's own.
var Version1 = struct{ World, Rooms common.Hash }{
	World: common.HexToHash("0x571560121983600d5ac1b33a1e64ee69b06e7407517884ade37b954645f6cfa1"),
	Rooms: common.HexToHash("0x0cf2e73ddff4f4d79e9dc7c4e156155a0785ec9258b7abde56fe7dac04c4622d"),
}
