package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"

	"github.com/tatami/tatami/node"
	"github.com/tatami/tatami/rpc/internal/wire"
)

// How long the Sync methods wait for a receipt, unless told, and at the most.
const (
	defaultReceiptWait = 30 * time.Second
	longestReceiptWait = 24 * time.Hour
)

// ethSend sends transactions. A send runs on the server's context: once it has
// arrived it takes effect, whether or not its client stays for the answer.
type ethSend struct{ s *Server }

// sender makes the first dev account the sender of a request that names none.
func (s *Server) sender(r wire.Request) node.Request {
	if !r.HasFrom {
		if accounts := s.node.DevAccounts(); len(accounts) > 0 {
			r.From = accounts[0].Address
		}
	}
	return r.Request
}

func (e ethSend) SendRawTransaction(tx wire.Signed) (common.Hash, error) {
	return answer(e.s.node.SendRaw(e.s.ctx, tx.Transaction))
}

func (e ethSend) SendTransaction(r wire.Request) (common.Hash, error) {
	return answer(e.s.node.Send(e.s.ctx, e.s.sender(r)))
}

func (e ethSend) SendUnsignedTransaction(r wire.Request) (common.Hash, error) {
	if !r.HasFrom {
		return common.Hash{}, invalid(`an unsigned transaction needs "from"`)
	}
	return answer(e.s.node.SendUnsigned(e.s.ctx, r.Request))
}

func (e ethSend) SendRawTransactionSync(ctx context.Context, tx wire.Signed, milliseconds *wire.Uint) (json.RawMessage, error) {
	hash, err := e.SendRawTransaction(tx)
	if err != nil {
		return nil, err
	}
	return e.receipt(ctx, hash, milliseconds)
}

func (e ethSend) SendTransactionSync(ctx context.Context, r wire.Request, milliseconds *wire.Uint) (json.RawMessage, error) {
	hash, err := e.SendTransaction(r)
	if err != nil {
		return nil, err
	}
	return e.receipt(ctx, hash, milliseconds)
}

func (e ethSend) receipt(ctx context.Context, hash common.Hash, milliseconds *wire.Uint) (json.RawMessage, error) {
	wait := time.Duration(min(milliseconds.Or(0), uint64(longestReceiptWait.Milliseconds()))) * time.Millisecond
	wait = cmp.Or(wait, defaultReceiptWait)
	ctx, cancel := context.WithTimeout(e.s.caller(ctx), wait)
	defer cancel()
	tx, err := e.s.node.WaitReceipt(ctx, hash)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, &codedError{codeTimedOut, fmt.Sprintf("transaction %s is in the pool, but was not mined within %s", hash, wait), hash}
	}
	return wire.Receipt(tx), coded(err)
}

func (e ethSend) FillTransaction(ctx context.Context, r wire.Request) (json.RawMessage, error) {
	request := e.s.sender(r)
	tx, err := inTurn(ctx, e.s, e.s.callMemory(nil), func(ctx context.Context) (*types.Transaction, error) {
		return e.s.node.Fill(ctx, request)
	})
	e.s.reportFailure(FailedCall{Method: "eth_fillTransaction", Request: request, At: node.Pending, Err: err})
	if err != nil {
		return nil, coded(err)
	}
	return wire.Filled(tx, request.From, e.s.node.ChainID())
}

// PendingTransactions lists what the next blocks can take from the pool.
func (e ethSend) PendingTransactions(ctx context.Context) (json.RawMessage, error) {
	pending, _ := e.s.node.Pool()
	return e.s.transactionList(ctx, pending)
}

func (s *Server) transactionList(ctx context.Context, txs []*node.Tx) (json.RawMessage, error) {
	return sized(ctx, s, wire.TransactionsSize(txs), func() (json.RawMessage, error) { return wire.Transactions(txs), nil })
}
