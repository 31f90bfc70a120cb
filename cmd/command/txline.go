package command

import (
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
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/genesis"
)

const (
	maxDecodedInput = 32 << 10 // bytes; enough for describeSystem
	maxLinePart     = 240      // characters of a call or a reason
)

// txFormatter describes mined transactions, one line each. One goroutine uses it, in the order they were mined.
// It reads the chain only when it first meets a contract or a model, or to explain a custom error.
type txFormatter struct {
	decoder *client.Decoder
}

func newTxFormatter(devnet *tatami.Devnet) *txFormatter {
	return &txFormatter{client.NewDecoder(headReader{devnet.Node})}
}

// rewound tells the formatter that blocks have left the chain.
func (f *txFormatter) rewound() { f.decoder.Forget() }

// line gives block, sender, action, outcome, gas and the whole hash, which is there to be pasted into other tools.
func (f *txFormatter) line(tx *node.Tx) string {
	ctx := context.Background()
	f.decoder.Observe(tx.Receipt.Logs)
	return printable(fmt.Sprintf("block %d  %s %s  %s  gas %d  tx %s",
		tx.Block.Number(), shortAddress(tx.From), f.action(ctx, tx), f.outcome(ctx, tx), tx.Receipt.GasUsed, tx.Hash()))
}

func (f *txFormatter) action(ctx context.Context, tx *node.Tx) string {
	var action string
	switch to, data := tx.To(), tx.Data(); {
	case to == nil:
		action = "creates " + tx.Receipt.ContractAddress.Hex()
	case len(data) == 0:
		return fmt.Sprintf("sends %s ETH to %s", formatEther(tx.Value()), shortAddress(*to))
	case *to == genesis.Create2Deployer && len(data) >= common.HashLength:
		salt, code := common.Hash(data), data[common.HashLength:]
		action = "creates " + crypto.CreateAddress2(*to, salt, crypto.Keccak256(code)).Hex() + " by CREATE2"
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
	if len(data) <= maxDecodedInput {
		if call, ok := f.decoder.Call(ctx, to, data); ok {
			text := clip(call.String())
			if call.Name == "registerModel" { // its one argument is an address
				if name := registeredName(ctx, f.decoder, tx.Receipt.Logs); name != "" {
					text += " for " + name
				}
			}
			return text
		}
	}
	return fmt.Sprintf("calls %s %#x", shortAddress(to), data[:min(4, len(data))])
}

func (f *txFormatter) outcome(ctx context.Context, tx *node.Tx) string {
	if tx.Receipt.Status == types.ReceiptStatusSuccessful {
		return "ok"
	}
	if len(tx.Output) == 0 {
		return "FAILED: " + tx.Err
	}
	var to common.Address
	if tx.To() != nil {
		to = *tx.To()
	}
	return "REVERTED: " + clip(f.decoder.Revert(ctx, to, tx.Output).Reason)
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

// CallContract answers nothing for a call that fails, which a decoder remembers as it does any other rubbish.
func (r headReader) CallContract(ctx context.Context, call ethereum.CallMsg, _ *big.Int) ([]byte, error) {
	output, err := r.chain.Call(ctx, node.Request{To: call.To, Gas: &call.Gas, Data: call.Data}, node.Latest, node.Overrides{})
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
