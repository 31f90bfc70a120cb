package worldcmd

import (
	"cmp"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/common"
	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/rpc"
)

const (
	defaultPoll = time.Second
	// indexerMaxWait is how long a query waits for an indexer to fetch the newest blocks.
	indexerMaxWait = 2 * time.Second
)

// indexerConfig describes an index of some other node's chain.
type indexerConfig struct {
	// World is the one to index.
	World common.Address
	// FromBlock is the first block to read. It must not be after the world was spawned.
	FromBlock uint64
	// Database names the SQLite file to make or resume. If it is empty, nothing is kept.
	Database string
	// Poll is the time between looks for new blocks.
	Poll time.Duration

	Limits rpc.IndexLimits
	// RPC holds the server's access rules and limits.
	RPC rpc.Config

	// OnProgress hears of each step along the chain, and OnError of each failure that will be retried.
	OnProgress func(index.Progress)
	OnError    func(error)
}

// startIndexer begins to follow the chain behind a client, which it borrows. It returns a server that has the
// index's routes and no JSON-RPC, and that listens nowhere yet.
func startIndexer(chain *gethrpc.Client, cfg indexerConfig) (*rpc.Server, error) {
	server, err := rpc.New(nil, cfg.RPC)
	if err != nil {
		return nil, err
	}
	x, err := server.ServeIndex(index.Config{
		Source: index.Remote(chain, cfg.World, cmp.Or(cfg.Poll, defaultPoll)), FromBlock: cfg.FromBlock, MaxWait: indexerMaxWait,
		Path: cfg.Database, Scope: index.Scope(cfg.World, cfg.FromBlock), OnProgress: cfg.OnProgress, OnError: cfg.OnError,
	}, cfg.Limits)
	if err == nil {
		err = x.Start()
	}
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return server, nil
}
