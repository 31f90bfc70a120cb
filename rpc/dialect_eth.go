package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/node/wallet"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// hardhatEth holds the eth_ methods that Hardhat's node answers in its own way.
type hardhatEth struct{ s *Server }

// Accounts leaves out the impersonated accounts, or ethers.getSigners would grow with them.
func (h hardhatEth) Accounts() []common.Address {
	return each(h.s.node.DevAccounts(), func(a wallet.Account) common.Address { return a.Address })
}

// PendingTransactions lists the whole pool.
func (h hardhatEth) PendingTransactions(ctx context.Context) (json.RawMessage, error) {
	return h.s.transactionList(ctx, slices.Concat(h.s.node.Pool()))
}

// Call runs from the first dev account and with a base fee of 0, unless told otherwise.
func (h hardhatEth) Call(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (json.RawMessage, error) {
	overrides := wire.Overrides(state, block)
	overrides.Block.BaseFee = cmp.Or(overrides.Block.BaseFee, new(big.Int))
	request := h.s.sender(r)
	return inTurn(ctx, h.s, h.s.callMemory(request.Gas), func(ctx context.Context) (json.RawMessage, error) {
		output, err := h.s.call(ctx, request, at.Ref(), overrides)
		return output, h.s.hardhatCallError(err, func(tracer node.NewTracer) error {
			return h.s.node.TraceCall(ctx, request, at.Ref(), overrides, tracer)
		})
	})
}

func (h hardhatEth) EstimateGas(ctx context.Context, r wire.Request, at *wire.BlockID, state *wire.StateOverrides, block *wire.BlockOverrides) (hexutil.Uint64, error) {
	request, overrides := h.s.sender(r), wire.Overrides(state, block)
	return inTurn(ctx, h.s, h.s.callMemory(request.Gas), func(ctx context.Context) (hexutil.Uint64, error) {
		gas, err := h.s.estimate(ctx, request, at.Or(node.Pending), overrides)
		return hexutil.Uint64(gas), h.s.hardhatCallError(err, func(tracer node.NewTracer) error {
			return h.s.node.TraceCall(ctx, request, at.Or(node.Pending), overrides, tracer)
		})
	})
}

func (h hardhatEth) SendTransaction(r wire.Request) (common.Hash, error) {
	request := h.s.sender(r)
	request.Gas = new(h.gas(request.Gas))
	hash, err := h.s.node.Send(h.s.ctx, request)
	if err != nil {
		return hash, h.s.hardhatRefusal(err, request)
	}
	return hash, h.failure(hash)
}

func (h hardhatEth) SendRawTransaction(tx wire.Signed) (common.Hash, error) {
	hash, err := h.s.node.SendRaw(h.s.ctx, tx.Transaction)
	if err != nil {
		if known, _ := h.s.transaction(tx.Hash()); known != nil && known.Receipt == nil { // otherwise the node's own error is clear enough
			return hash, hardhatError(codeServer, "Known transaction: %s", tx.Hash())
		}
		return hash, h.s.hardhatRefusal(err, requestOf(tx.Transaction))
	}
	return hash, h.failure(hash)
}

// gas returns a send's gas limit. Hardhat's node makes no estimate: a send that names no gas gets all that a
// transaction may have.
//
// Older releases of hardhat-ethers give every send the gas of a whole Hardhat block, without asking the node.
// A chain with anvil's smaller blocks would refuse them all, so there they get a whole block too.
func (h hardhatEth) gas(given *uint64) uint64 {
	switch {
	case given == nil:
		return min(h.s.node.Info().GasLimit, params.MaxTxGas)
	case *given == HardhatGasLimit && h.s.node.Info().GasLimit == node.DefaultGasLimit:
		return node.DefaultGasLimit
	default:
		return *given
	}
}

// failure returns the error of a transaction that was mined at once and failed, and otherwise nil.
func (h hardhatEth) failure(hash common.Hash) error {
	tx, err := h.s.transaction(hash)
	if tx == nil || tx.Err == "" || !h.s.node.Info().Automine {
		return err
	}
	return h.s.hardhatFailure(tx.Err, tx.Output, &hash, func(tracer node.NewTracer) error {
		return h.s.node.TraceTransaction(h.s.ctx, hash, tracer)
	})
}

type hardhatWeb3 struct{ s *Server }

// ClientVersion begins with the name by which Hardhat's plugins know its node.
func (h hardhatWeb3) ClientVersion() string {
	return "HardhatNetwork/compatible/tatami/" + h.s.config.Version
}
