package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"

	"github.com/tatami/tatami/node"
)

// StateOverrides replaces parts of accounts for the length of a call.
type StateOverrides map[common.Address]node.AccountOverride

// UnmarshalJSON implements json.Unmarshaler.
func (o *StateOverrides) UnmarshalJSON(raw []byte) error {
	var in map[common.Address]struct {
		Nonce                   *Uint
		Code                    *hexutil.Bytes
		Balance                 *Big
		State, StateDiff        slots
		MovePrecompileToAddress *common.Address
	}
	if err := unmarshalObject("the state overrides", raw, &in); err != nil {
		return err
	}
	*o = make(StateOverrides, len(in))
	for address, a := range in {
		(*o)[address] = node.AccountOverride{
			Nonce: a.Nonce.Ptr(), Code: (*[]byte)(a.Code), Balance: a.Balance.Int(),
			State: a.State, StateDiff: a.StateDiff, MovePrecompileTo: a.MovePrecompileToAddress,
		}
	}
	return nil
}

type slots map[common.Hash]common.Hash

func (s *slots) UnmarshalJSON(raw []byte) error {
	var in map[string]Word
	if err := unmarshalObject("storage", raw, &in); err != nil || in == nil {
		return err
	}
	*s = make(slots, len(in))
	for key, value := range in {
		var slot Word
		if err := slot.UnmarshalJSON([]byte(strconv.Quote(key))); err != nil {
			return err
		}
		(*s)[slot.Hash()] = value.Hash()
	}
	return nil
}

// BlockOverrides replaces parts of the block that a call runs in.
type BlockOverrides node.BlockOverride

// UnmarshalJSON implements json.Unmarshaler.
func (o *BlockOverrides) UnmarshalJSON(raw []byte) error {
	var in struct {
		Number, BlockNumber, Time, Timestamp, GasLimit  *Uint
		FeeRecipient, Coinbase                          *common.Address
		PrevRandao, Random                              *Word
		Difficulty, BaseFeePerGas, BaseFee, BlobBaseFee *Big
		BlockHash                                       map[uint64]common.Hash
		Withdrawals                                     []json.RawMessage
		BeaconRoot                                      *common.Hash
	}
	if err := unmarshalObject("the block overrides", raw, &in); err != nil {
		return err
	}
	if len(in.Withdrawals) > 0 || in.BeaconRoot != nil {
		return errors.New("the block overrides withdrawals and beaconRoot are not supported")
	}
	*o = BlockOverrides{
		Number: cmp.Or(in.Number, in.BlockNumber).Ptr(), Time: cmp.Or(in.Time, in.Timestamp).Ptr(), GasLimit: in.GasLimit.Ptr(),
		Coinbase: cmp.Or(in.FeeRecipient, in.Coinbase), PrevRandao: (*common.Hash)(cmp.Or(in.PrevRandao, in.Random)),
		Difficulty: in.Difficulty.Int(), BaseFee: cmp.Or(in.BaseFeePerGas, in.BaseFee).Int(),
		BlobBaseFee: in.BlobBaseFee.Int(), BlockHashes: in.BlockHash,
	}
	return nil
}

// Overrides joins the two kinds, either of which may be nil.
func Overrides(state *StateOverrides, block *BlockOverrides) (o node.Overrides) {
	if state != nil {
		o.State = *state
	}
	if block != nil {
		o.Block = node.BlockOverride(*block)
	}
	return o
}

// Simulation is eth_simulateV1's argument.
type Simulation struct {
	BlockStateCalls []struct {
		BlockOverrides *BlockOverrides
		StateOverrides *StateOverrides
		Calls          []Request
	}
	TraceTransfers, Validation, ReturnFullTransactions bool
}

// Simulation returns what the node is to run.
func (s *Simulation) Simulation() node.Simulation {
	out := node.Simulation{TraceTransfers: s.TraceTransfers, Validation: s.Validation}
	for _, in := range s.BlockStateCalls {
		block := node.SimulatedBlock{Overrides: Overrides(in.StateOverrides, in.BlockOverrides)}
		for _, call := range in.Calls {
			block.Calls = append(block.Calls, call.Request)
		}
		out.Blocks = append(out.Blocks, block)
	}
	return out
}

// Bundle is the calls of one block of eth_callMany.
type Bundle struct {
	Transactions  []Request
	BlockOverride *BlockOverrides
}

// Bundle returns what the node is to run.
func (b Bundle) Bundle() node.Bundle {
	out := node.Bundle{Block: Overrides(nil, b.BlockOverride).Block}
	for _, call := range b.Transactions {
		out.Calls = append(out.Calls, call.Request)
	}
	return out
}
