package main

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"runtime"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient/simulated"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/node"
)

// embedded times what a Go test pays for a chain of its own: from nothing to a receipt.
func embedded(b *bench) error {
	chainID := params.AllDevChainProtocolChanges.ChainID
	first := write(0, 1)
	first.gas = 500_000 // go-ethereum's dev chain follows the next hardfork, in which a new slot costs more
	tx := first.sign(chainID.Int64(), 0)
	alloc := func() types.GenesisAlloc {
		return types.GenesisAlloc{
			writer:                {Code: writerCode(), Balance: new(big.Int)},
			accounts()[0].Address: {Balance: big.NewInt(params.Ether)},
		}
	}
	starts := []func() (chain, error){
		func() (chain, error) {
			devnet, err := tatami.New(tatami.Config{Chain: node.Config{ChainID: chainID.Uint64(), Alloc: alloc()}})
			if err != nil {
				return chain{}, err
			}
			return chain{devnet.Client(), func() {}, devnet.Close}, nil
		},
		func() (chain, error) {
			backend := simulated.NewBackend(alloc())
			return chain{backend.Client(), func() { backend.Commit() }, backend.Close}, nil
		},
	}
	figures, err := medians(5*b.rounds, len(starts), func(i int) (float64, error) {
		runtime.GC()
		began := time.Now()
		c, err := starts[i]()
		if err != nil {
			return 0, err
		}
		err = c.transact(b.ctx, tx)
		return time.Since(began).Seconds(), errors.Join(err, c.close())
	})
	if err != nil {
		return err
	}
	ratio := figures[1] / figures[0]
	const work = "An embedded node, from start to first receipt"
	b.report.others.add(work, duration(figures[0]), "`ethclient/simulated`: "+duration(figures[1]), times(ratio))
	b.report.atLeast(work, ratio, 3)
	return nil
}

// chain is a chain inside this process.
type chain struct {
	client interface {
		ethereum.TransactionSender
		ethereum.TransactionReader
	}
	mine  func()
	close func() error
}

func (c chain) transact(ctx context.Context, tx *types.Transaction) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := c.client.SendTransaction(ctx, tx); err != nil {
		return err
	}
	for c.mine(); ; runtime.Gosched() { // go-ethereum indexes a block after it mines it
		switch receipt, err := c.client.TransactionReceipt(ctx, tx.Hash()); {
		case err == nil && (receipt.Status != types.ReceiptStatusSuccessful || len(receipt.Logs) != 1):
			return fmt.Errorf("the receipt has status %d and %d logs", receipt.Status, len(receipt.Logs))
		case err == nil, ctx.Err() != nil:
			return err
		}
	}
}
