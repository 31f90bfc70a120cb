package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/world/client"
)

// migrated is the last build that reached the chain.
type migrated struct {
	project *project.Project
	built   *project.Manifest
	// block is one that has the migration. It is zero once the chain has lost it.
	block connect.Checkpoint
}

// migrate brings the world up to date with a build. Where that cannot be an upgrade, it makes a fresh world.
func (s *devSession) migrate(ctx context.Context, p *project.Project, built *project.Manifest) error {
	target, err := s.target(ctx)
	if err != nil {
		return err
	}
	m, err := p.Plan(ctx, built, target)
	old, causes := m, ""
	if refused, ok := errors.AsType[*project.RefusedError](err); ok && refused.Migration.Exists() {
		old, causes = refused.Migration, refused.Causes.Error()
	} else if err == nil && len(m.OutdatedSetup) > 0 {
		causes = "  " + strings.Join(m.OutdatedSetup, "\n  ")
	}
	if causes != "" {
		target.Fresh = true
		if m, err = p.Plan(ctx, built, target); err == nil {
			fmt.Fprintf(s.c.App.ErrWriter, "This change cannot be an upgrade:\n%s\nStarting a fresh world, %s. World %s stays at %s, with its data: reach it with --world %[3]s.\n",
				display.PrintableLines(causes, ""), m.Name, display.Printable(old.Name), old.World)
		}
	}
	if err != nil {
		return err
	}

	printWarnings(s.c.App.ErrWriter, m.Warnings...)
	steps, printWorld := progress(s.out, m, s.verbose), printResources
	if !s.verbose {
		if printWorld = printSummary; !m.Exists() {
			steps.Done = nil // the summary names all that a new world gets
		}
	}
	if err := m.Apply(ctx, steps); err != nil {
		return err
	}
	// With nothing sent, the block of the last migration still says whether the chain has this one.
	if s.migrated.project, s.migrated.built = p, built; len(m.Steps) > 0 || s.migrated.block == (connect.Checkpoint{}) {
		if s.migrated.block, err = s.checkpoint(ctx, rpc.LatestBlockNumber); err != nil {
			return err
		}
	}
	if s.announced != m.World.Hex() {
		s.announced = m.World.Hex()
		printWorld(s.out, m)
	}
	fmt.Fprintln(s.out, outcome(m))
	return nil
}

func (s *devSession) checkpoint(ctx context.Context, block rpc.BlockNumber) (point connect.Checkpoint, err error) {
	err = s.chain.Client().CallContext(ctx, &point, "eth_getBlockByNumber", block, false)
	return point, err
}

// isUndone reports, once, that the chain has lost the block of the last migration.
func (s *devSession) isUndone(ctx context.Context) bool {
	block := s.migrated.block
	if block.Hash == (common.Hash{}) {
		return false
	}
	if now, err := s.checkpoint(ctx, rpc.BlockNumber(block.Number)); err != nil || now == block {
		return false
	}
	s.migrated.block = connect.Checkpoint{}
	return true
}

// target returns dev account 0 on the session's chain, with none of its transactions pending.
func (s *devSession) target(ctx context.Context) (target project.Target, err error) {
	accounts, err := wallet.Derive(s.config.Mnemonic, s.config.DerivationPath, 1)
	if err != nil {
		return target, err
	}
	chainID, err := s.chain.ChainID(ctx)
	if err != nil {
		return target, err
	}
	signer := bind.NewKeyedTransactor(accounts[0].Key, chainID)
	sign := signer.Signer
	signer.Signer = func(from common.Address, tx *types.Transaction) (*types.Transaction, error) {
		signed, err := sign(from, tx)
		if err == nil && !s.verbose {
			s.omit(signed.Hash())
		}
		return signed, err
	}
	sender := client.New(s.chain, signer)
	// Under --no-mining, the wait for a block would never end.
	sender.OnSent = func(tx *types.Transaction) {
		s.mineWhile(ctx, func() bool { _, err := s.chain.TransactionReceipt(ctx, tx.Hash()); return err != nil })
	}
	s.mineWhile(ctx, func() bool { pending, _ := hasPending(ctx, sender); return pending })
	// The files are the truth here, whatever an earlier session has left on a stored chain.
	return project.Target{Chain: s.chain, Client: sender, Name: s.c.String("name"), FollowReplaced: true, AllowStale: true}, nil
}

// mineWhile mines as many blocks as a full pool may take. The migration's own wait reports a node that fails.
func (s *devSession) mineWhile(ctx context.Context, waiting func() bool) {
	const mostBlocks = 100
	for i := 0; i < mostBlocks && waiting() && s.chain.Client().CallContext(ctx, nil, "evm_mine") == nil; {
		i++
	}
}
