package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/world/client"
)

func devCommand(game nodecmd.Game) *cli.Command {
	return &cli.Command{
		Name: "dev", Category: projectCategory,
		Usage: "start the node, migrate, and on each save rebuild and upgrade in place",
		Description: "Example: tatami dev --port 8546 --db .tatami/chain\n" +
			"It takes all of the node's flags, and migrates as dev account 0.",
		Flags:  append(nodecmd.Flags(), solcFlag(), worldNameFlag()),
		Before: flags.Arguments(0, 0),
		Action: func(c *cli.Context) error { return runDev(c, game) },
	}
}

// devSession keeps a world in step with a project's files.
type devSession struct {
	c      *cli.Context
	dir    string
	out    io.Writer // of progress, which --quiet discards
	config tatami.Config
	chain  *ethclient.Client
	// game is the node of a project with Go systems. Any other project's node is in this process.
	game *gameProcess
	// announced is the world whose addresses were last printed.
	announced string
}

func runDev(c *cli.Context, game nodecmd.Game) error {
	p, err := project.Open(".")
	if err != nil {
		return err
	}
	if err := connect.CheckWorldHardfork(node.Hardfork(input.Trim(c.String("hardfork")))); err != nil {
		return fmt.Errorf("--hardfork: %w", err)
	}
	s := &devSession{c: c, dir: p.Dir(), out: c.App.Writer}
	if c.Bool("quiet") {
		s.out = io.Discard
	}
	if named, err := input.ParseEndpoint(p.RPCURL()); err == nil && named.Host() != "" && named.Port() != flags.ListenPort(c) {
		fmt.Fprintf(c.App.ErrWriter, "Warning: rpc_url in tatami.toml sends commands to %s, not to this node: give them --rpc-url, or dev --port.\n", display.Printable(named.Host()))
	}
	if !p.HasGo() {
		return nodecmd.Run(c, game, func(ctx context.Context, n *nodecmd.Node) error {
			if err := connect.CheckWorldHardfork(n.Info().Hardfork); err != nil { // a stored chain has its own
				return err
			}
			s.config, s.chain = n.Config(), n.Client()
			return s.watch(ctx)
		})
	}

	if s.config, err = nodecmd.Config(c); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(c.Context)
	defer fail(nil)
	if s.game, err = newGameProcess(c, s.config, filepath.Dir(p.Binary()), fail); err != nil {
		return err
	}
	if err = s.watch(ctx); c.Err() == nil {
		err = errors.Join(err, context.Cause(ctx))
	}
	return errors.Join(err, s.game.close())
}

func (s *devSession) watch(ctx context.Context) error {
	return project.Watch(ctx, s.dir, func() {
		fmt.Fprintln(s.out, "\nBuilding...")
		switch err := s.update(ctx); {
		case ctx.Err() != nil:
		case err != nil:
			fmt.Fprintf(s.c.App.ErrWriter, "%s\nWaiting for a save that mends this.\n", display.PrintableLines(err.Error(), ""))
		default:
			fmt.Fprintln(s.out, "Watching for changes.")
		}
	})
}

// update builds the project as it is now, and migrates.
func (s *devSession) update(ctx context.Context) error {
	p, err := project.Open(s.dir)
	if err != nil {
		return err
	}
	built, err := build(ctx, s.c, p)
	if err != nil {
		return err
	}
	if s.game != nil && p.HasGo() {
		if err := s.runLatestGo(ctx, p, built); err != nil {
			return err
		}
	}
	migration, err := s.plan(ctx, p, built)
	if errors.Is(err, project.ErrGoAbsent) {
		return errors.New("the project now has a system in Go, which this node lacks: stop tatami dev, and start it again")
	}
	if err != nil {
		return err
	}
	if err := migration.Apply(ctx, stepPrinter(s.out, migration)); err != nil {
		return err
	}
	if s.announced != migration.World.Hex() {
		s.announced = migration.World.Hex()
		printResources(s.out, migration)
	}
	fmt.Fprintln(s.out, outcome(migration))
	return nil
}

// runLatestGo restarts the node if the game's binary has changed. Code whose models the world would refuse is
// never started.
func (s *devSession) runLatestGo(ctx context.Context, p *project.Project, built *project.Manifest) error {
	if s.chain != nil {
		if _, err := s.plan(ctx, p, built); err != nil && !errors.Is(err, project.ErrGoAbsent) {
			return err
		}
	}
	started, err := s.game.run(ctx, p.Binary())
	if err != nil || !started {
		return err
	}
	if s.chain != nil {
		s.chain.Close()
		fmt.Fprintln(s.out, "Restarted the node with the new Go code, on the same chain.")
	}
	s.chain, err = ethclient.DialContext(ctx, s.game.url)
	return err
}

func (s *devSession) plan(ctx context.Context, p *project.Project, built *project.Manifest) (*project.Migration, error) {
	if s.chain == nil {
		return nil, errors.New("the project no longer has a system in Go: stop tatami dev, and start it again")
	}
	accounts, err := wallet.Derive(s.config.Mnemonic, s.config.DerivationPath, 1)
	if err != nil {
		return nil, err
	}
	chainID, err := s.chain.ChainID(ctx)
	if err != nil {
		return nil, err
	}
	sender := client.New(s.chain, bind.NewKeyedTransactor(accounts[0].Key, chainID))
	sender.OnSent = func(tx *types.Transaction) { s.mineNow(ctx, tx) }
	return planMigration(ctx, s.c, p, built, project.Target{Chain: s.chain, Client: sender, Name: s.c.String("name")})
}

// mineNow spares a migration the wait for a block for each step, which under --no-mining would never end.
func (s *devSession) mineNow(ctx context.Context, tx *types.Transaction) {
	if _, err := s.chain.TransactionReceipt(ctx, tx.Hash()); err != nil {
		_ = s.chain.Client().CallContext(ctx, nil, "evm_mine") // the wait for the receipt reports a node that fails
	}
}
