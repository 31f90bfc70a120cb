package client

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/tatami/tatami/internal/remote"
)

// ErrNonceTaken is in the error for a transaction that was not mined, since the account used its nonce for another.
var ErrNonceTaken = errors.New("another transaction of the account took its nonce")

// Transaction is one of those that [Client.SendAll] sends.
type Transaction struct {
	To    common.Address
	Value *big.Int
	Data  []byte
	// Gas is what it is expected to need. If it is zero the chain is asked, which it can answer only once the earlier
	// transactions are mined, unless this one is Independent of them.
	Gas         uint64
	Independent bool
	// Creates, if not zero, is the contract that it has the CREATE2 deployer make. Anyone may do that first.
	Creates common.Address
	// Steps are those of a [Plan] that it is a part of.
	Steps []*Step
}

// Describe returns err, with the transaction's steps before it.
func (t *Transaction) Describe(err error) error {
	if err == nil || len(t.Steps) == 0 {
		return err
	}
	var steps []string
	for _, step := range t.Steps {
		steps = append(steps, step.String())
	}
	return fmt.Errorf("%s: %w", strings.Join(steps, ", "), err)
}

// SendAll sends transactions in order, as [Client.Send] does, but waits for one only where the next needs that. So
// many may share a block. Mined, if not nil, hears of each success by its index, in order. The receipt is nil if
// someone else made what the transaction creates. SendAll stops at the first failure.
func (c *Client) SendAll(ctx context.Context, txs []*Transaction, mined func(int, *types.Receipt)) error {
	if slices.ContainsFunc(txs, func(tx *Transaction) bool { return tx.To == deployer }) {
		if err := c.installDeployer(ctx); err != nil {
			return fmt.Errorf("installing the CREATE2 deployer at %s: %w", deployer, err)
		}
	}
	s := &sender{client: c, from: c.From(), anyNonce: len(txs) == 1}
	defer s.release()
	done := 0
	s.onSuccess = func(receipt *types.Receipt) {
		if done++; mined != nil {
			mined(done-1, receipt)
		}
	}
	for _, tx := range txs {
		if tx.Gas == 0 && !tx.Independent {
			if err := s.wait(ctx); err != nil {
				return err
			}
		}
		_, err := s.send(ctx, *tx)
		// A pool holds only so many transactions of one account, and only as many as its balance covers at once.
		if err != nil && len(s.pending()) > 0 {
			if waitErr := s.wait(ctx); waitErr != nil {
				return errors.Join(waitErr, tx.Describe(err))
			}
			if !errors.Is(err, ErrNonceTaken) && !errors.Is(err, errMayBeSent) {
				_, err = s.send(ctx, *tx)
			}
		}
		if err != nil && !s.createdByOther(ctx, *tx) {
			return tx.Describe(err)
		} else if err != nil {
			s.onSuccess(nil)
		}
	}
	return s.wait(ctx)
}

// sender takes some transactions of one account to their receipts. This file gets them into the chain's pool, and
// wait.go sees them through from there.
type sender struct {
	client *Client
	from   common.Address
	// anyNonce lets a transaction move on to the next nonce if its own is taken. That is wrong for the steps of a
	// plan, since what took the nonce may have done a step already.
	anyNonce  bool
	onSuccess func(*types.Receipt)

	// While locked, the sender holds the client's lock, and head, nonce and fees are those of the next transaction.
	locked bool
	head   *types.Header
	nonce  uint64
	fees   Fees

	// sent is in the order of nonces. Those before mined have their receipts.
	sent  []*sent
	mined int
}

// sent is a transaction that the chain has accepted.
type sent struct {
	Transaction
	// versions holds it as it was first signed, and then each replacement.
	versions []*types.Transaction
	// block was the head when the last version was sent.
	block   uint64
	receipt *types.Receipt
}

func (t *sent) last() *types.Transaction { return t.versions[len(t.versions)-1] }

func (s *sender) pending() []*sent { return s.sent[s.mined:] }

func (s *sender) acquire(ctx context.Context) (err error) {
	c := s.client
	if c.signer.Signer == nil {
		return errors.New("the client has no key to sign with")
	}
	if s.locked {
		return nil
	}
	c.sending.Lock()
	s.locked = true
	if s.head, err = c.backend.HeaderByNumber(ctx, nil); err != nil {
		return err
	}
	var nonce uint64
	if c.ReplacePending {
		nonce, err = c.backend.NonceAt(ctx, s.from, nil)
	} else {
		nonce, err = c.backend.PendingNonceAt(ctx, s.from)
	}
	if err != nil {
		return err
	}
	s.nonce = max(s.nonce, nonce)
	s.fees, err = c.Fees(ctx, s.head)
	return err
}

