package gql

import (
	"maps"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
)

// addIntrospection gives resolvers to the fields that the specification declares. A __Type's source is an *ast.Type,
// and an __InputValue's an *ast.ArgumentDefinition.
func (s *Schema) addIntrospection() {
	root := s.ast.Query.Fields
	s.resolvers[root.ForName("__schema")] = func(any, any, map[string]any) (any, error) { return s.ast, nil }
	s.resolvers[root.ForName("__type")] = func(_, _ any, args map[string]any) (any, error) {
		return typeOf(s.ast.Types[args["name"].(string)]), nil
	}
	introspect(s, "__Schema", describeSchema)
	introspect(s, "__Type", s.describeType)
	introspect(s, "__Field", func(f *ast.FieldDefinition, field string) any {
		return pick(field, f.Name, f.Description, map[string]any{"args": f.Arguments, "type": f.Type})
	})
	introspect(s, "__InputValue", func(a *ast.ArgumentDefinition, field string) any {
		if field == "defaultValue" && a.DefaultValue != nil {
			return a.DefaultValue.String()
		}
		return pick(field, a.Name, a.Description, map[string]any{"type": a.Type})
	})
	introspect(s, "__EnumValue", func(v *ast.EnumValueDefinition, field string) any { return pick(field, v.Name, v.Description, nil) })
	introspect(s, "__Directive", func(d *ast.DirectiveDefinition, field string) any {
		return pick(field, d.Name, d.Description, map[string]any{"isRepeatable": d.IsRepeatable, "locations": d.Locations, "args": d.Arguments})
	})
}

// introspect resolves all the fields of a type with one function, which gets the field's name.
func introspect[S any](s *Schema, name string, describe func(source S, field string) any) {
	for _, field := range s.ast.Types[name].Fields {
		s.resolvers[field] = func(_, source any, _ map[string]any) (any, error) { return describe(source.(S), field.Name), nil }
	}
}

// pick answers the fields that most introspection types share, and others from a map. Nothing is deprecated.
func pick(field, name, description string, others map[string]any) any {
	switch {
	case field == "name":
		return name
	case field == "description" && description != "":
		return description
	case field == "isDeprecated":
		return false
	}
	return others[field]
}

func typeOf(definition *ast.Definition) *ast.Type {
	if definition == nil {
		return nil
	}
	return ast.NamedType(definition.Name, nil)
}

func typesNamed(names []string) (types []*ast.Type) {
	for _, name := range names {
		types = append(types, ast.NamedType(name, nil))
	}
	return types
}

func describeSchema(schema *ast.Schema, field string) any {
	switch field {
	case "types":
		return typesNamed(slices.Sorted(maps.Keys(schema.Types)))
	case "queryType":
		return typeOf(schema.Query)
	case "subscriptionType":
		return typeOf(schema.Subscription)
	case "directives":
		return slices.SortedFunc(maps.Values(schema.Directives), func(a, b *ast.DirectiveDefinition) int { return strings.Compare(a.Name, b.Name) })
	}
	return nil
}

func (s *Schema) describeType(t *ast.Type, field string) any {
	switch {
	case t.NonNull:
		return map[string]any{"kind": "NON_NULL", "ofType": &ast.Type{NamedType: t.NamedType, Elem: t.Elem}}[field]
	case t.Elem != nil:
		return map[string]any{"kind": "LIST", "ofType": t.Elem}[field]
	}
	d := s.ast.Types[t.NamedType]
	switch {
	case field == "kind":
		return d.Kind
	case field == "fields" && d.Kind == ast.Object:
		return slices.DeleteFunc(slices.Clone(d.Fields), func(f *ast.FieldDefinition) bool { return strings.HasPrefix(f.Name, "__") })
	case field == "interfaces" && d.Kind == ast.Object:
		return typesNamed(d.Interfaces)
	case field == "possibleTypes" && d.Kind == ast.Union:
		return typesNamed(d.Types)
	case field == "enumValues" && d.Kind == ast.Enum:
		return d.EnumValues
	case field == "isOneOf" && d.Kind == ast.InputObject:
		return false
	case field == "inputFields" && d.Kind == ast.InputObject:
		var inputs []*ast.ArgumentDefinition
		for _, f := range d.Fields {
			inputs = append(inputs, &ast.ArgumentDefinition{Name: f.Name, Description: f.Description, Type: f.Type})
		}
		return inputs
	}
	return pick(field, d.Name, d.Description, nil)
}
