package connect

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/accounts/keystore"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
	"github.com/tatami/tatami/node/wallet"
)

var errNoAccount = errors.New("give --private-key or --keystore")

// AccountFlags are the flags that [Conn.account] reads.
func AccountFlags() []cli.Flag {
	const category = "Account"
	return []cli.Flag{
		flags.Text(category, "sign with this hex `KEY` (else $TATAMI_PRIVATE_KEY)", "", "private-key"),
		flags.Text(category, "sign with the key in this encrypted `FILE` (else $TATAMI_KEYSTORE)", "", "keystore"),
		flags.Text(category, "read the keystore's password from `FILE` (else it is $TATAMI_PASSWORD)", "", "password-file"),
		flags.Custom(input.Uint64, category, "on a dev chain, sign as its account `N`", 0, "0", "dev-account"),
		flags.Text(category, "on a dev chain or fork, send as this `ADDRESS`, without its key", "", "impersonate"),
	}
}

// ReadFlags are the flags of a command that reads a world, after its own.
func ReadFlags(own ...cli.Flag) []cli.Flag {
	block := BlockFlag("read at this `BLOCK`: a number, a hash, or a tag such as safe", rpc.LatestBlockNumber, "block")
	return slices.Concat(own, []cli.Flag{block}, WorldFlags(), AccountFlags())
}

// SendFlags are the flags of a command that sends transactions to a world, after its own.
func SendFlags(own ...cli.Flag) []cli.Flag {
	gas := flags.Custom(input.Uint64, "", "send with this much `GAS`, even what would revert", 0, "an estimate", "gas-limit")
	return slices.Concat(own, []cli.Flag{gas}, WorldFlags(), AccountFlags(), FeeFlags())
}

// account returns the signer that the flags, the chosen network or the environment name, or else a dev chain's first
// account. If there is none, the error wraps errNoAccount.
func (conn *Conn) account(ctx context.Context) (*bind.TransactOpts, error) {
	if conn.signer != nil {
		return conn.signer, nil
	}
	key, devAccount, err := conn.chosenAccount()
	if err != nil {
		return nil, err
	}
	if key != nil {
		conn.signer = bind.NewKeyedTransactor(key, conn.chainID)
	} else if conn.CLI.IsSet("impersonate") {
		conn.signer, err = conn.impersonate(ctx)
	} else {
		conn.signer, err = conn.devAccount(ctx, devAccount)
	}
	if err != nil {
		return nil, err
	}
	if conn.CLI.IsSet("gas-limit") { // in a command that lacks the flag, the library gives the default of the node's
		conn.signer.GasLimit = flags.Value[uint64](conn.CLI, "gas-limit")
	}
	return conn.signer, nil
}

// chosenAccount returns a key, or else the number of a dev account.
func (conn *Conn) chosenAccount() (key *ecdsa.PrivateKey, devAccount uint64, err error) {
	c, d := conn.CLI, conn.project
	switch network := d.network; {
	case slices.ContainsFunc(accountFlags, c.IsSet):
	case network.DevAccount != nil:
		return nil, *network.DevAccount, nil
	case network.PrivateKey != "":
		hex, err := input.Expand(network.PrivateKey)
		if err != nil {
			return nil, 0, fmt.Errorf("%s: %w: %w", d.source("private_key"), err, errNoAccount)
		}
		key, err = parseKey(hex, d.source("private_key"))
		return key, 0, err
	case network.Keystore != "":
		if key, err = d.unlock(c); err != nil {
			err = fmt.Errorf("%s: %w: %w", d.source("keystore"), err, errNoAccount)
		}
		return key, 0, err
	}
	key, err = givenKey(c)
	return key, flags.Value[uint64](c, "dev-account"), err
}

func (d projectDefaults) unlock(c *cli.Context) (*ecdsa.PrivateKey, error) {
	file, err := d.file(d.network.Keystore)
	passwordFile := c.String("password-file")
	if err == nil && passwordFile == "" && d.network.PasswordFile != "" {
		passwordFile, err = d.file(d.network.PasswordFile)
	}
	if err != nil {
		return nil, err
	}
	return unlock(file, passwordFile)
}

func parseKey(hex, source string) (*ecdsa.PrivateKey, error) {
	key, err := crypto.HexToECDSA(strings.TrimPrefix(hex, "0x"))
	if err != nil {
		return nil, fmt.Errorf("%s: not a private key: give 64 hex digits, with or without 0x", source)
	}
	return key, nil
}

// accountFlags each name an account.
var accountFlags = []string{"private-key", "keystore", "dev-account", "impersonate"}

