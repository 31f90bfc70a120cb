package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/core/types"
)

// How many checks in a row, each after [Client.Patience], must find the same trouble before a transaction is given up.
const (
	takenChecks   = 5 // a replica that lags has no receipt yet
	droppedChecks = 10
	stuckChecks   = 20
)

// outbidBlocks is how many blocks may pass a transaction over before its tip is raised to the market's.
const outbidBlocks = 3

// wait returns once all that was sent is mined, or at the first failure.
func (s *sender) wait(ctx context.Context) error {
	s.release()
	for len(s.pending()) > 0 {
		t := s.pending()[0]
		if err := s.awaitReceipt(ctx, t); errors.Is(err, ErrNonceTaken) {
			s.mined++
			return t.Describe(fmt.Errorf("transaction %s was not mined: %w%s", t.last().Hash(), err, s.alsoPending(0)))
		} else if err != nil {
			return t.Describe(fmt.Errorf("transaction %s was sent, and may yet be mined; waiting for it: %w%s", t.last().Hash(), err, s.alsoPending(1)))
		}
		s.mined++
		if s.client.OnMined != nil {
			s.client.OnMined(t.receipt)
		}
		if t.receipt.Status != types.ReceiptStatusSuccessful && !s.createdByOther(ctx, t.Transaction) {
			return t.Describe(fmt.Errorf("%w%s", s.failure(ctx, t), s.alsoPending(0)))
		}
		if s.onSuccess != nil {
			s.onSuccess(t.receipt)
		}
	}
	return nil
}

// alsoPending lists the hashes of the pending transactions but the first few, for the end of an error.
func (s *sender) alsoPending(skip int) string {
	var lines strings.Builder
	for _, t := range s.pending()[skip:] {
		fmt.Fprintf(&lines, "\nalso sent: %s", t.last().Hash())
	}
	return lines.String()
}

func (s *sender) failure(ctx context.Context, t *sent) error {
	// A receipt holds no revert reason, so the call is run again to get it.
	call := s.call(t.Transaction)
	call.Gas = t.last().Gas()
	_, err := s.client.backend.CallContract(ctx, call, t.receipt.BlockNumber)
	if err == nil {
		err = errors.New("the same call now succeeds")
	}
	return fmt.Errorf("transaction %s failed, using %d of %d gas: %w", t.receipt.TxHash, t.receipt.GasUsed, call.Gas, s.client.explain(ctx, t.To, err))
}

// trouble counts the checks in a row that found a transaction's nonce taken, the transaction dropped, or its fee too low.
type trouble struct{ taken, dropped, stuck int }

func (s *sender) awaitReceipt(ctx context.Context, t *sent) error {
	var seen trouble
	patience, checked := cmp.Or(s.client.Patience, 3*time.Second), time.Now()
	return poll(ctx, func() (found bool, err error) {
		for _, tx := range slices.Backward(t.versions) {
			receipt, err := s.client.backend.TransactionReceipt(ctx, tx.Hash())
			// go-ethereum's node gives the latter answer for a while after it starts.
			if !errors.Is(err, ethereum.NotFound) && !mentions(err, "indexing is in progress") {
				t.receipt = receipt
				return true, err
			}
		}
		if time.Since(checked) >= patience {
			err = s.check(ctx, t, &seen)
			checked = time.Now()
		}
		return false, err
	})
}

// check finds out why t, the oldest pending transaction, has no receipt, and mends what it can.
func (s *sender) check(ctx context.Context, t *sent, seen *trouble) (err error) {
	backend := s.client.backend
	if s.head, err = backend.HeaderByNumber(ctx, nil); err != nil {
		return err
	}
	mined, err := backend.NonceAt(ctx, s.from, nil)
	if err != nil {
		return err
	}
	if mined > t.last().Nonce() {
		if seen.taken++; seen.taken >= takenChecks {
			return ErrNonceTaken
		}
		return nil
	}
	seen.taken = 0
	if err := s.raiseFees(ctx, t, seen); err != nil {
		return err
	}
	pooled, err := backend.PendingNonceAt(ctx, s.from)
	if err != nil {
		return err
	}
	if pooled > t.last().Nonce() {
		seen.dropped = 0
	} else {
		seen.dropped++
	}
	// One that had a receipt may be missing too, if its block was reorganised away.
	var refusal error
	for _, missing := range s.sent {
		if missing.last().Nonce() >= pooled {
			refusal = cmp.Or(refusal, s.broadcast(ctx, missing.last()))
		}
	}
	if seen.dropped >= droppedChecks {
		return fmt.Errorf("it was sent %d times, and the chain does not keep it: %w", seen.dropped+1, cmp.Or(refusal, errors.New("the node gives no reason")))
	}
	return nil
}

// raiseFees replaces the pending transactions if the oldest, t, offers too little.
func (s *sender) raiseFees(ctx context.Context, t *sent, seen *trouble) error {
	c := s.client
	if s.from != c.From() { // the CREATE2 deployer's transaction has no key
		return nil
	}
	market, err := c.marketFees(ctx, s.head)
	if err != nil {
		return err
	}
	belowBaseFee := func(t *sent) bool { return s.head.BaseFee != nil && t.last().GasFeeCapIntCmp(s.head.BaseFee) < 0 }
	passedOver := s.head.Number.Uint64() >= t.block+outbidBlocks
	for _, p := range s.pending() {
		old, limit := feesOf(p.last()), c.feeLimit(feesOf(p.versions[0]))
		if !belowBaseFee(p) && (!passedOver || p.last().GasTipCapIntCmp(cmp.Or(market.Tip, market.Max)) >= 0) {
			continue
		}
		fees, ok := c.outbid(old, market, limit)
		if !ok {
			continue
		}
		tx, err := s.sign(p.Transaction, p.last().Nonce(), p.last().Gas(), fees)
		if err != nil {
			return err
		}
		// A refusal leaves the old version in place, and the next check tries again.
		if err := s.broadcast(ctx, tx); err == nil || errors.Is(err, errMayBeSent) {
			s.addVersion(p, tx)
		}
	}
	if !belowBaseFee(t) {
		seen.stuck = 0
	} else if seen.stuck++; seen.stuck >= stuckChecks {
		return fmt.Errorf("%w: it offers %s, the base fee is %s, and the most that may be paid is %s",
			ErrFeeLimit, gwei(t.last().GasFeeCap()), gwei(s.head.BaseFee), gwei(c.feeLimit(feesOf(t.versions[0]))))
	}
	return nil
}
