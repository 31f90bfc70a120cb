package graphql

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	gql "github.com/graphql-go/graphql"
	"github.com/graphql-go/graphql/gqlerrors"
	"github.com/graphql-go/graphql/language/ast"
	"github.com/graphql-go/graphql/language/parser"
	"github.com/graphql-go/graphql/language/source"

	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/limit"
)

// document is a parsed query whose fragments are sound.
type document struct {
	text       []byte
	ast        *ast.Document
	operations []*ast.OperationDefinition
	fragments  map[string]*ast.FragmentDefinition
}

// prepare checks a request. The limits come before validation, whose time they bound.
func (s *Service) prepare(w *indexdb.World, r Request) (*operation, error) {
	if len(r.Query) > s.limits.QueryBytes {
		return nil, limit.GraphQLBytes.Errorf("the query is longer than %d bytes", s.limits.QueryBytes)
	}
	schema, err := s.schemaOf(w)
	if err != nil {
		return nil, err
	}
	d, valid := schema.documents.Get(r.Query)
	if !valid {
		if d, err = s.parse(schema, r.Query); err != nil {
			return nil, err
		}
	}
	op := &operation{document: d, schema: schema, limits: s.limits, name: r.OperationName}
	if op.variables, err = parseVariables(r.Variables); err != nil {
		return nil, err
	}
	if err := op.measure(); err != nil {
		return nil, err
	}
	if !valid {
		if err := d.validate(schema, gql.SpecifiedRules...); err != nil {
			return nil, err
		}
		schema.documents.Add(r.Query, d)
	}
	return op, nil
}

func (s *Service) parse(schema *worldSchema, query string) (*document, error) {
	text, nesting := simplify(query)
	// Fragments and arguments nest too, and the parser has no bound of its own.
	if nesting > 16+4*s.limits.Depth {
		return nil, tooDeep(s.limits)
	}
	tree, err := parser.Parse(parser.ParseParams{Source: source.NewSource(&source.Source{Body: text}), Options: parser.ParseOptions{NoSource: true}})
	if err != nil {
		syntax := gqlerrors.FormatError(err)
		first, _, _ := strings.Cut(syntax.Message, "\n") // the rest quotes the query
		described := describe(errors.New(first))
		for _, at := range syntax.Locations {
			described[0].Locations = append(described[0].Locations, Location(at))
		}
		return nil, invalid(described)
	}
	d := &document{text: text, ast: tree, fragments: map[string]*ast.FragmentDefinition{}}
	for _, definition := range tree.Definitions {
		switch definition := definition.(type) {
		case *ast.OperationDefinition:
			d.operations = append(d.operations, definition)
		case *ast.FragmentDefinition:
			d.fragments[definition.Name.Value] = definition
		default:
			return nil, fmt.Errorf("a request cannot hold a %s", definition.GetKind())
		}
	}
	return d, d.validate(schema, gql.UniqueFragmentNamesRule, gql.KnownFragmentNamesRule, gql.NoFragmentCyclesRule, gql.NoUnusedFragmentsRule)
}

func (d *document) validate(schema *worldSchema, rules ...gql.ValidationRuleFn) (err error) {
	// Some rules panic on a type that another rule reports as unknown.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the query is not valid: %v", problem)
		}
	}()
	if result := gql.ValidateDocument(&schema.Schema, d.ast, rules); !result.IsValid {
		return invalid(d.locate(result.Errors))
	}
	return nil
}

var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"""(?s:\\"""|.)*?"""|"(?:\\.|[^"\\])*"|#[^\n\r]*|\x{FEFF}|\w+|[^\s,]`)
})

// simplify blanks what the library's parser gets wrong, so that all else keeps its place: comments, which it
// misreads unless they are ASCII, and arguments that are null, which mean here what absent ones do. It also
// returns how deep brackets nest.
func simplify(query string) (text []byte, nesting int) {
	text = []byte(query)
	blank := func(from, to int) {
		for i := from; i < to; i++ {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
	}
	var kept []int // where each token starts
	var depth, parentheses int
	for _, at := range tokens().FindAllStringIndex(query, -1) {
		token, last := query[at[0]:at[1]], len(kept)-1
		follows := func(c byte) bool { return last >= 1 && text[kept[last]] == c }
		drop := -1 // the tokens before this one to blank with it
		switch token {
		case "(":
			parentheses++
		case ")":
			if parentheses--; follows('(') {
				drop = 1
			}
		case "{", "[":
			depth++
			nesting = max(nesting, depth)
		case "}", "]":
			depth--
		case "null":
			if parentheses > 0 && follows(':') {
				drop = 2
			} else if follows('=') {
				drop = 1
			}
		default:
			if token[0] == '#' || token == "\uFEFF" {
				drop = 0
			}
		}
		if kept = append(kept, at[0]); drop >= 0 {
			blank(kept[last+1-drop], at[1])
			kept = kept[:last+1-drop]
		}
	}
	return text, nesting
}

// parseVariables loses no digit of a number.
func parseVariables(raw json.RawMessage) (variables map[string]any, err error) {
	if len(raw) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&variables) != nil {
		return nil, errors.New("variables must be a JSON object")
	}
	smallNumbersToInts(variables)
	return variables, nil
}

// smallNumbersToInts is for the library's Int, which does not know json.Number.
func smallNumbersToInts(value any) any {
	switch v := value.(type) {
	case json.Number:
		if n, err := strconv.ParseInt(string(v), 10, 32); err == nil {
			return int(n)
		}
	case []any:
		for i := range v {
			v[i] = smallNumbersToInts(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = smallNumbersToInts(v[key])
		}
	}
	return value
}
