package bindings

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/abitype"
)

// EventABI returns an event as an entry of a system's ABI.
func EventABI(e config.Event) json.RawMessage {
	text, _ := json.Marshal(map[string]any{"type": "event", "name": e.Name, "inputs": eventInputs(e), "anonymous": false}) // plain data
	return text
}

func eventInputs(e config.Event) []abitype.Param {
	inputs := abitype.Params(e.Members())
	for i := range inputs {
		inputs[i].Indexed = new(i < len(e.Keys))
	}
	return inputs
}

var eventFuncs = template.FuncMap{
	"inputs": eventInputs,
	// named lists the enums and structs that events use.
	"named": func(events []config.Event) []string {
		names := map[string]bool{}
		for _, e := range events {
			for _, m := range e.Members() {
				names[m.Type.Innermost().Name] = true
			}
		}
		delete(names, "")
		return slices.Sorted(maps.Keys(names))
	},
	"namesTuple": func(events []config.Event) bool {
		return slices.ContainsFunc(events, func(e config.Event) bool {
			return strings.Contains(list(e.Fields, func(m abitype.Member) string { return typeScriptType(m.Type) }), "tuple<")
		})
	},
	"arguments": func(members []abitype.Member) string {
		return list(members, func(m abitype.Member) string { return "_" + m.Name })
	},
}

func withEventFuncs(funcs template.FuncMap) template.FuncMap {
	funcs = maps.Clone(funcs)
	maps.Copy(funcs, eventFuncs)
	return funcs
}

// goEvents returns the file of package models that has the events.
func goEvents(c *config.Config) []byte {
	var types []string
	for _, e := range c.Events {
		types = append(types, goTypes(e.Members())...)
	}
	uses := func(pkg string) bool { return strings.Contains(strings.Join(types, " "), pkg+".") }
	return renderGo("events.go", template.FuncMap{"uses": uses, "type": goType, "tag": goTag}, c)
}
