package executor

import (
	"errors"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

// ErrBalanceOverflow fails a call or creation whose ether the recipient's balance cannot hold.
var ErrBalanceOverflow = errors.New("balance overflow: the recipient would hold more than 2^256-1 wei")

// payments keeps balances from wrapping around. go-ethereum does not check, as no real chain has that much
// ether; a devnet's cheats can make it.
//
// The EVM cannot be told that a transfer failed, so the frame is failed by what the EVM asks for next: a
// call finds invalid code, a precompile returns an error, and a creation finds its address taken.
type payments struct {
	canTransfer vm.CanTransferFunc // the block's own
	transfer    vm.TransferFunc
	precompiles vm.PrecompiledContracts
	guarded     bool // the precompiles know of refused transfers

	started   bool        // the outermost frame has had its ether
	refused   bool        // the call that is starting must fail
	creating  bool        // the next GetCodeHash asks whether a new contract's address is taken
	endowment uint256.Int // the ether of that creation
}

var (
	refusedCode     = []byte{byte(vm.INVALID)}
	refusedCodeHash = common.Hash{0xfe} // neither a class's nor an empty account's
)

// startPayments readies the checks for a message.
func (v *VM) startPayments(msg *core.Message) {
	v.payments.started, v.payments.refused = false, false
	if msg.To != nil && msg.Value != nil && !msg.Value.IsZero() && v.precompiles()[*msg.To] != nil {
		v.guardPrecompiles()
	}
}

// canTransfer is the first hook that the EVM calls for a creation, or for a call with ether.
func (v *VM) canTransfer(db vm.StateDB, from common.Address, amount *uint256.Int) bool {
	p := &v.payments
	p.endowment = *amount
	if p.started && !amount.IsZero() { // the recipient of an inner call is not known yet
		v.guardPrecompiles()
	}
	return p.canTransfer(db, from, amount)
}

// transfer is the EVM's hook for moving ether. It runs at the start of every call and creation, even with none.
func (v *VM) transfer(db vm.StateDB, from, to common.Address, amount *uint256.Int, rules *params.Rules) {
	v.limiter.rules = rules
	if !amount.IsZero() && from != to && v.refuses(to, amount) {
		v.payments.refused = true
		return
	}
	v.payments.started = true
	v.payments.transfer(db, from, to, amount, rules)
}

// refuses reports whether an account has no room for amount, and if so blames the frame that is starting.
func (v *VM) refuses(to common.Address, amount *uint256.Int) bool {
	if room := v.state.room(to); !room.Lt(amount) {
		return false
	}
	if v.payments.started {
		v.blame(ErrBalanceOverflow, math.MaxInt) // at some inner depth, and it calls nothing
	} else {
		v.blame(ErrBalanceOverflow, 1)
	}
	return true
}

func (v *VM) refusesEndowment(created common.Address) bool {
	v.payments.creating = false
	return v.refuses(created, &v.payments.endowment)
}

// room returns how much more an account can hold.
func (s *watchedState) room(address common.Address) (room uint256.Int) {
	room.Not(s.GetBalance(address))
	return room
}

// AddBalance stops at the largest balance. That is for what cannot fail: a SELFDESTRUCT, the coinbase's tip
// and the refund of unused gas.
func (s *watchedState) AddBalance(address common.Address, amount *uint256.Int, reason tracing.BalanceChangeReason) uint256.Int {
	if reason != tracing.BalanceChangeTransfer && !amount.IsZero() {
		if room := s.room(address); room.Lt(amount) {
			amount = room.Clone()
		}
	}
	return s.StateDB.AddBalance(address, amount, reason)
}

// SetNonce notices a creation: the EVM raises the creator's nonce, then looks at the new address.
func (s *watchedState) SetNonce(address common.Address, nonce uint64, reason tracing.NonceChangeReason) {
	s.vm.payments.creating = reason == tracing.NonceChangeContractCreator
	s.StateDB.SetNonce(address, nonce, reason)
}

// GetCode gives invalid code to a call whose transfer was refused.
func (s *watchedState) GetCode(address common.Address) []byte {
	if s.vm.payments.refused {
		return refusedCode
	}
	return s.StateDB.GetCode(address)
}

// guardPrecompiles copies the set of precompiles, so it is put off until one may be paid.
func (v *VM) guardPrecompiles() {
	if v.payments.guarded {
		return
	}
	v.payments.guarded = true
	plain := v.precompiles()
	guarded, guards := make(vm.PrecompiledContracts, len(plain)), make([]guardedPrecompile, 0, len(plain))
	for address, precompile := range plain {
		guards = append(guards, guardedPrecompile{precompile, &v.payments})
		guarded[address] = &guards[len(guards)-1]
	}
	v.evm.SetPrecompiles(guarded)
}

// guardedPrecompile fails if the transfer to it was refused.
type guardedPrecompile struct {
	vm.PrecompiledContract
	payments *payments
}

func (g *guardedPrecompile) RequiredGas(input []byte) uint64 {
	if g.payments.refused {
		return 0 // so that Run is reached
	}
	return g.PrecompiledContract.RequiredGas(input)
}

func (g *guardedPrecompile) Run(input []byte) ([]byte, error) {
	if g.payments.refused {
		g.payments.refused = false
		return nil, ErrBalanceOverflow
	}
	return g.PrecompiledContract.Run(input)
}
