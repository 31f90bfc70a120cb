package gql

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"github.com/tatami/tatami/internal/limit"
)

// Limits bounds one request.
type Limits struct {
	// Depth bounds the nesting of fields, and Cost an estimate of the fields in the answer.
	Depth, Cost int
	// DefaultPage and PageSize are the rows that the cost assumes of a list with no first, last or limit, and at most.
	DefaultPage, PageSize int
	ReplyBytes            int
}

// Document is a parsed query, for one schema. Once [Document.Prepare] has passed, it is safe for concurrent use.
type Document struct {
	schema *Schema
	ast    *ast.QueryDocument
	valid  bool
}

// Parse reads a query, and checks that its fragments can be spread.
func (s *Schema) Parse(query string, limits Limits) (*Document, error) {
	tree, err := parser.ParseQuery(&ast.Source{Input: query})
	if syntax, ok := errors.AsType[*gqlerror.Error](err); ok {
		if strings.Contains(syntax.Message, "nesting depth") {
			return nil, tooDeep(limits)
		}
		syntax.Message = "Syntax Error: " + syntax.Message
		return nil, invalidOf(syntax)
	} else if err != nil {
		return nil, err
	}
	d := &Document{schema: s, ast: tree}
	return d, d.validate(rules.NewRules(rules.UniqueFragmentNamesRule, rules.KnownFragmentNamesRule, rules.NoFragmentCyclesRule, rules.NoUnusedFragmentsRule))
}

func (d *Document) validate(by *rules.Rules) error {
	return invalidOf(validator.ValidateWithRules(d.schema.ast, d.ast, by)...)
}

// Operation is a query or a subscription with its variables, which has passed validation and the limits.
type Operation struct {
	schema     *Schema
	definition *ast.OperationDefinition
	variables  map[string]any // as from JSON
	limits     Limits
}

// Prepare chooses an operation by its name, which may be empty if there is one. Variables is a JSON object, or empty.
// The limits are checked before validation, whose time they bound.
func (d *Document) Prepare(name string, variables json.RawMessage, limits Limits) (*Operation, error) {
	definition, err := d.choose(name)
	if err != nil {
		return nil, err
	}
	op := &Operation{schema: d.schema, definition: definition, limits: limits}
	if op.variables, err = parseVariables(variables); err != nil {
		return nil, err
	}
	if err := op.measure(d.ast.Operations); err != nil {
		return nil, err
	}
	if !d.valid {
		all := rules.NewDefaultRules()
		all.RemoveRule(rules.MaxIntrospectionDepth.Name) // the cost bounds it
		all.ReplaceRule(rules.ValuesOfCorrectTypeRule.Name, d.schema.valuesRule)
		if err := d.validate(all); err != nil {
			return nil, err
		}
		d.valid = true
	}
	for _, v := range definition.VariableDefinitions {
		if _, err := d.schema.coerce(v.Type, op.variable(v.Variable)); err != nil && op.variables[v.Variable] == nil {
			return nil, invalidOf(gqlerror.ErrorPosf(v.Position, "Variable $%s of required type %s was not provided", v.Variable, v.Type))
		} else if err != nil {
			return nil, invalidOf(gqlerror.ErrorPosf(v.Position, "Variable $%s has an invalid value: %v", v.Variable, err))
		}
	}
	return op, nil
}

func (d *Document) choose(name string) (*ast.OperationDefinition, error) {
	switch chosen := d.ast.Operations.ForName(name); {
	case len(d.ast.Operations) == 0:
		return nil, errors.New("the request has no query")
	case name == "" && len(d.ast.Operations) > 1:
		return nil, errors.New("the request has several operations: choose one with operationName")
	case chosen == nil:
		return nil, fmt.Errorf("the request has no operation named %.80q", name)
	case chosen.Operation == ast.Mutation:
		return nil, errors.New("the index has no mutations: a world is changed by transactions")
	default:
		return chosen, nil
	}
}

// parseVariables loses no digit of a number.
func parseVariables(raw json.RawMessage) (variables map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && decoder.Decode(&variables) != nil {
		return nil, errors.New("variables must be a JSON object")
	}
	return variables, nil
}

// IsSubscription reports whether the operation is a subscription, and not a query.
func (op *Operation) IsSubscription() bool { return op.definition.Operation == ast.Subscription }

func (op *Operation) root() *ast.Definition {
	if op.IsSubscription() {
		return op.schema.ast.Subscription
	}
	return op.schema.ast.Query
}

// variable returns a variable's value as given, or else its default.
func (op *Operation) variable(name string) any {
	if given := op.variables[name]; given != nil {
		return given
	}
	if declared := op.definition.VariableDefinitions.ForName(name); declared != nil && declared.DefaultValue != nil {
		return plain(declared.DefaultValue, nil) // the parser allows no variable in a default
	}
	return nil
}

// arguments returns a field's or a directive's arguments as resolvers get them.
func (op *Operation) arguments(given ast.ArgumentList) (map[string]any, error) {
	args := make(map[string]any, len(given))
	for _, argument := range given {
		if value, err := op.schema.coerce(argument.Value.ExpectedType, plain(argument.Value, op.variable)); err != nil {
			return nil, fmt.Errorf("%s: %w", argument.Name, err)
		} else if value != nil {
			args[argument.Name] = value
		}
	}
	return args, nil
}

func tooDeep(l Limits) error {
	return limit.GraphQLDepth.Errorf("the query nests more than %d deep", l.Depth)
}
