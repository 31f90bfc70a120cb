package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// unsupportedFlags are the anvil flags that Tatami lacks, with every spelling of each.
var unsupportedFlags = []struct {
	names  []string
	reason string
}{
	{[]string{
		"fork-url", "f", "fork-block-number", "fork-chain-id", "fork-header", "fork-retry-backoff",
		"fork-transaction-hash", "compute-units-per-second", "no-rate-limit", "no-rpc-rate-limit",
		"no-storage-caching", "retries", "timeout",
	}, "Tatami does not fork remote chains"},
	{[]string{"rpc-url"}, "Tatami does not fork remote chains; for a client command, put it after the command's name"},
	{[]string{"code-size-limit", "disable-code-size-limit", "memory-limit"}, "the EVM has mainnet's limits"},
	{[]string{"max-persisted-states", "cache-path", "transaction-block-keeper"}, "use --db or --prune-history"},
	{[]string{"print-traces", "enable-trace-printing"}, "use debug_traceTransaction or cast run"},
	{[]string{"disable-pool-balance-checks"}, "use --disable-fee or anvil_setBalance"},
	{[]string{"mnemonic-seed-unsafe"}, "use --mnemonic"},
	{[]string{"no-cors"}, "foreign web origins are refused unless --allow-origin names them"},
	{[]string{"threads", "jobs", "j"}, "set GOMAXPROCS"},
	{[]string{"color", "json", "md", "verbosity", "v"}, "the node's output has one plain format"},
	{[]string{"network", "n", "celo", "optimism", "tempo"}, "Tatami has Ethereum's rules only"},
}

// bareValues are the flags whose value may be left out, and what they then mean.
var bareValues = map[string]func() string{
	"ipc":             defaultIPCPath,
	"prune-history":   func() string { return "1" },
	"mnemonic-random": func() string { return "12" },
}

// leadingZeros would make Go's flag syntax read a number as octal.
var leadingZeros = regexp.MustCompile(`=0+(\d)`)

// rewriteArgs makes a command line that starts the node read as it does in anvil. Go's flag syntax has no
// optional values (--ipc) and no attached ones (-p8546), so those become --flag=value; and a flag of anvil's
// that Tatami lacks gets a better error than "not defined".
func rewriteArgs(app *cli.App, args []string) ([]string, error) {
	flags, start := app.Flags, 1
	if len(args) > 1 {
		if command := app.Command(args[1]); command != nil && findFlag(command.Flags, "block-time") != nil {
			flags, start = command.Flags, 2
		}
	}
	out, rest := slices.Clone(args[:start]), args[start:]
	for len(rest) > 0 && isFlag(rest[0]) {
		arg := rest[0]
		rest = rest[1:]
		name, _, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		flag := findFlag(flags, name)
		if flag == nil && arg[1] != '-' && len(name) > 1 && refusal(name) == nil {
			name, hasValue = arg[1:2], true
			// Only digits count as an attached value, so that a mistyped -prot is not read as -p rot.
			if flag = findFlag(flags, name); flag != nil && '0' <= arg[2] && arg[2] <= '9' {
				arg = arg[:2] + "=" + arg[2:]
			}
		}
		if flag == nil {
			if err := refusal(name); err != nil {
				return nil, err
			}
			return slices.Concat(out, []string{arg}, rest), nil
		}
		if valued, ok := flag.(cli.DocGenerationFlag); ok && valued.TakesValue() && !hasValue {
			if bare := bareValues[flag.Names()[0]]; bare != nil && (len(rest) == 0 || isFlag(rest[0])) {
				arg += "=" + bare()
			} else if len(rest) > 0 {
				arg, rest = arg+"="+rest[0], rest[1:]
			}
		}
		if _, ok := flag.(*cli.Uint64Flag); ok {
			arg = leadingZeros.ReplaceAllString(arg, "=$1")
		}
		out = append(out, arg)
	}
	return append(out, rest...), nil
}

func isFlag(arg string) bool {
	return strings.HasPrefix(arg, "-") && arg != "-" && arg != "--"
}

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

// refusal returns an error if name is one of the unsupportedFlags.
func refusal(name string) error {
	for _, group := range unsupportedFlags {
		if slices.Contains(group.names, name) {
			return fmt.Errorf("anvil's %s is not supported: %s", dashed(name), group.reason)
		}
	}
	return nil
}

func dashed(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}
