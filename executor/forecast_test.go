package executor

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/holiman/uint256"
)

var forecasts = flag.Int("forecasts", 400, "how many random programs the forecast is tried on")

// randomWork is bytecode that stores, computes, creates and calls, and that mostly goes on if a callee fails. With odd,
// it may also do what a forecast cannot follow.
func randomWork(random *rand.Rand, odd bool, callees ...common.Address) *program.Program {
	p := program.New()
	keep := func() { p.Op(vm.PUSH0, vm.TSTORE) } // so that the path shows the value
	create := func(init *program.Program, op vm.OpCode) {
		p.Mstore(init.Bytes(), 0).Op(vm.PUSH0).Push(init.Size()).Op(vm.PUSH0).Push(random.IntN(2)).Op(op)
		keep()
	}
	call := func(to common.Address) {
		op := []vm.OpCode{vm.CALL, vm.CALLCODE, vm.DELEGATECALL}[random.IntN(3)]
		if p.Op(vm.PUSH0, vm.PUSH0, vm.PUSH0, vm.PUSH0); op != vm.DELEGATECALL {
			p.Push([]int{0, 1, 5000}[random.IntN(3)]) // the last is more than it has
		}
		if p.Push(to); random.IntN(4) == 0 {
			p.Push(1_000_000).Op(op)
		} else {
			p.Op(vm.GAS, op)
		}
		keep()
	}
	for range 1 + random.IntN(4) {
		switch random.IntN(6) {
		case 0:
			p.Sstore(random.IntN(2), random.IntN(2))
		case 1:
			p.Push(random.IntN(30_000)).Op(vm.MLOAD, vm.POP)
		case 2:
			create(program.New().Sstore(0, random.IntN(2)).Return(0, random.IntN(100)), vm.CREATE)
		default:
			call(callees[random.IntN(len(callees))])
		}
	}
	switch kind := random.IntN(12); {
	case kind == 0:
		p.Op(vm.PUSH0, vm.PUSH0, vm.REVERT)
	case !odd:
	case kind == 1:
		p.Op(vm.GAS)
		keep()
	case kind == 2:
		p.Op(vm.ORIGIN, vm.BALANCE)
		keep()
	case kind == 3:
		call(common.BytesToAddress([]byte{byte(1 + random.IntN(9))}))
	case kind == 4:
		create(program.New(), vm.CREATE2)
		create(program.New(), vm.CREATE2) // at the same address
	case kind == 5:
		create(program.New().Op(vm.INVALID), vm.CREATE)
	case kind == 6:
		p.Op(vm.INVALID)
	}
	return p
}

// forecastBench runs one message with different gas limits.
type forecastBench struct {
	*bench
	price uint64
}

// path describes a run by each instruction, each value that was kept, and the outcome.
func (b forecastBench) path(gas uint64) string {
	var path strings.Builder
	hooks := &tracing.Hooks{OnOpcode: func(_ uint64, op byte, _, _ uint64, scope tracing.OpContext, _ []byte, _ int, _ error) {
		if path.WriteByte(op); vm.OpCode(op) == vm.TSTORE {
			path.WriteString(scope.StackData()[len(scope.StackData())-2].Hex())
		}
	}}
	used, err := b.run(gas, hooks, nil)
	return fmt.Sprint(path.String(), used, err)
}

func (b forecastBench) run(gas uint64, tracer *tracing.Hooks, forecast *Forecast) (used uint64, err error) {
	defer b.state.RevertToSnapshot(b.state.Snapshot())
	b.gas, b.env.Tracer, b.env.Forecast = gas, tracer, forecast
	machine, msg, price := New(b.config).NewVM(b.env), b.message(nil), uint256.NewInt(b.price)
	defer machine.Release()
	msg.GasPrice, msg.GasFeeCap, msg.GasTipCap = price, price, price
	result, err := machine.Apply(context.Background(), msg, nil)
	if err != nil {
		return 0, err
	}
	return result.MaxUsedGas, result.Err
}

func TestAnExactForecastIsTheLeastGasThatRunsTheSameWay(t *testing.T) {
	const plenty = 20_000_000
	random, aboveUse, guesses := rand.New(rand.NewPCG(1, 2)), 0, 0
	for i := range *forecasts {
		odd := i%2 == 1
		b := forecastBench{bench: newBench(t,
			randomWork(random, odd, second, second, third, sender), randomWork(random, odd, third, third, sender), randomWork(random, odd, sender),
		)}
		for _, contract := range []common.Address{first, second, third} {
			b.state.SetBalance(contract, uint256.NewInt(1000), tracing.BalanceChangeUnspecified)
		}
		if b.state.SetBalance(sender, uint256.NewInt(2*plenty), tracing.BalanceChangeUnspecified); odd {
			b.price = random.Uint64N(2)
		}
		var forecast Forecast
		used, err := b.run(plenty, nil, &forecast)
		if !forecast.Exact {
			if guesses++; !odd && err == nil {
				t.Fatalf("case %d does nothing odd, and its forecast is only a guess", i)
			}
			continue
		}
		want, more := b.path(plenty), forecast.Gas+random.Uint64N(100_000)
		if err != nil || b.path(forecast.Gas) != want || b.path(more) != want || b.path(forecast.Gas-1) == want {
			t.Fatalf("case %d uses %d gas (%v), and %d is not the least with which it runs the same way", i, used, err, forecast.Gas)
		}
		if forecast.Gas > used {
			aboveUse++
		}
	}
	if aboveUse < *forecasts/4 || guesses < *forecasts/8 {
		t.Errorf("only %d cases need more gas than they use, and only %d are guesses", aboveUse, guesses)
	}
}

func TestForecastSaysWhetherTheTimeWasRead(t *testing.T) {
	for op, want := range map[vm.OpCode]bool{vm.TIMESTAMP: true, vm.NUMBER: false} {
		var forecast Forecast
		_, err := forecastBench{bench: newBench(t, relay(vm.STATICCALL, second, 0), program.New().Op(vm.PUSH0, op))}.run(1e6, nil, &forecast)
		if err != nil || !forecast.Exact || forecast.ReadTime != want {
			t.Errorf("with %v the forecast is %+v (%v)", op, forecast, err)
		}
	}
}

func TestForecastOfAClassIsItsGasUsed(t *testing.T) {
	class := doing("Relay", func(f *Frame) []byte { return f.Call(third, nil) })
	b := newBench(t, relay(vm.CALL, second, 0), class, program.New().Sstore(0, 1))
	var forecast Forecast
	b.env.Forecast = &forecast
	if result := b.call(nil); result.Failed() || forecast != (Forecast{Gas: result.MaxUsedGas}) || b.slot(third, 0) != Word(1) {
		t.Errorf("the forecast is %+v, for %+v", forecast, result)
	}
}

// A sender that has code pays from what is left when its gas is bought, so less gas can let a payment through.
func TestForecastOfAPaymentIsAGuessIfGasHasAPrice(t *testing.T) {
	for price, want := range []bool{true, false} {
		b := forecastBench{newBench(t, program.New().Call(nil, third, 1, 0, 0, 0, 0)), uint64(price)}
		b.state.SetBalance(sender, uint256.NewInt(1e6), tracing.BalanceChangeUnspecified)
		var forecast Forecast
		if _, err := b.run(1e6, nil, &forecast); err != nil || forecast.Exact != want {
			t.Errorf("at a price of %d the forecast is %+v (%v)", price, forecast, err)
		}
	}
}
