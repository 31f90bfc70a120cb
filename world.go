package tatami

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
)

// World returns a client for the genesis world that signs as its owner. What it sends is mined at once, whatever
// the mining mode.
func (d *Devnet) World() *client.World {
	return d.worldAs(d.transactorOf(d.owner))
}

func (d *Devnet) worldAs(signer *bind.TransactOpts) *client.World {
	return client.New(d.orRefusal(miningBackend{d.client, d}), signer).World(genesis.World)
}

// miningBackend mines each transaction that the chain would leave waiting.
type miningBackend struct {
	*ethclient.Client
	devnet *Devnet
}

// CallContract gives a call its own gas, so that the world can be read however low the block gas limit is.
func (b miningBackend) CallContract(ctx context.Context, call ethereum.CallMsg, block *big.Int) ([]byte, error) {
	if call.Gas == 0 {
		call.Gas = max(b.devnet.Head().Header.GasLimit, node.DefaultGasLimit)
	}
	return b.Client.CallContract(ctx, call, block)
}

func (b miningBackend) SendTransaction(ctx context.Context, tx *types.Transaction) error {
	if err := b.Client.SendTransaction(ctx, tx); err != nil {
		return err
	}
	// Transactions that wait before it may take several blocks.
	for tried := false; ; tried = true {
		known, err := b.devnet.Transaction(ctx, tx.Hash())
		if err != nil || known != nil && known.Receipt != nil {
			return err
		}
		if tried && len(b.devnet.Head().Txs) == 0 {
			_, err := b.devnet.DropTransaction(tx.Hash())
			return errors.Join(errors.New("the next block left the transaction out: it pays too little, or waits for one that does"), err)
		}
		if err := b.devnet.MineBlocks(1); err != nil {
			return err
		}
	}
}

// DeployExample deploys the game of package [example] through [Devnet.World]. A world that has a system named
// "actions" is left as it is, so a resumed chain keeps whatever has been made of the game since.
func (d *Devnet) DeployExample(ctx context.Context) error {
	actions := example.System()
	_, err := d.World().System(ctx, actions.Name)
	if errors.Is(err, client.ErrNotFound) {
		err = d.install(ctx, example.Models(), []client.SystemSpec{actions})
	}
	if err != nil {
		return fmt.Errorf("deploying the example from account 0: %w", err)
	}
	return nil
}
