package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/vm"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/tracer"
)

// TraceKinds is a list of "trace", "stateDiff" and "vmTrace".
type TraceKinds tracer.Options

// UnmarshalJSON implements json.Unmarshaler.
func (k *TraceKinds) UnmarshalJSON(raw []byte) error {
	var names []string
	if json.Unmarshal(raw, &names) != nil {
		return errors.New(`want a list of "trace", "stateDiff" and "vmTrace"`)
	}
	*k = TraceKinds{SkipPrecompiles: true}
	kinds := map[string]*bool{"trace": &k.Calls, "stateDiff": &k.StateDiff, "vmTrace": &k.VMTrace}
	for _, name := range names {
		if kinds[name] == nil {
			return fmt.Errorf("there is no kind of trace %.40q: use trace, stateDiff or vmTrace", name)
		}
		*kinds[name] = true
	}
	return nil
}

// Options returns what to record, which is the calls if no list was given.
func (k *TraceKinds) Options() tracer.Options {
	return tracer.Options(*cmp.Or(k, &TraceKinds{Calls: true, SkipPrecompiles: true}))
}

// TracedCall is a pair of a transaction object and the kinds of trace that are wanted of it.
type TracedCall struct {
	Request Request
	Kinds   *TraceKinds
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *TracedCall) UnmarshalJSON(raw []byte) error {
	var pair []json.RawMessage
	if json.Unmarshal(raw, &pair) != nil || len(pair) != 2 {
		return errors.New("want a pair [transaction, kinds of trace]")
	}
	return errors.Join(c.Request.UnmarshalJSON(pair[0]), json.Unmarshal(pair[1], &c.Kinds))
}

// TraceFilter is trace_filter's argument.
type TraceFilter struct {
	FromBlock, ToBlock     *BlockID
	FromAddress, ToAddress anyOf[common.Address]
	Mode                   string // how the two lists combine when both are given: union, or intersection
	After, Count           *Uint
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *TraceFilter) UnmarshalJSON(raw []byte) error {
	type plain TraceFilter
	if err := unmarshalObject("a filter", raw, (*plain)(f)); err != nil {
		return err
	}
	if f.Mode != "" && f.Mode != "union" && f.Mode != "intersection" {
		return fmt.Errorf("a filter's mode is union or intersection, not %.40q", f.Mode)
	}
	return nil
}

// Matches reports whether a call has the filter's addresses.
func (f *TraceFilter) Matches(call *tracer.Call) bool {
	from, to := slices.Contains(f.FromAddress, call.From), slices.Contains(f.ToAddress, call.To)
	if len(f.FromAddress) > 0 && len(f.ToAddress) > 0 && f.Mode != "intersection" {
		return from || to
	}
	return (from || len(f.FromAddress) == 0) && (to || len(f.ToAddress) == 0)
}

func callSize(call *tracer.Call) int { return 600 + 2*len(call.Input) + 2*len(call.Output) }

// MinedCall encodes one call of a mined transaction, as a Parity trace.
func MinedCall(call *tracer.Call, tx node.TraceInfo) json.RawMessage {
	return encode(callSize(call), func(w writer) {
		w.Object(func() {
			w.call(call)
			w.hash("blockHash", tx.BlockHash)
			w.number("blockNumber", tx.BlockNumber.Uint64())
			w.hash("transactionHash", tx.TxHash)
			w.number("transactionPosition", uint64(tx.TxIndex))
		})
	})
}

// BlockTrace encodes the result of one of the transactions that a debug method traced.
func BlockTrace(hash common.Hash, result json.RawMessage) json.RawMessage {
	return encode(100+len(result), func(w writer) {
		w.Object(func() {
			w.hash("txHash", hash)
			w.Key("result")
			w.RawValue(result)
		})
	})
}

