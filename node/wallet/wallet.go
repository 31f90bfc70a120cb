// Package wallet derives a devnet's accounts from a BIP-39 mnemonic and a
// BIP-32 path. Its functions are safe for concurrent use. The keys they return
// are shared between callers and must not be modified.
package wallet

import (
	"crypto/ecdsa"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/decred/dcrd/hdkeychain/v3"
	"github.com/ethereum/go-ethereum/accounts"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/tyler-smith/go-bip39"
)

// The mnemonic and path that anvil and Hardhat use. Their keys are public.
const (
	DefaultMnemonic = "test test test test test test test test test test test junk"
	DefaultPath     = "m/44'/60'/0'/0/"
)

// MaxAccounts is the most accounts that Derive makes.
const MaxAccounts = 100_000

// Account is an address and the key that signs for it.
type Account struct {
	Address common.Address
	Key     *ecdsa.PrivateKey
}

type request struct {
	mnemonic, path string
	count          int
}

// derived maps a request to its result, so that the nodes of one test process
// pay for key stretching once.
var derived sync.Map

// Derive returns the first count accounts below path. An empty mnemonic or
// path stands for the default.
func Derive(mnemonic, path string, count int) ([]Account, error) {
	if count < 0 || count > MaxAccounts {
		return nil, fmt.Errorf("cannot derive %d accounts: the range is 0 to %d", count, MaxAccounts)
	}
	if mnemonic == "" {
		mnemonic = DefaultMnemonic
	}
	if path == "" {
		path = DefaultPath
	}
	r := request{strings.Join(strings.Fields(mnemonic), " "), path, count}
	once, _ := derived.LoadOrStore(r, sync.OnceValues(r.derive))
	list, err := once.(func() ([]Account, error))()
	return slices.Clone(list), err
}

func accountOf(key *ecdsa.PrivateKey) Account {
	return Account{crypto.PubkeyToAddress(key.PublicKey), key}
}

func (r request) derive() ([]Account, error) {
	if r.mnemonic == DefaultMnemonic && r.path == DefaultPath && r.count <= len(knownKeys) {
		return known(r.count)
	}
	if !strings.HasPrefix(r.path, "m/") {
		return nil, fmt.Errorf("invalid derivation path %q: it must begin with m/", r.path)
	}
	steps, err := accounts.ParseDerivationPath(strings.TrimSuffix(r.path, "/"))
	if err != nil {
		return nil, fmt.Errorf("invalid derivation path %q: %w", r.path, err)
	}
	seed, err := bip39.NewSeedWithErrorChecking(r.mnemonic, "")
	if err != nil {
		return nil, fmt.Errorf("the mnemonic is not an English BIP-39 phrase: %w", err)
	}
	parent, err := hdkeychain.NewMaster(seed, noNetwork{})
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if parent, err = parent.ChildBIP32Std(step); err != nil {
			return nil, err
		}
	}
	list := make([]Account, r.count)
	for i := range list {
		child, err := parent.ChildBIP32Std(uint32(i))
		if err != nil {
			return nil, err
		}
		secret, err := child.SerializedPrivKey()
		if err != nil {
			return nil, err
		}
		key, err := crypto.ToECDSA(common.LeftPadBytes(secret, 32))
		if err != nil {
			return nil, err
		}
		list[i] = accountOf(key)
	}
	return list, nil
}

// NewMnemonic returns a random mnemonic of 12, 15, 18, 21 or 24 words.
func NewMnemonic(words int) (string, error) {
	if words < 12 || words > 24 || words%3 != 0 {
		return "", fmt.Errorf("a mnemonic has 12, 15, 18, 21 or 24 words, not %d", words)
	}
	entropy, err := bip39.NewEntropy(words / 3 * 32)
	if err != nil {
		return "", err
	}
	return bip39.NewMnemonic(entropy)
}

// noNetwork supplies the version bytes of serialized extended keys, which are
// never made here.
type noNetwork struct{}

func (noNetwork) HDPrivKeyVersion() [4]byte { return [4]byte{} }
func (noNetwork) HDPubKeyVersion() [4]byte  { return [4]byte{} }
