package system

import (
	"encoding/json"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

// ABI returns the system's JSON ABI, as solc would write it, and with the variants of each enum.
func (s *System) ABI() []byte {
	text, _ := json.Marshal(append([]abiEntry{}, s.abi...)) // strings, bools and lists always marshal
	return text
}

type abiEntry struct {
	Anonymous       *bool           `json:"anonymous,omitzero"`
	Inputs          []abitype.Param `json:"inputs"`
	Name            string          `json:"name"`
	Outputs         []abitype.Param `json:"outputs,omitzero"`
	StateMutability string          `json:"stateMutability,omitzero"`
	Type            string          `json:"type"`
}

func functionEntry(fn *function, in, out []abitype.Member) abiEntry {
	entry := abiEntry{Type: "function", Name: fn.name, Inputs: abitype.Params(in), Outputs: abitype.Params(out), StateMutability: "nonpayable"}
	if fn.view {
		entry.StateMutability = "view"
	} else if fn.payable {
		entry.StateMutability = "payable"
	}
	return entry
}

func eventEntry(event *gotype.Struct) abiEntry {
	entry := abiEntry{Type: "event", Name: event.Name, Inputs: abitype.Params(event.Members), Anonymous: new(false)}
	for i := range entry.Inputs {
		entry.Inputs[i].Indexed = &event.IsKey[i]
	}
	return entry
}

func errorEntry(custom *gotype.Struct) abiEntry {
	return abiEntry{Type: "error", Name: custom.Name, Inputs: abitype.Params(custom.Members)}
}
