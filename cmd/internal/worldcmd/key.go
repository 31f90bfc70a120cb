package worldcmd

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/connect"
	"github.com/tatami/tatami/cmd/internal/display"
	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/world/client"
)

func keyCommand() *cli.Command {
	const example = "Example: tatami key grant actions rooms --for 2h --fund 0.01ether"
	return &cli.Command{
		Name: "key", Usage: "grant, list and revoke play keys, which play for you with no wallet prompt", Description: example,
		Subcommands: []*cli.Command{{
			Name: "grant", Usage: "let a throw-away key play for the account in some systems", ArgsUsage: "SYSTEM...",
			Description: "It makes a new key and prints it. Play with it through --private-key or $TATAMI_PRIVATE_KEY.\n\n" + example,
			Flags: connect.SendFlags(
				flags.Duration("", "let it play for this `TIME`, by the chain's clock", 24*time.Hour, "for"),
				flags.Amount("", "send it this many `WEI` for gas, or an amount such as 0.01ether", input.Wei, "", "fund"),
				flags.Text("", "renew the key in this `FILE`, or save a new one there instead of printing it", "", "key-file"),
			),
			Before: flags.Arguments(1, flags.AnyNumber), Action: connect.Action(grantKey),
		}, {
			Name: "list", Usage: "show a player's keys", ArgsUsage: "[PLAYER]",
			Description: "PLAYER is an address; without one it is the account.\n\nExample: tatami key list",
			Flags:       connect.ReadFlags(), Before: flags.Arguments(0, 1), Action: connect.Action(listKeys),
		}, {
			Name: "revoke", Usage: "end keys", ArgsUsage: "ADDRESS...|all",
			Description: "A key that revokes itself is an ordinary account again.\n\nExample: tatami key revoke all",
			Flags:       connect.SendFlags(), Before: flags.Arguments(1, flags.AnyNumber), Action: connect.Action(revokeKeys),
		}},
	}
}

func grantKey(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	grant, err := readGrant(ctx, conn, world)
	if err != nil {
		return err
	}
	file, _, err := connect.Setting(conn.CLI, "key-file")
	if err != nil {
		return err
	}
	key, err := keyFrom(file)
	if err != nil {
		return fmt.Errorf("--key-file: %w", err)
	}
	address, secret := crypto.PubkeyToAddress(key.PublicKey), hexutil.Encode(crypto.FromECDSA(key))
	receipt, err := world.GrantPlayKey(ctx, key, grant)
	if err != nil {
		refused := errors.As(err, new(*client.RevertError)) || errors.Is(err, client.ErrOldWorld)
		if !refused && file == "" { // its funds must not be lost
			fmt.Fprintf(conn.CLI.App.ErrWriter, "Should the grant still be mined, the private key of %s is %s\n", address, secret)
		}
		return err
	}
	result := display.Object{"key": address.Hex(), "expires": grant.Expires}
	summary := []string{fmt.Sprintf("key %s plays until %s", address, formatTime(grant.Expires))}
	if file == "" {
		result["privateKey"], summary = secret, append(summary, "private key "+secret)
	}
	return printReceipt(ctx, conn, receipt, result, summary...)
}

func readGrant(ctx context.Context, conn *connect.Conn, world *client.World) (grant client.PlayKeyGrant, err error) {
	span := flags.Value[time.Duration](conn.CLI, "for")
	if span < time.Second {
		return grant, errors.New("--for: give a second or more")
	}
	for _, name := range conn.CLI.Args().Slice() {
		system, err := findSystem(ctx, world, name)
		if err != nil {
			return grant, err
		}
		if !slices.Contains(grant.Systems, system.Address) {
			grant.Systems = append(grant.Systems, system.Address)
		}
	}
	now, err := chainTime(ctx, conn)
	grant.Expires, grant.Funds = now+uint64(span/time.Second), flags.Value[*big.Int](conn.CLI, "fund")
	return grant, err
}

// keyFrom returns the key in a file, or saves a new one there. With no file it only makes one.
func keyFrom(file string) (*ecdsa.PrivateKey, error) {
	if file == "" {
		return crypto.GenerateKey()
	}
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		key, err := crypto.GenerateKey()
		if err != nil {
			return nil, err
		}
		return key, crypto.SaveECDSA(file, key)
	} else if err != nil {
		return nil, err
	}
	key, err := crypto.HexToECDSA(strings.TrimPrefix(input.Trim(string(text)), "0x"))
	if err != nil { // which would quote a part of the file
		return nil, fmt.Errorf("%s holds no private key of 64 hex digits", file)
	}
	return key, nil
}

