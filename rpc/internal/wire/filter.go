package wire

import (
	"encoding/json"
	"errors"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
)

// LogFilter is the argument of eth_getLogs, log filters and log subscriptions.
type LogFilter struct {
	Query node.LogQuery
	// FromBlock and ToBlock are nil where the client left them out.
	FromBlock, ToBlock *BlockID
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *LogFilter) UnmarshalJSON(raw []byte) error {
	var in struct {
		FromBlock *BlockID              `json:"fromBlock"`
		ToBlock   *BlockID              `json:"toBlock"`
		BlockHash *common.Hash          `json:"blockHash"`
		Address   anyOf[common.Address] `json:"address"`
		Topics    []anyOf[common.Hash]  `json:"topics"`
	}
	if err := unmarshalObject("a filter", raw, &in); err != nil {
		return err
	}
	if in.BlockHash != nil && (in.FromBlock != nil || in.ToBlock != nil) {
		return errors.New("a filter cannot have both blockHash and fromBlock or toBlock")
	}
	// A wildcard at the end asks for nothing, not even that the topic exists.
	for len(in.Topics) > 0 && len(in.Topics[len(in.Topics)-1]) == 0 {
		in.Topics = in.Topics[:len(in.Topics)-1]
	}
	if len(in.Topics) > 4 {
		return errors.New("a filter has at most 4 topics")
	}
	*f = LogFilter{FromBlock: in.FromBlock, ToBlock: in.ToBlock, Query: node.LogQuery{
		From: in.FromBlock.Ref(), To: in.ToBlock.Ref(), BlockHash: in.BlockHash, Addresses: in.Address,
	}}
	for _, topic := range in.Topics {
		f.Query.Topics = append(f.Query.Topics, topic)
	}
	return nil
}

// Matches reports whether a log that has just been mined or removed is wanted.
func (f *LogFilter) Matches(log *types.Log) bool {
	if f.Query.BlockHash != nil && *f.Query.BlockHash != log.BlockHash {
		return false
	}
	return f.FromBlock.Number(0) <= log.BlockNumber && log.BlockNumber <= f.ToBlock.Number(math.MaxUint64) && f.Query.Matches(log)
}

// anyOf is one value or a list of them. It is empty, and matches everything,
// for null or a list that holds null.
type anyOf[T any] []T

func (a *anyOf[T]) UnmarshalJSON(raw []byte) error {
	list := make([]*T, 1)
	var into any = &list[0]
	if raw[0] == '[' {
		into = &list
	}
	if err := json.Unmarshal(raw, into); err != nil {
		return err
	}
	for _, v := range list {
		if v == nil {
			*a = nil
			break
		}
		*a = append(*a, *v)
	}
	return nil
}
