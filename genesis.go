package tatami

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/client"
)

// addWorld puts the genesis world in a chain's configuration.
func addWorld(chain *node.Config, owner common.Address) error {
	alloc, logs, err := genesis.Build(owner)
	if err != nil {
		return fmt.Errorf("building the genesis world: %w", err)
	}
	for address := range chain.Alloc {
		if _, taken := alloc[address]; taken {
			return fmt.Errorf("the genesis alloc names %s, which is one of the world's contracts", address)
		}
	}
	chain.Predeploy = node.Predeploy{Address: genesis.World, Alloc: alloc, Logs: logs}
	return nil
}

// checkHardfork refuses Go that could not run under a hardfork. The code of every Go class has PUSH0.
func (c *Config) checkHardfork(fork node.Hardfork) error {
	if len(c.Systems)+len(c.Classes) > 0 && fork.Before(node.Shanghai) {
		return fmt.Errorf("a Go system or class needs the Shanghai hardfork or a later one, and this chain runs %s", fork)
	}
	return nil
}

// CheckWorld says why the genesis world cannot be used, or returns nil. The world needs the Shanghai hardfork, and
// a chain that began before it has no genesis world, even under a later hardfork.
func (d *Devnet) CheckWorld() error { return rpc.Info{World: genesis.World}.CheckWorld(d.Node) }

// orRefusal returns backend or, on a chain with no genesis world, one that says why.
func (d *Devnet) orRefusal(backend client.Backend) client.Backend {
	if err := d.CheckWorld(); err != nil {
		return refusingBackend{backend, err}
	}
	return backend
}

// refusingBackend fails whatever would read or call a contract.
type refusingBackend struct {
	client.Backend
	err error
}

func (b refusingBackend) CallContract(context.Context, ethereum.CallMsg, *big.Int) ([]byte, error) {
	return nil, b.err
}

func (b refusingBackend) StorageAt(context.Context, common.Address, common.Hash, *big.Int) ([]byte, error) {
	return nil, b.err
}

func (b refusingBackend) EstimateGas(context.Context, ethereum.CallMsg) (uint64, error) {
	return 0, b.err
}

func (b refusingBackend) SendTransaction(context.Context, *types.Transaction) error { return b.err }
