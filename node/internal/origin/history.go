package origin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
)

var null = json.RawMessage("null")

func asIs(entry json.RawMessage) (json.RawMessage, error) { return entry, nil }

// passed returns a question that makes one call, and caches its result unchanged.
func passed(c *call) question {
	args, _ := json.Marshal(c.args) // they are this package's own: numbers, hashes and addresses
	return question{key: c.method + " " + strings.ReplaceAll(string(args), `"`, ""), calls: []*call{c}}
}

func blockCall(number uint64, full bool) *call {
	return &call{method: "eth_getBlockByNumber", args: []any{hexutil.Uint64(number), full}, needed: true}
}

// BlockJSON returns a block as the provider gives it, or nil for one past the pin.
func (o *Origin) BlockJSON(ctx context.Context, number uint64, full bool) (json.RawMessage, error) {
	switch {
	case number > o.pin.height():
		return nil, nil
	case number == o.pin.height() && !full:
		return o.pinJSON, nil
	}
	return read(ctx, o, passed(blockCall(number, full)), func(entry json.RawMessage) (json.RawMessage, error) {
		_, err := headerNumbered(number)(entry)
		return entry, err
	})
}

// Header returns a block's header, or nil for one past the pin.
func (o *Origin) Header(ctx context.Context, number uint64) (*Header, error) {
	raw, err := o.BlockJSON(ctx, number, false)
	if raw == nil {
		return nil, err
	}
	header, err := parseHeader(raw)
	if _, known := o.BlockHash(number); err == nil && !known { // a read of its state needs this next
		o.cache.put(map[string]json.RawMessage{hashKey(number): fmt.Appendf(nil, "%q", header.Hash.Hex())}, false)
	}
	return header, err
}

// Block returns a block with its transactions, or nil for one past the pin.
func (o *Origin) Block(ctx context.Context, number uint64) (*Block, error) {
	if number > o.pin.height() {
		return nil, nil
	}
	return read(ctx, o, passed(blockCall(number, true)), blockNumbered(number))
}

// Replay returns, for a fork at a transaction, the block after the pin up to and with that transaction. Else it is nil.
func (o *Origin) Replay() *Block { return o.replay }

func (o *Origin) readReplay(ctx context.Context) (*Block, error) {
	number := o.pin.height() + 1
	return read(ctx, o, passed(blockCall(number, true)), func(entry json.RawMessage) (*Block, error) {
		block, err := blockNumbered(number)(entry)
		if err != nil {
			return nil, err
		}
		last := slices.IndexFunc(block.Txs, func(tx Tx) bool { return tx.Hash == o.config.Transaction })
		if last < 0 || block.ParentHash != o.pin.Hash {
			return nil, fmt.Errorf("block %d does not follow the pin with transaction %s", number, o.config.Transaction)
		}
		block.Txs = block.Txs[:last+1]
		return block, nil
	})
}

// NumberOf finds a block that leads to the pin, or is the pin.
func (o *Origin) NumberOf(ctx context.Context, hash common.Hash) (number uint64, found bool, err error) {
	if hash == o.pin.Hash {
		return o.pin.height(), true, nil
	}
	q := question{key: fmt.Sprintf("number %#x", hash[:]), calls: []*call{{method: "eth_getBlockByHash", args: []any{hash, false}}}}
	q.shape = func(raw json.RawMessage) (json.RawMessage, error) {
		block, err := decode[struct{ Number *hexutil.Uint64 }](raw)
		if err != nil || !o.upToPin(block.Number) {
			return null, err
		}
		return json.Marshal(block.Number)
	}
	at, err := read(ctx, o, q, decode[*hexutil.Uint64])
	if !o.upToPin(at) {
		return 0, false, err
	}
	canonical, err := o.HashOf(ctx, uint64(*at))
	return uint64(*at), err == nil && canonical == hash, err
}

func (o *Origin) upToPin(number *hexutil.Uint64) bool {
	return number != nil && uint64(*number) <= o.pin.height()
}

// TransactionJSON returns a transaction as the provider gives it, or nil unless it was mined up to the pin.
func (o *Origin) TransactionJSON(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return o.mined(ctx, "eth_getTransactionByHash", hash)
}

// ReceiptJSON is TransactionJSON for its receipt.
func (o *Origin) ReceiptJSON(ctx context.Context, hash common.Hash) (json.RawMessage, error) {
	return o.mined(ctx, "eth_getTransactionReceipt", hash)
}

func (o *Origin) minedQuestion(method string, hash common.Hash) question {
	q := passed(&call{method: method, args: []any{hash}})
	q.shape = func(raw json.RawMessage) (json.RawMessage, error) {
		if at, err := decode[placement](raw); err != nil || !o.upToPin(at.BlockNumber) {
			return null, err
		}
		return raw, nil
	}
	return q
}

func (o *Origin) mined(ctx context.Context, method string, hash common.Hash) (json.RawMessage, error) {
	return read(ctx, o, o.minedQuestion(method, hash), func(entry json.RawMessage) (json.RawMessage, error) {
		if at, err := decode[placement](entry); err != nil || at.BlockNumber == nil {
			return nil, err
		}
		return entry, nil
	})
}

// Locate finds a transaction that was mined up to the pin.
func (o *Origin) Locate(ctx context.Context, hash common.Hash) (number uint64, index int, found bool, err error) {
	raw, err := o.TransactionJSON(ctx, hash)
	if raw == nil {
		return 0, 0, false, err
	}
	at, err := decode[placement](raw)
	return uint64(*at.BlockNumber), int(at.TransactionIndex), true, err
}

// Transactions returns transactions by their hashes, in one batch. One that is not found is left zero.
func (o *Origin) Transactions(ctx context.Context, hashes []common.Hash) ([]Tx, error) {
	parse := func(entry json.RawMessage) (Tx, error) {
		if isNull(entry) {
			return Tx{}, nil
		}
		return parseTx(entry)
	}
	txs, questions := make([]Tx, len(hashes)), make([]question, len(hashes))
	for i, hash := range hashes {
		questions[i] = into(&txs[i], o.minedQuestion("eth_getTransactionByHash", hash), parse)
	}
	return txs, o.answer(ctx, questions...)
}

// passable are the methods that Pass takes, with the place of the block among their arguments. None has calldata.
var passable = map[string]int{
	"eth_getBlockReceipts":                       0,
	"eth_getRawTransactionByBlockNumberAndIndex": 0,
	"eth_getUncleByBlockNumberAndIndex":          0,
	"debug_getRawHeader":                         0,
	"debug_getRawBlock":                          0,
	"debug_getRawReceipts":                       0,
	"debug_getRawTransactions":                   0,
	"eth_feeHistory":                             1,
	"eth_getProof":                               2,
}

// Pass returns the provider's answer to a method about one block up to the pin. args are its other arguments.
func (o *Origin) Pass(ctx context.Context, method string, number uint64, args ...any) (json.RawMessage, error) {
	place, ok := passable[method]
	if !ok || place > len(args) {
		return nil, fmt.Errorf("%s is never sent to a fork's provider", method)
	} else if number > o.pin.height() {
		return nil, o.pastPin(number)
	}
	args = slices.Insert(slices.Clone(args), place, any(hexutil.Uint64(number)))
	return read(ctx, o, passed(&call{method: method, args: args, needed: !strings.HasSuffix(method, "Index")}), asIs)
}
