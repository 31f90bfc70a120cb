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
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/accounts/abi/bind/v2"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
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

// Client is one account on one chain. Set its fields before the first use.
type Client struct {
	// OnSent, if not nil, hears of each transaction once the chain has accepted it, before it is mined. A replacement
	// has the nonce of the one that it replaces.
	OnSent func(*types.Transaction)
	// OnMined, if not nil, hears of each receipt, of failures too.
	OnMined func(*types.Receipt)
	// MaxFee and MaxPriorityFee, if not nil, bound what a unit of gas may cost, in wei. With no MaxFee, a replacement
	// offers at most ten times what the first transaction did.
	MaxFee, MaxPriorityFee *big.Int
	// ReplacePending makes transactions take the places of the account's pending ones, instead of waiting behind them.
	ReplacePending bool
	// Patience is how long a transaction may be pending before the client looks for the cause. Zero means 3 seconds.
	Patience time.Duration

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

// Backend returns the client's chain.
func (c *Client) Backend() Backend { return c.backend }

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
//
// A transaction that the chain drops is sent again, and one that pays too little is replaced, within
// [Client.MaxFee]. Once a transaction may have reached the chain, any error gives its hash.
func (c *Client) Send(ctx context.Context, to common.Address, value *big.Int, data []byte) (*types.Receipt, error) {
	s := &sender{client: c, from: c.From(), anyNonce: true}
	defer s.release()
	sent, err := s.send(ctx, Transaction{To: to, Value: value, Data: data})
	if err != nil {
		return nil, err
	}
	err = s.wait(ctx)
	return sent.receipt, err
}

// Settle waits until none of the account's transactions is pending, so that what is read next includes the work
// of a run that was interrupted. With [Client.ReplacePending] it does not wait.
func (c *Client) Settle(ctx context.Context) error {
	if c.ReplacePending {
		return nil
	}
	// Both nonces, pending and mined, are read each time, since the chain may drop a transaction, and never mine it.
	err := poll(ctx, func() (bool, error) {
		pending, err := c.backend.PendingNonceAt(ctx, c.From())
		if err != nil {
			return false, err
		}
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
	for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, time.Second/2) {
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
