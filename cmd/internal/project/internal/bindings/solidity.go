package bindings

import (
	"strings"
	"sync"
	"text/template"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/cmd/internal/project/internal/imports"
	"github.com/tatami/tatami/cmd/internal/solc"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// maxLooseKeys is the most keys that a library's functions take one by one. More would overflow the EVM's stack,
// so they come as a struct.
const maxLooseKeys = 6

// support is what games import from the world's sources. The twins are left out: they are slow to compile, and
// are deployed from their bytecode.
var support = sync.OnceValue(func() map[string]string { return imports.Builtin("System.sol", "Rules.sol", "interfaces/*.sol") })

// Solidity returns the models' libraries, the events, the ways to other systems, and all that "tatami/…" imports name.
func Solidity(c *config.Config) Files {
	files := Files{
		"Models.sol":      render("Models.sol", solidityFuncs, c),
		"Events.sol":      render("Events.sol", withEventFuncs(solidityFuncs), c),
		"Systems.sol":     render("Systems.sol", solidityFuncs, gameOf(c)),
		"Guarded.sol":     render("Guarded.sol", nil, systemNames(c)),
		"tatami/Test.sol": render("Test.sol", nil, nil),
	}
	for name, source := range support() {
		files[name] = []byte(Marker + source)
	}
	return files
}

// Parameters that come from the user begin with an underscore, as no name of theirs or of the template's does.
var solidityFuncs = template.FuncMap{
	"fields":    fieldsOf,
	"leaves":    leavesOf,
	"located":   located,
	"literal":   solc.Quote,
	"keyStruct": func(m schema.Model) bool { return m.Indexed || len(m.Keys) > maxLooseKeys },
	"dynamic":   func(m schema.Model) bool { return abitype.Type{Kind: abitype.Struct, Members: m.Fields}.IsDynamic() },
	"keyParams": func(m schema.Model) string {
		if len(m.Keys) > maxLooseKeys {
			return m.Name + "Key memory key"
		}
		return list(m.Keys, func(key abitype.Member) string { return located(key.Type) + " _" + key.Name })
	},
	// after puts a list of parameters or arguments, which may be empty, after the first.
	"after": func(first, rest string) string { return strings.TrimSuffix(first+", "+rest, ", ") },
	// pascalPath turns label.kinds into Label_Kinds, which no field's own name becomes.
	"pascalPath": func(path string) string {
		names := strings.Split(path, ".")
		for i, name := range names {
			names[i] = config.Pascal(name)
		}
		return strings.Join(names, "_")
	},
	"keyArgs": func(m schema.Model) string {
		if len(m.Keys) > maxLooseKeys {
			return "key"
		}
		return list(m.Keys, func(key abitype.Member) string { return "_" + key.Name })
	},
}

// located returns a type as a parameter declares it.
func located(t abitype.Type) string {
	if t.Width() == 0 {
		return t.String() + " memory"
	}
	return t.String()
}
