package node

import (
	"cmp"
	"context"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node/wallet"
)

// What a Config's zero fields stand for.
const (
	DefaultChainID         = 31337
	DefaultGasLimit        = 30_000_000
	DefaultCallGas         = 1_000_000_000
	DefaultCallTimeout     = 10 * time.Second
	DefaultMaxLogs         = 100_000
	DefaultPoolSize        = 50_000
	DefaultSubscriberQueue = 10_000
	DefaultHistoryWindow   = 16 << 20
	DefaultStateInterval   = time.Minute
)

// Order is how the miner chooses between ready transactions.
type Order string

// The orders.
const (
	OrderFees Order = "fees" // highest fee cap first, then as OrderFIFO
	OrderFIFO Order = "fifo" // in order of arrival
)

// ParseOrder returns the order of that name.
func ParseOrder(name string) (Order, error) {
	order := Order(strings.ToLower(name))
	if order != OrderFees && order != OrderFIFO {
		return "", invalid("unknown order %q: use fees or fifo", name)
	}
	return order, nil
}

// Config describes a chain. Its zero value has anvil's defaults, but no dev accounts.
type Config struct {
	Executor *executor.Executor // nil: a plain EVM
	Engine   executor.Engine    // empty: native

	// Fork, unless it is nil, starts the chain from a block of a remote one. The chain id, hardfork, time, gas limit and
	// base fee then follow from that block, where they are not given.
	Fork *Fork

	Predeploy         Predeploy
	Alloc             types.GenesisAlloc // genesis accounts, in place of any that the node would add
	GenesisLogs       []*types.Log       // what building Alloc would have emitted; see Node.GenesisLogs
	Accounts          []wallet.Account   // the accounts that the node funds and signs for
	Balance           *big.Int           // of each of them, in wei; nil: 10,000 ether
	NoCreate2Deployer bool
	ChainID           uint64   // 0: the store's or state file's, or else DefaultChainID
	Hardfork          Hardfork // empty: the store's or state file's, or else Osaka
	Timestamp         *uint64  // of genesis, from which the clock runs on; nil: now
	Number            uint64   // of genesis
	Coinbase          common.Address
	SlotsInEpoch      uint64 // Safe is one epoch behind the head and Finalized two; 0: 32

	GasLimit              uint64 // of a block
	DisableBlockGasLimit  bool
	EnableTxGasLimit      bool     // enforce the cap of EIP-7825
	BaseFee               *big.Int // of the first block; nil: 1 gwei
	GasPrice              *big.Int // the price to suggest, if above the base fee; nil: base fee and tip
	DisableMinPriorityFee bool     // suggest no tip
	DisableFee            bool     // charge nobody for gas

	CodeSizeLimit        uint64 // of a contract, in bytes, and half that of init code; 0: mainnet's 24,576
	DisableCodeSizeLimit bool
	MemoryLimit          uint64 // of an EVM frame and its callers together, in bytes; 0: only gas limits it

	BlockTime       time.Duration // mine at this interval, and not for each transaction
	MixedMining     bool          // with BlockTime: mine for each transaction too
	NoMining        bool          // mine only when asked
	Order           Order         // empty: OrderFees
	MaxTransactions int           // in a block; 0: no limit
	AutoImpersonate bool
	Options         Options // of the Node that New returns; see Node.With

	DisablePoolBalanceChecks bool // admit a transaction whatever its sender's balance

	// OnConsoleLog gets the console.log lines of Call, on the caller's
	// goroutine. Those of a mined transaction are in Tx.Console.
	OnConsoleLog func(line string)
	// TraceCall, if not nil, is asked for a tracer at the start of each Call, with
	// that call's context. It may return nil. The tracer hears of the call's frames
	// and logs, on the caller's goroutine.
	TraceCall func(context.Context) *tracing.Hooks
	// OnError gets the failures of interval mining and of periodic saves, and hears of
	// what a load leaves out and of saved transactions that a start drops.
	OnError func(error)

	Dir                    string        // keep the chain on disk, in Dir/chain; one found there wins over genesis and state files
	LoadState              string        // a state file to start from; a directory means its state.json
	DumpState              string        // a state file for Close to write
	State                  string        // both of those, and it need not exist yet
	StateInterval          time.Duration // also write the state file this often; 0: DefaultStateInterval
	HistoryWindow          uint64        // about how many bytes of the newest blocks and their states stay in memory; older ones go to disk
	PruneHistory           int           // let readers have the state of only this many blocks; 0: of all
	TransactionBlockKeeper int           // find transactions and logs in only this many blocks; 0: in all

	CallGas         uint64        // gas of one call, estimate or simulation
	CallTimeout     time.Duration // time of one call, estimate, simulation or trace
	MaxLogs         int           // logs in one answer
	PoolSize        int           // transactions in the pool
	SubscriberQueue int           // changes that a subscriber may fall behind by

	disk vfs.FS // lets a test give the store a failing disk
}

