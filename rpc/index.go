package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/rpc/internal/explorer"
	"github.com/tatami/tatami/rpc/internal/graphql"
	"github.com/tatami/tatami/rpc/internal/relay"
)

// IndexLimits bounds queries. A zero field takes its default, or the server's limit of the same meaning.
type IndexLimits struct {
	GraphQL GraphQLLimits
	Index   SQLLimits
}

// GraphQLLimits bounds one GraphQL request: QueryBytes, Depth, Cost, PageSize, RequestBytes and ReplyBytes.
type GraphQLLimits = graphql.Limits

// SQLLimits bounds the index's database and feed: SQLTime, SQLRows, SQLBytes, Subscribers and SubscriberQueue.
type SQLLimits = index.Limits

// DefaultIndexLimits returns the limits that zero fields stand for.
func DefaultIndexLimits() IndexLimits {
	return IndexLimits{graphql.DefaultLimits(), index.DefaultLimits()}
}

// mountedIndex is the index behind /graphql and /sql, or the reason why there is none.
type mountedIndex struct {
	index   *index.Index
	graphql *graphql.Service
	refusal error
}

// ServeIndex makes an index, and serves it at /graphql, /sql and /ready until Close closes it. It is for Tatami's own
// wiring, which calls it or [Server.RefuseIndex] once, before the server is used.
func (s *Server) ServeIndex(config index.Config, limits IndexLimits) (*index.Index, error) {
	server := s.config.Limits
	config.Limits = limits.Index
	config.Limits.SQLBytes = cmp.Or(config.Limits.SQLBytes, server.ReplyBytes)
	config.Limits.Subscribers = cmp.Or(config.Limits.Subscribers, server.Filters)
	limits.GraphQL.RequestBytes = cmp.Or(limits.GraphQL.RequestBytes, server.RequestBytes)
	limits.GraphQL.ReplyBytes = cmp.Or(limits.GraphQL.ReplyBytes, server.ReplyBytes)
	x, err := index.New(config)
	if err != nil {
		return nil, err
	}
	service, err := graphql.New(x, limits.GraphQL)
	if err != nil {
		return nil, err
	}
	service.Mount(s)
	s.index = mountedIndex{index: x, graphql: service}
	s.mux.HandleFunc("GET /ready", s.serveReady)
	if s.metrics != nil {
		s.metrics.registry.MustRegister(indexMetrics(x)...)
	}
	return x, nil
}

// ServeExplorer serves the explorer for a world, after [Server.ServeIndex] on a server that has no node. The page reads
// the chain through this server, which borrows a client of it and makes no more than some calls a second.
func (s *Server) ServeExplorer(chain *gethrpc.Client, world common.Address, callsPerSecond int) {
	s.mux.Handle("/", explorer.Handler())
	s.mux.Handle("POST /{$}", relay.New(s.ctx, s.index.index, chain, world, callsPerSecond, s.config.Version))
}

// RefuseIndex answers at /graphql and /sql that there is no index, and why.
func (s *Server) RefuseIndex(why error) {
	graphql.MountRefusal(s, why)
	s.index = mountedIndex{refusal: why}
}

// Query runs a GraphQL query in process, and decodes its data into result. World is an address, a name, or empty
// for the world that was migrated last.
func (s *Server) Query(ctx context.Context, world, query string, variables map[string]any, result any) error {
	if s.index.graphql == nil {
		return cmp.Or(s.index.refusal, errors.New("the server has no index"))
	}
	encoded, err := json.Marshal(variables)
	if err != nil {
		return fmt.Errorf("the query's variables: %w", err)
	}
	response := s.index.graphql.Query(ctx, graphql.Request{Query: query, Variables: encoded, World: world})
	for _, failure := range response.Errors {
		err = errors.Join(err, failure)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(response.Data, result)
}

func (m mountedIndex) close() error {
	if m.index == nil {
		return nil
	}
	return m.index.Close()
}
