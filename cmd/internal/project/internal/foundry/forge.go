// Package foundry compiles and tests a Foundry project through forge. Where forge is missing, it reads those of
// Foundry's settings that solc alone can honour. It keeps no state.
package foundry

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tatami/tatami/cmd/internal/project/internal/tools"
	"github.com/tatami/tatami/cmd/internal/solc"
)

// File is the name of Foundry's settings.
const File = "foundry.toml"

// Options says where and how forge runs.
type Options struct {
	// Dir is the project's folder, and Scratch the name of one in it for files that are not the user's.
	Dir, Scratch string
	// Solc is the compiler that the user named, or "".
	Solc string
	// Remapping is added unless the project has one for the same prefix.
	Remapping string
	// Write writes a file, and makes its folder.
	Write func(path string, content []byte, mode fs.FileMode) error
}

// Forge runs forge in a project, with the same compiler for every command.
type Forge struct {
	Options
	program  string
	env      []string
	settings map[string]any
	// compiler is zero if forge finds its own.
	compiler tools.Solc
}

// NewForge finds forge and asks it for the project's settings. If there is none, the error is [tools.ErrNoForge].
func NewForge(ctx context.Context, opts Options) (f *Forge, err error) {
	f = &Forge{Options: opts}
	if f.program, err = tools.FindForge(opts.Dir); err != nil {
		return nil, err
	}
	printed, err := output(ctx, f.Command(ctx, "config", "--json"))
	if err != nil {
		return nil, err
	}
	var settings struct {
		Solc       string
		Remappings []string
	}
	if err := errors.Join(json.Unmarshal(printed, &settings), json.Unmarshal(printed, &f.settings)); err != nil {
		return nil, fmt.Errorf("reading what forge config printed: %w", err)
	}
	// Nodes and explorers come from variables that differ from one command to the next, and change no code.
	maps.DeleteFunc(f.settings, func(key string, _ any) bool {
		return strings.Contains(key, "rpc") || strings.Contains(key, "etherscan")
	})
	prefix, _, _ := strings.Cut(opts.Remapping, "=")
	if !slices.ContainsFunc(settings.Remappings, func(r string) bool { return strings.HasPrefix(r, prefix+"=") }) {
		f.env = append(f.env, "FOUNDRY_REMAPPINGS="+strings.TrimSpace(os.Getenv("FOUNDRY_REMAPPINGS")+"\n"+opts.Remapping))
	}
	return f, f.chooseCompiler(ctx, settings.Solc)
}

var release = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// chooseCompiler gives forge the project's own solc, unless the setting solc, a release or a path, rules that out.
// Forge then finds the one that is asked for.
func (f *Forge) chooseCompiler(ctx context.Context, setting string) error {
	wanted := release.FindString(setting)
	if setting != "" && wanted == "" && f.Solc == "" {
		return nil
	}
	found, err := tools.FindSolc(ctx, f.Dir, f.Solc)
	switch other := wanted != "" && wanted != found.Version; {
	case errors.Is(err, tools.ErrNoSolc), err == nil && other && f.Solc == "":
		return nil
	case err != nil:
		return err
	case other:
		return fmt.Errorf("forge's settings ask for solc %s, and --solc names %s: change one of the two", wanted, found.Version)
	}

	f.compiler = found
	program := found.Path
	if found.IsNPM {
		files, main := found.Adapter()
		for name, text := range files {
			if err := f.Write(filepath.Join(f.Dir, f.Scratch, name), []byte(text), 0o755); err != nil {
				return err
			}
		}
		program = filepath.Join(f.Dir, f.Scratch, main)
	}
	f.env = append(f.env, "FOUNDRY_SOLC="+program, "FOUNDRY_OFFLINE=true")
	return nil
}

// Fingerprint returns a value whose JSON changes when forge would compile the same sources differently.
func (f *Forge) Fingerprint() any {
	program, _ := os.Stat(f.program) // it has just run
	return []any{f.program, program.ModTime(), f.settings, f.compiler}
}

// Command returns forge with some arguments, ready to run.
func (f *Forge) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, f.program, args...)
	cmd.Dir = f.Dir
	cmd.Env = append(cmd.Environ(), f.env...)
	return cmd
}

// Build compiles some of the project's files. It leaves forge's own output and cache alone.
//
// Forge picks a compiler and a profile for each tree of imports, and a test world imports all of a game's
// contracts. So the files are compiled as one tree here too.
func (f *Forge) Build(ctx context.Context, files []string) (*solc.Build, error) {
	root, text := path.Join(f.Scratch, "All.sol"), "// SPDX-License-Identifier: MIT\npragma solidity ^0.8.24;\n"
	for i, file := range files {
		text += fmt.Sprintf("import %s as file%d;\n", solc.Quote("../"+file), i)
	}
	if err := f.Write(filepath.Join(f.Dir, root), []byte(text), 0o644); err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "tatami-forge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)

	infos := filepath.Join(temp, "build-info")
	cmd := f.Command(ctx, "build", root, "--ast", "--build-info", "--build-info-path", infos,
		"--out", filepath.Join(temp, "out"), "--cache-path", filepath.Join(temp, "cache"), "--extra-output", "storageLayout")
	cmd.Env = append(cmd.Env, "FOUNDRY_LINT_LINT_ON_BUILD=false")
	if _, err := output(ctx, cmd); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(infos) // absent if forge compiled nothing
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(infos, entry.Name()))
		if err != nil {
			return nil, err
		}
		build, err := solc.ParseBuildInfo(data)
		if err != nil {
			return nil, fmt.Errorf("reading what forge built: %w", err)
		}
		if _, ok := build.Input.Sources[root]; ok {
			return build, nil
		}
	}
	return nil, fmt.Errorf("forge did not compile %s, which imports the game's contracts: check skip in %s", root, File)
}

// output runs forge. If that fails, the error holds what it said.
func output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr, cmd.Env = &stderr, append(cmd.Env, "NO_COLOR=1")
	stdout, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil && stderr.Len() > 0:
		return nil, fmt.Errorf("forge %s: %s", cmd.Args[1], bytes.TrimPrefix(bytes.TrimSpace(stderr.Bytes()), []byte("Error: ")))
	case err != nil:
		return nil, fmt.Errorf("forge %s: %w", cmd.Args[1], err)
	}
	return stdout, nil
}
