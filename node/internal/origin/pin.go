package origin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
)

// ErrPruned marks the error of a provider that has a block, but not its state.
var ErrPruned = errors.New("it may have pruned it: fork a newer block, or use an archive node")

// checkTime is how long a start waits for the provider when the cache could do without it.
const checkTime = 2 * time.Second

// pinKey is the cache's entry that says which block its file is about.
const pinKey = "pin"

type pinEntry struct {
	ChainID hexutil.Uint64  `json:"chainId"`
	Block   json.RawMessage `json:"block"`
}

// findPin sets the chain's id, the pin and the cache.
func (o *Origin) findPin(ctx context.Context) error {
	c := &o.config
	dir := openFolder(c)
	var saved []fileName
	if c.pinned() {
		saved = dir.find(c)
	}
	cause := errNoProvider
	if c.URL != "" {
		if cause = o.pinByProvider(ctx, dir, saved); cause == nil || len(saved) == 0 || ctx.Err() != nil {
			return cause
		}
		// A provider that answers with another chain, or without the block, is not overruled by the cache.
		if errors.As(cause, new(mismatch)) {
			return cause
		}
	}
	if err := o.pinByCache(dir, saved); err != nil {
		return fmt.Errorf("%w, and %w", cause, err)
	}
	o.offline.Store(true)
	if c.URL != "" {
		c.warn(fmt.Errorf("starting from the cache of block %d (%s) of chain %d, unchecked: %w", o.pin.height(), o.pin.Hash, o.chainID, cause))
	}
	return nil
}

func (o *Origin) pinByCache(dir *folder, saved []fileName) error {
	if len(saved) == 0 {
		return fmt.Errorf("the cache in %s does not have the pinned block", dir.shown)
	}
	for _, other := range saved[1:] {
		if other.chainID != saved[0].chainID || other.hash != saved[0].hash {
			return fmt.Errorf("the cache in %s has block %d of both chain %d and chain %d: choose with --fork-chain-id",
				dir.shown, other.number, saved[0].chainID, other.chainID)
		}
	}
	o.cache = dir.open(saved[0], true)
	var entry pinEntry
	err := json.Unmarshal(o.cache.get(pinKey), &entry)
	if err == nil {
		o.chainID = uint64(entry.ChainID)
		o.pinJSON = entry.Block
		o.pin, err = parseHeader(entry.Block)
	}
	if err != nil || o.chainID != saved[0].chainID || short(o.pin.Hash) != saved[0].hash {
		return fmt.Errorf("the cache's file %s has lost its pinned block", o.cache.path)
	}
	return nil
}

func (o *Origin) fileName() fileName {
	return newFileName(o.chainID, o.pin.height(), o.pin.Hash, o.config.Transaction)
}

func (o *Origin) pinByProvider(ctx context.Context, dir *folder, saved []fileName) (err error) {
	c := &o.config
	asking := ctx
	if len(saved) > 0 {
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeoutCause(ctx, checkTime, fmt.Errorf("no answer within %v", checkTime))
		defer cancel()
	}
	var p *provider
	for _, p = range o.providers.Load().all {
		if err = o.askPin(asking, p); err == nil {
			break
		}
	}
	if err != nil {
		return err
	}
	if c.Hash != (common.Hash{}) && o.pin.Hash != c.Hash {
		return p.otherBlock(o.pin.height(), o.pin.Hash, c.Hash)
	}
	name := o.fileName()
	// A run at the latest block reads no earlier run's values: on a dev chain, cheats change that block's state.
	o.cache = dir.open(name, c.pinned())
	if o.cache.get(pinKey) != nil {
		return nil // the first value that the cache lacks finds out how the provider serves state
	}
	if err := p.probeState(ctx, o.pin); err != nil {
		o.cache = nil
		return mismatch{err}
	}
	p.checked.Store(true)
	entry, _ := json.Marshal(pinEntry{hexutil.Uint64(o.chainID), o.pinJSON}) // its parts are valid JSON
	o.cache.put(map[string]json.RawMessage{pinKey: entry}, false)
	dir.admit(name)
	return nil
}

