// Package project takes a game from a folder to a chain: it starts one from a template, generates code from its
// tatami.toml, compiles and tests it, and migrates a world to match it.
//
// A project's own files are only read. This package writes generated/, deployments.json and the scratch folder
// .tatami, each file whole or not at all. A [Project] never changes: open it again to see an edit. One goroutine
// at a time may build or migrate in a folder.
package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/internal/jsonfile"
)

// The paths in a project.
const (
	configFile      = "tatami.toml"
	deploymentsFile = "deployments.json"
	generatedDir    = "generated"
	manifestFile    = generatedDir + "/manifest.json"
	scratchDir      = ".tatami"
)

// ErrNoProject is in the error of [Find] where there is no project.
var ErrNoProject = errors.New("there is no " + configFile)

// Project is a folder with a valid tatami.toml.
type Project struct {
	dir    string
	config *config.Config
}

// Find returns the absolute path of the nearest folder, at or above dir, that has a tatami.toml.
func Find(dir string) (string, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(start); err != nil {
		return "", err
	}
	for dir = start; !exists(filepath.Join(dir, configFile)); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%w in %s or above it: start a project with tatami init DIR", ErrNoProject, start)
		}
	}
	return dir, nil
}

// Open reads the project that [Find] finds. The error for a faulty tatami.toml has a line for each mistake.
func Open(dir string) (*Project, error) {
	dir, err := Find(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{dir: dir}
	text, err := readText(p.path(configFile))
	if err != nil {
		return nil, err
	}
	if p.config, err = config.Parse(configFile, text); err != nil {
		return nil, err
	}
	return p, nil
}

// Dir returns the project's folder.
func (p *Project) Dir() string { return p.dir }

// RPCURL returns the node that the project names, or "". It may name environment variables.
func (p *Project) RPCURL() string { return p.config.RPCURL }

// Network is one of a project's named chains.
type Network = config.Network

// Networks returns those that the project declares.
func (p *Project) Networks() []Network { return p.config.Networks }

// Network returns the network of that name.
func (p *Project) Network(name string) (Network, error) { return p.config.Network(name) }

// HasGo reports whether any of the project's systems is written in Go.
func (p *Project) HasGo() bool { return slices.ContainsFunc(p.config.Systems, config.System.IsGo) }

func (p *Project) soliditySystems() []config.System {
	return slices.DeleteFunc(slices.Clone(p.config.Systems), config.System.IsGo)
}

func (p *Project) path(name string) string { return filepath.Join(p.dir, filepath.FromSlash(name)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readText returns a file as UTF-8 with no byte-order mark.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(jsonfile.Text(data))
}

// writeFile replaces a file in one step. It leaves alone one that is as it should be, which spares editors and
// compilers that watch it.
func writeFile(path string, content []byte, mode fs.FileMode) error {
	if current, err := os.ReadFile(path); err == nil && bytes.Equal(current, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	defer os.Remove(temp)
	if err := os.WriteFile(temp, content, mode); err != nil {
		return err
	}
	return os.Rename(temp, path)
}
