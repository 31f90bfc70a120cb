package tatami

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/rpc/graphql"
)

// indexFile is the index's name in the chain's directory.
const indexFile = "index.sqlite"

var errNoIndex = errors.New("the index is turned off (--no-index)")

// IndexLimits bounds queries. A zero field takes its default, or the server's limit of the same meaning.
type IndexLimits struct {
	GraphQL graphql.Limits
	Index   index.Limits
}

// served is an index on a server's routes.
type served struct {
	index   *index.Index
	graphql *graphql.Service
	refusal error // why there is no index
}

func serveIndex(server *rpc.Server, cfg index.Config, limits IndexLimits, shared rpc.Limits) (s served, err error) {
	cfg.Limits = limits.Index
	cfg.Limits.SQLBytes = cmp.Or(cfg.Limits.SQLBytes, shared.ReplyBytes)
	cfg.Limits.Subscribers = cmp.Or(cfg.Limits.Subscribers, shared.Filters)
	limits.GraphQL.RequestBytes = cmp.Or(limits.GraphQL.RequestBytes, shared.RequestBytes)
	limits.GraphQL.ReplyBytes = cmp.Or(limits.GraphQL.ReplyBytes, shared.ReplyBytes)
	if s.index, err = index.New(cfg); err != nil {
		return served{}, err
	}
	if s.graphql, err = graphql.New(s.index, limits.GraphQL); err != nil {
		return served{}, err
	}
	s.graphql.Mount(server)
	return s, nil
}

func (s served) close() error {
	if s.index == nil {
		return nil
	}
	return s.index.Close()
}

// openIndex does no work on the index, except to refuse at once a stored one that it could not use.
func (d *Devnet) openIndex(cfg Config) (err error) {
	if cfg.NoIndex {
		d.served.refusal = errNoIndex
	} else if d.Info().Hardfork.Before(node.Shanghai) { // no world can run
		d.served.refusal = d.CheckWorld()
	}
	if d.served.refusal != nil {
		graphql.MountRefusal(d.server, d.served.refusal)
		return nil
	}
	config := index.Config{Source: &nodeSource{node: d.With(node.Options{AllTransactions: true})}, Scope: indexScope(common.Address{}, 0), OnError: cfg.Chain.OnError}
	if cfg.Chain.Dir != "" {
		config.Path = filepath.Join(cfg.Chain.Dir, indexFile)
	}
	cfg.Index.Index.SubscriberQueue = cmp.Or(cfg.Index.Index.SubscriberQueue, cfg.Chain.SubscriberQueue)
	if d.served, err = serveIndex(d.server, config, cfg.Index, cfg.RPC.Limits); err != nil {
		return err
	}
	if _, err := os.Stat(config.Path); err == nil {
		return d.served.index.Open()
	}
	return nil
}

// indexScope is stored in the index, so its wording is part of the format.
func indexScope(world common.Address, fromBlock uint64) string {
	if world == (common.Address{}) {
		return fmt.Sprintf("every world from block %d", fromBlock)
	}
	return fmt.Sprintf("the world %s from block %d", world, fromBlock)
}

// Query runs a GraphQL query on the world that was migrated last, or else the genesis world,
// and decodes its data into result as [json.Unmarshal] does.
// Variables may be nil. It sees every transaction that has been mined.
func (d *Devnet) Query(ctx context.Context, query string, variables map[string]any, result any) error {
	return d.QueryWorld(ctx, "", query, variables, result)
}

// QueryWorld is [Devnet.Query] for the world that has an address or a name.
func (d *Devnet) QueryWorld(ctx context.Context, world, query string, variables map[string]any, result any) error {
	if d.served.refusal != nil {
		return d.served.refusal
	}
	encoded, err := json.Marshal(variables)
	if err != nil {
		return fmt.Errorf("the query's variables: %w", err)
	}
	response := d.served.graphql.Query(ctx, graphql.Request{Query: query, Variables: encoded, World: world})
	for _, failure := range response.Errors {
		err = errors.Join(err, failure)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(response.Data, result)
}

// nodeSource gives the index the devnet's own chain.
type nodeSource struct {
	node   *node.Node
	waited common.Hash // the head when Wait last returned
}

func (s *nodeSource) Head(context.Context) (index.Block, error) {
	head := s.node.Head()
	return index.Block{Number: head.Number(), Hash: head.Hash}, nil
}

func (s *nodeSource) Hash(ctx context.Context, number uint64) (common.Hash, error) {
	block, err := s.node.Block(ctx, node.AtNumber(number))
	if block == nil {
		return common.Hash{}, err
	}
	return block.Hash, nil
}

func (s *nodeSource) GenesisLogs(context.Context) ([]*types.Log, error) {
	return s.node.GenesisLogs(), nil
}

func (s *nodeSource) Logs(ctx context.Context, from uint64, to index.Block, topics []common.Hash) (logs []*types.Log, err error) {
	query := node.LogQuery{From: node.AtNumber(from), To: node.AtNumber(to.Number), Topics: [][]common.Hash{topics}}
	if from < to.Number {
		if logs, err = s.node.Logs(ctx, query); errors.As(err, new(*node.LimitError)) {
			err = fmt.Errorf("%w: %w", index.ErrTooWide, err)
		}
		return logs, err
	}
	block, err := s.node.Block(ctx, query.From) // whose logs no limit on clients may hide
	if block == nil {
		return nil, err
	}
	return slices.DeleteFunc(block.Logs(), func(log *types.Log) bool { return !query.Matches(log) }), nil
}

func (s *nodeSource) Calls(ctx context.Context, hashes []common.Hash) ([]index.Call, error) {
	calls := make([]index.Call, len(hashes))
	for i, hash := range hashes {
		tx, err := s.node.Transaction(ctx, hash)
		if err != nil {
			return nil, err
		}
		if tx != nil { // else the chain has moved, which the index will notice
			calls[i] = index.Call{From: tx.From, To: tx.To(), Nonce: tx.Nonce(), Data: tx.Data()}
		}
	}
	return calls, nil
}

// Wait subscribes only while it waits, so that a busy chain queues nothing for the index.
func (s *nodeSource) Wait(ctx context.Context) (err error) {
	blocks := s.node.Subscribe(node.Blocks)
	defer blocks.Close()
	if s.node.Head().Hash == s.waited {
		if _, err = blocks.Next(ctx); errors.Is(err, node.ErrSlowSubscriber) {
			err = nil
		}
	}
	s.waited = s.node.Head().Hash
	return err
}
