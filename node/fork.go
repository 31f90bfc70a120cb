package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/origin"
)

// Fork describes a chain that goes on from a block of a remote one, its origin. The node reads the origin as it needs
// to, keeps what it has read in a cache on disk, and never writes to it.
//
// A Fork with no URL, Block or Transaction describes a plain chain. It only holds settings for [Node.ForkConfig].
type Fork struct {
	URL      string   // of the provider; empty: read only the cache
	MoreURLs []string // other providers of the same chain, which take turns with URL

	Block       *int64      // to pin; nil: the latest, or a saved fork's; negative: so many before the latest
	Transaction common.Hash // in place of Block: pin the block before this one's, and mine its block up to and with it
	ChainID     uint64      // of the origin; 0: ask the provider

	Headers        http.Header
	Timeout        time.Duration // of one request; 0: 45 seconds
	Retries        int           // of a request that fails; 0: the default; negative: none
	Backoff        time.Duration // the wait before the first of them, which then doubles; 0: 250 ms
	CallsPerSecond float64       // 0: as many as the provider takes

	CacheDir   string // empty: tatami/fork in the user's cache folder
	CacheBytes int64  // the bound on that folder; 0: the default
	NoCache    bool   // neither read nor write the folder
}

func (f *Fork) active() bool {
	return f != nil && (f.URL != "" || f.Block != nil || f.Transaction != common.Hash{})
}

// start names where f was asked to begin. It is empty for a plain chain.
func (f *Fork) start() string {
	switch {
	case !f.active():
		return ""
	case f.Transaction != common.Hash{}:
		return f.Transaction.Hex()
	case f.Block != nil:
		return fmt.Sprint(*f.Block)
	default:
		return "latest"
	}
}

func (f *Fork) check() error {
	if f != nil && f.Block != nil && f.Transaction != (common.Hash{}) {
		return invalid("fork-block-number conflicts with fork-transaction-hash")
	}
	return nil
}

// clone returns a copy that shares nothing with f, which may be nil.
func (f *Fork) clone() *Fork {
	c := *cmp.Or(f, new(Fork))
	if c.MoreURLs, c.Headers = slices.Clone(c.MoreURLs), c.Headers.Clone(); c.Block != nil {
		c.Block = new(*c.Block)
	}
	return &c
}

// ForkInfo says what a fork lies on.
type ForkInfo struct {
	Host    string // all that may be shown of the provider's URL, as the rest may hold a key
	ChainID uint64 // of the origin
	Number  uint64 // of the pinned block
	Hash    common.Hash
}

func (c *chain) forkInfo() *ForkInfo {
	if c.origin == nil {
		return nil
	}
	return &ForkInfo{c.origin.Host(), c.origin.ChainID(), c.first.Number(), c.first.Hash}
}

// origins are the remote chains that a node has open: its chain's, and after a load also those of its snapshots.
type origins struct {
	changing sync.Mutex // held by a reset, load or change of URL, from before it opens one until it has published
	open     []*origin.Origin
	used     atomic.Bool // the node has been a fork
}

// openOrigin pins a block of f's chain. If hash is set, the block must have it.
func (n *Node) openOrigin(ctx context.Context, f *Fork, hash common.Hash) (*origin.Origin, error) {
	o, err := origin.Open(ctx, origin.Config{
		URL: f.URL, MoreURLs: f.MoreURLs, Block: f.Block, Hash: hash, Transaction: f.Transaction, ChainID: f.ChainID,
		Headers: f.Headers, Timeout: f.Timeout, Retries: f.Retries, Backoff: f.Backoff, CallsPerSecond: f.CallsPerSecond,
		CacheDir: f.CacheDir, CacheBytes: f.CacheBytes, NoCache: f.NoCache, OnError: n.report,
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), providerError(err))
	}
	n.origins.used.Store(true)
	n.origins.open = append(n.origins.open, o)
	return o, nil
}

