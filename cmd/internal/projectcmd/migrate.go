package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

func migrateCommand() *cli.Command {
	return &cli.Command{
		Name: "migrate", Category: projectCategory,
		Usage:       "build, compare the project with a chain, and send only the difference",
		Description: "It works on any EVM chain, except that a system in Go needs the game's own node.\n\nExample: tatami migrate --network sepolia --plan",
		Flags: slices.Concat([]cli.Flag{
			worldNameFlag(),
			flags.Text("", "migrate the world that is at this `ADDRESS` already (else $TATAMI_WORLD)", "", "world"),
			flags.Switch("", "list the steps with their gas and cost, and send nothing", "plan"),
			flags.Switch("", "go on even if that undoes a migration that this checkout has not seen", "allow-stale"),
			&cli.StringSliceFlag{Name: "retire", Usage: "close the `SYSTEM`, which has left the project, to all calls, and take its ether"},
			solcFlag(),
		}, connect.ChainFlags(), connect.AccountFlags(), connect.FeeFlags()),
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
	if err := conn.CheckNetworkChosen(ctx, p); err != nil {
		return err
	}
	c := conn.CLI
	if pending, err := hasPending(ctx, target.Client); pending && err == nil && !target.Client.ReplacePending {
		fmt.Fprintf(c.App.ErrWriter, "waiting for the pending transactions of %s to be mined; if they are stuck, give --replace-pending\n", target.Client.From())
	}
	m, err := p.Plan(ctx, built, target)
	if err != nil {
		return err
	}
	printWarnings(c.App.ErrWriter, m.Warnings...)

	out := c.App.Writer
	if c.Bool("json") {
		out = io.Discard
	}
	if m.Rehearsal {
		fmt.Fprintln(out, "This is a rehearsal on a fork: deployments.json stays as it is.")
	}
	if c.Bool("plan") && len(m.Steps) > 0 {
		printPlan(out, m)
		if err := m.Shortfall(); err != nil {
			printWarnings(c.App.ErrWriter, err.Error())
		}
		return conn.Print(m, "This is a plan: nothing was sent.")
	}
	if !c.Bool("plan") {
		if err := m.Apply(ctx, progress(out, m, true)); err != nil {
			return err
		}
	}
	printResources(out, m)
	return conn.Print(m, outcome(m))
}

// hasPending reports whether the account has transactions that are not mined yet.
func hasPending(ctx context.Context, account *client.Client) (bool, error) {
	sent, err := account.Backend().PendingNonceAt(ctx, account.From())
	if err != nil {
		return false, err
	}
	mined, err := account.Backend().NonceAt(ctx, account.From(), nil)
	return mined < sent, err
}

func migrationTarget(ctx context.Context, conn *connect.Conn) (target project.Target, err error) {
	c := conn.CLI
	if c.IsSet("name") && c.IsSet("world") {
		return target, errors.New("--name cannot be used with --world")
	}
	target = project.Target{Chain: conn.Eth, Network: conn.Network(), AllowStale: c.Bool("allow-stale"), Retire: c.StringSlice("retire")}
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
