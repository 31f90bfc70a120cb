package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"golang.org/x/sync/errgroup"

	"github.com/tatami/tatami/cmd/internal/project/internal/imports"
	"github.com/tatami/tatami/cmd/internal/project/internal/tools"
	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/solidity"
)

var builtinArtifacts = map[string]*executor.Artifact{
	"World": solidity.World, "Base": solidity.Base, "Executor": solidity.Executor, "Spawner": solidity.Spawner, "Rooms": solidity.Rooms,
}

func builtinFile(name string) string { return "tatami/" + name + ".sol" }

// worldContracts finds a world and the classes that it runs on.
func worldContracts(ctx context.Context, opts CheckOptions) ([]Checked, error) {
	w := opts.World
	class, err := w.Class(ctx)
	if err != nil {
		return nil, err
	}
	all := []Checked{
		{Kind: "world", Name: "world", Address: w.Address, builtin: "Base"},
		{Kind: "class", Name: "World", Address: class, builtin: "World"},
	}
	for _, name := range []string{"Base", "Executor"} {
		values, err := w.Call(ctx, strings.ToLower(name))
		if err != nil {
			return nil, err
		}
		all = append(all, Checked{Kind: "class", Name: name, Address: values[0].(common.Address), builtin: name})
	}
	// A node's genesis world needed no Spawner.
	spawner := client.ClassAddress(solidity.Spawner.Code())
	code, err := opts.Chain.CodeAt(ctx, spawner, nil)
	if len(code) > 0 {
		all = append(all, Checked{Kind: "class", Name: "Spawner", Address: spawner, builtin: "Spawner"})
	}
	return all, err
}

// buildBuiltins compiles, by name, those of the world's own contracts that are among names. Each is compiled alone,
// as a verifier will. That takes one release of solc. Without it, a build holds the code that this program was
// released with, and the note says so.
func (p *Project) buildBuiltins(ctx context.Context, opts BuildOptions, names []string) (builds map[string]*solc.Build, note string, err error) {
	builds = map[string]*solc.Build{}
	for name, artifact := range builtinArtifacts {
		if !slices.Contains(names, name) {
			continue
		}
		file, sources := builtinFile(name), imports.Builtin(name+".sol")
		released := solc.Contract{Code: artifact.Code(), Version: solc.BuiltinVersion, Files: slices.Sorted(maps.Keys(sources))}
		builds[name] = &solc.Build{Input: solc.Builtin.Input(sources, []string{file}), Contracts: map[string]map[string]solc.Contract{file: {name: released}}}
	}
	if len(builds) == 0 {
		return builds, "", nil
	}

	release, _, _ := strings.Cut(solc.BuiltinVersion, "+")
	compiler, err := tools.FindSolc(ctx, p.dir, opts.Solc)
	if errors.Is(err, tools.ErrNoSolc) || err == nil && compiler.Version != release {
		return builds, fmt.Sprintf("compared with Tatami's own build, since only solc %s can rebuild it", release), nil
	} else if err != nil {
		return nil, "", err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for name, build := range builds {
		group.Go(func() error {
			// The input holds the sources, so a kept build of the same input is current.
			rebuilt, err := p.reuseOr(scratchDir+"/rebuilt/"+name+".json", build.Input, func(*solc.Build) bool { return true },
				func() (*solc.Build, error) { return compiler.Compiler().Compile(ctx, build.Input) })
			if err == nil {
				*build = *rebuilt
			}
			return err
		})
	}
	return builds, "", group.Wait()
}
