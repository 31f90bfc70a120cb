package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/tatami/tatami/cmd/internal/project/internal/tools"
)

// TestOptions says how to run a project's tests.
type TestOptions struct {
	BuildOptions
	// Args are added to the command line of forge test or go test.
	Args           []string
	Stdout, Stderr io.Writer
}

// Test generates the project's code, then runs forge test if it has a foundry.toml, and go test if it has a go.mod.
func (p *Project) Test(ctx context.Context, opts TestOptions) error {
	useForge, useGo := exists(p.path(foundryFile)), exists(p.path("go.mod"))
	switch {
	case !useForge && !useGo:
		return fmt.Errorf("there are no tests to run: %s has neither a %s nor a go.mod", p.dir, foundryFile)
	case useForge && useGo && len(opts.Args) > 0:
		return errors.New("this project has tests for both forge and go, which take different arguments: run one of them yourself")
	}
	err := p.generate()
	// The set-up, and the calls from Go to Solidity, are generated from what the compiler gives.
	if err == nil && (p.hasSetup() || p.mixesLanguages() || exists(p.path(goCallsFile))) {
		_, err = p.Build(ctx, opts.BuildOptions)
	}
	if err != nil {
		return err
	}
	if useForge {
		forge, err := p.forge(ctx, opts.BuildOptions)
		if err != nil {
			return err
		}
		if err := p.runTests("forge test", forge.Command(ctx, "test"), opts); err != nil {
			return err
		}
	}
	if !useGo {
		return nil
	}
	goTool, err := tools.FindGo()
	if err != nil {
		return err
	}
	// Before its first look at the game, vet would analyse each of the 800 packages that a devnet imports.
	return p.runTests("go test", exec.CommandContext(ctx, goTool, "test", "-vet=off", "./..."), opts)
}

func (p *Project) runTests(name string, cmd *exec.Cmd, opts TestOptions) error {
	cmd.Args, cmd.Dir, cmd.Stdout, cmd.Stderr = append(cmd.Args, opts.Args...), p.dir, opts.Stdout, opts.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed: %w", name, err)
	}
	return nil
}
