package rooms

import (
	"bytes"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/executor"
)

// Hooks.sol explains these allowances, and the functions below.
const (
	leaveGas       = 3_000_000
	leaveGasNeeded = 3_100_000
	versionGas     = 50_000
)

func requireIdle(f *frame) {
	if f.Load(slotInHook) != word(0) {
		f.Revert(errReentrantCall.Encode())
	}
}

func carries(f *frame, room roomState, data []byte) bool {
	carrying := len(data) != 0 || !f.Value().IsZero()
	if carrying && !room.hasRules() {
		f.Revert(errNoRules.Encode(room.id))
	}
	return carrying
}

func hasNewHooks(f *frame, room roomState) bool {
	if !room.hasRules() {
		return false
	}
	reply, ok := f.Try(executor.Message{Op: vm.STATICCALL, To: room.rules, Input: sigRulesVersion.Encode(), Gas: versionGas})
	return ok && len(reply) == 32 && !args(reply).Uint(0).LtUint64(2)
}

func hook(f *frame, room roomState, input []byte) {
	if !room.hasRules() {
		return
	}
	outer := f.Load(slotInHook)
	f.Store(slotInHook, word(1))
	if reply, ok := f.Try(executor.Message{Op: vm.CALL, To: room.rules, Input: input, Value: f.Value()}); !ok {
		f.Revert(reply)
	}
	f.Store(slotInHook, outer)
}

func newHook(f *frame, room roomState, input []byte) {
	if room.hasRules() && !hasNewHooks(f, room) {
		f.Revert(errRulesOutdated.Encode(room.rules))
	}
	hook(f, room, input)
}

func tryLeaveHook(f *frame, room roomState, member uint64, player common.Address) bool {
	input := sigOnLeave.Encode(room.id, member, player, false)
	f.Store(slotInHook, word(1))
	starved := f.Gas() < leaveGasNeeded
	reply, ok := f.Try(executor.Message{Op: vm.CALL, To: room.rules, Input: input, Gas: leaveGas})
	switch {
	case ok:
	case !room.closed && bytes.HasPrefix(reply, errLeaveRefused.Encode()):
		f.Revert(reply)
	case starved:
		f.Revert(errLeaveNeedsGas.Encode(leaveGasNeeded))
	default:
		f.Log(encode(member, reply), eventLeaveHookFailed, word(room.id))
	}
	f.Store(slotInHook, word(0))
	return ok
}

func mayClose(f *frame, room roomState) bool {
	return flag(f, f.StaticCall(room.rules, sigMayClose.Encode(room.id)), 0)
}
