package client

import (
	"context"

	"github.com/ethereum/go-ethereum/core/types"
)

// Encode returns the calldata of a call to a function, by its name or signature.
func (c Contract) Encode(function string, args ...any) ([]byte, error) {
	_, data, err := c.encode(function, args)
	return data, err
}

// Multicall sends calls to the world, each made by [Contract.Encode], in one transaction. All succeed, or none does.
func (w *World) Multicall(ctx context.Context, calls ...[]byte) (*types.Receipt, error) {
	if err := w.RequireVersion(ctx, 2, "a transaction of many calls"); err != nil {
		return nil, err
	}
	return w.Send(ctx, "multicall", calls)
}
