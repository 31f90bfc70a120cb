// Package projectcmd has the commands that work on a project: init, build, test, migrate, dev, verify and lsp.
package projectcmd

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
	"github.com/tatami/tatami/cmd/internal/project"
)

const projectCategory = "Projects"

// Commands are those that work on a project, and the hidden ones that they run in a game's own binary.
func Commands(game nodecmd.Game) []*cli.Command {
	return []*cli.Command{
		initCommand(), buildCommand(), testCommand(), migrateCommand(), devCommand(game), verifyCommand(), lspCommand(),
		describeCommand(game), gameNodeCommand(game),
	}
}

func solcFlag() cli.Flag {
	return &cli.StringFlag{
		Name: "solc", EnvVars: []string{"TATAMI_SOLC"},
		Usage: "compile with the solc at `PATH`, a program or the folder of npm's; if not given, that of node_modules, then of PATH",
	}
}

func buildOptions(c *cli.Context) project.BuildOptions {
	return project.BuildOptions{Solc: c.String("solc")}
}

// build is [project.Project.Build], and prints the warnings.
func build(ctx context.Context, c *cli.Context, p *project.Project) (*project.Manifest, error) {
	built, err := p.Build(ctx, buildOptions(c))
	if err != nil {
		return nil, err
	}
	printWarnings(c.App.ErrWriter, built.Warnings()...)
	return built, nil
}

// buildProject builds the project that the current folder is in.
func buildProject(ctx context.Context, c *cli.Context) (*project.Project, *project.Manifest, error) {
	p, err := project.Open(".")
	if err != nil {
		return nil, nil, err
	}
	built, err := build(ctx, c, p)
	return p, built, err
}

func initCommand() *cli.Command {
	return &cli.Command{
		Name: "init", Category: projectCategory, ArgsUsage: "DIR",
		Usage:       "write a small game, as a project that works at once",
		Description: "Example: tatami init my_game --template duel --lang go",
		Flags: []cli.Flag{
			flags.Text("", "write the systems in this `LANGUAGE`: solidity or go", project.Solidity, "lang"),
			flags.Text("", "start from this `GAME`: move, duel for two players in a room, or arena for up to four in a browser", "move", "template"),
			flags.Text("", "with --lang go, build against Tatami's source in `DIR`", "", "checkout"),
		},
		Before: flags.Arguments(1, 1),
		Action: func(c *cli.Context) error {
			p, err := project.Init(c.Args().First(), project.InitOptions{
				Language: c.String("lang"), Template: c.String("template"), Checkout: c.String("checkout"), Version: tatami.Version(),
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(c.App.Writer, "Wrote a game in %s. In that folder, run:\n\n%s\n", display.Printable(p.Dir()), display.PrintableLines(p.FirstSteps(), "  "))
			return err
		},
	}
}

func buildCommand() *cli.Command {
	return &cli.Command{
		Name: "build", Category: projectCategory,
		Usage:       "generate code from tatami.toml, compile the systems and write the manifest",
		Description: "Example: tatami build --solc /usr/local/bin/solc",
		Flags:       []cli.Flag{solcFlag()},
		Before:      flags.Arguments(0, 0),
		Action: func(c *cli.Context) error {
			_, built, err := buildProject(c.Context, c)
			if err != nil {
				return err
			}
			table := newTable(c.App.Writer)
			for _, model := range built.Models {
				fmt.Fprintf(table, "model\t%s\t%s\n", model.Name, model.ClassHash)
			}
			for _, system := range built.Systems {
				fmt.Fprintf(table, "system\t%s\t%s\n", system.Name, system.ClassHash)
			}
			for _, contract := range built.Contracts {
				fmt.Fprintf(table, "contract\t%s\t%s\n", contract.Name, display.Printable(contract.Source))
			}
			fmt.Fprintf(table, "Built %s in generated/.\n", built.Name)
			return table.Flush()
		},
	}
}

func testCommand() *cli.Command {
	return &cli.Command{
		Name: "test", Category: projectCategory, ArgsUsage: "[-- ARGUMENTS OF FORGE TEST OR GO TEST]",
		Usage:       "run the project's tests, each on a fresh world",
		Description: "Example: tatami test -- --match-test testMove -vvv",
		Flags:       []cli.Flag{solcFlag()},
		Action: func(c *cli.Context) error {
			p, err := project.Open(".")
			if err != nil {
				return err
			}
			return p.Test(c.Context, project.TestOptions{BuildOptions: buildOptions(c), Args: c.Args().Slice(), Stdout: c.App.Writer, Stderr: c.App.ErrWriter})
		},
	}
}

// describeCommand is how a build learns the Go systems of a game's own binary.
func describeCommand(game nodecmd.Game) *cli.Command {
	return &cli.Command{
		Name: project.DescribeCommand, Hidden: true,
		Action: func(c *cli.Context) error { return project.Describe(c.App.Writer, game.Systems) },
	}
}

func newTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }
