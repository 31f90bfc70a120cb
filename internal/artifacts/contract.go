package artifacts

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/tatami/tatami/world/abitype"
)

// Contract is one compiled contract or library.
type Contract struct {
	Name string
	// File is the path of its source, as the compiler knew it.
	File string
	// JSON is its ABI as the compiler wrote it.
	JSON json.RawMessage

	creation, runtime pattern
	built             time.Time
	// sources returns the files of its compilation by their ids. It lacks any whose id cannot be told for sure.
	sources func() map[int]*sourceFile
	abi     func() *abitype.ABI
}

// newContract returns nil for an interface or an abstract contract, whose errors its users' ABIs hold too.
func newContract(file, name string, abi json.RawMessage, creation, runtime compiledCode, built time.Time) (c *Contract, err error) {
	c = &Contract{Name: name, File: file, JSON: abi, built: built}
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
	c.abi = sync.OnceValue(func() *abitype.ABI {
		parsed, err := abitype.ParseABI(abi)
		if err != nil { // as for a library, whose ABI has types of its own
			return new(abitype.ABI)
		}
		return parsed
	})
	return c, nil
}

// ABI returns the contract's interface.
func (c *Contract) ABI() *abitype.ABI { return c.abi() }
