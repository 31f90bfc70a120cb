package tatami

import (
	"cmp"
	"errors"
	"time"

	"github.com/ethereum/go-ethereum/common"
	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/rpc"
)

// DefaultPoll is what a zero [IndexerConfig.Poll] stands for.
const DefaultPoll = time.Second

// indexerPatience is how long a query waits for an indexer to fetch the newest blocks.
const indexerPatience = 2 * time.Second

// IndexerConfig describes an index of some other node's chain.
type IndexerConfig struct {
	// World is the one to index. Zero means every contract that announces itself as a world.
	World common.Address
	// FromBlock is the first block to read. It must not be after the world was spawned.
	FromBlock uint64
	// Database names the SQLite file to make or resume. If it is empty, nothing is kept.
	Database string
	// Poll is the time between looks for new blocks.
	Poll time.Duration

	Limits IndexLimits
	// RPC holds the server's access rules and limits.
	RPC rpc.Config

	// OnProgress hears of each step along the chain, and OnError of each failure that will be retried.
	OnProgress func(index.Progress)
	OnError    func(error)
}

// Indexer is an index that runs alone, with the routes that it has in a devnet.
type Indexer struct {
	server *rpc.Server
	served served
}

// NewIndexer starts to follow the chain behind a client, which it borrows. It opens no port.
func NewIndexer(chain *gethrpc.Client, cfg IndexerConfig) (*Indexer, error) {
	if cfg.Poll < 0 {
		return nil, errors.New("the time between polls is negative")
	}
	server, err := rpc.New(nil, cfg.RPC)
	if err != nil {
		return nil, err
	}
	x := &Indexer{server: server}
	x.served, err = serveIndex(server, index.Config{
		Source: index.Remote(chain, cfg.World, cmp.Or(cfg.Poll, DefaultPoll)), FromBlock: cfg.FromBlock, Patience: indexerPatience,
		Path: cfg.Database, Scope: indexScope(cfg.World, cfg.FromBlock), OnProgress: cfg.OnProgress, OnError: cfg.OnError,
	}, cfg.Limits, cfg.RPC.Limits)
	if err == nil {
		err = x.served.index.Start()
	}
	if err != nil {
		return nil, errors.Join(err, x.Close())
	}
	return x, nil
}

// Server returns the server, to listen with or to serve as an http.Handler. It has no JSON-RPC.
func (x *Indexer) Server() *rpc.Server { return x.server }

// Close stops the server and then the index. It may be called again.
func (x *Indexer) Close() error { return errors.Join(x.server.Close(), x.served.close()) }
