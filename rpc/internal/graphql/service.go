// Package graphql serves an index: GraphQL over HTTP and WebSocket, a console, and read-only SQL.
//
// Each world has a schema of its own, which is built when it is first queried and again when its models change.
// One request reads one commit of the index, and is measured against the limits before it runs. The package holds
// no SQL, and leaves the Host and Origin rules to the server that it is mounted on.
//
// A [Service] is safe for concurrent use.
package graphql

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/lru"
	gql "github.com/graphql-go/graphql"
	"github.com/graphql-go/graphql/gqlerrors"
	"github.com/graphql-go/graphql/language/ast"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
)

const cachedSchemas, cachedDocuments = 16, 128

// Limits bounds one request. A zero field takes its default. Its time is bounded by the index's limits.
type Limits struct {
	// QueryBytes bounds the text of a query, and Depth the nesting of its fields.
	QueryBytes, Depth int
	// Cost bounds an estimate of the fields in the answer.
	Cost int
	// PageSize bounds first, last and limit.
	PageSize int
	// RequestBytes bounds a WebSocket message, and ReplyBytes the values in one answer.
	RequestBytes, ReplyBytes int
}

// DefaultLimits returns the limits that zero fields stand for.
func DefaultLimits() Limits {
	return Limits{QueryBytes: 128 << 10, Depth: 32, Cost: 1_000_000, PageSize: 1000, RequestBytes: 16 << 20, ReplyBytes: 256 << 20}
}

func (l Limits) withDefaults() (Limits, error) {
	if min(l.QueryBytes, l.Depth, l.Cost, l.PageSize, l.RequestBytes, l.ReplyBytes) < 0 {
		return l, fmt.Errorf("a limit cannot be negative: %+v", l)
	}
	d := DefaultLimits()
	return Limits{
		QueryBytes:   cmp.Or(l.QueryBytes, d.QueryBytes),
		Depth:        cmp.Or(l.Depth, d.Depth),
		Cost:         cmp.Or(l.Cost, d.Cost),
		PageSize:     cmp.Or(l.PageSize, d.PageSize),
		RequestBytes: cmp.Or(l.RequestBytes, d.RequestBytes),
		ReplyBytes:   cmp.Or(l.ReplyBytes, d.ReplyBytes),
	}, nil
}

// Service answers requests about one index, which it borrows.
type Service struct {
	index   *index.Index
	limits  Limits
	schemas *lru.Cache[common.Address, *worldSchema]
}

// New returns a service. It does no work until its first request.
func New(x *index.Index, limits Limits) (*Service, error) {
	limits, err := limits.withDefaults()
	if err != nil {
		return nil, err
	}
	return &Service{x, limits, lru.NewCache[common.Address, *worldSchema](cachedSchemas)}, nil
}

// Request is a GraphQL request.
type Request struct {
	Query         string `json:"query"`
	OperationName string `json:"operationName"`
	// Variables is a JSON object, or empty.
	Variables json.RawMessage `json:"variables"`
	// World is a world's address or name, or empty for the newest.
	World string `json:"-"`
}

// Response is the answer to a request. It may have both data and errors.
type Response struct {
	Data   json.RawMessage `json:"data,omitempty"`
	Errors []Error         `json:"errors,omitempty"`
}

// Query answers a request from the chain as it is now.
func (s *Service) Query(ctx context.Context, r Request) (response Response) {
	err := s.index.Read(ctx, r.World, func(v *indexdb.View) error {
		op, err := s.prepare(v.World, r)
		if err != nil {
			return err
		}
		if op.kind == ast.OperationTypeSubscription {
			return errNeedsSocket
		}
		response = op.run(v, v)
		return nil
	})
	if err != nil {
		return Response{Errors: describe(err)}
	}
	return response
}

func (s *Service) schemaOf(w *indexdb.World) (*worldSchema, error) {
	if cached, ok := s.schemas.Get(w.Address); ok && slices.Equal(cached.models, w.Models) {
		return cached, nil
	}
	built, err := buildSchema(w.Models)
	if err != nil {
		return nil, fmt.Errorf("building the world's GraphQL schema: %w", err)
	}
	s.schemas.Add(w.Address, built)
	return built, nil
}

// operation is a request that has passed validation and the limits.
type operation struct {
	*document
	schema    *worldSchema
	limits    Limits
	name      string
	kind      string
	variables map[string]any
	shape     *shape
}

// run is one execution of an operation. Resolvers find it in their context.
type run struct {
	*indexdb.View
	schema *worldSchema
	limits Limits
	bytes  int
	abort  error // if set, the answer is this error and no data
}

type runKey struct{}

// run executes the operation, with root as the source of its top fields.
func (op *operation) run(v *indexdb.View, root any) Response {
	r := &run{View: v, schema: op.schema, limits: op.limits}
	// The library is given a context that never ends: it would return while its goroutine still used the view.
	result := gql.Execute(gql.ExecuteParams{
		Schema: op.schema.Schema, AST: op.ast, OperationName: op.name, Args: op.variables, Root: root,
		Context: context.WithValue(context.Background(), runKey{}, r),
	})
	if r.abort != nil {
		return Response{Errors: describe(r.abort)}
	}
	response := Response{Errors: op.locate(result.Errors)}
	if result.Data != nil || slices.ContainsFunc(result.Errors, func(e gqlerrors.FormattedError) bool { return e.Path != nil }) {
		var err error
		if response.Data, err = op.shape.appendJSON(nil, result.Data); err != nil {
			return Response{Errors: describe(err)}
		}
	}
	return response
}
