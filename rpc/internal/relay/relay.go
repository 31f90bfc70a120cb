// Package relay answers the explorer's JSON-RPC for an index of another chain, so that the page needs no provider.
//
// Its visitors are strangers, and the provider's key is the operator's. So it passes on only the reads that the page
// makes, shares their answers for a moment, keeps to a rate, and repeats none of the provider's own words.
//
// A [Relay] is safe for concurrent use.
package relay

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/index"
	"github.com/tatami/tatami/internal/index/indexdb"
)

// maxBatch is the size of the page's own batches.
const maxBatch = 100

// JSON-RPC's codes.
const (
	codeReverted = 3
	codeFailed   = -32000
	codeBusy     = -32005
	codeRequest  = -32600
	codeMethod   = -32601
	codeParams   = -32602
)

// Relay is an [http.Handler] for POST.
type Relay struct {
	index   *index.Index
	world   common.Address
	version string
	chain   *provider
}

// New returns a relay for the world of an index. It borrows the index and the client, and makes calls through the
// client until ctx ends, at no more than a rate.
func New(ctx context.Context, x *index.Index, client *rpc.Client, world common.Address, callsPerSecond int, version string) *Relay {
	return &Relay{index: x, world: world, version: version, chain: newProvider(ctx, client, callsPerSecond)}
}

type request struct {
	ID     json.RawMessage
	Method string
	Params []json.RawMessage
}

type reply struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *failure        `json:"error,omitempty"`
}

type failure struct {
	Code    int           `json:"code"`
	Message string        `json:"message"`
	Data    hexutil.Bytes `json:"data,omitempty"`
}

func (f *failure) Error() string { return f.Message }

func (r *Relay) ServeHTTP(w http.ResponseWriter, incoming *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	var body json.RawMessage
	err := json.NewDecoder(incoming.Body).Decode(&body)
	requests, isBatch := make([]request, 1), err == nil && body[0] == '['
	if isBatch {
		err = json.Unmarshal(body, &requests)
	} else if err == nil {
		err = json.Unmarshal(body, &requests[0])
	}
	var answer any = reply{Version: "2.0", Error: &failure{Code: codeRequest, Message: fmt.Sprintf("the request must be JSON-RPC, with at most %d calls", maxBatch)}}
	if err == nil && len(requests) <= maxBatch {
		replies := r.answerAll(incoming.Context(), requests)
		if answer = replies; !isBatch {
			answer = replies[0]
		}
	}
	_ = json.NewEncoder(w).Encode(answer) // a client that has left needs no answer
}

// state is what the index knows at the start of a request.
type state struct {
	head    indexdb.Block
	world   *indexdb.World
	catalog [2]int64
}

func (r *Relay) answerAll(ctx context.Context, requests []request) []reply {
	var s state
	unread := r.index.ReadReported(ctx, r.world.Hex(), func(v *indexdb.View) error {
		s = state{v.Status.Block, v.World, v.Catalog}
		return nil
	})
	replies := make([]reply, len(requests))
	var calls sync.WaitGroup
	for i, call := range requests {
		calls.Go(func() {
			result, err := any(nil), unread
			if err == nil {
				result, err = r.answer(ctx, s, call)
			}
			replies[i] = reply{Version: "2.0", ID: call.ID}
			if err == nil {
				replies[i].Result, err = json.Marshal(result)
			}
			if err != nil && !errors.As(err, &replies[i].Error) {
				replies[i].Error = &failure{Code: codeFailed, Message: "the index cannot be read"}
			}
		})
	}
	calls.Wait()
	return replies
}

func (r *Relay) answer(ctx context.Context, s state, call request) (any, error) {
	// Answers about the present are shared while the index stays at one block.
	ask := func(method string, params ...any) (json.RawMessage, error) {
		return r.chain.call(ctx, s.head.Hash, 2*time.Second, method, params)
	}
	var (
		hash    common.Hash
		number  hexutil.Uint64
		address common.Address
		full    bool
		message struct {
			From  *common.Address `json:"from,omitempty"`
			To    common.Address  `json:"to"`
			Data  hexutil.Bytes   `json:"data"`
			Value *hexutil.Big    `json:"value,omitempty"`
		}
	)
	switch takes := call.takes; {
	case call.Method == "tatami_info":
		chainID, err := r.chain.call(ctx, common.Hash{}, 24*time.Hour, "eth_chainId", nil)
		return map[string]any{
			"world": r.world, "executor": nil, "engine": "", "version": r.version, "chainId": chainID,
			"index": map[string]any{"number": hexutil.Uint64(s.head.Number), "hash": s.head.Hash, "catalog": fmt.Sprint(s.catalog)},
		}, err
	case call.Method == "eth_blockNumber":
		return hexutil.Uint64(s.head.Number), nil
	case call.Method == "eth_getBlockByNumber" && takes(&number, &full):
		return ask(call.Method, number, full)
	case call.Method == "eth_getBlockByHash" && takes(&hash, &full):
		return ask(call.Method, hash, full)
	case (call.Method == "eth_getTransactionByHash" || call.Method == "eth_getTransactionReceipt") && takes(&hash):
		return ask(call.Method, hash)
	case call.Method == "eth_getAccountInfo" && takes(&address): // few providers have it
		balance, err := ask("eth_getBalance", address, "latest")
		nonce, nonceErr := ask("eth_getTransactionCount", address, "latest")
		code, codeErr := ask("eth_getCode", address, "latest")
		return map[string]any{"balance": balance, "nonce": nonce, "code": code}, errors.Join(err, nonceErr, codeErr)
	case call.Method == "eth_call" && takes(&message):
		if message.To != r.world && s.world.System(message.To) == nil {
			return nil, &failure{Code: codeParams, Message: "only the world and its systems can be called here"}
		}
		return ask(call.Method, message, "latest")
	}
	return nil, &failure{Code: codeMethod, Message: "this is an index, which makes only the calls that its explorer needs"}
}

// takes reports whether the first parameters fit some values, and fills them in. The rest are not passed on.
func (call request) takes(values ...any) bool {
	for i, value := range values {
		if i >= len(call.Params) || json.Unmarshal(call.Params[i], value) != nil {
			return false
		}
	}
	return true
}
