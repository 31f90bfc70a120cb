package node

import (
	"context"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// SendRaw adds a signed transaction to the pool. Under automine, one that is
// next in its sender's nonces has its receipt when SendRaw returns.
func (n *Node) SendRaw(ctx context.Context, signed *types.Transaction) (common.Hash, error) {
	tx, err := n.recover(n.view().rules, signed)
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