// chainTime returns the timestamp of the next block: on an idle devnet, that of the latest is long past.
func chainTime(ctx context.Context, conn *connect.Conn) (uint64, error) {
	var block struct{ Timestamp hexutil.Uint64 }
	err := conn.Eth.Client().CallContext(ctx, &block, "eth_getBlockByNumber", "pending", false)
	if block.Timestamp == 0 { // many chains show no pending block
		err = conn.Eth.Client().CallContext(ctx, &block, "eth_getBlockByNumber", "latest", false)
	}
	return uint64(block.Timestamp), err
}

func formatTime(timestamp uint64) string {
	const year10000 = 253_402_300_800
	if timestamp >= year10000 {
		return fmt.Sprint("timestamp ", timestamp)
	}
	return time.Unix(int64(timestamp), 0).UTC().Format(time.RFC3339)
}

func listKeys(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToRead(ctx)
	if err != nil {
		return err
	}
	player, err := playerToList(ctx, conn)
	if err != nil {
		return err
	}
	keys, err := world.PlayKeys(ctx, player)
	if err != nil {
		return err
	}
	names, err := systemNames(ctx, world)
	if err != nil {
		return err
	}
	now, err := timeOfReading(ctx, conn)
	if err != nil {
		return err
	}
	objects, lines := []display.Object{}, []string{}
	for _, key := range keys {
		systems := []string{}
		for _, system := range key.Systems {
			systems = append(systems, names.of(system))
		}
		state, terms := "active", "  until "+formatTime(key.Expires)+"  in "+strings.Join(systems, ", ")
		if key.Expires == 0 {
			state, terms = "revoked", ""
		} else if key.Expires <= now {
			state = "expired"
		}
		objects = append(objects, display.Object{"key": key.Address.Hex(), "state": state, "expires": key.Expires, "systems": systems})
		lines = append(lines, key.Address.Hex()+"  "+state+terms)
	}
	if len(keys) == 0 {
		lines = append(lines, player.Hex()+" has no play keys")
	}
	return conn.Print(objects, lines...)
}

func playerToList(ctx context.Context, conn *connect.Conn) (common.Address, error) {
	if conn.CLI.Args().Present() {
		return connect.ParseAddress(conn.CLI.Args().First())
	}
	account, err := conn.Sender(ctx)
	if err != nil {
		return common.Address{}, fmt.Errorf("name the player, or give their key: %w", err)
	}
	return account.From(), nil
}

// timeOfReading returns the timestamp of --block, or else the chain's present time.
func timeOfReading(ctx context.Context, conn *connect.Conn) (uint64, error) {
	if !conn.CLI.IsSet("block") {
		return chainTime(ctx, conn)
	}
	number, err := conn.BlockNumber(ctx, "block")
	if err != nil {
		return 0, err
	}
	header, err := conn.Eth.HeaderByNumber(ctx, new(big.Int).SetUint64(number))
	if err != nil {
		return 0, err
	}
	return header.Time, nil
}

func revokeKeys(ctx context.Context, conn *connect.Conn) error {
	world, err := conn.WorldToSend(ctx)
	if err != nil {
		return err
	}
	keys, err := keysToRevoke(ctx, world, conn.CLI.Args().Slice())
	if err != nil {
		return err
	}
	receipt, err := world.RevokePlayKeys(ctx, keys...)
	if err != nil {
		return err
	}
	return printReceipt(ctx, conn, receipt, nil)
}

func keysToRevoke(ctx context.Context, world *client.World, args []string) (addresses []common.Address, err error) {
	if !slices.Equal(args, []string{"all"}) {
		for _, text := range args {
			address, err := connect.ParseAddress(text)
			if err != nil { // which would quote what may be the private key
				return nil, errors.New(`give the address of each key, as "key list" shows it, or "all"`)
			}
			addresses = append(addresses, address)
		}
		return addresses, nil
	}
	keys, err := world.PlayKeys(ctx, world.Client().From())
	for _, key := range keys {
		if key.Expires != 0 {
			addresses = append(addresses, key.Address)
		}
	}
	if err == nil && len(addresses) == 0 {
		err = fmt.Errorf("%s has no play key to revoke", world.Client().From())
	}
	return addresses, err
}
