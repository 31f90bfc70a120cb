package connect

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/cmd/internal/flags"
	"github.com/tatami/tatami/internal/input"
)

// BlockFlag takes a block's number, hash or tag. [Conn.BlockNumber] reads it.
func BlockFlag(usage string, value rpc.BlockNumber, name string) cli.Flag {
	defaultText := value.String()
	if value >= 0 {
		defaultText = fmt.Sprint(value.Int64())
	}
	return flags.Custom(input.Block, "", usage, rpc.BlockNumberOrHashWithNumber(value), defaultText, name)
}

// Checkpoint is a block's number and hash. The hash is as the node reports it, since not every chain hashes a header
// as Ethereum does.
type Checkpoint struct {
	Number hexutil.Uint64
	Hash   common.Hash
}

// Checkpoint returns the zero value for a block that the chain does not have.
func (conn *Conn) Checkpoint(ctx context.Context, block rpc.BlockNumber) (point Checkpoint, err error) {
	err = conn.Eth.Client().CallContext(ctx, &point, "eth_getBlockByNumber", block, false)
	return point, err
}

// BlockNumber returns the number that a [BlockFlag] stands for now. The pending block has no logs yet, so it
// counts as the latest.
func (conn *Conn) BlockNumber(ctx context.Context, name string) (uint64, error) {
	block := flags.Value[rpc.BlockNumberOrHash](conn.CLI, name)
	var point Checkpoint
	var err error
	switch number, isNumber := block.Number(); {
	case !isNumber:
		err = conn.Eth.Client().CallContext(ctx, &point, "eth_getBlockByHash", block.BlockHash, false)
	case number >= 0:
		return uint64(number), nil
	case number == rpc.LatestBlockNumber || number == rpc.PendingBlockNumber:
		return conn.Eth.BlockNumber(ctx)
	default:
		point, err = conn.Checkpoint(ctx, number)
	}
	if err != nil {
		return 0, fmt.Errorf("--%s: %w", name, err)
	}
	if point == (Checkpoint{}) {
		return 0, fmt.Errorf("--%s: the chain has no block %s", name, &block)
	}
	return uint64(point.Number), nil
}

// readBlockFlag applies --block, if it was given. Any tag but pending becomes a number, so that all of a command's
// reads see one state.
func (conn *Conn) readBlockFlag(ctx context.Context) error {
	if !conn.CLI.IsSet("block") {
		return nil
	}
	block := flags.Value[rpc.BlockNumberOrHash](conn.CLI, "block")
	if tag, _ := block.Number(); tag == rpc.PendingBlockNumber {
		conn.block = big.NewInt(tag.Int64())
		return nil
	}
	number, err := conn.BlockNumber(ctx, "block")
	conn.block = new(big.Int).SetUint64(number)
	return err
}
