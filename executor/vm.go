package executor

import (
	"cmp"
	"context"
	"errors"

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
	// Limits are mainnet's if zero.
	Limits Limits
	// Impersonator may be nil.
	Impersonator Impersonator
	// ReadTime, unless nil, is set to true when a message reads the block's timestamp. Watching for that slows the EVM.
	ReadTime *bool
	// Forecast, unless nil, is set to that of the last message. Making it slows the EVM.
	Forecast *Forecast
	// Provisional says that the state holds guesses, so a class's panic is not worth reporting.
	Provisional bool
}

// VM runs the messages of one block, one after another.
type VM struct {
	executor *Executor
	evm      *vm.EVM
	state    watchedState
	classes  map[common.Hash]*Class // those that run as Go
	tracer   *tracing.Hooks         // the user's, or nil
	hooks    tracing.Hooks          // the user's, with step as the opcode hook
	brief    *tracing.Hooks         // hooks less step, if a watched frame needs that only at its start; else nil
	watching bool                   // the hooks stay installed for the rest of the message
	probing  bool
	metTwin  bool
	readTime *bool
	quiet    bool // see Env.Provisional

	halting   halting
	payments  payments
	limiter   limiter
	allowance allowance
	forecast  forecaster
	signer    Impersonator
}

// NewVM returns a VM for env. Call [VM.Release] when done with it.
func (x *Executor) NewVM(env Env) *VM {
	v := &VM{executor: x, tracer: env.Tracer, limiter: limiter{Limits: env.Limits}, signer: env.Impersonator, readTime: env.ReadTime, quiet: env.Provisional}
	v.forecast.result = env.Forecast
	v.state = watchedState{StateDB: env.State, vm: v}
	if env.Tracer != nil {
		v.state.StateDB = state.NewHookedState(env.State, env.Tracer)
		v.hooks = *env.Tracer
	}
	v.hooks.OnOpcode, v.hooks.OnOpcodeV2 = nil, v.step
	if v.tracer != nil || v.limiter.Limits != (Limits{}) || v.readTime != nil {
		v.hookFrames()
	}
	v.payments = payments{canTransfer: env.Block.CanTransfer, transfer: env.Block.Transfer, precompiles: env.Precompiles}
	env.Block.CanTransfer, env.Block.Transfer = v.canTransfer, v.transfer

	v.evm = vm.NewEVM(env.Block, &v.state, env.Chain, vm.Config{NoBaseFee: env.NoBaseFee})
	v.evm.SetJumpDestCache(x.jumps)
	if v.signer != nil {
		v.payments.precompiles = v.signer.inPrecompiles(v.precompiles())
	}
	if v.payments.precompiles != nil {
		v.evm.SetPrecompiles(v.payments.precompiles)
	}
	switch {
	case !v.evm.GetRules().IsShanghai: // a class's code has PUSH0, so it fails here as it would on any chain
	case env.Engine == EVM:
		v.classes = x.twinless
	default:
		v.classes = x.all
	}
	return v
}

// precompiles returns the precompiles in use, which must not be changed.
func (v *VM) precompiles() vm.PrecompiledContracts {
	if v.payments.precompiles == nil {
		return vm.ActivePrecompiledContracts(v.evm.GetRules())
	}
	return v.payments.precompiles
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
	v.halting, v.watching, v.evm.Config.Tracer = halting{}, false, nil
	v.forecast.start(msg, v.evm.GetRules())
	v.startPayments(msg)
	if v.tracer != nil || v.limiter.Memory != 0 || v.readTime != nil || v.allowance.floor != 0 {
		v.watch()
	}
	v.brief = v.briefHooks()
	if v.limiter.CodeSize != 0 {
		defer v.limiter.restoreRules()
		var err error
		if msg, err = v.admitCreation(msg); err != nil {
			return nil, err
		}
	}
	if v.signer != nil && len(msg.SetCodeAuthorizations) > 0 {
		msg, v.evm.StateDB = v.signer.inAuthorizations(msg, &v.state)
		defer func() { v.evm.StateDB = &v.state }()
	}
	result, err := core.ApplyMessage(v.evm, msg, gas)
	if v.evm.Cancelled() { // the EVM ends a cancelled call as a success
		return nil, cmp.Or(context.Cause(ctx), errStopped)
	}
	if v.halting.ofMessage != nil && err == nil && result.Failed() {
		result.Err = v.halting.ofMessage
	}
	if v.forecast.result != nil && err == nil {
		v.forecast.end(msg.GasLimit, result)
	}
	return result, err
}

// Stop ends the running message soon, as when its state could not be read. Apply then fails, and the VM must be
// thrown away.
func (v *VM) Stop() { v.evm.Cancel() }

var errStopped = errors.New("the VM was stopped")

// watch has every frame that starts from now on, until the message ends, show its instructions to [VM.step].
func (v *VM) watch() { v.watching, v.evm.Config.Tracer = true, &v.hooks }

// briefHooks returns the hooks that are enough for the rest of a frame, if only calls are traced.
func (v *VM) briefHooks() *tracing.Hooks {
	if v.tracer == nil || v.tracer.HasOpcodeHook() || v.tracer.HasFaultHook() ||
		v.limiter.Limits != (Limits{}) || v.readTime != nil || v.allowance.floor != 0 || v.forecast.on {
		return nil
	}
	brief := v.hooks
	brief.OnOpcodeV2 = nil
	return &brief
}

func (v *VM) noteTimeRead() {
	if v.readTime != nil {
		*v.readTime = true
	}
}

// MetTwin reports whether any message so far has come upon a twin's code. Only then can the engine matter.
func (v *VM) MetTwin() bool { return v.metTwin }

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
	v := s.vm
	if v.payments.refused || v.payments.creating && v.refusesEndowment(address) {
		v.payments.refused = false
		return refusedCodeHash
	}
	hash := s.StateDB.GetCodeHash(address)
	class := v.executor.all[hash]
	v.metTwin = v.metTwin || class != nil && class.twin
	v.forecast.on = v.forecast.on && class == nil
	switch {
	case v.watching:
		v.watch()
	case v.limiter.CodeSize != 0 && v.mayCreate(address, hash):
		v.watch()
	case v.forecast.on, class != nil && v.classes[hash] != nil:
		v.evm.Config.Tracer = &v.hooks
	default:
		v.evm.Config.Tracer = nil
	}
	return hash
}

// AddLog drops the log that [VM.isStatic] tries to write.
func (s *watchedState) AddLog(log *types.Log) {
	if !s.vm.probing {
		s.StateDB.AddLog(log)
	}
}
