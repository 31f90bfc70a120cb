package tatami

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

// installSystems brings the genesis world up to date with the Go systems of the Config.
func (d *Devnet) installSystems(ctx context.Context) error {
	var models []schema.Model
	var specs []client.SystemSpec
	for _, s := range d.systems {
		spec := client.SystemSpec{Name: s.Name(), Code: s.Class().Code(), ABI: s.ABI()}
		for _, model := range s.Writes() {
			spec.Writes = append(spec.Writes, model.Name)
		}
		models = append(models, s.Models()...)
		// A resumed chain may have handed the system to another owner, which matters only if it must change.
		if !d.hasSystem(ctx, spec) {
			specs = append(specs, spec)
		}
	}
	if err := d.install(ctx, models, specs); err != nil {
		return fmt.Errorf("installing the Go systems: %w", err)
	}
	return nil
}

// hasSystem reports whether the genesis world is known to have exactly this system, with its rights.
func (d *Devnet) hasSystem(ctx context.Context, spec client.SystemSpec) bool {
	world := d.World()
	system, err := world.System(ctx, spec.Name)
	if err != nil || system.Name != spec.Name || system.ABIJSON != string(spec.ABI) {
		return false
	}
	for _, model := range spec.Writes {
		if granted, err := world.IsWriter(ctx, model, system.Address); err != nil || !granted {
			return false
		}
	}
	code, err := d.Code(ctx, system.Class, node.Latest)
	return err == nil && bytes.Equal(code, spec.Code)
}

// install is [client.World.Install] for a devnet that is starting. Cheats on a resumed chain may keep the owner from
// sending, and only a running node could undo them. So after a failure it tries again under liftLimits.
func (d *Devnet) install(ctx context.Context, models []schema.Model, systems []client.SystemSpec) (err error) {
	if d.World().Install(ctx, models, systems) == nil {
		return nil
	}
	restore, err := d.liftLimits(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, restore()) }()
	signer := d.transactorOf(d.owner)
	signer.GasPrice = new(big.Int).Lsh(d.Info().GasPrice, 1) // the head's base fee may be far below the next one
	return d.worldAs(signer).Install(ctx, models, systems)
}

// liftLimits gives the world's owner room in a block, a loan for gas, and nonces to spare, until restore is called.
func (d *Devnet) liftLimits(ctx context.Context) (restore func() error, err error) {
	const spareNonces = 1 << 20
	address, gasLimit := d.owner.Address, d.Info().GasLimit
	owner, err := d.Node.AccountInfo(ctx, address, node.Latest)
	if err != nil {
		return nil, err
	}
	loan := new(big.Int).Lsh(big.NewInt(1), 200)
	if owner.Balance.Cmp(loan) >= 0 {
		loan.SetUint64(0)
	}
	restore = func() error {
		now, err := d.Node.AccountInfo(ctx, address, node.Latest)
		if err != nil {
			return err
		}
		left := new(big.Int).Sub(now.Balance, loan)
		if left.Sign() < 0 {
			left.SetUint64(0)
		}
		return errors.Join(d.SetBlockGasLimit(gasLimit), d.SetBalance(address, left), d.SetNonce(address, max(now.Nonce, owner.Nonce)))
	}
	return restore, errors.Join(
		d.SetBlockGasLimit(max(gasLimit, node.DefaultGasLimit)),
		d.SetBalance(address, new(big.Int).Add(owner.Balance, loan)),
		d.SetNonce(address, min(owner.Nonce, math.MaxUint64-spareNonces)),
	)
}
