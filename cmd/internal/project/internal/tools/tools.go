// Package tools finds the programs that a project needs, and says how to get those that are missing. It keeps no state.
package tools

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/tatami/tatami/cmd/internal/project/internal/imports"
	"github.com/tatami/tatami/cmd/internal/solc"
)

// Exe ends the name of a program.
var Exe = map[string]string{"windows": ".exe"}[runtime.GOOS]

// ErrNoSolc is the error of [FindSolc] when it was given no path, and finds no compiler.
var ErrNoSolc = errors.New("the systems need a Solidity compiler, and there is none in node_modules or on PATH: " +
	"run npm install in the project (npm install --save-dev solc, if package.json lacks it), or name one with --solc PATH")

// Solc is a Solidity compiler: a program, or the folder of the npm package.
type Solc struct {
	Path  string
	IsNPM bool
	// Version is the release, as in 0.8.30.
	Version string
}

// FindSolc returns the compiler at given, or if that is empty the one of the project in dir, or else of PATH.
func FindSolc(ctx context.Context, dir, given string) (Solc, error) {
	if given != "" {
		found, err := solcAt(given)
		if err != nil {
			return Solc{}, fmt.Errorf("--solc takes a solc program, or the folder of npm's solc: %w", err)
		}
		return found.withVersion(ctx)
	}
	for _, candidate := range []string{imports.InNodeModules(dir, "solc"), "solc", "solcjs"} {
		if found, err := solcAt(candidate); err == nil {
			return found.withVersion(ctx)
		}
	}
	return Solc{}, ErrNoSolc
}

func solcAt(path string) (Solc, error) {
	isPackage := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "soljson.js"))
		return dir != "" && err == nil
	}
	var err error
	if !isPackage(path) {
		if path, err = exec.LookPath(path); err != nil {
			return Solc{}, err
		}
		// npm's command is a link into its package.
		if target, err := filepath.EvalSymlinks(path); err == nil && isPackage(filepath.Dir(target)) {
			path = filepath.Dir(target)
		}
	}
	path, err = filepath.Abs(path)
	return Solc{Path: path, IsNPM: isPackage(path)}, err
}

// Compiler returns the command line that compiles.
func (s Solc) Compiler() solc.Compiler {
	if s.IsNPM {
		return solc.NPM(s.Path)
	}
	return solc.Native(s.Path)
}

var release = regexp.MustCompile(`\d+\.\d+\.\d+`)

// withVersion does not load npm's compiler, which takes seconds.
func (s Solc) withVersion(ctx context.Context) (Solc, error) {
	if !s.IsNPM {
		out, err := exec.CommandContext(ctx, s.Path, "--version").Output()
		if err != nil {
			return s, fmt.Errorf("running %s --version: %w", s.Path, err)
		}
		s.Version = release.FindString(string(out))
		return s, nil
	}
	if _, err := exec.LookPath("node"); err != nil {
		return s, fmt.Errorf("the compiler in %s needs Node.js: install that, or name a native solc with --solc PATH", s.Path)
	}
	var pkg struct{ Version string }
	text, err := os.ReadFile(filepath.Join(s.Path, "package.json"))
	if err == nil {
		err = json.Unmarshal(text, &pkg)
	}
	s.Version = release.FindString(pkg.Version)
	return s, err
}

//go:embed solc.cjs
var adapter string

// Adapter returns, by name, the files of a program that makes npm's compiler look like a native one to forge, and
// the name of the one to run. They belong in one folder.
func (s Solc) Adapter() (files map[string]string, program string) {
	quoted, _ := json.Marshal(s.Path) // a string always encodes
	files = map[string]string{"solc.cjs": strings.NewReplacer(`"PACKAGE"`, string(quoted), "V8_FLAGS", solc.V8Flags).Replace(adapter)}
	if runtime.GOOS == "windows" {
		files["solc.cmd"] = `@node "%~dp0solc.cjs" %*`
		return files, "solc.cmd"
	}
	return files, "solc.cjs"
}

// ErrNoForge is the error of [FindForge] when it finds none.
var ErrNoForge = errors.New("tests in Solidity need forge, and there is none in node_modules or on PATH: " +
	"run npm install in the project (npm install --save-dev @foundry-rs/forge, if package.json lacks it), or install Foundry")

// FindForge returns the forge of the project in dir, or else of PATH.
func FindForge(dir string) (string, error) {
	// The package's own command exits with 0 when tests fail, so this is the program that it would run.
	platform := strings.Replace(runtime.GOOS, "windows", "win32", 1) + "-" + runtime.GOARCH
	if path := imports.InNodeModules(dir, "@foundry-rs/forge-"+platform+"/bin/forge"+Exe); path != "" {
		if _, err := exec.LookPath(path); err != nil {
			return path, os.Chmod(path, 0o755) // npm leaves that to an install script, which may not have run
		}
		return path, nil
	}
	path, err := exec.LookPath("forge")
	if err != nil {
		return "", ErrNoForge
	}
	return path, nil
}

// FindGo returns the go command.
func FindGo() (string, error) {
	path, err := exec.LookPath("go")
	if err != nil {
		return "", errors.New("systems in Go need the go command, and there is none on PATH: install it from https://go.dev/dl")
	}
	return path, nil
}
