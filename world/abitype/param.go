package abitype

import "strings"

// Param is a parameter in a JSON ABI, as solc writes it, and with the variants of an enum.
type Param struct {
	Components   []Param  `json:"components,omitzero"`
	Indexed      *bool    `json:"indexed,omitzero"`
	InternalType string   `json:"internalType"`
	Name         string   `json:"name"`
	Type         string   `json:"type"`
	Variants     []string `json:"variants,omitzero"`
}

// Params returns members as a JSON ABI lists them.
func Params(members []Member) []Param {
	params := make([]Param, len(members))
	for i, m := range members {
		p := Param{Name: m.Name, Type: m.Type.ABI(), InternalType: m.Type.String()}
		inner := m.Type.Innermost()
		switch inner.Kind {
		case Enum:
			p.InternalType, p.Variants = "enum "+p.InternalType, inner.Variants
		case Struct:
			p.InternalType, p.Components = "struct "+p.InternalType, Params(inner.Members)
			p.Type = "tuple" + strings.TrimPrefix(p.Type, inner.ABI())
		}
		params[i] = p
	}
	return params
}
