package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/index/follow"
	"github.com/tatami/tatami/world/client"
)

const followPause = 250 * time.Millisecond

func eventsCommand() *cli.Command {
	return &cli.Command{
		Name: "events", Usage: "show the events of a world and its systems, oldest first", ArgsUsage: "[NAME...]",
		Description: "A NAME keeps only the events of that name (Moved), system (rooms), both (rooms.MemberJoined) or model (Position).\n" +
			"With --json, each event is one line.\n\nExample: tatami events Moved --follow",
		Flags: slices.Concat([]cli.Flag{
			connect.BlockFlag("start at this `BLOCK`: a number, a hash, or a tag such as latest", 0, "from-block"),
			connect.BlockFlag("end at this `BLOCK`", rpc.LatestBlockNumber, "to-block"),
			flags.Switch("", "go on showing new events, until interrupted", "follow", "f"),
		}, connect.WorldFlags(), connect.AccountFlags()),
		Before: func(c *cli.Context) error {
			if c.IsSet("to-block") && c.Bool("follow") {
				return errors.New("--to-block cannot be used with --follow")
			}
			return nil
		},
		Action: connect.Action(showEvents),
	}
}

func showEvents(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	if err := warnOfUnknownNames(ctx, conn, world); err != nil {
		return err
	}
	from, err := conn.BlockNumber(ctx, "from-block")
	if err != nil {
		return err
	}
	follower := &follow.Follower{
		Source: &worldLogs{Remote: follow.Remote{Client: conn.Eth.Client(), Addresses: []common.Address{world.Address}}, world: world},
		Sink:   &eventPrinter{conn: conn, decoder: client.NewDecoder(conn.Eth), from: from},
		From:   max(from, firstBlock(conn, world.Address)),
	}
	if conn.CLI.Bool("follow") {
		return followEvents(ctx, conn, follower)
	}
	to, err := conn.Eth.BlockNumber(ctx)
	if err != nil {
		return err
	}
	if conn.CLI.IsSet("to-block") {
		if to, err = conn.BlockNumber(ctx, "to-block"); err != nil {
			return err
		} else if to < from {
			return errors.New("--to-block is before --from-block")
		}
	}
	follower.Until = &to
	return follower.CatchUp(ctx)
}

// followEvents returns nil once ctx ends, since an interrupt or --timeout is how following ends.
func followEvents(ctx context.Context, conn *connect.Conn, follower *follow.Follower) error {
	for {
		if err := follower.CatchUp(ctx); errors.Is(err, follow.ErrLagging) {
			fmt.Fprintf(conn.CLI.App.ErrWriter, "Warning: %s; trying again\n", display.Printable(conn.Endpoint.Redact(err)))
		} else if err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followPause):
		}
	}
}

// warnOfUnknownNames does not refuse them: a system may once have had the event, or may be about to.
func warnOfUnknownNames(ctx context.Context, conn *connect.Conn, world *client.World) error {
	if !conn.CLI.Args().Present() {
		return nil
	}
	known, err := world.ModelNames(ctx)
	if err != nil {
		return err
	}
	systems, err := world.Systems(ctx)
	if err != nil {
		return err
	}
	for _, system := range append(systems, client.System{Contract: world.Contract, Name: "world"}) {
		known = append(known, system.Name, system.Address.Hex())
		for _, e := range system.ABI.Events {
			known = append(known, e.Name, system.Name+"."+e.Name)
		}
	}
	for _, name := range conn.CLI.Args().Slice() {
		if !hasName(known, name) {
			fmt.Fprintf(conn.CLI.App.ErrWriter, "Warning: the world has no event, system or model named %q\n", name)
		}
	}
	return nil
}

func hasName(names []string, name string) bool {
	return name != "" && slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// matches reports whether the event has one of some names, or there are none.
func (e event) matches(names []string) bool {
	d := e.decoded
	own := []string{d.Name, d.Contract, d.Contract + "." + d.Name, e.model()}
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return hasName(own, name) })
}
