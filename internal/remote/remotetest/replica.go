package remotetest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/ethereum/go-ethereum/common/hexutil"
)

// blockParam is where a method's parameters name a block.
var blockParam = map[string]int{
	"eth_getBlockByNumber": 0, "eth_getBlockReceipts": 0, "eth_feeHistory": 1, "eth_getBalance": 1, "eth_getCode": 1,
	"eth_getTransactionCount": 1, "eth_getAccountInfo": 1, "eth_call": 1, "eth_estimateGas": 1, "eth_getStorageAt": 2, "eth_getProof": 2,
}

// Behind answers as a replica does that lacks the node's newest blocks. As go-ethereum did, it cuts a range of logs
// short at its own head, and says nothing. Transactions are passed on.
func Behind(blocks uint64) Fault {
	return func(ctx context.Context, calls []Call, next Forward) ([]Reply, error) {
		r := replica{ctx: ctx, next: next}
		var head hexutil.Uint64
		if err := json.Unmarshal(r.ask("eth_blockNumber").Result, &head); err != nil {
			return nil, fmt.Errorf("the node has no head: %w", err)
		}
		r.head = uint64(head) - min(blocks, uint64(head))
		replies := make([]Reply, len(calls))
		for i, call := range calls {
			replies[i] = r.answer(call)
			replies[i].ID = call.ID
		}
		return replies, r.err
	}
}

// replica answers the calls of one request.
type replica struct {
	ctx  context.Context
	next Forward
	head uint64
	err  error // the first that next gave
}

var (
	null         = Reply{Result: json.RawMessage("null")}
	unknownBlock = Reply{Error: &Error{Code: -32000, Message: "header not found"}}
)

func (r *replica) ask(method string, params ...json.RawMessage) Reply {
	replies, err := r.next(r.ctx, []Call{{json.RawMessage("1"), method, params}})
	if err != nil || len(replies) == 0 {
		r.err = err
		return null
	}
	return replies[0]
}

func (r *replica) answer(call Call) Reply {
	params := slices.Clone(call.Params)
	switch call.Method {
	case "eth_blockNumber":
		return Reply{Result: quantity(r.head)}
	case "eth_getLogs":
		return r.logs(filterOf(call))
	case "eth_getBlockByHash", "eth_getTransactionByHash", "eth_getTransactionReceipt":
		if reply := r.ask(call.Method, params...); !r.isAhead(reply) {
			return reply
		}
		return null
	}
	if at, ok := blockParam[call.Method]; ok && at <= len(params) {
		if at == len(params) {
			params = append(params, nil)
		}
		var known bool
		if params[at], known = r.resolve(params[at]); !known && at == 0 {
			return null
		} else if !known {
			return unknownBlock
		}
	}
	return r.ask(call.Method, params...)
}

// resolve turns a tag into the replica's head, and reports whether the replica has the block.
func (r *replica) resolve(block json.RawMessage) (json.RawMessage, bool) {
	if block == nil || string(block) == `"latest"` || string(block) == `"pending"` {
		return quantity(r.head), true
	}
	if number, ok := blockNumber(block); ok {
		return block, number <= r.head
	}
	hash := struct{ BlockHash json.RawMessage }{block}
	_ = json.Unmarshal(block, &hash) // a hash may also stand alone
	return block, !r.isAhead(r.ask("eth_getBlockByHash", hash.BlockHash, json.RawMessage("false")))
}

// isAhead reports whether a reply is a block, transaction or receipt that the replica does not have yet.
func (r *replica) isAhead(reply Reply) bool {
	var place struct{ Number, BlockNumber *hexutil.Uint64 }
	_ = json.Unmarshal(reply.Result, &place) // an error has no result
	return place.Number != nil && uint64(*place.Number) > r.head || place.BlockNumber != nil && uint64(*place.BlockNumber) > r.head
}

func (r *replica) logs(filter map[string]json.RawMessage) Reply {
	var known bool
	if hash := filter["blockHash"]; hash != nil {
		if _, known = r.resolve(hash); !known {
			return Reply{Error: &Error{Code: -32000, Message: "unknown block"}}
		}
	} else {
		if filter["fromBlock"], known = r.resolve(filter["fromBlock"]); !known {
			return Reply{Result: json.RawMessage("[]")}
		}
		if filter["toBlock"], known = r.resolve(filter["toBlock"]); !known {
			filter["toBlock"] = quantity(r.head)
		}
	}
	encoded, _ := json.Marshal(filter) // it came from JSON
	return r.ask("eth_getLogs", encoded)
}

// filterOf returns the members of eth_getLogs' filter; none for another call.
func filterOf(call Call) map[string]json.RawMessage {
	filter := map[string]json.RawMessage{}
	if call.Method == "eth_getLogs" && len(call.Params) > 0 {
		_ = json.Unmarshal(call.Params[0], &filter) // the node refuses a bad one
	}
	return filter
}

func blockNumber(param json.RawMessage) (uint64, bool) {
	var number hexutil.Uint64
	err := json.Unmarshal(param, &number)
	return uint64(number), err == nil
}

func quantity(n uint64) json.RawMessage { return fmt.Appendf(nil, `"%#x"`, n) }
