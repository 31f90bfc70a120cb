package node

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/internal/limit"
)

func checkAmounts(tx *types.Transaction) error {
	return cmp.Or(checkAmount("value", tx.Value(), 256), checkAmount("fee cap", tx.GasFeeCap(), 256), checkAmount("tip", tx.GasTipCap(), 256))
}

// checkForm refuses a transaction that no block under these rules could hold.
func (r *rules) checkForm(tx *types.Transaction) error {
	switch {
	case tx.Protected() && tx.ChainId().Cmp(r.chain.ChainID) != 0:
		return r.wrongChain(tx.ChainId())
	case tx.Type() == types.SetCodeTxType && !r.IsPrague:
		return rejected("%w: EIP-7702 needs the Prague hardfork", types.ErrTxTypeNotSupported)
	case tx.Type() == types.SetCodeTxType && len(tx.SetCodeAuthorizations()) == 0:
		return rejection(core.ErrEmptyAuthList)
	case tx.Type() == types.BlobTxType:
		if slices.ContainsFunc(tx.BlobHashes(), func(h common.Hash) bool { return !kzg4844.IsValidVersionedHash(h[:]) }) {
			return rejected("a blob hash has an unknown version")
		}
		return r.checkBlobCount(len(tx.BlobHashes()))
	}
	return nil
}

func (r *rules) wrongChain(id *big.Int) error {
	return rejected("invalid chain id for signer: have %v, want %v", id, r.chain.ChainID)
}

// admit puts tx in d's pool, or says why it may not be there.
func (n *Node) admit(d *draft, tx *Tx) error {
	if err := d.keepAccount(tx.From, tx.To()); err != nil {
		return err
	}
	s := n.nextEnv(&d.view, wallTime())
	if err := n.check(&d.view, s, tx); err != nil {
		return err
	}
	old := d.pool.at(tx.From, tx.Nonce())
	// Under automine a transaction that is next in line only passes through,
	// and a full pool must not shut out the one that would drain it.
	passing := d.automine && tx.Nonce() == d.state.Account(tx.From).Nonce
	switch {
	case n.options.RefuseWaiting && d.automine && tx.Nonce() > d.nextNonce(tx.From):
		return rejected("%w: next nonce %d, tx nonce %d", core.ErrNonceTooHigh, d.nextNonce(tx.From), tx.Nonce())
	case old != nil && old.Hash() == tx.Hash():
		return rejected("transaction already imported")
	case old != nil && tx.GasFeeCapCmp(old.Transaction) <= 0:
		return rejected("replacement transaction underpriced: it must offer more than %v", old.GasFeeCap())
	case !passing && old == nil && d.pool.size >= n.config.PoolSize:
		return rejection(limit.Pool.Errorf("the pool is full, with %d transactions", d.pool.size))
	case !passing && d.pool.bytes+tx.weight() > maxPoolBytes:
		return rejected("the pool is full: it holds at most %d MiB", maxPoolBytes>>20)
	}
	tx.arrival, tx.lowOffer = d.pool.arrivals, s.underpriced(tx) != nil
	d.pool.add(tx)
	return nil
}

// check refuses a transaction that could not run in s, v's next block, even with
// the gap in its nonces filled.
func (n *Node) check(v *view, s blockEnv, tx *Tx) error {
	if err := v.rules.checkForm(tx.Transaction); err != nil {
		return err
	}
	msg, sender := s.message(tx), v.state.Account(tx.From)
	least, err := intrinsicGas(msg, v.rules.Rules)
	if err == nil && msg.To == nil {
		err = v.rules.checkInitCode(msg.Data)
	}
	cost := tx.Cost()
	if v.rules.Free {
		cost = tx.Value()
	}
	checked := !n.config.DisablePoolBalanceChecks
	switch most := n.maxTxGas(s.header.GasLimit); {
	case err != nil:
		return rejection(err)
	case checked && tx.Gas() < least:
		err = rejected("%w: have %d, want %d", ErrIntrinsicGasLow, tx.Gas(), least)
		return &ShortfallError{err, new(big.Int).SetUint64(tx.Gas()), new(big.Int).SetUint64(least)}
	case checked && tx.Gas() > most:
		return rejected("%w: %d is above the gas limit, %d", ErrIntrinsicGasHigh, tx.Gas(), most)
	case tx.Nonce() < sender.Nonce:
		return rejected("%w: next nonce %d, tx nonce %d", core.ErrNonceTooLow, sender.Nonce, tx.Nonce())
	case tx.Nonce() == math.MaxUint64:
		return rejection(core.ErrNonceMax)
	case !checked:
	case tx.GasFeeCapIntCmp(tx.GasTipCap()) < 0:
		return rejection(core.ErrTipAboveFeeCap)
	case s.underpriced(tx) != nil && (v.automine || !n.options.PoolUnderpriced):
		return s.underpriced(tx)
	case v.minGasPrice != nil && tx.GasFeeCapIntCmp(v.minGasPrice) < 0:
		return rejected("transaction underpriced: the minimum gas price is %v", v.minGasPrice)
	case sender.Balance.CmpBig(cost) < 0:
		err = rejected("%w: address %s have %v want %v", core.ErrInsufficientFunds, tx.From, &sender.Balance, cost)
		return &ShortfallError{err, sender.Balance.ToBig(), cost}
	}
	return nil
}

func (n *Node) maxTxGas(blockGasLimit uint64) uint64 {
	if n.config.EnableTxGasLimit {
		return min(blockGasLimit, params.MaxTxGas)
	}
	return blockGasLimit
}
