// Package solc compiles Solidity with either build of the compiler: the native program or the npm package.
// A [Compiler] may be used by many goroutines.
package solc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/ethereum/go-ethereum/common"
)

// Compiler is the command line of a program that reads standard JSON and writes standard JSON.
type Compiler []string

// Native returns the compiler that is the program at path.
func Native(path string) Compiler { return Compiler{path, "--standard-json"} }

// NPM returns the compiler that is the npm package in dir, an absolute path. It needs node. The package's own
// command is of no use here: it exits before its output has drained.
func NPM(dir string) Compiler {
	return Compiler{"node", "-e", `process.stdout.write(require(process.argv[1]).compile(fs.readFileSync(0, "utf8")))`, dir}
}

// Input is one compilation. It targets Shanghai and leaves out the metadata hash, so the code runs on every
// chain and changes only when its meaning does.
type Input struct {
	// Sources holds every file that is needed, by the name under which it is imported.
	Sources map[string]string
	// Targets names the files whose contracts are wanted.
	Targets []string
	// Remappings redirect imports, each as [CONTEXT:]PREFIX=TARGET.
	Remappings []string
	// Runs is the optimizer's setting of that name.
	Runs  int
	ViaIR bool
}

// Contract is one compiled contract.
type Contract struct {
	// ABI is solc's, without white space, and with the "variants" of each enum parameter beside its type.
	ABI json.RawMessage
	// CreationCode and Code, the runtime code, are empty for an interface.
	CreationCode, Code []byte
}

// Compile returns the contracts by file and name. The error for a faulty source holds solc's messages.
func (c Compiler) Compile(ctx context.Context, in Input) (map[string]map[string]Contract, error) {
	request, err := json.Marshal(in.standardJSON())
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

	var out output
	if err := json.Unmarshal(reply, &out); err != nil {
		return nil, fmt.Errorf("%s did not answer as solc does: %w", c[0], err)
	}
	var faults []error
	for _, e := range out.Errors {
		if e.Severity == "error" {
			faults = append(faults, errors.New(strings.TrimSpace(e.FormattedMessage)))
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return out.contracts()
}

func (in Input) standardJSON() any {
	type object = map[string]any
	sources := object{}
	for name, content := range in.Sources {
		sources[name] = object{"content": content}
	}
	selection := object{"*": object{"": []string{"ast"}}}
	for _, name := range in.Targets {
		selection[name] = object{"*": []string{"abi", "evm.bytecode.object", "evm.deployedBytecode.object"}}
	}
	return object{"language": "Solidity", "sources": sources, "settings": object{
		"evmVersion":      "shanghai",
		"viaIR":           in.ViaIR,
		"remappings":      append([]string{}, in.Remappings...),
		"optimizer":       object{"enabled": true, "runs": in.Runs},
		"metadata":        object{"appendCBOR": false},
		"outputSelection": selection,
	}}
}

type output struct {
	Errors    []struct{ Severity, FormattedMessage string }
	Sources   map[string]struct{ AST node }
	Contracts map[string]map[string]struct {
		ABI any
		EVM struct{ Bytecode, DeployedBytecode struct{ Object string } }
	}
}

func (out output) contracts() (map[string]map[string]Contract, error) {
	files := map[string]map[string]Contract{}
	for file, contracts := range out.Contracts {
		files[file] = map[string]Contract{}
		enums := out.enumsSeenFrom(file)
		for name, c := range contracts {
			if strings.Contains(c.EVM.Bytecode.Object, "__$") {
				return nil, fmt.Errorf("%s: %s needs a library linked in: make the library's functions internal", file, name)
			}
			addVariants(c.ABI, enums)
			abi, err := json.Marshal(c.ABI)
			if err != nil {
				return nil, err
			}
			files[file][name] = Contract{abi, common.FromHex(c.EVM.Bytecode.Object), common.FromHex(c.EVM.DeployedBytecode.Object)}
		}
	}
	return files, nil
}
