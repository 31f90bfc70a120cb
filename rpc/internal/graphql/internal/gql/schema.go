// Package gql executes GraphQL against a schema that is built at run time. gqlparser parses and validates; this
// package adds what that leaves to a server: arguments as Go values, execution and introspection.
//
// It has what the index uses: objects, unions, inputs, enums and scalars. An argument that is null counts as absent.
package gql

import (
	"maps"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
)

// Type is a named type, or a list or non-null form of one.
type Type struct {
	Name, Description string
	// Fields are an object's or an input's. They may be added to until the schema is made.
	Fields Fields

	kind    ast.DefinitionKind
	ref     *ast.Type
	of      *Type // what a list or non-null wraps
	values  map[string]any
	members []*Type
	choose  func(value any) *Type
}

// Fields are by name.
type Fields map[string]*Field

// Field is a field of an object, or of an input, which has only a type and a description.
type Field struct {
	Type        *Type
	Description string
	// Args leaves out an argument whose type is nil.
	Args    map[string]*Type
	Resolve Resolver
}

// Resolver returns a field's value. Env is what [Operation.Execute] was given, and source is the value of the object
// that has the field. A nil pointer is null, a slice is a list, and a scalar is anything that encodes as JSON.
type Resolver func(env, source any, args map[string]any) (any, error)

// The built-in scalars. As arguments they are int, string, bool and string.
var (
	Int     = Scalar("Int", "")
	String  = Scalar("String", "")
	Boolean = Scalar("Boolean", "")
	ID      = Scalar("ID", "")
)

func named(kind ast.DefinitionKind, name string) *Type {
	return &Type{Name: name, kind: kind, ref: ast.NamedType(name, nil)}
}

// Scalar returns a custom scalar. An argument of this type comes unread, as from JSON, with numbers as json.Number.
func Scalar(name, description string) *Type {
	t := named(ast.Scalar, name)
	t.Description = description
	return t
}

// Object returns an object type.
func Object(name string, fields Fields) *Type {
	t := named(ast.Object, name)
	t.Fields = fields
	return t
}

// Input returns an input type. An argument of this type is a map[string]any.
func Input(name string, fields Fields) *Type {
	t := named(ast.InputObject, name)
	t.Fields = fields
	return t
}

// Enum returns an enum for arguments, which come as the values that their names stand for.
func Enum(name string, values map[string]any) *Type {
	t := named(ast.Enum, name)
	t.values = values
	return t
}

// Union returns a union of objects. Choose says which of them a value is.
func Union(name string, members []*Type, choose func(value any) *Type) *Type {
	t := named(ast.Union, name)
	t.members, t.choose = members, choose
	return t
}

// List returns the type of a list of t. An argument of this type is a []any.
func List(t *Type) *Type { return &Type{ref: ast.ListType(t.ref, nil), of: t} }

// NonNull returns t without null.
func NonNull(t *Type) *Type {
	ref := *t.ref
	ref.NonNull = true
	return &Type{ref: &ref, of: t}
}

// Schema is a checked set of types. It does not change, and is safe for concurrent use.
type Schema struct {
	ast       *ast.Schema
	types     map[string]*Type
	resolvers map[*ast.FieldDefinition]Resolver
}

// NewSchema returns the schema of all the types that its two roots lead to. They are named Query and Subscription.
func NewSchema(query, subscription Fields) (*Schema, error) {
	document, err := parser.ParseSchema(validator.Prelude)
	if err != nil {
		return nil, err
	}
	// The library declares @defer, which nothing here would honour.
	document.Directives = slices.DeleteFunc(document.Directives, func(d *ast.DirectiveDefinition) bool { return d.Name == "defer" })
	s := &Schema{
		types:     map[string]*Type{Int.Name: Int, String.Name: String, Boolean.Name: Boolean, ID.Name: ID},
		resolvers: map[*ast.FieldDefinition]Resolver{},
	}
	s.declare(document, Object("Query", query))
	s.declare(document, Object("Subscription", subscription))
	if s.ast, err = validator.ValidateSchemaDocument(document); err != nil {
		return nil, err
	}
	s.addIntrospection()
	return s, nil
}

// declare adds a type to the document, with those that it refers to.
func (s *Schema) declare(document *ast.SchemaDocument, t *Type) {
	for t.of != nil {
		t = t.of
	}
	if s.types[t.Name] == t {
		return
	}
	s.types[t.Name] = t
	definition := &ast.Definition{Kind: t.kind, Name: t.Name, Description: t.Description}
	document.Definitions = append(document.Definitions, definition)
	for _, name := range slices.Sorted(maps.Keys(t.values)) {
		definition.EnumValues = append(definition.EnumValues, &ast.EnumValueDefinition{Name: name})
	}
	for _, member := range t.members {
		definition.Types = append(definition.Types, member.Name)
		s.declare(document, member)
	}
	for _, name := range slices.Sorted(maps.Keys(t.Fields)) {
		field := t.Fields[name]
		declared := &ast.FieldDefinition{Name: name, Description: field.Description, Type: field.Type.ref}
		definition.Fields = append(definition.Fields, declared)
		s.resolvers[declared] = field.Resolve
		s.declare(document, field.Type)
		for _, name := range slices.Sorted(maps.Keys(field.Args)) {
			if argument := field.Args[name]; argument != nil {
				declared.Arguments = append(declared.Arguments, &ast.ArgumentDefinition{Name: name, Type: argument.ref})
				s.declare(document, argument)
			}
		}
	}
}
