package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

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
	s := &devSession{c: c, dir: p.Dir(), out: c.App.Writer}
	if c.Bool("quiet") {
		s.out = io.Discard
	}
	projectURL, _ := input.Expand(p.RPCURL()) // a variable that is not set stops only the commands that need it
	if named, err := input.ParseEndpoint(projectURL); err == nil && named.Host() != "" && named.Port() != flags.ListenPort(c) {
		fmt.Fprintf(c.App.ErrWriter, "Warning: rpc_url in tatami.toml sends commands to %s, not to this node: give them --rpc-url, or dev --port.\n", display.Printable(named.Host()))
	}
	if !p.HasGo() {
		return nodecmd.Run(c, game, func(ctx context.Context, n *nodecmd.Node) error {
			if err := connect.CheckWorldHardfork(n.Info().Hardfork); err != nil { // a stored chain has its own
				return err
			}
			s.config, s.chain = n.Config(), n.Client()
			s.watch(ctx)
			return nil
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
	if s.watch(ctx); c.Err() == nil {
		err = context.Cause(ctx)
	}
	return errors.Join(err, s.game.close())
}

func (s *devSession) watch(ctx context.Context) {
	project.Watch(ctx, s.dir, func() {
		fmt.Fprintln(s.out, "\nBuilding...")
		s.report(ctx, s.update(ctx))
	}, func() {
		if s.isUndone(ctx) {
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
	if err != nil {
		return err
	}
	if s.game != nil && (p.HasGo() || s.chain == nil) {
		if err := s.runLatestGo(ctx, p); err != nil {
			return err
		}
	}
	err = s.migrate(ctx, p, built)
	if errors.Is(err, project.ErrGoAbsent) {
		return errors.New("the project now has a system in Go, which this node lacks: stop tatami dev, and start it again")
	}
	return err
}

// runLatestGo restarts the node if the game's binary has changed.
func (s *devSession) runLatestGo(ctx context.Context, p *project.Project) error {
	if !p.HasGo() {
		return errors.New("the project no longer has a system in Go: stop tatami dev, and start it again")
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
