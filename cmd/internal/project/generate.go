package project

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/cmd/internal/project/internal/bindings"
	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/solidity"
)

// generate writes the code that follows from tatami.toml alone.
func (p *Project) generate() error {
	if err := p.config.CheckSources(func(name string) bool { return exists(p.path(name)) }); err != nil {
		return err
	}
	files := bindings.TypeScript(p.config)
	maps.Copy(files, bindings.Go(p.config))
	if p.usesSolidity() {
		maps.Copy(files, bindings.Solidity(p.config))
	}
	if !p.hasSetup() {
		maps.Copy(files, p.testWorlds(nil))
	}
	return p.writeGenerated(files)
}

func (p *Project) usesSolidity() bool {
	return !p.HasGo() || len(p.solidityFiles()) > 0 || exists(p.path(foundryFile))
}

func (p *Project) testWorlds(setup map[string][]byte) bindings.Files {
	files := bindings.Files{}
	if p.usesSolidity() {
		maps.Copy(files, bindings.TestWorld(p.config, setup))
	}
	if p.HasGo() {
		maps.Copy(files, bindings.GoTestWorld(p.config, setup))
	}
	return files
}

// hasSetup reports whether the test world has arguments to pass. Their types are known only after a build.
func (p *Project) hasSetup() bool {
	return len(p.config.Contracts) > 0 || slices.ContainsFunc(p.config.Systems, func(s config.System) bool { return s.Init != nil })
}

// generateSetup writes the test world of a project that [Project.hasSetup], with the very bytes that a migration sends.
func (p *Project) generateSetup(m *Manifest) (err error) {
	if !p.hasSetup() {
		return nil
	}
	setup := map[string][]byte{}
	for _, contract := range p.config.Contracts {
		if setup[contract.Name], err = m.constructorArgs(contract, bindings.Placeholder); err != nil {
			return err
		}
	}
	for _, system := range p.config.Systems {
		if system.Init == nil {
			continue
		}
		if setup[system.Name], err = m.initCall(system, bindings.Placeholder); err != nil {
			return err
		}
	}
	return p.writeGenerated(p.testWorlds(setup))
}

// generateABIs writes the ABIs as TypeScript, and the client that calls them.
func (p *Project) generateABIs(m *Manifest) error {
	world := bindings.Contract{Name: "world", ABI: entriesOf(solidity.World.ABIJSON())}
	var systems, contracts []bindings.Contract
	if m.Rooms {
		systems = append(systems, bindings.Contract{Name: rooms.Name, ABI: entriesOf(solidity.Rooms.ABIJSON())})
	}
	for _, system := range m.Systems {
		systems = append(systems, bindings.Contract{Name: system.Name, ABI: entriesOf(system.ABI)})
	}
	for _, contract := range m.Contracts {
		contracts = append(contracts, bindings.Contract{Name: contract.Name, ABI: entriesOf(contract.ABI)})
	}
	files := bindings.TypeScriptABIs(world, systems, contracts, p.config.PublicRPCURL())
	maps.Copy(files, bindings.TypeScriptClient(p.config))
	return p.writeGenerated(files)
}

// entriesOf splits an ABI that a compiler wrote, or that has been checked.
func entriesOf(abi []byte) (entries []json.RawMessage) {
	_ = json.Unmarshal(abi, &entries)
	return entries
}

// generateAddresses writes what deployments.json records as TypeScript.
func (p *Project) generateAddresses() error {
	recorded, err := Deployments(p.dir)
	if err != nil {
		return err
	}
	var worlds []bindings.Deployment
	for _, d := range recorded {
		world := bindings.Deployment{ChainID: d.ChainID, Name: d.Name, World: d.Address.Hex(), FirstBlock: d.FirstBlock, Replaces: d.Replaces}
		contracts := map[string]common.Address{}
		for name, contract := range d.Contracts {
			contracts[name] = contract.Address
		}
		world.Systems, world.Contracts = checksummed(d.Systems), checksummed(contracts)
		worlds = append(worlds, world)
	}
	return p.writeGenerated(bindings.TypeScriptDeployments(p.config, worlds))
}

// checksummed spells addresses as viem returns them, so that clients can compare the two.
func checksummed(addresses map[string]common.Address) map[string]string {
	texts := map[string]string{}
	for name, address := range addresses {
		texts[name] = address.Hex()
	}
	return texts
}

func (p *Project) writeGenerated(files bindings.Files) error {
	for name, content := range files {
		if err := writeFile(p.path(generatedDir+"/"+name), content, 0o644); err != nil {
			return fmt.Errorf("writing %s/%s: %w", generatedDir, name, err)
		}
	}
	return nil
}
