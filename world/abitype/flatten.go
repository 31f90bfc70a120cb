package abitype

import (
	"fmt"
	"strings"
)

// Flatten replaces each struct by its members, which gives the keys or fields as the world numbers them. Their
// names are paths, such as "vec.x". An array stays whole, whatever it holds.
func Flatten(members []Member) []Member {
	flat := make([]Member, 0, len(members))
	for _, m := range members {
		if m.Type.Kind != Struct {
			flat = append(flat, m)
			continue
		}
		for _, leaf := range Flatten(m.Type.Members) {
			flat = append(flat, Member{Name: m.Name + "." + leaf.Name, Type: leaf.Type})
		}
	}
	return flat
}

// FlattenValues returns the values of [Flatten]'s members, given those of the members themselves.
func FlattenValues(members []Member, values []Value) ([]Value, error) {
	if len(values) != len(members) {
		return nil, fmt.Errorf("%d values given for (%s)", len(values), Declarations(members))
	}
	flat := make([]Value, 0, len(values))
	for i, m := range members {
		if m.Type.Kind != Struct {
			flat = append(flat, values[i])
			continue
		}
		inner, _ := values[i].([]Value)
		leaves, err := FlattenValues(m.Type.Members, inner)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		flat = append(flat, leaves...)
	}
	return flat, nil
}

// NestValues is the inverse of [FlattenValues]. Where flat runs out, the rest are zeros.
func NestValues(members []Member, flat []Value) []Value {
	values, _ := nest(members, flat)
	return values
}

func nest(members []Member, flat []Value) (values, rest []Value) {
	values = make([]Value, len(members))
	for i, m := range members {
		switch {
		case m.Type.Kind == Struct:
			values[i], flat = nest(m.Type.Members, flat)
		case len(flat) == 0:
			values[i] = m.Type.Zero()
		default:
			values[i], flat = flat[0], flat[1:]
		}
	}
	return values, flat
}

// Declarations returns members as Solidity declares them, such as "uint32 x, uint32 y".
func Declarations(members []Member) string {
	parts := make([]string, len(members))
	for i, m := range members {
		parts[i] = strings.TrimSpace(m.Type.String() + " " + m.Name)
	}
	return strings.Join(parts, ", ")
}
