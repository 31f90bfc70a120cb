// Package wallet derives a devnet's accounts from a BIP-39 mnemonic and a
// BIP-32 path. Its functions are safe for concurrent use. The keys they return
// are shared between callers and must not be modified.
package wallet

import (
	"crypto/ecdsa"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/decred/dcrd/hdkeychain/v3"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/internal/input"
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
	r := request{strings.Join(strings.Fields(input.Trim(mnemonic)), " "), input.Trim(path), count}
	once, _ := derived.LoadOrStore(r, sync.OnceValues(r.derive))
	list, err := once.(func() ([]Account, error))()
	return slices.Clone(list), err
}

func accountOf(key *ecdsa.PrivateKey) Account {
	return Account{crypto.PubkeyToAddress(key.PublicKey), key}
}

func (r request) derive() ([]Account, error) {
	if r.mnemonic == DefaultMnemonic && r.path == DefaultPath && r.count <= len(knownKeys) {
		return known(r.count), nil
	}
	steps, err := parsePath(r.path)
	if err != nil {
		return nil, fmt.Errorf("invalid derivation path %q: %w", r.path, err)
	}
	if err := checkMnemonic(r.mnemonic); err != nil {
		return nil, err
	}
	seed, err := seedOf(r.mnemonic)
	if err != nil {
		return nil, err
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

// parsePath reads a BIP-32 path. A hardened step ends in ' or, since shells would want that quoted, in h.
func parsePath(path string) (steps []uint32, err error) {
	if !strings.HasPrefix(path, "m/") {
		return nil, errors.New("it must begin with m/")
	}
	for _, step := range strings.Split(strings.TrimSuffix(path, "/"), "/")[1:] {
		number, offset := input.Trim(step), uint32(0)
		if last := len(number) - 1; last >= 0 && strings.Contains("'hH", number[last:]) {
			number, offset = number[:last], hdkeychain.HardenedKeyStart
		}
		index, err := input.Uint64(number)
		if err != nil || index >= hdkeychain.HardenedKeyStart {
			return nil, fmt.Errorf("%q is not a step: give a number below 2^31, with ' or h after it if it is hardened", step)
		}
		steps = append(steps, uint32(index)+offset)
	}
	return steps, nil
}

// noNetwork supplies the version bytes of serialized extended keys, which are
// never made here.
type noNetwork struct{}

func (noNetwork) HDPrivKeyVersion() [4]byte { return [4]byte{} }
func (noNetwork) HDPubKeyVersion() [4]byte  { return [4]byte{} }
