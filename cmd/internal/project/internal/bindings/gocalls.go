package bindings

import (
	"cmp"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strings"
	"text/template"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/abitype"
)

// GoCallsFile is the file that [GoCalls] writes.
const GoCallsFile = "models/calls.go"

// GoCalls returns the typed functions with which systems in Go call those in Solidity, and ordinary contracts. They
// are in package models, whose enums and structs they take.
func GoCalls(c *config.Config, systems, contracts []Contract) (Files, error) {
	g := &goCalls{taken: goNames{"System": true}}
	for _, model := range c.Models {
		g.taken.add(config.Pascal(model.Name))
	}
	for _, event := range c.Events {
		g.taken.add(config.Pascal(event.Name))
	}
	for _, t := range slices.Concat(c.Enums, c.Structs) {
		g.declared = append(g.declared, goNamedType{Name: g.taken.add(config.Pascal(t.Name)), of: t})
		for _, variant := range t.Variants {
			g.taken.add(config.Pascal(t.Name) + config.Pascal(variant))
		}
	}
	g.Groups = []goGroup{{Name: g.taken.add("Systems"), What: "systems in Solidity"}, {Name: g.taken.add("Contracts"), What: "ordinary contracts"}}
	for i, group := range [][]Contract{systems, contracts} {
		for _, contract := range group {
			target, err := g.target(contract)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", contract.Name, err)
			}
			g.Groups[i].Targets = append(g.Groups[i].Targets, target)
		}
	}
	uses := func(pkg string) bool { return strings.Contains(g.used.String(), " "+pkg+".") }
	return Files{GoCallsFile: renderGo("calls.go", template.FuncMap{"uses": uses}, g)}, nil
}

type goCalls struct {
	Groups []goGroup
	// Structs are those that only the Solidity declares. The types of tatami.toml are in declared.
	Structs, declared []goNamedType
	taken             goNames
	// used lists the types that the file mentions, each after a space.
	used strings.Builder
}

type goGroup struct {
	Name, What string
	Targets    []goTarget
}

type goTarget struct {
	Name      string
	Functions []goFunction
}

type goFunction struct{ Name, Type, Entry string }

type goNamedType struct {
	Name   string
	Fields []string
	of     abitype.Type
}

// goNames is the identifiers of one scope.
type goNames map[string]bool

// add returns the name, with a number after it if it is taken, as by an overloaded function.
func (taken goNames) add(name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(name, n)
	}
	taken[free] = true
	return free
}

// exported turns a name in Solidity, which may be empty or hold a $, into an exported one in Go.
func exported(name string) string {
	if name = config.Pascal(strings.ReplaceAll(name, "$", "_")); !token.IsIdentifier(name) {
		return "X" + name
	}
	return name
}

func (g *goCalls) target(contract Contract) (goTarget, error) {
	target, names := goTarget{Name: contract.Name}, goNames{}
	var functions []abitype.Entry
	entries := map[string]string{}
	for _, entry := range contract.ABI {
		abi, err := abitype.ParseABI(fmt.Appendf(nil, "[%s]", entry))
		if err != nil {
			return target, err
		}
		for _, function := range abi.Functions {
			functions, entries[function.Signature] = append(functions, function), string(entry)
		}
	}
	// Of overloads, the one with the fewest parameters keeps the plain name. The compiler's order is that of selectors.
	slices.SortFunc(functions, func(a, b abitype.Entry) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), len(a.Inputs)-len(b.Inputs), cmp.Compare(a.Signature, b.Signature))
	})
	for _, function := range functions {
		target.Functions = append(target.Functions, goFunction{names.add(exported(function.Name)), g.funcType(function), entries[function.Signature]})
	}
	return target, nil
}

func (g *goCalls) funcType(function abitype.Entry) string {
	params, names := []string{"c *system.Context"}, goNames{"c": true}
	if function.Mutability == "payable" {
		params = append(params, names.add("wei")+" *uint256.Int")
		g.used.WriteString(" uint256.Int")
	}
	for _, input := range function.Inputs {
		name := strings.TrimLeft(input.Name, "_")
		if !token.IsIdentifier(name) {
			name = "arg"
		}
		params = append(params, names.add(name)+" "+g.typeOf(input.Type))
	}
	results := list(function.Outputs, func(m abitype.Member) string { return g.typeOf(m.Type) })
	return fmt.Sprintf("func(%s) (%s)", strings.Join(params, ", "), results)
}

// typeOf is goType, and declares the structs that tatami.toml lacks. An enum that it lacks is a uint8.
func (g *goCalls) typeOf(t abitype.Type) string {
	switch t.Kind {
	case abitype.Array:
		if t.Size > 0 {
			return fmt.Sprintf("[%d]%s", t.Size, g.typeOf(*t.Elem))
		}
		return "[]" + g.typeOf(*t.Elem)
	case abitype.Enum, abitype.Struct:
	default:
		g.used.WriteString(" " + strings.TrimPrefix(goType(t), "*"))
		return goType(t)
	}
	for _, known := range slices.Concat(g.declared, g.Structs) {
		if reflect.DeepEqual(known.of, t) {
			return known.Name
		}
	}
	if t.Kind == abitype.Enum {
		return "uint8"
	}
	named, fields := goNamedType{Name: g.taken.add(exported(t.Name)), of: t}, goNames{}
	for _, member := range t.Members {
		named.Fields = append(named.Fields, fields.add(exported(member.Name))+" "+g.typeOf(member.Type))
	}
	g.Structs = append(g.Structs, named)
	return named.Name
}