// givenKey returns nil if the user named no key. No error quotes a key or a password.
func givenKey(c *cli.Context) (*ecdsa.PrivateKey, error) {
	flags := slices.DeleteFunc(slices.Clone(accountFlags), func(name string) bool { return !c.IsSet(name) })
	if len(flags) > 1 {
		return nil, fmt.Errorf("--%s cannot be used with --%s", flags[0], flags[1])
	}
	hex, hexSource, hexErr := Setting(c, "private-key", "TATAMI_PRIVATE_KEY")
	file, fileSource, fileErr := Setting(c, "keystore", "TATAMI_KEYSTORE")
	useHex, useFile := c.IsSet("private-key") || len(flags) == 0 && hex != "", c.IsSet("keystore") || len(flags) == 0 && file != ""
	switch {
	case hexErr != nil || fileErr != nil:
		return nil, errors.Join(hexErr, fileErr)
	case useHex && useFile:
		return nil, fmt.Errorf("both %s and %s are set: unset one, or choose with a flag", hexSource, fileSource)
	case useFile:
		key, err := unlock(file, c.String("password-file"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fileSource, err)
		}
		return key, nil
	case c.IsSet("password-file"):
		return nil, errors.New("--password-file needs --keystore")
	case useHex:
		return parseKey(hex, hexSource)
	}
	return nil, nil
}

func unlock(file, passwordFile string) (*ecdsa.PrivateKey, error) {
	encrypted, err := readText(file)
	if err != nil {
		return nil, err
	}
	password, given := os.LookupEnv("TATAMI_PASSWORD")
	if passwordFile != "" {
		if password, err = readText(passwordFile); err != nil {
			return nil, fmt.Errorf("its --password-file: %w", err)
		}
		password = strings.TrimRight(password, "\r\n")
	} else if !given {
		return nil, errors.New("give its password with --password-file or $TATAMI_PASSWORD")
	}
	key, err := decrypt(encrypted, password)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", file, err)
	}
	return key.PrivateKey, nil
}

func decrypt(encrypted, password string) (key *keystore.Key, err error) {
	defer func() { // go-ethereum panics where a parameter is missing or of the wrong type
		if recover() != nil {
			err = errors.New("its encryption parameters are damaged")
		}
	}()
	return keystore.DecryptKey([]byte(encrypted), password)
}

// readText reads a file without the byte order mark that some editors add.
func readText(file string) (string, error) {
	data, err := os.ReadFile(file)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// IsDevChain reports whether the node is Tatami, anvil or Hardhat's, by the name that it gives itself.
func (conn *Conn) IsDevChain(ctx context.Context) (bool, error) {
	var version string
	_, err := conn.optional(ctx, &version, "web3_clientVersion")
	return strings.HasPrefix(version, "anvil") || strings.HasPrefix(version, "HardhatNetwork"), err
}

func (conn *Conn) devAccount(ctx context.Context, index uint64) (*bind.TransactOpts, error) {
	if dev, err := conn.IsDevChain(ctx); err != nil {
		return nil, err
	} else if !dev {
		return nil, fmt.Errorf("chain %d at %s is not a dev chain, so no dev key is used: %w", conn.chainID, conn.Endpoint, errNoAccount)
	}
	var addresses []common.Address
	if err := conn.Eth.Client().CallContext(ctx, &addresses, "eth_accounts"); err != nil {
		return nil, err
	}
	if index >= uint64(len(addresses)) {
		return nil, fmt.Errorf("the node has %d dev accounts, so none numbered %d: %w", len(addresses), index, errNoAccount)
	}
	// Hardhat's node cannot sign a transaction without sending it, so the public mnemonic's keys sign here.
	public, err := wallet.Derive("", "", int(index)+1)
	if err != nil {
		return nil, err
	}
	if public[index].Address == addresses[index] {
		return bind.NewKeyedTransactor(public[index].Key, conn.chainID), nil
	}
	return &bind.TransactOpts{From: addresses[index], Signer: func(from common.Address, tx *types.Transaction) (*types.Transaction, error) {
		return conn.signOnNode(ctx, from, tx)
	}}, nil
}

func (conn *Conn) signOnNode(ctx context.Context, from common.Address, tx *types.Transaction) (*types.Transaction, error) {
	request := requestOf(from, tx)
	request["chainId"] = (*hexutil.Big)(conn.chainID)
	var raw hexutil.Bytes
	if err := conn.Eth.Client().CallContext(ctx, &raw, "eth_signTransaction", request); err != nil {
		return nil, fmt.Errorf("asking the node to sign as %s: %w; %w", from, err, errNoAccount)
	}
	signed := new(types.Transaction)
	return signed, signed.UnmarshalBinary(raw)
}

// Caller returns --from, or else the account, or else nil: reading takes no key.
func (conn *Conn) Caller(ctx context.Context) (*bind.TransactOpts, error) {
	if conn.CLI.IsSet("from") {
		from, err := ParseAddress(conn.CLI.String("from"))
		if err != nil {
			return nil, fmt.Errorf("--from: %w", err)
		}
		return &bind.TransactOpts{From: from}, nil
	}
	account, err := conn.account(ctx)
	if errors.Is(err, errNoAccount) && !conn.CLI.IsSet("dev-account") {
		return nil, nil
	}
	return account, err
}
