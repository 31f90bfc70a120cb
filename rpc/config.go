package rpc

import (
	"cmp"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
)

// Config sets up a Server. Its zero value is ready to use.
type Config struct {
	// Version ends web3_clientVersion. The default is "dev".
	Version string
	// Info is what tatami_info reports, beside the chain id and Version.
	Info Info
	// Dialect says which clients get the behaviour of Hardhat's node. The default is DialectAuto.
	Dialect Dialect

	// AllowOrigins names web origins, such as "https://game.example", that may
	// use the server beside loopback, its own and browser extensions. "*" allows all.
	AllowOrigins []string
	// AllowHosts names Host headers that a loopback listener accepts beside
	// loopback's own. "*" allows all.
	AllowHosts []string
	// NoCORS sends no CORS headers, so that a browser lets only the server's own pages read its replies.
	NoCORS bool
	// Metrics serves Prometheus metrics on /metrics.
	Metrics bool
	Limits  Limits

	// Artifacts name contracts, errors and lines. With none, only the token standards are known.
	Artifacts *Artifacts
	// OnFailedCall is told of each call or estimate that reverts or halts. It must not wait.
	OnFailedCall func(FailedCall)
	// SetLogging receives anvil_setLoggingEnabled. Leave it nil if nothing is printed.
	SetLogging func(enabled bool)
}

// Info names the contracts that genesis holds, and the engine that runs them.
type Info struct {
	World    common.Address `json:"world"`
	Executor common.Address `json:"executor"`
	Base     common.Address `json:"base"`
	Rooms    common.Address `json:"rooms"`
	Engine   string         `json:"engine"`
}

// Limits bounds what clients may ask of the server. A zero field takes its
// default. The limits on calls, logs, the pool and subscribers are the node's.
type Limits struct {
	// RequestBytes bounds a body on any route, and a WebSocket or IPC message.
	RequestBytes int
	// Batch bounds the calls in one batch.
	Batch int
	// JSONDepth bounds the nesting of a JSON-RPC request.
	JSONDepth int
	// ReplyBytes bounds one result, such as a trace or a list of logs, and the replies to one batch.
	ReplyBytes int
	// WorkBytes is the memory that heavy calls, traces and log searches share. They take turns within it.
	WorkBytes int
	// Filters bounds the open filters and subscriptions of all clients together.
	Filters int
}

// DefaultLimits returns the limits that zero fields stand for.
func DefaultLimits() Limits {
	return Limits{RequestBytes: 16 << 20, Batch: 10_000, JSONDepth: 128, ReplyBytes: 256 << 20, WorkBytes: 1 << 30, Filters: 10_000}
}

func (l Limits) withDefaults() (Limits, error) {
	if min(l.RequestBytes, l.Batch, l.JSONDepth, l.ReplyBytes, l.WorkBytes, l.Filters) < 0 {
		return l, fmt.Errorf("a limit cannot be negative: %+v", l)
	}
	d := DefaultLimits()
	return Limits{
		RequestBytes: cmp.Or(l.RequestBytes, d.RequestBytes),
		Batch:        cmp.Or(l.Batch, d.Batch),
		JSONDepth:    cmp.Or(l.JSONDepth, d.JSONDepth),
		ReplyBytes:   cmp.Or(l.ReplyBytes, d.ReplyBytes),
		WorkBytes:    cmp.Or(l.WorkBytes, d.WorkBytes),
		Filters:      cmp.Or(l.Filters, d.Filters),
	}, nil
}
