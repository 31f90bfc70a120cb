package node

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// EstimateGas returns the least gas with which a request succeeds. At Latest,
// as at Pending, it runs with the next block's number and time, and allows for
// the clock to tick before that block is mined.
func (n *Node) EstimateGas(ctx context.Context, r Request, at BlockRef, o Overrides) (uint64, error) {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	var s scene
	var err error
	v := n.view()
	if at == Latest {
		s = n.nextScene(v, wallTime())
	} else if s, err = n.sceneAt(ctx, at); err != nil {
		return 0, err
	}
	mayTick, time := v.mayTickBefore(s), s.header.Time
	if err := errors.Join(s.override(o), r.prepare(s.rules)); err != nil {
		return 0, err
	}
	return n.estimate(ctx, s, r, mayTick && s.header.Time == time)
}

// mayTickBefore reports whether s is a block to come whose time is not fixed,
// and whose state may already hold that time.
func (v *view) mayTickBefore(s scene) bool {
	return v.clock.Next == nil && v.clock.Step == nil && s.header.Number.Uint64() > v.head.Number() &&
		(s.header.Time == v.head.Header.Time || v.pool.size > 0)
}

// estimate returns the least gas that is enough in s and, with mayTick, a second
// later too: to store the time costs less where that same time is stored already.
func (n *Node) estimate(ctx context.Context, s scene, r Request, mayTick bool) (uint64, error) {
	if r.Gas != nil && *r.Gas == 0 {
		r.Gas = nil
	}
	c, err := n.newCall(s, r)
	if err != nil {
		return 0, err
	}
	gas, err := n.leastGas(ctx, c)
	if err != nil || !mayTick || gas == params.TxGas {
		return gas, err
	}
	later := *c.header
	later.Time++
	c.header = &later
	if result, err := n.try(ctx, c, gas, nil); err == nil && !result.Failed() {
		return gas, nil
	}
	more, _ := n.leastGas(ctx, c) // what fails a second later may still be sent in time
	return max(gas, more), context.Cause(ctx)
}

func (n *Node) leastGas(ctx context.Context, c *call) (uint64, error) {
	enough, err := c.allowance()
	if err != nil {
		return 0, err
	}
	if n.config.EnableTxGasLimit {
		enough = n.maxTxGas(enough)
	}
	result, err := n.try(ctx, c, enough, nil)
	switch {
	case errors.Is(err, ErrIntrinsicGasLow), err == nil && (errors.Is(result.Err, vm.ErrOutOfGas) || errors.Is(result.Err, vm.ErrCodeStoreOutOfGas)):
		return 0, rejected("gas required exceeds allowance (%d)", enough)
	case err != nil:
		return 0, err
	case result.Failed():
		return 0, failure(result)
	case result.MaxUsedGas == params.TxGas:
		return params.TxGas, nil // no code ran
	}
	// The gas used before refunds is often just enough. If not, the cause is
	// usually the 64th that each call holds back, or the stipend that a store
	// must leave; so look just above it, in growing steps, before halving.
	short := result.MaxUsedGas - 1
	for step := uint64(1); short+1 < enough; {
		gas := short + min(step, (enough-short)/2)
		result, err := n.try(ctx, c, gas, nil)
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		if err == nil && !result.Failed() {
			enough = gas
		} else {
			short, step = gas, max(min(step, enough/2)*2, gas/32)
		}
	}
	return enough, nil
}
