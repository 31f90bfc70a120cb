package tracer

import (
	"encoding/json"
	"hash/maphash"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// A gauge counts what one transaction's tracers gather, as the bytes that it will be in their result.
type gauge struct {
	room int
	full func() // called once, when the room is used up
}

// add counts bytes, and reports whether they and all before them fit.
func (g *gauge) add(bytes int) bool {
	if g.room < 0 {
		return false
	}
	if g.room -= bytes; g.room < 0 {
		g.full()
	}
	return g.room >= 0
}

// The least bytes of JSON for one of each.
const (
	accountSize  = 50
	slotSize     = 70
	preimageSize = 70
	selectorSize = 15
	logSize      = 100
)

// counter counts for one of go-ethereum's tracers in Go, which keep no account of their own. It sees each event first,
// and the tracer sees none once the gauge is full.
type counter struct {
	*gauge
	config struct{ WithLog, IncludePrecompiles, DiffMode, DisableCode bool }

	keepsCalls, keepsSelectors, keepsPreimages, keepsState, keepsAccesses bool
	// nests says that the result is a tree, in which each frame's JSON is copied once for every frame above it.
	nests bool

	precompiles []common.Address // whose calls the tracer drops
	inDropped   bool
	depth       int
	seed        maphash.Seed
	seen        map[uint64]bool // hashes of what the tracer keeps only once
}

// count puts a counter between the EVM and the tracer of that name. The others gather next to nothing.
func (g *gauge) count(name string, config json.RawMessage, hooks *tracing.Hooks, chain *params.ChainConfig) {
	c := &counter{gauge: g, seed: maphash.MakeSeed(), seen: map[uint64]bool{}}
	_ = decodeConfig(config, &c.config) // the tracer has accepted the members that it knows
	switch name {
	case "flatCallTracer":
		c.keepsCalls = true
	case "erc7562Tracer":
		c.keepsCalls, c.keepsPreimages, c.keepsAccesses, c.nests, c.config.IncludePrecompiles = true, true, true, true, true
	case "4byteTracer":
		c.keepsSelectors = true
	case "keccak256PreimageTracer":
		c.keepsPreimages = true
	case "prestateTracer":
		c.keepsState = true
	default:
		return
	}
	c.wrap(hooks, chain)
}

func (c *counter) wrap(hooks *tracing.Hooks, chain *params.ChainConfig) {
	own := *hooks
	if own.OnTxStart != nil {
		hooks.OnTxStart = func(env *tracing.VMContext, tx *types.Transaction, from common.Address) {
			if !c.config.IncludePrecompiles {
				c.precompiles = vm.ActivePrecompiles(chain.Rules(env.BlockNumber, env.Random != nil, env.Time))
			}
			if c.keepsState {
				counted := *env
				counted.StateDB, env = countedState{env.StateDB, c}, &counted
			}
			own.OnTxStart(env, tx, from)
		}
	}
	if own.OnEnter != nil {
		hooks.OnEnter = func(depth int, op byte, from, to common.Address, input []byte, gas uint64, value *big.Int) {
			c.depth = depth
			c.inDropped = depth > 0 && (vm.OpCode(op) == vm.CALL || vm.OpCode(op) == vm.STATICCALL) && slices.Contains(c.precompiles, to)
			if c.add(c.entrySize(input)) {
				own.OnEnter(depth, op, from, to, input, gas, value)
			}
		}
	}
	if own.OnExit != nil {
		hooks.OnExit = func(depth int, output []byte, gasUsed uint64, err error, reverted bool) {
			if c.add(c.inFrame(2 * len(output))) {
				own.OnExit(depth, output, gasUsed, err, reverted)
			}
			c.depth, c.inDropped = depth-1, false
		}
	}
	if own.OnLog != nil && c.config.WithLog {
		hooks.OnLog = func(log *types.Log) {
			if c.add(c.inFrame(logSize + 69*len(log.Topics) + 2*len(log.Data))) {
				own.OnLog(log)
			}
		}
	}
	if own.OnOpcode != nil {
		hooks.OnOpcode = func(pc uint64, op byte, gas, cost uint64, scope tracing.OpContext, returned []byte, depth int, err error) {
			if c.add(c.stepSize(vm.OpCode(op), scope)) {
				own.OnOpcode(pc, op, gas, cost, scope, returned, depth, err)
			}
		}
	}
	if own.OnTxEnd != nil {
		hooks.OnTxEnd = func(receipt *types.Receipt, err error) {
			c.keepsState = false // what it reads now is not kept as it is
			if c.add(0) {
				own.OnTxEnd(receipt, err)
			}
		}
	}
}

// copiesAllowed is how many copies of a nested result count as one.
const copiesAllowed = 4

// inFrame is what bytes of the running frame's JSON count as.
func (c *counter) inFrame(bytes int) int {
	switch {
	case c.inDropped:
		return 0
	case c.nests:
		return max(bytes, bytes*c.depth/copiesAllowed)
	default:
		return bytes
	}
}

func (c *counter) entrySize(input []byte) int {
	switch {
	case c.keepsCalls:
		return c.inFrame(2*callSize + 2*c.depth + 2*len(input))
	case c.keepsSelectors && len(input) >= 4 && c.isNew(maphash.Comparable(c.seed, [2]any{[4]byte(input), len(input)})):
		return selectorSize
	default:
		return 0
	}
}

// maxPadding is how far past a frame's memory go-ethereum's tracers read a preimage, as zeros.
const maxPadding = 1 << 20

func (c *counter) stepSize(op vm.OpCode, scope tracing.OpContext) int {
	switch op {
	case vm.KECCAK256:
		stack, memory := scope.StackData(), scope.MemoryData()
		if !c.keepsPreimages || len(stack) < 2 {
			return 0
		}
		offset, size, end := stack[len(stack)-1].Uint64(), stack[len(stack)-2].Uint64(), uint64(len(memory))
		if size > end+maxPadding {
			return 0
		}
		if start := min(offset, end); c.isNew(maphash.Bytes(c.seed, memory[start:min(start+size, end)]) + size) {
			return preimageSize + 2*int(size)
		}
	case vm.SLOAD, vm.SSTORE, vm.TLOAD, vm.TSTORE, vm.EXTCODESIZE, vm.EXTCODEHASH, vm.EXTCODECOPY:
		if c.keepsAccesses {
			return c.inFrame(slotSize)
		}
	}
	return 0
}

func (c *counter) isNew(hash uint64) bool {
	known := c.seen[hash]
	c.seen[hash] = true
	return !known
}

// countedState counts what the prestate tracer reads, which it does once for each account and slot that it keeps.
type countedState struct {
	tracing.StateDB
	*counter
}

func (s countedState) GetBalance(address common.Address) *uint256.Int {
	if s.keepsState {
		size := accountSize
		if !s.config.DiffMode && !s.config.DisableCode {
			size += 2 * len(s.GetCode(address))
		}
		s.add(size)
	}
	return s.StateDB.GetBalance(address)
}

func (s countedState) GetState(address common.Address, slot common.Hash) common.Hash {
	if s.keepsState {
		s.add(2 * slotSize)
	}
	return s.StateDB.GetState(address, slot)
}
