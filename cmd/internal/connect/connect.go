// Package connect finds a command's chain, account and world, from its flags, the environment and the project.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/internal/remote"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

const (
	localURL = "http://127.0.0.1:8545"
	// connectTimeout bounds the first request, which shows whether a node is there at all.
	connectTimeout = 30 * time.Second
)

// ChainFlags are the flags of every command that talks to a chain. [connect] reads them.
func ChainFlags() []cli.Flag {
	const category = "Connection"
	return []cli.Flag{
		flags.Text(category, "the node's `URL` (else $TATAMI_RPC_URL, $ETH_RPC_URL, the project's, or "+localURL+")", "", "rpc-url", "r"),
		flags.Text(category, "use the node, account and fees of this `NAME` under [networks] in tatami.toml (else $TATAMI_NETWORK)", "", "network"),
		flags.Duration(category, "give up after this `TIME`, such as 30s", 0, "timeout"),
		flags.Switch("", "print JSON", "json"),
	}
}

// WorldFlags are the ChainFlags, and the flag that [Conn.WorldAddress] reads.
func WorldFlags() []cli.Flag {
	return append(ChainFlags(), flags.Text("Connection",
		"the `WORLD`: an address, or the name of one that the project or the account deployed (else $TATAMI_WORLD, the project's, or the node's)", "", "world"))
}

// Conn is a client command's way to its chain, account and world. It finds the latter two on first use.
type Conn struct {
	CLI *cli.Context
	// Eth tries again where a provider limits or fails.
	Eth      *ethclient.Client
	provider *provider
	chainID  *big.Int
	// Endpoint prints as its host alone.
	Endpoint input.Endpoint
	// block is where reads go; nil for the latest.
	block   *big.Int
	project projectDefaults
	signer  *bind.TransactOpts
	// impersonation is set with signer, under --impersonate.
	impersonation *impersonation
}

// Action makes a command's action of run: it connects, applies --timeout, and with --json also prints an
// error as JSON.
func Action(run func(context.Context, *Conn) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		ctx := c.Context
		if timeout := flags.Value[time.Duration](c, "timeout"); timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("--timeout of %s passed", timeout))
			defer cancel()
		}
		conn, err := connect(ctx, c)
		if err == nil {
			defer conn.Eth.Close()
			if err = conn.readBlockFlag(ctx); err == nil {
				err = run(ctx, conn)
			}
		}
		if err == nil {
			conn.provider.awaitLatest(ctx)
			return nil
		}
		err = remote.Explain(err)
		message := err.Error()
		if conn != nil {
			err = conn.decodeRevert(err)
			message = conn.impersonation.reword(conn.Endpoint.Redact(err))
		}
		var printErr error
		if c.Bool("json") {
			printErr = display.PrintJSON(c.App.Writer, errorJSON(message, err))
		}
		if revert, ok := errors.AsType[*client.RevertError](err); ok { // a contract's text must not begin a line
			reason := conn.Endpoint.Redact(revert)
			message = strings.Replace(message, reason, display.Printable(reason), 1) + advice(revert)
		}
		return errors.Join(errors.New(message+feeAdvice(err)), printErr)
	}
}

// advice adds the likely cause to a revert that does not give it.
func advice(revert *client.RevertError) string {
	switch {
	case len(revert.Data) == 0:
		return "\nA call gives none when it runs out of gas, or reaches a contract that lacks the function."
	case revert.Custom.Name == "Unauthorized" && len(revert.Custom.Values) == 3 && revert.Custom.Values[1] == "writer":
		return "\nA system needs the model among its writes in tatami.toml; \"auth grant writer\" gives the right by hand."
	}
	return ""
}

// Setting returns a flag, or else the first of some environment variables that is set, and where it came from.
func Setting(c *cli.Context, flag string, variables ...string) (value, source string, err error) {
	if c.IsSet(flag) {
		if value = input.Trim(c.String(flag)); value == "" { // such as a shell variable that was never set
			err = fmt.Errorf("--%s: %w", flag, flags.ErrEmpty)
		}
		return value, "--" + flag, err
	}
	for _, variable := range variables {
		if value := input.Trim(os.Getenv(variable)); value != "" {
			return value, "$" + variable, nil
		}
	}
	return "", "", nil
}

// connect reaches the chain that the ChainFlags name. The caller closes Eth.
func connect(ctx context.Context, c *cli.Context) (conn *Conn, err error) {
	conn = &Conn{CLI: c}
	if conn.project, err = findProjectDefaults(c); err != nil {
		return nil, err
	}
	text, source, err := conn.project.nodeURL(c)
	if err != nil {
		return nil, err
	}
	if conn.Endpoint, err = input.ParseEndpoint(text); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	switch err := conn.dial(ctx); {
	case err != nil && source != "":
		return nil, fmt.Errorf("no node answers at %s (from %s): %w", conn.Endpoint, source, err)
	case err != nil:
		return nil, fmt.Errorf("no node answers at %s: %w; start one with %q, or give --rpc-url", conn.Endpoint, err, c.App.Name)
	}
	if network := conn.project.network; network.ChainID != 0 && network.ChainID != conn.chainID.Uint64() {
		conn.Eth.Close()
		return nil, fmt.Errorf("network %s is chain %d, and the node at %s has chain %d", network.Name, network.ChainID, conn.Endpoint, conn.chainID)
	}
	return conn, nil
}

