package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"
	"github.com/pelletier/go-toml/v2"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/cmd/internal/project/internal/imports"
	"github.com/tatami/tatami/cmd/internal/project/internal/tools"
	"github.com/tatami/tatami/cmd/internal/solc"
)

const (
	foundryFile     = "foundry.toml"
	remappingsFile  = "remappings.txt"
	tatamiRemapping = "tatami/=" + generatedDir + "/tatami/"
)

// buildSolidity adds the Solidity systems to built, and returns the digest of their inputs.
func (p *Project) buildSolidity(ctx context.Context, opts BuildOptions, built map[string]ManifestSystem) (digest common.Hash, err error) {
	systems := p.soliditySystems()
	if len(systems) == 0 {
		return digest, nil
	}
	compiler, err := tools.FindSolc(p.dir, opts.Solc)
	if err != nil {
		return digest, err
	}
	in, err := p.solcInput(systems)
	if err != nil {
		return digest, err
	}
	if digest, err = digestOf(ctx, compiler, in, systems); err != nil {
		return digest, err
	}
	// A manifest that is missing or unreadable is only a reason to compile.
	if last, err := ReadManifest(p.dir); err == nil && last.Inputs == digest {
		for _, system := range last.Systems {
			built[system.Name] = system
		}
		return digest, nil
	}

	compiled, err := compiler.Compiler().Compile(ctx, in)
	if err != nil {
		return digest, err
	}
	for _, system := range systems {
		contract, err := classOf(system, compiled[system.Source])
		if err != nil {
			return digest, fmt.Errorf("%s: system %s: %w", system.Place, system.Name, err)
		}
		built[system.Name] = builtSystem(Solidity, contract)
	}
	return digest, nil
}

// solcInput takes its settings from Foundry's files, so that what is deployed is what forge has tested.
func (p *Project) solcInput(systems []config.System) (solc.Input, error) {
	var foundry struct {
		Profile struct {
			Default struct {
				Remappings []string
				Runs       int  `toml:"optimizer_runs"`
				ViaIR      bool `toml:"via_ir"`
			}
		}
	}
	settings := &foundry.Profile.Default
	settings.Runs = 200
	text, err := readText(p.path(foundryFile))
	if err == nil {
		err = toml.Unmarshal(text, &foundry)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return solc.Input{}, fmt.Errorf("%s: %w", foundryFile, err)
	}
	listed, err := readText(p.path(remappingsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return solc.Input{}, err
	}

	in := solc.Input{Runs: settings.Runs, ViaIR: settings.ViaIR}
	in.Remappings = slices.Concat(imports.Libraries(p.dir), []string{tatamiRemapping}, settings.Remappings, strings.Fields(string(listed)))
	for _, system := range systems {
		in.Targets = append(in.Targets, system.Source)
	}
	in.Sources, err = imports.Resolver{Dir: p.dir, Remappings: in.Remappings, Read: readText}.Gather(in.Targets)
	return in, err
}

func digestOf(ctx context.Context, compiler tools.Solc, in solc.Input, systems []config.System) (common.Hash, error) {
	version, err := compiler.Version(ctx)
	if err != nil {
		return common.Hash{}, err
	}
	inputs := []any{version, in}
	for _, system := range systems {
		inputs = append(inputs, system.Name, system.Contract)
	}
	text, err := json.Marshal(inputs)
	// Line endings change no code, and differ between checkouts.
	return crypto.Keccak256Hash([]byte(strings.ReplaceAll(string(text), `\r\n`, `\n`))), err
}

// classOf picks a system's contract from those of its file.
func classOf(system config.System, contracts map[string]solc.Contract) (solc.Contract, error) {
	contract, ok := contracts[system.Contract]
	switch size := len(contract.Code); {
	case !ok:
		return contract, fmt.Errorf("%s has no contract %s, but %q: name the right one, as in contract = \"Actions\"",
			system.Source, system.Contract, slices.Sorted(maps.Keys(contracts)))
	case size == 0:
		return contract, fmt.Errorf("%s is abstract or an interface, and so has no code", system.Contract)
	case size > params.MaxCodeSize:
		return contract, fmt.Errorf("%s has %d bytes of code, and a chain takes %d: split the system", system.Contract, size, params.MaxCodeSize)
	}
	var entries []struct {
		Type   string
		Inputs []any
	}
	if err := json.Unmarshal(contract.ABI, &entries); err != nil {
		return contract, err
	}
	for _, entry := range entries {
		if entry.Type == "constructor" && len(entry.Inputs) > 0 {
			return contract, fmt.Errorf("the constructor of %s takes arguments, and a system gets none: keep settings in a model", system.Contract)
		}
	}
	return contract, nil
}
