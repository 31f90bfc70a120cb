package artifacts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tatami/tatami/world/abitype"
)

// Contract is one compiled contract or library.
type Contract struct {
	Name string
	// File is the path of its source, as the compiler knew it.
	File string

	creation, runtime pattern
	built             time.Time
	// sources returns the files of its compilation by their ids. It lacks any whose id cannot be told for sure.
	sources func() map[int]*sourceFile
	abi     *contractABI
}

// newContract returns nil for an interface or an abstract contract, whose errors its users' ABIs hold too.
func newContract(file, name string, abi json.RawMessage, creation, runtime compiledCode, built time.Time) (c *Contract, err error) {
	c = &Contract{Name: name, File: file, abi: newABI(abi), built: built}
	if c.runtime, err = newPattern(runtime); err == nil {
		c.creation, err = newPattern(creation)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%.80q: %w", name, err)
	case len(c.runtime.code) == 0:
		return nil, nil
	case len(c.creation.code) <= len(c.runtime.code):
		return nil, fmt.Errorf("%.80q: its creation code is too short to hold its runtime code", name)
	}
	return c, nil
}

// ABI returns the contract's interface.
func (c *Contract) ABI() *abitype.ABI { return c.abi.parsed() }

// ABIEntries returns the same as the compiler wrote it.
func (c *Contract) ABIEntries() []json.RawMessage { return c.abi.entries() }

// Handles reports whether the contract may have code for a call that begins with a selector, or has no input, and
// whether that code may take ether. It says no only where that is sure.
func (c *Contract) Handles(selector []byte) (handled, payable bool) {
	if function, ok := abitype.Find(c.ABI().Functions, selector); ok {
		return true, function.Mutability == "payable"
	}
	// A library's ABI leaves out functions that its code has.
	if len(selector) > 0 && bytes.Contains(c.runtime.code, bytes.TrimLeft(selector, "\x00")) || len(c.ABI().Functions) == 0 {
		return true, true
	}
	return c.abi.hasEntry("fallback") || len(selector) == 0 && c.abi.hasEntry("receive"), true
}

// ConstructorArguments returns what follows the contract's code in init code that fits it.
func (c *Contract) ConstructorArguments(initCode []byte) []byte {
	return initCode[len(c.creation.code):]
}
