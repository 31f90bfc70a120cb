package command

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/node"
)

// txFormatter describes mined transactions, one line each. One goroutine uses it, in the order they were mined.
type txFormatter struct {
	devnet *tatami.Devnet
}

func newTxFormatter(devnet *tatami.Devnet) *txFormatter {
	return &txFormatter{devnet: devnet}
}

// line gives block, sender, action, outcome, gas and the whole hash, which is there to be pasted into other tools.
func (f *txFormatter) line(tx *node.Tx) string {
	return printable(fmt.Sprintf("block %d  %s %s  %s  gas %d  tx %s",
		tx.Block.Number(), shortAddress(tx.From), f.action(tx), f.outcome(tx), tx.Receipt.GasUsed, tx.Hash()))
}

func (f *txFormatter) action(tx *node.Tx) string {
	var action string
	switch {
	case tx.To() == nil:
		action = "creates " + tx.Receipt.ContractAddress.Hex()
	case len(tx.Data()) == 0:
		return fmt.Sprintf("sends %s ETH to %s", formatEther(tx.Value()), shortAddress(*tx.To()))
	default:
		action = fmt.Sprintf("calls %s %#x", shortAddress(*tx.To()), tx.Data()[:min(4, len(tx.Data()))])
	}
	if tx.Value().Sign() > 0 {
		action += " with " + formatEther(tx.Value()) + " ETH"
	}
	return action
}

func (f *txFormatter) outcome(tx *node.Tx) string {
	if tx.Receipt.Status == types.ReceiptStatusSuccessful {
		return "ok"
	}
	if len(tx.Output) == 0 {
		return "FAILED: " + tx.Err
	}
	if reason, err := abi.UnpackRevert(tx.Output); err == nil {
		return fmt.Sprintf("REVERTED: %.200s", reason)
	}
	return fmt.Sprintf("REVERTED: %#.68x", tx.Output)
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
