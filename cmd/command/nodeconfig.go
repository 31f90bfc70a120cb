package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

const maxThreads = 1024

// conflicts are the pairs of flags that contradict each other.
var conflicts = [][2]string{
	{"no-mining", "block-time"},
	{"gas-limit", "disable-block-gas-limit"},
	{"code-size-limit", "disable-code-size-limit"},
	{"mnemonic", "mnemonic-random"},
	{"mnemonic", "mnemonic-seed-unsafe"},
	{"mnemonic-random", "mnemonic-seed-unsafe"},
	{"no-cors", "allow-origin"},
	{"state", "load-state"},
	{"state", "dump-state"},
	{"max-request-bytes", "no-request-size-limit"},
}

// nodeConfig turns the nodeFlags into a Config, or names the first flag that is wrong.
func nodeConfig(c *cli.Context) (tatami.Config, error) {
	f := newFlagReader(c)
	f.checkCombinations()
	f.number("port", 0, math.MaxUint16)
	f.number("threads", 0, maxThreads)
	f.text("ipc")
	if network := input.Trim(f.text("network")); network != "" && !strings.EqualFold(network, "ethereum") {
		f.fail("network", fmt.Errorf("%q is not supported: %s", network, ethereumOnly))
	}
	if hosts := f.StringSlice("host"); len(hosts) == 0 || slices.Contains(hosts, "") {
		f.fail("host", errEmpty) // The system would take it to mean every interface.
	}

	cfg := tatami.Config{
		Engine:         parsed(f, "engine", executor.ParseEngine),
		Dialect:        parsed(f, "dialect", rpc.ParseDialect),
		Mnemonic:       f.text("mnemonic"),
		DerivationPath: f.text("derivation-path"),
		Chain:          chainConfig(f),
		NoIndex:        f.Bool("no-index"),
		Index:          indexLimits(f),
		RPC: rpc.Config{
			AllowOrigins: f.StringSlice("allow-origin"),
			AllowHosts:   f.StringSlice("allow-host"),
			Metrics:      f.Bool("metrics"),
			NoCORS:       f.Bool("no-cors"),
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
		cfg.Accounts = cmp.Or(int(f.number("accounts", 0, wallet.MaxAccounts)), tatami.NoAccounts)
	}
	if f.IsSet("mnemonic-random") {
		var err error
		cfg.Mnemonic, err = wallet.NewMnemonic(f.count("mnemonic-random"))
		f.fail("mnemonic-random", err)
	}
	if f.IsSet("mnemonic-seed-unsafe") {
		var err error
		cfg.Mnemonic, err = wallet.MnemonicFromSeed(given[uint64](f, "mnemonic-seed-unsafe"))
		f.fail("mnemonic-seed-unsafe", err)
	}
	if f.on("example") {
		f.fail("example", checkWorldHardfork(cfg.Chain.Hardfork))
	}
	return cfg, f.err
}

// checkWorldHardfork refuses rules that no world can run under, before a chain is made with them.
func checkWorldHardfork(fork node.Hardfork) error {
	if fork.Before(node.Shanghai) {
		return fmt.Errorf("a world needs the Shanghai hardfork or a later one, and this chain runs %s", strings.ToLower(string(fork)))
	}
	return nil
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
		SlotsInEpoch:      f.number("slots-in-an-epoch", 0, math.MaxUint64),
		NoCreate2Deployer: f.Bool("disable-default-create2-deployer"),

		CodeSizeLimit:        f.number("code-size-limit", 1, math.MaxUint64),
		DisableCodeSizeLimit: f.Bool("disable-code-size-limit"),
		MemoryLimit:          f.number("memory-limit", 1, math.MaxUint64),

		BlockTime:       f.duration("block-time"),
		MixedMining:     f.Bool("mixed-mining"),
		NoMining:        f.Bool("no-mining"),
		Order:           parsed(f, "order", node.ParseOrder),
		MaxTransactions: f.count("max-transactions"),

		DisableBlockGasLimit:     f.Bool("disable-block-gas-limit"),
		EnableTxGasLimit:         f.Bool("enable-tx-gas-limit"),
		GasPrice:                 f.amount("gas-price"),
		DisableMinPriorityFee:    f.Bool("disable-min-priority-fee"),
		DisableFee:               f.Bool("disable-fee"),
		DisablePoolBalanceChecks: f.Bool("disable-pool-balance-checks"),

		Dir:                    f.text("db"),
		State:                  f.text("state"),
		LoadState:              f.text("load-state"),
		DumpState:              f.text("dump-state"),
		TransactionBlockKeeper: f.count("transaction-block-keeper"),

		CallGas:         f.number("max-call-gas", 1, math.MaxUint64),
		CallTimeout:     f.duration("max-call-time"),
		MaxLogs:         f.count("max-logs"),
		PoolSize:        f.count("max-pool"),
		SubscriberQueue: f.count("max-subscriber-queue"),
	}
	if chain.State != "" || chain.DumpState != "" {
		chain.StateInterval = f.duration("state-interval")
	} else if f.IsSet("state-interval") { // anvil starts with it, so launchers may pass it
		fmt.Fprintln(f.App.ErrWriter, "Warning: --state-interval saves nothing without --state or --dump-state.")
	}
	chain.Options.InstantFinality = f.IsSet("slots-in-an-epoch") && chain.SlotsInEpoch == 0
	if f.IsSet("timestamp") {
		chain.Timestamp = new(given[uint64](f, "timestamp"))
	}
	if f.IsSet("number") {
		chain.Number = given[uint64](f, "number")
	}
	chain.HistoryWindow = f.number("history-window", 1, math.MaxInt64)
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
	if f.on("mixed-mining") && !f.on("block-time") {
		f.fail("mixed-mining", errors.New("needs --block-time"))
	}
}