// Replay encodes all that was recorded of a transaction, with its hash unless that is nil.
func Replay(r *tracer.Recording, hash *common.Hash) json.RawMessage {
	size := 1024 + len(r.VMTrace) + 2*len(r.Output)
	for i := range r.Calls {
		size += callSize(&r.Calls[i])
	}
	return encode(size, func(w writer) {
		w.Object(func() {
			w.bytes("output", r.Output)
			w.Key("trace")
			objects(w, r.Calls, func(call tracer.Call) { w.call(&call) })
			w.stateDiff(r.StateDiff)
			if w.Key("vmTrace"); r.VMTrace == nil {
				w.Null()
			} else {
				w.RawValue(r.VMTrace)
			}
			if hash != nil {
				w.hash("transactionHash", *hash)
			}
		})
	})
}

func (w writer) call(call *tracer.Call) {
	w.action(call)
	if call.Err != nil {
		w.text("error", parityError(call.Err))
	}
	if call.Op == vm.SELFDESTRUCT || call.Err != nil && !errors.Is(call.Err, vm.ErrExecutionReverted) {
		w.null("result")
	} else {
		w.object("result", func() {
			w.quantity("gasUsed", call.GasUsed)
			if call.Creates() {
				w.address("address", &call.To)
				w.bytes("code", call.Output)
			} else {
				w.bytes("output", call.Output)
			}
		})
	}
	w.number("subtraces", uint64(call.Children))
	w.Key("traceAddress")
	w.Array(func() {
		for _, index := range call.Path {
			w.Int64(int64(index))
		}
	})
}

func (w writer) action(call *tracer.Call) {
	kind := "call"
	w.object("action", func() {
		if call.Op == vm.SELFDESTRUCT {
			kind = "suicide"
			w.address("address", &call.From)
			w.address("refundAddress", &call.To)
			w.big("balance", call.Value)
			return
		}
		w.address("from", &call.From)
		w.quantity("gas", call.Gas)
		w.big("value", call.Value)
		if op := strings.ToLower(call.Op.String()); call.Creates() {
			kind = "create"
			w.text("creationMethod", op)
			w.bytes("init", call.Input)
		} else {
			w.text("callType", op)
			w.address("to", &call.To)
			w.bytes("input", call.Input)
		}
	})
	w.text("type", kind)
}

// parityError gives the common failures the text that anvil's traces have. The others keep go-ethereum's.
func parityError(err error) string {
	for _, known := range [][2]string{
		{"execution reverted", "Reverted"}, {"write protection", "StateChangeDuringStaticCall"},
		{"out of gas", "Out of gas"}, {"gas uint64 overflow", "Out of gas"},
		{"invalid opcode", "Bad instruction"}, {"invalid jump destination", "Bad jump destination"},
		{"stack underflow", "StackUnderflow"}, {"stack limit reached", "Out of stack"},
		{"insufficient balance", "Insufficient balance for transfer"},
	} {
		if strings.Contains(err.Error(), known[0]) {
			return known[1]
		}
	}
	return err.Error()
}

func (w writer) stateDiff(accounts map[common.Address]*tracer.AccountDiff) {
	if accounts == nil {
		w.null("stateDiff")
		return
	}
	w.object("stateDiff", func() {
		for _, address := range slices.SortedFunc(maps.Keys(accounts), common.Address.Cmp) {
			w.object(hexutil.Encode(address[:]), func() { w.accountDiff(accounts[address]) })
		}
	})
}

func (w writer) accountDiff(a *tracer.AccountDiff) {
	change := func(key, from, to string) {
		switch {
		case a.Created:
			w.object(key, func() { w.text("+", to) })
		case a.Destroyed:
			w.object(key, func() { w.text("-", from) })
		case from == to:
			w.text(key, "=")
		default:
			w.object(key, func() { w.object("*", func() { w.text("from", from); w.text("to", to) }) })
		}
	}
	before, after := a.Before, a.After
	change("balance", hexutil.EncodeBig(before.Balance), hexutil.EncodeBig(after.Balance))
	change("nonce", hexutil.EncodeUint64(before.Nonce), hexutil.EncodeUint64(after.Nonce))
	change("code", hexutil.Encode(before.Code), hexutil.Encode(after.Code))
	w.object("storage", func() {
		for _, slot := range slices.SortedFunc(maps.Keys(after.Storage), common.Hash.Cmp) {
			change(slot.Hex(), before.Storage[slot].Hex(), after.Storage[slot].Hex())
		}
	})
}
