package rpc

import (
	"context"
	"encoding/json"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/rpc/internal/transport"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// overHTTP marks the context of a call that took the shortcut.
type overHTTP struct{}

// shortcut calls the handlers that test suites use most, in their plain forms.
//
// go-ethereum's server starts a goroutine for each call, which costs a thread's
// wake-up and a stack that must grow again to hold the EVM. The connection's
// own goroutine has paid for both already.
func (s *Server) shortcut(ctx context.Context, method string, params []json.RawMessage) (out transport.Outcome, ok bool) {
	ctx = context.WithValue(ctx, overHTTP{}, true)
	switch method {
	case "eth_sendRawTransaction":
		var tx wire.Signed
		if ok = decodeAll(params, &tx); ok {
			hash, err := ethSend{s}.SendRawTransaction(tx)
			out.Result, out.Err = wire.Hex(hash[:]), err
		}
	case "eth_sendRawTransactionSync":
		var tx wire.Signed
		if ok = decodeAll(params, &tx); ok {
			out.Result, out.Err = ethSend{s}.SendRawTransactionSync(ctx, tx, nil)
		}
	case "eth_sendTransaction":
		var r wire.Request
		if ok = decodeAll(params, &r); ok {
			hash, err := ethSend{s}.SendTransaction(r)
			out.Result, out.Err = wire.Hex(hash[:]), err
		}
	case "eth_getTransactionReceipt":
		var hash common.Hash
		if ok = decodeAll(params, &hash); ok {
			out.Result = ethBlocks{s}.GetTransactionReceipt(hash)
		}
	case "eth_call":
		var r wire.Request
		var at wire.BlockID
		if ok = decodeAll(params, &r, &at) || decodeAll(params, &r); ok {
			out.Result, out.Err = ethCalls{s}.Call(ctx, r, &at, nil, nil)
		}
	case "eth_getLogs":
		var filter wire.LogFilter
		if ok = decodeAll(params, &filter); ok {
			out.Result, out.Err = ethBlocks{s}.GetLogs(ctx, filter)
		}
	}
	return out, ok
}

// decodeAll reports whether params are exactly these arguments, none of them null.
func decodeAll(params []json.RawMessage, arguments ...json.Unmarshaler) bool {
	if len(params) != len(arguments) {
		return false
	}
	for i, param := range params {
		if string(param) == "null" || arguments[i].UnmarshalJSON(param) != nil {
			return false
		}
	}
	return true
}
