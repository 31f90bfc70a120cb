package rpc

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// hardhatDebug gives struct logs in the form of Hardhat's node. A named tracer, which that node lacks, works as for
// any client.
type hardhatDebug struct{ s *Server }

func (h hardhatDebug) TraceTransaction(ctx context.Context, hash common.Hash, o *traceOptions) (json.RawMessage, error) {
	if o != nil && o.Tracer != "" {
		return debugAPI(h).TraceTransaction(ctx, hash, o)
	}
	return h.steps(ctx, o, h.s.replayOfTx(hash))
}

func (h hardhatDebug) TraceCall(ctx context.Context, r wire.Request, at *wire.BlockID, o *traceOptions) (json.RawMessage, error) {
	r.Request = h.s.sender(r)
	var overrides node.Overrides
	if o != nil {
		if o.Tracer != "" || o.TxIndex != nil {
			return debugAPI(h).TraceCall(ctx, r, at, o)
		}
		overrides = wire.Overrides(o.StateOverrides, o.BlockOverrides)
	}
	return h.steps(ctx, o, h.s.replayOfCall(r.Request, at.Ref(), overrides))
}

// steps returns the struct logs of the one transaction that replay runs.
func (h hardhatDebug) steps(ctx context.Context, o *traceOptions, replay replayFunc) (json.RawMessage, error) {
	if o == nil {
		o = new(traceOptions)
	}
	return runJob(ctx, h.s, func(job *job) (json.RawMessage, error) {
		l := &hardhatLogger{options: o, job: job, storage: map[common.Address]map[common.Hash]common.Hash{}}
		l.out.Text(`{"structLogs":[`)
		if err := job.outcome(replay(job.ctx, func(node.TraceInfo) (*tracing.Hooks, error) { return l.hooks(), nil })); err != nil {
			return nil, err
		}
		fmt.Fprintf(&l.out, `],"failed":%t,"gas":%d,"returnValue":%q}`, l.failed, l.gasUsed, l.output)
		return l.out.Bytes(), job.Count(l.out.Len())
	})
}

// hardhatLogger writes each step with its memory, its stack, and the slots that its contract has touched so far.
// Each word is 64 hex digits, with no 0x.
type hardhatLogger struct {
	options *traceOptions
	job     *job

	state   tracing.StateDB
	storage map[common.Address]map[common.Hash]common.Hash
	out     tracer.Output
	steps   int

	tooLarge, failed bool
	gasUsed          uint64
	output           string
}

func (l *hardhatLogger) hooks() *tracing.Hooks {
	return &tracing.Hooks{
		OnTxStart: func(env *tracing.VMContext, _ *types.Transaction, _ common.Address) { l.state = env.StateDB },
		OnOpcode:  l.step,
		OnExit: func(depth int, output []byte, _ uint64, err error, _ bool) {
			if depth > 0 {
				return
			}
			if l.failed = err != nil; len(output) > 0 {
				l.output = hexutil.Encode(output)
			}
		},
		OnTxEnd: func(receipt *types.Receipt, _ error) {
			if receipt != nil {
				l.gasUsed = receipt.GasUsed
			}
		},
	}
}

func (l *hardhatLogger) step(pc uint64, opcode byte, gas, cost uint64, scope tracing.OpContext, _ []byte, depth int, _ error) {
	var memory, stack []byte
	var slots map[common.Hash]common.Hash
	if !isSet(l.options.DisableMemory) {
		memory = scope.MemoryData()
	}
	if !l.options.DisableStack {
		for _, item := range scope.StackData() {
			word := item.Bytes32()
			stack = append(stack, word[:]...)
		}
	}
	if !l.options.DisableStorage {
		slots = l.touch(vm.OpCode(opcode), scope)
	}
	const wordText = 2*common.HashLength + len(`"",`)
	words := (len(memory)+len(stack))/common.HashLength + 2*len(slots)
	if l.tooLarge = l.tooLarge || l.out.Len()+words*wordText > l.job.Room(); l.tooLarge {
		l.job.cancel(fmt.Errorf("%w: try disableMemory, disableStack or disableStorage", l.job.TooLarge()))
		return
	}

	if l.steps++; l.steps > 1 {
		l.out.Text(",")
	}
	fmt.Fprintf(&l.out, `{"depth":%d,"gas":%d,"gasCost":%d,"op":%q,"pc":%d`, depth, gas, min(cost, gas), vm.OpCode(opcode), pc)
	if !isSet(l.options.DisableMemory) {
		l.writeWords("memory", memory)
	}
	if !l.options.DisableStack {
		l.writeWords("stack", stack)
	}
	if !l.options.DisableStorage {
		l.out.Text(`,"storage":{`)
		comma := ""
		for slot, value := range slots {
			fmt.Fprintf(&l.out, `%s"%x":"%x"`, comma, slot[:], value[:])
			comma = ","
		}
		l.out.Text("}")
	}
	l.out.Text("}")
}

// touch notes the slot that an opcode is about to read or write, and returns all that its contract has touched.
func (l *hardhatLogger) touch(op vm.OpCode, scope tracing.OpContext) map[common.Hash]common.Hash {
	address, stack := scope.Address(), scope.StackData()
	if l.storage[address] == nil {
		l.storage[address] = map[common.Hash]common.Hash{}
	}
	slots, top := l.storage[address], len(stack)-1
	switch {
	case op == vm.SLOAD && top >= 0:
		slots[stack[top].Bytes32()] = l.state.GetState(address, stack[top].Bytes32())
	case op == vm.SSTORE && top >= 1:
		slots[stack[top].Bytes32()] = stack[top-1].Bytes32()
	}
	return slots
}

func (l *hardhatLogger) writeWords(name string, data []byte) {
	fmt.Fprintf(&l.out, `,%q:`, name)
	l.out.Words("", data)
}
