package gql

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/tatami/tatami/internal/limit"
)

// Env is what resolvers share in one execution. Err says why the execution must stop, or is nil.
type Env interface{ Err() error }

// execution writes the answer as it resolves it.
type execution struct {
	*Operation
	env    Env
	out    []byte
	path   []any
	errors []Error
	abort  error
}

// Execute runs the operation, with root as the source of its top fields. Fields that fail are null in the data, and
// listed. If env stops the execution, or the data passes its limit, there is only an error.
func (op *Operation) Execute(env Env, root any) (data json.RawMessage, failed []Error, err error) {
	e := &execution{Operation: op, env: env}
	if !e.object(op.top(), op.root(), root) {
		e.out = []byte("null")
	}
	if e.stopped() {
		return nil, nil, e.abort
	}
	return e.out, e.errors, nil
}

func (e *execution) stopped() bool {
	if e.abort == nil {
		e.abort = e.env.Err()
	}
	if e.abort == nil && len(e.out) > e.limits.ReplyBytes {
		e.abort = limit.ReplyBytes.Errorf("the answer is longer than %d bytes", e.limits.ReplyBytes)
	}
	return e.abort != nil
}

// object writes an object. Like the methods below, it returns false if the value must be null instead.
func (e *execution) object(parent *selected, t *ast.Definition, source any) bool {
	e.out = append(e.out, '{')
	for i, f := range e.selectIn(parent, t) {
		if e.stopped() {
			return false
		}
		if i > 0 {
			e.out = append(e.out, ',')
		}
		e.out = append(append(append(e.out, '"'), f.Alias...), `":`...) // a name needs no escapes
		if f.Name == "__typename" {
			e.out = append(append(append(e.out, '"'), t.Name...), '"')
			continue
		}
		var value any
		err := f.argsErr
		if err == nil {
			value, err = e.schema.resolvers[f.Definition](e.env, source, f.args)
		}
		if !e.member(f.Alias, f, f.Definition.Type, value, err) {
			return false
		}
	}
	e.out = append(e.out, '}')
	return true
}

// member writes a field's value or a list's item, or null where that has failed and may be null.
func (e *execution) member(key any, f *selected, t *ast.Type, value any, err error) bool {
	start := len(e.out)
	e.path = append(e.path, key)
	written := false
	switch {
	case err != nil:
		e.fail(f, err)
	case !isNull(value):
		written = e.value(f, t, value)
	case t.NonNull:
		e.fail(f, errors.New("the field has no value, and cannot be null"))
	}
	e.path = e.path[:len(e.path)-1]
	if !written {
		e.out = append(e.out[:start], "null"...)
	}
	return written || !t.NonNull && e.abort == nil
}

func isNull(value any) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func (e *execution) value(f *selected, t *ast.Type, value any) bool {
	if t.Elem != nil {
		return e.list(f, t.Elem, reflect.ValueOf(value))
	}
	switch definition := e.schema.ast.Types[t.NamedType]; definition.Kind {
	case ast.Object:
		return e.object(f, definition, value)
	case ast.Union:
		return e.object(f, e.schema.ast.Types[e.schema.types[t.NamedType].choose(value).Name], value)
	}
	if t.NamedType == ID.Name {
		value = fmt.Sprint(value)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		e.fail(f, err)
	}
	e.out = append(e.out, encoded...)
	return err == nil
}

func (e *execution) list(f *selected, element *ast.Type, items reflect.Value) bool {
	e.out = append(e.out, '[')
	for i := range items.Len() {
		if i > 0 {
			e.out = append(e.out, ',')
		}
		if e.stopped() || !e.member(i, f, element, items.Index(i).Interface(), nil) {
			return false
		}
	}
	e.out = append(e.out, ']')
	return true
}

func (e *execution) fail(f *selected, err error) {
	if len(e.errors) < maxErrors {
		described := Describe(err)[0]
		described.Locations, described.Path = []Location{{f.Position.Line, f.Position.Column}}, slices.Clone(e.path)
		e.errors = append(e.errors, described)
	}
}
