package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/big"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/client"
	"github.com/tatami/tatami/world/schema"
)

const (
	localURL = "http://127.0.0.1:8545"
	// greetingTime bounds the first request, which shows whether a node is there at all.
	greetingTime = 30 * time.Second
	// patience is how long a transaction may be pending before the user is told what is being waited for.
	patience = 3 * time.Second
)

// chainFlags are the flags of every command that talks to a chain. [connect] reads them.
func chainFlags() []cli.Flag {
	const category = "Connection"
	return []cli.Flag{
		textFlag(category, "the node's `URL` (else $TATAMI_RPC_URL, $ETH_RPC_URL, the project's, or "+localURL+")", "", "rpc-url", "r"),
		durationFlag(category, "give up after this `TIME`, such as 30s", 0, "timeout"),
		switchFlag("", "print JSON", "json"),
	}
}

// worldFlags are the chainFlags, and the flag that [connection.worldAddress] reads.
func worldFlags() []cli.Flag {
	return append(chainFlags(), textFlag("Connection",
		"the `WORLD`: an address, or the name of one that the project or the account deployed (else $TATAMI_WORLD, the project's, or the node's)", "", "world"))
}

// connection is a client command's way to its chain, account and world. It finds the latter two on first use.
type connection struct {
	cli     *cli.Context
	eth     *ethclient.Client
	chainID *big.Int
	// endpoint prints as its host alone.
	endpoint input.Endpoint
	// block is where reads go; nil for the latest.
	block   *big.Int
	project projectDefaults
	signer  *bind.TransactOpts
}

// clientAction makes a command's action of run: it connects, applies --timeout, and with --json also prints an
// error as JSON.
func clientAction(run func(context.Context, *connection) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		ctx := c.Context
		if timeout := flagValue[time.Duration](c, "timeout"); timeout > 0 {
			var cancel func()
			ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("--timeout of %s passed", timeout))
			defer cancel()
		}
		conn, err := connect(ctx, c)
		if err == nil {
			defer conn.eth.Close()
			if err = conn.readBlockFlag(ctx); err == nil {
				err = run(ctx, conn)
			}
		}
		if err == nil {
			return nil
		}
		message := err.Error()
		if conn != nil {
			message = conn.endpoint.Redact(err)
		}
		var printErr error
		if c.Bool("json") {
			printErr = printJSON(c.App.Writer, errorJSON(message, err))
		}
		if revert, ok := errors.AsType[*client.RevertError](err); ok { // a contract's text must not begin a line
			reason := conn.endpoint.Redact(revert)
			message = strings.Replace(message, reason, printable(reason), 1) + advice(revert)
		}
		return errors.Join(errors.New(message), printErr)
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

