package connect

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core/types"
)

// impersonation is the chain of a command that sends as an account whose key it lacks. The node makes each transaction
// from an unsigned one, so the hash on the chain differs from that of the unsigned transaction.
type impersonation struct {
	*provider
	from   common.Address
	hashes sync.Map // from the unsigned transaction's to the node's
}

// impersonate returns the account of --impersonate, which leaves its transactions unsigned.
func (conn *Conn) impersonate(ctx context.Context) (*bind.TransactOpts, error) {
	from, err := ParseAddress(conn.CLI.String("impersonate"))
	if err != nil {
		return nil, fmt.Errorf("--impersonate: %w", err)
	}
	if dev, err := conn.IsDevChain(ctx); err != nil {
		return nil, err
	} else if !dev {
		return nil, fmt.Errorf("--impersonate: chain %d at %s is not a dev chain: fork it first", conn.chainID, conn.Endpoint)
	}
	conn.impersonation = &impersonation{provider: conn.provider, from: from}
	return &bind.TransactOpts{From: from, Signer: func(_ common.Address, tx *types.Transaction) (*types.Transaction, error) { return tx, nil }}, nil
}

func (i *impersonation) SendTransaction(ctx context.Context, tx *types.Transaction) error {
	var hash common.Hash
	err := i.Client.Client().CallContext(ctx, &hash, "eth_sendUnsignedTransaction", requestOf(i.from, tx))
	if err == nil {
		i.hashes.Store(tx.Hash(), hash)
	}
	return err
}

func (i *impersonation) TransactionReceipt(ctx context.Context, hash common.Hash) (*types.Receipt, error) {
	return i.provider.TransactionReceipt(ctx, i.onChain(hash))
}

// onChain returns the hash that the node knows a transaction by. i may be nil.
func (i *impersonation) onChain(hash common.Hash) common.Hash {
	if i != nil {
		if known, ok := i.hashes.Load(hash); ok {
			return known.(common.Hash)
		}
	}
	return hash
}

// reword is onChain for each hash in a message.
func (i *impersonation) reword(message string) string {
	if i != nil {
		for unsigned, known := range i.hashes.Range {
			message = strings.ReplaceAll(message, fmt.Sprint(unsigned), fmt.Sprint(known))
		}
	}
	return message
}

// requestOf returns a transaction as JSON-RPC's transaction object, for the node to sign.
func requestOf(from common.Address, tx *types.Transaction) map[string]any {
	return map[string]any{
		"from": from, "to": tx.To(), "data": hexutil.Bytes(tx.Data()), "value": (*hexutil.Big)(tx.Value()),
		"nonce": hexutil.Uint64(tx.Nonce()), "gas": hexutil.Uint64(tx.Gas()),
		"maxFeePerGas": (*hexutil.Big)(tx.GasFeeCap()), "maxPriorityFeePerGas": (*hexutil.Big)(tx.GasTipCap()),
	}
}
