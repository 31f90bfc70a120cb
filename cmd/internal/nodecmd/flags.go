package nodecmd

import (
	"runtime"
	"slices"

	"github.com/ethereum/go-ethereum/params"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

// Flags are the flags of every command that starts a node. Config and Run read them, and docs/flags.md
// lists them. Only a flag that was given is passed on, so the defaults here are for help alone, except --port's
// and --host's.
func Flags() []cli.Flag {
	limits := rpc.DefaultLimits()
	const server, accounts, chain, mining, fees = "Server", "Accounts", "Chain", "Mining", "Gas and fees"
	const storage, output, limit = "Storage", "Output", "Limits"
	return slices.Concat([]cli.Flag{
		flags.Number(server, "listen on this `PORT`; 0 picks a free one", 8545, "port", "p"),
		&cli.StringSliceFlag{
			Category: server, Name: "host", Value: cli.NewStringSlice("127.0.0.1"), EnvVars: []string{"ANVIL_IP_ADDR"},
			Usage: "listen on this `ADDRESS`, or on several with commas between",
		},
		flags.Text(server, "also listen on a socket at `PATH`; given bare, at "+DefaultIPCPath(), "", "ipc", "ipcpath"),
		&cli.StringSliceFlag{Category: server, Name: "allow-origin", Usage: "let web pages from `ORIGIN` call the node; * for all"},
		&cli.StringSliceFlag{Category: server, Name: "allow-host", Usage: "on loopback, also answer to this host `NAME`; * for all"},
		flags.Switch(server, "send no CORS headers, so that no other site's page can read replies", "no-cors"),
		flags.Text(server, "answer in this `DIALECT`: anvil, hardhat, or auto to go by the client", "auto", "dialect"),
		flags.Number(server, "run on at most `N` threads at once; 0 for one on each core", 0, "threads", "j", "jobs"),
		flags.Switch(server, "serve Prometheus metrics on /metrics", "metrics"),
		flags.Switch(server, "serve no /graphql or /sql", "no-index"),

		flags.Number(accounts, "make `N` dev accounts", tatami.DefaultAccounts, "accounts", "a"),
		flags.Amount(accounts, "give each dev account this many `ETH`", input.Ether, "10000", "balance"),
		flags.Text(accounts, "derive the accounts from this BIP-39 `PHRASE`", "", "mnemonic", "m"),
		flags.Number(accounts, "derive them from a new phrase of this many `WORDS`; given bare, 12", 0, "mnemonic-random"),
		flags.Number(accounts, "derive them from the phrase that anvil makes of this `SEED`", 0, "mnemonic-seed-unsafe"),
		flags.Text(accounts, "derive them below this `PATH`", wallet.DefaultPath, "derivation-path"),
		flags.Switch(accounts, "send transactions from any address, without its key", "auto-impersonate", "auto-unlock"),

		flags.Switch(chain, "deploy the example game", "example"),
		flags.Text(chain, "run the built-in contracts on this `ENGINE`: native (Go) or evm (exact gas)", "native", "engine"),
		flags.Custom(parseChainID, chain, "the chain's `ID`, or a name such as sepolia", node.DefaultChainID, "31337", "chain-id", "chain"),
		flags.Text(chain, "follow the rules of this `FORK`: london, paris, shanghai, cancun, prague, osaka, bpo1 or bpo2", "osaka", "hardfork"),
		flags.Text(chain, "start from the genesis.json at `PATH`", "", "init"),
		flags.Number(chain, "start the clock at these Unix `SECONDS`, instead of now", 0, "timestamp"),
		flags.Number(chain, "start at this block `NUMBER`, instead of 0", 0, "number"),
		flags.Number(chain, "keep the safe block `N` behind the head, and the finalized one twice that", 32, "slots-in-an-epoch"),
		flags.Switch(chain, "leave the CREATE2 deployer out of genesis", "disable-default-create2-deployer", "no-create2"),
		flags.Number(chain, "let a contract's code have this many `BYTES`", params.MaxCodeSize, "code-size-limit"),
		flags.Switch(chain, "let a contract's code have any size", "disable-code-size-limit"),
		flags.Number(chain, "let one execution use this many `BYTES` of EVM memory", 0, "memory-limit"),
		flags.Text(chain, "follow the rules of this `NETWORK`, which can only be ethereum", "ethereum", "network", "n"),
		flags.Switch(chain, "allow opcode traces, which Tatami always does", "steps-tracing", "tracing"),

		flags.Seconds(mining, "mine every so many `SECONDS`, not for each transaction", 0, "block-time", "b", "blockTime"),
		flags.Switch(mining, "with --block-time, also mine for each transaction", "mixed-mining"),
		flags.Switch(mining, "mine only on request", "no-mining", "no-mine"),
		flags.Text(mining, "mine pooled transactions in this `ORDER`: fees or fifo", "fees", "order"),
		flags.Number(mining, "put at most `N` transactions in a block", 0, "max-transactions"),

		flags.Number(fees, "the `GAS` that a block may use", node.DefaultGasLimit, "gas-limit", "block-gas-limit"),
		flags.Switch(fees, "let a block use any amount of gas", "disable-block-gas-limit", "disable-gas-limit"),
		flags.Switch(fees, "cap a transaction's gas as EIP-7825 does", "enable-tx-gas-limit", "tx-gas-limit"),
		flags.Amount(fees, "the gas price, in `WEI` or with a unit", input.Wei, "", "gas-price"),
		flags.Amount(fees, "the first base fee, in `WEI` or with a unit", input.Wei, "1gwei", "block-base-fee-per-gas", "base-fee"),
		flags.Switch(fees, "suggest no minimum tip", "disable-min-priority-fee", "no-priority-fee"),
		flags.Switch(fees, "charge nobody for gas", "disable-fee"),
		flags.Switch(fees, "let a transaction into the pool whatever its sender's balance", "disable-pool-balance-checks"),

		flags.Text(storage, "keep the chain in `DIR`, safe from kill -9", "", "db"),
		flags.Text(storage, "load the state from `PATH` if it exists, and save it there on exit", "", "state"),
		flags.Text(storage, "load the state from `PATH`", "", "load-state"),
		flags.Text(storage, "save the state to `PATH` on exit", "", "dump-state"),
		flags.Seconds(storage, "also save the state every so many `SECONDS`", node.DefaultStateInterval, "state-interval", "s"),
		flags.Switch(storage, "save the states of older blocks too, which Tatami always does", "preserve-historical-states"),
		flags.Number(storage, "keep about this many `BYTES` of the newest blocks in memory, and the others on disk", node.DefaultHistoryWindow, "history-window"),
		flags.Number(storage, "keep the state of only the last `N` blocks; given bare, of the head", 0, "prune-history"),
		flags.Number(storage, "find transactions and logs in only the last `N` blocks", 0, "transaction-block-keeper"),
		flags.Number(storage, "no effect: anvil's cap of `N` on the states in its disk cache, which Tatami does without", 0, "max-persisted-states"),
		flags.Text(storage, "no effect: the `PATH` of that cache", "", "cache-path"),

		flags.Switch(output, "print only warnings and errors", "quiet", "q", "silent"),
		flags.Switch(output, "do not print Solidity's console.log", "disable-console-log", "no-console-log"),
		flags.Switch(output, "print the call trace of each transaction and eth_call", "print-traces", "enable-trace-printing"),
		flags.Switch(output, "-vvv traces transactions that fail, -vvvv all, -vvvvv their storage too", "verbosity", "v"),
		flags.Text(output, "name contracts, errors and lines by the Foundry or Hardhat artifacts in `DIR`", ".", "artifacts"),
		flags.Switch(output, "after the banner, print each event as a line of JSON", "json", "format-json"),
		flags.Switch(output, "no effect on a node, as in anvil", "md", "markdown"),
		flags.Text(output, "`WHEN` to print in colour: auto, always or never", "auto", "color"),
		flags.Text(output, "write the accounts, keys and addresses to `FILE`, as JSON", "", "config-out"),

		flags.Number(limit, "the `BYTES` of one request", uint64(limits.RequestBytes), "max-request-bytes"),
		flags.Switch(limit, "raise --max-request-bytes to 2 GiB", "no-request-size-limit"),
		flags.Number(limit, "the `BYTES` of one result, such as a trace, or of the replies to one batch", uint64(limits.ReplyBytes), "max-reply-bytes"),
		flags.Number(limit, "the `BYTES` of memory within which heavy calls, traces and log searches take turns", uint64(limits.WorkBytes), "max-work-bytes"),
		flags.Number(limit, "the `REQUESTS` in one batch", uint64(limits.Batch), "max-batch"),
		flags.Number(limit, "the `LEVELS` of nesting in a request", uint64(limits.JSONDepth), "max-json-depth"),
		flags.Number(limit, "the `FILTERS` and subscriptions open at once", uint64(limits.Filters), "max-filters"),
		flags.Number(limit, "the `GAS` of one call, estimate or simulation", node.DefaultCallGas, "max-call-gas"),
		flags.Duration(limit, "the `TIME` of one call, estimate or trace", node.DefaultCallTimeout, "max-call-time"),
		flags.Number(limit, "the `LOGS` in one reply", node.DefaultMaxLogs, "max-logs"),
		flags.Number(limit, "the `TRANSACTIONS` in the pool", node.DefaultPoolSize, "max-pool"),
		flags.Number(limit, "the `EVENTS` waiting for one subscriber", node.DefaultSubscriberQueue, "max-subscriber-queue"),
	}, IndexLimitFlags(), forkFlags())
}

// DefaultIPCPath is anvil's, which is where clients such as viem look.
func DefaultIPCPath() string {
	if runtime.GOOS == "windows" {
		return `\\.\pipe\anvil.ipc`
	}
	return "/tmp/anvil.ipc"
}
