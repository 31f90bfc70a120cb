package nodecmd

import (
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/rpc"
)

// IndexLimitFlags are shared by the node and the index command. [IndexLimits] reads them.
func IndexLimitFlags() []cli.Flag {
	const limit = "Limits"
	defaults := rpc.DefaultIndexLimits()
	g, x := defaults.GraphQL, defaults.Index
	return []cli.Flag{
		flags.Number(limit, "the `BYTES` of a GraphQL query's text", uint64(g.QueryBytes), "max-graphql-bytes"),
		flags.Number(limit, "the `LEVELS` of fields in a GraphQL query", uint64(g.Depth), "max-graphql-depth"),
		flags.Number(limit, "the `FIELDS` that a GraphQL query may return", uint64(g.Cost), "max-graphql-cost"),
		flags.Number(limit, "the `ROWS` in a GraphQL page", uint64(g.PageSize), "max-page-size"),
		flags.Number(limit, "the `ROWS` that an SQL query returns", uint64(x.SQLRows), "max-sql-rows"),
		flags.Duration(limit, "the `TIME` of one SQL or GraphQL query", x.SQLTime, "max-sql-time"),
	}
}

func IndexLimits(f *flags.Reader) rpc.IndexLimits {
	return rpc.IndexLimits{
		GraphQL: rpc.GraphQLLimits{
			QueryBytes: f.Count("max-graphql-bytes"), Depth: f.Count("max-graphql-depth"), Cost: f.Count("max-graphql-cost"), PageSize: f.Count("max-page-size"),
		},
		Index: rpc.SQLLimits{SQLRows: f.Count("max-sql-rows"), SQLTime: f.Duration("max-sql-time"), SubscriberQueue: f.Count("max-subscriber-queue")},
	}
}
