package nodecmd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/ethereum/go-ethereum/common"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/cmd/internal/project"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/internal/remote"
	"github.com/tatami/tatami/node"
)

// computeUnitsPerCall is about what providers charge for one read of state.
const computeUnitsPerCall = 20

func forkFlags() []cli.Flag {
	const fork = "Forking"
	return []cli.Flag{
		flags.List(fork, "fork the chain at this `URL`, or URL@BLOCK, or a name in foundry.toml; repeat it for more providers", "fork-url", "f", "rpc-url"),
		flags.Custom(parseForkBlock, fork, "fork at this `BLOCK`; if negative, so many before the latest", nil, "latest", "fork-block-number"),
		flags.Text(fork, "fork just after the transaction with this `HASH`", "", "fork-transaction-hash"),
		flags.Custom(parseChainID, fork, "take the remote chain to have this `ID`, without asking", 0, "", "fork-chain-id"),
		flags.List(fork, "send the provider this `HEADER`, such as \"X-Key: 123\"", "fork-header"),
		flags.Number(fork, "wait this many `MILLISECONDS` for the provider's reply", uint64(remote.DefaultTimeout.Milliseconds()), "timeout"),
		flags.Number(fork, "try a request that fails `N` more times", remote.DefaultRetries, "retries"),
		flags.Number(fork, "wait this many `MILLISECONDS` before the first retry", uint64(remote.DefaultBackoff.Milliseconds()), "fork-retry-backoff"),
		flags.Number(fork, "spend at most so many `UNITS` a second at the provider, counting 20 a call", 0, "compute-units-per-second", "cups"),
		flags.Switch(fork, "ask as fast as the provider allows, which is the default", "no-rate-limit", "no-rpc-rate-limit"),
		flags.Text(fork, "keep what the provider answers in `DIR`, not in the user's cache folder", "", "fork-cache"),
		flags.Number(fork, "keep at most about this many `BYTES` there", node.DefaultForkCacheBytes, "fork-cache-size"),
		flags.Switch(fork, "keep none of it on disk", "no-storage-caching"),
		flags.List(fork, "have the index follow the remote world at this `ADDRESS`", "fork-world"),
	}
}

func parseForkBlock(text string) (*int64, error) {
	text = input.Trim(text)
	if strings.EqualFold(text, "latest") {
		return nil, nil
	}
	digits, back := strings.CutPrefix(text, "-")
	number, err := input.Uint64(digits)
	switch {
	case err != nil || number > math.MaxInt64:
		return nil, fmt.Errorf("invalid value %.100q: give a block's number, or a negative number to count back from the latest", text)
	case back && number == 0:
		return nil, nil
	case back:
		return new(-int64(number)), nil
	}
	return new(int64(number)), nil
}

// forkConfig reads the flags for forking. Without a URL or a block they are the settings for a later anvil_reset.
func forkConfig(f *flags.Reader) *node.Fork {
	milliseconds := func(name string) time.Duration {
		return time.Duration(f.Number(name, 1, math.MaxInt32)) * time.Millisecond
	}
	fork := &node.Fork{
		Block:       flags.Given[*int64](f, "fork-block-number"),
		Transaction: flags.Parsed(f, "fork-transaction-hash", parseHash),
		ChainID:     f.Number("fork-chain-id", 1, math.MaxUint64),
		Timeout:     milliseconds("timeout"),
		CacheDir:    f.Text("fork-cache"),
		CacheBytes:  int64(f.Number("fork-cache-size", 1<<20, math.MaxInt64)),
		NoCache:     f.On("no-storage-caching"),
	}
	if f.IsSet("retries") {
		fork.Retries = cmp.Or(int(f.Number("retries", 0, math.MaxInt32)), -1)
	}
	if f.IsSet("fork-retry-backoff") { // zero would mean the default
		fork.Backoff = max(time.Duration(f.Number("fork-retry-backoff", 0, math.MaxInt32))*time.Millisecond, time.Microsecond)
	}
	if units := f.Number("compute-units-per-second", 1, math.MaxUint64); !f.On("no-rate-limit") {
		fork.CallsPerSecond = float64(min(units, math.MaxInt32)) / computeUnitsPerCall
	}
	var err error
	fork.Headers, err = parseHeaders(flags.Given[[]string](f, "fork-header"))
	f.Fail("fork-header", err)
	f.Fail("fork-url", readForkURLs(fork, flags.Given[[]string](f, "fork-url")))

	pinned := fork.Transaction != common.Hash{} || fork.Block != nil && *fork.Block >= 0
	switch {
	case fork.URL != "":
	case f.IsSet("fork-url") && !pinned:
		f.Fail("fork-url", errors.New("the value is empty, and only a fork with --fork-block-number can start from its cache alone"))
	case f.IsSet("fork-url") || pinned && fork.CacheDir != "":
	default:
		for _, name := range []string{"fork-block-number", "fork-transaction-hash", "fork-chain-id", "fork-header"} {
			if f.IsSet(name) {
				f.Fail(name, errors.New("needs --fork-url, or --fork-cache and a pinned block"))
			}
		}
	}
	return fork
}

