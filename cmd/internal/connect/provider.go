package connect

import (
	"context"
	"errors"
	"math/big"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/remote"
)

const (
	// samples is how many times a question is asked where a replica that lags gives a wrong answer, and no error.
	samples = 3
	// longestLag is how long a replica may lack a block before the chain is taken to have lost it.
	longestLag = 30 * time.Second
	// headAge is how long reads stay at one block.
	headAge = 5 * time.Second
)

// provider is the chain of a command that sends. A hosted provider is many replicas, and any request may reach one
// that is a few blocks behind. So the latest state is read at the number of the newest block that any reply has
// shown, which a replica that lags refuses, and is then asked again.
type provider struct {
	*ethclient.Client
	// retries counts those of the transport.
	retries *atomic.Int64

	mu     sync.Mutex
	newest uint64
	asked  time.Time // when the provider was last asked for its head
	shown  uint64    // the highest head that it has given
}

func (p *provider) saw(block uint64) uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.newest = max(p.newest, block)
	return p.newest
}

// latest returns the newest block's number. It asks the provider if that was last done longer ago than age.
func (p *provider) latest(ctx context.Context, age time.Duration) (*big.Int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	times := 0
	if p.asked.IsZero() {
		times = samples
	} else if time.Since(p.asked) >= age {
		times = 1
	}
	for range times {
		head, err := p.BlockNumber(ctx)
		if err != nil {
			return nil, err
		}
		p.newest, p.shown, p.asked = max(p.newest, head), max(p.shown, head), time.Now()
	}
	return new(big.Int).SetUint64(p.newest), nil
}

// read asks at a block, or for nil at the latest.
func read[T any](ctx context.Context, p *provider, block *big.Int, age time.Duration, ask func(block *big.Int) (T, error)) (result T, err error) {
	if block != nil {
		return readAt(ctx, block, ask)
	}
	if block, err = p.latest(ctx, age); err != nil {
		return result, err
	}
	for range samples {
		result, err = readAt(ctx, block, ask)
		if isUnknownBlock(err) { // a reorganisation or a revert has made the chain shorter
			p.forget()
		} else if !errors.As(err, new(rpc.Error)) || strings.Contains(strings.ToLower(err.Error()), "revert") {
			break
		}
		// Any other refusal may mean that the node has moved on and keeps no old state, so try its new head.
		head, headErr := p.latest(ctx, 0)
		if headErr != nil || head.Cmp(block) == 0 {
			break
		}
		block = head
	}
	return result, err
}

// readAt asks until a replica has the block.
func readAt[T any](ctx context.Context, block *big.Int, ask func(block *big.Int) (T, error)) (result T, err error) {
	for start, pause := time.Now(), 10*time.Millisecond; ; pause = min(2*pause, time.Second/2) {
		if result, err = ask(block); !isUnknownBlock(err) || time.Since(start) > longestLag {
			return result, err
		}
		if err := sleep(ctx, pause); err != nil {
			return result, err
		}
	}
}

func isUnknownBlock(err error) bool {
	return remote.UnknownBlock(err) || errors.Is(err, ethereum.NotFound)
}

func (p *provider) forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.newest, p.shown, p.asked = 0, 0, time.Time{}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

func (p *provider) CallContract(ctx context.Context, call ethereum.CallMsg, block *big.Int) ([]byte, error) {
	return read(ctx, p, block, headAge, func(at *big.Int) ([]byte, error) { return p.Client.CallContract(ctx, call, at) })
}

func (p *provider) CodeAt(ctx context.Context, account common.Address, block *big.Int) ([]byte, error) {
	return read(ctx, p, block, headAge, func(at *big.Int) ([]byte, error) { return p.Client.CodeAt(ctx, account, at) })
}

func (p *provider) StorageAt(ctx context.Context, account common.Address, slot common.Hash, block *big.Int) ([]byte, error) {
	return read(ctx, p, block, headAge, func(at *big.Int) ([]byte, error) { return p.Client.StorageAt(ctx, account, slot, at) })
}

