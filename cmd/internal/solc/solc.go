// Package solc compiles Solidity with either build of the compiler, the native program or the npm package, and
// reads what it answers. A [Compiler] may be used by many goroutines.
package solc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
)

// Compiler is the command line of a program that reads standard JSON and writes standard JSON.
type Compiler []string

// Native returns the compiler that is the program at path.
func Native(path string) Compiler { return Compiler{path, "--standard-json"} }

// V8Flags suit npm's compiler, which is WebAssembly. By default V8 spends as long optimising it as a small project
// takes to compile. With these it optimises only the functions that run longest.
const V8Flags = "--wasm-tiering-budget=1000000000"

// NPM returns the compiler that is the npm package in dir, an absolute path. It needs node. The package's own
// command is of no use here: it exits before its output has drained.
func NPM(dir string) Compiler {
	// A node that lacks a flag refuses it on its command line, and only warns of it here.
	const script = `v8.setFlagsFromString("` + V8Flags + `");
		process.stdout.write(require(process.argv[1]).compile(fs.readFileSync(0, "utf8")))`
	return Compiler{"node", "-e", script, dir}
}

// Settings are those of solc's settings that Tatami can choose itself.
type Settings struct {
	// EVMVersion is empty for the compiler's default.
	EVMVersion string
	Optimize   bool
	Runs       int
	ViaIR      bool
	// AppendCBOR ends the code with the compiler's version, and with the hash that BytecodeHash names.
	AppendCBOR   bool
	BytecodeHash string
	// Remappings redirect imports, each as [CONTEXT:]PREFIX=TARGET.
	Remappings []string
}

var (
	// Portable gives code that runs on every chain from Shanghai on, and changes only when its meaning does.
	Portable = Settings{EVMVersion: "shanghai", Optimize: true, Runs: 200, BytecodeHash: "none"}
	// Builtin is how the world's own contracts are compiled, by the release [BuiltinVersion].
	Builtin = Settings{EVMVersion: "shanghai", Optimize: true, Runs: 1000, ViaIR: true, BytecodeHash: "none"}
)

// BuiltinVersion is the release of solc that compiles the world's own contracts.
const BuiltinVersion = "0.8.30+commit.73712a01"

// Input is solc's standard JSON input.
type Input struct {
	Language string `json:"language"`
	// Sources holds every file that is needed, by the name under which it is imported.
	Sources  map[string]Source `json:"sources"`
	Settings map[string]any    `json:"settings"`
}

// Source is a file's text.
type Source struct {
	Content string `json:"content"`
}

// Input returns the input that compiles the contracts of the target files, which are among the sources.
func (s Settings) Input(sources map[string]string, targets []string) Input {
	type object = map[string]any
	selection := object{"*": object{"": []string{"ast"}}}
	for _, name := range targets {
		selection[name] = object{"*": []string{
			"abi", "metadata", "storageLayout", "evm.bytecode.object", "evm.bytecode.sourceMap",
			"evm.deployedBytecode.object", "evm.deployedBytecode.sourceMap", "evm.deployedBytecode.immutableReferences",
		}}
	}
	in := Input{"Solidity", map[string]Source{}, object{
		"viaIR":           s.ViaIR,
		"remappings":      append([]string{}, s.Remappings...),
		"optimizer":       object{"enabled": s.Optimize, "runs": s.Runs},
		"metadata":        object{"appendCBOR": s.AppendCBOR, "bytecodeHash": s.BytecodeHash},
		"outputSelection": selection,
	}}
	if s.EVMVersion != "" {
		in.Settings["evmVersion"] = s.EVMVersion
	}
	for name, content := range sources {
		in.Sources[name] = Source{content}
	}
	return in
}

// Compile runs the compiler. The error for a faulty source holds solc's messages.
func (c Compiler) Compile(ctx context.Context, in Input) (*Build, error) {
	request, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c[0], c[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	reply, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("running %s: %w\n%s", c[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	build := &Build{Input: in, Output: reply}
	return build, build.readOutput()
}
