package tatami

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/node"
)

// indexFile is the index's name in the chain's directory.
const indexFile = "index.sqlite"

var errNoIndex = errors.New("the index is turned off (--no-index)")

// openIndex does no work on the index, except to refuse at once a stored one that it could not use.
func (d *Devnet) openIndex(cfg Config) error {
	if cfg.NoIndex {
		d.server.RefuseIndex(errNoIndex)
		return nil
	}
	if d.Info().Hardfork.Before(node.Shanghai) { // no world can run
		d.server.RefuseIndex(d.CheckWorld())
		return nil
	}
	source := &nodeSource{node: d.Node.With(node.Options{AllTransactions: true})}
	// On a fork, to compare every record would be to fetch all of them.
	source.restored = d.Info().Fork == nil && (d.Info().Resumed || cfg.Chain.LoadState+cfg.Chain.State != "")
	worlds := &remoteWorlds{node: d.Node, named: cfg.ForkWorlds, onError: cfg.Chain.OnError}
	config := index.Config{Source: &forkSource{nodeSource: source, worlds: worlds}, Scope: index.Scope(common.Address{}, 0), OnError: cfg.Chain.OnError}
	if cfg.Chain.Dir != "" && d.Info().Fork == nil { // a fork's index depends on the worlds that this run asks for
		config.Database = filepath.Join(cfg.Chain.Dir, indexFile)
	}
	cfg.Index.Index.SubscriberQueue = cmp.Or(cfg.Index.Index.SubscriberQueue, cfg.Chain.SubscriberQueue)
	x, err := d.server.ServeIndex(config, cfg.Index)
	if err != nil {
		return err
	}
	if _, err := os.Stat(config.Database); err == nil {
		return x.Open()
	}
	return nil
}

// Query runs a GraphQL query on the world that was migrated last, or else the genesis world,
// and decodes its data into result as [json.Unmarshal] does.
// Variables may be nil. It sees every transaction that has been mined.
func (d *Devnet) Query(ctx context.Context, query string, variables map[string]any, result any) error {
	return d.QueryWorld(ctx, "", query, variables, result)
}

// QueryWorld is [Devnet.Query] for the world that has an address or a name.
func (d *Devnet) QueryWorld(ctx context.Context, world, query string, variables map[string]any, result any) error {
	return d.server.Query(ctx, world, query, variables, result)
}
