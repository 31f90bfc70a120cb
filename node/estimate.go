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
//
// If the native engine would run a twin as Go, the estimate is enough for the
// twin's bytecode too, so that it holds on any chain. It may then be somewhat
// above the least, as finding that would take many more runs.
func (n *Node) EstimateGas(ctx context.Context, r Request, at BlockRef, o Overrides) (uint64, error) {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	var s blockEnv
	var err error
	v := n.view()
	switch at {
	case Latest:
		s = n.nextEnv(v, wallTime())
	case Pending:
		s, err = readAsSender(ctx, n, r.From, func(v *view) (blockEnv, error) { return n.pendingEnv(ctx, v) })
	default:
		s, err = n.envAt(ctx, at)
	}
	if err != nil {
		return 0, err
	}
	s = n.waiting(ctx, s)
	mayTick, time := v.mayTickBefore(s), s.header.Time
	if err := errors.Join(s.override(o), r.prepare(s.rules)); err != nil {
		return 0, err
	}
	return n.estimate(ctx, s, r, mayTick && s.header.Time == time)
}

// mayTickBefore reports whether s is a block to come whose time is not fixed,
// and whose state may already hold that time.
func (v *view) mayTickBefore(s blockEnv) bool {
	return v.clock.Next == nil && v.clock.Step == nil && s.header.Number.Uint64() > v.head.Number() &&
		(s.header.Time == v.head.Header.Time || v.pool.size > 0)
}

// estimate returns gas that is enough in s under either engine and, with mayTick,
// a second later too: to store the time costs less where that same time is stored already.
func (n *Node) estimate(ctx context.Context, s blockEnv, r Request, mayTick bool) (gas uint64, err error) {
	if r.Gas != nil && *r.Gas == 0 {
		r.Gas = nil
	}
	c, err := n.newCall(s, r)
	if err != nil {
		return 0, err
	}
	defer func() {
		if c.readError != nil { // the search took it for a lack of gas
			gas, err = 0, c.readError
		}
	}()
	most, err := c.allowance()
	if err != nil {
		return 0, err
	}
	if n.config.EnableTxGasLimit {
		most = n.maxTxGas(most)
	}
	// Bytecode comes first: it needs more gas, and shows whether the engine matters at all.
	c.asBytecode = true
	gas, err = n.searchGas(ctx, c, most)
	if err == nil && mayTick && gas > params.TxGas {
		now, later := c.header, *c.header
		later.Time++
		c.header = &later
		if more, err := n.raiseGas(ctx, c, gas, most); err == nil { // what fails a second later may still be sent in time
			gas = more
		}
		c.header = now
	}
	switch c.asBytecode = false; {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case !c.engineMatters:
		return gas, err
	case err == nil:
		return n.raiseGas(ctx, c, gas, most)
	case n.succeeds(ctx, c, most):
		return 0, rejected("gas required exceeds allowance (%d) as bytecode, which other chains run; it fits as Go, so give a gas limit to send it here", most)
	default:
		return 0, err
	}
}

func (n *Node) succeeds(ctx context.Context, c *call, gas uint64) bool {
	result, err := n.try(ctx, c, gas, nil)
	return err == nil && !result.Failed()
}

// raiseGas returns gas if that is enough for the call, and else what is.
func (n *Node) raiseGas(ctx context.Context, c *call, gas, most uint64) (uint64, error) {
	if n.succeeds(ctx, c, gas) {
		return gas, nil
	}
	more, err := n.searchGas(ctx, c, most)
	return max(gas, more), err
}

// searchGas returns the least gas, up to most, with which the call succeeds.
// Where the engine matters, it settles for a little more.
func (n *Node) searchGas(ctx context.Context, c *call, most uint64) (uint64, error) {
	result, err := n.try(ctx, c, most, nil)
	switch {
	case errors.Is(err, ErrIntrinsicGasLow), err == nil && (errors.Is(result.Err, vm.ErrOutOfGas) || errors.Is(result.Err, vm.ErrCodeStoreOutOfGas)):
		return 0, rejected("gas required exceeds allowance (%d)", most)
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
	short, enough, precision := result.MaxUsedGas-1, most, uint64(1)
	if c.engineMatters { // a system's write to the world is four calls deep, so the first try is usually the last
		precision = result.MaxUsedGas / 16
	}
	for step := precision; enough-short > precision; {
		gas := short + min(step, (enough-short)/2)
		ok := n.succeeds(ctx, c, gas)
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		if ok {
			enough = gas
		} else {
			short, step = gas, max(min(step, enough/2)*2, gas/32)
		}
	}
	return enough, nil
}
