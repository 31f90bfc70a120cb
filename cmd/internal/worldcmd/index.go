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

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/nodecmd"
	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/rpc"
)

const (
	defaultPoll    = time.Second
	defaultMaxWait = 2 * time.Second
	// defaultExplorerRate is about half of what the providers' free plans allow.
	defaultExplorerRate = 10
)

func indexCommand() *cli.Command {
	return &cli.Command{
		Name: "index", Usage: "index a world on any chain, and serve it as GraphQL, SQL and the explorer",
		Description: "A Tatami node has an index of its own, so this is for other chains. It runs until interrupted.\n" +
			"Any number of these can share a database on PostgreSQL: one writes, all serve, and another takes over if it dies.\n\n" +
			"Example: tatami index --rpc-url https://rpc.example --world 0x… --from-block 1200000 --database game.sqlite",
		Flags: slices.Concat(
			[]cli.Flag{
				flags.Text("", "keep the index in this `DATABASE`, and resume from it: an SQLite file, or a postgres:// URL (else $TATAMI_DATABASE)", "", "database"),
				flags.Text("", "on PostgreSQL, serve /sql through this `URL`, whose role can only read the index (else $TATAMI_SQL_DATABASE)", "", "sql-database"),
				connect.BlockFlag("start at this `BLOCK`, which must not be after the world was spawned; a project knows its own", 0, "from-block"),
				flags.Duration("", "look for new blocks after each such `TIME`", defaultPoll, "poll"),
				flags.Switch("", "answer each query at once, without first asking the chain for its newest blocks", "no-wait"),
				flags.Number("Server", "listen on this `PORT`; 0 picks a free one", 8080, "port", "p"),
				flags.Text("Server", "listen on this `ADDRESS`", "127.0.0.1", "host"),
				flags.Switch("Server", "do not serve the explorer", "no-explorer"),
				flags.Number("Server", "the `CALLS` a second that the explorer's visitors may cause at the provider", defaultExplorerRate, "explorer-rate"),
			},
			flags.Named(connect.WorldFlags(), "rpc-url", "network", "world"), connect.AccountFlags(), nodecmd.IndexLimitFlags(),
			flags.Named(nodecmd.Flags(), "metrics", "allow-origin", "allow-host", "max-request-bytes", "max-reply-bytes", "max-filters", "max-subscriber-queue"),
		),
		Before: flags.Arguments(0, 0),
		Action: runIndex,
	}
}

func runIndex(c *cli.Context) (err error) {
	f := flags.NewReader(c)
	f.Number("port", 0, math.MaxUint16)
	f.Text("host")
	poll, limits, explorerRate := cmp.Or(f.Duration("poll"), defaultPoll), nodecmd.IndexLimits(f), cmp.Or(f.Count("explorer-rate"), defaultExplorerRate)
	serving := rpc.Config{
		Version: tatami.Version(), AllowOrigins: f.StringSlice("allow-origin"), AllowHosts: f.StringSlice("allow-host"), Metrics: c.Bool("metrics"),
		Limits: rpc.Limits{RequestBytes: f.Count("max-request-bytes"), ReplyBytes: f.Count("max-reply-bytes"), Filters: f.Count("max-filters")},
	}
	if f.Err != nil {
		return f.Err
	}
	config := index.Config{MaxWait: defaultMaxWait}
	if c.Bool("no-wait") {
		config.MaxWait = -1
	}
	if config.Database, _, err = connect.Setting(c, "database", "TATAMI_DATABASE"); err != nil {
		return err
	}
	if config.SQLDatabase, _, err = connect.Setting(c, "sql-database", "TATAMI_SQL_DATABASE"); err != nil {
		return err
	}
	return connect.Action(func(ctx context.Context, conn *connect.Conn) error {
		world, err := chooseBlocks(ctx, conn, &config)
		if err != nil {
			return err
		}
		report := &indexReport{conn: conn, world: world, from: config.FromBlock, shared: indexdb.IsURL(config.Database), ready: make(chan struct{})}
		config.Source = index.Remote(conn.Eth.Client(), world, poll)
		config.OnProgress, config.OnError, config.OnRole = report.progress, report.failure, report.role
		server, err := rpc.New(nil, serving)
		if err != nil {
			return err
		}
		x, err := server.ServeIndex(config, limits)
		if err == nil && !c.Bool("no-explorer") {
			server.ServeExplorer(conn.Eth.Client(), world, explorerRate)
		}
		if err == nil {
			err = x.Start()
		}
		if err == nil {
			err = listenAsIndex(conn, server, world, config)
		}
		if close(report.ready); err == nil {
			<-ctx.Done()
		}
		return errors.Join(err, server.Close())
	})(c)
}

// chooseBlocks sets which blocks the index reads, and returns the world whose logs it wants of them.
func chooseBlocks(ctx context.Context, conn *connect.Conn, config *index.Config) (common.Address, error) {
	world, err := conn.WorldAddress(ctx)
	if err != nil {
		return world, err
	} else if world == (common.Address{}) {
		return world, errors.New("--world: no world has the zero address")
	}
	from, err := conn.BlockNumber(ctx, "from-block")
	if err != nil {
		return world, err
	}
	if head, err := conn.Eth.BlockNumber(ctx); err == nil && from > head {
		fmt.Fprintf(conn.CLI.App.ErrWriter, "Warning: the chain is at block %d, so there is nothing to read until --from-block %d.\n", head, from)
	}
	// The blocks that are passed over have no logs, so the database is the same with or without the project at hand.
	config.Scope, config.FromBlock = index.Scope(world, from), max(from, firstBlock(conn, world))
	return world, nil
}

// firstBlock returns one before which the project knows a world to have no logs, or 0. It leaves room for a reorg, and
// for a development chain that is reset and migrated again.
func firstBlock(conn *connect.Conn, world common.Address) uint64 {
	const room = 1000
	return max(conn.FirstBlock(world), room) - room
}

// listenAsIndex listens, and prints the banner.
func listenAsIndex(conn *connect.Conn, server *rpc.Server, world common.Address, config index.Config) error {
	c := conn.CLI
	bound, err := server.Listen(net.JoinHostPort(input.Trim(c.String("host")), flags.ListenPort(c)))
	if err != nil {
		return fmt.Errorf("%w (choose another with --host or --port)", err)
	}
	url := "http://" + bound.String()
	sql, explorer := url+"/sql", url
	if indexdb.IsURL(config.Database) && config.SQLDatabase == "" {
		sql = "off (give --sql-database to serve it)"
	}
	if c.Bool("no-explorer") {
		explorer = "off"
	}
	database := cmp.Or(indexdb.Shown(config.Database), "none (give --database to keep the index)")
	fmt.Fprintf(c.App.Writer, "World:     %s on %s\nDatabase:  %s\nExplorer:  %s\nGraphQL:   %s/graphql, with a console at /graphql/ui\nSQL:       %s\n\nListening on %s\n",
		world, display.Printable(conn.Endpoint.String()), display.Printable(database), explorer, url, sql, bound)
	return nil
}
