package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/abitype"
)

// addressBook gives the address that a reference such as "@shop" stands for, by the name after the @.
type addressBook = func(name string) common.Address

// constructorParams returns what a contract's constructor takes.
func constructorParams(abiJSON []byte) ([]abitype.Member, error) {
	var entries []map[string]any
	if err := json.Unmarshal(abiJSON, &entries); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(entries, func(entry map[string]any) bool { return entry["type"] == "constructor" })
	if i < 0 {
		return nil, nil
	}
	// The parser leaves constructors out, so it is given this one as a function.
	asFunction, err := json.Marshal([]map[string]any{{"type": "function", "inputs": entries[i]["inputs"]}})
	if err != nil {
		return nil, err
	}
	abi, err := abitype.ParseABI(asFunction)
	if err != nil {
		return nil, err
	}
	return abi.Functions[0].Inputs, nil
}

// initFunction returns the function that a system's init in tatami.toml calls.
func initFunction(abiJSON []byte) (abitype.Entry, error) {
	abi, err := abitype.ParseABI(abiJSON)
	if err != nil {
		return abitype.Entry{}, err
	}
	switch named := slices.DeleteFunc(abi.Functions, func(e abitype.Entry) bool { return e.Name != "init" }); len(named) {
	case 0:
		return abitype.Entry{}, errors.New("it has no function init: add one, as in function init() external onlyWorld, or remove the key init")
	case 1:
		return named[0], nil
	default:
		return abitype.Entry{}, errors.New("it has several functions named init: keep one")
	}
}

// constructorArgs returns what follows a contract's creation code.
func (m *Manifest) constructorArgs(declared config.Contract, address addressBook) ([]byte, error) {
	params, err := constructorParams(m.contract(declared.Name).ABI)
	if err != nil {
		return nil, fmt.Errorf("%s: contract %s: %w", declared.Place, declared.Name, err)
	}
	values, err := declared.Args.Values(params, address)
	if err != nil {
		return nil, fmt.Errorf("%w, in the arguments of contract %s", err, declared.Name)
	}
	return abitype.Pack(params, values)
}

// initCall returns the input of a system's one-time call, or nil if it has none.
func (m *Manifest) initCall(declared config.System, address addressBook) ([]byte, error) {
	if declared.Init == nil {
		return nil, nil
	}
	function, err := initFunction(m.system(declared.Name).ABI)
	if err != nil {
		return nil, fmt.Errorf("%s: system %s: %w", declared.Place, declared.Name, err)
	}
	values, err := declared.Init.Values(function.Inputs, address)
	if err != nil {
		return nil, fmt.Errorf("%w, in the init of system %s", err, declared.Name)
	}
	packed, err := abitype.Pack(function.Inputs, values)
	return slices.Concat(function.ID[:4], packed), err
}

func (m *Manifest) system(name string) (found ManifestSystem) {
	if i := slices.IndexFunc(m.Systems, func(s ManifestSystem) bool { return s.Name == name }); i >= 0 {
		found = m.Systems[i]
	}
	return found
}

func (m *Manifest) contract(name string) (found ManifestContract) {
	if i := slices.IndexFunc(m.Contracts, func(c ManifestContract) bool { return c.Name == name }); i >= 0 {
		found = m.Contracts[i]
	}
	return found
}

// checkSetup checks that the set-up's arguments fit the compiled code on every network, so that a mistake in those
// of a public network shows long before the day of the migration.
func (p *Project) checkSetup(m *Manifest) error {
	anyAddress := func(string) common.Address { return common.Address{} }
	for _, network := range slices.Concat([]config.Network{{}}, p.config.Networks) {
		on, err := p.config.On(network.Name)
		if err != nil {
			return err
		}
		var faults []error
		for _, contract := range on.Contracts {
			_, err := m.constructorArgs(contract, anyAddress)
			faults = append(faults, err)
		}
		for _, system := range on.Systems {
			_, err := m.initCall(system, anyAddress)
			faults = append(faults, err)
		}
		if err := errors.Join(faults...); err != nil {
			return err
		}
	}
	return nil
}
