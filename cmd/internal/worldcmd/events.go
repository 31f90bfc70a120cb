package worldcmd

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/world/client"
)

const (
	followPause = 250 * time.Millisecond
	// maxCheckpoints bounds the heads that --follow remembers. After a deeper rewind it starts again.
	maxCheckpoints = 1024
)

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

// eventLister prints the events of one world.
type eventLister struct {
	conn    *connect.Conn
	world   *client.World
	decoder *client.Decoder
	from    uint64
}

func showEvents(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	if err := warnOfUnknownNames(ctx, conn, world); err != nil {
		return err
	}
	l := &eventLister{conn: conn, world: world, decoder: client.NewDecoder(conn.Eth)}
	if l.from, err = conn.BlockNumber(ctx, "from-block"); err != nil {
		return err
	}
	if conn.CLI.Bool("follow") {
		if err := l.follow(ctx); ctx.Err() == nil {
			return err
		}
		return nil // an interrupt or --timeout is how following ends
	}
	to, err := conn.Eth.BlockNumber(ctx)
	if err != nil {
		return err
	}
	if conn.CLI.IsSet("to-block") {
		last, err := conn.BlockNumber(ctx, "to-block")
		if err != nil {
			return err
		}
		if last < l.from {
			return errors.New("--to-block is before --from-block")
		}
		to = min(to, last)
	}
	return l.list(ctx, l.from, to)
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

// list prints the events of some blocks. Nodes limit a query's blocks or logs, each in its own way, so one that
// is refused is halved.
func (l *eventLister) list(ctx context.Context, from, to uint64) error {
	if from > to {
		return nil
	}
	systems, err := l.world.SystemAddresses(ctx)
	if err != nil {
		return err
	}
	query := ethereum.FilterQuery{Addresses: append(systems, l.world.Address)}
	for span := to - from + 1; from <= to; {
		span = min(span, to-from+1)
		query.FromBlock, query.ToBlock = new(big.Int).SetUint64(from), new(big.Int).SetUint64(from+span-1)
		logs, err := l.conn.Eth.FilterLogs(ctx, query)
		if connect.IsRefusal(err) && span > 1 {
			span /= 2
			continue
		}
		if err != nil {
			return fmt.Errorf("reading the logs of block %d: %w", from, err)
		}
		for i := range logs {
			l.decoder.Observe([]*types.Log{&logs[i]})
			if e := decodeEvent(ctx, l.decoder, &logs[i]); e.matches(l.conn.CLI.Args().Slice()) {
				if err := l.conn.Print(e, fmt.Sprintf("block %d  %s", e.log.BlockNumber, e)); err != nil {
					return err
				}
			}
		}
		from, span = from+span, span+span/4+1
	}
	return nil
}

// matches reports whether the event has one of some names, or there are none.
func (e event) matches(names []string) bool {
	d := e.decoded
	own := []string{d.Name, d.Contract, d.Contract + "." + d.Name, e.model()}
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return hasName(own, name) })
}

func (l *eventLister) follow(ctx context.Context) error {
	var seen []connect.Checkpoint // the heads up to which events have been printed
	for {
		head, err := l.conn.Checkpoint(ctx, rpc.LatestBlockNumber)
		if err != nil {
			return err
		}
		if len(seen) == 0 || seen[len(seen)-1] != head {
			if seen, err = l.advance(ctx, seen, head); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followPause):
		}
	}
}

// advance prints the events up to a new head. If the chain has dropped blocks that were printed, it says so first.
func (l *eventLister) advance(ctx context.Context, seen []connect.Checkpoint, head connect.Checkpoint) ([]connect.Checkpoint, error) {
	kept, from := len(seen), l.from
	for ; kept > 0; kept-- {
		last := seen[kept-1]
		if last.Number > head.Number {
			continue
		}
		if now, err := l.conn.Checkpoint(ctx, rpc.BlockNumber(last.Number)); err != nil {
			return nil, err
		} else if now == last {
			from = max(from, uint64(last.Number)+1)
			break
		}
	}
	if kept < len(seen) {
		l.decoder.Forget()
		if err := l.conn.Print(display.Object{"restartAt": from}, fmt.Sprintf("the chain was rewound: showing it again from block %d", from)); err != nil {
			return nil, err
		}
	}
	return append(seen[max(0, kept-maxCheckpoints):kept], head), l.list(ctx, from, uint64(head.Number))
}
