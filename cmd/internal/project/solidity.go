package project

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/solc"
)

// buildSolidity adds the Solidity systems to built, and the ordinary contracts to m.
func (p *Project) buildSolidity(ctx context.Context, opts BuildOptions, m *Manifest, built map[string]ManifestSystem) error {
	compiled, err := p.compile(ctx, opts)
	if err != nil {
		return err
	}
	for _, system := range p.soliditySystems() {
		contract, err := pick(compiled, system.Source, system.Contract)
		if err == nil {
			err = checkNoArguments(system.Contract, contract)
		}
		if err == nil {
			contract.ABI, err = p.withEvents(contract)
		}
		if err != nil {
			return fmt.Errorf("%s: system %s: %w", system.Place, system.Name, err)
		}
		class := builtSystem(Solidity, contract)
		class.Storage = storageOf(contract.Storage)
		built[system.Name] = class
	}
	for _, declared := range p.config.Contracts {
		contract, err := pick(compiled, declared.Source, declared.Contract)
		if err != nil {
			return fmt.Errorf("%s: contract %s: %w", declared.Place, declared.Name, err)
		}
		m.Contracts = append(m.Contracts, ManifestContract{declared.Name, declared.Source, declared.Contract, contract.CreationCode, contract.ABI})
	}
	return nil
}

func storageOf(variables []solc.Variable) []StorageVariable {
	layout := []StorageVariable{} // nil would mean that it is not known
	for _, v := range variables {
		layout = append(layout, StorageVariable{Name: v.Name, Slot: v.Slot, Offset: v.Offset, Type: v.Type, Members: storageOf(v.Members)})
	}
	return layout
}

// solidityFiles returns those that tatami.toml names, each once.
func (p *Project) solidityFiles() (files []string) {
	for _, system := range p.soliditySystems() {
		files = append(files, system.Source)
	}
	for _, contract := range p.config.Contracts {
		files = append(files, contract.Source)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// pick returns a contract of a build, if it can be deployed.
func pick(compiled *solc.Build, file, name string) (solc.Contract, error) {
	contracts := compiled.Contracts[file]
	contract, ok := contracts[name]
	switch size := len(contract.Code); {
	case !ok:
		return contract, fmt.Errorf("%s has no contract %s, but %q: name the right one, as in contract = \"Actions\"",
			file, name, slices.Sorted(maps.Keys(contracts)))
	case contract.Unlinked:
		return contract, fmt.Errorf("%s needs a library linked in: make the library's functions internal", name)
	case size == 0:
		return contract, fmt.Errorf("%s is abstract or an interface, and so has no code", name)
	case size > params.MaxCodeSize:
		return contract, fmt.Errorf("%s has %d bytes of code, and a chain takes %d: split it, or turn on the optimizer", name, size, params.MaxCodeSize)
	}
	return contract, nil
}

func checkNoArguments(name string, system solc.Contract) error {
	params, err := constructorParams(system.ABI)
	if len(params) > 0 {
		return fmt.Errorf("the constructor of %s takes arguments, and a system gets none: take them in a function init", name)
	}
	return err
}
