package node

import (
	"context"

	"github.com/ethereum/go-ethereum/core/types"
)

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

func withSidecar(tx *types.Transaction, sidecar *types.BlobTxSidecar) *types.Transaction {
	if sidecar == nil {
		return tx
	}
	return tx.WithBlobTxSidecar(sidecar)
}
