package nodecmd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/internal/world/example"
	"github.com/tatami/tatami/internal/world/genesis"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
)

// banner describes a node that has just started. Scripts scrape anvil's "(0) 0x…" lines and wait for its
// "Listening on" line, so those keep anvil's form, and the latter comes last.
func banner(ctx context.Context, n *Node) (string, error) {
	var out strings.Builder
	row := func(label string, value any) { fmt.Fprintf(&out, "%-17s%v\n", label+":", value) }

	var balances []*big.Int
	for _, account := range n.DevAccounts() {
		balance, err := n.Balance(ctx, account.Address, node.Latest)
		if err != nil {
			return "", err
		}
		balances = append(balances, balance)
	}
	info := n.Info()
	fmt.Fprintf(&out, "Tatami %s\n", tatami.Version())
	if n.asAnvil {
		writeAnvilSections(&out, n, balances)
	} else {
		accounts, more := n.DevAccounts(), ""
		if n.brief && len(accounts) > 1 {
			accounts, more = accounts[:1], fmt.Sprintf(" (-v lists all %d)", len(accounts))
		}
		fmt.Fprintf(&out, "\nAvailable Accounts%s\n", more)
		for i, account := range accounts {
			fmt.Fprintf(&out, "(%d) %s (%s ETH)\n", i, account.Address, formatEther(balances[i]))
		}
		out.WriteString("\nPrivate Keys\n")
		writeKeys(&out, accounts)
		out.WriteString("\n")
		mnemonic, path := walletOf(n.config)
		row("Mnemonic", display.Printable(mnemonic))
		row("Derivation path", display.Printable(path))
		out.WriteString("\n")
		row("Chain ID", info.ChainID)
	}
	row("Hardfork", info.Hardfork)
	row("Block", info.Head.Number())
	if fork := info.Fork; fork != nil && !n.asAnvil {
		row("Fork", fmt.Sprintf("block %d of chain %d, from %s", fork.Number, fork.ChainID, forkEndpoint(fork)))
		row("Fork block hash", fork.Hash)
	}
	if info.Resumed {
		row("Resumed from", display.Printable(n.config.Chain.Dir)+" (genesis flags and state files apply only to a new chain)")
	}
	row("Mining", miningMode(info))
	row("Engine", info.Engine)
	if n.config.Dialect != "" {
		row("Dialect", n.config.Dialect)
	}
	if n.threadsSet {
		row("Threads", runtime.GOMAXPROCS(0))
	}

	if !n.dev { // whose migration names the world that matters
		out.WriteString("\n")
		genesisRows(ctx, n, row)
	}

	out.WriteString("\n")
	row("JSON-RPC", n.URL()+" and ws://"+n.addresses[0])
	row("Explorer", n.URL())
	if !n.config.NoIndex && !info.Hardfork.Before(node.Shanghai) {
		row("GraphQL", n.URL()+"/graphql, with a console at /graphql/ui")
	}
	if n.ipc != "" {
		row("IPC path", display.Printable(n.ipc))
	}
	fmt.Fprintf(&out, "\nListening on %s\n", strings.Join(n.addresses, ", "))
	return out.String(), nil
}

// forkEndpoint is all that is shown of a fork's URL.
func forkEndpoint(fork *node.ForkInfo) string {
	return display.Printable(cmp.Or(fork.Host, "the cache alone"))
}

func writeKeys(out io.Writer, accounts []wallet.Account) {
	for i, account := range accounts {
		fmt.Fprintf(out, "(%d) %#x\n", i, crypto.FromECDSA(account.Key))
	}
}

func genesisRows(ctx context.Context, n *Node, row func(label string, value any)) {
	if err := n.CheckWorld(); err != nil {
		row("World", "none: "+err.Error())
		return
	}
	row("World", genesis.World)
	row("Executor", genesis.Executor)
	row("Base", genesis.Base)
	row("Rooms", genesis.Rooms)
	if actions, err := n.World().System(ctx, example.System().Name); err == nil {
		row("System actions", actions.Address)
		if code, _ := n.Code(ctx, actions.Class, node.Latest); bytes.Equal(code, example.Actions.Code()) {
			row("Example game", "tatami execute actions spawn")
		}
	}
}

func miningMode(info node.Info) string {
	switch {
	case info.Automine && info.Interval > 0:
		return fmt.Sprint("a block for each transaction, and every ", info.Interval)
	case info.Automine:
		return "a block for each transaction"
	case info.Interval > 0:
		return fmt.Sprint("a block every ", info.Interval)
	}
	return "on request"
}

func walletOf(cfg tatami.Config) (mnemonic, path string) {
	path = strings.TrimSuffix(cmp.Or(input.Trim(cfg.DerivationPath), wallet.DefaultPath), "/") + "/"
	return cmp.Or(input.Trim(cfg.Mnemonic), wallet.DefaultMnemonic), path
}

// writeConfigOut writes anvil's --config-out file, with the URL and the world's addresses added.
func writeConfigOut(file string, n *Node) error {
	addresses, keys := []common.Address{}, []hexutil.Bytes{}
	for _, account := range n.DevAccounts() {
		addresses = append(addresses, account.Address)
		keys = append(keys, crypto.FromECDSA(account.Key))
	}
	mnemonic, path := walletOf(n.config)
	info := n.Info()
	config := display.Object{
		"available_accounts": addresses,
		"private_keys":       keys,
		"wallet":             map[string]string{"mnemonic": mnemonic, "derivation_path": path},
		"base_fee":           info.BaseFee.String(),
		"gas_price":          info.GasPrice.String(),
		"gas_limit":          strconv.FormatUint(info.GasLimit, 10),
		"genesis_timestamp":  strconv.FormatUint(info.Genesis.Header.Time, 10),
		"url":                n.URL(),
		"world":              genesis.World,
		"rooms":              genesis.Rooms,
	}
	if fork := info.Fork; fork != nil {
		config["endpoint"], config["block_number"], config["block_hash"], config["chain_id"] = fork.Host, fork.Number, fork.Hash, fork.ChainID
	}
	if err := n.CheckWorld(); err != nil {
		config["world"], config["rooms"], config["no_world"] = nil, nil, err.Error()
	}
	data, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(data, '\n'), 0o600)
}
