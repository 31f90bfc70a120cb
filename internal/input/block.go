package input

import (
	"errors"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
)

var blockTags = map[string]rpc.BlockNumber{
	"latest": rpc.LatestBlockNumber, "pending": rpc.PendingBlockNumber, "earliest": rpc.EarliestBlockNumber,
	"safe": rpc.SafeBlockNumber, "finalized": rpc.FinalizedBlockNumber,
}

// Block reads a block's number, written as for [Integer], its hash, or one of JSON-RPC's tags in any letter case.
func Block(text string) (rpc.BlockNumberOrHash, error) {
	clean := strings.ToLower(Trim(text))
	if tag, ok := blockTags[clean]; ok {
		return rpc.BlockNumberOrHashWithNumber(tag), nil
	}
	if hash, err := hexutil.Decode(clean); err == nil && len(hash) == common.HashLength {
		return rpc.BlockNumberOrHashWithHash(common.Hash(hash), false), nil
	}
	if n, err := Integer(clean); err == nil && n.Sign() >= 0 && n.IsInt64() {
		return rpc.BlockNumberOrHashWithNumber(rpc.BlockNumber(n.Int64())), nil
	}
	return rpc.BlockNumberOrHash{}, invalid(text, errors.New("give a block's number or hash, or latest, pending, safe, finalized or earliest"))
}