func (s *sender) release() {
	if s.locked {
		s.locked = false
		s.client.sending.Unlock()
	}
}

// send returns once the chain has accepted the transaction.
func (s *sender) send(ctx context.Context, t Transaction) (*sent, error) {
	c := s.client
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	gas, err := s.gasLimit(ctx, t)
	if err != nil {
		return nil, c.explain(ctx, t.To, err)
	}
	const mostTries = 32
	for try, limit := 1, c.feeLimit(s.fees); ; try++ {
		tx, err := s.sign(t, s.nonce, gas, s.fees)
		if err != nil {
			return nil, err
		}
		if err = s.broadcast(ctx, tx); err == nil {
			s.nonce++
			return s.track(t, tx), nil
		}

		again := false
		switch replacing := mentions(err, "replacement"); {
		case replacing && c.ReplacePending:
			var higher Fees
			if higher, again = c.outbid(s.fees, s.fees, limit); again {
				s.fees = higher
			}
		case replacing || isNonceTooLow(err):
			if err, again = fmt.Errorf("%w: %w", ErrNonceTaken, err), s.anyNonce; again {
				s.nonce++
			}
		case mentions(err, "base fee", "basefee"): // the next block's, which no header shows yet
			again = s.fees.Max.Cmp(limit) < 0
			s.fees.Max = least(percent(s.fees.Max, 200), limit)
		}
		if !again || try == mostTries {
			return nil, c.explain(ctx, t.To, err)
		}
	}
}

func (s *sender) gasLimit(ctx context.Context, t Transaction) (gas uint64, err error) {
	if fixed := s.client.signer.GasLimit; fixed != 0 {
		return fixed, nil
	}
	if gas = t.Gas; gas == 0 {
		gas, err = s.client.backend.EstimateGas(ctx, s.call(t))
	}
	return GasLimit(gas, s.head), err
}

// GasLimit returns the limit that a client gives a transaction that is expected to need so much gas. Other players,
// and the clock, may change what it needs before it is mined.
func GasLimit(needed uint64, head *types.Header) uint64 {
	return max(needed, min(needed+needed/4, head.GasLimit, params.MaxTxGas))
}

func (s *sender) call(t Transaction) ethereum.CallMsg {
	return ethereum.CallMsg{From: s.from, To: &t.To, Value: t.Value, Data: t.Data}
}

func (s *sender) sign(t Transaction, nonce, gas uint64, fees Fees) (*types.Transaction, error) {
	var data types.TxData = &types.LegacyTx{Nonce: nonce, GasPrice: fees.Max, Gas: gas, To: &t.To, Value: t.Value, Data: t.Data}
	if fees.Tip != nil {
		data = &types.DynamicFeeTx{Nonce: nonce, GasTipCap: fees.Tip, GasFeeCap: fees.Max, Gas: gas, To: &t.To, Value: t.Value, Data: t.Data}
	}
	return s.client.signer.Signer(s.from, types.NewTx(data))
}

var errMayBeSent = errors.New("it may have reached the chain, and may yet be mined")

// broadcast returns nil if the chain has the transaction, whatever it answered.
func (s *sender) broadcast(ctx context.Context, tx *types.Transaction) error {
	backend := s.client.backend
	err := backend.SendTransaction(ctx, tx)
	if err == nil || minedAndFailed(err) || mentions(err, "already known", "alreadyknown", "already imported", "known transaction") {
		return nil
	}
	_, refused := errors.AsType[rpc.Error](err)
	if !refused || isNonceTooLow(err) {
		if receipt, _ := backend.TransactionReceipt(ctx, tx.Hash()); receipt != nil {
			return nil
		}
	}
	if !refused {
		return fmt.Errorf("sending transaction %s: %w; %w", tx.Hash(), err, errMayBeSent)
	}
	return err
}

func (s *sender) track(t Transaction, tx *types.Transaction) *sent {
	entry := &sent{Transaction: t}
	s.sent = append(s.sent, entry)
	s.addVersion(entry, tx)
	return entry
}

func (s *sender) addVersion(t *sent, tx *types.Transaction) {
	if t.versions = append(t.versions, tx); s.head != nil {
		t.block = s.head.Number.Uint64()
	}
	if s.client.OnSent != nil {
		s.client.OnSent(tx)
	}
}

func (s *sender) createdByOther(ctx context.Context, t Transaction) bool {
	if t.Creates == (common.Address{}) {
		return false
	}
	code, _ := s.client.Code(ctx, t.Creates)
	return len(code) > 0
}

func isNonceTooLow(err error) bool { return mentions(err, "nonce too low", "oldnonce") }

func mentions(err error, phrases ...string) bool {
	return err != nil && remote.Mentions(err.Error(), phrases...)
}
