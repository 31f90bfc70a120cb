// Package stack makes the Solidity stack trace of a call or a transaction that failed, by running it again and following
// solc's source maps.
package stack

import (
	"bytes"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/source"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
)

// maxFrames bounds a trace. The innermost are kept.
const maxFrames = 64

// Frame is one function on the stack. What cannot be known is left empty.
type Frame struct {
	// Address is whose code ran, and Depth that of its call, from 0.
	Address  common.Address `json:"address"`
	Depth    int            `json:"depth"`
	Contract string         `json:"contract,omitempty"`
	Function string         `json:"function,omitempty"`
	File     string         `json:"file,omitempty"`
	Line     int            `json:"line,omitempty"`
	// Text is that line.
	Text string `json:"text,omitempty"`
	// Cause says, in the innermost frame of a call that failed with no data, why that was: the EVM's error, such as
	// "out of gas", or what the compiler's own checks refused.
	Cause string `json:"cause,omitempty"`
}

// String returns the frame as in "Vault.withdraw (src/Vault.sol:6)". Its names come from files, so they may hold any
// character.
func (f Frame) String() string {
	name := f.Contract + "." + f.Function
	switch {
	case f.Contract == "" && f.Function == "":
		return f.Address.Hex()
	case f.Contract == "" || f.Function == "":
		name = f.Contract + f.Function
	}
	if f.Line == 0 {
		return name
	}
	return fmt.Sprintf("%s (%s:%d)", name, f.File, f.Line)
}

// Of runs one call or transaction through replay. It returns the stack at the failure, innermost first, and nothing
// for a success.
func Of(store *artifacts.Store, replay func(node.NewTracer) error) (frames []Frame, err error) {
	err = replay(func(node.TraceInfo) (*tracing.Hooks, error) {
		hooks := new(tracing.Hooks)
		Follow(store, hooks, func(found []Frame) { frames = found })
		return hooks, nil
	})
	return frames, err
}

// Follow adds to the hooks of one call or transaction, of which only OnEnter and OnExit may be among those that it
// needs. Done gets the stack, as from [Of].
func Follow(store *artifacts.Store, hooks *tracing.Hooks, done func([]Frame)) {
	follow(&tracer{store: store}, hooks, done)
}

func follow(t *tracer, hooks *tracing.Hooks, done func([]Frame)) {
	others := *hooks
	hooks.OnTxStart = func(env *tracing.VMContext, _ *types.Transaction, _ common.Address) { t.state = env.StateDB }
	hooks.OnOpcode = t.step
	hooks.OnEnter = func(depth int, op byte, from, to common.Address, input []byte, gas uint64, value *big.Int) {
		if t.enter(vm.OpCode(op), to, input, value); others.OnEnter != nil {
			others.OnEnter(depth, op, from, to, input, gas, value)
		}
	}
	hooks.OnExit = func(depth int, output []byte, gasUsed uint64, err error, reverted bool) {
		if ended := t.exit(output, err); len(t.calls) == 0 {
			done(ended.stack())
		}
		if others.OnExit != nil {
			others.OnExit(depth, output, gasUsed, err, reverted)
		}
	}
}

type tracer struct {
	store *artifacts.Store
	state tracing.StateDB
	calls []*call
	// entered counts the calls that have begun.
	entered int
	// onFailure, if not nil, is told of each call that fails.
	onFailure func(*call)
}

// call is one frame of the EVM.
type call struct {
	position
	address   common.Address
	depth     int
	index     int // how many calls began before it
	entry     entry
	bareError error // how it failed, if that was by itself and with no data
	selector  []byte
	program   *artifacts.Program // nil for code that is not known
	reason    string             // how its source would spell the cause of its failure
	output    common.Hash        // the hash of its revert data
	// cause is the last call below, if that failed and nothing has been done about it since. Site is this call's own
	// position when it made that one.
	cause *call
	site  []activation
}

