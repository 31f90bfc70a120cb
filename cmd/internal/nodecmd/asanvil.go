package nodecmd

import (
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ethereum/go-ethereum/params"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/display"
)

// Many tools start a program named anvil and read what it prints. Run through a link of that name, the binary
// prints its version and its banner in anvil's form. Nothing else differs.
const (
	AnvilName    = "anvil"
	anvilVersion = "1.7.1" // whose flags and methods Tatami follows
)

func IsNamedAnvil(program string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") == AnvilName
}

// VersionText answers --version and -V, which are two texts in anvil.
func VersionText(c *cli.Context) string {
	own := fmt.Sprintf("tatami %s (%s, %s/%s)", tatami.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	switch {
	case c.App.Name != AnvilName:
		return own
	case c.Bool("V"):
		return fmt.Sprintf("anvil %s (tatami %s)", anvilVersion, tatami.Version())
	}
	return fmt.Sprintf("anvil Version: %s\nServed by: %s", anvilVersion, own)
}

// writeAnvilSections writes the banner's accounts and chain line for line as anvil does, since scripts find a value
// by its distance from a heading.
func writeAnvilSections(out io.Writer, n *Node, balances []*big.Int) {
	const rule = "=================="
	heading := func(title string) { fmt.Fprintf(out, "\n%s\n%s\n\n", title, rule) }
	section := func(title string, value any) {
		heading(title)
		fmt.Fprintln(out, value)
	}
	heading("Available Accounts")
	for i, account := range n.DevAccounts() {
		fmt.Fprintf(out, "(%d) %s (%s ETH)\n", i, account.Address, new(big.Rat).SetFrac(balances[i], big.NewInt(params.Ether)).FloatString(18))
	}
	heading("Private Keys")
	writeKeys(out, n.DevAccounts())
	mnemonic, path := walletOf(n.config)
	fmt.Fprintf(out, "\nWallet\n%s\nMnemonic:          %s\nDerivation path:   %s\n\n", rule, display.Printable(mnemonic), display.Printable(path))

	info := n.Info()
	if fork := info.Fork; fork != nil {
		fmt.Fprintf(out, "\nFork\n%s\nEndpoint:       %s\nBlock number:   %d\nBlock hash:     %s\nChain ID:       %d\n",
			rule, forkEndpoint(fork), fork.Number, fork.Hash, info.ChainID)
	} else {
		section("Chain ID", info.ChainID)
	}
	section("Base Fee", info.BaseFee)
	if n.config.Chain.DisableBlockGasLimit {
		section("Gas Limit", "Disabled")
	} else {
		section("Gas Limit", info.GasLimit)
	}
	section("Genesis Timestamp", info.Genesis.Header.Time)
	section("Genesis Number", info.Genesis.Number())
	fmt.Fprintln(out)
}
