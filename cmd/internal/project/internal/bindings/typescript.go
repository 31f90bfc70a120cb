package bindings

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/abitype"
)

// maxNumberBytes is the width of the widest integer that viem gives as a number. Wider ones are bigints.
const maxNumberBytes = 6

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
		return list(abitype.Flatten(members), func(m abitype.Member) string { return fmt.Sprintf("{ type: %q }", m.Type.ABI()) })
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
		return "readonly " + typeScriptType(*t.Elem) + "[]"
	}
	return t.String()
}

// nested returns an object literal of members, whose values are the elements of the array flat from *next on.
func nested(members []abitype.Member, next *int) string {
	return "{ " + list(members, func(m abitype.Member) string {
		if m.Type.Kind == abitype.Struct {
			return m.Name + ": " + nested(m.Type.Members, next)
		}
		value := fmt.Sprintf("%s: flat[%d]", m.Name, *next)
		*next++
		if m.Type.Kind == abitype.Enum || m.Type.Kind == abitype.Array && m.Type.Elem.Kind == abitype.Enum {
			value += " as " + typeScriptType(m.Type)
		}
		return value
	}) + " }"
}
