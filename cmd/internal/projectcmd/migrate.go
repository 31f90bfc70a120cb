package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func migrateCommand() *cli.Command {
	return &cli.Command{
		Name: "migrate", Category: projectCategory,
		Usage:       "build, compare the project with a chain, and send only the difference",
		Description: "It works on any EVM chain, except that a system in Go needs the game's own node.\n\nExample: tatami migrate --name test --plan",
		Flags: slices.Concat([]cli.Flag{
			worldNameFlag(),
			flags.Text("", "migrate the world that is at this `ADDRESS` already (else $TATAMI_WORLD)", "", "world"),
			flags.Switch("", "list the steps, and send nothing", "plan"),
			solcFlag(),
		}, connect.ChainFlags(), connect.AccountFlags()),
		Before: flags.Arguments(0, 0),
		Action: connect.Action(migrate),
	}
}

func migrate(ctx context.Context, conn *connect.Conn) error {
	if err := conn.CheckHardfork(ctx); err != nil {
		return err
	}
	target, err := migrationTarget(ctx, conn)
	if err != nil {
		return err
	}
	p, built, err := buildProject(ctx, conn.CLI)
	if err != nil {
		return err
	}
	m, err := planMigration(ctx, conn.CLI, p, built, target)
	if err != nil {
		return err
	}

	out := conn.CLI.App.Writer
	if conn.CLI.Bool("json") {
		out = io.Discard
	}
	printStep := stepPrinter(out, m)
	if conn.CLI.Bool("plan") {
		for _, step := range m.Steps {
			printStep(step)
		}
	} else if err := m.Apply(ctx, printStep); err != nil {
		return err
	}
	printResources(out, m)
	if conn.CLI.Bool("plan") && len(m.Steps) > 0 {
		return conn.Print(m, "This is a plan: nothing was sent.")
	}
	return conn.Print(m, outcome(m))
}

// planMigration is [project.Project.Plan], and says so if that has to wait.
func planMigration(ctx context.Context, c *cli.Context, p *project.Project, built *project.Manifest, target project.Target) (*project.Migration, error) {
	from := target.Client.From()
	sent, sentErr := target.Chain.PendingNonceAt(ctx, from)
	if mined, err := target.Chain.NonceAt(ctx, from, nil); sentErr == nil && err == nil && mined < sent {
		fmt.Fprintf(c.App.ErrWriter, "waiting for the pending transactions of %s to be mined\n", from)
	}
	return p.Plan(ctx, built, target)
}

func migrationTarget(ctx context.Context, conn *connect.Conn) (target project.Target, err error) {
	c := conn.CLI
	if c.IsSet("name") && c.IsSet("world") {
		return target, errors.New("--name cannot be used with --world")
	}
	target.Chain = conn.Eth
	if target.Client, err = conn.Sender(ctx); err != nil {
		return target, err
	}
	if target.Name, _, err = connect.Setting(c, "name"); c.IsSet("name") {
		return target, err
	}
	text, source, err := connect.Setting(c, "world", "TATAMI_WORLD")
	if text == "" || schema.CheckName(text) == nil {
		target.Name = text
	} else if target.World, err = connect.ParseAddress(text); err != nil {
		err = fmt.Errorf("%s: %w", source, err)
	}
	return target, err
}

func worldNameFlag() cli.Flag {
	return flags.Text("", "migrate the world of this `NAME`, in place of the one that tatami.toml names", "", "name")
}

// stepPrinter returns a function that prints each step of a migration in turn.
func stepPrinter(out io.Writer, m *project.Migration) func(*client.Step) {
	count, width := 0, 0
	for _, step := range m.Steps {
		width = max(width, len(step.String()))
	}
	return func(step *client.Step) {
		count++
		text := display.Printable(step.String())
		if n := len(step.Transactions); n > 0 {
			text = fmt.Sprintf("%-*s  %s", width, text, step.Transactions[n-1])
		}
		fmt.Fprintf(out, "[%*d/%d] %s\n", len(fmt.Sprint(len(m.Steps))), count, len(m.Steps), text)
	}
}

// printResources lists a world's parts, each with its address and class hash.
func printResources(out io.Writer, m *project.Migration) {
	table := newTable(out)
	fmt.Fprintf(table, "\n\tName\tAddress\tClass hash\nworld\t%s\t%s\t-\n", display.Printable(m.Name), m.World)
	for _, model := range m.Models {
		fmt.Fprintf(table, "model\t%s\t%s\t%s\n", model.Name, model.Address, model.ClassHash)
	}
	for _, system := range m.Systems {
		fmt.Fprintf(table, "system\t%s\t%s\t%s\n", system.Name, system.Address, system.ClassHash)
	}
	fmt.Fprintln(table)
	_ = table.Flush() // text for a terminal
}

// outcome sums up a migration that has been applied.
func outcome(m *project.Migration) string {
	if len(m.Steps) == 0 {
		return fmt.Sprintf("World %s on chain %d is up to date.", display.Printable(m.Name), m.ChainID)
	}
	transactions, gas := 0, uint64(0)
	for _, step := range m.Steps {
		transactions, gas = transactions+len(step.Transactions), gas+step.GasUsed
	}
	return fmt.Sprintf("Migrated world %s on chain %d (transactions: %d, gas: %d).", display.Printable(m.Name), m.ChainID, transactions, gas)
}
