package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/crypto/kzg4844"
	"github.com/ethereum/go-ethereum/params"

	"github.com/tatami/tatami/internal/limit"
)

// SendRaw adds a signed transaction to the pool. Under automine, one that is
// next in its sender's nonces has its receipt when SendRaw returns.
func (n *Node) SendRaw(ctx context.Context, signed *types.Transaction) (common.Hash, error) {
	tx, err := n.view().rules.recover(signed)
	if err != nil {
		return common.Hash{}, err
	}
	return n.submit(ctx, tx.From, func(*draft) (*Tx, error) { return tx, nil })
}

// Send completes a request from a dev account or an impersonated one, and sends
// it as SendRaw does. If it has no gas and would revert, it gets the block's.
func (n *Node) Send(ctx context.Context, r Request) (common.Hash, error) {
	if err := n.canSend(n.view(), r.From); err != nil {
		return common.Hash{}, err
	}
	return n.SendUnsigned(ctx, r)
}

// SendUnsigned is Send for any sender.
func (n *Node) SendUnsigned(ctx context.Context, r Request) (common.Hash, error) {
	sidecar, err := n.view().rules.prepareTx(&r)
	if err != nil {
		return common.Hash{}, err
	}
	return n.submit(ctx, r.From, func(d *draft) (*Tx, error) { return n.complete(ctx, &d.view, r, sidecar) })
}

func (n *Node) submit(ctx context.Context, from common.Address, build func(*draft) (*Tx, error)) (hash common.Hash, err error) {
	change := func(d *draft) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		tx, err := build(d)
		if err != nil {
			return err
		}
		if err := n.admit(d, tx); err != nil {
			return err
		}
		hash, d.arrived = tx.Hash(), []*Tx{tx}
		return nil
	}
	err = n.patiently(ctx, sendPatience, notFrom(from), func(cold *coldTxs) error {
		return n.tryWrite(func(d *draft) error {
			d.cold = cold
			return change(d)
		})
	})
	if err != nil {
		return common.Hash{}, err
	}
	return hash, nil
}

func (n *Node) canSend(v *view, from common.Address) error {
	if n.keys[from] == nil && !v.impersonates(from) {
		return fmt.Errorf("%w for %s: it is neither a dev account nor impersonated", ErrNoSigner, from)
	}
	return nil
}

// recover finds a signed transaction's sender and checks its blobs.
func (r *rules) recover(signed *types.Transaction) (*Tx, error) {
	if err := cmp.Or(r.checkForm(signed), checkAmounts(signed)); err != nil {
		return nil, err
	}
	from, err := types.Sender(r.signer, signed)
	if err != nil {
		return nil, rejected("invalid signature: %w", err)
	}
	tx := &Tx{Transaction: signed, From: from, Sidecar: signed.BlobTxSidecar()}
	if tx.Sidecar == nil {
		return tx, nil
	}
	tx.Transaction = signed.WithoutBlobTxSidecar()
	return tx, checkSidecar(tx.Sidecar, tx.BlobHashes())
}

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

