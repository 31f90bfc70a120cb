package client

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/schema"
)

// Array is a field of one record that is an array. What its methods cost does not grow with its length.
type Array struct {
	// Elem is the type of its elements.
	Elem abitype.Type

	world *World
	field fieldOf
}

// Array returns a field that is an array, named as for [World.SetField]. A world of version 1 is refused.
func (w *World) Array(ctx context.Context, model schema.Model, keys []any, field string) (*Array, error) {
	f, err := findField(model, keys, field)
	if err != nil {
		return nil, err
	}
	if f.Type.Kind != abitype.Array {
		return nil, fmt.Errorf("model %s: field %s is a %s, and no array", model.Name, f.Name, f.Type)
	}
	if err := w.RequireVersion(ctx, 2, "access to an array's elements"); err != nil {
		return nil, err
	}
	return &Array{*f.Type.Elem, w, f}, nil
}

// Len returns the number of elements.
func (a *Array) Len(ctx context.Context) (uint64, error) {
	length, err := callOne[*big.Int](ctx, a.world.Contract, "arrayLength", a.field.args()...)
	if err != nil {
		return 0, err
	}
	return length.Uint64(), nil
}

// Get reads one element.
func (a *Array) Get(ctx context.Context, index uint64) (abitype.Value, error) {
	data, err := callOne[[]byte](ctx, a.world.Contract, "element", a.field.args(index)...)
	if err != nil {
		return nil, err
	}
	return a.field.unpack(a.Elem, data)
}

// Set writes one element.
func (a *Array) Set(ctx context.Context, index uint64, element any) (*types.Receipt, error) {
	data, err := a.field.pack(a.Elem, element)
	if err != nil {
		return nil, err
	}
	return a.world.Send(ctx, "setElement", a.field.args(index, data)...)
}

// Push adds an element to the end, and creates the record if there is none.
func (a *Array) Push(ctx context.Context, element any) (*types.Receipt, error) {
	data, err := a.field.pack(a.Elem, element)
	if err != nil {
		return nil, err
	}
	return a.world.Send(ctx, "push", a.field.args(data)...)
}

// Pop removes the last element. The receipt's StorePopElement event holds it.
func (a *Array) Pop(ctx context.Context) (*types.Receipt, error) {
	return a.world.Send(ctx, "pop", a.field.args()...)
}
