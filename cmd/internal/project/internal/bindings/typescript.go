package bindings

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/abitype"
)

// maxNumberBytes is the width of the widest integer that viem gives as a number. Wider ones are bigints.
const maxNumberBytes = 6

// maxTupleLength is the greatest fixed length of an array that viem types as a tuple.
const maxTupleLength = 99

// TypeScript returns the models' types, codecs and readers, and those of the events.
func TypeScript(c *config.Config) Files {
	return Files{"models.ts": render("models.ts", typeScriptFuncs, c), "events.ts": render("events.ts", withEventFuncs(typeScriptFuncs), c)}
}

// Contract is a system, or the world, under the name by which the world knows it.
type Contract struct {
	Name string
	// ABI has one element for each function, event and error.
	ABI []json.RawMessage
}

// TypeScriptABIs returns the ABIs of a world, its systems and its ordinary contracts, and the URL of their node, which may be empty.
func TypeScriptABIs(world Contract, systems, contracts []Contract, rpcURL string) Files {
	return Files{"systems.ts": render("systems.ts", typeScriptFuncs, struct {
		World              Contract
		Systems, Contracts []Contract
		RPCURL             string
	}{world, systems, contracts, rpcURL})}
}

var typeScriptFuncs = template.FuncMap{
	"type": typeScriptType,
	"camel": func(name string) string {
		name = config.Pascal(name)
		return strings.ToLower(name[:1]) + name[1:]
	},
	"params": func(members []abitype.Member) string {
		return list(abitype.Flatten(members), func(m abitype.Member) string { return "{ " + typeScriptParam(m.Type) + " }" })
	},
	"param": typeScriptParam,
	"cast":  typeScriptCast,
	"usesTuples": func(c *config.Config) bool {
		types := slices.Clone(c.Structs)
		for _, m := range c.Models {
			types = append(types, abitype.Tuple(m.Fields))
		}
		for _, e := range c.Events {
			types = append(types, abitype.Tuple(e.Fields))
		}
		return slices.ContainsFunc(types, func(t abitype.Type) bool { return holds(t, isTuple) })
	},
	"paths": func(variable string, members []abitype.Member) string {
		return list(abitype.Flatten(members), func(m abitype.Member) string { return variable + "." + m.Name })
	},
	"nested": func(members []abitype.Member) string { return nested(members, new(int)) },
}

func typeScriptType(t abitype.Type) string {
	switch t.Kind {
	case abitype.Bool:
		return "boolean"
	case abitype.Int, abitype.Uint:
		if t.Size <= maxNumberBytes {
			return "number"
		}
		return "bigint"
	case abitype.Address:
		return "viem.Address"
	case abitype.FixedBytes, abitype.Bytes:
		return "viem.Hex"
	case abitype.Array:
		element := typeScriptType(*t.Elem)
		if isTuple(t) {
			return fmt.Sprintf("tuple<%s, %d>", element, t.Size)
		}
		if strings.HasPrefix(element, "readonly ") {
			element = "(" + element + ")"
		}
		return "readonly " + element + "[]"
	}
	return t.String()
}

func isTuple(t abitype.Type) bool {
	return t.Kind == abitype.Array && t.Size > 0 && t.Size <= maxTupleLength
}

// holds reports whether a type, or any inside it, passes a test.
func holds(t abitype.Type, test func(abitype.Type) bool) bool {
	return test(t) || t.Kind == abitype.Array && holds(*t.Elem, test) ||
		slices.ContainsFunc(t.Members, func(m abitype.Member) bool { return holds(m.Type, test) })
}

// typeScriptParam returns the properties with which viem knows a type.
func typeScriptParam(t abitype.Type) string {
	inner := t.Innermost()
	if inner.Kind != abitype.Struct {
		return fmt.Sprintf("type: %q", t.ABI())
	}
	components := list(inner.Members, func(m abitype.Member) string { return fmt.Sprintf("{ name: %q, %s }", m.Name, typeScriptParam(m.Type)) })
	return fmt.Sprintf(`type: "tuple%s", components: [%s]`, strings.TrimPrefix(t.ABI(), inner.ABI()), components)
}

// typeScriptCast returns what must follow a decoded value of the type. viem knows an enum only as a number, and
// has no type for a long array of fixed length.
func typeScriptCast(t abitype.Type) string {
	if holds(t, func(t abitype.Type) bool { return t.Kind == abitype.Enum || t.Size > maxTupleLength }) {
		return " as " + typeScriptType(t)
	}
	return ""
}

// nested returns an object literal of members, whose values are the elements of the array flat from *next on.
func nested(members []abitype.Member, next *int) string {
	return "{ " + list(members, func(m abitype.Member) string {
		if m.Type.Kind == abitype.Struct {
			return m.Name + ": " + nested(m.Type.Members, next)
		}
		value := fmt.Sprintf("%s: flat[%d]%s", m.Name, *next, typeScriptCast(m.Type))
		*next++
		return value
	}) + " }"
}
