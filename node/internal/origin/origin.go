// Package origin reads the remote chain that a fork begins from.
//
// An Origin is pinned to one block, by its hash, and shows nothing that came after it. So no answer ever changes,
// and each is kept: in memory, and in a cache on disk from which a later run can start with no provider.
//
//	Account, Slot, BlockHash    never wait: they say whether the value is known
//	Fetch, Block, Logs, ...     look in the cache, join a request under way, or ask a provider
//
// A provider is only ever asked to read: it gets no transaction and no calldata. All methods are safe for concurrent use.
package origin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/ledger"
)

// Config says which chain to read, and at which block.
type Config struct {
	URL      string   // empty: only the cache
	MoreURLs []string // other providers of the same chain, which take turns with URL

	Block       *int64      // nil: the latest; negative: so many before the latest
	Hash        common.Hash // if set, what Block's hash must be
	Transaction common.Hash // if set, pin the block before this transaction's; see [Origin.Replay]
	ChainID     uint64      // 0: ask the provider

	Headers        http.Header
	Timeout        time.Duration // these four are remote.Options
	Retries        int
	Backoff        time.Duration
	CallsPerSecond float64

	CacheDir   string // empty: tatami/fork in the user's cache folder
	CacheBytes int64  // 0: DefaultCacheBytes
	NoCache    bool

	OnError func(error) // hears of what goes wrong without stopping the fork
}

// pinned reports whether the Config names the same block in every run.
func (c *Config) pinned() bool { return c.atTransaction() || c.Block != nil && *c.Block >= 0 }

func (c *Config) atTransaction() bool { return c.Transaction != common.Hash{} }

// Warning is what Config.OnError hears.
type Warning struct{ Cause error }

func (w Warning) Error() string { return w.Cause.Error() }
func (w Warning) Unwrap() error { return w.Cause }

func (c *Config) warn(err error) {
	if c.OnError != nil {
		c.OnError(Warning{err})
	}
}

// Origin is a remote chain up to its pinned block.
type Origin struct {
	config    Config
	chainID   uint64
	pin       *Header
	pinJSON   json.RawMessage
	replay    *Block
	cache     *cache
	providers atomic.Pointer[providers]
	// offline is set from a start that no provider answered until one does.
	offline atomic.Bool

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup // requests

	mu      sync.Mutex
	flights map[string]*flight // by the key of each question that they ask

	accounts known[accountAt, ledger.Account]
	slots    known[slotAt, common.Hash]
	hashes   known[uint64, common.Hash]
}

var errClosed = errors.New("the fork is closed")

// Open pins a block. If the cache has it, the provider need not answer; if it does, its block is the one that counts.
func Open(ctx context.Context, config Config) (*Origin, error) {
	switch {
	case config.atTransaction() && config.Block != nil:
		return nil, errors.New("a fork begins at a block or at a transaction, and both were given")
	case config.URL == "" && (!config.pinned() || config.NoCache):
		return nil, errors.New("a fork needs a provider's URL, unless its block is pinned and in the cache")
	}
	list, err := newProviders(config)
	if err != nil {
		return nil, err
	}
	o := &Origin{config: config, flights: map[string]*flight{}}
	o.life, o.end = context.WithCancelCause(context.Background())
	o.providers.Store(list)
	if err := o.findPin(ctx); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	o.hashes.put(o.pin.height(), o.pin.Hash)
	if o.pin.height() > 0 {
		o.hashes.put(o.pin.height()-1, o.pin.ParentHash)
	}
	if config.atTransaction() {
		if o.replay, err = o.readReplay(ctx); err != nil {
			return nil, errors.Join(err, o.Close())
		}
	}
	return o, nil
}

// Close ends the requests under way, and tidies the cache's file. What is known can still be read.
func (o *Origin) Close() error {
	o.mu.Lock()
	o.end(errClosed)
	o.mu.Unlock()
	o.running.Wait()
	if o.cache != nil {
		o.cache.close()
	}
	return nil
}

// ChainID returns the remote chain's id.
func (o *Origin) ChainID() uint64 { return o.chainID }

// Pin returns the pinned block.
func (o *Origin) Pin() Header { return *o.pin }

// Host returns all that may be shown of the provider's URL: its scheme and host. It is empty if there is no provider.
func (o *Origin) Host() string {
	if list := o.providers.Load().all; len(list) > 0 {
		return list[0].endpoint.String()
	}
	return ""
}

// Config returns the Config that the Origin was opened with, but with the URLs that it now uses.
func (o *Origin) Config() Config { return o.providers.Load().config }

// SetURL changes to another provider, once that has shown that it has the pinned block.
func (o *Origin) SetURL(ctx context.Context, url string) error {
	if url == "" {
		return errors.New("the provider's URL is empty")
	}
	list, err := newProviders(o.Config().WithURL(url))
	if err != nil {
		return err
	}
	if err := o.check(ctx, list.all[0]); err != nil {
		return err
	}
	o.providers.Store(list)
	return nil
}

// WithURL returns the Config for another provider. Headers hold keys, so they go along only to the same host.
func (c Config) WithURL(url string) Config {
	if !sameHost(c.URL, url) {
		c.Headers = nil
	}
	c.URL, c.MoreURLs = url, nil
	return c
}
