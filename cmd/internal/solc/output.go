package solc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/ethereum/go-ethereum/common"
)

// Build is one run of the compiler.
type Build struct {
	// ID is for whoever stores the build to know it by.
	ID string `json:"id"`
	// Input and Output are solc's. As JSON, they are the "build info" of Hardhat and forge.
	Input  Input           `json:"input"`
	Output json.RawMessage `json:"output"`
	// Contracts are by file and name.
	Contracts map[string]map[string]Contract `json:"-"`
}

// Contract is one compiled contract.
type Contract struct {
	// ABI is solc's, without white space, and with the "variants" of each enum parameter beside its type.
	ABI json.RawMessage
	// CreationCode and Code, the runtime code, are empty for an interface, and if Unlinked.
	CreationCode, Code []byte
	// Unlinked says that the code lacks the address of a library.
	Unlinked bool
	// Immutables are the parts of Code that the constructor fills in.
	Immutables []Span
	Storage    []Variable
	// Version is the compiler's, as in 0.8.30+commit.73712a01.
	Version string
	// Files are the contract's own and all that it imports.
	Files []string
}

// Span is a run of bytes in a contract's code.
type Span struct{ Start, Length int }

// Matches reports whether code on a chain is the contract's, whatever its immutables hold.
func (c Contract) Matches(code []byte) bool {
	if len(code) != len(c.Code) {
		return false
	}
	code = bytes.Clone(code)
	for _, span := range c.Immutables {
		clear(code[span.Start : span.Start+span.Length])
	}
	return bytes.Equal(code, c.Code)
}

// InputOf returns the build's input with only the files that one of its contracts needs.
func (b *Build) InputOf(c Contract) Input {
	in := Input{b.Input.Language, map[string]Source{}, maps.Clone(b.Input.Settings)}
	for _, file := range c.Files {
		in.Sources[file] = b.Input.Sources[file]
	}
	in.Settings["outputSelection"] = map[string]any{"*": map[string][]string{"*": {"abi", "metadata", "evm.bytecode", "evm.deployedBytecode"}}}
	return in
}

// ParseBuildInfo reads a [Build] from its JSON.
func ParseBuildInfo(data []byte) (*Build, error) {
	b := new(Build)
	if err := json.Unmarshal(data, b); err != nil {
		return nil, err
	}
	return b, b.readOutput()
}

// output is solc's standard JSON output.
type output struct {
	Errors    []struct{ Severity, FormattedMessage string }
	Sources   map[string]struct{ AST node }
	Contracts map[string]map[string]struct {
		ABI           any
		Metadata      string
		StorageLayout storageLayout
		EVM           struct {
			Bytecode, DeployedBytecode struct {
				Object              string
				ImmutableReferences map[string][]Span
			}
		}
	}
}

// readOutput fills in Contracts. The error for a faulty source holds solc's messages.
func (b *Build) readOutput() error {
	var out output
	if err := json.Unmarshal(b.Output, &out); err != nil {
		return fmt.Errorf("the compiler did not answer as solc does: %w", err)
	}
	var faults []error
	for _, e := range out.Errors {
		if e.Severity == "error" {
			faults = append(faults, errors.New(strings.TrimSpace(e.FormattedMessage)))
		}
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}

	b.Contracts = map[string]map[string]Contract{}
	for file, contracts := range out.Contracts {
		b.Contracts[file] = map[string]Contract{}
		files, enums := out.seenFrom(file)
		for name, c := range contracts {
			addVariants(c.ABI, enums)
			abi, err := json.Marshal(c.ABI)
			if err != nil {
				return err
			}
			var metadata struct{ Compiler struct{ Version string } }
			_ = json.Unmarshal([]byte(c.Metadata), &metadata) // absent unless it was asked for
			contract := Contract{
				ABI: abi, Storage: c.StorageLayout.variables(c.StorageLayout.Storage, nil), Version: metadata.Compiler.Version, Files: files,
				Unlinked: strings.Contains(c.EVM.Bytecode.Object, "__$"),
			}
			if !contract.Unlinked {
				contract.CreationCode, contract.Code = common.FromHex(c.EVM.Bytecode.Object), common.FromHex(c.EVM.DeployedBytecode.Object)
			}
			for _, spans := range c.EVM.DeployedBytecode.ImmutableReferences {
				contract.Immutables = append(contract.Immutables, spans...)
			}
			b.Contracts[file][name] = contract
		}
	}
	return nil
}
