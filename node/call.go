package node

import (
	"context"
	"errors"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth/tracers/logger"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/limit"
)

// call is a request made ready to run in an environment, any number of times.
type call struct {
	blockEnv
	tx      *Tx
	msg     *core.Message // its gas is the most that the call may have
	balance uint256.Int   // of the sender

	lastForecast  executor.Forecast // of the search for its gas
	engineMatters bool              // the chain's engine is native, and a try has met a twin
	readError     error             // of the first try that could not read its state, after which no other runs
}

// newCall readies a prepared request. It runs whatever its nonce, and however
// little it offers for gas, but must be able to pay what it offers.
func (n *Node) newCall(s blockEnv, r Request) (*call, error) {
	gas := min(s.header.GasLimit, n.config.CallGas)
	if r.Gas != nil {
		gas = min(*r.Gas, n.config.CallGas) // clients ask for 2^63-1 to mean all there is
	}
	s.rules = s.rules.withSigners(n.view().rules.signers)
	sender, err := s.account(r.From, r.To)
	if err != nil {
		return nil, err
	}
	if r.Nonce != nil && *r.Nonce != sender.Nonce {
		sender.Nonce = *r.Nonce // it decides the address of a new contract
		s.state = s.state.With(sender, nil, false)
	}
	c := &call{blockEnv: s, tx: r.unsigned(s.rules, sender.Nonce, gas)}
	c.msg = s.message(c.tx).SkipNonceCheck()
	if c.msg.GasFeeCap.Lt(c.msg.GasTipCap) {
		return nil, rejection(core.ErrTipAboveFeeCap)
	}
	if c.msg.BlobGasFeeCap != nil && c.msg.BlobGasFeeCap.IsZero() {
		c.blobFee = new(big.Int)
	}
	if cost, overflow := uint256.FromBig(c.tx.Cost()); n.options.FundCalls && !overflow && sender.Balance.Lt(cost) {
		sender.Balance = *cost
		c.state = c.state.With(sender, nil, false)
	}
	c.balance = sender.Balance
	return c, nil
}

// allowance is the most gas that the sender can pay for, up to the call's own.
func (c *call) allowance() (uint64, error) {
	balance := c.balance
	spare, short := new(uint256.Int).SubOverflow(&balance, c.msg.Value)
	if short {
		return 0, rejected("%w: address %s have %v want %v", core.ErrInsufficientFunds, c.msg.From, &balance, c.msg.Value)
	}
	if !c.msg.GasFeeCap.IsZero() && spare.Div(spare, c.msg.GasFeeCap).LtUint64(c.msg.GasLimit) {
		return spare.Uint64(), nil
	}
	return c.msg.GasLimit, nil
}

// startCall begins a run for the call with the given gas, which must be within its allowance.
func (n *Node) startCall(c *call, gas uint64, tracer *tracing.Hooks) (*run, *core.Message) {
	r, msg := n.begin(c.blockEnv, tracer), *c.msg
	r.gas, msg.GasLimit = core.NewGasPool(gas), gas
	if msg.GasFeeCap.CmpBig(c.header.BaseFee) < 0 { // zero caps turn the base fee check off
		msg.GasFeeCap, msg.GasTipCap = new(uint256.Int), new(uint256.Int)
	}
	return r, &msg
}

// try runs the call for its result alone.
func (n *Node) try(ctx context.Context, c *call, gas uint64, tracer *tracing.Hooks) (*core.ExecutionResult, error) {
	if c.readError != nil {
		return nil, c.readError
	}
	r, msg := n.startCall(c, gas, tracer)
	defer r.release()
	r.console.Discard = true
	result, err := r.apply(ctx, msg)
	c.readError = r.readError()
	c.engineMatters = c.engineMatters || c.rules.Engine == executor.Native && r.vm.MetTwin()
	return result, err
}

// callAt readies a request at a block. Its gas is what the sender can pay for.
func (n *Node) callAt(ctx context.Context, r Request, at BlockRef, o Overrides) (*call, error) {
	s, err := n.envAt(ctx, at)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.override(o), r.prepare(s.rules)); err != nil {
		return nil, err
	}
	c, err := n.newCall(s, r)
	if err != nil {
		return nil, err
	}
	gas, err := c.allowance()
	if err == nil && gas < c.msg.GasLimit && (r.Gas != nil || gas < params.TxGas) {
		err = rejected("%w: address %s can pay for %d gas", core.ErrInsufficientFunds, r.From, gas)
	}
	c.msg.GasLimit = gas
	return c, err
}

// Call runs a request at the end of a block, changes nothing, and returns its
// output. A call that fails gives a RevertError or a HaltError.
func (n *Node) Call(ctx context.Context, r Request, at BlockRef, o Overrides) ([]byte, error) {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	c, err := n.callAt(ctx, r, at, o)
	if err != nil {
		return nil, err
	}
	var tracer *tracing.Hooks
	if n.config.TraceCall != nil {
		tracer = n.config.TraceCall(ctx)
	}
	run, msg := n.startCall(c, c.msg.GasLimit, tracer)
	defer run.release()
	run.console.Discard = n.config.OnConsoleLog == nil
	result, err := run.apply(ctx, msg)
	if err != nil {
		return nil, err
	}
	for _, line := range run.console.Take() {
		n.config.OnConsoleLog(line)
	}
	if errors.Is(result.Err, vm.ErrOutOfGas) && msg.GasLimit == n.config.CallGas {
		return nil, limit.CallGas.Errorf("out of gas: a call may have at most %d", n.config.CallGas)
	}
	if err := failure(result); err != nil {
		return nil, err
	}
	return result.ReturnData, nil
}

// AccessListResult is the accounts and slots that a call touches.
type AccessListResult struct {
	AccessList types.AccessList
	GasUsed    uint64 // with that list
	Err        error  // the call's own RevertError or HaltError, if it failed
}

// AccessList returns the EIP-2930 access list of a request. Twins run as
// bytecode, so that the list and its gas are those of any chain.
func (n *Node) AccessList(ctx context.Context, r Request, at BlockRef, o Overrides) (*AccessListResult, error) {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	c, err := n.callAt(ctx, r, at, o)
	if err != nil {
		return nil, err
	}
	c.asBytecode = true
	warm := map[common.Address]struct{}{r.From: {}}
	if r.To != nil {
		warm[*r.To] = struct{}{}
	} else {
		warm[crypto.CreateAddress(r.From, c.msg.Nonce)] = struct{}{}
	}
	for address := range c.ownPrecompiles() {
		warm[address] = struct{}{}
	}
	for _, authorization := range r.AuthorizationList {
		if authority, err := authorization.Authority(); err == nil {
			warm[authority] = struct{}{}
		}
	}
	// The list changes the gas, which may change the path; go on until it settles.
	given := logger.NewAccessListTracer(r.AccessList, warm)
	for last := given; ; {
		c.msg.AccessList = last.AccessList()
		tracer := logger.NewAccessListTracer(c.msg.AccessList, warm)
		result, err := n.try(ctx, c, c.msg.GasLimit, tracer.Hooks())
		if last != given && errors.Is(err, ErrIntrinsicGasLow) { // the list alone costs more gas than the call has
			return &AccessListResult{c.msg.AccessList, c.msg.GasLimit, &HaltError{vm.ErrOutOfGas}}, nil
		}
		if err != nil {
			return nil, err
		}
		if tracer.Equal(last) {
			return &AccessListResult{c.msg.AccessList, result.UsedGas, failure(result)}, nil
		}
		last = tracer
	}
}
