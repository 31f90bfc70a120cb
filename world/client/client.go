// Package client drives a world on any JSON-RPC chain: it deploys worlds, models and systems, reads and writes
// records, plays in rooms, and decodes calls, logs and reverts. It learns all that it needs from the chain.
//
//	c := client.New(eth, signer) // an *ethclient.Client, and bind.NewKeyedTransactor(key, chainID)
//	w, err := c.DeployWorld(ctx, "my_game")
//	err = w.Install(ctx, models, systems)
//	actions, err := w.System(ctx, "actions")
//	receipt, err := actions.Send(ctx, "move", "Right")
//
// A method that sends returns once the transaction is mined, and returns a [*RevertError] if the contract refuses.
// Arguments of type any are as [abitype.Type.ValueOf] takes them. Only a [Decoder] caches what it reads; all else
// is safe for concurrent use.
package client

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"strings"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
)

// Reader is what reading a world needs of a chain.
type Reader interface {
	ethereum.ContractCaller
	StorageAt(ctx context.Context, account common.Address, slot common.Hash, block *big.Int) ([]byte, error)
}

// Backend is a chain. An *ethclient.Client is one.
type Backend interface {
	Reader
	ethereum.ChainStateReader
	ethereum.GasEstimator
	ethereum.GasPricer
	ethereum.GasPricer1559
	ethereum.TransactionSender
	HeaderByNumber(ctx context.Context, number *big.Int) (*types.Header, error)
	PendingNonceAt(ctx context.Context, account common.Address) (uint64, error)
	TransactionReceipt(ctx context.Context, hash common.Hash) (*types.Receipt, error)
}

// Client is one account on one chain.
type Client struct {
	// OnSent, if not nil, hears of each transaction once the chain has accepted it, before it is mined.
	OnSent func(*types.Transaction)
	// OnMined, if not nil, hears of each receipt, of failures too. Set both before the first use.
	OnMined func(*types.Receipt)

	backend Backend
	signer  bind.TransactOpts
	block   *big.Int
	sending *sync.Mutex // held from choosing a nonce until the chain has it
}

// New returns a client that signs with signer. Of that it uses From and Signer, and GasLimit, GasPrice,
// GasFeeCap and GasTipCap where they are set. With a nil signer, or one that has only From, it only reads.
func New(backend Backend, signer *bind.TransactOpts) *Client {
	return (&Client{backend: backend, sending: new(sync.Mutex)}).As(signer)
}

// As returns a copy of the client that signs with another signer.
func (c *Client) As(signer *bind.TransactOpts) *Client {
	other := *c
	if other.signer = (bind.TransactOpts{}); signer != nil {
		other.signer = *signer
	}
	return &other
}

// At returns a copy of the client that reads at a block. Nil means the latest.
func (c *Client) At(block *big.Int) *Client {
	other := *c
	other.block = block
	return &other
}

// From returns the client's account.
func (c *Client) From() common.Address { return c.signer.From }

// Code returns an account's code.
func (c *Client) Code(ctx context.Context, account common.Address) ([]byte, error) {
	return c.backend.CodeAt(ctx, account, c.block)
}

// Call runs a call from the client's account, and changes nothing. Value may be nil.
func (c *Client) Call(ctx context.Context, to common.Address, value *big.Int, data []byte) ([]byte, error) {
	output, err := c.backend.CallContract(ctx, ethereum.CallMsg{From: c.From(), To: &to, Value: value, Data: data}, c.block)
	return output, c.explain(ctx, to, err)
}

// Send sends a transaction and waits for its receipt, for as long as ctx allows. Value may be nil. Unless the
// signer sets a gas limit, a transaction that would revert is not sent. If one fails once it is mined, Send
// returns both the receipt and an error.
func (c *Client) Send(ctx context.Context, to common.Address, value *big.Int, data []byte) (*types.Receipt, error) {
	call := ethereum.CallMsg{From: c.From(), To: &to, Value: value, Data: data}
	tx, err := c.submit(ctx, call)
	if err != nil {
		return nil, c.explain(ctx, to, err)
	}
	receipt, err := c.wait(ctx, tx)
	if err != nil || receipt.Status == types.ReceiptStatusSuccessful {
		return receipt, err
	}
	// A receipt holds no revert reason, so the call is run again to get it.
	call.Gas = tx.Gas()
	if _, err = c.backend.CallContract(ctx, call, receipt.BlockNumber); err == nil {
		err = errors.New("the same call now succeeds")
	}
	return receipt, fmt.Errorf("transaction %s failed, using %d of %d gas: %w", tx.Hash(), receipt.GasUsed, tx.Gas(), c.explain(ctx, to, err))
}