// askPin sets the chain's id and the pin as a provider gives them.
func (o *Origin) askPin(ctx context.Context, p *provider) error {
	c := &o.config
	var at any = "latest"
	switch {
	case c.atTransaction():
		var tx *placement
		if err := p.get(ctx, &tx, "eth_getTransactionByHash", c.Transaction); err != nil {
			return err
		} else if tx == nil || tx.BlockNumber == nil || *tx.BlockNumber == 0 {
			return fmt.Errorf("the provider at %s has no mined transaction %s", p.endpoint, c.Transaction)
		}
		at = *tx.BlockNumber - 1
	case c.Block != nil && *c.Block >= 0:
		at = hexutil.Uint64(*c.Block)
	case c.Block != nil:
		var head hexutil.Uint64
		if err := p.get(ctx, &head, "eth_blockNumber"); err != nil {
			return err
		} else if back := uint64(-*c.Block); back > uint64(head) {
			return fmt.Errorf("cannot fork %d blocks before the latest: the provider at %s is at block %d", back, p.endpoint, head)
		}
		at = head - hexutil.Uint64(-*c.Block)
	}
	found, err := p.identify(ctx, c.ChainID, at)
	o.chainID, o.pin, o.pinJSON = found.chainID, found.header, found.json
	return err
}

type identity struct {
	chainID uint64
	header  *Header
	json    json.RawMessage
}

// identify returns the provider's chain id, unless that is given, and one of its blocks.
func (p *provider) identify(ctx context.Context, chainID uint64, at any) (none identity, err error) {
	calls := []*call{{method: "eth_getBlockByNumber", args: []any{at, false}, needed: true}}
	if chainID == 0 {
		calls = append(calls, &call{method: "eth_chainId"})
	}
	if err := p.send(ctx, calls); err != nil {
		return none, err
	}
	if chainID == 0 {
		if err := p.decode(calls[1], (*hexutil.Uint64)(&chainID)); err != nil {
			return none, err
		}
	}
	number, byNumber := at.(hexutil.Uint64)
	if byNumber && calls[0].lags() {
		var head hexutil.Uint64
		if err := p.get(ctx, &head, "eth_blockNumber"); err != nil {
			return none, err
		} else if head < number {
			return none, mismatch{fmt.Errorf("the provider at %s has no block %d: its latest is %d", p.endpoint, number, head)}
		}
		return none, fmt.Errorf("the provider at %s does not serve block %d; %w", p.endpoint, number, ErrPruned)
	}
	if calls[0].err != nil {
		return none, calls[0].err
	}
	block, err := parseHeader(calls[0].result)
	if err == nil && byNumber && block.height() != uint64(number) {
		err = fmt.Errorf("it is block %d, not %d", block.height(), number)
	}
	if err != nil {
		return none, p.malformed(calls[0], err)
	}
	return identity{chainID, block, calls[0].result}, nil
}

// mismatch is the error of a provider that answers, and cannot serve the pinned block.
type mismatch struct{ error }

func (m mismatch) Unwrap() error { return m.error }

func (p *provider) otherBlock(number uint64, theirs, pinned common.Hash) error {
	return mismatch{fmt.Errorf("the provider at %s has another chain, or a reorg has replaced the pinned block: its block %d is %s, not %s",
		p.endpoint, number, theirs, pinned)}
}

// check makes sure, once, that a provider has the pinned block.
func (o *Origin) check(ctx context.Context, p *provider) error {
	if p.checked.Load() {
		return nil
	}
	found, err := p.identify(ctx, o.chainID, hexutil.Uint64(o.pin.height()))
	if err != nil {
		return err
	} else if found.header.Hash != o.pin.Hash {
		return p.otherBlock(o.pin.height(), found.header.Hash, o.pin.Hash)
	}
	// One that has pruned the state still serves blocks and logs, and each read of state reports the cause.
	if err := p.probeState(ctx, o.pin); err != nil && !errors.Is(err, ErrPruned) {
		return err
	}
	p.checked.Store(true)
	o.offline.Store(false)
	return nil
}

// probeState finds out whether the provider serves a block's state, and whether it takes a hash for a block (EIP-1898).
func (p *provider) probeState(ctx context.Context, b *Header) error {
	probe := func(byNumber bool) (refusal, err error) {
		c := &call{method: "eth_getBalance", args: []any{common.Address{}, blockID{b.height(), b.Hash}.argument(byNumber)}, needed: true}
		err = p.send(ctx, []*call{c})
		return c.err, err
	}
	refusal, err := probe(false)
	if refusal == nil || err != nil {
		return err
	}
	if refusal, err = probe(true); err != nil {
		return err
	} else if refusal != nil {
		return noState(b.height(), refusal)
	}
	p.byNumber.Store(true)
	return nil
}

func noState(number uint64, refusal error) error {
	return fmt.Errorf("the state of block %d is not served (%w); %w", number, refusal, ErrPruned)
}
