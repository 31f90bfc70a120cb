package rpc

import (
	"cmp"
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/rpc/internal/wire"
)

// anvilCheats changes accounts, and sends as them, without their keys.
type anvilCheats struct{ s *Server }

func (a anvilCheats) ImpersonateAccount(address common.Address) error {
	return coded(a.s.node.Impersonate(address))
}

func (a anvilCheats) StopImpersonatingAccount(address common.Address) error {
	return coded(a.s.node.StopImpersonating(address))
}

func (a anvilCheats) AutoImpersonateAccount(enabled bool) error {
	return coded(a.s.node.SetAutoImpersonate(enabled))
}

// ImpersonateSignature takes its two arguments side by side, or as a pair in one, which is how anvil 1.7.1 wants them.
func (a anvilCheats) ImpersonateSignature(first wire.SignatureOrPair, address *common.Address) error {
	if (first.Address == nil) == (address == nil) {
		return invalid("want a signature and an address")
	}
	return coded(a.s.node.ImpersonateSignature(first.Signature, *cmp.Or(first.Address, address)))
}

func (a anvilCheats) SetNextBlockPrevRandao(value wire.Word) error {
	return anvilChain(a).SetPrevRandao(value)
}

func (a anvilCheats) SetBalance(address common.Address, wei wire.Big) error {
	return coded(a.s.node.SetBalance(address, wei.Int()))
}

func (a anvilCheats) AddBalance(address common.Address, wei wire.Big) error {
	return coded(a.s.node.AddBalance(address, wei.Int()))
}

func (a anvilCheats) SetNonce(address common.Address, nonce wire.Uint) error {
	return coded(a.s.node.SetNonce(address, uint64(nonce)))
}

func (a anvilCheats) SetCode(address common.Address, code hexutil.Bytes) error {
	return coded(a.s.node.SetCode(address, code))
}

func (a anvilCheats) SetStorageAt(address common.Address, slot, value wire.Word) (bool, error) {
	return done(a.s.node.SetStorage(address, slot.Hash(), value.Hash()))
}

func (a anvilCheats) DealERC20(ctx context.Context, holder, token common.Address, amount wire.Big) error {
	return coded(a.s.node.DealERC20(a.s.caller(ctx), token, holder, amount.Int()))
}

func (a anvilCheats) SetERC20Balance(ctx context.Context, holder, token common.Address, amount wire.Big) error {
	return a.DealERC20(ctx, holder, token, amount)
}

func (a anvilCheats) SetERC20Allowance(ctx context.Context, owner, spender, token common.Address, amount wire.Big) error {
	return coded(a.s.node.SetERC20Allowance(a.s.caller(ctx), token, owner, spender, amount.Int()))
}

// tenderlyAPI has Tenderly's names for the balance cheats.
type tenderlyAPI struct{ s *Server }

func (t tenderlyAPI) SetBalance(address common.Address, wei wire.Big) error {
	return anvilCheats(t).SetBalance(address, wei)
}

func (t tenderlyAPI) AddBalance(address common.Address, wei wire.Big) error {
	return anvilCheats(t).AddBalance(address, wei)
}
