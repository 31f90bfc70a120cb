package tracer

import (
	"encoding/json"
	"errors"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/eth/tracers"
	"github.com/fjl/jsonw"
)

// callTree gives the result of go-ethereum's callTracer. That one copies each frame's JSON once for every frame above
// it, so a deep trace of a few megabytes takes it gigabytes.
type callTree struct {
	config struct{ OnlyTopCall, WithLog bool }
	gauge  *gauge
	size   int // about that of the result, and no less
	gas    uint64
	top    *treeFrame
	open   []*treeFrame // the running frames; nil for one that is left out
}

type treeFrame struct {
	Call
	calls []*treeFrame
	logs  []treeLog
}

type treeLog struct {
	*types.Log
	position int // how many calls its frame had made
}

func (d *Directory) buildCallTree(config json.RawMessage) (*tracers.Tracer, error) {
	t := &callTree{gauge: &d.gauge}
	if err := decodeConfig(config, &t.config); err != nil {
		return nil, err
	}
	return &tracers.Tracer{GetResult: t.result, Stop: func(error) {}, Hooks: &tracing.Hooks{
		OnTxStart: func(_ *tracing.VMContext, tx *types.Transaction, _ common.Address) { t.gas = tx.Gas() },
		OnEnter:   t.enter, OnExit: t.exit, OnLog: t.log,
		OnTxEnd: func(receipt *types.Receipt, _ error) {
			if t.top != nil {
				t.top.Gas, t.top.GasUsed = t.gas, receipt.GasUsed
			}
		},
	}}, nil
}

// fits counts a part of the result that has at least so many bytes.
func (t *callTree) fits(least int) bool {
	t.size += least + 100
	return t.gauge.add(least)
}

func (t *callTree) enter(depth int, op byte, from, to common.Address, input []byte, gas uint64, value *big.Int) {
	if depth > 0 && t.config.OnlyTopCall || !t.fits(callSize+2*len(input)) {
		t.open = append(t.open, nil)
		return
	}
	frame := &treeFrame{Call: Call{Op: vm.OpCode(op), From: from, To: to, Value: value, Gas: gas, Input: slices.Clone(input)}}
	if depth == 0 {
		t.top = frame
	} else {
		caller := t.open[len(t.open)-1]
		caller.calls = append(caller.calls, frame)
	}
	t.open = append(t.open, frame)
}

func (t *callTree) exit(_ int, output []byte, gasUsed uint64, err error, _ bool) {
	frame := t.open[len(t.open)-1]
	if t.open = t.open[:len(t.open)-1]; frame == nil {
		return
	}
	frame.GasUsed, frame.Err = gasUsed, err
	if (err == nil || errors.Is(err, vm.ErrExecutionReverted)) && t.fits(2*len(output)) {
		frame.Output = slices.Clone(output)
	}
}

func (t *callTree) log(log *types.Log) {
	if !t.config.WithLog || len(t.open) == 0 {
		return
	}
	if frame := t.open[len(t.open)-1]; frame != nil && t.fits(100+69*len(log.Topics)+2*len(log.Data)) {
		frame.logs = append(frame.logs, treeLog{log, len(frame.calls)})
	}
}

func (t *callTree) result() (json.RawMessage, error) {
	if t.top == nil {
		return nil, errors.New("the transaction made no call")
	}
	w := jsonw.NewBuffer(t.size)
	t.top.write(w, false)
	return w.Output(), nil
}

// write leaves out the logs of a frame that failed, or that was undone with its caller.
func (f *treeFrame) write(w *jsonw.Buffer, undone bool) {
	hex := func(key string, data []byte) { w.Key(key); w.HexBytes(data) }
	quantity := func(key string, n uint64) { w.Key(key); w.HexUint64(n) }
	text := func(key, s string) { w.Key(key); w.String(s) }
	undone = undone || f.Err != nil
	w.Object(func() {
		text("type", f.Op.String())
		hex("from", f.From[:])
		if f.Err == nil || !f.Creates() {
			hex("to", f.To[:])
		}
		if f.Value != nil {
			w.Key("value")
			w.HexBigInt(f.Value)
		}
		quantity("gas", f.Gas)
		quantity("gasUsed", f.GasUsed)
		hex("input", f.Input)
		if len(f.Output) > 0 {
			hex("output", f.Output)
		}
		if f.Err != nil {
			text("error", f.Err.Error())
			if reason, err := abi.UnpackRevert(f.Output); err == nil && reason != "" {
				text("revertReason", reason)
			}
		}
		writeList(w, "calls", f.calls, func(call *treeFrame) { call.write(w, undone) })
		if undone {
			return
		}
		writeList(w, "logs", f.logs, func(log treeLog) {
			w.Object(func() {
				hex("address", log.Address[:])
				w.Key("topics")
				w.Array(func() {
					for _, topic := range log.Topics {
						w.HexBytes(topic[:])
					}
				})
				hex("data", log.Data)
				quantity("index", uint64(log.Index))
				quantity("position", uint64(log.position))
			})
		})
	})
}

// writeList writes a member that is an array, unless it would be empty.
func writeList[T any](w *jsonw.Buffer, key string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	w.Key(key)
	w.Array(func() {
		for _, item := range items {
			write(item)
		}
	})
}
