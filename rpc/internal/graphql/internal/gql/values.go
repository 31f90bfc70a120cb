package gql

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator/core"
)

// unknown stands for a variable while a query is validated. It fits every type.
type unknown struct{}

// plain returns a value of a query as if it had come as JSON. Variable gives the value of each variable in it.
func plain(value *ast.Value, variable func(name string) any) any {
	switch value.Kind {
	case ast.Variable:
		return variable(value.Raw)
	case ast.IntValue, ast.FloatValue:
		return json.Number(value.Raw)
	case ast.BooleanValue:
		return value.Raw == "true"
	case ast.NullValue:
		return nil
	case ast.ListValue:
		items := make([]any, len(value.Children))
		for i, child := range value.Children {
			items[i] = plain(child.Value, variable)
		}
		return items
	case ast.ObjectValue:
		fields := make(map[string]any, len(value.Children))
		for _, child := range value.Children {
			fields[child.Name] = plain(child.Value, variable)
		}
		return fields
	}
	return value.Raw
}

// coerce checks a value from JSON against an input type, and returns it as resolvers get it.
func (s *Schema) coerce(t *ast.Type, value any) (any, error) {
	switch {
	case value == nil && t.NonNull:
		return nil, fmt.Errorf("a value of type %s is required", t)
	case value == nil, value == unknown{}:
		return value, nil
	case t.Elem != nil:
		return s.coerceList(t.Elem, value)
	}
	definition := s.ast.Types[t.NamedType]
	if definition == nil { // validation reports that
		return value, nil
	}
	var coerced any
	switch definition.Kind {
	case ast.InputObject:
		if fields, ok := value.(map[string]any); ok {
			return s.coerceInput(definition, fields)
		}
	case ast.Enum:
		if name, ok := value.(string); ok && s.types[t.NamedType] != nil {
			coerced = s.types[t.NamedType].values[name]
		}
	default:
		coerced = coerceScalar(t.NamedType, value)
	}
	if coerced == nil {
		shown, _ := json.Marshal(value) // it came from JSON
		return nil, fmt.Errorf("%.80s is not of type %s", shown, t.NamedType)
	}
	return coerced, nil
}

func (s *Schema) coerceList(element *ast.Type, value any) (_ any, err error) {
	given, isList := value.([]any)
	if !isList {
		given = []any{value}
	}
	items := make([]any, len(given))
	for i := range given {
		if items[i], err = s.coerce(element, given[i]); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return items, nil
}

func (s *Schema) coerceInput(definition *ast.Definition, given map[string]any) (any, error) {
	fields, known := make(map[string]any, len(given)), 0
	for _, field := range definition.Fields {
		value, found := given[field.Name]
		if found {
			known++
		}
		if coerced, err := s.coerce(field.Type, value); err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name, err)
		} else if coerced != nil {
			fields[field.Name] = coerced
		}
	}
	if known < len(given) {
		names := slices.Sorted(maps.Keys(given))
		stranger := slices.IndexFunc(names, func(name string) bool { return definition.Fields.ForName(name) == nil })
		return nil, fmt.Errorf("%s has no field %.80q", definition.Name, names[stranger])
	}
	return fields, nil
}

// coerceScalar returns nil for a value of another type. Digits are taken with quotes and without, as a key or a page
// size often comes from a form or a URL.
func coerceScalar(name string, value any) any {
	text, isText := value.(string)
	if number, ok := value.(json.Number); ok {
		text, isText = string(number), true
	}
	switch name {
	case Int.Name:
		if n, err := strconv.ParseInt(text, 10, 32); err == nil {
			return int(n)
		}
	case String.Name, ID.Name:
		if isText {
			return text
		}
	case Boolean.Name:
		if truth, ok := value.(bool); ok {
			return truth
		}
	default:
		return value
	}
	return nil
}

// valuesRule checks the values in a query. The library's own rule refuses an input that holds an integer of more
// than 64 bits, such as an amount of wei.
func (s *Schema) valuesRule(on *core.Events, report core.AddErrFunc) {
	check := func(name string, t *ast.Type, value *ast.Value) {
		if t == nil || value == nil {
			return
		}
		if _, err := s.coerce(t, plain(value, func(string) any { return unknown{} })); err != nil {
			report(core.Message("%s has an invalid value: %v", name, err), core.At(value.Position))
		}
	}
	checkAll := func(arguments ast.ArgumentList) {
		for _, argument := range arguments {
			check("Argument "+argument.Name, argument.Value.ExpectedType, argument.Value)
		}
	}
	on.OnField(func(_ *core.Walker, field *ast.Field) { checkAll(field.Arguments) })
	on.OnDirective(func(_ *core.Walker, directive *ast.Directive) { checkAll(directive.Arguments) })
	on.OnVariable(func(_ *core.Walker, v *ast.VariableDefinition) {
		check("Variable $"+v.Variable, v.Type, v.DefaultValue)
	})
}
