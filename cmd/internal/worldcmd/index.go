package worldcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/rpc"
)

// progressPause is the least time between two lines of progress, while the index is catching up.
const progressPause = time.Second

func indexCommand() *cli.Command {
	return &cli.Command{
		Name: "index", Usage: "index a world on any chain, and serve it as GraphQL and SQL",
		Description: "A Tatami node has an index of its own, so this is for other chains. It runs until interrupted.\n\n" +
			"Example: tatami index --rpc-url https://rpc.example --world 0x… --from-block 1200000 --database game.sqlite",
		Flags: slices.Concat(
			[]cli.Flag{
				flags.Text("", "keep the index in this SQLite `FILE`, and resume from it", "", "database"),
				connect.BlockFlag("start at this `BLOCK`, which must not be after the world was spawned", 0, "from-block"),
				flags.Duration("", "look for new blocks after each such `TIME`", defaultPoll, "poll"),
				flags.Number("Server", "listen on this `PORT`; 0 picks a free one", 8080, "port", "p"),
				flags.Text("Server", "listen on this `ADDRESS`", "127.0.0.1", "host"),
			},
			flags.Named(connect.WorldFlags(), "rpc-url", "world"), connect.AccountFlags(), nodecmd.IndexLimitFlags(),
			flags.Named(nodecmd.Flags(), "allow-origin", "allow-host", "max-request-bytes", "max-reply-bytes", "max-filters", "max-subscriber-queue"),
		),
		Before: flags.Arguments(0, 0),
		Action: runIndex,
	}
}

func runIndex(c *cli.Context) error {
	f := flags.NewReader(c)
	f.Number("port", 0, math.MaxUint16)
	f.Text("host")
	cfg := indexerConfig{
		Database: f.Text("database"), Poll: f.Duration("poll"), Limits: nodecmd.IndexLimits(f),
		RPC: rpc.Config{
			AllowOrigins: f.StringSlice("allow-origin"), AllowHosts: f.StringSlice("allow-host"),
			Limits: rpc.Limits{RequestBytes: f.Count("max-request-bytes"), ReplyBytes: f.Count("max-reply-bytes"), Filters: f.Count("max-filters")},
		},
	}
	if f.Err != nil {
		return f.Err
	}
	return connect.Action(func(ctx context.Context, conn *connect.Conn) (err error) {
		if cfg.World, err = conn.WorldAddress(ctx); err != nil {
			return err
		} else if cfg.World == (common.Address{}) {
			return errors.New("--world: no world has the zero address")
		}
		if cfg.FromBlock, err = conn.BlockNumber(ctx, "from-block"); err != nil {
			return err
		}
		if head, err := conn.Eth.BlockNumber(ctx); err == nil && cfg.FromBlock > head {
			fmt.Fprintf(c.App.ErrWriter, "Warning: the chain is at block %d, so there is nothing to read until --from-block %d.\n", head, cfg.FromBlock)
		}
		report := &indexReport{conn: conn, config: &cfg, ready: make(chan struct{})}
		cfg.OnProgress, cfg.OnError = report.progress, report.failure
		indexer, err := startIndexer(conn.Eth.Client(), cfg)
		if err != nil {
			return err
		}
		bound, err := indexer.Listen(net.JoinHostPort(input.Trim(c.String("host")), flags.ListenPort(c)))
		if err == nil {
			fmt.Fprintf(c.App.Writer, "World:     %s on %s\nDatabase:  %s\nGraphQL:   http://%s/graphql, with a console at /graphql/ui\nSQL:       http://%[4]s/sql\n\nListening on %[4]s\n",
				cfg.World, display.Printable(conn.Endpoint.String()), display.Printable(cmp.Or(cfg.Database, "none (give --database to keep the index)")), bound)
		}
		close(report.ready)
		if err != nil {
			return errors.Join(fmt.Errorf("%w (choose another with --host or --port)", err), indexer.Close())
		}
		<-ctx.Done()
		return indexer.Close()
	})(c)
}

// indexReport prints what an indexer does. The indexer calls it from one goroutine.
type indexReport struct {
	conn   *connect.Conn
	config *indexerConfig
	ready  chan struct{} // closed once the banner is out

	shown   *indexdb.Status
	shownAt time.Time
}

func (r *indexReport) progress(s index.Progress) {
	<-r.ready
	app, done := r.conn.CLI.App, s.Block.Number >= s.Head
	wasDone := r.shown != nil && r.shown.Block.Number >= r.shown.Head
	switch {
	case s.Rewound:
		fmt.Fprintf(app.Writer, "The chain has changed: back to block %d\n", s.Block.Number)
	case done && wasDone && s.Logs == r.shown.Logs, !done && time.Since(r.shownAt) < progressPause:
		return
	default:
		fmt.Fprintf(app.Writer, "Block %d of %d, %d logs\n", s.Block.Number, max(s.Head, s.Block.Number), s.Logs)
		if done && s.Logs == 0 {
			fmt.Fprintf(app.ErrWriter, "Warning: no world has been spawned at %s since block %d. Check --world and --from-block.\n", r.config.World, r.config.FromBlock)
		}
	}
	r.shown, r.shownAt = &s.Status, time.Now()
}

func (r *indexReport) failure(err error) {
	<-r.ready
	fmt.Fprintf(r.conn.CLI.App.ErrWriter, "Warning: %s; trying again\n", display.Printable(fmt.Sprintf("%.500s", r.conn.Endpoint.Redact(err))))
}
