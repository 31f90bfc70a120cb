package node

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// EstimateGas returns the least gas with which a request runs as it does with
// plenty, or where the code can tell the difference, the least with which it
// succeeds. At Latest, as at Pending, it runs with the next block's number and
// time, and allows for the clock to tick before that block is mined.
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
	if mayTick {
		gas = n.searchGasLater(ctx, c, most)
	}
	switch {
	case gas == 0:
		gas, err = n.searchGas(ctx, c, most)
	case gas == params.TxGas, c.lastForecast.Exact && !c.lastForecast.ReadTime: // the time made no difference
	default:
		gas, err = n.raiseGas(ctx, c, gas, most)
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

// searchGasLater returns the gas that a call needs a second after its block's time. That is seldom less than it needs
// at that time, so one more run confirms it. It is 0 if the call fails then, as it may still be sent in time.
func (n *Node) searchGasLater(ctx context.Context, c *call, most uint64) uint64 {
	now, later := c.header, *c.header
	later.Time++
	c.header = &later
	gas, _ := n.searchGas(ctx, c, most)
	c.header = now
	return gas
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
	if err != nil {
		return 0, err
	}
	return max(gas, more), nil
}

// searchGas returns the least gas, up to most, with which the call succeeds.
// Where the engine matters, it settles for a little more.
func (n *Node) searchGas(ctx context.Context, c *call, most uint64) (uint64, error) {
	c.forecast = &c.lastForecast
	result, err := n.try(ctx, c, most, nil)
	switch c.forecast = nil; {
	case errors.Is(err, ErrIntrinsicGasLow), err == nil && (errors.Is(result.Err, vm.ErrOutOfGas) || errors.Is(result.Err, vm.ErrCodeStoreOutOfGas)):
		return 0, rejected("gas required exceeds allowance (%d)", most)
	case err != nil:
		return 0, err
	case result.Failed():
		return 0, failure(result)
	case result.MaxUsedGas == params.TxGas:
		return params.TxGas, nil // no code ran
	case c.lastForecast.Exact:
		return c.lastForecast.Gas, nil
	}
	short, enough, precision := result.MaxUsedGas-1, most, uint64(1)
	if c.engineMatters { // a system's write to the world is four calls deep, so the first try is usually the last
		precision = result.MaxUsedGas / 16
	}
	// A forecast that is not certain is still usually right, and then two runs prove it.
	for _, gas := range []uint64{c.lastForecast.Gas, c.lastForecast.Gas - 1} {
		switch {
		case c.engineMatters || gas <= short || gas >= enough:
		case n.succeeds(ctx, c, gas):
			enough = gas
		default:
			short = gas
		}
	}
	// If not, the answer is seldom far above what is too little; so look there in growing steps, before halving.
	for step := precision; enough-short > precision && ctx.Err() == nil; {
		gas := short + min(step, (enough-short)/2)
		if n.succeeds(ctx, c, gas) {
			enough = gas
		} else {
			short, step = gas, max(min(step, enough/2)*2, gas/32)
		}
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return enough, nil
}
