package rpc

import (
	"fmt"
	"strings"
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
