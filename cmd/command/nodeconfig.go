package command

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

const maxAccounts = 100_000

// conflicts are the pairs of flags that contradict each other.
var conflicts = [][2]string{
	{"no-mining", "block-time"},
	{"gas-limit", "disable-block-gas-limit"},
	{"mnemonic", "mnemonic-random"},
	{"state", "load-state"},
	{"state", "dump-state"},
	{"max-request-bytes", "no-request-size-limit"},
}

// needs are the flags that have no effect without one of some others.
var needs = map[string][]string{
	"mixed-mining":   {"block-time"},
	"state-interval": {"state", "dump-state"},
}

// nodeConfig turns the nodeFlags into a Config, or names the first flag that is wrong.
func nodeConfig(c *cli.Context) (tatami.Config, error) {
	f := newFlagReader(c)
	f.checkCombinations()
	f.number("port", 0, math.MaxUint16)
	f.text("ipc")
	if hosts := f.StringSlice("host"); len(hosts) == 0 || slices.Contains(hosts, "") {
		f.fail("host", errEmpty) // The system would take it to mean every interface.
	}

	cfg := tatami.Config{
		Engine:         parsed(f, "engine", executor.ParseEngine),
		Mnemonic:       f.text("mnemonic"),
		DerivationPath: f.text("derivation-path"),
		Chain:          chainConfig(f),
		NoIndex:        f.Bool("no-index"),
		Index:          indexLimits(f),
		RPC: rpc.Config{
			AllowOrigins: f.StringSlice("allow-origin"),
			AllowHosts:   f.StringSlice("allow-host"),
			Metrics:      f.Bool("metrics"),
			Limits: rpc.Limits{
				RequestBytes: f.count("max-request-bytes"),
				ReplyBytes:   f.count("max-reply-bytes"),
				Batch:        f.count("max-batch"),
				JSONDepth:    f.count("max-json-depth"),
				Filters:      f.count("max-filters"),
			},
		},
	}
	if f.Bool("no-request-size-limit") {
		cfg.RPC.Limits.RequestBytes = math.MaxInt32
	}
	if f.IsSet("accounts") {
		cfg.Accounts = cmp.Or(int(f.number("accounts", 0, maxAccounts)), tatami.NoAccounts)
	}
	if f.IsSet("mnemonic-random") {
		var err error
		cfg.Mnemonic, err = wallet.NewMnemonic(f.count("mnemonic-random"))
		f.fail("mnemonic-random", err)
	}
	return cfg, f.err
}

func chainConfig(f *flagReader) node.Config {
	// A flag wins over the same setting in the genesis file.
	file := parsed(f, "init", readGenesisFile)
	chain := node.Config{
		Alloc:     file.Alloc,
		Coinbase:  file.Coinbase,
		Timestamp: file.Timestamp,
		Number:    file.Number,
		ChainID:   cmp.Or(f.number("chain-id", 1, math.MaxUint64), file.ChainID),
		GasLimit:  cmp.Or(f.number("gas-limit", 1, math.MaxUint64), file.GasLimit),
		BaseFee:   cmp.Or(f.amount("block-base-fee-per-gas"), file.BaseFee),

		Balance:           f.amount("balance"),
		AutoImpersonate:   f.Bool("auto-impersonate"),
		Hardfork:          parsed(f, "hardfork", node.ParseHardfork),
		SlotsInEpoch:      uint64(f.count("slots-in-an-epoch")),
		NoCreate2Deployer: f.Bool("disable-default-create2-deployer"),

		BlockTime:       f.duration("block-time"),
		MixedMining:     f.Bool("mixed-mining"),
		NoMining:        f.Bool("no-mining"),
		Order:           parsed(f, "order", node.ParseOrder),
		MaxTransactions: f.count("max-transactions"),

		DisableBlockGasLimit:  f.Bool("disable-block-gas-limit"),
		EnableTxGasLimit:      f.Bool("enable-tx-gas-limit"),
		GasPrice:              f.amount("gas-price"),
		DisableMinPriorityFee: f.Bool("disable-min-priority-fee"),
		DisableFee:            f.Bool("disable-fee"),

		Dir:           f.text("db"),
		State:         f.text("state"),
		LoadState:     f.text("load-state"),
		DumpState:     f.text("dump-state"),
		StateInterval: f.duration("state-interval"),

		CallGas:         f.number("max-call-gas", 1, math.MaxUint64),
		CallTimeout:     f.duration("max-call-time"),
		MaxLogs:         f.count("max-logs"),
		PoolSize:        f.count("max-pool"),
		SubscriberQueue: f.count("max-subscriber-queue"),
	}
	if f.IsSet("timestamp") {
		chain.Timestamp = new(given[uint64](f, "timestamp"))
	}
	if f.IsSet("number") {
		chain.Number = given[uint64](f, "number")
	}
	if f.IsSet("prune-history") {
		chain.PruneHistory = max(1, int(f.number("prune-history", 0, math.MaxInt32)))
	}
	return chain
}

func (f *flagReader) checkCombinations() {
	for _, pair := range conflicts {
		if f.on(pair[0]) && f.on(pair[1]) {
			f.fail(pair[0], fmt.Errorf("cannot be used with --%s", pair[1]))
		}
	}
	for name, others := range needs {
		if f.on(name) && !slices.ContainsFunc(others, f.on) {
			f.fail(name, fmt.Errorf("needs --%s", strings.Join(others, " or --")))
		}
	}
}
