package project

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/cmd/internal/project/internal/config"
	"github.com/tatami/tatami/world/client"
)

// Migration is the difference between a project and a chain, as [Project.Plan] found it.
type Migration struct {
	ChainID uint64         `json:"chainId"`
	Name    string         `json:"name"`
	World   common.Address `json:"world"`
	// Steps are in the order in which they are finished. There are none if the world is up to date.
	Steps []*client.Step `json:"steps"`
	// Estimate is nil if there are no steps.
	Estimate *Estimate `json:"estimate,omitempty"`
	// Models and Systems are the project's, and the rooms' if it has them, as they are after the last step.
	Models    []client.Installed `json:"models"`
	Systems   []client.Installed `json:"systems"`
	Contracts []PlannedContract  `json:"contracts"`
	Warnings  []string           `json:"warnings"`
	// OutdatedSetup holds the warnings of set-up that has changed since it ran. Only a new world would get the change.
	OutdatedSetup []string `json:"-"`
	// Rehearsal says that the chain is a fork of the one that the world is on. deployments.json is then left as it is.
	Rehearsal bool `json:"rehearsal,omitempty"`

	project *Project
	built   *Manifest
	config  *config.Config // as it is on the target's network
	target  Target
	client  *client.Client
	// nonce is the account's, as the plan found the chain.
	nonce uint64

	exists bool
	// recorded is the world in deployments.json, or nil.
	recorded *Deployment
	replaces string
	// rechecks says that this is the plan with which a migration checks its result.
	rechecks bool

	// owned holds the account's systems but for Rooms, and notes those of them that have one.
	owned  []common.Address
	notes  map[common.Address]systemNote
	owners ownersNote
	// revision is the highest in the notes, and revises says that the migration writes the next.
	revision int
	revises  bool

	inits       []plannedInit
	initDigests map[string]common.Hash
	class       func(system string) common.Address
	txs         []*client.Transaction
	firstBlock  uint64
}

// Exists reports whether the world was on the chain before the migration.
func (m *Migration) Exists() bool { return m.exists }

// Progress hears what [Migration.Apply] does. Either function may be nil.
type Progress struct {
	// Done hears of each step once it is mined.
	Done func(*client.Step)
	// Again hears that the chain has changed under the migration, which goes on with the steps of a new plan.
	Again func(*Migration)
}

// errOvertaken is for a plan that the account's own transactions have made out of date.
var errOvertaken = fmt.Errorf("the plan is out of date: %w", client.ErrNonceTaken)

// Apply sends the steps, and records the world in deployments.json. It then plans anew, to check that the chain has
// the result, and sends what a reorganisation has undone. If it fails or is interrupted, a new plan has the steps
// that remain. Afterwards, Steps holds those that were sent.
func (m *Migration) Apply(ctx context.Context, progress Progress) error {
	const mostRounds = 4
	if err := m.Shortfall(); err != nil {
		return fmt.Errorf("%w; nothing was sent", err)
	}
	for round, current := 1, m; len(current.Steps) > 0; round++ {
		sendErr := current.send(ctx, progress.Done)
		if current != m {
			m.Steps = append(slices.DeleteFunc(m.Steps, func(s *client.Step) bool { return len(s.Transactions) == 0 }), current.Steps...)
		}
		if sendErr != nil && (!errors.Is(sendErr, client.ErrNonceTaken) || round == mostRounds) {
			return sendErr
		}
		next, err := m.replan(ctx)
		switch {
		case err != nil:
			return fmt.Errorf("the steps were sent, but checking the result failed: %w", err)
		case len(next.Steps) > 0 && round == mostRounds:
			return fmt.Errorf("the steps were sent %d times, and the chain still lacks %q: migrate again once it has settled", round, next.Steps[0])
		case len(next.Steps) > 0 && progress.Again != nil:
			progress.Again(next)
		}
		current = next
	}
	if len(m.txs) > 0 {
		return nil
	}
	return m.finish(ctx)
}

// replan plans for the same world again. If nothing is left to do, it records the world as the chain has it.
func (m *Migration) replan(ctx context.Context) (*Migration, error) {
	target, settling := m.target, *m.client
	settling.ReplacePending = false
	target.Client, target.Fresh, target.FollowReplaced = &settling, false, false
	// The first plan has checked for a stale checkout, and deployments.json may lack this migration's own revision.
	target.AllowStale = true
	if target.Name = ""; target.World == (common.Address{}) {
		target.Name = m.Name
	}
	next := &Migration{ChainID: m.ChainID, project: m.project, built: m.built, config: m.config, target: target, client: target.Client, replaces: m.replaces}
	next.rechecks = true
	if err := next.prepare(ctx); err != nil || len(next.Steps) > 0 {
		return next, err
	}
	return next, next.finish(ctx)
}

func (m *Migration) send(ctx context.Context, done func(*client.Step)) error {
	if nonce, err := m.client.Backend().NonceAt(ctx, m.client.From(), nil); err != nil {
		return err
	} else if nonce != m.nonce {
		return errOvertaken
	}
	// Write deployments.json first: if this run is killed, the next must not take its work for a colleague's.
	var recordErr error
	if m.exists {
		if err := m.record(false); err != nil {
			return err
		}
	}
	finished := 0
	err := m.client.SendAll(ctx, m.txs, func(i int, receipt *types.Receipt) {
		for j, step := range m.txs[i].Steps {
			if receipt != nil {
				if step.Transactions = append(step.Transactions, receipt.TxHash); j == 0 {
					step.GasUsed += receipt.GasUsed
				}
				if step.Action == "create" {
					m.firstBlock = receipt.BlockNumber.Uint64()
					recordErr = m.record(false)
				}
			}
		}
		for ; finished < len(m.Steps) && !m.isUnfinished(m.Steps[finished], i); finished++ {
			if done != nil {
				done(m.Steps[finished])
			}
		}
	})
	if err != nil {
		err = fmt.Errorf("%w\n%d of %d steps were done: migrate again to finish", err, finished, len(m.Steps))
	}
	if m.exists || m.firstBlock > 0 {
		recordErr = errors.Join(recordErr, m.record(false))
	}
	return errors.Join(err, recordErr)
}

// isUnfinished reports whether a step has a transaction after the one of that index.
func (m *Migration) isUnfinished(step *client.Step, mined int) bool {
	return slices.ContainsFunc(m.txs[mined+1:], func(tx *client.Transaction) bool { return slices.Contains(tx.Steps, step) })
}
