package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/project/internal/bindings"
	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/solidity"
)

// maxABISize is what a world can keep as the code of one contract, after the byte that stops it from running.
const maxABISize = params.MaxCodeSize - 1

// BuildOptions says how to compile.
type BuildOptions struct {
	// Solc is a native solc, or the folder of npm's. Empty means the project's node_modules, and then PATH.
	Solc string
}

// Build generates the project's code, compiles its systems and writes the manifest. What needs no compiler is
// generated even if compiling fails.
func (p *Project) Build(ctx context.Context, opts BuildOptions) (*Manifest, error) {
	if err := p.generate(); err != nil {
		return nil, err
	}
	m := &Manifest{Format: storedFormat, Name: p.config.Name, Rooms: p.config.Rooms, Models: []ManifestModel{}, Systems: []ManifestSystem{}}
	for _, model := range p.config.Models {
		m.Models = append(m.Models, manifestModel(model))
	}

	built := map[string]ManifestSystem{}
	if err := p.buildSolidity(ctx, opts, m, built); err != nil {
		return nil, err
	}
	if err := p.buildGo(ctx, built); err != nil {
		return nil, err
	}
	for _, declared := range p.config.Systems {
		system := built[declared.Name]
		system.Name, system.Source, system.Writes = declared.Name, declared.Source, append([]string{}, declared.Writes...)
		if err := p.checkABI(system.ABI); err != nil {
			return nil, fmt.Errorf("%s: system %s %w", declared.Place, declared.Name, err)
		}
		m.Systems = append(m.Systems, system)
	}

	if err := p.checkSetup(m); err != nil {
		return nil, err
	}
	if err := p.generateABIs(m); err != nil {
		return nil, err
	}
	return m, writeStored(p.path(manifestFile), m)
}

func builtSystem(language string, c solc.Contract) ManifestSystem {
	return ManifestSystem{Language: language, ClassHash: crypto.Keccak256Hash(c.Code), CreationCode: c.CreationCode, ABI: c.ABI}
}

// generate writes the code that follows from tatami.toml alone.
func (p *Project) generate() error {
	for _, system := range p.config.Systems {
		if !exists(p.path(system.Source)) {
			return fmt.Errorf("%s: system %s: there is no file %s: create it, or correct source", system.Place, system.Name, system.Source)
		}
	}
	files := bindings.TypeScript(p.config)
	maps.Copy(files, bindings.Go(p.config))
	if onlyGo := p.HasGo() && len(p.soliditySystems()) == 0 && !exists(p.path(foundryFile)); !onlyGo {
		maps.Copy(files, bindings.Solidity(p.config))
	}
	return p.writeGenerated(files)
}

func (p *Project) generateABIs(m *Manifest) error {
	all := []ManifestSystem{{Name: "world", ABI: solidity.World.ABIJSON()}}
	if m.Rooms {
		all = append(all, ManifestSystem{Name: rooms.Name, ABI: solidity.Rooms.ABIJSON()})
	}
	var contracts []bindings.Contract
	for _, system := range slices.Concat(all, m.Systems) {
		contract := bindings.Contract{Name: system.Name}
		if err := json.Unmarshal(system.ABI, &contract.ABI); err != nil {
			return err
		}
		contracts = append(contracts, contract)
	}
	return p.writeGenerated(bindings.TypeScriptABIs(contracts[0], contracts[1:], p.config.PublicRPCURL()))
}

func (p *Project) writeGenerated(files bindings.Files) error {
	for name, content := range files {
		if err := writeFile(p.path(generatedDir+"/"+name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// checkABI refuses a system that could be deployed, but would not then work. Its error follows the system's name.
func (p *Project) checkABI(abiJSON []byte) error {
	if len(abiJSON) > maxABISize {
		return fmt.Errorf("has an ABI of %d bytes, and a world holds %d: split the system", len(abiJSON), maxABISize)
	}
	abi, err := abitype.ParseABI(abiJSON)
	if err != nil {
		return fmt.Errorf("has a faulty ABI: %w", err)
	}
	for _, function := range abi.Functions {
		switch function.Signature {
		case "world()", "upgrade(address)":
			return fmt.Errorf("declares %s, which every system's Base answers itself: rename the function", function.Signature)
		case "onJoin(uint256,uint256,address)":
			if !p.config.Rooms {
				return errors.New("is the rules of a room: add rooms = true under [world]")
			}
		}
	}
	return nil
}
