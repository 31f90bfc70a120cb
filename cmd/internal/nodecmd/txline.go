package nodecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/artifacts"
	"github.com/tatami/tatami/internal/artifacts/stack"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
)

const (
	maxDecodedInput = 32 << 10 // bytes; enough for describeSystem
	maxLinePart     = 240      // characters of a call or a reason
)

// txFormatter describes what happens to transactions, one line each, as text or as JSON. One goroutine uses it, in
// the order of events.
type txFormatter struct {
	decoder   *client.Decoder
	artifacts *artifacts.Store
	style     outputStyle
	// The state that the current line is about.
	chain    *node.Frozen
	at       node.BlockRef
	accounts map[common.Address]artifacts.Account // that have been looked up in it
}

func newTxFormatter(devnet *tatami.Devnet, store *artifacts.Store, style outputStyle) *txFormatter {
	return &txFormatter{client.NewDecoder(headReader{devnet.Node}), store, style, devnet.Node.Freeze(), node.Latest, map[common.Address]artifacts.Account{}}
}

// rewound says that the blocks after head have left the chain.
func (f *txFormatter) rewound(head *node.Block) string {
	f.decoder.Forget()
	if f.style.json {
		return display.JSONLine(display.Object{"type": "rewind", "blockNumber": head.Number()})
	}
	return fmt.Sprintf("head is now block %d", head.Number())
}

// mined gives block, sender, action, outcome, gas and the whole hash, which is there to be pasted into other tools.
// The stack of a failure follows, and then the trace, unless it is nil.
func (f *txFormatter) mined(tx *node.Tx, frames []stack.Frame, trace *callTrace) string {
	f.decoder.Observe(tx.Receipt.Logs)
	action, outcome := f.action(context.Background(), tx), f.outcome(tx).withCause(frames)
	if f.style.json {
		line := txJSON("transaction", tx, action)
		line["blockNumber"], line["gasUsed"] = tx.Block.Number(), tx.Receipt.GasUsed
		addStackJSON(line, frames)
		if outcome.addJSON(line); trace != nil {
			f.addTraceJSON(line, trace)
		}
		return display.JSONLine(line)
	}
	line := fmt.Sprintf("block %d  %s %s  %s  gas %d  tx %s",
		tx.Block.Number(), shortAddress(tx.From), display.Printable(action), f.outcomeText(outcome), tx.Receipt.GasUsed, tx.Hash())
	if line += stackText(frames); trace != nil {
		line += f.traceText(trace)
	}
	return line
}

// dropped describes a transaction that left the pool without being mined.
func (f *txFormatter) dropped(tx *node.Tx, reason error) string {
	action := f.action(context.Background(), tx)
	if f.style.json {
		line := txJSON("drop", tx, action)
		line["reason"] = reason.Error()
		return display.JSONLine(line)
	}
	return fmt.Sprintf("pool  %s %s  %s: %s  nonce %d  tx %s",
		shortAddress(tx.From), display.Printable(action), f.style.paint(red, "DROPPED"), display.Printable(reason.Error()), tx.Nonce(), tx.Hash())
}

// tracedCall describes an eth_call.
func (f *txFormatter) tracedCall(trace *callTrace) string {
	from := trace.steps[0].from
	if f.style.json {
		line := display.Object{"type": "call", "from": from.Hex()}
		f.addTraceJSON(line, trace)
		return display.JSONLine(line)
	}
	return "eth_call  " + shortAddress(from) + f.traceText(trace)
}

func txJSON(kind string, tx *node.Tx, action string) display.Object {
	return display.Object{"type": kind, "transactionHash": tx.Hash(), "from": tx.From.Hex(), "nonce": tx.Nonce(), "action": action}
}

func (f *txFormatter) action(ctx context.Context, tx *node.Tx) string {
	var action string
	switch to, data := tx.To(), tx.Data(); {
	case to == nil:
		action = "creates " + f.createdName(data) + crypto.CreateAddress(tx.From, tx.Nonce()).Hex()
	case len(data) == 0:
		return fmt.Sprintf("sends %s ETH to %s", formatEther(tx.Value()), shortAddress(*to))
	case *to == genesis.Create2Deployer && len(data) >= common.HashLength:
		salt, code := common.Hash(data), data[common.HashLength:]
		action = "creates " + f.createdName(code) + crypto.CreateAddress2(*to, salt, crypto.Keccak256(code)).Hex() + " by CREATE2"
	default:
		action = f.call(ctx, tx)
	}
	if tx.Value().Sign() > 0 {
		action += " with " + formatEther(tx.Value()) + " ETH"
	}
	return action
}

