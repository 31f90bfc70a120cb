package command

import (
	"runtime"

	"github.com/ethereum/go-ethereum/params"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc"
)

// nodeFlags are the flags of every command that starts a node. nodeConfig and runNode read them, and docs/flags.md
// lists them. Only a flag that was given is passed on, so the defaults here are for help alone, except --port's
// and --host's.
func nodeFlags() []cli.Flag {
	limits := rpc.DefaultLimits()
	const server, accounts, chain, mining, fees = "Server", "Accounts", "Chain", "Mining", "Gas and fees"
	const storage, output, limit = "Storage", "Output", "Limits"
	return append([]cli.Flag{
		numberFlag(server, "listen on this `PORT`; 0 picks a free one", 8545, "port", "p"),
		&cli.StringSliceFlag{
			Category: server, Name: "host", Value: cli.NewStringSlice("127.0.0.1"), EnvVars: []string{"ANVIL_IP_ADDR"},
			Usage: "listen on this `ADDRESS`, or on several with commas between",
		},
		textFlag(server, "also listen on a socket at `PATH`; given bare, at "+defaultIPCPath(), "", "ipc", "ipcpath"),
		&cli.StringSliceFlag{Category: server, Name: "allow-origin", Usage: "let web pages from `ORIGIN` call the node; * for all"},
		&cli.StringSliceFlag{Category: server, Name: "allow-host", Usage: "on loopback, also answer to this host `NAME`; * for all"},
		switchFlag(server, "send no CORS headers, so that no other site's page can read replies", "no-cors"),
		textFlag(server, "answer in this `DIALECT`: anvil, hardhat, or auto to go by the client", "auto", "dialect"),
		numberFlag(server, "run on at most `N` threads at once; 0 for one on each core", 0, "threads", "j", "jobs"),
		switchFlag(server, "serve Prometheus metrics on /metrics", "metrics"),
		switchFlag(server, "serve no /graphql or /sql", "no-index"),

		numberFlag(accounts, "make `N` dev accounts", tatami.DefaultAccounts, "accounts", "a"),
		amountFlag(accounts, "give each dev account this many `ETH`", input.Ether, "10000", "balance"),
		textFlag(accounts, "derive the accounts from this BIP-39 `PHRASE`", "", "mnemonic", "m"),
		numberFlag(accounts, "derive them from a new phrase of this many `WORDS`; given bare, 12", 0, "mnemonic-random"),
		numberFlag(accounts, "derive them from the phrase that anvil makes of this `SEED`", 0, "mnemonic-seed-unsafe"),
		textFlag(accounts, "derive them below this `PATH`", wallet.DefaultPath, "derivation-path"),
		switchFlag(accounts, "send transactions from any address, without its key", "auto-impersonate", "auto-unlock"),

		switchFlag(chain, "deploy the example game", "example"),
		textFlag(chain, "run the built-in contracts on this `ENGINE`: native (Go) or evm (exact gas)", "native", "engine"),
		parsedFlag(parseChainID, chain, "the chain's `ID`, or a name such as sepolia", node.DefaultChainID, "31337", "chain-id", "chain"),
		textFlag(chain, "follow the rules of this `FORK`: london, paris, shanghai, cancun, prague, osaka, bpo1 or bpo2", "osaka", "hardfork"),
		textFlag(chain, "start from the genesis.json at `PATH`", "", "init"),
		numberFlag(chain, "start the clock at these Unix `SECONDS`, instead of now", 0, "timestamp"),
		numberFlag(chain, "start at this block `NUMBER`, instead of 0", 0, "number"),
		numberFlag(chain, "keep the safe block `N` behind the head, and the finalized one twice that", 32, "slots-in-an-epoch"),
		switchFlag(chain, "leave the CREATE2 deployer out of genesis", "disable-default-create2-deployer", "no-create2"),
		numberFlag(chain, "let a contract's code have this many `BYTES`", params.MaxCodeSize, "code-size-limit"),
		switchFlag(chain, "let a contract's code have any size", "disable-code-size-limit"),
		numberFlag(chain, "let one execution use this many `BYTES` of EVM memory", 0, "memory-limit"),
		textFlag(chain, "follow the rules of this `NETWORK`, which can only be ethereum", "ethereum", "network", "n"),
		switchFlag(chain, "allow opcode traces, which Tatami always does", "steps-tracing", "tracing"),

		secondsFlag(mining, "mine every so many `SECONDS`, not for each transaction", 0, "block-time", "b", "blockTime"),
		switchFlag(mining, "with --block-time, also mine for each transaction", "mixed-mining"),
		switchFlag(mining, "mine only on request", "no-mining", "no-mine"),
		textFlag(mining, "mine pooled transactions in this `ORDER`: fees or fifo", "fees", "order"),
		numberFlag(mining, "put at most `N` transactions in a block", 0, "max-transactions"),

		numberFlag(fees, "the `GAS` that a block may use", node.DefaultGasLimit, "gas-limit", "block-gas-limit"),
		switchFlag(fees, "let a block use any amount of gas", "disable-block-gas-limit", "disable-gas-limit"),
		switchFlag(fees, "cap a transaction's gas as EIP-7825 does", "enable-tx-gas-limit", "tx-gas-limit"),
		amountFlag(fees, "the gas price, in `WEI` or with a unit", input.Wei, "", "gas-price"),
		amountFlag(fees, "the first base fee, in `WEI` or with a unit", input.Wei, "1gwei", "block-base-fee-per-gas", "base-fee"),
		switchFlag(fees, "suggest no minimum tip", "disable-min-priority-fee", "no-priority-fee"),
		switchFlag(fees, "charge nobody for gas", "disable-fee"),
		switchFlag(fees, "let a transaction into the pool whatever its sender's balance", "disable-pool-balance-checks"),

		textFlag(storage, "keep the chain in `DIR`, safe from kill -9", "", "db"),
		textFlag(storage, "load the state from `PATH` if it exists, and save it there on exit", "", "state"),
		textFlag(storage, "load the state from `PATH`", "", "load-state"),
		textFlag(storage, "save the state to `PATH` on exit", "", "dump-state"),
		secondsFlag(storage, "also save the state every so many `SECONDS`", node.DefaultStateInterval, "state-interval", "s"),
		switchFlag(storage, "save the states of older blocks too, which Tatami always does", "preserve-historical-states"),
		numberFlag(storage, "keep about this many `BYTES` of the newest blocks in memory, and the others on disk", node.DefaultHistoryWindow, "history-window"),
		numberFlag(storage, "keep the state of only the last `N` blocks; given bare, of the head", 0, "prune-history"),
		numberFlag(storage, "find transactions and logs in only the last `N` blocks", 0, "transaction-block-keeper"),
		numberFlag(storage, "no effect: anvil's cap of `N` on the states in its disk cache, which Tatami does without", 0, "max-persisted-states"),
		textFlag(storage, "no effect: the `PATH` of that cache", "", "cache-path"),
		switchFlag(storage, "keep no cache of a remote chain, which Tatami never does", "no-storage-caching"),

		switchFlag(output, "print only warnings and errors", "quiet", "q", "silent"),
		switchFlag(output, "do not print Solidity's console.log", "disable-console-log", "no-console-log"),
		switchFlag(output, "print the call trace of each transaction and eth_call", "print-traces", "enable-trace-printing"),
		switchFlag(output, "-vvv traces transactions that fail, -vvvv all, -vvvvv their storage too", "verbosity", "v"),
		switchFlag(output, "after the banner, print each event as a line of JSON", "json", "format-json"),
		switchFlag(output, "no effect on a node, as in anvil", "md", "markdown"),
		textFlag(output, "`WHEN` to print in colour: auto, always or never", "auto", "color"),
		textFlag(output, "write the accounts, keys and addresses to `FILE`, as JSON", "", "config-out"),

		numberFlag(limit, "the `BYTES` of one request", uint64(limits.RequestBytes), "max-request-bytes"),
		switchFlag(limit, "raise --max-request-bytes to 2 GiB", "no-request-size-limit"),
		numberFlag(limit, "the `BYTES` of one trace, or of the replies to one batch", uint64(limits.ReplyBytes), "max-reply-bytes"),
		numberFlag(limit, "the `REQUESTS` in one batch", uint64(limits.Batch), "max-batch"),
		numberFlag(limit, "the `LEVELS` of nesting in a request", uint64(limits.JSONDepth), "max-json-depth"),
		numberFlag(limit, "the `FILTERS` and subscriptions open at once", uint64(limits.Filters), "max-filters"),
		numberFlag(limit, "the `GAS` of one call, estimate or simulation", node.DefaultCallGas, "max-call-gas"),
		durationFlag(limit, "the `TIME` of one call, estimate or trace", node.DefaultCallTimeout, "max-call-time"),
		numberFlag(limit, "the `LOGS` in one reply", node.DefaultMaxLogs, "max-logs"),
		numberFlag(limit, "the `TRANSACTIONS` in the pool", node.DefaultPoolSize, "max-pool"),
		numberFlag(limit, "the `EVENTS` waiting for one subscriber", node.DefaultSubscriberQueue, "max-subscriber-queue"),
	}, indexLimitFlags()...)
}

// defaultIPCPath is anvil's, which is where clients such as viem look.
func defaultIPCPath() string {
	if runtime.GOOS == "windows" {
		return `\\.\pipe\anvil.ipc`
	}
	return "/tmp/anvil.ipc"
}
