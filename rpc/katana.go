package rpc

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// katanaAPI holds katana's dev methods, which it has served as katana_ and as dev_.
type katanaAPI struct{ s *Server }

func (k katanaAPI) GenerateBlock(ctx context.Context) error {
	return anvilChain(k).Mine(ctx, nil, nil)
}

func (k katanaAPI) NextBlockTimestamp() uint64 { return k.s.node.NextBlockTimestamp() }

func (k katanaAPI) SetNextBlockTimestamp(timestamp wire.Uint) error {
	return controls(k).SetNextBlockTimestamp(timestamp)
}

func (k katanaAPI) IncreaseNextBlockTimestamp(seconds wire.Uint) error {
	_, err := controls(k).IncreaseTime(seconds)
	return err
}

func (k katanaAPI) SetStorageAt(address common.Address, slot, value wire.Word) error {
	return coded(k.s.node.SetStorage(address, slot.Hash(), value.Hash()))
}

type predeployedAccount struct {
	Address    common.Address `json:"address"`
	PublicKey  hexutil.Bytes  `json:"publicKey"`
	PrivateKey hexutil.Bytes  `json:"privateKey"`
	Balance    *hexutil.Big   `json:"balance"` // at genesis
}

func (k katanaAPI) PredeployedAccounts() []predeployedAccount {
	balance := (*hexutil.Big)(k.s.node.Info().DevBalance)
	return each(k.s.node.DevAccounts(), func(a wallet.Account) predeployedAccount {
		return predeployedAccount{a.Address, crypto.FromECDSAPub(&a.Key.PublicKey), crypto.FromECDSA(a.Key), balance}
	})
}
