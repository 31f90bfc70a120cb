package client

import (
	"context"
	"fmt"
	"sync"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/world/abitype"
	"github.com/tatami/tatami/world/solidity"
)

var (
	worldABI    = abiOf(solidity.World)
	baseABI     = abiOf(solidity.Base)
	executorABI = abiOf(solidity.Executor)
	roomsABI    = abiOf(solidity.Rooms)
	spawnerABI  = abiOf(solidity.Spawner)
)

func abiOf(artifact *executor.Artifact) func() *abitype.ABI {
	return sync.OnceValue(func() *abitype.ABI {
		parsed, err := abitype.ParseABI(artifact.ABIJSON())
		if err != nil {
			panic(err) // the artifacts are built in
		}
		return parsed
	})
}

// Contract is any contract whose ABI is known.
type Contract struct {
	Address common.Address
	ABI     *abitype.ABI
	client  *Client
}

// Contract returns the contract at an address. It reads nothing.
func (c *Client) Contract(address common.Address, abi *abitype.ABI) Contract {
	return Contract{address, abi, c}
}

// Client returns the client that reaches the contract.
func (c Contract) Client() *Client { return c.client }

// Call calls a function, by its name or signature, and returns its results. It changes nothing.
func (c Contract) Call(ctx context.Context, function string, args ...any) ([]abitype.Value, error) {
	entry, data, err := c.encode(function, args)
	if err != nil {
		return nil, err
	}
	output, err := c.client.Call(ctx, c.Address, nil, data)
	if err != nil {
		return nil, err
	}
	return c.results(entry, output)
}

func (c Contract) results(function abitype.Entry, output []byte) ([]abitype.Value, error) {
	values, err := abitype.Unpack(function.Outputs, output)
	if err != nil {
		return nil, fmt.Errorf("%s gave no valid answer to %s: %w", c.Address, function.Signature, err)
	}
	return values, nil
}

// Send sends a transaction that calls a function, by its name or signature. See [Client.Send].
func (c Contract) Send(ctx context.Context, function string, args ...any) (*types.Receipt, error) {
	_, data, err := c.encode(function, args)
	if err != nil {
		return nil, err
	}
	return c.client.Send(ctx, c.Address, nil, data)
}

func (c Contract) encode(function string, args []any) (abitype.Entry, []byte, error) {
	entry, err := c.ABI.Function(function, len(args))
	if err != nil {
		return entry, nil, err
	}
	data, err := entry.Encode(args...)
	return entry, data, err
}

// callOne returns the first result of a function of a built-in contract.
func callOne[T any](ctx context.Context, c Contract, function string, args ...any) (result T, err error) {
	values, err := c.Call(ctx, function, args...)
	if err != nil {
		return result, err
	}
	return values[0].(T), nil
}