// Predeploy is contracts that a chain starts with. A fork gets them only if its origin has no code at Address.
type Predeploy struct {
	Address common.Address
	Alloc   types.GenesisAlloc
	Logs    []*types.Log // what deploying them would have emitted; they come before Config.GenesisLogs
}

// complete checks the configuration and fills in its defaults, but for those
// that a store may supply.
func (c *Config) complete() (err error) {
	if c.Executor == nil {
		c.Executor = executor.New(executor.Config{})
	}
	c.Balance = cmp.Or(c.Balance, new(big.Int).Mul(big.NewInt(10_000), big.NewInt(params.Ether)))
	c.BaseFee = cmp.Or(c.BaseFee, big.NewInt(params.GWei))
	c.GasLimit = cmp.Or(c.GasLimit, DefaultGasLimit)
	c.SlotsInEpoch = min(cmp.Or(c.SlotsInEpoch, 32), maxHeight)
	c.HistoryWindow = cmp.Or(c.HistoryWindow, DefaultHistoryWindow)
	c.CallGas = cmp.Or(c.CallGas, DefaultCallGas)
	c.CallTimeout = cmp.Or(c.CallTimeout, DefaultCallTimeout)
	c.MaxLogs = cmp.Or(c.MaxLogs, DefaultMaxLogs)
	c.PoolSize = cmp.Or(c.PoolSize, DefaultPoolSize)
	c.SubscriberQueue = cmp.Or(c.SubscriberQueue, DefaultSubscriberQueue)
	if c.DisableBlockGasLimit {
		c.GasLimit = math.MaxUint64
	}
	if c.DisableFee {
		c.BaseFee = new(big.Int)
	}
	if c.Engine, err = executor.ParseEngine(string(cmp.Or(c.Engine, executor.Native))); err != nil {
		return invalid("%w", err)
	}
	if c.Order, err = ParseOrder(string(cmp.Or(c.Order, OrderFees))); err != nil {
		return err
	}
	if c.Hardfork != "" {
		if c.Hardfork, err = ParseHardfork(string(c.Hardfork)); err != nil {
			return err
		}
	}
	switch {
	case min(c.MaxTransactions, c.PruneHistory, c.MaxLogs, c.PoolSize, c.SubscriberQueue) < 0,
		min(c.BlockTime, c.StateInterval, c.CallTimeout) < 0:
		return invalid("a limit or an interval is negative")
	case c.DisableCodeSizeLimit && c.CodeSizeLimit != 0:
		return invalid("code-size-limit conflicts with disable-code-size-limit")
	case c.NoMining && c.BlockTime > 0:
		return invalid("no-mining conflicts with block-time")
	case c.MixedMining && c.BlockTime == 0:
		return invalid("mixed-mining needs a block-time")
	case c.State != "" && (c.LoadState != "" || c.DumpState != ""):
		return invalid("state conflicts with load-state and dump-state")
	case c.StateInterval > 0 && c.State == "" && c.DumpState == "":
		return invalid("state-interval needs state or dump-state")
	case c.Fork.active() && c.Number != 0:
		return invalid("number conflicts with fork-url: a fork goes on from its pinned block")
	case c.Number > maxHeight:
		return invalid("genesis number %d is above the highest, %d", c.Number, uint64(maxHeight))
	case c.Timestamp != nil && *c.Timestamp > maxTime:
		return errFarFuture
	}
	return cmp.Or(c.Fork.check(), checkAmount("balance", c.Balance, 256), checkAmount("base fee", c.BaseFee, feeBits), checkAmount("gas price", c.GasPrice, feeBits))
}

// checkAmount refuses an amount that is negative or too wide. It lets nil pass.
func checkAmount(name string, amount *big.Int, bits int) error {
	if amount != nil && (amount.Sign() < 0 || amount.BitLen() > bits) {
		return invalid("%s must be between 0 and 2^%d-1", name, bits)
	}
	return nil
}

// ruleChoice returns the rules of new blocks. The chain id and the hardfork may be a store's.
func (c *Config) ruleChoice(chainID uint64, fork Hardfork) ruleChoice {
	choice := ruleChoice{
		ChainID: chainID, Hardfork: fork, Engine: c.Engine, Free: c.DisableFee,
		CodeSizeLimit: c.CodeSizeLimit, MemoryLimit: c.MemoryLimit, Twins: c.Executor.Twins(),
	}
	if c.DisableCodeSizeLimit {
		choice.CodeSizeLimit = math.MaxUint64
	}
	return choice
}
