package rpc

import (
	"context"
	"encoding/json"
	"math"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/rpc/internal/wire"
)

// controls holds the methods that evm_, anvil_ and hardhat_ share.
type controls struct{ s *Server }

func (c controls) Snapshot() (hexutil.Uint64, error) {
	id, err := c.s.node.Snapshot()
	return hexutil.Uint64(id), coded(err)
}

func (c controls) Revert(id wire.Big) (bool, error) {
	if !id.Int().IsUint64() {
		return false, nil
	}
	return answer(c.s.node.Revert(id.Int().Uint64()))
}

func (c controls) SetAutomine(enabled bool) error { return coded(c.s.node.SetAutomine(enabled)) }

// SetIntervalMining takes seconds, as anvil does. Hardhat's node takes milliseconds.
func (c controls) SetIntervalMining(seconds wire.Uint) error {
	if seconds > math.MaxInt64/wire.Uint(time.Second) {
		return invalid("an interval of %d seconds is too long", seconds)
	}
	return coded(c.s.node.SetIntervalMining(time.Duration(seconds) * time.Second))
}

func (c controls) SetBlockGasLimit(gas wire.Uint) (bool, error) {
	return done(c.s.node.SetBlockGasLimit(uint64(gas)))
}

func (c controls) IncreaseTime(seconds wire.Uint) (int64, error) {
	return answer(c.s.node.IncreaseTime(uint64(seconds)))
}

func (c controls) SetNextBlockTimestamp(timestamp wire.Uint) error {
	return coded(c.s.node.SetNextBlockTimestamp(uint64(timestamp)))
}

// SetTime takes seconds, or, as Ganache and anvil do, JavaScript's milliseconds.
func (c controls) SetTime(timestamp wire.Uint) (uint64, error) {
	if timestamp > 1e12 {
		timestamp /= 1000
	}
	return answer(c.s.node.SetTime(uint64(timestamp)))
}

// mostDetailedBlocks bounds the blocks that one mine_detailed mines and returns.
const mostDetailedBlocks = 10_000

// Mine_detailed mines, and returns the new blocks with their transactions.
func (c controls) Mine_detailed(ctx context.Context, o *wire.MineOptions) ([]json.RawMessage, error) {
	options := o.Options()
	if options.Blocks > mostDetailedBlocks {
		return nil, invalid("mine_detailed returns at most %d blocks: use anvil_mine for more", mostDetailedBlocks)
	}
	count, blocks := options.Blocks, []json.RawMessage{}
	for range count { // one at a time, since other clients' blocks may come between
		options.Blocks = 1
		b, err := c.s.node.Mine(c.s.caller(ctx), options)
		if err != nil {
			return nil, coded(err)
		}
		blocks, options.Timestamp = append(blocks, wire.Block(b, true)), nil
	}
	return blocks, nil
}

// evmAPI holds the methods that only evm_ has in this form.
type evmAPI struct{ s *Server }

// Mine answers "0x0", as Ganache did and anvil does.
func (e evmAPI) Mine(ctx context.Context, o *wire.MineOptions) (hexutil.Uint, error) {
	_, err := e.s.node.Mine(e.s.caller(ctx), o.Options())
	return 0, coded(err)
}

func (e evmAPI) SetAccountNonce(address common.Address, nonce wire.Uint) error {
	return anvilCheats(e).SetNonce(address, nonce)
}
