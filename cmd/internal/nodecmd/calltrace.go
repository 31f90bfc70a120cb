package nodecmd

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/cmd/internal/display"
)

// A trace is for people to read, so these bound what one transaction can make the node hold and print.
const (
	maxTraceSteps  = 2000
	maxTraceData   = 1 << 20 // bytes of input and output in all; past it, each step keeps shownData
	maxTraceIndent = 40      // levels
	shownData      = 100     // bytes, of data that is printed as hex
	traceStepBytes = 400     // about what a step holds beside its data
)

// traceStep is a call frame, a log or a write to storage.
type traceStep struct {
	depth int
	kind  string // a frame's opcode, or stepLog or stepStore
	// A log or a write sets only the field to: its account.
	from, to      common.Address
	value         *big.Int
	input, output traceData // a log's data is in input
	gasUsed       uint64
	err           error
	words         []common.Hash // a log's topics; a write's slot, old value and new value
}

const stepLog, stepStore = "LOG", "SSTORE"

// traceData is bytes that may have been cut short.
type traceData struct {
	kept []byte
	size int
}

func (d traceData) whole() bool { return len(d.kept) == d.size }

func (d traceData) String() string {
	if d.size > shownData {
		return fmt.Sprintf("%#x… (%d bytes)", d.kept[:shownData], d.size)
	}
	return hexutil.Encode(d.kept)
}

// callTrace is the steps of one transaction or call, in the order in which they began.
type callTrace struct {
	steps   []*traceStep
	leftOut int
	data    int          // bytes kept
	open    []*traceStep // the frames that are running; nil for one that was left out
}

// hooks records into t. Done, if not nil, is called when the outermost frame ends.
func (t *callTrace) hooks(storage bool, done func()) *tracing.Hooks {
	hooks := &tracing.Hooks{
		OnEnter: func(_ int, op byte, from, to common.Address, input []byte, _ uint64, value *big.Int) {
			step := t.add(vm.OpCode(op).String(), to, input)
			if step != nil {
				if step.from = from; value != nil && vm.OpCode(op) != vm.DELEGATECALL {
					step.value = new(big.Int).Set(value)
				}
			}
			t.open = append(t.open, step)
		},
		OnExit: func(_ int, output []byte, gasUsed uint64, err error, _ bool) {
			last := len(t.open) - 1
			if step := t.open[last]; step != nil {
				step.output, step.gasUsed, step.err = t.keep(output), gasUsed, err
			}
			if t.open = t.open[:last]; last == 0 && done != nil {
				done()
			}
		},
		OnLog: func(log *types.Log) {
			if step := t.add(stepLog, log.Address, log.Data); step != nil {
				step.words = log.Topics
			}
		},
	}
	if storage {
		hooks.OnStorageChange = func(address common.Address, slot, before, after common.Hash) {
			if step := t.add(stepStore, address, nil); step != nil {
				step.words = []common.Hash{slot, before, after}
			}
		}
	}
	return hooks
}

// add returns nil if the trace is full.
func (t *callTrace) add(kind string, to common.Address, input []byte) *traceStep {
	if len(t.steps) == maxTraceSteps {
		t.leftOut++
		return nil
	}
	step := &traceStep{depth: len(t.open), kind: kind, to: to, input: t.keep(input)}
	t.steps = append(t.steps, step)
	return step
}

func (t *callTrace) keep(data []byte) traceData {
	kept := data
	if len(data) > maxDecodedInput || t.data+len(data) > maxTraceData {
		kept = data[:min(len(data), shownData)]
	}
	t.data += len(kept)
	return traceData{bytes.Clone(kept), len(data)}
}

// size is about how much memory the trace holds.
func (t *callTrace) size() int { return t.data + len(t.steps)*traceStepBytes }

// traceText gives a line for each step, indented by its depth. Each begins with a line break.
func (f *txFormatter) traceText(t *callTrace) string {
	var out strings.Builder
	for _, step := range t.steps {
		fmt.Fprintf(&out, "\n%s%s %s %s", strings.Repeat("  ", 1+min(step.depth, maxTraceIndent)), step.kind, step.to, display.Printable(f.stepAction(step)))
		if step.kind == stepLog || step.kind == stepStore {
			continue
		}
		if step.value != nil && step.value.Sign() > 0 {
			fmt.Fprintf(&out, " with %s ETH", formatEther(step.value))
		}
		fmt.Fprintf(&out, "  %s  gas %d", f.outcomeText(f.stepOutcome(step)), step.gasUsed)
		if step.err == nil && step.output.size > 0 && !step.creates() {
			fmt.Fprintf(&out, "  returns %s", step.output)
		}
	}
	if t.leftOut > 0 {
		fmt.Fprintf(&out, "\n  (%d more steps left out)", t.leftOut)
	}
	return out.String()
}

// addTraceJSON is traceText for --json.
func (f *txFormatter) addTraceJSON(to display.Object, t *callTrace) {
	steps := make([]display.Object, len(t.steps))
	for i, step := range t.steps {
		steps[i] = display.Object{"depth": step.depth, "type": step.kind, "address": step.to.Hex(), "action": f.stepAction(step)}
		if step.kind == stepLog || step.kind == stepStore {
			continue
		}
		steps[i]["from"], steps[i]["gasUsed"], steps[i]["output"] = step.from.Hex(), step.gasUsed, step.output.String()
		if step.value != nil {
			steps[i]["value"] = step.value.String()
		}
		f.stepOutcome(step).addJSON(steps[i])
	}
	to["trace"], to["stepsLeftOut"] = steps, t.leftOut
}

func (s *traceStep) creates() bool { return strings.HasPrefix(s.kind, "CREATE") }

// account returns the contract whose ABI decodes a frame. A system delegates to its class, which has none of its own.
func (s *traceStep) account() common.Address {
	if s.kind == vm.DELEGATECALL.String() {
		return s.from
	}
	return s.to
}

// stepAction decodes a step, or else gives its data as hex.
func (f *txFormatter) stepAction(step *traceStep) string {
	var text string
	switch {
	case step.kind == stepStore:
		return fmt.Sprintf("slot %#x: %#x to %#x", step.words[0].Big(), step.words[1].Big(), step.words[2].Big())
	case step.creates():
		if step.err == nil {
			text = clip(f.account(step.to).Name)
		}
		return strings.TrimPrefix(fmt.Sprintf("%s, %d bytes of init code", text, step.input.size), ", ")
	case step.kind == stepLog:
		if step.input.whole() {
			text = f.logText(&types.Log{Address: step.to, Topics: step.words, Data: step.input.kept})
		}
		return cmp.Or(text, fmt.Sprintf("topics %v, data %s", step.words, step.input))
	case step.input.whole() && step.input.size >= 4:
		text = f.callText(step.account(), step.to, step.input.kept)
	}
	return cmp.Or(text, step.input.String())
}

func (f *txFormatter) stepOutcome(step *traceStep) txOutcome {
	if step.err == nil {
		return txOutcome{status: statusOK}
	}
	return f.failure(step.account(), step.output.kept, step.err.Error())
}
