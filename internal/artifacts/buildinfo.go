package artifacts

import (
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// buildInfo is a file in a build-info folder. Hardhat 2's has solc's input and output. Hardhat 3 puts the output in a
// second file. Forge's has only the ids of the sources.
type buildInfo struct {
	Input struct {
		Sources map[string]struct{ Content string }
	}
	Output struct {
		Sources   map[string]struct{ ID int }
		Contracts map[string]map[string]struct {
			ABI json.RawMessage
			EVM struct{ Bytecode, DeployedBytecode compiledCode }
		}
	}
	Paths map[int]string `json:"source_id_to_path"`
}

const outputSuffix = ".output.json"

// contracts returns those of solc's output, if the file has it.
func (b *buildInfo) contracts(root string, built time.Time) (contracts []*Contract, err error) {
	// Hardhat 3 puts the project's own files under this name.
	pathOf := func(name string) string { return strings.TrimPrefix(name, "project/") }
	sources := map[int]*sourceFile{}
	for name, compiled := range b.Output.Sources {
		if given, ok := b.Input.Sources[name]; ok && len(given.Content) <= maxSourceBytes {
			sources[compiled.ID] = heldSource(root, pathOf(name), given.Content)
		}
	}
	for file, named := range b.Output.Contracts {
		for name, compiled := range named {
			c, damage := newContract(pathOf(file), name, compiled.ABI, compiled.EVM.Bytecode, compiled.EVM.DeployedBytecode, built)
			if err = errors.Join(err, damage); c != nil {
				c.sources = func() map[int]*sourceFile { return sources }
				contracts = append(contracts, c)
			}
		}
	}
	return contracts, err
}
