package resign

import (
	"math/big"
	"testing"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/node/wallet"
)

var signer = types.LatestSignerForChainID(big.NewInt(5))

func accounts(t *testing.T, count int) []wallet.Account {
	list, err := wallet.Derive("", "", count)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func TestItKnowsTheLatestSenders(t *testing.T) {
	var recent Recent
	all := accounts(t, maxAccounts+2)
	for _, account := range all {
		recent.Add(account.Address, account.Key)
		recent.Add(all[0].Address, all[0].Key)
	}
	for i, account := range all {
		nonce := uint64(i)
		for _, data := range []types.TxData{
			&types.LegacyTx{Nonce: nonce}, &types.AccessListTx{Nonce: nonce}, &types.DynamicFeeTx{Nonce: nonce},
			&types.BlobTx{Nonce: nonce, ChainID: uint256.NewInt(5)}, &types.SetCodeTx{Nonce: nonce, ChainID: uint256.NewInt(5)},
		} {
			from, ok := recent.Sender(signer, types.MustSignNewTx(account.Key, signer, data))
			if forgotten := i == 1 || i == 2; ok == forgotten || ok && from != account.Address {
				t.Errorf("a %T of account %d is from %s, %v", data, i, from, ok)
			}
		}
	}
}

func TestItLeavesOtherSignaturesToRecovery(t *testing.T) {
	var recent Recent
	account := accounts(t, 1)[0]
	recent.Add(account.Address, account.Key)
	data := &types.DynamicFeeTx{ChainID: big.NewInt(5)}
	tx := types.MustSignNewTx(account.Key, signer, data)
	v, r, s := tx.RawSignatureValues()
	with := func(v, r, s *big.Int) *types.Transaction {
		return types.NewTx(&types.DynamicFeeTx{ChainID: data.ChainID, V: v, R: r, S: s})
	}
	if _, ok := recent.Sender(signer, with(v, r, s)); !ok {
		t.Fatal("it does not know the signature as it was made")
	}

	// Whoever has the key can fit an s to any r. That passes the cheap check, and recovers to another sender.
	hash, secret, one := signer.Hash(tx), common.Hash(crypto.FromECDSA(account.Key)), big.NewInt(1)
	k := secp256k1.NonceRFC6979(secret[:], hash[:], nil, nil, 0)
	fitted := scalar(secret).Add(scalar(hash)).Mul(k.InverseNonConst()).Bytes()
	fittedS := new(big.Int).SetBytes(fitted[:])
	if !mayHaveSigned(account.Key, hash, one, fittedS) {
		t.Fatal("the fitted signature fails the cheap check")
	}

	otherV, otherChain := new(big.Int).Xor(v, one), types.LatestSignerForChainID(big.NewInt(6))
	for name, tx := range map[string]*types.Transaction{
		"the other parity": with(otherV, r, s),
		"the high s":       with(otherV, r, new(big.Int).Sub(crypto.S256().Params().N, s)),
		"an r of 257 bits": with(v, new(big.Int).SetBit(r, 256, 1), s),
		"a fitted s":       with(v, one, fittedS),
		"no signature":     types.NewTx(data),
		"no chain id":      types.MustSignNewTx(account.Key, types.HomesteadSigner{}, &types.LegacyTx{}),
		"another chain's":  types.MustSignNewTx(account.Key, otherChain, &types.DynamicFeeTx{}),
	} {
		if from, ok := recent.Sender(signer, tx); ok {
			t.Errorf("%s: it is from %s", name, from)
		}
	}
}
