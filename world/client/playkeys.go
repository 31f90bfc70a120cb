package client

import (
	"context"
	"crypto/ecdsa"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/world"
	"github.com/tatami/tatami/world/abitype"
)

// PlayKeyGrant is what a player lets a play key do.
type PlayKeyGrant struct {
	// Expires is the first block timestamp at which the key no longer plays.
	Expires uint64
	// Systems are those in which it plays: from 1 to 64.
	Systems []common.Address
	// Funds is the wei that the key is sent in the same transaction. It may be nil.
	Funds *big.Int
}

// PlayKey is a play key as its world knows it.
type PlayKey struct {
	Address common.Address
	// Player is zero if the address is no key.
	Player common.Address
	// Expires is zero, and Systems empty, if the key was revoked.
	Expires uint64
	Systems []common.Address

	nonce uint32
}

func (w *World) requirePlayKeys(ctx context.Context) error {
	return w.RequireVersion(ctx, 2, "a play key")
}

// GrantPlayKey lets a key play for the client's account, in place of any earlier grant. The key signs its consent here,
// and the account sends one transaction.
func (w *World) GrantPlayKey(ctx context.Context, key *ecdsa.PrivateKey, grant PlayKeyGrant) (*types.Receipt, error) {
	current, err := w.PlayKey(ctx, crypto.PubkeyToAddress(key.PublicKey))
	if err != nil {
		return nil, err
	}
	consent := world.Consent{World: w.Address, Player: w.client.From(), Expires: grant.Expires, Nonce: current.nonce}
	if consent.ChainID, err = w.client.runningChainID(ctx); err != nil {
		return nil, err
	}
	for _, system := range grant.Systems {
		consent.Systems = append(consent.Systems, executor.Word(system))
	}
	digest := consent.Digest(func(data []byte) common.Hash { return crypto.Keccak256Hash(data) })
	signature, err := crypto.Sign(digest[:], key)
	if err != nil {
		return nil, err
	}
	signature[crypto.RecoveryIDOffset] += 27
	data, err := w.Encode("grantPlayKey", current.Address, grant.Expires, grant.Systems, signature)
	if err != nil {
		return nil, err
	}
	return w.client.Send(ctx, w.Address, grant.Funds, data)
}

// runningChainID returns block.chainid as contracts see it. A [Backend] has no method for it.
func (c *Client) runningChainID(ctx context.Context) (*uint256.Int, error) {
	code := program.New().Op(vm.CHAINID).Push(0).Op(vm.MSTORE).Return(0, 32).Bytes()
	id, err := c.backend.CallContract(ctx, ethereum.CallMsg{From: c.From(), Data: code}, nil)
	if err != nil {
		return nil, fmt.Errorf("asking for the chain's id: %w", err)
	}
	return new(uint256.Int).SetBytes(id), nil
}

// RevokePlayKeys ends keys, in one transaction. The client's account must be the player of each, or the key itself,
// which is then an ordinary account again.
func (w *World) RevokePlayKeys(ctx context.Context, keys ...common.Address) (*types.Receipt, error) {
	if err := w.requirePlayKeys(ctx); err != nil {
		return nil, err
	}
	calls := make([][]byte, len(keys))
	for i, key := range keys {
		var err error
		if calls[i], err = w.Encode("revokePlayKey", key); err != nil {
			return nil, err
		}
	}
	return w.Multicall(ctx, calls...)
}

// PlayKey returns what an address has been granted as a play key.
func (w *World) PlayKey(ctx context.Context, address common.Address) (PlayKey, error) {
	if err := w.requirePlayKeys(ctx); err != nil {
		return PlayKey{}, err
	}
	values, err := w.Call(ctx, "playKey", address)
	if err != nil {
		return PlayKey{}, err
	}
	key := PlayKey{Address: address, Player: values[0].(common.Address), Expires: values[1].(*big.Int).Uint64(), nonce: uint32(values[3].(*big.Int).Uint64())}
	for _, system := range values[2].([]abitype.Value) {
		key.Systems = append(key.Systems, system.(common.Address))
	}
	return key, nil
}

// PlayKeys returns a player's keys, oldest first, with those that have expired or that the player revoked.
func (w *World) PlayKeys(ctx context.Context, player common.Address) ([]PlayKey, error) {
	if err := w.requirePlayKeys(ctx); err != nil {
		return nil, err
	}
	keys, err := list(ctx, w, "playKeys", func(key abitype.Value) (PlayKey, error) { return w.PlayKey(ctx, key.(common.Address)) }, player)
	seen := map[common.Address]bool{}
	return slices.DeleteFunc(keys, func(key PlayKey) bool {
		again := seen[key.Address]
		seen[key.Address] = true
		return again || key.Player != player
	}), err
}

// PlayerOf returns the player for whom an account acts in a system: the account itself, unless it is a play key. It
// fails with a [*RevertError] for a key that may not act there.
func (w *World) PlayerOf(ctx context.Context, account, system common.Address) (common.Address, error) {
	if err := w.requirePlayKeys(ctx); errors.Is(err, ErrOldWorld) {
		return account, nil
	} else if err != nil {
		return common.Address{}, err
	}
	return callOne[common.Address](ctx, w.Contract, "playerOf", account, system)
}
