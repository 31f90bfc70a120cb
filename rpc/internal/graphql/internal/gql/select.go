package gql

import (
	"errors"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
)

// selected is one name in an object of the answer, for which the query may ask in several places.
type selected struct {
	*ast.Field // the first of them
	args       map[string]any
	argsErr    error
	sets       []ast.SelectionSet
	// inner caches what the sets select, for each type that the field's value has had.
	inner map[*ast.Definition][]*selected
}

// selectIn returns the fields that are selected below this one, in an object of a type.
func (op *Operation) selectIn(parent *selected, object *ast.Definition) []*selected {
	fields, known := parent.inner[object]
	if !known {
		byName := map[string]*selected{}
		for _, set := range parent.sets {
			fields = op.collect(fields, byName, set, object)
		}
		if parent.inner == nil {
			parent.inner = map[*ast.Definition][]*selected{}
		}
		parent.inner[object] = fields
	}
	return fields
}

func (op *Operation) collect(fields []*selected, byName map[string]*selected, set ast.SelectionSet, object *ast.Definition) []*selected {
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			if !op.includes(s.Directives) {
				continue
			}
			if byName[s.Alias] == nil {
				first := &selected{Field: s}
				first.args, first.argsErr = op.arguments(s.Arguments)
				byName[s.Alias], fields = first, append(fields, first)
			}
			byName[s.Alias].sets = append(byName[s.Alias].sets, s.SelectionSet)
		case *ast.InlineFragment:
			if op.includes(s.Directives) && op.applies(s.TypeCondition, object) {
				fields = op.collect(fields, byName, s.SelectionSet, object)
			}
		case *ast.FragmentSpread:
			if op.includes(s.Directives) && op.applies(s.Definition.TypeCondition, object) {
				fields = op.collect(fields, byName, s.Definition.SelectionSet, object)
			}
		}
	}
	return fields
}

// includes obeys @skip and @include.
func (op *Operation) includes(directives ast.DirectiveList) bool {
	return !slices.ContainsFunc(directives, func(d *ast.Directive) bool {
		condition := plain(d.Arguments.ForName("if").Value, op.variable)
		return d.Name == "skip" && condition == true || d.Name == "include" && condition == false
	})
}

// applies reports whether a fragment on a type, or on none, is for an object.
func (op *Operation) applies(condition string, object *ast.Definition) bool {
	return condition == "" || slices.Contains(op.schema.ast.PossibleTypes[condition], object)
}

func (op *Operation) top() *selected {
	return &selected{sets: []ast.SelectionSet{op.definition.SelectionSet}}
}

// Subscribed returns the one field that a subscription selects, and its arguments.
func (op *Operation) Subscribed() (field string, args map[string]any, err error) {
	fields := op.selectIn(op.top(), op.root())
	if len(fields) != 1 {
		return "", nil, errors.New("a subscription must select only one top level field")
	}
	return fields[0].Name, fields[0].args, fields[0].argsErr
}
