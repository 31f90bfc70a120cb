package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

// Transfer hands an account all that the client's account owns: the world, its models and its systems. The right to
// write a model goes too, where the client's account may take it from itself.
//
// It is one transaction. A world of version 1 takes one for each change, with the world itself given up last, so that
// a second run finishes an interrupted one.
func (w *World) Transfer(ctx context.Context, to common.Address) ([]*types.Receipt, error) {
	switch to {
	case w.client.From():
		return nil, fmt.Errorf("%s is the sender: give the new owner", to)
	case common.Address{}, w.Address:
		return nil, fmt.Errorf("nobody could ever act as %s: give the new owner", to)
	}
	calls, err := w.transferCalls(ctx, to)
	if err != nil {
		return nil, err
	}
	if len(calls) == 0 {
		return nil, fmt.Errorf("%s owns nothing in the world at %s", w.client.From(), w.Address)
	}
	if receipt, err := w.Multicall(ctx, calls...); err == nil {
		return []*types.Receipt{receipt}, nil
	} else if !errors.Is(err, ErrOldWorld) {
		return nil, err
	}
	var receipts []*types.Receipt
	for _, call := range calls {
		receipt, err := w.client.Send(ctx, w.Address, nil, call)
		if err != nil {
			return receipts, fmt.Errorf("after %d of %d transactions: %w", len(receipts), len(calls), err)
		}
		receipts = append(receipts, receipt)
	}
	return receipts, nil
}

func (w *World) transferCalls(ctx context.Context, to common.Address) (calls [][]byte, err error) {
	// handOver plans to move a role, "Owner" or "Writer", if the account has it.
	handOver := func(role string, resource Resource) error {
		if has, err := callOne[bool](ctx, w.Contract, "is"+role, resource[:], w.client.From()); !has {
			return err
		}
		grant, grantErr := w.Encode("grant"+role, resource[:], to)
		revoke, revokeErr := w.Encode("revoke"+role, resource[:], w.client.From())
		calls = append(calls, grant, revoke)
		return errors.Join(grantErr, revokeErr)
	}
	ownsWorld, err := w.IsOwner(ctx, Resource{}, w.client.From())
	if err != nil {
		return nil, err
	}
	models, err := w.ModelNames(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range models {
		model := ModelResource(name)
		owns, err := w.IsOwner(ctx, model, w.client.From())
		if err == nil && (owns || ownsWorld) {
			err = errors.Join(handOver("Writer", model), handOver("Owner", model))
		}
		if err != nil {
			return nil, err
		}
	}
	systems, err := w.SystemAddresses(ctx)
	if err != nil {
		return nil, err
	}
	for _, system := range systems {
		if err := handOver("Owner", SystemResource(system)); err != nil {
			return nil, err
		}
	}
	err = handOver("Owner", Resource{})
	return calls, err
}
