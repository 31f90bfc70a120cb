package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/cmd/internal/project/internal/bindings"
	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/world/abitype"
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
	if err := p.buildGo(ctx, m, built); err != nil {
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
	if err := errors.Join(p.generateSetup(m), p.generateABIs(m), p.generateAddresses()); err != nil {
		return nil, err
	}
	return m, writeStored(p.path(manifestFile), m)
}

func builtSystem(language string, c solc.Contract) ManifestSystem {
	return ManifestSystem{Language: language, ClassHash: crypto.Keccak256Hash(c.Code), CreationCode: c.CreationCode, ABI: c.ABI}
}

// withEvents adds to a Solidity system's ABI each declared event that it can emit, which is one whose selector is in
// its code. Clients and the index know a world's events from those ABIs.
func (p *Project) withEvents(class solc.Contract) (json.RawMessage, error) {
	own, err := abitype.ParseABI(class.ABI)
	if err != nil {
		return nil, err
	}
	entries := entriesOf(class.ABI)
	for _, event := range p.config.Events {
		selector := event.Selector().Bytes()
		// The compiler pushes a number without its leading zeros.
		if _, has := abitype.Find(own.Events, selector); !has && bytes.Contains(class.Code, bytes.TrimLeft(selector, "\x00")) {
			entries = append(entries, bindings.EventABI(event))
		}
	}
	return json.Marshal(entries)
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
