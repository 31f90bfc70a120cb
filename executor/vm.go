package executor

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/state"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
)

// Env is the chain, block and state that messages run in.
type Env struct {
	Chain *params.ChainConfig
	Block vm.BlockContext
	State *state.StateDB
	// Engine is [Native] if empty.
	Engine Engine
	// NoBaseFee lets a message with no gas price run, as calls do.
	NoBaseFee bool
	// Tracer sees a Go class's storage access, logs and calls as the opcodes that bytecode would use.
	Tracer *tracing.Hooks
	// Precompiles replaces the fork's own set, unless it is nil.
	Precompiles vm.PrecompiledContracts
}

// VM runs the messages of one block, one after another.
type VM struct {
	executor *Executor
	evm      *vm.EVM
	state    watchedState
	classes  map[common.Hash]*Class
	tracer   *tracing.Hooks // the user's, or nil
	hooks    tracing.Hooks  // the user's, with step as the opcode hook
	probing  bool
}

// NewVM returns a VM for env. Call [VM.Release] when done with it.
func (x *Executor) NewVM(env Env) *VM {
	v := &VM{executor: x, classes: x.all, tracer: env.Tracer}
	if env.Engine == EVM {
		v.classes = x.twinless
	}
	v.state = watchedState{StateDB: env.State, vm: v}
	config := vm.Config{NoBaseFee: env.NoBaseFee}
	if env.Tracer != nil {
		v.state.StateDB = state.NewHookedState(env.State, env.Tracer)
		v.hooks = *env.Tracer
		config.Tracer = &v.hooks
	}
	v.hooks.OnOpcode, v.hooks.OnOpcodeV2 = nil, v.step

	v.evm = vm.NewEVM(env.Block, &v.state, env.Chain, config)
	v.evm.SetJumpDestCache(x.jumps)
	if env.Precompiles != nil {
		v.evm.SetPrecompiles(env.Precompiles)
	}
	return v
}

// Apply runs one message, as [core.ApplyMessage] does. If ctx ends first it returns the cause, and both the
// VM and its state must be thrown away. The caller finalises the state, and tells a tracer where a
// transaction starts and ends.
func (v *VM) Apply(ctx context.Context, msg *core.Message, gas *core.GasPool) (*core.ExecutionResult, error) {
	if ctx.Done() != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		defer context.AfterFunc(ctx, v.evm.Cancel)()
	}
	result, err := core.ApplyMessage(v.evm, msg, gas)
	if v.evm.Cancelled() { // the EVM ends a cancelled call as a success
		return nil, context.Cause(ctx)
	}
	return result, err
}

// Context returns what a tracer's OnTxStart hook takes.
func (v *VM) Context() *tracing.VMContext { return v.evm.GetVMContext() }

// Release gives the VM's buffers back. The VM must not be used again.
func (v *VM) Release() { v.evm.Release() }

// watchedState is the state as the EVM sees it.
type watchedState struct {
	vm.StateDB
	vm *VM
}

// GetCodeHash is the last thing that the EVM asks before it runs a contract. Any hook at all selects the
// slow interpreter loop, so the hook is installed here, and only when the code is a class's. EXTCODEHASH
// installs it too, to no effect: the next contract to run asks again.
func (s *watchedState) GetCodeHash(address common.Address) common.Hash {
	hash := s.StateDB.GetCodeHash(address)
	if v := s.vm; v.tracer == nil {
		v.evm.Config.Tracer = nil
		if v.classes[hash] != nil {
			v.evm.Config.Tracer = &v.hooks
		}
	}
	return hash
}

// AddLog drops the log that [VM.isStatic] tries to write.
func (s *watchedState) AddLog(log *types.Log) {
	if !s.vm.probing {
		s.StateDB.AddLog(log)
	}
}
