// Package tracer watches transactions as the node runs them.
//
// A Recording gathers what Parity's and Otterscan's methods report: calls, changes of state and instructions. A
// Directory makes the tracers of the debug methods. Each stops as soon as its result cannot fit in the reply. None of
// them is safe for concurrent use.
package tracer

import (
	"errors"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// ErrTooLarge is a trace that was given up, because it would not fit in a reply.
var ErrTooLarge = errors.New("the trace is too large")

// Options choose what a Recording holds.
type Options struct {
	Calls     bool
	StateDiff bool
	VMTrace   bool
	// SkipPrecompiles leaves out of Calls the inner calls to precompiles that carry no ether, as Parity does.
	SkipPrecompiles bool
	// SkipData leaves out the input and output of Calls, for a search that needs only their addresses.
	SkipData bool
}

// Call is one frame: a call, a creation or a SELFDESTRUCT.
type Call struct {
	Op            vm.OpCode
	From, To      common.Address // To is the new contract of a creation, and the heir of a SELFDESTRUCT
	Value         *big.Int
	Gas, GasUsed  uint64
	Input, Output []byte
	Err           error
	Path          []int // its index among its caller's calls, and so on up; outermost first, and empty at the top
	Children      int
}

// Creates reports whether the frame is a creation.
func (c *Call) Creates() bool { return c.Op == vm.CREATE || c.Op == vm.CREATE2 }

// Recording is what one transaction did.
type Recording struct {
	Output    []byte
	Calls     []Call                          // in the order in which they began
	StateDiff map[common.Address]*AccountDiff // nil unless asked for
	VMTrace   []byte                          // Parity's JSON; nil unless asked for

	options     Options
	room        int
	done        func(*Recording, error)
	precompiles []common.Address
	open        []int // the index in Calls of each frame that has not ended, or -1 for one that is left out
	state       stateWatcher
	steps       stepWriter
}

// callSize is less than the JSON of any call takes, beside its data.
const callSize = 150

// Record returns the hooks that record one transaction. They call done once: when the transaction ends, or with
// ErrTooLarge as soon as the recording cannot fit in room bytes of JSON. They record no more after that.
func Record(options Options, chain *params.ChainConfig, room int, done func(*Recording, error)) *tracing.Hooks {
	r := &Recording{options: options, room: room, done: done}
	hooks := &tracing.Hooks{OnEnter: r.enter, OnExit: r.exit, OnTxEnd: r.end}
	hooks.OnTxStart = func(env *tracing.VMContext, _ *types.Transaction, _ common.Address) {
		r.state = stateWatcher{db: env.StateDB, accounts: map[common.Address]*AccountDiff{}}
		if options.SkipPrecompiles {
			r.precompiles = vm.ActivePrecompiles(chain.Rules(env.BlockNumber, env.Random != nil, env.Time))
		}
	}
	if options.StateDiff {
		r.state.hook(hooks)
	}
	if options.VMTrace {
		hooks.OnOpcode = func(pc uint64, op byte, gas, cost uint64, scope tracing.OpContext, _ []byte, _ int, _ error) {
			if r.fits(0) {
				r.steps.step(pc, vm.OpCode(op), gas, cost, scope)
			}
		}
	}
	return hooks
}

// fits takes size bytes from the room that is left, and reports whether the recording goes on.
func (r *Recording) fits(size int) bool {
	if r.room -= size; r.done != nil && r.room < r.steps.json.Len() {
		r.done(nil, ErrTooLarge)
		r.done = nil
	}
	return r.done != nil
}

func (r *Recording) enter(depth int, code byte, from, to common.Address, input []byte, gas uint64, value *big.Int) {
	if !r.fits(0) {
		return
	}
	call := Call{Op: vm.OpCode(code), From: from, To: to, Gas: gas, Value: new(big.Int)}
	if value != nil {
		call.Value.Set(value)
	}
	if r.options.StateDiff {
		r.state.enter(&call)
	}
	if r.options.VMTrace {
		r.steps.enter(call.Op)
	}
	precompile := depth > 0 && call.Op != vm.SELFDESTRUCT && call.Value.Sign() == 0 && slices.Contains(r.precompiles, to)
	if !r.options.Calls || precompile {
		r.open = append(r.open, -1)
		return
	}
	if len(r.open) > 0 && r.open[len(r.open)-1] >= 0 {
		caller := &r.Calls[r.open[len(r.open)-1]]
		call.Path = append(slices.Clip(caller.Path), caller.Children)
		caller.Children++
	}
	if r.fits(callSize + 2*len(call.Path)) {
		call.Input = r.keep(input)
		r.open, r.Calls = append(r.open, len(r.Calls)), append(r.Calls, call)
	}
}

func (r *Recording) exit(depth int, output []byte, gasUsed uint64, err error, _ bool) {
	if !r.fits(0) {
		return
	}
	if err != nil && !errors.Is(err, vm.ErrExecutionReverted) {
		output = nil // a creation that fails at its end still hands over its code
	}
	if r.options.VMTrace {
		r.steps.exit(err)
	}
	if depth == 0 && !r.options.SkipData {
		r.Output = slices.Clone(output)
	}
	index := r.open[len(r.open)-1]
	r.open = r.open[:len(r.open)-1]
	if index >= 0 {
		call := &r.Calls[index]
		call.Output, call.GasUsed, call.Err = r.keep(output), gasUsed, err
	}
}

// keep copies bytes of the EVM's memory, if they are wanted and fit.
func (r *Recording) keep(data []byte) []byte {
	if r.options.SkipData || !r.fits(2*len(data)) {
		return nil
	}
	return slices.Clone(data)
}

func (r *Recording) end(*types.Receipt, error) {
	if !r.fits(0) {
		return
	}
	if r.options.StateDiff {
		r.StateDiff = r.state.diff()
	}
	if r.options.VMTrace {
		r.VMTrace, r.steps = r.steps.json.Bytes(), stepWriter{}
	}
	r.done(r, nil)
}