// setting returns a flag, or else the first of some environment variables that is set, and where it came from.
func setting(c *cli.Context, flag string, variables ...string) (value, source string, err error) {
	if c.IsSet(flag) {
		if value = input.Trim(c.String(flag)); value == "" { // such as a shell variable that was never set
			err = fmt.Errorf("--%s: %w", flag, errEmpty)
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

// connect reaches the chain that the chainFlags name. The caller closes eth.
func connect(ctx context.Context, c *cli.Context) (*connection, error) {
	given, source, err := setting(c, "rpc-url", "TATAMI_RPC_URL", "ETH_RPC_URL")
	if err != nil {
		return nil, err
	}
	conn := &connection{cli: c}
	if conn.project, err = findProjectDefaults(c); err != nil {
		return nil, err
	}
	if given == "" && conn.project.rpcURL != "" {
		source = "rpc_url in tatami.toml"
	}
	if conn.endpoint, err = input.ParseEndpoint(cmp.Or(given, conn.project.rpcURL, localURL)); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}

	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	if conn.eth, err = ethclient.DialContext(ctx, conn.endpoint.Full()); err == nil {
		if conn.chainID, err = conn.eth.ChainID(ctx); err == nil {
			return conn, nil
		}
		conn.eth.Close()
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	cause := conn.endpoint.Redact(err)
	if source != "" {
		return nil, fmt.Errorf("no node answers at %s (from %s): %s", conn.endpoint, source, cause)
	}
	return nil, fmt.Errorf("no node answers at %s: %s; start one with %q, or give --rpc-url", conn.endpoint, cause, c.App.Name)
}

// optional calls a method that only some nodes have, and reports whether this one answered it.
func (conn *connection) optional(ctx context.Context, result any, method string) (bool, error) {
	err := conn.eth.Client().CallContext(ctx, result, method)
	if isRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

// isRefusal reports whether err is a node's answer, and not a failure to reach it.
func isRefusal(err error) bool {
	var answer rpc.Error
	var status rpc.HTTPError
	return errors.As(err, &answer) || errors.As(err, &status)
}

// reader returns a client with no account. If the command has --block, it reads there.
func (conn *connection) reader() *client.Client {
	return client.New(conn.eth, nil).At(conn.block)
}

// sender returns a client that signs as [connection.account].
func (conn *connection) sender(ctx context.Context) (*client.Client, error) {
	signer, err := conn.account(ctx)
	if err != nil {
		return nil, err
	}
	sender := client.New(conn.eth, signer)
	var notice *time.Timer
	sender.OnSent = func(tx *types.Transaction) {
		notice = time.AfterFunc(patience, func() {
			fmt.Fprintf(conn.cli.App.ErrWriter, "waiting for transaction %s to be mined\n", tx.Hash())
		})
	}
	sender.OnMined = func(*types.Receipt) { notice.Stop() }
	return sender, nil
}

// worldAddress returns the address of the world that the command is about. One that was given as an address
// is not checked.
func (conn *connection) worldAddress(ctx context.Context) (common.Address, error) {
	text, source, err := setting(conn.cli, "world", "TATAMI_WORLD")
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
		code, err := conn.eth.CodeAt(ctx, address, nil)
		if err == nil && len(code) == 0 {
			err = fmt.Errorf("%s has deployed no world named %s on %s; give another account's world by its address", deployer.From, text, conn.endpoint)
		}
		return address, err
	case text != "":
		address, err := parseAddress(text)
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
		return common.Address{}, errors.New(printable(info.NoWorld))
	} else if found || err != nil {
		return info.World, err
	}
	return common.Address{}, fmt.Errorf("the node at %s has no world of its own: give --world", conn.endpoint)
}

// checkHardfork refuses a dev chain that says that its rules are too old for a world.
func (conn *connection) checkHardfork(ctx context.Context) error {
	var info struct{ HardFork node.Hardfork }
	if _, err := conn.optional(ctx, &info, "anvil_nodeInfo"); err != nil {
		return err
	}
	return checkWorldHardfork(info.HardFork)
}

// world returns the world that the command is about, as a client sees it.
func (conn *connection) world(ctx context.Context, as *client.Client) (*client.World, error) {
	address, err := conn.worldAddress(ctx)
	if err != nil {
		return nil, err
	}
	if code, err := as.Code(ctx, address); err != nil {
		return nil, err
	} else if len(code) == 0 {
		return nil, cmp.Or(conn.checkHardfork(ctx), fmt.Errorf("there is no world at %s on %s: the address has no code", address, conn.endpoint))
	}
	world := as.World(address)
	if _, err := world.Call(ctx, "storageVersion"); err != nil {
		return nil, fmt.Errorf("the contract at %s on %s does not answer as a world: %w", address, conn.endpoint, err)
	}
	return world, nil
}

// worldToRead returns the world as [connection.reader] sees it.
func (conn *connection) worldToRead(ctx context.Context) (*client.World, error) {
	return conn.world(ctx, conn.reader())
}

// worldToSend returns the world as the account sees it.
func (conn *connection) worldToSend(ctx context.Context) (*client.World, error) {
	sender, err := conn.sender(ctx)
	if err != nil {
		return nil, err
	}
	return conn.world(ctx, sender)
}

func parseAddress(text string) (common.Address, error) {
	value, err := abitype.Type{Kind: abitype.Address}.Parse(text)
	address, _ := value.(common.Address)
	return address, err
}
