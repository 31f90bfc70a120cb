package command

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/params"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

const maxAccounts = 100_000

var errEmpty = errors.New("the value is empty")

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
		BaseFee:   cmp.Or(f.amount("block-base-fee-per-gas", params.Wei), file.BaseFee),

		Balance:           f.amount("balance", params.Ether),
		AutoImpersonate:   f.Bool("auto-impersonate"),
		Hardfork:          parsed(f, "hardfork", node.ParseHardfork),
		SlotsInEpoch:      uint64(f.count("slots-in-an-epoch")),
		NoCreate2Deployer: f.Bool("disable-default-create2-deployer"),

		BlockTime:       f.seconds("block-time"),
		MixedMining:     f.Bool("mixed-mining"),
		NoMining:        f.Bool("no-mining"),
		Order:           parsed(f, "order", node.ParseOrder),
		MaxTransactions: f.count("max-transactions"),

		DisableBlockGasLimit:  f.Bool("disable-block-gas-limit"),
		EnableTxGasLimit:      f.Bool("enable-tx-gas-limit"),
		GasPrice:              f.amount("gas-price", params.Wei),
		DisableMinPriorityFee: f.Bool("disable-min-priority-fee"),
		DisableFee:            f.Bool("disable-fee"),

		Dir:                      f.text("db"),
		State:                    f.text("state"),
		LoadState:                f.text("load-state"),
		DumpState:                f.text("dump-state"),
		StateInterval:            f.seconds("state-interval"),
		PreserveHistoricalStates: f.Bool("preserve-historical-states"),

		CallGas:         f.number("max-call-gas", 1, math.MaxUint64),
		CallTimeout:     f.duration("max-call-time"),
		MaxLogs:         f.count("max-logs"),
		PoolSize:        f.count("max-pool"),
		SubscriberQueue: f.count("max-subscriber-queue"),
	}
	if f.IsSet("timestamp") {
		chain.Timestamp = new(f.Uint64("timestamp"))
	}
	if f.IsSet("number") {
		chain.Number = f.Uint64("number")
	}
	if f.IsSet("prune-history") {
		chain.PruneHistory = max(1, int(f.number("prune-history", 0, math.MaxInt32)))
	}
	return chain
}

// flagReader reads flags and keeps the first error. A flag that was not given reads as zero, which in a Config
// means the default; so a flag that was given must not read as zero by accident.
type flagReader struct {
	*cli.Context
	given []string
	err   error
}

func newFlagReader(c *cli.Context) *flagReader {
	return &flagReader{Context: c, given: c.LocalFlagNames()}
}

// IsSet spares the start a millisecond: the library's runs a regular expression over every flag's names.
func (f *flagReader) IsSet(name string) bool { return slices.Contains(f.given, name) }

func (f *flagReader) fail(name string, err error) {
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("--%s: %w", name, err)
	}
}

// on reports whether a flag was given, and not as --flag=false.
func (f *flagReader) on(name string) bool {
	return f.IsSet(name) && f.Value(name) != false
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

func (f *flagReader) text(name string) string {
	if !f.IsSet(name) {
		return ""
	}
	if f.String(name) == "" {
		f.fail(name, errEmpty)
	}
	return f.String(name)
}

func parsed[T any](f *flagReader, name string, parse func(string) (T, error)) (value T) {
	if text := f.text(name); text != "" {
		var err error
		value, err = parse(text)
		f.fail(name, err)
	}
	return value
}

func (f *flagReader) number(name string, least, most uint64) uint64 {
	if !f.IsSet(name) {
		return 0
	}
	value := f.Uint64(name)
	if value < least {
		f.fail(name, fmt.Errorf("must be at least %d", least))
	} else if value > most {
		f.fail(name, fmt.Errorf("must be at most %d", most))
	}
	return value
}

func (f *flagReader) count(name string) int {
	return int(f.number(name, 1, math.MaxInt32))
}

// amount reads a number of units as wei.
func (f *flagReader) amount(name string, unit int64) *big.Int {
	if !f.IsSet(name) {
		return nil
	}
	value := new(big.Int).SetUint64(f.Uint64(name))
	return value.Mul(value, big.NewInt(unit))
}

func (f *flagReader) seconds(name string) time.Duration {
	if !f.IsSet(name) {
		return 0
	}
	seconds := f.Float64(name)
	if seconds >= 0.001 && seconds <= 1e9 { // NaN fails both
		return time.Duration(seconds * float64(time.Second))
	}
	f.fail(name, errors.New("must be a number of seconds from 0.001 to 1e9"))
	return 0
}

func (f *flagReader) duration(name string) time.Duration {
	if !f.IsSet(name) {
		return 0
	}
	if f.Duration(name) <= 0 {
		f.fail(name, errors.New("must be more than 0"))
	}
	return f.Duration(name)
}
