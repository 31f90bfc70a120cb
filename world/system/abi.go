package system

import (
	"encoding/json"
	"strings"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/system/internal/gotype"
)

// ABI returns the system's JSON ABI, as solc would write it, and with the variants of each enum.
func (s *System) ABI() []byte {
	text, _ := json.Marshal(append([]abiEntry{}, s.abi...)) // strings, bools and lists always marshal
	return text
}

type abiEntry struct {
	Anonymous       *bool      `json:"anonymous,omitzero"`
	Inputs          []abiParam `json:"inputs"`
	Name            string     `json:"name"`
	Outputs         []abiParam `json:"outputs,omitzero"`
	StateMutability string     `json:"stateMutability,omitzero"`
	Type            string     `json:"type"`
}

type abiParam struct {
	Components   []abiParam `json:"components,omitzero"`
	Indexed      *bool      `json:"indexed,omitzero"`
	InternalType string     `json:"internalType"`
	Name         string     `json:"name"`
	Type         string     `json:"type"`
	Variants     []string   `json:"variants,omitzero"`
}

func functionEntry(fn *function, in, out []abitype.Member) abiEntry {
	entry := abiEntry{Type: "function", Name: fn.name, Inputs: abiParams(in), Outputs: abiParams(out), StateMutability: "nonpayable"}
	if fn.view {
		entry.StateMutability = "view"
	} else if fn.payable {
		entry.StateMutability = "payable"
	}
	return entry
}

func eventEntry(event *gotype.Struct) abiEntry {
	entry := abiEntry{Type: "event", Name: event.Name, Inputs: abiParams(event.Members), Anonymous: new(false)}
	for i := range entry.Inputs {
		entry.Inputs[i].Indexed = &event.IsKey[i]
	}
	return entry
}

func errorEntry(custom *gotype.Struct) abiEntry {
	return abiEntry{Type: "error", Name: custom.Name, Inputs: abiParams(custom.Members)}
}

func abiParams(members []abitype.Member) []abiParam {
	params := make([]abiParam, len(members))
	for i, m := range members {
		p := abiParam{Name: m.Name, Type: m.Type.ABI(), InternalType: m.Type.String()}
		inner := m.Type
		for inner.Kind == abitype.Array {
			inner = *inner.Elem
		}
		switch inner.Kind {
		case abitype.Enum:
			p.InternalType, p.Variants = "enum "+p.InternalType, inner.Variants
		case abitype.Struct:
			p.InternalType, p.Components = "struct "+p.InternalType, abiParams(inner.Members)
			p.Type = "tuple" + strings.TrimPrefix(p.Type, inner.ABI())
		}
		params[i] = p
	}
	return params
}
