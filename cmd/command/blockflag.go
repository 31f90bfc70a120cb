package command

import (
	"context"
	"fmt"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
	"github.com/urfave/cli/v2"

	"github.com/tatami/tatami/internal/input"
)

// blockFlag takes a block's number, hash or tag. [connection.blockNumber] reads it.
func blockFlag(usage string, value rpc.BlockNumber, name string) cli.Flag {
	defaultText := value.String()
	if value >= 0 {
		defaultText = fmt.Sprint(value.Int64())
	}
	return parsedFlag(input.Block, "", usage, rpc.BlockNumberOrHashWithNumber(value), defaultText, name)
}

// checkpoint is a block's number and hash. The hash is the node's own word, since not every chain hashes a header
// as Ethereum does.
type checkpoint struct {
	Number hexutil.Uint64
	Hash   common.Hash
}

// checkpoint returns the zero value for a block that the chain does not have.
func (conn *connection) checkpoint(ctx context.Context, block rpc.BlockNumber) (point checkpoint, err error) {
	err = conn.eth.Client().CallContext(ctx, &point, "eth_getBlockByNumber", block, false)
	return point, err
}

// blockNumber returns the number that a [blockFlag] stands for now. The pending block has no logs yet, so it
// counts as the latest.
func (conn *connection) blockNumber(ctx context.Context, name string) (uint64, error) {
	block := flagValue[rpc.BlockNumberOrHash](conn.cli, name)
	var point checkpoint
	var err error
	switch number, isNumber := block.Number(); {
	case !isNumber:
		err = conn.eth.Client().CallContext(ctx, &point, "eth_getBlockByHash", block.BlockHash, false)
	case number >= 0:
		return uint64(number), nil
	case number == rpc.LatestBlockNumber || number == rpc.PendingBlockNumber:
		return conn.eth.BlockNumber(ctx)
	default:
		point, err = conn.checkpoint(ctx, number)
	}
	if err != nil {
		return 0, fmt.Errorf("--%s: %w", name, err)
	}
	if point == (checkpoint{}) {
		return 0, fmt.Errorf("--%s: the chain has no block %s", name, &block)
	}
	return uint64(point.Number), nil
}

// readBlockFlag applies --block, if it was given. Any tag but pending becomes a number, so that all of a command's
// reads see one state.
func (conn *connection) readBlockFlag(ctx context.Context) error {
	if !conn.cli.IsSet("block") {
		return nil
	}
	block := flagValue[rpc.BlockNumberOrHash](conn.cli, "block")
	if tag, _ := block.Number(); tag == rpc.PendingBlockNumber {
		conn.block = big.NewInt(tag.Int64())
		return nil
	}
	number, err := conn.blockNumber(ctx, "block")
	conn.block = new(big.Int).SetUint64(number)
	return err
}
