package executor

import (
	"maps"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/crypto"
)

// Impersonator says whose a signature is to count as, whatever was signed. The signature is r, s and v.
// It is asked by the ecrecover precompile, and about each EIP-7702 authorization that has no true signer.
type Impersonator func(signature [crypto.SignatureLength]byte) (signer common.Address, ok bool)

var ecrecoverAddress = common.BytesToAddress([]byte{1})

// inPrecompiles returns the precompiles with an ecrecover that asks i first. An override may have moved it.
func (i Impersonator) inPrecompiles(plain vm.PrecompiledContracts) vm.PrecompiledContracts {
	precompiles := maps.Clone(plain)
	for address, precompile := range plain {
		if precompile.Name() == vm.PrecompiledContractsHomestead[ecrecoverAddress].Name() {
			precompiles[address] = impersonatingEcrecover{precompile, i}
		}
	}
	return precompiles
}

type impersonatingEcrecover struct {
	vm.PrecompiledContract
	signerOf Impersonator
}

func (e impersonatingEcrecover) Run(input []byte) ([]byte, error) {
	words := common.RightPadBytes(input, 128) // hash, v, r, s
	if signer, ok := e.signerOf([crypto.SignatureLength]byte(slices.Concat(words[64:128], words[63:64]))); ok {
		return common.LeftPadBytes(signer[:], 32), nil
	}
	return e.PrecompiledContract.Run(input)
}

// inAuthorizations returns the message and the state to run, so that impersonated authorizations take effect.
// go-ethereum recovers each authority itself. So a stand-in key signs the authorization again, and the state
// treats the stand-in's account as the impersonated one.
func (i Impersonator) inAuthorizations(msg *core.Message, state vm.StateDB) (*core.Message, vm.StateDB) {
	signed, aliased := *msg, aliasedState{state, make(map[common.Address]common.Address)}
	signed.SetCodeAuthorizations = slices.Clone(msg.SetCodeAuthorizations)
	for index, given := range msg.SetCodeAuthorizations {
		if _, err := given.Authority(); err == nil || given.V > 1 {
			continue
		}
		r, s := given.R.Bytes32(), given.S.Bytes32()
		authority, ok := i([crypto.SignatureLength]byte(slices.Concat(r[:], s[:], []byte{27 + given.V})))
		if !ok {
			continue
		}
		key := crypto.ToECDSAUnsafe(crypto.Keccak256([]byte("stand-in for"), authority[:]))
		if again, err := types.SignSetCode(key, given); err == nil { // it fails only for a hash that is no key
			signed.SetCodeAuthorizations[index], aliased.accounts[crypto.PubkeyToAddress(key.PublicKey)] = again, authority
		}
	}
	return &signed, aliased
}

// aliasedState redirects what go-ethereum does to an authority, from its stand-in to the true account.
type aliasedState struct {
	vm.StateDB
	accounts map[common.Address]common.Address
}

func (s aliasedState) resolve(address common.Address) common.Address {
	if account, ok := s.accounts[address]; ok {
		return account
	}
	return address
}

func (s aliasedState) Exist(a common.Address) bool      { return s.StateDB.Exist(s.resolve(a)) }
func (s aliasedState) GetCode(a common.Address) []byte  { return s.StateDB.GetCode(s.resolve(a)) }
func (s aliasedState) GetNonce(a common.Address) uint64 { return s.StateDB.GetNonce(s.resolve(a)) }

func (s aliasedState) AddAddressToAccessList(a common.Address) {
	s.StateDB.AddAddressToAccessList(s.resolve(a))
}

func (s aliasedState) SetNonce(a common.Address, nonce uint64, reason tracing.NonceChangeReason) {
	s.StateDB.SetNonce(s.resolve(a), nonce, reason)
}

func (s aliasedState) SetCode(a common.Address, code []byte, reason tracing.CodeChangeReason) []byte {
	return s.StateDB.SetCode(s.resolve(a), code, reason)
}
