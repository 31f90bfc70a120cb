// Package resign tells whether one of a few known keys signed a transaction, by signing it again. In pure Go that takes
// about a third as long as recovering the sender. It works because wallets sign deterministically (RFC 6979), and most
// of a devnet's transactions come from the dev accounts, whose keys the node has.
package resign

import (
	"crypto/ecdsa"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
)

// maxAccounts bounds the time that is lost on a transaction from someone else.
const maxAccounts = 10

type account struct {
	address common.Address
	key     *ecdsa.PrivateKey
}

// Recent holds the accounts that have sent lately. Its zero value is empty, and it is safe for concurrent use.
type Recent struct {
	accounts atomic.Pointer[[]account] // the latest first
}

func (r *Recent) list() []account {
	if list := r.accounts.Load(); list != nil {
		return *list
	}
	return nil
}

// Add notes that an account has sent a transaction. Of two at the same instant, one may be forgotten.
func (r *Recent) Add(address common.Address, key *ecdsa.PrivateKey) {
	list := []account{{address, key}}
	for _, other := range r.list() {
		if other.address != address && len(list) < maxAccounts {
			list = append(list, other)
		}
	}
	r.accounts.Store(&list)
}

// Sender returns what [types.Sender] would. It returns false if the sender is none of the accounts, or signed in
// another way.
func (r *Recent) Sender(signer types.Signer, tx *types.Transaction) (common.Address, bool) {
	accounts := r.list()
	if len(accounts) == 0 || tx.ChainId().Cmp(signer.ChainID()) != 0 {
		return common.Address{}, false
	}
	hash := signer.Hash(tx)
	v, sigR, sigS := tx.RawSignatureValues()
	i := slices.IndexFunc(accounts, func(a account) bool { return mayHaveSigned(a.key, hash, sigR, sigS) })
	if i < 0 {
		return common.Address{}, false
	}
	signature, err := crypto.Sign(hash[:], accounts[i].key)
	if err != nil {
		return common.Address{}, false
	}
	ownR, ownS, ownV, err := signer.SignatureValues(tx, signature)
	return accounts[i].address, err == nil && ownR.Cmp(sigR) == 0 && ownS.Cmp(sigS) == 0 && ownV.Cmp(v) == 0
}

// mayHaveSigned checks the cheap half of a signature: that s·k = ±(hash + r·key), where k is RFC 6979's nonce.
func mayHaveSigned(key *ecdsa.PrivateKey, hash common.Hash, r, s *big.Int) bool {
	secret := common.Hash(crypto.FromECDSA(key))
	left := secp256k1.NonceRFC6979(secret[:], hash[:], nil, nil, 0).Mul(scalar(common.BigToHash(s)))
	right := scalar(common.BigToHash(r)).Mul(scalar(secret)).Add(scalar(hash))
	return left.Equals(right) || left.Equals(right.Negate())
}

func scalar(word common.Hash) *secp256k1.ModNScalar {
	var n secp256k1.ModNScalar
	n.SetByteSlice(word[:])
	return &n
}