func (conn *Conn) dial(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	retries := new(atomic.Int64)
	transport, err := remote.Dial(ctx, conn.Endpoint, remote.Options{OnRetry: func(cause error, wait time.Duration) {
		if retries.Add(1); wait >= pendingNotice {
			fmt.Fprintf(conn.CLI.App.ErrWriter, "%s; asking again in %s\n", display.Printable(cause.Error()), wait.Round(time.Second))
		}
	}})
	if err != nil {
		return err
	}
	conn.Eth = ethclient.NewClient(transport)
	conn.provider = &provider{Client: conn.Eth, retries: retries}
	if conn.chainID, err = conn.Eth.ChainID(ctx); err == nil {
		return nil
	}
	conn.Eth.Close()
	if failure, ok := errors.AsType[*remote.Error](err); ok {
		err = failure.Cause
	}
	return errors.New(conn.Endpoint.Redact(remote.Explain(err)))
}

// optional calls a method that only some nodes have, and reports whether this one answered it.
func (conn *Conn) optional(ctx context.Context, result any, method string) (bool, error) {
	err := conn.Eth.Client().CallContext(ctx, result, method)
	if remote.Declined(err) {
		return false, nil
	}
	return err == nil, err
}

// Reader returns a client with no account. If the command has --block, it reads there.
func (conn *Conn) Reader() *client.Client {
	return client.New(conn.Eth, nil).At(conn.block)
}

// WorldAddress returns the address of the world that the command is about. One that was given as an address
// is not checked.
func (conn *Conn) WorldAddress(ctx context.Context) (common.Address, error) {
	text, source, err := Setting(conn.CLI, "world", "TATAMI_WORLD")
	switch {
	case err != nil:
		return common.Address{}, err
	case schema.CheckName(text) == nil:
		if worlds, err := conn.project.recordedWorlds(ctx, conn, text); err != nil {
			return common.Address{}, err
		} else if len(worlds) > 0 {
			return worlds[0].Address, nil
		}
		deployer, err := conn.account(ctx)
		if err != nil {
			return common.Address{}, fmt.Errorf("%s is a name, so its address depends on the account: %w", source, err)
		}
		address := client.WorldAddress(deployer.From, text)
		code, err := conn.provider.CodeAt(ctx, address, nil)
		if err == nil && len(code) == 0 {
			err = fmt.Errorf("%s has deployed no world named %s on %s; give another account's world by its address", deployer.From, text, conn.Endpoint)
		}
		return address, err
	case text != "":
		address, err := ParseAddress(text)
		if err != nil {
			err = fmt.Errorf("%s: %w", source, err)
		}
		return address, err
	default:
		if address, err := conn.project.world(ctx, conn); err != nil || address != (common.Address{}) {
			return address, err
		}
	}
	var info struct {
		World   common.Address
		NoWorld string
	}
	if found, err := conn.optional(ctx, &info, "tatami_info"); info.NoWorld != "" {
		return common.Address{}, errors.New(display.Printable(info.NoWorld))
	} else if found || err != nil {
		return info.World, err
	}
	return common.Address{}, fmt.Errorf("the node at %s has no world of its own: give --world", conn.Endpoint)
}

// CheckHardfork refuses a dev chain that says that its rules are too old for a world.
func (conn *Conn) CheckHardfork(ctx context.Context) error {
	var info struct{ HardFork node.Hardfork }
	if _, err := conn.optional(ctx, &info, "anvil_nodeInfo"); err != nil {
		return err
	}
	return CheckWorldHardfork(info.HardFork)
}

// World returns the world that the command is about, as a client sees it.
func (conn *Conn) World(ctx context.Context, as *client.Client) (*client.World, error) {
	address, err := conn.WorldAddress(ctx)
	if err != nil {
		return nil, err
	}
	if code, err := as.Code(ctx, address); err != nil {
		return nil, err
	} else if len(code) == 0 {
		return nil, cmp.Or(conn.CheckHardfork(ctx), fmt.Errorf("there is no world at %s on %s: the address has no code", address, conn.Endpoint))
	}
	world := as.World(address)
	if _, err := world.Call(ctx, "storageVersion"); err != nil {
		return nil, fmt.Errorf("the contract at %s on %s does not answer as a world: %w", address, conn.Endpoint, err)
	}
	return world, nil
}

// WorldToRead returns the world as [Conn.Reader] sees it.
func (conn *Conn) WorldToRead(ctx context.Context) (*client.World, error) {
	return conn.World(ctx, conn.Reader())
}

// WorldToSend returns the world as the account sees it.
func (conn *Conn) WorldToSend(ctx context.Context) (*client.World, error) {
	sender, err := conn.Sender(ctx)
	if err != nil {
		return nil, err
	}
	return conn.World(ctx, sender)
}

func ParseAddress(text string) (common.Address, error) {
	value, err := abitype.Type{Kind: abitype.Address}.Parse(text)
	address, _ := value.(common.Address)
	return address, err
}

// CheckWorldHardfork refuses rules that no world can run under, before a chain is made with them.
func CheckWorldHardfork(fork node.Hardfork) error {
	if fork.Before(node.Shanghai) {
		return fmt.Errorf("a world needs the Shanghai hardfork or a later one, and this chain runs %s", strings.ToLower(string(fork)))
	}
	return nil
}
