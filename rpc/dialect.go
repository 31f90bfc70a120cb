package rpc

import (
	"fmt"
	"strings"

	gethrpc "github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/node"
)

// A Dialect says which node the server imitates where anvil and Hardhat's node
// disagree: in how a failed send is answered, whether blocks may share a
// timestamp, and more.
type Dialect string

// The dialects. The empty Dialect means DialectAuto.
const (
	DialectAuto    Dialect = "auto"    // Hardhat's for a client whose User-Agent names Hardhat, and anvil's for the rest
	DialectAnvil   Dialect = "anvil"   // anvil's for every client
	DialectHardhat Dialect = "hardhat" // Hardhat's for every client
)

// HardhatGasLimit is the gas limit of a block on Hardhat's node.
const HardhatGasLimit = 60_000_000

// ParseDialect returns the dialect of that name.
func ParseDialect(name string) (Dialect, error) {
	switch dialect := Dialect(strings.ToLower(name)); dialect {
	case DialectAuto, DialectAnvil, DialectHardhat:
		return dialect, nil
	}
	return "", fmt.Errorf("unknown dialect %q: use auto, anvil or hardhat", name)
}

// inDialect returns a Server that answers in a dialect. The handlers are written in
// anvil's. Hardhat's is the same handlers on a node with other options, with
// the methods of dialect_*.go in place of their namesakes.
func (sh *shared) inDialect(n *node.Node, dialect Dialect) (*Server, error) {
	s := &Server{shared: sh, node: n}
	if n == nil || dialect != DialectHardhat {
		return s, s.serveMethods(nil)
	}
	s.node = n.With(node.Options{
		RisingTime: true, RefuseWaiting: true, PoolUnderpriced: true,
		FundCalls: true, SeparateMining: true, InstantFinality: true, FullReset: true, CheatsAtOldBlocks: true,
	})
	return s, s.serveMethods([]gethrpc.API{
		{Namespace: "eth", Service: hardhatEth{s}},
		{Namespace: "evm", Service: hardhatEVM{s}},
		{Namespace: "hardhat", Service: hardhatControls{s}},
		{Namespace: "debug", Service: hardhatDebug{s}},
		{Namespace: "web3", Service: hardhatWeb3{s}},
	})
}

// forClient returns the Server that speaks a client's dialect. Hardhat 2 calls
// itself "hardhat VERSION", and Hardhat 3 "Hardhat VERSION".
func (s *Server) forClient(userAgent string) (*Server, error) {
	name, _, _ := strings.Cut(userAgent, " ")
	name, _, _ = strings.Cut(name, "/")
	if s.config.Dialect == DialectAuto && strings.EqualFold(name, "hardhat") {
		return s.hardhat()
	}
	return s, nil
}
