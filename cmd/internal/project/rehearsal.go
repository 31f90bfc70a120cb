package project

import (
	"context"
	"math/big"
)

// isRehearsal reports whether the chain is a fork that got the world from its remote chain. A fork has that chain's
// id, so a record of what is done to it would replace the record of the real world.
func (m *Migration) isRehearsal(ctx context.Context) (bool, error) {
	var metadata struct {
		ForkedNetwork *struct{ ForkBlockNumber int64 }
	}
	// Only dev chains have the method.
	if m.target.Chain.Client().CallContext(ctx, &metadata, "hardhat_metadata") != nil || metadata.ForkedNetwork == nil {
		return false, ctx.Err()
	}
	code, err := m.target.Chain.CodeAt(ctx, m.World, big.NewInt(metadata.ForkedNetwork.ForkBlockNumber))
	return len(code) > 0, err
}
