package tatami

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
	"github.com/tatami/tatami/world/system"
)

// Values of [Config.Accounts].
const (
	DefaultAccounts = 10
	NoAccounts      = -1
)

// What Hardhat's node starts with.
const (
	hardhatAccounts = 20
	hardhatCoinbase = "0xc014ba5ec014ba5ec014ba5ec014ba5ec014ba5e"
)

// Config describes a devnet. The zero value has anvil's defaults: chain 31337, ten accounts of 10,000 ETH, and
// a block for each transaction.
type Config struct {
	// Engine says whether the built-in contracts run as Go (the default) or as bytecode.
	Engine executor.Engine
	// Dialect says which clients get the behaviour of Hardhat's node: by default, those that say they are Hardhat.
	// [rpc.DialectHardhat] also makes Hardhat's 20 accounts, gas limit and coinbase the defaults.
	Dialect rpc.Dialect
	// Systems are a game's Go systems. The devnet runs them, and starts by installing them and their models in the
	// genesis world, with transactions from its owner. A chain that has them already gets only what has changed.
	Systems []*system.System
	// Classes are other contracts written in Go. The devnet runs them wherever their code is deployed.
	Classes []*executor.Class

	// Accounts is the number of dev accounts: 0 means DefaultAccounts, and NoAccounts means none.
	// The mnemonic's first account owns the world in any case.
	Accounts int
	// Mnemonic and DerivationPath give the accounts' keys. Empty means the public ones that anvil and Hardhat use.
	Mnemonic, DerivationPath string

	// Chain holds the fork, rules, mining, fees, storage and limits of the chain. Its Alloc is added to the world's.
	// Its OnError also hears of a panic in a Go class; if it is nil, errors go to the standard logger.
	// Its Executor, Engine, Accounts and Predeploy follow from the fields above, and must be left unset.
	Chain node.Config
	// RPC holds the server's access rules and limits. Its Version, Info and Dialect must be left unset.
	RPC rpc.Config
	// NoIndex turns off the index, which otherwise starts with its first query. Index holds its limits.
	NoIndex bool
	Index   rpc.IndexLimits
	// ForkWorlds are worlds of a fork's remote chain for the index to follow, beside those that are played or queried.
	ForkWorlds []common.Address
}

// check refuses settings that conflict, and then applies the dialect.
func (c *Config) check() error {
	switch {
	case c.Accounts < NoAccounts:
		return errors.New("the number of accounts is negative")
	case c.Chain.Executor != nil || c.Chain.Engine != "" || c.Chain.Accounts != nil:
		return errors.New("set Classes, Engine and Accounts in Config, not Executor, Engine or Accounts in Config.Chain")
	case c.Chain.Predeploy.Alloc != nil:
		return errors.New("leave Predeploy of Config.Chain unset, as it is the world: give other contracts in Alloc")
	case c.RPC.Version != "" || c.RPC.Info != rpc.Info{}:
		return errors.New("leave Version and Info of Config.RPC unset: the devnet fills them in")
	case c.RPC.Dialect != "":
		return errors.New("set Dialect in Config, not in Config.RPC")
	}
	names := map[string]bool{}
	for _, s := range c.Systems {
		if s == nil {
			return errors.New("one of Config.Systems is nil")
		}
		name := strings.ToLower(s.Name())
		if names[name] {
			return fmt.Errorf("two of Config.Systems are named %q", s.Name())
		}
		names[name] = true
	}
	return c.applyDialect()
}

// applyDialect hands the dialect to the server. Under Hardhat's, it gives Hardhat's genesis settings to those
// that are unset.
func (c *Config) applyDialect() (err error) {
	if c.RPC.Dialect, err = rpc.ParseDialect(string(cmp.Or(c.Dialect, rpc.DialectAuto))); c.RPC.Dialect == rpc.DialectHardhat {
		c.Accounts = cmp.Or(c.Accounts, hardhatAccounts)
		c.Chain.GasLimit = cmp.Or(c.Chain.GasLimit, rpc.HardhatGasLimit)
		c.Chain.Coinbase = cmp.Or(c.Chain.Coinbase, common.HexToAddress(hardhatCoinbase))
		c.Chain.Options.RisingTime = true // for the blocks that no client asks for, as under BlockTime
	}
	return err
}

// classes returns all the Go that the devnet runs.
func (c *Config) classes() []*executor.Class {
	classes := slices.Concat(genesis.Classes(), c.Classes)
	for _, s := range c.Systems {
		classes = append(classes, s.Class())
	}
	return classes
}

// deriveAccounts returns the world's owner and the dev accounts.
func (c *Config) deriveAccounts() (owner wallet.Account, accounts []wallet.Account, err error) {
	count := max(cmp.Or(c.Accounts, DefaultAccounts), 0)
	accounts, err = wallet.Derive(c.Mnemonic, c.DerivationPath, max(count, 1))
	if err != nil {
		return wallet.Account{}, nil, err
	}
	return accounts[0], accounts[:count], nil
}
