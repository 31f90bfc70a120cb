package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// hardhatEVM holds the evm_ methods as Hardhat's node answers them.
type hardhatEVM struct{ s *Server }

func (h hardhatEVM) Mine(ctx context.Context, o *wire.MineOptions) (string, error) {
	options := o.Options()
	// Hardhat's node takes the parent's own timestamp here, and moves it on by a second.
	if at := options.Timestamp; at != nil && *at == h.s.node.Head().Header.Time {
		options.Timestamp = new(*at + 1)
	}
	_, err := h.s.node.Mine(h.s.caller(ctx), options)
	return "0", h.timeError(err, options.Timestamp)
}

// IncreaseTime returns the clock's whole distance from the wall clock, in decimal.
func (h hardhatEVM) IncreaseTime(seconds wire.Uint) (string, error) {
	offset, err := controls(h).IncreaseTime(seconds)
	return strconv.FormatInt(offset, 10), err
}

func (h hardhatEVM) SetNextBlockTimestamp(timestamp wire.Uint) (string, error) {
	err := h.s.node.SetNextBlockTimestamp(uint64(timestamp))
	return strconv.FormatUint(uint64(timestamp), 10), h.timeError(err, timestamp.Ptr())
}

// timeError restates the refusal of a timestamp that is not after the head's.
func (h hardhatEVM) timeError(err error, timestamp *uint64) error {
	switch parent := h.s.node.Head().Header.Time; {
	case !errors.Is(err, node.ErrInvalid) || timestamp == nil || *timestamp > parent:
		return coded(err)
	case *timestamp < parent:
		return hardhatError(codeServer, "Timestamp %d is lower than the previous block's timestamp %d", *timestamp, parent)
	default:
		return hardhatError(codeServer, "Timestamp %d is equal to the previous block's timestamp", parent)
	}
}

func (h hardhatEVM) SetAutomine(enabled bool) (bool, error) {
	return done(h.s.node.SetAutomine(enabled))
}

func (h hardhatEVM) SetIntervalMining(interval miningInterval) (bool, error) {
	return done(h.s.node.SetIntervalMining(time.Duration(interval)))
}

// miningInterval is read from a number of milliseconds, or from a range [least, most], as the range's middle.
type miningInterval time.Duration

// UnmarshalJSON implements json.Unmarshaler.
func (m *miningInterval) UnmarshalJSON(raw []byte) error {
	var bounds []wire.Uint
	if raw[0] != '[' {
		raw = slices.Concat([]byte("["), raw, []byte(","), raw, []byte("]"))
	}
	switch err := json.Unmarshal(raw, &bounds); {
	case err != nil:
		return err
	case len(bounds) != 2 || bounds[0] > bounds[1]:
		return errors.New("a range of intervals must be [least, most], in milliseconds")
	case bounds[1] > math.MaxInt64/wire.Uint(time.Millisecond):
		return errors.New("the interval is too long")
	}
	*m = miningInterval(time.Duration(bounds[0]+bounds[1]) * (time.Millisecond / 2))
	return nil
}

// hardhatControls holds the hardhat_ methods as Hardhat's node answers them. Most say true where anvil says null.
type hardhatControls struct{ s *Server }

// Mine gives the first block its usual time, and puts each later one an interval after its parent:
// a second at the least.
func (h hardhatControls) Mine(ctx context.Context, blocks, interval *wire.Uint) (bool, error) {
	_, err := h.s.node.Mine(h.s.caller(ctx), node.MineOptions{Blocks: blocks.Or(1), Spacing: new(max(interval.Or(1), 1))})
	return done(err)
}

// Reset ends a fork unless it is given one.
func (h hardhatControls) Reset(ctx context.Context, options *forking) (bool, error) {
	if options != nil && options.Forking == nil {
		options = nil
	}
	return done(anvilChain(h).Reset(ctx, options))
}

// DropTransaction reports whether the pool held the transaction.
func (h hardhatControls) DropTransaction(hash common.Hash) (bool, error) {
	if tx, err := h.s.transaction(hash); err != nil {
		return false, err
	} else if tx != nil && tx.Receipt != nil {
		return false, hardhatError(codeInvalid, "Transaction %s cannot be dropped because it's already mined", hash)
	}
	return answer(h.s.node.DropTransaction(hash))
}

func (h hardhatControls) ImpersonateAccount(address common.Address) (bool, error) {
	return done(h.s.node.Impersonate(address))
}

// StopImpersonatingAccount reports whether the account was impersonated.
func (h hardhatControls) StopImpersonatingAccount(address common.Address) (bool, error) {
	was := h.s.node.Impersonating(address)
	return answer(was, h.s.node.StopImpersonating(address))
}

func (h hardhatControls) SetBalance(address common.Address, wei wire.Big) (bool, error) {
	return done(h.s.node.SetBalance(address, wei.Int()))
}

func (h hardhatControls) SetNonce(address common.Address, nonce wire.Uint) (bool, error) {
	return done(h.s.node.SetNonce(address, uint64(nonce)))
}

func (h hardhatControls) SetCode(address common.Address, code hexutil.Bytes) (bool, error) {
	return done(h.s.node.SetCode(address, code))
}

func (h hardhatControls) SetCoinbase(address common.Address) (bool, error) {
	return done(h.s.node.SetCoinbase(address))
}

func (h hardhatControls) SetNextBlockBaseFeePerGas(fee wire.Big) (bool, error) {
	return done(h.s.node.SetNextBaseFee(fee.Int()))
}

func (h hardhatControls) SetMinGasPrice(price wire.Big) (bool, error) {
	return done(h.s.node.SetMinGasPrice(price.Int()))
}

func (h hardhatControls) SetPrevRandao(value wire.Word) (bool, error) {
	return done(h.s.node.SetPrevRandao(value.Hash()))
}

func (h hardhatControls) SetLoggingEnabled(enabled bool) bool {
	anvilChain(h).SetLoggingEnabled(enabled)
	return true
}

// Metadata has only the members that Hardhat's node gives.
func (h hardhatControls) Metadata() map[string]any {
	metadata := anvilInfo(h).Metadata()
	metadata["clientVersion"] = hardhatWeb3(h).ClientVersion()
	if metadata["forkedNetwork"] == nil {
		delete(metadata, "forkedNetwork")
	}
	delete(metadata, "snapshots")
	return metadata
}
