package remote

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"
)

// Caller makes JSON-RPC calls, as the client of [Dial] does.
type Caller interface {
	CallContext(ctx context.Context, result any, method string, args ...any) error
}

// Logs asks for the logs that match a filter's address and topics, from one block to another, both included. It
// passes them to each in order, a stretch at a time, with the stretch's last block. Stretches shrink while the
// provider refuses them, and grow again.
func Logs(ctx context.Context, client Caller, filter map[string]any, from, to uint64, each func(logs []json.RawMessage, upTo uint64) error) error {
	ranged := map[string]any{}
	maps.Copy(ranged, filter)
	for extra, passes := to-from, 0; from <= to; { // a stretch is its first block and extra more
		last := from + min(extra, to-from)
		ranged["fromBlock"], ranged["toBlock"] = hexutil.Uint64(from), hexutil.Uint64(last)
		var logs []json.RawMessage
		if err := client.CallContext(ctx, &logs, "eth_getLogs", ranged); TooWide(err) && last > from {
			extra, passes = (last-from)/2, 0
			continue
		} else if err != nil {
			return Explain(err)
		}
		if err := each(logs, last); err != nil || last == to {
			return err
		}
		if from, passes = last+1, passes+1; passes == passesToGrow {
			extra, passes = 2*extra+1, 0
		}
	}
	return nil
}

// TooWide reports whether an eth_getLogs that failed may pass with a narrower range. Providers have no common code or
// wording for that, and some only time out, so any refusal counts but for those that are plainly about something else.
func TooWide(err error) bool {
	const noSuchMethod = -32601
	if refusal, ok := errors.AsType[rpc.Error](err); ok {
		return refusal.ErrorCode() != noSuchMethod && !UnknownBlock(err)
	}
	return isTimeout(err) || errors.Is(err, errTooLarge) || statusOf(err) == http.StatusRequestEntityTooLarge ||
		statusOf(err) == http.StatusBadRequest || statusOf(err) >= http.StatusInternalServerError
}
