package rpc

import (
	"cmp"
	"context"
	"math"
	"net/http"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/rpc/internal/wire"
)

// forking is the argument of a reset. anvil takes its members bare, or inside "forking" as Hardhat's node does.
type forking struct {
	JSONRPCURL  string
	BlockNumber *wire.Uint
	HTTPHeaders map[string]string
	Forking     *forking
}

// Reset starts a new chain: a plain one without an argument, and otherwise a fork. What the argument leaves out is
// the present provider, and its latest block.
func (a anvilChain) Reset(ctx context.Context, options *forking) error {
	fork, forked := a.s.node.ForkConfig(), a.s.node.Remote() != nil
	if options != nil {
		options = cmp.Or(options.Forking, options)
	}
	switch {
	case !forked && (options == nil || options.JSONRPCURL == "" && options.BlockNumber == nil): // viem's has no members
		return coded(a.s.node.Reset())
	case options == nil:
		return coded(a.s.node.ResetFork(a.s.caller(ctx), nil))
	case options.BlockNumber.Or(0) > math.MaxInt64:
		return invalid("blockNumber %d is too high", *options.BlockNumber)
	case options.JSONRPCURL != "":
		fork = fork.WithURL(options.JSONRPCURL)
	case !forked && fork.URL == "" && fork.CacheDir == "":
		return invalid("the chain is no fork, so a reset to a blockNumber needs a jsonRpcUrl")
	}
	fork.Block, fork.Transaction = nil, common.Hash{}
	if options.BlockNumber != nil {
		fork.Block = new(int64(*options.BlockNumber))
	} else if fork.URL == "" {
		return invalid("the fork has no provider, so a reset needs a blockNumber that is in its cache, or a jsonRpcUrl")
	}
	if len(options.HTTPHeaders) > 0 {
		fork.Headers = http.Header{}
		for name, value := range options.HTTPHeaders {
			fork.Headers.Set(name, value)
		}
	}
	return coded(a.s.node.ResetFork(a.s.caller(ctx), &fork))
}

// SetRpcUrl changes a fork's provider for another that has the pinned block.
func (a anvilChain) SetRpcUrl(ctx context.Context, url string) error {
	return coded(a.s.node.SetForkURL(a.s.caller(ctx), url))
}