func (p *provider) BalanceAt(ctx context.Context, account common.Address, block *big.Int) (*big.Int, error) {
	return read(ctx, p, block, headAge, func(at *big.Int) (*big.Int, error) { return p.Client.BalanceAt(ctx, account, at) })
}

// NonceAt and HeaderByNumber are what a sender watches for change, so they always look for a newer block.
func (p *provider) NonceAt(ctx context.Context, account common.Address, block *big.Int) (uint64, error) {
	return read(ctx, p, block, 0, func(at *big.Int) (uint64, error) { return p.Client.NonceAt(ctx, account, at) })
}

func (p *provider) HeaderByNumber(ctx context.Context, block *big.Int) (*types.Header, error) {
	return read(ctx, p, block, 0, func(at *big.Int) (*types.Header, error) { return p.Client.HeaderByNumber(ctx, at) })
}

func (p *provider) PendingNonceAt(ctx context.Context, account common.Address) (uint64, error) {
	highest, err := p.NonceAt(ctx, account, nil)
	for i := 0; i < samples && err == nil; i++ {
		var nonce uint64
		nonce, err = p.Client.PendingNonceAt(ctx, account)
		highest = max(highest, nonce)
	}
	return highest, err
}

// EstimateGas needs the node's own choice of state, which on a devnet has the pending transactions and the next
// block's time. That names no block, so it is checked against an estimate that does.
func (p *provider) EstimateGas(ctx context.Context, call ethereum.CallMsg) (gas uint64, err error) {
	atLatest, latestErr := read(ctx, p, nil, headAge, func(at *big.Int) (uint64, error) { return p.EstimateGasAtBlock(ctx, call, at) })
	for range samples + 1 {
		if gas, err = p.Client.EstimateGas(ctx, call); (err == nil) == (latestErr == nil) || ctx.Err() != nil {
			return max(gas, atLatest), err
		}
	}
	// A provider may have a block some time before it calls that block the latest.
	if behind, headErr := p.isBehind(ctx); behind && headErr == nil {
		return atLatest, latestErr
	}
	return gas, err
}

func (p *provider) isBehind(ctx context.Context) (bool, error) {
	head, err := p.BlockNumber(ctx)
	return head < p.saw(head), err
}

func (p *provider) TransactionReceipt(ctx context.Context, hash common.Hash) (*types.Receipt, error) {
	receipt, err := p.Client.TransactionReceipt(ctx, hash)
	if err == nil && receipt.BlockNumber != nil {
		p.saw(receipt.BlockNumber.Uint64())
	}
	return receipt, err
}

// SendTransaction looks for the transaction while the transport tries again, since a provider may pass it on, and
// then fail to say so.
func (p *provider) SendTransaction(ctx context.Context, tx *types.Transaction) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	before, answer := p.retries.Load(), make(chan error, 1)
	go func() { answer <- p.Client.SendTransaction(ctx, tx) }()
	for looked, tick := before, time.Tick(50*time.Millisecond); ; {
		select {
		case err := <-answer:
			if p.retries.Load() != before && err != nil && strings.Contains(strings.ToLower(err.Error()), "nonce too low") {
				return nil // an earlier try may be what took the nonce, which the wait for the receipt will show
			}
			return err
		case <-tick:
			if retries := p.retries.Load(); retries != looked && p.has(ctx, tx.Hash()) {
				return nil
			}
			looked = p.retries.Load()
		}
	}
}

func (p *provider) has(ctx context.Context, hash common.Hash) bool {
	var found *struct{}
	return p.Client.Client().CallContext(ctx, &found, "eth_getTransactionByHash", hash) == nil && found != nil
}

// awaitLatest waits a while for the provider to call the newest block its latest, so that the next command finds what
// this one has done.
func (p *provider) awaitLatest(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, headAge)
	defer cancel()
	for p.shown < p.saw(0) {
		if behind, err := p.isBehind(ctx); !behind || err != nil || sleep(ctx, 100*time.Millisecond) != nil {
			return
		}
	}
}
