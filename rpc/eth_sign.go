package rpc

import (
	"context"

	"github.com/ethereum/go-ethereum/accounts"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/rpc/internal/wire"
)

// ethSign signs with the dev accounts' keys.
type ethSign struct{ s *Server }

func (e ethSign) Accounts() []common.Address {
	return append([]common.Address{}, e.s.node.Accounts()...)
}

func (e ethSign) RequestAccounts() []common.Address { return e.Accounts() }

func (e ethSign) Sign(signer common.Address, message hexutil.Bytes) (hexutil.Bytes, error) {
	return answer(e.s.node.SignHash(signer, common.Hash(accounts.TextHash(message))))
}

func (e ethSign) SignTypedData_v4(signer common.Address, data wire.TypedData) (hexutil.Bytes, error) {
	return answer(e.s.node.SignHash(signer, data.Digest))
}

// SignTypedData is EIP-712's own name for version 4.
func (e ethSign) SignTypedData(signer common.Address, data wire.TypedData) (hexutil.Bytes, error) {
	return e.SignTypedData_v4(signer, data)
}

func (e ethSign) SignTransaction(ctx context.Context, r wire.Request) (hexutil.Bytes, error) {
	tx, err := inTurn(ctx, e.s, e.s.callMemory(nil), func(ctx context.Context) (*types.Transaction, error) {
		return e.s.node.SignTransaction(ctx, e.s.sender(r))
	})
	if err != nil {
		return nil, coded(err)
	}
	return tx.MarshalBinary()
}

type personalAPI struct{ s *Server }

// Sign takes the password that some clients add. No dev account has one.
func (p personalAPI) Sign(message hexutil.Bytes, signer common.Address, _ *string) (hexutil.Bytes, error) {
	return ethSign(p).Sign(signer, message)
}
