// Package command is the tatami command line: flags and printing, and no chain logic.
//
// It is a package so that a game written in Go can have a binary of its own, with every flag and command of
// tatami and the game's systems beside them: its main function calls [Main], once.
package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/urfave/cli/v2"

	"time"

	"github.com/tatami/tatami"
	_ "github.com/tatami/tatami/cmd/internal/ballast" // for its effect on the collector
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/system"
)

// Options says what a binary adds to tatami. The zero value is tatami itself.
type Options struct {
	// Name is the program's name in help and errors. Empty means "tatami".
	Name string
	// Systems are the game's Go systems, and Classes its other contracts in Go, as in [tatami.Config].
	Systems []*system.System
	Classes []*executor.Class
	// Setup, if not nil, runs each time the node starts, before it listens: the place to give the game its first
	// state. With --db or --state the chain may hold that already.
	Setup func(context.Context, *tatami.Devnet) error
}

// Main runs the command that os.Args names, and exits: with 0, or with 1 after printing an error.
func Main(opts Options) {
	runtime.MemProfileRate = 0 // a library links the heap profiler in, and nothing here reads it
	ctx := untilSignal()
	cli.FlagStringer = flagHelp
	if nodecmd.IsNamedAnvil(os.Args[0]) {
		opts.Name = nodecmd.AnvilName
	}
	app := newApp(opts)
	args, err := normalizeArgs(app, os.Args)
	if err == nil {
		dropUnused(app, args)
		err = app.RunContext(ctx, args)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, display.PrintableLines(app.Name+": "+err.Error(), ""))
		os.Exit(1)
	}
	os.Exit(0)
}

// untilSignal returns a context that ends when the process is asked to stop, or its terminal closes.
func untilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first of these asks for a clean stop, and a later one ends the process at once. One that comes within a
	// second does not count, since timeout(1) and other launchers signal both the process and its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	// A closing terminal and its shell each send SIGHUP, so it stays caught while the state is saved. Under
	// nohup it is ignored, and is left so.
	if !signal.Ignored(syscall.SIGHUP) {
		ctx, _ = signal.NotifyContext(ctx, syscall.SIGHUP)
	}
	return ctx
}

func newApp(opts Options) *cli.App {
	name := cmp.Or(opts.Name, "tatami")
	app := &cli.App{
		Name:      name,
		Usage:     "a local Ethereum devnet with a game world built in",
		UsageText: name + " [flags]            start the node\n" + name + " COMMAND [flags]    run a command",
		Description: "Example: " + name + " --port 8546 --block-time 1\n" +
			"The node's flags have anvil's names and meanings.",
		Flags: append(nodecmd.Flags(),
			flags.Switch("", "print the version", "version"),
			flags.Switch("", "print the version, on one line", "V"),
			flags.Switch("", "print this help as Markdown", "markdown-help")),
		Commands:     commands(opts),
		HideVersion:  true, // The library's own flag is -v, where anvil's is -V.
		OnUsageError: flags.UsageError,
		// Main reports every error, so the library must not print one and exit.
		ExitErrHandler: func(*cli.Context, error) {},
		Action: func(c *cli.Context) error {
			switch {
			case c.Args().Present():
				return flags.UsageError(c, fmt.Errorf("unknown command %q", c.Args().First()), false)
			case c.Bool("markdown-help"):
				text, err := c.App.ToMarkdown()
				fmt.Fprint(c.App.Writer, text)
				return err
			case c.Bool("version") || c.Bool("V"):
				_, err := fmt.Fprintln(c.App.Writer, nodecmd.VersionText(c))
				return err
			}
			return nodecmd.Run(c, nodecmd.Game(opts), nil)
		},
	}
	reportUsageErrors(app.Commands)
	return app
}

func reportUsageErrors(commands []*cli.Command) {
	for _, command := range commands {
		command.OnUsageError = flags.UsageError
		command.HideHelpCommand = true // or else an argument "help" or "h" would be taken for it
		if command.Action == nil {
			command.Action = chooseSubcommand
		}
		reportUsageErrors(command.Subcommands)
	}
}

// chooseSubcommand is the action of a command that only groups others.
func chooseSubcommand(c *cli.Context) error {
	if c.Args().Present() {
		return flags.UsageError(c, fmt.Errorf("unknown command %q", c.Args().First()), false)
	}
	return cli.ShowSubcommandHelp(c)
}
