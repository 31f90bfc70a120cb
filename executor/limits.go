package executor

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// Limits are sizes in bytes that differ from mainnet's. A zero field changes nothing, and costs nothing.
type Limits struct {
	// CodeSize is the most code that a contract may have (EIP-170). From Shanghai on, init code may be twice
	// as long (EIP-3860).
	CodeSize uint64
	// Memory is the most memory that a frame and its callers may use together.
	Memory uint64
}

func (l Limits) maxInitCode() uint64 {
	return 2 * min(cmp.Or(l.CodeSize, params.MaxCodeSize), math.MaxUint64/2)
}

// CheckInitCode refuses init code that is too long for a transaction under these rules.
func (l Limits) CheckInitCode(rules params.Rules, code []byte) error {
	if rules.IsShanghai && uint64(len(code)) > l.maxInitCode() {
		return fmt.Errorf("%w: code size %d limit %d", vm.ErrMaxInitCodeSizeExceeded, len(code), l.maxInitCode())
	}
	return nil
}

// limiter enforces Limits from the opcode hook.
//
// go-ethereum's own limits on code are constants, but each is checked under one flag of the EVM's rules, and
// the EVM shares those rules with its transfer function. The limiter lowers a flag for as long as nothing
// else depends on it. Gas and traces are then go-ethereum's own.
type limiter struct {
	Limits
	rules      *params.Rules // the EVM's own; nil before its first transfer
	initLifted bool          // IsShanghai is lowered
	codeLifted bool          // IsEIP158 is lowered
	hiddenFrom *core.Message // see [VM.admitCreation]
	hiddenCode []byte
	frames     []frameMemory // by depth
}

// enforceLimits sees each instruction of a watched frame, after it is paid for and before it runs.
func (v *VM) enforceLimits(call *vm.ScopeContext, pc uint64, op vm.OpCode, depth int) {
	l := &v.limiter
	if l.Memory != 0 && l.exceedsMemory(call, pc, op, depth) {
		v.halt(call, pc, depth, ErrMemoryLimit)
		return
	}
	if l.CodeSize == 0 || l.rules == nil {
		return
	}
	if l.rules.IsShanghai {
		// Beyond the limit on init code, a running EVM asks this flag only for PUSH0 in the fast loop. Frames
		// that are in that loop have their own copy of the rules, and no more will enter it.
		l.rules.IsShanghai, l.initLifted = false, true
	}
	stack := call.Stack.Data()
	switch {
	case op == vm.CREATE || op == vm.CREATE2:
		if l.initLifted && stack[len(stack)-3].GtUint64(l.maxInitCode()) {
			v.halt(call, pc, depth, vm.ErrMaxInitCodeSizeExceeded)
		}
	case op != vm.RETURN || !call.Contract.IsDeployment:
	case stack[len(stack)-2].GtUint64(l.CodeSize):
		v.blame(vm.ErrMaxCodeSizeExceeded, depth)
		call.Contract.Gas.ExecutionGas = 0 // so it cannot pay for its code
	default:
		l.rules.IsEIP158, l.codeLifted = false, true // until the code is stored, and the frame has ended
	}
}

func (l *limiter) restoreCodeCheck() {
	if l.codeLifted {
		l.rules.IsEIP158, l.codeLifted = true, false
	}
}

func (l *limiter) restoreRules() {
	if l.initLifted {
		l.rules.IsShanghai, l.initLifted = true, false
	}
	l.hiddenFrom, l.hiddenCode = nil, nil
}

// admitCreation checks the init code of a message that creates a contract, and returns the message to run.
// go-ethereum checks that code before it buys gas, and prices it after; so the code is hidden until then.
func (v *VM) admitCreation(msg *core.Message) (*core.Message, error) {
	if msg.To != nil {
		return msg, nil
	}
	v.watch()
	bare := *msg
	bare.Data, v.limiter.hiddenFrom, v.limiter.hiddenCode = nil, &bare, msg.Data
	return &bare, v.limiter.CheckInitCode(v.evm.GetRules(), msg.Data)
}

// SubBalance gives a message back the code that [VM.admitCreation] hid, when its gas is bought.
func (s *watchedState) SubBalance(address common.Address, amount *uint256.Int, reason tracing.BalanceChangeReason) uint256.Int {
	if l := &s.vm.limiter; l.hiddenFrom != nil {
		l.hiddenFrom.Data, l.hiddenFrom = l.hiddenCode, nil
	}
	return s.StateDB.SubBalance(address, amount, reason)
}

// mayCreate reports whether an account's code has a CREATE or CREATE2. Until a message meets such code it
// needs no watching, and keeps the fast loop.
func (v *VM) mayCreate(address common.Address, codeHash common.Hash) bool {
	found, known := v.executor.creators.Get(codeHash)
	if known {
		return found
	}
	code := v.state.GetCode(address)
	for pc := 0; pc < len(code) && !found; pc += instructionSize(vm.OpCode(code[pc])) {
		found = code[pc] == byte(vm.CREATE) || code[pc] == byte(vm.CREATE2)
	}
	v.executor.creators.Add(codeHash, found)
	return found
}

func instructionSize(op vm.OpCode) int {
	if op.IsPush() {
		return 1 + int(op-vm.PUSH0)
	}
	return 1
}

func isCall(op vm.OpCode) bool {
	return op == vm.CALL || op == vm.CALLCODE || op == vm.DELEGATECALL || op == vm.STATICCALL
}