func (t *tracer) enter(op vm.OpCode, to common.Address, input []byte, value *big.Int) {
	c := &call{address: to, depth: len(t.calls), index: t.entered}
	t.entered++
	c.entry = entry{paid: value != nil && value.Sign() > 0, creates: op == vm.CREATE || op == vm.CREATE2}
	if c.entry.creates {
		c.program = t.store.Creation(input)
	} else {
		c.selector = bytes.Clone(input[:min(4, len(input))])
		code := t.state.GetCode(to)
		if target, ok := types.ParseDelegation(code); ok {
			code = t.state.GetCode(target)
		}
		c.program = t.store.Runtime(code)
	}
	if c.program != nil {
		c.steps = c.program.Steps()
	}
	t.calls = append(t.calls, c)
}

func (t *tracer) step(pc uint64, opcode byte, _, _ uint64, _ tracing.OpContext, _ []byte, _ int, _ error) {
	c, op := t.calls[len(t.calls)-1], vm.OpCode(opcode)
	if op == vm.SLOAD || op == vm.SSTORE || op >= vm.LOG0 && op <= vm.LOG4 {
		c.cause = nil // it has caught the failure, and goes on
	}
	c.entry.advance(op)
	c.advance(pc, op)
}

// exit ends the innermost call, and returns it if it has failed.
func (t *tracer) exit(output []byte, err error) *call {
	c := t.calls[len(t.calls)-1]
	t.calls = t.calls[:len(t.calls)-1]
	switch hash := crypto.Keccak256Hash; {
	case err == nil:
		c = nil
	case c.cause != nil && c.cause.output == hash(output): // it passes the failure on
		c.output = c.cause.output
	default:
		c.cause, c.output, c.site = nil, hash(output), c.atFailure()
		if c.reason = reasonIn(c.program, output); len(output) == 0 {
			c.bareError = err
		}
	}
	if c != nil && t.onFailure != nil {
		t.onFailure(c)
	}
	if len(t.calls) > 0 {
		caller := t.calls[len(t.calls)-1]
		if caller.cause = c; c != nil {
			caller.site = caller.atCall()
		}
	}
	return c
}

// stack returns the frames from a call that has failed down to its cause, innermost first. Nil has none.
func (c *call) stack() (frames []Frame) {
	for ; c != nil; c = c.cause {
		frames = append(frames, c.frames()...)
	}
	slices.Reverse(frames)
	return frames[:min(len(frames), maxFrames)]
}

// frames returns a call's part of the stack, outermost first.
func (c *call) frames() []Frame {
	frames := c.located()
	frames[len(frames)-1].Cause = c.explain()
	return frames
}

// located returns at least one frame.
func (c *call) located() (frames []Frame) {
	outer := Frame{Address: c.address, Depth: c.depth}
	if c.program == nil {
		return []Frame{outer}
	}
	outer.Contract = c.program.Name
	called, known := abitype.Find(c.program.ABI().Functions, c.selector)
	outer.Function = called.Name
	site := withReason(c.program, withCalled(c.program, c.site, called.Name), c.reason)
	if len(site) == 0 {
		return []Frame{outer}
	}
	if first := site[0].function; known && first.Name != called.Name && first.Name != "fallback" {
		if _, err := c.program.ABI().Function(first.Name, 0); err == nil { // the optimizer has merged two equal functions
			return []Frame{outer}
		}
		frames = append(frames, outer)
	}
	current := map[*source.File]bool{}
	for _, a := range site[max(0, len(site)-maxFrames):] {
		file := a.function.File
		if _, asked := current[file]; !asked {
			current[file] = c.program.IsCurrent(file)
		}
		frame := Frame{Address: c.address, Depth: c.depth, Contract: a.function.Contract, Function: a.function.Name}
		if a.at >= 0 && current[file] {
			frame.File = file.Path
			frame.Line, frame.Text = file.Line(a.at)
			frame.Text = fmt.Sprintf("%.300s", frame.Text)
		}
		frames = append(frames, frame)
	}
	return frames
}