func (f *txFormatter) call(ctx context.Context, tx *node.Tx) string {
	to, data := *tx.To(), tx.Data()
	text := f.callText(to, to, data)
	if strings.HasPrefix(text, "world.registerModel(") && tx.Receipt != nil { // its one argument is an address
		if name := display.RegisteredName(ctx, f.decoder, tx.Receipt.Logs); name != "" {
			text += " for " + name
		}
	}
	if text == "" {
		return f.unknownCall(to, data)
	}
	return text
}

func (f *txFormatter) unknownCall(to common.Address, data []byte) string {
	return strings.TrimSpace(fmt.Sprintf("calls %s %#x", cmp.Or(clip(f.account(to).Name), shortAddress(to)), data[:min(4, len(data))]))
}

// txOutcome is how a transaction or a call frame ended.
type txOutcome struct{ status, reason string }

const statusOK, statusReverted, statusFailed = "ok", "reverted", "failed"

func (f *txFormatter) outcome(tx *node.Tx) txOutcome {
	if tx.Receipt.Status == types.ReceiptStatusSuccessful {
		return txOutcome{status: statusOK}
	}
	var to common.Address
	if tx.To() != nil {
		to = *tx.To()
	}
	return f.failure(to, tx.Output, tx.Err)
}

// failure explains revert data, or else gives the EVM's own error.
func (f *txFormatter) failure(to common.Address, output []byte, vmError string) txOutcome {
	if len(output) == 0 {
		return txOutcome{statusFailed, vmError}
	}
	return txOutcome{statusReverted, f.revertText(to, output)}
}

// withCause explains a failure with no data by the cause that its stack has.
func (o txOutcome) withCause(frames []stack.Frame) txOutcome {
	if o.status != statusFailed || len(frames) == 0 || frames[0].Cause == "" || frames[0].Cause == o.reason {
		return o
	}
	if o.reason = frames[0].Cause; frames[0].Depth > 0 {
		o.reason = "in an inner call, " + o.reason
	}
	return o
}

func (f *txFormatter) outcomeText(o txOutcome) string {
	if o.status == statusOK {
		return f.style.paint(green, o.status)
	}
	return f.style.paint(red, strings.ToUpper(o.status)) + ": " + display.Printable(o.reason)
}

func (o txOutcome) addJSON(to display.Object) {
	if to["status"] = o.status; o.status != statusOK {
		to["reason"] = o.reason
	}
}

func clip(text string) string {
	if short := fmt.Sprintf("%.*s", maxLinePart, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}

// headReader reads a node's latest state for a decoder. It bypasses the JSON-RPC server, whose metrics count what
// clients ask.
type headReader struct{ chain *node.Node }

// CallContract returns no data and no error for a call that fails, so that a decoder caches it and does not ask again.
func (r headReader) CallContract(ctx context.Context, call ethereum.CallMsg, _ *big.Int) ([]byte, error) {
	output, err := r.chain.Call(artifacts.Quietly(ctx), node.Request{To: call.To, Gas: &call.Gas, Data: call.Data}, node.Latest, node.Overrides{})
	var revert *node.RevertError
	var halt *node.HaltError
	if errors.As(err, &revert) || errors.As(err, &halt) {
		return nil, nil
	}
	return output, err
}

func (r headReader) StorageAt(ctx context.Context, account common.Address, slot common.Hash, _ *big.Int) ([]byte, error) {
	value, err := r.chain.Storage(ctx, account, slot, node.Latest)
	return value[:], err
}

func shortAddress(address common.Address) string {
	text := address.Hex()
	return text[:6] + "…" + text[len(text)-4:]
}

// formatEther gives an amount of wei in ether, exactly and without trailing zeros.
func formatEther(wei *big.Int) string {
	text := new(big.Rat).SetFrac(wei, big.NewInt(params.Ether)).FloatString(18)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