func (c *Client) submit(ctx context.Context, call ethereum.CallMsg) (*types.Transaction, error) {
	if c.signer.Signer == nil {
		return nil, errors.New("the client has no key to sign with")
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	tx, err := c.fill(ctx, call)
	if err != nil {
		return nil, err
	}
	if tx, err = c.signer.Signer(call.From, tx); err != nil {
		return nil, err
	}
	if err = c.backend.SendTransaction(ctx, tx); minedAndFailed(err) {
		return tx, nil
	}
	return tx, err
}

// fill chooses the gas, nonce and fees of a transaction.
func (c *Client) fill(ctx context.Context, call ethereum.CallMsg) (*types.Transaction, error) {
	head, err := c.backend.HeaderByNumber(ctx, nil)
	if err != nil {
		return nil, err
	}
	gas := c.signer.GasLimit
	if gas == 0 {
		if gas, err = c.backend.EstimateGas(ctx, call); err != nil {
			return nil, err
		}
		// Other players, and the clock, may change what the call costs before it is mined.
		gas = max(gas, min(gas+gas/4, head.GasLimit, params.MaxTxGas))
	}
	nonce, err := c.backend.PendingNonceAt(ctx, call.From)
	if err != nil {
		return nil, err
	}
	if price := c.signer.GasPrice; price != nil || head.BaseFee == nil {
		if price == nil {
			price, err = c.backend.SuggestGasPrice(ctx)
		}
		return types.NewTx(&types.LegacyTx{Nonce: nonce, GasPrice: price, Gas: gas, To: call.To, Value: call.Value, Data: call.Data}), err
	}
	tip, limit := c.signer.GasTipCap, c.signer.GasFeeCap
	if tip == nil {
		if tip, err = c.backend.SuggestGasTipCap(ctx); err != nil {
			return nil, err
		}
	}
	if limit == nil {
		limit = new(big.Int).Add(tip, new(big.Int).Lsh(head.BaseFee, 1))
	}
	return types.NewTx(&types.DynamicFeeTx{Nonce: nonce, GasTipCap: tip, GasFeeCap: limit, Gas: gas, To: call.To, Value: call.Value, Data: call.Data}), nil
}

func (c *Client) wait(ctx context.Context, tx *types.Transaction) (receipt *types.Receipt, err error) {
	if c.OnSent != nil {
		c.OnSent(tx)
	}
	err = poll(ctx, func() (bool, error) {
		receipt, err = c.backend.TransactionReceipt(ctx, tx.Hash())
		// go-ethereum's node gives the latter answer for a while after it starts.
		if errors.Is(err, ethereum.NotFound) || err != nil && strings.Contains(err.Error(), "indexing is in progress") {
			return false, nil
		}
		return true, err
	})
	if err != nil {
		return nil, fmt.Errorf("transaction %s was sent, and may yet be mined; waiting for it: %w", tx.Hash(), err)
	}
	if c.OnMined != nil {
		c.OnMined(receipt)
	}
	return receipt, nil
}

// Settle waits until none of the account's transactions is pending, so that what is read next includes the work
// of a run that was interrupted.
func (c *Client) Settle(ctx context.Context) error {
	pending, err := c.backend.PendingNonceAt(ctx, c.From())
	if err != nil {
		return err
	}
	err = poll(ctx, func() (bool, error) {
		mined, err := c.backend.NonceAt(ctx, c.From(), nil)
		return mined >= pending, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the pending transactions of %s: %w", c.From(), err)
	}
	return nil
}

// poll asks at once, and then ever less often, so it is quick on a devnet and light on a public chain.
func poll(ctx context.Context, ask func() (done bool, err error)) error {
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		if done, err := ask(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
