package client

import (
	"context"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
)

// Installed is a model or a system in a world.
type Installed struct {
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
	// Transactions and GasUsed are for whoever sends the step to fill in. A step that needs a new class has two transactions.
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

// Send sends the step's transactions, and waits for them to be mined.
func (s *Step) Send(ctx context.Context) error { return s.send(ctx) }
