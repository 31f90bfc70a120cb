package executor

import (
	"context"
	"math/rand/v2"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/holiman/uint256"
)

// randomWork is bytecode that stores, computes, creates and calls, and that fails if a callee does.
func randomWork(random *rand.Rand, callees ...common.Address) *program.Program {
	p := program.New()
	require := func() {
		end := p.Size() + 5
		p.Op(vm.PUSH2).Append([]byte{byte(end >> 8), byte(end)}).Op(vm.JUMPI, vm.INVALID, vm.JUMPDEST)
	}
	for range 1 + random.IntN(4) {
		switch random.IntN(6) {
		case 0:
			p.Sstore(random.IntN(2), random.IntN(2))
		case 1:
			p.Push(random.IntN(30_000)).Op(vm.MLOAD, vm.POP)
		case 2:
			init := program.New().Sstore(0, random.IntN(2)).Return(0, random.IntN(100)).Bytes()
			p.Mstore(init, 0).Push(len(init)).Op(vm.PUSH0, vm.PUSH0, vm.CREATE)
			require()
		default:
			op := []vm.OpCode{vm.CALL, vm.CALLCODE, vm.DELEGATECALL}[random.IntN(3)]
			if p.Op(vm.PUSH0, vm.PUSH0, vm.PUSH0, vm.PUSH0); op != vm.DELEGATECALL {
				p.Push(random.IntN(2))
			}
			p.Push(callees[random.IntN(len(callees))]).Op(vm.GAS, op)
			require()
		}
	}
	return p
}

func TestForecastIsTheLeastGasLimit(t *testing.T) {
	random, aboveUse := rand.New(rand.NewPCG(1, 2)), 0
	const cases = 300
	for i := range cases {
		b := newBench(t, randomWork(random, second, second, third, sender), randomWork(random, third, third, sender), randomWork(random, sender))
		for _, contract := range []common.Address{first, second, third} {
			b.state.SetBalance(contract, uint256.NewInt(1000), tracing.BalanceChangeUnspecified)
		}
		try := func(gas uint64, forecast *uint64) (used uint64, ok bool) {
			defer b.state.RevertToSnapshot(b.state.Snapshot())
			b.gas, b.env.Forecast = gas, forecast
			machine := New(b.config).NewVM(b.env)
			defer machine.Release()
			result, err := machine.Apply(context.Background(), b.message(nil), nil)
			if err != nil {
				return 0, false
			}
			return result.MaxUsedGas, !result.Failed()
		}
		var forecast uint64
		used, ok := try(20_000_000, &forecast)
		_, enough := try(forecast, nil)
		_, tooMuch := try(forecast-1, nil)
		if !ok || !enough || tooMuch {
			t.Fatalf("case %d uses %d gas, and has a forecast of %d: it succeeds with plenty %v, with that %v, with less %v", i, used, forecast, ok, enough, tooMuch)
		}
		if forecast > used {
			aboveUse++
		}
	}
	if aboveUse < cases/2 {
		t.Errorf("only %d cases need more gas than they use", aboveUse)
	}
}

func TestForecastOfAClassIsItsGasUsed(t *testing.T) {
	class := doing("Relay", func(f *Frame) []byte { return f.Call(third, nil) })
	b := newBench(t, relay(vm.CALL, second, 0), class, program.New().Sstore(0, 1))
	var forecast uint64
	b.env.Forecast = &forecast
	if result := b.call(nil); result.Failed() || forecast != result.MaxUsedGas || b.slot(third, 0) != Word(1) {
		t.Errorf("the forecast is %d, for %+v", forecast, result)
	}
}
