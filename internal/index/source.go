package index

import (
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/internal/index/indexdb"
)

// ErrTooWide marks an error of [Source.Logs] that a shorter range might avoid.
var ErrTooWide = errors.New("the range of blocks was refused")

// Source is a chain, which may change between any two calls. The index calls Wait from one goroutine, and the
// rest from another.
type Source interface {
	// Head returns the latest block.
	Head(ctx context.Context) (indexdb.Block, error)
	// Hash returns the hash of the block at a height, or zero if there is none.
	Hash(ctx context.Context, number uint64) (common.Hash, error)
	// GenesisLogs returns the logs of a world that the chain began with, as logs of its first block.
	GenesisLogs(ctx context.Context) ([]*types.Log, error)
	// Logs returns, oldest first and with their timestamps, the logs whose first topic is among topics.
	Logs(ctx context.Context, from uint64, to indexdb.Block, topics []common.Hash) ([]*types.Log, error)
	// Calls returns what each of the transactions called.
	Calls(ctx context.Context, hashes []common.Hash) ([]indexdb.Call, error)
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
