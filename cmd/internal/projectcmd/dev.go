package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ethereum/go-ethereum/common"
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
)

func devCommand(game nodecmd.Game) *cli.Command {
	return &cli.Command{
		Name: "dev", Category: projectCategory,
		Usage: "start the node, migrate, and on each save rebuild and upgrade in place",
		Description: "Example: tatami dev --port 8546 --db .tatami/chain\n" +
			"It takes all of the node's flags, and migrates as dev account 0. With -v it shows every account and transaction.",
		Flags:  append(nodecmd.Flags(), solcFlag(), worldNameFlag()),
		Before: flags.Arguments(0, 0),
		Action: func(c *cli.Context) error { return runDev(c, game) },
	}
}

// devSession keeps a world in step with a project's files.
type devSession struct {
	c   *cli.Context
	dir string
	out io.Writer // of progress, which --quiet discards
	// verbose shows each migration as tatami migrate does, beside the node's lines for its transactions.
	verbose bool
	// omit keeps the node from printing a line for a transaction.
	omit   func(common.Hash)
	config tatami.Config
	chain  *ethclient.Client
	// game is the node of a project with Go systems. Any other project's node is in this process.
	game *gameProcess
	// leaveNode ends the watch on the node in this process, which then leaves its chain in handover for the game's.
	leaveNode func()
	handover  *handover
	// announced is the world whose addresses were last printed.
	announced string
	migrated  migrated
}

func runDev(c *cli.Context, game nodecmd.Game) error {
	p, err := project.Open(".")
	if err != nil {
		return err
	}
	if err := connect.CheckWorldHardfork(node.Hardfork(input.Trim(c.String("hardfork")))); err != nil {
		return fmt.Errorf("--hardfork: %w", err)
	}
	s := &devSession{c: c, dir: p.Dir(), out: c.App.Writer, verbose: c.IsSet("verbosity")}
	if c.Bool("quiet") {
		s.out = io.Discard
	}
	projectURL, _ := input.Expand(p.RPCURL()) // a variable that is not set stops only the commands that need it
	if named, err := input.ParseEndpoint(projectURL); err == nil && named.Host() != "" && named.Port() != flags.ListenPort(c) {
		fmt.Fprintf(c.App.ErrWriter, "Warning: rpc_url in tatami.toml sends commands to %s, not to this node: give them --rpc-url, or dev --port.\n", display.Printable(named.Host()))
	}
	if p.HasGo() {
		s.config, err = nodecmd.Config(c)
	} else if err = nodecmd.Run(c, game, s.runInProcess); s.handover == nil {
		return err
	}
	if err != nil {
		return err
	}
	return s.runOnGame(filepath.Dir(p.Binary()))
}

// runInProcess watches the project until the session ends, or the project gets its first system in Go.
func (s *devSession) runInProcess(ctx context.Context, n *nodecmd.Node) (err error) {
	if err := connect.CheckWorldHardfork(n.Info().Hardfork); err != nil { // a stored chain has its own
		return err
	}
	s.config, s.chain, s.omit = n.Config(), n.Client(), n.Omit
	watching, stop := context.WithCancel(ctx)
	defer stop()
	s.leaveNode = stop
	if s.watch(watching); ctx.Err() == nil {
		s.handover, err = handOver(n)
	}
	return err
}

// runOnGame watches the project with the game's own binary as the node, which keeps its files below dir.
func (s *devSession) runOnGame(dir string) (err error) {
	ctx, fail := context.WithCancelCause(s.c.Context)
	defer fail(nil)
	if s.game, err = newGameProcess(s.c, s.config, dir, fail); err != nil {
		return err
	}
	s.omit = s.game.omit
	if s.handover != nil {
		err, s.handover = s.game.takeOver(s.handover), nil
	}
	if err == nil {
		if s.watch(ctx); s.c.Err() == nil {
			err = context.Cause(ctx)
		}
	}
	return errors.Join(err, s.game.close())
}

func (s *devSession) watch(ctx context.Context) {
	project.Watch(ctx, s.dir, func() {
		fmt.Fprintln(s.out, "\nBuilding...")
		s.report(ctx, s.update(ctx))
	}, func() {
		if ctx.Err() == nil && s.isUndone(ctx) {
			fmt.Fprintln(s.out, "\nA reset or a revert has undone the migration.")
			s.report(ctx, s.migrate(ctx, s.migrated.project, s.migrated.built))
		}
	})
}

func (s *devSession) report(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err != nil:
		fmt.Fprintf(s.c.App.ErrWriter, "%s\nWaiting for a save that mends this.\n", display.PrintableLines(err.Error(), ""))
	default:
		fmt.Fprintln(s.out, "Watching for changes.")
	}
}

// update builds the project as it is now, and migrates.
func (s *devSession) update(ctx context.Context) error {
	p, err := project.Open(s.dir)
	if err != nil {
		return err
	}
	built, err := build(ctx, s.c, p)
	switch {
	case err != nil:
	case s.game != nil:
		err = s.runLatestGo(ctx, p)
	case p.HasGo():
		fmt.Fprintln(s.out, "The project now has a system in Go, so the chain moves to the game's own node.")
		s.leaveNode()
		return nil
	}
	if err != nil {
		return err
	}
	return s.migrate(ctx, p, built)
}

// runLatestGo restarts the node if the game's binary has changed.
func (s *devSession) runLatestGo(ctx context.Context, p *project.Project) (err error) {
	binary := p.Binary()
	if !p.HasGo() { // the last system in Go has left the project, so any node will do
		if s.game.binary != nil {
			return nil
		}
		if binary, err = os.Executable(); err != nil {
			return err
		}
	}
	started, err := s.game.run(ctx, binary)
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
