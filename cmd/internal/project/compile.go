package project

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/cmd/internal/project/internal/foundry"
	"github.com/tatami/tatami/cmd/internal/project/internal/imports"
	"github.com/tatami/tatami/cmd/internal/project/internal/tools"
	"github.com/tatami/tatami/cmd/internal/solc"
)

const (
	foundryFile     = foundry.File
	remappingsFile  = foundry.RemappingsFile
	tatamiRemapping = "tatami/=" + generatedDir + "/tatami/"
	// lastBuildFile spares the next build the compiler, and gives a node the sources for its stack traces.
	lastBuildFile = scratchDir + "/build-info/game.json"
)

// compile compiles the Solidity that tatami.toml names. In a Foundry project forge does that, so that what is
// deployed is what it has tested.
func (p *Project) compile(ctx context.Context, opts BuildOptions) (*solc.Build, error) {
	files := p.solidityFiles()
	if len(files) == 0 {
		return new(solc.Build), nil
	}
	if exists(p.path(foundryFile)) {
		if forge, err := p.forge(ctx, opts); err == nil {
			return p.reuseOr(lastBuildFile, []any{forge.Fingerprint(), files}, p.hasSourcesOf, func() (*solc.Build, error) { return forge.Build(ctx, files) })
		} else if !errors.Is(err, tools.ErrNoForge) {
			return nil, err
		}
	}

	compiler, err := tools.FindSolc(ctx, p.dir, opts.Solc)
	if err != nil {
		return nil, err
	}
	settings, err := foundry.Settings(p.dir, readText, compiler.Version, tatamiRemapping)
	if err != nil {
		return nil, err
	}
	return p.reuseOr(lastBuildFile, []any{compiler, settings.Input(nil, files)}, p.hasSourcesOf, func() (*solc.Build, error) {
		sources, err := imports.Resolver{Dir: p.dir, Remappings: settings.Remappings, Read: readText}.Gather(files)
		if err != nil {
			return nil, err
		}
		return compiler.Compiler().Compile(ctx, settings.Input(sources, files))
	})
}

func (p *Project) forge(ctx context.Context, opts BuildOptions) (*foundry.Forge, error) {
	return foundry.NewForge(ctx, foundry.Options{Dir: p.dir, Scratch: scratchDir, Solc: opts.Solc, Remapping: tatamiRemapping, Write: writeFile})
}

// hasSourcesOf reports whether the project's files are still those that a build read.
func (p *Project) hasSourcesOf(build *solc.Build) bool {
	return imports.Resolver{Dir: p.dir, Read: readText}.Unchanged(build.Input.Sources)
}

// reuseOr returns the build in a file if it had the same settings and is current, and otherwise keeps a new one there.
func (p *Project) reuseOr(file string, settings any, isCurrent func(*solc.Build) bool, compile func() (*solc.Build, error)) (*solc.Build, error) {
	described, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	id := crypto.Keccak256Hash(described).Hex()
	// A file that is missing or unreadable is only a reason to compile.
	text, _ := os.ReadFile(p.path(file))
	if last, err := solc.ParseBuildInfo(text); err == nil && last.ID == id && isCurrent(last) {
		return last, nil
	}

	build, err := compile()
	if err != nil {
		return nil, err
	}
	build.ID = id
	if text, err = json.Marshal(build); err != nil {
		return nil, err
	}
	return build, writeFile(p.path(file), text, 0o644)
}
