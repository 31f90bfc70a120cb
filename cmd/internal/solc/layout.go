package solc

import "slices"

// Variable is a contract's state variable, or a member of a struct in storage.
type Variable struct {
	Name string
	// Slot is a decimal number. A member's counts from the start of its struct.
	Slot   string
	Offset int
	// Type is as in "mapping(address => struct Shop.Item)".
	Type string
	// Members are those of the struct that the variable is, or holds through mappings and arrays. They are left out
	// where a struct holds itself.
	Members []Variable
}

// storageLayout is solc's. It names types by ids that change with every edit.
type storageLayout struct {
	Storage []storageItem
	Types   map[string]struct {
		// Value is the id of a mapping's values, and Base that of an array's elements.
		Label, Value, Base string
		Members            []storageItem
	}
}

type storageItem struct {
	Label, Slot, Type string
	Offset            int
}

// variables resolves items. Within holds the ids of the structs that they are part of.
func (l storageLayout) variables(items []storageItem, within []string) (variables []Variable) {
	for _, item := range items {
		v, id := Variable{Name: item.Label, Slot: item.Slot, Offset: item.Offset, Type: l.Types[item.Type].Label}, item.Type
		for l.Types[id].Value+l.Types[id].Base != "" {
			id = l.Types[id].Value + l.Types[id].Base
		}
		if !slices.Contains(within, id) {
			v.Members = l.variables(l.Types[id].Members, append(slices.Clip(within), id))
		}
		variables = append(variables, v)
	}
	return variables
}
