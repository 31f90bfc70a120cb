package project

import (
	"context"
	"fmt"
	"maps"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/client"
)

// Migration is the difference between a project and a chain, as [Project.Plan] found it.
type Migration struct {
	ChainID uint64         `json:"chainId"`
	Name    string         `json:"name"`
	World   common.Address `json:"world"`
	// Steps are in the order in which they are sent. There are none if the world is up to date.
	Steps []*client.Step `json:"steps"`
	// Models and Systems are the project's, and the rooms' if it has them, as they are after the last step.
	Models  []client.Installed `json:"models"`
	Systems []client.Installed `json:"systems"`

	project *Project
	client  *client.Client
	// removed holds the systems that an earlier migration deployed, and that the project no longer has.
	removed map[string]common.Address
	// worldSteps is the number of steps after which the world exists.
	worldSteps int
}

// Apply sends the steps, and records the world in deployments.json. Done, if not nil, hears of each step once it is
// mined. If Apply fails or is interrupted, a new plan has the steps that remain.
func (m *Migration) Apply(ctx context.Context, done func(*client.Step)) error {
	onMined := m.client.OnMined
	for i, step := range m.Steps {
		// A run that is killed must leave a record of every system that it may have given a right to.
		if i == m.worldSteps {
			if err := m.record(m.removed); err != nil {
				return err
			}
		}
		m.client.OnMined = func(receipt *types.Receipt) {
			step.Transactions, step.GasUsed = append(step.Transactions, receipt.TxHash), step.GasUsed+receipt.GasUsed
			if onMined != nil {
				onMined(receipt)
			}
		}
		if err := step.Send(ctx); err != nil {
			return fmt.Errorf("%s: %w\n%d of %d steps were done: migrate again to finish", step, err, i, len(m.Steps))
		}
		if done != nil {
			done(step)
		}
	}
	return m.record(nil)
}

func (m *Migration) record(others map[string]common.Address) error {
	d := Deployment{ChainID: m.ChainID, Name: m.Name, Address: m.World, Systems: map[string]common.Address{}}
	maps.Copy(d.Systems, others)
	for _, system := range m.Systems {
		d.Systems[system.Name] = system.Address
	}
	return m.project.record(d)
}
