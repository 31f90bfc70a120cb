package nodecmd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/flags"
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
	{"fork-block-number", "fork-transaction-hash"},
	{"fork-cache", "no-storage-caching"},
}

// Config turns the Flags into a Config, or names the first flag that is wrong.
func Config(c *cli.Context) (tatami.Config, error) {
	f := flags.NewReader(c)
	checkCombinations(f)
	f.Number("port", 0, math.MaxUint16)
	f.Number("threads", 0, maxThreads)
	f.Text("ipc")
	if network := input.Trim(f.Text("network")); network != "" && !strings.EqualFold(network, "ethereum") {
		f.Fail("network", fmt.Errorf("%q is not supported: %s", network, EthereumOnly))
	}
	if hosts := f.StringSlice("host"); len(hosts) == 0 || slices.Contains(hosts, "") {
		f.Fail("host", flags.ErrEmpty) // The system would take it to mean every interface.
	}

	cfg := tatami.Config{
		Engine:         flags.Parsed(f, "engine", executor.ParseEngine),
		Dialect:        flags.Parsed(f, "dialect", rpc.ParseDialect),
		Mnemonic:       f.Text("mnemonic"),
		DerivationPath: f.Text("derivation-path"),
		Chain:          chainConfig(f),
		NoIndex:        f.Bool("no-index"),
		Index:          IndexLimits(f),
		RPC: rpc.Config{
			AllowOrigins: f.StringSlice("allow-origin"),
			AllowHosts:   f.StringSlice("allow-host"),
			Metrics:      f.Bool("metrics"),
			NoCORS:       f.Bool("no-cors"),
			Limits: rpc.Limits{
				RequestBytes: f.Count("max-request-bytes"),
				ReplyBytes:   f.Count("max-reply-bytes"),
				WorkBytes:    f.Count("max-work-bytes"),
				Batch:        f.Count("max-batch"),
				JSONDepth:    f.Count("max-json-depth"),
				Filters:      f.Count("max-filters"),
			},
		},
	}
	cfg.ForkWorlds = forkWorlds(f, cfg.Chain.Fork)
	if f.Bool("no-request-size-limit") {
		cfg.RPC.Limits.RequestBytes = math.MaxInt32
	}
	if f.IsSet("accounts") {
		cfg.Accounts = cmp.Or(int(f.Number("accounts", 0, wallet.MaxAccounts)), tatami.NoAccounts)
	}
	if f.IsSet("mnemonic-random") {
		var err error
		cfg.Mnemonic, err = wallet.NewMnemonic(f.Count("mnemonic-random"))
		f.Fail("mnemonic-random", err)
	}
	if f.IsSet("mnemonic-seed-unsafe") {
		cfg.Mnemonic = wallet.MnemonicFromSeed(flags.Given[uint64](f, "mnemonic-seed-unsafe"))
	}
	if f.On("example") {
		f.Fail("example", connect.CheckWorldHardfork(cfg.Chain.Hardfork))
	}
	return cfg, f.Err
}

func chainConfig(f *flags.Reader) node.Config {
	// A flag wins over the same setting in the genesis file.
	file := flags.Parsed(f, "init", readGenesisFile)
	chain := node.Config{
		Alloc:     file.Alloc,
		Coinbase:  file.Coinbase,
		Timestamp: file.Timestamp,
		Number:    file.Number,
		ChainID:   cmp.Or(f.Number("chain-id", 1, math.MaxUint64), file.ChainID),
		GasLimit:  cmp.Or(f.Number("gas-limit", 1, math.MaxUint64), file.GasLimit),
		BaseFee:   cmp.Or(f.Amount("block-base-fee-per-gas"), file.BaseFee),

		Fork: forkConfig(f),

		Balance:           f.Amount("balance"),
		AutoImpersonate:   f.Bool("auto-impersonate"),
		Hardfork:          flags.Parsed(f, "hardfork", node.ParseHardfork),
		SlotsInEpoch:      f.Number("slots-in-an-epoch", 0, math.MaxUint64),
		NoCreate2Deployer: f.Bool("disable-default-create2-deployer"),

		CodeSizeLimit:        f.Number("code-size-limit", 1, math.MaxUint64),
		DisableCodeSizeLimit: f.Bool("disable-code-size-limit"),
		MemoryLimit:          f.Number("memory-limit", 1, math.MaxUint64),

		BlockTime:       f.Duration("block-time"),
		MixedMining:     f.Bool("mixed-mining"),
		NoMining:        f.Bool("no-mining"),
		Order:           flags.Parsed(f, "order", node.ParseOrder),
		MaxTransactions: f.Count("max-transactions"),

		DisableBlockGasLimit:     f.Bool("disable-block-gas-limit"),
		EnableTxGasLimit:         f.Bool("enable-tx-gas-limit"),
		GasPrice:                 f.Amount("gas-price"),
		DisableMinPriorityFee:    f.Bool("disable-min-priority-fee"),
		DisableFee:               f.Bool("disable-fee"),
		DisablePoolBalanceChecks: f.Bool("disable-pool-balance-checks"),

		Dir:                    f.Text("db"),
		State:                  f.Text("state"),
		LoadState:              f.Text("load-state"),
		DumpState:              f.Text("dump-state"),
		TransactionBlockKeeper: f.Count("transaction-block-keeper"),

		CallGas:         f.Number("max-call-gas", 1, math.MaxUint64),
		CallTimeout:     f.Duration("max-call-time"),
		MaxLogs:         f.Count("max-logs"),
		PoolSize:        f.Count("max-pool"),
		SubscriberQueue: f.Count("max-subscriber-queue"),
	}
	if chain.State != "" || chain.DumpState != "" {
		chain.StateInterval = f.Duration("state-interval")
	} else if f.IsSet("state-interval") { // anvil starts with it, so launchers may pass it
		fmt.Fprintln(f.App.ErrWriter, "Warning: --state-interval saves nothing without --state or --dump-state.")
	}
	chain.Options.InstantFinality = f.IsSet("slots-in-an-epoch") && chain.SlotsInEpoch == 0
	if f.IsSet("timestamp") {
		chain.Timestamp = new(flags.Given[uint64](f, "timestamp"))
	}
	if f.IsSet("number") {
		chain.Number = flags.Given[uint64](f, "number")
	}
	chain.HistoryWindow = f.Number("history-window", 1, math.MaxInt64)
	if f.IsSet("prune-history") {
		chain.PruneHistory = max(1, int(f.Number("prune-history", 0, math.MaxInt32)))
	}
	return chain
}

func checkCombinations(f *flags.Reader) {
	for _, pair := range conflicts {
		if f.On(pair[0]) && f.On(pair[1]) {
			f.Fail(pair[0], fmt.Errorf("cannot be used with --%s", pair[1]))
		}
	}
	if f.On("mixed-mining") && !f.On("block-time") {
		f.Fail("mixed-mining", errors.New("needs --block-time"))
	}
}

// EthereumOnly is why the flags for other networks are refused.
const EthereumOnly = "Tatami has Ethereum's rules only"
