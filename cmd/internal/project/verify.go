package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/cmd/internal/verifier"
	"github.com/tatami/tatami/world/client"
)

// Checked is one contract of a world, compared with its source.
type Checked struct {
	// Kind is "world" or "system" for a Base, "class" for the code that one runs, "model" or "contract".
	Kind    string         `json:"kind"`
	Name    string         `json:"name"`
	Address common.Address `json:"address"`
	Matches bool           `json:"matches"`
	// Note says why it does not match, or has no source to submit.
	Note string `json:"note,omitempty"`
	// Source is nil unless it matches and is written in Solidity.
	Source *verifier.Submission `json:"-"`

	// builtin is the name of the world's own contract that this should be, or "".
	builtin string
}

// CheckOptions says what [Project.Check] compares.
type CheckOptions struct {
	BuildOptions
	ChainID uint64
	Chain   *ethclient.Client
	World   *client.World
	// Names, if there are any, picks the contracts.
	Names []string
}

// Check compares the code of a world's contracts with a build of the project, and with a build of the world's own
// sources. It sends nothing.
func (p *Project) Check(ctx context.Context, built *Manifest, opts CheckOptions) ([]Checked, error) {
	all, err := p.deployedContracts(ctx, built, opts)
	if err != nil {
		return nil, err
	}
	if all, err = only(all, opts.Names); err != nil {
		return nil, err
	}
	compiled, err := p.compile(ctx, opts.BuildOptions)
	if err != nil {
		return nil, err
	}
	var wanted []string
	for _, c := range all {
		wanted = append(wanted, c.builtin)
	}
	builtins, builtinNote, err := p.buildBuiltins(ctx, opts.BuildOptions, wanted)
	if err != nil {
		return nil, err
	}

	for i := range all {
		c := &all[i]
		code, err := opts.Chain.CodeAt(ctx, c.Address, nil)
		if err != nil {
			return nil, err
		}
		switch file, contract := p.sourceOf(*c); {
		case len(code) == 0:
			c.Note = "it is not on the chain: run tatami migrate"
		case c.builtin != "":
			if c.compare(code, builtins[c.builtin], builtinFile(c.builtin), c.builtin); c.Matches {
				c.Note = builtinNote
			} else {
				c.Note = "another release of Tatami deployed it: verify with that one, or migrate"
			}
		case contract != "":
			if c.compare(code, compiled, file, contract); !c.Matches {
				c.Note = "its source or the compiler's settings have changed since it was deployed"
			}
		default:
			c.compareHash(code, built)
		}
		if !c.Matches {
			c.Source = nil
		} else if c.Source != nil {
			c.Source.ChainID = opts.ChainID
		}
	}
	return all, nil
}

func (c *Checked) compare(code []byte, build *solc.Build, file, name string) {
	contract := build.Contracts[file][name]
	if c.Source == nil {
		c.Source = new(verifier.Submission)
	}
	c.Matches = contract.Matches(code)
	c.Source.Address, c.Source.Input, c.Source.Contract, c.Source.Version = c.Address, build.InputOf(contract), file+":"+name, contract.Version
}

// compareHash checks the class of a model or of a Go system, neither of which a compiler makes.
func (c *Checked) compareHash(code []byte, built *Manifest) {
	hash := crypto.Keccak256Hash(code)
	c.Matches = slices.ContainsFunc(built.Models, func(m ManifestModel) bool { return m.Name == c.Name && m.ClassHash == hash }) ||
		slices.ContainsFunc(built.Systems, func(s ManifestSystem) bool { return s.Name == c.Name && s.ClassHash == hash })
	if c.Note = "it has no Solidity source"; !c.Matches {
		c.Note = "it has changed since it was deployed"
	}
}

// sourceOf returns the project's Solidity for a class or a contract, if it has any.
func (p *Project) sourceOf(c Checked) (file, contract string) {
	for _, s := range p.config.Systems {
		if s.Name == c.Name && c.Kind == "class" {
			return s.Source, s.Contract
		}
	}
	for _, s := range p.config.Contracts {
		if s.Name == c.Name && c.Kind == "contract" {
			return s.Source, s.Contract
		}
	}
	return "", ""
}

func only(all []Checked, names []string) ([]Checked, error) {
	var known []string
	for _, c := range all {
		if !slices.Contains(known, c.Name) {
			known = append(known, c.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("nothing is named %q: there are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(all, func(c Checked) bool { return len(names) > 0 && !slices.Contains(names, c.Name) }), nil
}

// deployedContracts finds the world's own contracts and the project's. One that the chain lacks has no address.
func (p *Project) deployedContracts(ctx context.Context, built *Manifest, opts CheckOptions) ([]Checked, error) {
	w := opts.World
	all, err := worldContracts(ctx, opts)
	if err != nil {
		return nil, err
	}
	systems := built.Systems
	if built.Rooms {
		systems = append([]ManifestSystem{{Name: "rooms"}}, systems...)
	}
	for i, declared := range systems {
		system, err := w.System(ctx, declared.Name)
		if errors.Is(err, client.ErrNotFound) {
			all = append(all, Checked{Kind: "system", Name: declared.Name})
			continue
		} else if err != nil {
			return nil, err
		}
		class := Checked{Kind: "class", Name: declared.Name, Address: system.Class}
		if built.Rooms && i == 0 {
			class.builtin = "Rooms"
		}
		all = append(all, Checked{Kind: "system", Name: declared.Name, Address: system.Address, builtin: "Base"}, class)
	}
	for _, declared := range built.Models {
		model, err := w.Model(ctx, declared.Name)
		if err != nil && !errors.Is(err, client.ErrNotFound) {
			return nil, err
		}
		all = append(all, Checked{Kind: "model", Name: declared.Name, Address: model.Class})
	}

	recorded, err := Deployments(p.dir)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(recorded, func(d Deployment) bool { return d.ChainID == opts.ChainID && d.Address == w.Address })
	if at < 0 && len(built.Contracts) > 0 {
		return nil, fmt.Errorf("%s lacks the world at %s, and with it the arguments of its contracts: run tatami migrate", deploymentsFile, w.Address)
	}
	for _, declared := range built.Contracts {
		c := recorded[at].Contracts[declared.Name]
		all = append(all, Checked{
			Kind: "contract", Name: declared.Name, Address: c.Address,
			Source: &verifier.Submission{Arguments: c.Args, Transaction: c.Transaction},
		})
	}
	return all, nil
}
