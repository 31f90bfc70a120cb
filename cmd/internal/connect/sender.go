package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/world/client"
)

// pendingNotice is how long a transaction may be pending before the user is told what is being waited for.
const pendingNotice = 3 * time.Second

// FeeFlags are the flags that [Conn.Sender] reads, beside the AccountFlags.
func FeeFlags() []cli.Flag {
	const category = "Fees"
	return []cli.Flag{
		flags.Amount(category, "pay at most this `AMOUNT` for a unit of gas, as in 30gwei", input.Wei, "the network's, or ten times the first offer", "max-fee"),
		flags.Amount(category, "of that, tip at most this `AMOUNT`", input.Wei, "the network's", "max-priority-fee"),
		flags.Switch(category, "take the places of the account's pending transactions, instead of waiting behind them", "replace-pending"),
	}
}

// Sender returns a client that signs as [Conn.account]. It tells the user of a transaction that is slow or is replaced.
func (conn *Conn) Sender(ctx context.Context) (*client.Client, error) {
	signer, err := conn.account(ctx)
	if err != nil {
		return nil, err
	}
	var backend client.Backend = conn.provider
	if conn.impersonation != nil {
		backend = conn.impersonation
	}
	c, sender := conn.CLI, client.New(backend, signer)
	sender.MaxFee = cmp.Or(flags.Value[*big.Int](c, "max-fee"), conn.project.network.MaxFee)
	sender.MaxPriorityFee = cmp.Or(flags.Value[*big.Int](c, "max-priority-fee"), conn.project.network.MaxPriorityFee)
	sender.ReplacePending = c.Bool("replace-pending")

	nonces, pending := map[common.Hash]uint64{}, map[uint64]common.Hash{}
	notices := map[uint64]*time.Timer{}
	sender.OnSent = func(tx *types.Transaction) {
		hash := conn.impersonation.onChain(tx.Hash())
		if old, replaces := pending[tx.Nonce()]; replaces {
			notices[tx.Nonce()].Stop()
			fmt.Fprintf(c.App.ErrWriter, "replaced transaction %s, which paid too little, with %s\n", old, hash)
		} else {
			notices[tx.Nonce()] = time.AfterFunc(pendingNotice, func() {
				fmt.Fprintf(c.App.ErrWriter, "waiting for transaction %s to be mined\n", hash)
			})
		}
		nonces[hash], pending[tx.Nonce()] = tx.Nonce(), hash
	}
	sender.OnMined = func(receipt *types.Receipt) {
		if nonce, sent := nonces[receipt.TxHash]; sent {
			notices[nonce].Stop()
			delete(pending, nonce)
		}
	}
	return sender, nil
}

// feeAdvice says how to go on after a fee limit has stopped a transaction.
func feeAdvice(err error) string {
	if !errors.Is(err, client.ErrFeeLimit) {
		return ""
	}
	return "\nWait for cheaper gas, or give a higher --max-fee, with --replace-pending if a transaction was sent."
}
