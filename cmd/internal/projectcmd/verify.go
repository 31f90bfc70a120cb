package projectcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/cmd/internal/verifier"
	"github.com/tatami/tatami/internal/input"
)

// submissionsAtOnce is the number of calls a second that Etherscan allows for free.
const submissionsAtOnce = 3

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name: "verify", Category: projectCategory, ArgsUsage: "[NAME...]",
		Usage: "rebuild each deployed contract, compare it with the chain, and publish its source",
		Description: "A NAME picks a system, contract or model, or world, World, Base, Executor or Spawner.\n" +
			"Etherscan's key is $ETHERSCAN_API_KEY.\n\nExample: tatami verify --verifier etherscan",
		Flags: slices.Concat([]cli.Flag{
			flags.Switch("", "only compare, and publish nothing", "check"),
			flags.Text("", "publish through this `API`: sourcify, or etherscan, which Blockscout also has", "sourcify", "verifier"),
			flags.Text("", "the `URL` of that API, in place of Sourcify's or Etherscan's own", "", "verifier-url"),
			solcFlag(),
		}, connect.WorldFlags(), connect.AccountFlags()),
		Before: func(c *cli.Context) error {
			if c.Bool("check") && (c.IsSet("verifier") || c.IsSet("verifier-url")) {
				return errors.New("--check cannot be used with a verifier")
			}
			return nil
		},
		Action: connect.Action(verify),
	}
}

// verified is a line of the command's output.
type verified struct {
	project.Checked
	// Status is "differs", "matches", "verified", "already verified" or "failed".
	Status string `json:"status"`
}

func verify(ctx context.Context, conn *connect.Conn) error {
	c := conn.CLI
	service, err := chooseVerifier(ctx, conn)
	if err != nil {
		return err
	}
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	chainID, err := conn.Eth.ChainID(ctx)
	if err != nil {
		return err
	}
	p, built, err := buildProject(ctx, c)
	if err != nil {
		return err
	}
	checked, err := p.Check(ctx, built, project.CheckOptions{
		BuildOptions: buildOptions(c), ChainID: chainID.Uint64(), Chain: conn.Eth, World: world, Names: c.Args().Slice(),
	})
	if err != nil {
		return err
	}

	out := c.App.Writer
	if c.Bool("json") {
		out = io.Discard
	}
	results := submitAll(ctx, service, checked, out)
	var failed []string
	for _, v := range results {
		if v.Status == "differs" || v.Status == "failed" {
			failed = append(failed, fmt.Sprintf("\n  %s %s: %s", v.Kind, v.Name, display.Printable(v.Note)))
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%d of %d contracts could not be verified:%s", len(failed), len(results), strings.Join(failed, ""))
	}
	summary := "All match the chain. Nothing was published."
	if service != nil {
		summary = fmt.Sprintf("All match the chain, and their sources are at %s.", service.Endpoint)
	}
	return conn.Print(display.Object{"contracts": results}, summary)
}

// chooseVerifier returns nil if nothing is to be published.
func chooseVerifier(ctx context.Context, conn *connect.Conn) (*verifier.Service, error) {
	c := conn.CLI
	url, _, err := connect.Setting(c, "verifier-url")
	if err != nil || c.Bool("check") {
		return nil, err
	}
	service, err := verifier.New(c.String("verifier"), url, input.Trim(os.Getenv("ETHERSCAN_API_KEY")))
	if err != nil || url != "" {
		return service, err
	}
	if dev, err := conn.IsDevChain(ctx); err != nil || !dev {
		return service, err
	}
	fmt.Fprintf(c.App.ErrWriter, "%s cannot see a dev chain, so this only compares; --verifier-url names a verifier that can\n", service.Endpoint)
	return nil, nil
}

// submitAll prints a line for each contract as its outcome is known.
func submitAll(ctx context.Context, service *verifier.Service, checked []project.Checked, out io.Writer) []verified {
	width := 0
	for _, contract := range checked {
		width = max(width, len(contract.Name))
	}
	var printing sync.Mutex
	var group errgroup.Group
	if group.SetLimit(1); service != nil {
		group.SetLimit(submissionsAtOnce)
	}
	results := make([]verified, len(checked))
	for i, contract := range checked {
		group.Go(func() error {
			v := submit(ctx, service, contract)
			printing.Lock()
			defer printing.Unlock()
			results[i] = v
			fmt.Fprintf(out, "%-8s  %-*s  %s  %s\n", v.Kind, width, v.Name, v.Address, strings.TrimSuffix(v.Status+": "+display.Printable(v.Note), ": "))
			return nil
		})
	}
	_ = group.Wait() // none fails
	return results
}

func submit(ctx context.Context, service *verifier.Service, contract project.Checked) verified {
	switch {
	case !contract.Matches:
		return verified{contract, "differs"}
	case service == nil || contract.Source == nil:
		return verified{contract, "matches"}
	}
	switch already, err := service.Submit(ctx, *contract.Source); {
	case err != nil:
		contract.Note = err.Error()
		return verified{contract, "failed"}
	case already:
		return verified{contract, "already verified"}
	}
	return verified{contract, "verified"}
}
