// Command artifacts compiles the built-in contracts, the example game and the tests' fixtures, and writes their
// artifacts. It runs in the folder of package solidity, and must not import a package that embeds them.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/solc"
)

// target is a contract, the file that holds it, and the artifact to write.
type target struct{ file, contract, artifact string }

var targets = []target{
	{"tatami/World.sol", "World", "artifacts/World.json"},
	{"tatami/Base.sol", "Base", "artifacts/Base.json"},
	{"tatami/Rooms.sol", "Rooms", "artifacts/Rooms.json"},
	{"tatami/Spawner.sol", "Spawner", "artifacts/Spawner.json"},
	{"tatami/Retired.sol", "Retired", "artifacts/Retired.json"},
	{"tatami/Executor.sol", "Executor", "../../executor/Executor.json"},
	{"Actions.sol", "Actions", "../../internal/world/example/Actions.json"},
	{"Arcade.sol", "Arcade", "../../internal/world/testdata/Arcade.json"},
	{"Mirror.sol", "Mirror", "../../internal/world/testdata/Mirror.json"},
	{"Umpire.sol", "Umpire", "../../internal/world/testdata/Umpire.json"},
	{"Fixtures.sol", "Puppet", "../../internal/world/testdata/Puppet.json"},
	{"Fixtures.sol", "Referee", "../../internal/world/testdata/Referee.json"},
	{"Fixtures.sol", "Score", "../../internal/world/testdata/Score.json"},
}

func main() {
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	sources := map[string]string{}
	for dir, prefix := range map[string]string{"src": "tatami/", "../../internal/world/example": "", "../../internal/world/testdata": ""} {
		if err := readSources(os.DirFS(dir), prefix, sources); err != nil {
			return err
		}
	}
	var files []string
	for _, t := range targets {
		files = append(files, t.file)
	}
	compiler, err := filepath.Abs("../../testdata/node_modules/solc")
	if err != nil {
		return err
	}
	compiled, err := solc.NPM(compiler).Compile(context.Background(), solc.Builtin.Input(sources, files))
	if err != nil {
		return err
	}
	for _, t := range targets {
		if err := t.write(compiled.Contracts[t.file][t.contract]); err != nil {
			return err
		}
	}
	return nil
}

func readSources(dir fs.FS, prefix string, sources map[string]string) error {
	return fs.WalkDir(dir, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".sol" {
			return err
		}
		content, err := fs.ReadFile(dir, path)
		sources[prefix+path] = string(content)
		return err
	})
}

func (t target) write(c solc.Contract) error {
	if len(c.Code) == 0 || len(c.Code) > params.MaxCodeSize {
		return fmt.Errorf("%s has %d bytes of code, and a contract holds from 1 to %d", t.contract, len(c.Code), params.MaxCodeSize)
	}
	artifact, err := json.MarshalIndent(struct {
		Generated string          `json:"generated"`
		Code      hexutil.Bytes   `json:"deployedBytecode"`
		ABI       json.RawMessage `json:"abi"`
	}{"Code generated from " + t.file + " by make generate. DO NOT EDIT.", c.Code, c.ABI}, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(t.artifact, append(artifact, '\n'), 0o644)
}
