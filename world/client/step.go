package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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
	// Action and Kind are as in "deploy system" or "grant writer". The manual of projects lists them.
	Action string `json:"action"`
	Kind   string `json:"kind"`
	// Name is that of the class, world, model, system or contract, or an owner's address. A writer is a system, and
	// Model is what it writes.
	Name  string `json:"name"`
	Model string `json:"model,omitempty"`
	// Gas, Transactions and GasUsed are for whoever estimates and sends the step to fill in. A step that needs a new
	// class has two transactions. Steps that take effect together share one, whose gas counts for the first of them.
	Gas          uint64        `json:"gas"`
	Transactions []common.Hash `json:"transactions"`
	GasUsed      uint64        `json:"gasUsed"`
}

// String returns the step in words, such as "grant writer actions of Position".
func (s *Step) String() string {
	if s.Model != "" {
		return fmt.Sprintf("%s %s %s of %s", s.Action, s.Kind, s.Name, s.Model)
	}
	return s.Action + " " + s.Kind + " " + s.Name
}

// phase orders a plan's calls so that a game works after each of them. What comes before the switch only adds to
// the world, and the old systems do not notice it.
type phase int

const (
	phaseClasses phase = iota
	phaseWorld
	phaseModels
	phaseSystems
	phaseGrants
	// A new system gets its name once it has its rights, so one that can be found is ready for use.
	phaseNames
	phaseContracts
	// The switch: in a world that is in use, these three phases are one transaction.
	phaseUpgrades
	phaseInits
	phaseRevocations
	phaseAfter
)

func (p phase) isSwitch() bool { return p >= phaseUpgrades && p <= phaseRevocations }

// call is a part of a step.
type call struct {
	Transaction
	step  *Step
	phase phase
}

// add gives a step one more call. The step is new unless the plan has an equal one.
func (pl *Plan) add(step Step, phase phase, tx *Transaction) {
	step.Transactions = []common.Hash{}
	added, at := call{*tx, &step, phase}, len(pl.calls)
	for i, c := range pl.calls {
		if c.step.String() == step.String() {
			if added.step = c.step; c.phase == phase { // neighbours can share a transaction
				at = i + 1
			}
		}
	}
	pl.calls = slices.Insert(pl.calls, at, added)
}

// callWorld is add for a function of the world.
func (pl *Plan) callWorld(step Step, phase phase, function string, args ...any) {
	pl.callContract(step, phase, pl.world.Contract, function, args...)
}

func (pl *Plan) callContract(step Step, phase phase, to Contract, function string, args ...any) {
	_, data, err := to.encode(function, args)
	if err != nil {
		pl.Refuse("%s: %w", &step, err)
	}
	pl.add(step, phase, &Transaction{To: to.Address, Data: data})
}

// deployClass gives a step the call that deploys a class, unless the chain has it or the plan deploys it already.
func (pl *Plan) deployClass(ctx context.Context, step Step, creationCode []byte) (common.Address, error) {
	tx := creation(common.Hash{}, creationCode)
	tx.Independent = true
	if slices.ContainsFunc(pl.calls, func(c call) bool { return c.Creates == tx.Creates }) {
		return tx.Creates, nil
	}
	code, err := pl.world.client.Code(ctx, tx.Creates)
	if err == nil && len(code) == 0 {
		pl.add(step, phaseClasses, tx)
	}
	return tx.Creates, err
}

// Has reports whether the plan has a step so far.
func (pl *Plan) Has(action, kind, name string) bool {
	return slices.ContainsFunc(pl.calls, func(c call) bool { return c.step.Action == action && c.step.Kind == kind && c.step.Name == name })
}

func (pl *Plan) orderedCalls() []call {
	return slices.SortedStableFunc(slices.Values(pl.calls), func(a, b call) int { return cmp.Compare(a.phase, b.phase) })
}

// Steps returns the steps in the order in which they are finished. There are none if the world is up to date.
func (pl *Plan) Steps() []*Step {
	steps := []*Step{}
	for _, c := range slices.Backward(pl.orderedCalls()) {
		if !slices.Contains(steps, c.step) {
			steps = append(steps, c.step)
		}
	}
	slices.Reverse(steps)
	return steps
}

// Transactions returns what carries out the steps, for [Client.SendAll].
func (pl *Plan) Transactions() (txs []*Transaction, err error) {
	for calls := pl.orderedCalls(); len(calls) > 0; {
		n := 1
		for n < len(calls) && pl.shareTransaction(calls[0], calls[n]) {
			n++
		}
		tx := calls[0].Transaction
		var inputs [][]byte
		for _, c := range calls[:n] {
			if inputs = append(inputs, c.Data); !slices.Contains(tx.Steps, c.step) {
				tx.Steps = append(tx.Steps, c.step)
			}
		}
		if n > 1 {
			if _, tx.Data, err = pl.world.encode("multicall", []any{inputs}); err != nil {
				return nil, err
			}
		}
		txs, calls = append(txs, &tx), calls[n:]
	}
	return txs, nil
}

// shareTransaction reports whether two calls go in one multicall: those of the switch, or of one phase of one step.
func (pl *Plan) shareTransaction(a, b call) bool {
	if !pl.HasNotes() || a.To != pl.world.Address || b.To != a.To {
		return false
	}
	return pl.exists && a.phase.isSwitch() && b.phase.isSwitch() || a.step == b.step && a.phase == b.phase
}