func parseHash(text string) (hash common.Hash, err error) {
	if hash.UnmarshalText([]byte("0x"+strings.TrimPrefix(text, "0x"))) != nil || hash == (common.Hash{}) {
		err = fmt.Errorf("invalid value %.100q: a transaction's hash has 64 hex digits", text)
	}
	return hash, err
}

// parseHeaders quotes none of its input in errors, as a header may hold a key.
func parseHeaders(lines []string) (headers http.Header, _ error) {
	for _, line := range lines {
		name, value, found := strings.Cut(line, ":")
		name, value = input.Trim(name), input.Trim(value)
		if !found || !regexp.MustCompile(`^[\w.-]+$`).MatchString(name) || strings.ContainsFunc(value, unicode.IsControl) {
			return nil, errors.New(`write it as "Name: value", on one line`)
		}
		if headers == nil {
			headers = http.Header{}
		}
		headers.Add(name, value)
	}
	return headers, nil
}

// readForkURLs gives the fork its providers, and the block after the first one's @ unless a flag names another.
func readForkURLs(fork *node.Fork, values []string) error {
	var urls []string
	for i, value := range values {
		value = input.Trim(value)
		if match := regexp.MustCompile(`^(.*)@(\d+|latest)$`).FindStringSubmatch(value); match != nil {
			block, err := parseForkBlock(match[2])
			if err != nil {
				return err
			} else if i > 0 && block != nil {
				return errors.New("only the first URL may name a block")
			}
			if value = match[1]; i == 0 && fork.Transaction == (common.Hash{}) {
				fork.Block = cmp.Or(fork.Block, block)
			}
		}
		if value == "" { // a key that CI does not have
			continue
		}
		named, err := foundryEndpoints(value)
		if err != nil {
			return err
		}
		urls = append(urls, named...)
	}
	for _, url := range urls {
		if _, err := input.ParseEndpoint(url); err != nil {
			return err
		}
	}
	if len(urls) > 0 {
		fork.URL, fork.MoreURLs = urls[0], urls[1:]
	}
	return nil
}

// forkWorlds returns the remote worlds for the index: those of --fork-world, and those of the project that the node
// is started in. The index passes over any that the remote chain lacks.
func forkWorlds(f *flags.Reader, fork *node.Fork) (worlds []common.Address) {
	for _, text := range flags.Given[[]string](f, "fork-world") {
		if text = input.Trim(text); !common.IsHexAddress(text) {
			f.Fail("fork-world", fmt.Errorf("invalid value %.100q: an address has 40 hex digits", text))
		}
		worlds = append(worlds, common.HexToAddress(text))
	}
	if fork.URL == "" && fork.Block == nil {
		return worlds
	}
	if dir, err := project.Find("."); err == nil {
		deployments, _ := project.Deployments(dir) // the commands that need the file report what is wrong with it
		for _, deployment := range deployments {
			worlds = append(worlds, deployment.Address)
		}
	}
	return worlds
}
