package project

import (
	"context"
	"math/big"
)

// isRehearsal reports whether the chain is a fork that got the world from its remote chain. A fork has that chain's
// id, so a record of what is done to it would replace the record of the real world.
func (m *Migration) isRehearsal(ctx context.Context) (bool, error) {
	pin, forked := m.forkBlock(ctx)
	if !forked {
		return false, ctx.Err()
	}
	code, err := m.target.Chain.CodeAt(ctx, m.World, new(big.Int).SetUint64(pin))
	return len(code) > 0, err
}

// forkBlock returns the last block that a fork has from its remote chain.
func (m *Migration) forkBlock(ctx context.Context) (number uint64, forked bool) {
	var metadata struct {
		ForkedNetwork *struct{ ForkBlockNumber uint64 }
	}
	// Only dev chains have the method.
	if m.target.Chain.Client().CallContext(ctx, &metadata, "hardhat_metadata") != nil || metadata.ForkedNetwork == nil {
		return 0, false
	}
	return metadata.ForkedNetwork.ForkBlockNumber, true
}
