package tracer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/eth/tracers"
	"github.com/ethereum/go-ethereum/eth/tracers/logger"
)

// structLogger gives the result of go-ethereum's logger, which takes five times that result's size to make it.
type structLogger struct {
	logger.Config
	gauge   *gauge
	state   tracing.StateDB
	storage map[common.Address]logger.Storage // the slots that each contract has touched
	out     Output
	steps   int
	written int // bytes of the steps alone, which is what Limit bounds

	gasUsed uint64
	output  []byte
	err     error
}

// StructLogs makes the tracer that lists each instruction.
func (d *Directory) StructLogs(config logger.Config) *tracers.Tracer {
	d.begin()
	l := &structLogger{Config: config, gauge: &d.gauge, storage: map[common.Address]logger.Storage{}}
	l.out.Text(`{"structLogs":[`)
	return &tracers.Tracer{GetResult: l.result, Hooks: &tracing.Hooks{
		OnTxStart: func(env *tracing.VMContext, _ *types.Transaction, _ common.Address) { l.state = env.StateDB },
		OnOpcode:  l.step,
		OnExit: func(depth int, output []byte, _ uint64, err error, _ bool) {
			if depth == 0 {
				l.output, l.err = output, err
			}
		},
		OnTxEnd: func(receipt *types.Receipt, _ error) { l.gasUsed = receipt.GasUsed },
	}}
}

func (l *structLogger) step(pc uint64, op byte, gas, cost uint64, scope tracing.OpContext, returned []byte, depth int, err error) {
	if l.Limit > 0 && l.written > l.Limit {
		return
	}
	var memory []byte
	if l.EnableMemory {
		memory = scope.MemoryData()
	}
	if !l.EnableReturnData {
		returned = nil
	}
	data := 2 * (len(memory) + len(returned)) // counted first, as one step can hold megabytes
	if !l.gauge.add(data) {
		return
	}
	if l.steps++; l.steps > 1 {
		l.out.Text(",")
	}
	start := l.out.Len()
	fmt.Fprintf(&l.out, `{"pc":%d,"op":%q,"gas":%d,"gasCost":%d,"depth":%d`, pc, vm.OpCode(op), gas, cost, depth)
	if err != nil {
		text, _ := json.Marshal(err.Error()) // a string always encodes
		fmt.Fprintf(&l.out, `,"error":%s`, text)
	}
	if !l.DisableStack {
		l.writeStack(scope)
	}
	if len(returned) > 0 {
		l.out.Text(`,"returnData":"0x`)
		l.out.Hex(returned)
		l.out.Text(`"`)
	}
	if len(memory) > 0 {
		l.out.Text(`,"memory":`)
		l.out.Words("0x", memory)
	}
	if op := vm.OpCode(op); !l.DisableStorage && err == nil && (op == vm.SLOAD || op == vm.SSTORE) {
		l.writeStorage(op, scope)
	}
	if refund := l.state.GetRefund(); refund > 0 {
		fmt.Fprintf(&l.out, `,"refund":%d`, refund)
	}
	l.out.Text("}")
	l.written += l.out.Len() - start
	l.gauge.add(l.out.Len() - start - data)
}

func (l *structLogger) writeStack(scope tracing.OpContext) {
	l.out.Text(`,"stack":[`)
	for i, word := range scope.StackData() {
		if i > 0 {
			l.out.Text(",")
		}
		l.out.Text(`"` + word.Hex() + `"`)
	}
	l.out.Text("]")
}

// writeStorage notes the slot that an instruction is about to read or write, and lists all that its contract has touched.
func (l *structLogger) writeStorage(op vm.OpCode, scope tracing.OpContext) {
	address, stack := scope.Address(), scope.StackData()
	if l.storage[address] == nil {
		l.storage[address] = logger.Storage{}
	}
	slots, key := l.storage[address], common.Hash(stack[len(stack)-1].Bytes32())
	if op == vm.SLOAD {
		slots[key] = l.state.GetState(address, key)
	} else {
		slots[key] = stack[len(stack)-2].Bytes32()
	}
	open := `,"storage":{"0x`
	for _, key := range slices.SortedFunc(maps.Keys(slots), common.Hash.Cmp) {
		value := slots[key]
		l.out.Text(open)
		l.out.Hex(key[:])
		l.out.Text(`":"0x`)
		l.out.Hex(value[:])
		open = `","0x`
	}
	l.out.Text(`"}`)
}

func (l *structLogger) result() (json.RawMessage, error) {
	if l.err != nil && !errors.Is(l.err, vm.ErrExecutionReverted) {
		l.output = nil
	}
	fmt.Fprintf(&l.out, `],"gas":%d,"failed":%t,"returnValue":"0x`, l.gasUsed, l.err != nil)
	l.out.Hex(l.output)
	l.out.Text(`"}`)
	return l.out.Bytes(), nil
}