// changeOrigin runs a change that may open an origin, and then closes those that nothing leads to any more. The
// change's context also ends when the node closes.
func (n *Node) changeOrigin(ctx context.Context, change func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(n.life, func() { cancel(ErrClosed) })()
	n.origins.changing.Lock()
	defer n.origins.changing.Unlock()
	if n.life.Err() != nil {
		return ErrClosed
	}
	err := change(ctx)
	if len(n.origins.open) == 0 {
		return err
	}
	v := n.view()
	needed := map[*origin.Origin]bool{v.chain.origin: true}
	for s := v.snapshots; s != nil; s = s.previous {
		needed[s.chain.origin] = true
	}
	n.origins.open = slices.DeleteFunc(n.origins.open, func(o *origin.Origin) bool {
		if !needed[o] {
			n.report(o.Close())
		}
		return !needed[o]
	})
	return err
}

func (o *origins) close() (err error) {
	o.changing.Lock()
	defer o.changing.Unlock()
	for _, open := range o.open {
		err = errors.Join(err, open.Close())
	}
	o.open = nil
	return err
}

// ForkConfig returns the settings of the last fork that the node was given, for a caller who would change some of them
// with ResetFork. Its URL may hold a key, and must not be shown.
func (n *Node) ForkConfig() Fork { return *n.view().fork.clone() }

// SetForkURL has a fork read its origin from another provider, which must have the pinned block.
func (n *Node) SetForkURL(ctx context.Context, url string) error {
	return n.changeOrigin(ctx, func(ctx context.Context) error {
		v := n.view()
		if v.chain.origin == nil {
			return invalid("the chain is not a fork, so it has no URL to change")
		}
		if err := v.chain.origin.SetURL(ctx, url); err != nil {
			return providerError(err)
		}
		return n.set(func(d *draft) {
			d.fork = d.fork.clone()
			d.fork.URL, d.fork.MoreURLs, d.fork.Headers = url, nil, v.chain.origin.Config().Headers
		})
	})
}

// Reset returns to the start of the chain: to genesis or, on a fork, to the pinned block. It ends all snapshots. The
// mining mode, the chain id and impersonation stay as they are.
func (n *Node) Reset() error {
	return n.changeOrigin(n.life, func(ctx context.Context) error {
		v := n.view()
		return n.resetTo(ctx, v.chain.origin, v.rules, v.fork)
	})
}

// ResetFork is Reset onto a new fork, or onto a plain chain if f is nil. The chain id and the hardfork become those of
// a node that starts so, except that Options.FullReset keeps the id. If it fails, nothing has changed.
func (n *Node) ResetFork(ctx context.Context, f *Fork) error {
	if err := f.check(); err != nil {
		return err
	}
	return n.changeOrigin(ctx, func(ctx context.Context) (err error) {
		v := n.view()
		var o *origin.Origin
		if f = cmp.Or(f, v.fork.settingsOnly()).clone(); f.active() {
			if o, err = n.openOrigin(ctx, f, common.Hash{}); err != nil {
				return err
			}
		} else if v.chain.origin == nil {
			return n.resetTo(ctx, nil, v.rules, f)
		}
		choice := n.firstRules(o)
		if n.options.FullReset {
			choice.ChainID = v.rules.ChainID
		}
		return n.resetTo(ctx, o, newRules(choice), f)
	})
}

// settingsOnly returns f without what makes it a fork, or belongs to its provider.
func (f *Fork) settingsOnly() *Fork {
	f = f.clone()
	f.URL, f.MoreURLs, f.Headers, f.Block, f.Transaction, f.ChainID = "", nil, nil, nil, common.Hash{}, 0
	return f
}

// resetTo starts the chain again, on an origin or on none.
func (n *Node) resetTo(ctx context.Context, o *origin.Origin, r *rules, f *Fork) error {
	first, err := n.firstChainState(ctx, o, r)
	if err != nil {
		return err
	}
	return n.setMining(func(d *draft) error {
		if o != d.chain.origin {
			if r.ChainID != d.rules.ChainID {
				d.firstChainID = r.ChainID
			}
			d.rules = r.withSigners(d.rules.signers)
		}
		d.chainState, d.snapshots, d.instance, d.fork = first, nil, randomID(), f
		if n.options.FullReset {
			d.resetModes(&n.config)
		}
		return nil
	})
}