// prepareTx prepares a request that is to become a transaction.
func (r *rules) prepareTx(request *Request) (*types.BlobTxSidecar, error) {
	if request.ChainID != nil && request.ChainID.Cmp(r.chain.ChainID) != 0 {
		return nil, r.wrongChain(request.ChainID)
	}
	if err := request.prepare(r); err != nil {
		return nil, err
	}
	return request.sidecar()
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

// fill gives a prepared request its nonce, gas and fees. With force, a request
// that would fail gets all the gas there is. On a fork v must not have been published.
func (n *Node) fill(ctx context.Context, v *view, r Request, force bool) (*Tx, error) {
	if r.Nonce == nil {
		if err := v.keepAccount(r.From, r.To); err != nil {
			return nil, err
		}
		r.Nonce = new(v.nextNonce(r.From))
	}
	if r.Gas == nil {
		ctx, cancel := n.bounded(ctx)
		defer cancel()
		s, err := n.pendingEnv(ctx, v)
		if err != nil {
			return nil, err
		}
		free := r
		free.GasPrice, free.MaxFeePerGas, free.MaxPriorityFeePerGas, free.MaxFeePerBlobGas = nil, nil, nil, nil
		gas, err := n.estimate(ctx, s, free, v.mayTickBefore(s))
		if err != nil && (!force || ctx.Err() != nil || !isVerdict(err)) {
			return nil, err
		} else if err != nil {
			gas = min(n.maxTxGas(v.nextBlock.GasLimit), n.config.CallGas)
		}
		r.Gas = &gas
	}
	n.fillFees(v, &r)
	return r.unsigned(v.rules, *r.Nonce, *r.Gas), nil
}

// complete fills and signs a prepared request.
func (n *Node) complete(ctx context.Context, v *view, r Request, sidecar *types.BlobTxSidecar) (*Tx, error) {
	tx, err := n.fill(ctx, v, r, true)
	if err != nil {
		return nil, err
	}
	tx.Sidecar = sidecar
	tx.Transaction, err = n.sign(v.rules, tx)
	return tx, err
}

// sign signs tx with its sender's key, if the node has it.
func (n *Node) sign(r *rules, tx *Tx) (*types.Transaction, error) {
	if err := r.checkForm(tx.Transaction); err != nil {
		return nil, err
	}
	if key := n.keys[tx.From]; key != nil {
		return types.SignTx(tx.Transaction, r.signer, key)
	}
	return tx.WithSignature(r.signer, impersonation(tx.From))
}

// impersonation is a well-formed signature made out of a sender's address, so
// that each sender's transaction has its own bytes, and so its own hash.
func impersonation(sender common.Address) []byte {
	signature := make([]byte, crypto.SignatureLength)
	crypto.S256().Params().Gx.FillBytes(signature[:32]) // on the curve, for clients that try to recover
	signature[32] = 1
	copy(signature[64-common.AddressLength:], sender[:])
	return signature
}

// Fill returns the unsigned transaction that Send would make of a request. It
// fails as EstimateGas does.
func (n *Node) Fill(ctx context.Context, r Request) (*types.Transaction, error) {
	sidecar, err := n.view().rules.prepareTx(&r)
	if err != nil {
		return nil, err
	}
	tx, err := readAsSender(ctx, n, r.From, func(v *view) (*Tx, error) { return n.fill(ctx, v, r, false) })
	if err != nil {
		return nil, err
	}
	return withSidecar(tx.Transaction, sidecar), nil
}

// SignTransaction completes and signs a dev account's request, and sends nothing.
func (n *Node) SignTransaction(ctx context.Context, r Request) (*types.Transaction, error) {
	sidecar, err := n.view().rules.prepareTx(&r)
	if err = errors.Join(n.hasKey(r.From), err); err != nil {
		return nil, err
	}
	tx, err := readAsSender(ctx, n, r.From, func(v *view) (*Tx, error) { return n.complete(ctx, v, r, sidecar) })
	if err != nil {
		return nil, err
	}
	return withSidecar(tx.Transaction, sidecar), nil
}

func withSidecar(tx *types.Transaction, sidecar *types.BlobTxSidecar) *types.Transaction {
	if sidecar == nil {
		return tx
	}
	return tx.WithBlobTxSidecar(sidecar)
}

func (n *Node) hasKey(address common.Address) error {
	if n.keys[address] == nil {
		return fmt.Errorf("%w for %s: it is not a dev account", ErrNoSigner, address)
	}
	return nil
}

// SignHash signs with a dev account's key. The last of the 65 bytes is 27 or 28.
func (n *Node) SignHash(signer common.Address, hash common.Hash) ([]byte, error) {
	if err := n.hasKey(signer); err != nil {
		return nil, err
	}
	signature, err := crypto.Sign(hash[:], n.keys[signer])
	if err != nil {
		return nil, err
	}
	signature[crypto.RecoveryIDOffset] += 27
	return signature, nil
}
