// Package config reads tatami.toml. Whatever it accepts can be registered in a world and generated in every
// language, and each name in it is safe to write into source code. It keeps no state.
package config

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/internal/world/rooms"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

const (
	// Format is the newest version of the file that this package reads. A file that names none is of version 1.
	Format = 1
	// MaxSize bounds the file, in bytes.
	MaxSize = 128 << 10
)

// Config is a project's declarations, each kind in the file's order.
type Config struct {
	Name  string
	Rooms bool
	// Owners are the world's, beside the account that creates it.
	Owners []common.Address
	// RPCURL may name environment variables: see [input.Expand].
	RPCURL  string
	Enums   []abitype.Type
	Structs []abitype.Type
	Models  []schema.Model
	Events  []Event
	Systems []System
	// Contracts are in the order of their deployment: each after those that its arguments name.
	Contracts []Contract
	Networks  []Network

	file    string
	sources []sourceFile
}

// System is one [systems.NAME] table.
type System struct {
	Name string
	// Source is a path in the project, with forward slashes.
	Source string
	// Contract is empty for a Go system.
	Contract string
	Writes   []string
	// Init holds the arguments of the system's one-time call. It is nil if there is none.
	Init *Args
	// Place is FILE:LINE:COLUMN of the table.
	Place string
}

// IsGo reports whether the system is written in Go.
func (s System) IsGo() bool { return s.Contract == "" }

// Parse reads UTF-8 text. File is the name that errors give it.
func Parse(file string, data []byte) (*Config, error) {
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", file, len(data), MaxSize)
	}
	f := &faults{file: file}
	root := parseTree(data, f)
	if root == nil || !f.readFormat(root.child("format")) {
		return nil, f.err()
	}
	f.only(root, "at the top", "format", "world", "chain", "enums", "structs", "models", "events", "systems", "contracts", "networks")

	c, t := new(Config), f.types()
	c.readWorld(f, root)
	if chain := root.child("chain"); f.is(chain, unstable.Table, "[chain]") {
		f.only(chain, "in [chain]", "rpc_url")
		if url := chain.child("rpc_url"); f.is(url, unstable.String, `rpc_url = "http://127.0.0.1:8546"`) {
			// A URL that does not parse stops only the commands that connect to it.
			c.RPCURL = input.Trim(url.text)
			if endpoint, err := input.ParseEndpoint(url.text); err == nil && !strings.Contains(url.text, "${") {
				c.RPCURL = endpoint.Full()
			}
		}
	}
	if c.Rooms {
		for _, model := range rooms.Models() {
			t.names.take(root, "the rooms' own model "+model.Name, model.Name)
		}
	}
	c.Enums = t.readEnums(root.child("enums"))
	c.Structs = t.readStructs(root.child("structs"))
	c.Models = t.readModels(root.child("models"))
	c.Events = t.readEvents(root.child("events"))
	names := f.scope()
	for _, it := range f.entries(root.child("systems"), "[systems.actions]") {
		c.readSystem(names, it)
	}
	for _, it := range f.entries(root.child("contracts"), "[contracts.gold]") {
		c.readContract(names, it)
	}
	for _, it := range f.entries(root.child("networks"), "[networks.sepolia]") {
		c.readNetwork(f, it)
	}
	c.checkReferences(f)
	c.orderContracts(f)
	c.file, c.sources = file, f.sources
	if err := f.err(); err != nil {
		return nil, err
	}
	return c, nil
}

func (f *faults) readFormat(it *item) bool {
	if f.is(it, unstable.Integer, "format = 1") && it.text != strconv.Itoa(Format) {
		f.add(it, "format %s is not one that this Tatami reads, which is %d: install a newer Tatami", it.text, Format)
	}
	return len(f.list) == 0
}

func (c *Config) readWorld(f *faults, root *item) {
	const example = `name = "my_game"`
	world := root.child("world")
	if world == nil {
		f.add(root, "there is no [world] table: add one, with %s", example)
	}
	if !f.is(world, unstable.Table, "[world]") {
		return
	}
	f.only(world, "in [world]", "name", "rooms", "owners")
	c.Rooms, c.Owners = f.flag(world.child("rooms")), f.readOwners(world.child("owners"))
	if name := world.child("name"); name == nil {
		f.add(world, "the world has no name: add %s", example)
	} else if f.is(name, unstable.String, example) {
		c.Name = name.text
		if err := schema.CheckName(c.Name); err != nil {
			f.add(name, "%v", err)
		}
	}
}

var identifier = regexp.MustCompile(`^[A-Za-z_$][A-Za-z0-9_$]*$`)

func (c *Config) readSystem(f scope, it *item) {
	if f.declare(it, "system", it.key) && (strings.EqualFold(Pascal(it.key), "world") || strings.EqualFold(Pascal(it.key), rooms.Name)) {
		f.add(it, "%q is a reserved word, the name of a built-in contract: rename the system, say to game_%s", it.key, it.key)
	}
	if !f.is(it, unstable.Table, "[systems."+it.key+"]") {
		return
	}
	f.only(it, "in system "+it.key, "source", "contract", "writes", "init")
	system := System{Name: it.key, Init: f.readArgs(it.child("init")), Place: it.place(f.file)}
	system.Source, system.Contract = f.readSource(it, "system")

	var models []string
	for _, model := range c.Models {
		models = append(models, model.Name)
	}
	for _, grant := range f.texts(it.child("writes"), `writes = ["Position"]`) {
		switch name := grant.text; {
		case !slices.Contains(models, name):
			f.add(grant, "system %s writes unknown model %q: %s", it.key, name, suggest(name, models, "declare it under [models], or remove it here"))
		case slices.Contains(system.Writes, name):
			f.add(grant, "%s is a duplicate in writes: remove one", name)
		default:
			system.Writes = append(system.Writes, name)
		}
	}
	c.Systems = append(c.Systems, system)
}

// readSource returns the file of a system or a contract, and unless that is Go, the name of the contract in it.
func (f *faults) readSource(it *item, what string) (file, name string) {
	const example, contractExample = `source = "src/Actions.sol"`, `contract = "Actions"`
	source, contract := it.child("source"), it.child("contract")
	if source == nil {
		f.add(it, "%s %s has no source: add %s", what, it.key, example)
	}
	if !f.is(source, unstable.String, example) {
		return "", ""
	}
	file = path.Clean(strings.ReplaceAll(source.text, `\`, "/"))
	f.sources = append(f.sources, sourceFile{source, what + " " + it.key, file})
	switch ext := path.Ext(file); {
	case !fs.ValidPath(file) || strings.ContainsFunc(file, func(r rune) bool { return r == ':' || r == '"' || !strconv.IsGraphic(r) }):
		f.add(source, "source %q is not a path inside the project: write it as in %s", source.text, example)
	case ext == ".go":
		if contract != nil {
			f.add(contract, "a Go system has no contract: remove this key")
		}
	case ext != ".sol":
		f.add(source, "source %q is neither Solidity nor Go: name a .sol or a .go file", source.text)
	case f.is(contract, unstable.String, contractExample):
		if name = contract.text; !identifier.MatchString(name) {
			f.add(contract, "%q is not a contract's name: write it as in %s", name, contractExample)
		}
	default:
		if name = strings.TrimSuffix(path.Base(file), ext); !identifier.MatchString(name) && contract == nil {
			f.add(source, "%s is not named after its contract: add a line such as %s", file, contractExample)
		}
	}
	return file, name
}
