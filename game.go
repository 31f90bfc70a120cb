package tatami

import (
	"context"
	"errors"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"

	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/genesis"
	"github.com/tatami/tatami/world/schema"
)

// World returns a client for the genesis world that signs as its owner. What it sends is mined at once, whatever
// the mining mode.
func (d *Devnet) World() *client.World {
	return d.worldAs(bind.NewKeyedTransactor(d.owner.Key, new(big.Int).SetUint64(d.ChainID())))
}

func (d *Devnet) worldAs(signer *bind.TransactOpts) *client.World {
	return client.New(miningBackend{d.client, d}, signer).World(genesis.World)
}

// miningBackend mines a block for each transaction that the chain would leave waiting.
type miningBackend struct {
	*ethclient.Client
	devnet *Devnet
}

func (b miningBackend) SendTransaction(ctx context.Context, tx *types.Transaction) error {
	if err := b.Client.SendTransaction(ctx, tx); err != nil {
		return err
	}
	mined := func() bool {
		_, err := b.TransactionReceipt(ctx, tx.Hash())
		return err == nil
	}
	if b.devnet.Info().Automine && mined() {
		return nil
	}
	if err := b.devnet.MineBlocks(1); err != nil || mined() {
		return err
	}
	return errors.New("the next block left the transaction out: others wait before it, or it pays too little")
}

// installSystems brings the genesis world up to date with the Go systems of the Config.
func (d *Devnet) installSystems(ctx context.Context) error {
	var models []schema.Model
	var specs []client.SystemSpec
	for _, s := range d.systems {
		spec := client.SystemSpec{Name: s.Name(), Code: s.Class().Code(), ABI: s.ABI()}
		for _, model := range s.Writes() {
			spec.Writes = append(spec.Writes, model.Name)
		}
		models, specs = append(models, s.Models()...), append(specs, spec)
	}
	if err := d.World().Install(ctx, models, specs); err != nil {
		return fmt.Errorf("installing the Go systems: %w", err)
	}
	return nil
}
