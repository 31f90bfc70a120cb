package index

import (
	"context"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/index/follow"
)

// Source is a chain whose logs have their timestamps. The index calls Wait from one goroutine, and the rest from another.
type Source interface {
	follow.Source
	// Calls returns, for each of some logs, what its transaction called. If the chain no longer has one of them, the
	// error is [follow.ErrMoved].
	Calls(ctx context.Context, logs []*types.Log) ([]follow.Call, error)
	// Wait returns when the chain may have changed. It fails only when it never will again, or ctx ends.
	Wait(ctx context.Context) error
}

// Scope returns the [Config.Scope] of a source that delivers one world, or all if the address is zero. It is stored
// in the index, so its wording is part of the format.
func Scope(world common.Address, fromBlock uint64) string {
	if world == (common.Address{}) {
		return fmt.Sprintf("every world from block %d", fromBlock)
	}
	return fmt.Sprintf("the world %s from block %d", world, fromBlock)
}

// Remote returns the source for any chain that speaks JSON-RPC. It delivers the logs of one world, or of all if
// world is zero, and looks for new blocks at each poll.
func Remote(client *rpc.Client, world common.Address, poll time.Duration) Source {
	chain := &follow.Remote{Client: client}
	if world != (common.Address{}) {
		chain.Addresses = []common.Address{world}
	}
	return polled{chain, poll}
}

type polled struct {
	*follow.Remote
	poll time.Duration
}

func (p polled) Logs(ctx context.Context, blocks follow.Range, topics []common.Hash) ([]*types.Log, error) {
	logs, err := p.Remote.Logs(ctx, blocks, topics)
	if err != nil {
		return nil, err
	}
	return logs, p.AddTimes(ctx, logs)
}

func (p polled) Wait(ctx context.Context) error {
	select {
	case <-time.After(p.poll):
	case <-ctx.Done():
	}
	return ctx.Err()
}
