package project

import (
	"context"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/solidity"
)

// planSelection keeps a Tatami node's default world, which its GraphQL and explorer show, the same as the commands'.
// The node learns which world was migrated last only from the chain, so the chain is asked, and not deployments.json.
func (m *Migration) planSelection(ctx context.Context, plan *client.Plan) error {
	// Two projects that migrate at the same time must not take the default from each other for ever.
	if !m.exists || m.Rehearsal || m.rechecks {
		return nil
	}
	var info struct{ World common.Address }
	if m.target.Chain.Client().CallContext(ctx, &info, "tatami_info") != nil {
		return ctx.Err()
	}
	switch last, err := m.lastMigrated(ctx, info.World); {
	case err != nil || last == m.World || last == common.Address{}:
		return err
	case m.World == info.World:
		m.warn("GraphQL and the explorer show the genesis world only until there is another: give them ?world=%s", m.World)
		return nil
	}
	return plan.Select(ctx, m.Name)
}

// lastMigrated returns the world that an index of the node takes for its default, or zero for the genesis world.
func (m *Migration) lastMigrated(ctx context.Context, genesis common.Address) (common.Address, error) {
	var topics []common.Hash
	for _, name := range []string{"WorldSpawned", "ModelRegistered", "ContractDeployed", "ContractUpgraded"} {
		topics = append(topics, solidity.World.ABI().Events[name].ID)
	}
	head, err := m.target.Chain.BlockNumber(ctx)
	if err != nil {
		return common.Address{}, err
	}
	// It looks back from the head in ever longer steps, since the last migration is seldom far.
	floor, _ := m.forkBlock(ctx)
	for to, span := head, uint64(64); to > floor; span *= 4 {
		from := to - min(span, to-floor) + 1
		logs, err := m.target.Chain.FilterLogs(ctx, ethereum.FilterQuery{
			FromBlock: new(big.Int).SetUint64(from), ToBlock: new(big.Int).SetUint64(to), Topics: [][]common.Hash{topics},
		})
		if err != nil {
			return common.Address{}, err
		}
		for _, log := range slices.Backward(logs) {
			if log.Address != genesis {
				return log.Address, nil
			}
		}
		to = from - 1
	}
	return common.Address{}, nil
}
