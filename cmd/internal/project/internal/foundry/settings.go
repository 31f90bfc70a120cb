package foundry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tatami/tatami/cmd/internal/solc"
)

// RemappingsFile is where a project may list remappings, beside those of [File].
const RemappingsFile = "remappings.txt"

const installForge = "install forge (npm install --save-dev @foundry-rs/forge), which then compiles the project"

// profile holds the settings that can be honoured without forge.
type profile struct {
	Solc         string   `toml:"solc"`
	SolcVersion  string   `toml:"solc_version"`
	EVMVersion   string   `toml:"evm_version"`
	Optimizer    *bool    `toml:"optimizer"`
	Runs         *int     `toml:"optimizer_runs"`
	ViaIR        bool     `toml:"via_ir"`
	BytecodeHash string   `toml:"bytecode_hash"`
	CBOR         bool     `toml:"cbor_metadata"`
	Libs         []string `toml:"libs"`
	Detect       bool     `toml:"auto_detect_remappings"`
	Remappings   []string `toml:"remappings"`
}

var (
	honoured = strings.Fields("solc solc_version evm_version optimizer optimizer_runs via_ir bytecode_hash cbor_metadata libs auto_detect_remappings remappings")
	// forgeOnly are the other settings that change the code.
	forgeOnly = strings.Fields("extends optimizer_details revert_strings use_literal_content libraries include_paths extra_args " +
		"additional_compiler_profiles compilation_restrictions")
)

// Settings returns how to compile the project in dir without forge, with the given release of solc. It refuses a
// setting that only forge can honour. A project with no foundry.toml gets [solc.Portable]. Remapping is added to the
// project's own.
func Settings(dir string, read func(path string) ([]byte, error), version, remapping string) (solc.Settings, error) {
	p, settings := profile{BytecodeHash: "ipfs", CBOR: true, Libs: []string{"lib"}, Detect: true}, solc.Portable
	if text, err := read(filepath.Join(dir, File)); err == nil {
		if err := p.read(text); err != nil {
			return settings, fmt.Errorf("%s: %w", File, err)
		}
		if wanted := cmp.Or(p.Solc, p.SolcVersion, version); wanted != version {
			return settings, fmt.Errorf("%s: solc is %q, and the compiler at hand is %s: name that release with --solc, or %s", File, wanted, version, installForge)
		}
		settings = solc.Settings{EVMVersion: strings.ToLower(p.EVMVersion), Runs: 200, ViaIR: p.ViaIR, AppendCBOR: p.CBOR, BytecodeHash: p.BytecodeHash}
		if p.Runs != nil && *p.Runs > 0 { // as in forge, runs alone turn the optimizer on
			settings.Optimize, settings.Runs = true, *p.Runs
		}
		if p.Optimizer != nil {
			settings.Optimize = *p.Optimizer
		}
		if !p.CBOR {
			settings.BytecodeHash = "none"
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return settings, err
	}

	listed, err := read(filepath.Join(dir, RemappingsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return settings, err
	}
	if p.Detect {
		settings.Remappings = libraries(dir, p.Libs)
	}
	for _, r := range slices.Concat([]string{remapping}, p.Remappings, strings.Fields(string(listed))) {
		prefix, target, _ := strings.Cut(r, "=")
		settings.Remappings = append(settings.Remappings, asFolder(prefix)+"="+asFolder(target))
	}
	return settings, nil
}

// read takes the default profile, and over it the one that $FOUNDRY_PROFILE names.
func (p *profile) read(text []byte) error {
	var file struct{ Profile map[string]map[string]any }
	if err := toml.Unmarshal(text, &file); err != nil {
		return err
	}
	chosen := cmp.Or(os.Getenv("FOUNDRY_PROFILE"), "default")
	if file.Profile[chosen] == nil && chosen != "default" {
		return fmt.Errorf("there is no profile %q, which $FOUNDRY_PROFILE names", chosen)
	}
	merged := map[string]any{}
	for _, name := range []string{"default", chosen} {
		for key, value := range file.Profile[name] {
			merged[strings.ReplaceAll(key, "-", "_")] = value
		}
	}
	for _, key := range slices.Concat(honoured, forgeOnly) {
		if variable := "FOUNDRY_" + strings.ToUpper(key); os.Getenv(variable) != "" {
			return fmt.Errorf("$%s overrides it, and only forge can honour that: unset it, or %s", variable, installForge)
		}
		if _, set := merged[key]; set && slices.Contains(forgeOnly, key) {
			return fmt.Errorf("only forge can honour %s: remove it, or %s", key, installForge)
		}
	}
	maps.DeleteFunc(merged, func(key string, _ any) bool { return !slices.Contains(honoured, key) })
	text, err := toml.Marshal(merged)
	if err != nil {
		return err
	}
	return toml.Unmarshal(text, p)
}

// libraries returns a remapping for each library in the folders libs. Imports find node_modules without one.
func libraries(dir string, libs []string) (remappings []string) {
	for _, lib := range libs {
		if path.Base(lib) == "node_modules" {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(dir, lib)) // most projects have none
		for _, entry := range entries {
			target := path.Join(lib, entry.Name()) + "/"
			if _, err := os.Stat(filepath.Join(dir, target, "src")); err == nil {
				target += "src/"
			}
			remappings = append(remappings, entry.Name()+"/="+target)
		}
	}
	return remappings
}

// asFolder ends a side of a remapping with a slash, as forge does, unless it names a file.
func asFolder(side string) string {
	if side == "" || strings.HasSuffix(side, "/") || strings.HasSuffix(side, ".sol") {
		return side
	}
	return side + "/"
}
