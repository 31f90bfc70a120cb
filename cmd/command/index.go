package command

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

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/rpc"
)

// progressPause is the least time between two lines of progress, while the index is catching up.
const progressPause = time.Second

// indexLimitFlags are shared by the node and the index command. [indexLimits] reads them.
func indexLimitFlags() []cli.Flag {
	const limit = "Limits"
	defaults := rpc.DefaultIndexLimits()
	g, x := defaults.GraphQL, defaults.Index
	return []cli.Flag{
		numberFlag(limit, "the `BYTES` of a GraphQL query's text", uint64(g.QueryBytes), "max-graphql-bytes"),
		numberFlag(limit, "the `LEVELS` of fields in a GraphQL query", uint64(g.Depth), "max-graphql-depth"),
		numberFlag(limit, "the `FIELDS` that a GraphQL query may return", uint64(g.Cost), "max-graphql-cost"),
		numberFlag(limit, "the `ROWS` in a GraphQL page", uint64(g.PageSize), "max-page-size"),
		numberFlag(limit, "the `ROWS` that an SQL query returns", uint64(x.SQLRows), "max-sql-rows"),
		durationFlag(limit, "the `TIME` of one SQL or GraphQL query", x.SQLTime, "max-sql-time"),
	}
}

func indexLimits(f *flagReader) rpc.IndexLimits {
	return rpc.IndexLimits{
		GraphQL: rpc.GraphQLLimits{
			QueryBytes: f.count("max-graphql-bytes"), Depth: f.count("max-graphql-depth"), Cost: f.count("max-graphql-cost"), PageSize: f.count("max-page-size"),
		},
		Index: rpc.SQLLimits{SQLRows: f.count("max-sql-rows"), SQLTime: f.duration("max-sql-time"), SubscriberQueue: f.count("max-subscriber-queue")},
	}
}

// flagsNamed picks from flags, for a command that has only some of them.
func flagsNamed(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(flag cli.Flag) bool { return !slices.Contains(names, flag.Names()[0]) })
}

func indexCommand() *cli.Command {
	return &cli.Command{
		Name: "index", Usage: "index a world on any chain, and serve it as GraphQL and SQL",
		Description: "A Tatami node has an index of its own, so this is for other chains. It runs until interrupted.\n\n" +
			"Example: tatami index --rpc-url https://rpc.example --world 0x… --from-block 1200000 --database game.sqlite",
		Flags: slices.Concat(
			[]cli.Flag{
				textFlag("", "keep the index in this SQLite `FILE`, and resume from it", "", "database"),
				blockFlag("start at this `BLOCK`, which must not be after the world was spawned", 0, "from-block"),
				durationFlag("", "look for new blocks after each such `TIME`", defaultPoll, "poll"),
				numberFlag("Server", "listen on this `PORT`; 0 picks a free one", 8080, "port", "p"),
				textFlag("Server", "listen on this `ADDRESS`", "127.0.0.1", "host"),
			},
			flagsNamed(worldFlags(), "rpc-url", "world"), accountFlags(), indexLimitFlags(),
			flagsNamed(nodeFlags(), "allow-origin", "allow-host", "max-request-bytes", "max-reply-bytes", "max-filters", "max-subscriber-queue"),
		),
		Before: arguments(0, 0),
		Action: runIndex,
	}
}

func runIndex(c *cli.Context) error {
	f := newFlagReader(c)
	f.number("port", 0, math.MaxUint16)
	f.text("host")
	cfg := indexerConfig{
		Database: f.text("database"), Poll: f.duration("poll"), Limits: indexLimits(f),
		RPC: rpc.Config{
			AllowOrigins: f.StringSlice("allow-origin"), AllowHosts: f.StringSlice("allow-host"),
			Limits: rpc.Limits{RequestBytes: f.count("max-request-bytes"), ReplyBytes: f.count("max-reply-bytes"), Filters: f.count("max-filters")},
		},
	}
	if f.err != nil {
		return f.err
	}
	return clientAction(func(ctx context.Context, conn *connection) (err error) {
		if cfg.World, err = conn.worldAddress(ctx); err != nil {
			return err
		} else if cfg.World == (common.Address{}) {
			return errors.New("--world: no world has the zero address")
		}
		if cfg.FromBlock, err = conn.blockNumber(ctx, "from-block"); err != nil {
			return err
		}
		if head, err := conn.eth.BlockNumber(ctx); err == nil && cfg.FromBlock > head {
			fmt.Fprintf(c.App.ErrWriter, "Warning: the chain is at block %d, so there is nothing to read until --from-block %d.\n", head, cfg.FromBlock)
		}
		report := &indexReport{conn: conn, config: &cfg, ready: make(chan struct{})}
		cfg.OnProgress, cfg.OnError = report.progress, report.failure
		indexer, err := startIndexer(conn.eth.Client(), cfg)
		if err != nil {
			return err
		}
		bound, err := indexer.Listen(net.JoinHostPort(input.Trim(c.String("host")), listenPort(c)))
		if err == nil {
			fmt.Fprintf(c.App.Writer, "World:     %s on %s\nDatabase:  %s\nGraphQL:   http://%s/graphql, with a console at /graphql/ui\nSQL:       http://%[4]s/sql\n\nListening on %[4]s\n",
				cfg.World, printable(conn.endpoint.String()), printable(cmp.Or(cfg.Database, "none (give --database to keep the index)")), bound)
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
	conn   *connection
	config *indexerConfig
	ready  chan struct{} // closed once the banner is out

	shown   *indexdb.Status
	shownAt time.Time
}

func (r *indexReport) progress(s index.Progress) {
	<-r.ready
	app, done := r.conn.cli.App, s.Block.Number >= s.Head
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
	fmt.Fprintf(r.conn.cli.App.ErrWriter, "Warning: %s; trying again\n", printable(fmt.Sprintf("%.500s", r.conn.endpoint.Redact(err))))
}
