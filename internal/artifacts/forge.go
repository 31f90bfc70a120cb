package artifacts

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/pelletier/go-toml/v2"
)

// forgeArtifact is forge's file for one contract, such as out/Vault.sol/Vault.json.
type forgeArtifact struct {
	ABI                        json.RawMessage
	Bytecode, DeployedBytecode compiledCode
	// ID is that of the contract's source in its compilation.
	ID       int
	Metadata struct {
		Settings struct{ CompilationTarget map[string]string }
		Sources  map[string]struct{ Keccak256 common.Hash }
	}
}

// build is the ids of the sources in one of forge's compilations.
type build struct {
	paths map[int]string
	time  time.Time
}

// contract returns nil for a file that has none. Builds returns those of the artifact's folder.
func (a *forgeArtifact) contract(root string, built time.Time, builds func() []build) (*Contract, error) {
	for file, name := range a.Metadata.Settings.CompilationTarget { // there is one
		c, err := newContract(file, name, a.ABI, a.Bytecode, a.DeployedBytecode, built)
		if c == nil {
			return nil, err
		}
		id, hashes := a.ID, a.Metadata.Sources
		c.sources = sync.OnceValue(func() map[int]*sourceFile {
			sources := map[int]*sourceFile{}
			for id, path := range pathsIn(builds(), id, file, built) {
				if named, ok := hashes[path]; ok {
					sources[id] = namedSource(root, path, named.Keccak256)
				}
			}
			return sources
		})
		return c, nil
	}
	return nil, nil
}

// pathsIn returns the ids of the sources in the build that wrote an artifact. The artifact does not name that build,
// but it has its own file's id, and forge writes a build's file just after its artifacts. Where the clock cannot
// tell builds apart, as after a copy, only the ids on which they agree are returned.
func pathsIn(builds []build, id int, file string, built time.Time) map[int]string {
	const longestWrite = time.Minute
	var fitting, justAfter []build
	for _, b := range builds {
		if b.paths[id] == file {
			fitting = append(fitting, b)
			if wait := b.time.Sub(built); wait >= 0 && wait < longestWrite {
				justAfter = append(justAfter, b)
			}
		}
	}
	if len(justAfter) > 0 {
		fitting = justAfter
	}
	paths := map[int]string{}
	for _, b := range fitting {
		for id, path := range b.paths {
			if earlier, ok := paths[id]; ok && earlier != path {
				path = "" // no source has this name
			}
			paths[id] = path
		}
	}
	paths[id] = file
	return paths
}

// forgeOut returns the folder in which forge puts a project's artifacts.
func forgeOut(root string) string {
	var config struct {
		Profile map[string]struct{ Out string }
	}
	if text, err := readFile(filepath.Join(root, "foundry.toml"), maxSourceBytes); err == nil {
		_ = toml.Unmarshal(text, &config) // forge will say what is wrong with it
	}
	out := cmp.Or(os.Getenv("FOUNDRY_OUT"), config.Profile[os.Getenv("FOUNDRY_PROFILE")].Out, config.Profile["default"].Out, "out")
	if filepath.IsAbs(out) {
		return out
	}
	return filepath.Join(root, out)
}
