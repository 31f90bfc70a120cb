package client

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/internal/world"
)

// WorldVersion is the version of the worlds that this release creates.
const WorldVersion = world.Version

// ErrOldWorld is in the error for what a world can do only after an upgrade.
var ErrOldWorld = errors.New("its owner can upgrade it with tatami migrate")

// Version returns the world's version. That of the first release is 1.
func (w *World) Version(ctx context.Context) (int, error) {
	version, err := callOne[*big.Int](ctx, w.Contract, "storageVersion")
	if err != nil {
		return 0, err
	}
	if version.Cmp(big.NewInt(math.MaxInt32)) > 0 {
		return 0, fmt.Errorf("the contract at %s is no world: it gives %s as its version", w.Address, version)
	}
	return int(version.Int64()), nil
}

// RequireVersion fails with [ErrOldWorld] if the world is older than some feature, such as "a play key", needs.
func (w *World) RequireVersion(ctx context.Context, least int, feature string) error {
	version, err := w.Version(ctx)
	if err == nil && version < least {
		err = fmt.Errorf("%s needs a world of version %d, and the one at %s has version %d: %w", feature, least, w.Address, version, ErrOldWorld)
	}
	return err
}

// Class returns the address of the code that the world runs.
func (w *World) Class(ctx context.Context) (common.Address, error) {
	class, err := w.client.backend.StorageAt(ctx, w.Address, world.ClassSlot, w.client.block)
	return common.BytesToAddress(class), err
}
