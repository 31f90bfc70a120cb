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
	Steps []*Step `json:"steps"`
	// Models and Systems are the project's, and the rooms' if it has them, as they are after the last step.
	Models  []Resource `json:"models"`
	Systems []Resource `json:"systems"`

	project *Project
	client  *client.Client
	// left holds the systems that an earlier migration deployed, and that the project no longer has.
	left map[string]common.Address
	// worldSteps is the number of steps after which the world exists.
	worldSteps int
}

// Resource is a model or a system in a world.
type Resource struct {
	Name string `json:"name"`
	// Address is a system's own, and for a model that of its class.
	Address   common.Address `json:"address"`
	ClassHash common.Hash    `json:"classHash"`
}

// Step is one change to a chain.
type Step struct {
	// Action and Kind are one of: deploy class, create world, register model, upgrade model, deploy system,
	// upgrade system, describe system, grant writer, revoke writer.
	Action string `json:"action"`
	Kind   string `json:"kind"`
	// Name is that of the class, world, model or system. A writer is a system, and Model is what it writes.
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	// Transactions and GasUsed are filled in by [Migration.Apply]. A step that needs a new class has two transactions.
	Transactions []common.Hash `json:"transactions"`
	GasUsed      uint64        `json:"gasUsed"`

	send func(context.Context) error
}

// String returns the step in words, such as "grant writer actions of Position".
func (s *Step) String() string {
	if s.Model != "" {
		return fmt.Sprintf("%s %s %s of %s", s.Action, s.Kind, s.Name, s.Model)
	}
	return s.Action + " " + s.Kind + " " + s.Name
}

// Apply sends the steps, and records the world in deployments.json. Done, if not nil, hears of each step once it is
// mined. If Apply fails or is interrupted, a new plan has the steps that remain.
func (m *Migration) Apply(ctx context.Context, done func(*Step)) error {
	onMined := m.client.OnMined
	for i, step := range m.Steps {
		// A run that is killed must leave a record of every system that it may have given a right to.
		if i == m.worldSteps {
			if err := m.record(m.left); err != nil {
				return err
			}
		}
		m.client.OnMined = func(receipt *types.Receipt) {
			step.Transactions, step.GasUsed = append(step.Transactions, receipt.TxHash), step.GasUsed+receipt.GasUsed
			if onMined != nil {
				onMined(receipt)
			}
		}
		if err := step.send(ctx); err != nil {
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
