package executor

import (
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"
)

func TestSelfCheckPasses(t *testing.T) {
	if err := SelfCheck(); err != nil {
		t.Fatal(err)
	}
}

// Each case stands in for a go-ethereum that calls one of the executor's hooks differently.
func TestSelfCheckNamesWhatNoLongerWorks(t *testing.T) {
	for want, change := range map[string]func(*VM){
		"running Go":         func(v *VM) { v.evm.StateDB = v.state.StateDB },
		"refusing a payment": func(v *VM) { v.evm.Context.Transfer = core.Transfer },
		"refusing a creation": func(v *VM) {
			v.evm.Context.CanTransfer = core.CanTransfer
		},
		"limiting memory": func(v *VM) { v.hooks.OnOpcodeV2 = onlyFirst(v) },
		"raising the limits": func(v *VM) {
			v.evm.Context.Transfer = func(db vm.StateDB, from, to common.Address, amount *uint256.Int, rules *params.Rules) {
				v.transfer(db, from, to, amount, new(*rules))
			}
		},
	} {
		err := runProbes(func(x *Executor, env Env) *VM {
			v := x.NewVM(env)
			change(v)
			return v
		})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "go.mod") {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func BenchmarkSelfCheck(b *testing.B) {
	for b.Loop() {
		if err := runProbes((*Executor).NewVM); err != nil {
			b.Fatal(err)
		}
	}
}

// onlyFirst is an opcode hook that hears of nothing after a frame's first instruction.
func onlyFirst(v *VM) func(uint64, byte, tracing.Gas, tracing.Gas, tracing.OpContext, []byte, int, error) {
	return func(pc uint64, op byte, gas, cost tracing.Gas, scope tracing.OpContext, returned []byte, depth int, err error) {
		if pc == 0 {
			v.step(pc, op, gas, cost, scope, returned, depth, err)
		}
	}
}
