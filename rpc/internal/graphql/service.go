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
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/lru"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/limit"
	"github.com/tatami/tatami/rpc/internal/graphql/internal/gql"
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
	// RequestBytes bounds a WebSocket message, and ReplyBytes the data of one answer.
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
	Errors []gql.Error     `json:"errors,omitempty"`
}

// refusal is the error of a request that is itself at fault.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

var errNeedsSocket = refusal{errors.New("a subscription needs a WebSocket that speaks " + protocol)}

// Query answers a request from the chain as it is now.
func (s *Service) Query(ctx context.Context, r Request) Response { return respond(s.query(ctx, r)) }

func (s *Service) query(ctx context.Context, r Request) (response Response, err error) {
	err = s.index.Read(ctx, r.World, func(v *indexdb.View) error {
		op, err := s.prepare(v.World, r)
		if err != nil {
			return err
		}
		if op.IsSubscription() {
			return errNeedsSocket
		}
		response, err = op.run(v, v)
		return err
	})
	return response, err
}

// respond turns an error that left no data into a response.
func respond(response Response, err error) Response {
	if err != nil {
		return Response{Errors: gql.Describe(err)}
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
	*gql.Operation
	schema *worldSchema
	limits Limits
}

func (s *Service) prepare(w *indexdb.World, r Request) (*operation, error) {
	if len(r.Query) > s.limits.QueryBytes {
		return nil, limit.GraphQLBytes.Errorf("the query is longer than %d bytes", s.limits.QueryBytes)
	}
	schema, err := s.schemaOf(w)
	if err != nil {
		return nil, err
	}
	limits := gql.Limits{Depth: s.limits.Depth, Cost: s.limits.Cost, DefaultPage: defaultPage, PageSize: s.limits.PageSize, ReplyBytes: s.limits.ReplyBytes}
	document, cached := schema.documents.Get(r.Query)
	if !cached {
		if document, err = schema.Parse(r.Query, limits); err != nil {
			return nil, refusal{err}
		}
	}
	op, err := document.Prepare(r.OperationName, r.Variables, limits)
	if err != nil {
		return nil, refusal{err}
	}
	schema.documents.Add(r.Query, document)
	return &operation{op, schema, s.limits}, nil
}

// run is one execution of an operation, which its resolvers share.
type run struct {
	*indexdb.View
	schema *worldSchema
	limits Limits
}

// run executes the operation, with root as the source of its top fields.
func (op *operation) run(v *indexdb.View, root any) (response Response, err error) {
	response.Data, response.Errors, err = op.Execute(&run{v, op.schema, op.limits}, root)
	return response, err
}
