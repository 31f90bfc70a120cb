package follow

import (
	"context"
	"errors"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
)

var (
	// ErrTooWide marks an error of [Source.Logs] that a shorter range might avoid.
	ErrTooWide = errors.New("the range of blocks was refused")
	// ErrMoved says that the chain changed under a step, which is then taken again.
	ErrMoved = errors.New("the chain changed while its logs were read")
	// ErrLagging says that a provider has kept answering from replicas that lack something which it showed before.
	ErrLagging = errors.New("the provider is behind")
)

// Block names a block. Its zero value is no block.
type Block struct {
	Number uint64
	Hash   common.Hash
}

// Range is the blocks from a height up to and including another block.
type Range struct {
	From uint64
	To   Block
	// Parent is the hash of the block before From, or zero if that is not known.
	Parent common.Hash
	// Head is the height of the chain.
	Head uint64
}

// Source is a chain, which may change between any two calls.
type Source interface {
	// Head returns the latest block.
	Head(ctx context.Context) (Block, error)
	// Hash returns the hash of the block at a height, or zero if there is none.
	Hash(ctx context.Context, number uint64) (common.Hash, error)
	// GenesisLogs returns the logs of a world that the chain began with, as logs of its first block.
	GenesisLogs(ctx context.Context) ([]*types.Log, error)
	// Logs returns, oldest first, every log of a range whose first topic is among topics, or all if there are none.
	Logs(ctx context.Context, blocks Range, topics []common.Hash) ([]*types.Log, error)
}

// Sink takes a chain's logs, and remembers some of the blocks that it has passed.
type Sink interface {
	// Known returns the last remembered block that is no higher than number, or zero if there is none. The block
	// of the last Advance is always remembered.
	Known(ctx context.Context, number uint64) (Block, error)
	// Advance takes the logs of the blocks after one block, which is zero at first, up to and including another.
	Advance(ctx context.Context, after, to Block, head uint64, logs []*types.Log) error
	// Rewind undoes all that came after a block that Known gave.
	Rewind(ctx context.Context, kept Block, head uint64) error
}
