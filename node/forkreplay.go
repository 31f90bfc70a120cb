package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/tracing"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/params"
	"github.com/holiman/uint256"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/origin"
)

// beaconRootsKept is the length of the ring in the contract of EIP-4788.
const beaconRootsKept = 8191

// remoteRules returns the rules that one of the origin's blocks ran under. Twins ran as bytecode there.
func remoteRules(o *origin.Origin, h *types.Header) *rules {
	return newRules(ruleChoice{ChainID: o.ChainID(), Hardfork: hardforkOf(o.ChainID(), h), Engine: executor.EVM})
}

// remoteBlock returns a block before the pinned one, without its transactions.
func (c *chain) remoteBlock(ctx context.Context, number uint64) (*Block, error) {
	h, err := fromProvider(ctx, func() (*origin.Header, error) { return c.origin.Header(ctx, number) })
	if h == nil {
		return nil, cmp.Or(err, fmt.Errorf("%w: the remote chain has no block %d", ErrUnknownBlock, number))
	}
	return newRemoteBlock(*h, remoteRules(c.origin, h.Header)), nil
}

// isBeforePin reports whether a block is the origin's, and not the chain's own first one.
func (c *chain) isBeforePin(number uint64) bool { return c.origin != nil && number < c.first.Number() }

// remoteEnv returns the state that a block of the origin left, untouched by the fork, with no header or rules.
func (c *chain) remoteEnv(number uint64) blockEnv {
	remote := remoteState{c.origin, number}
	return blockEnv{remote: remote, state: remote.under(ledger.State{}.Overlay()), hash: c.blockHash}
}

// txOfRemote returns a transaction of the origin as one to run.
func txOfRemote(given origin.Tx) *Tx {
	tx := &Tx{Transaction: given.Transaction, From: given.From}
	if tx.Hash() != given.Hash {
		tx.givenHash = &given.Hash
	}
	return tx
}

// startRemoteBlock makes s, which has the state that b's parent left, the environment of b's transactions.
func startRemoteBlock(s *blockEnv, b *origin.Block) error {
	if b.BaseFee == nil {
		return invalid("block %d is from before the London hardfork, whose rules are the oldest that the node has", b.Number)
	}
	s.rules = remoteRules(s.remote.origin, b.Header.Header)
	s.header = newRemoteBlock(b.Header, s.rules).Header
	wanted := []common.Address{b.Coinbase, params.BeaconRootsAddress}
	for _, tx := range b.Txs {
		if err := checkAmounts(tx.Transaction); err != nil {
			return fmt.Errorf("transaction %s: %w", tx.Hash, err)
		}
		wanted = append(wanted, tx.From, *cmp.Or(tx.To(), &tx.From))
	}
	if err := cmp.Or(checkHeader(s.header), s.need(accountKeys(wanted...))); err != nil {
		return err
	}
	// The system call that begins a block stores its beacon root under its time.
	roots, err := s.account(params.BeaconRootsAddress, nil)
	if err == nil && b.ParentBeaconRoot != nil && roots.Code() != nil {
		word := func(n uint64) common.Hash { return uint256.NewInt(n).Bytes32() }
		place := b.Time % beaconRootsKept
		s.state = s.state.With(roots, map[common.Hash]common.Hash{word(place): word(b.Time), word(place + beaconRootsKept): *b.ParentBeaconRoot}, false)
	}
	return err
}

// includeRemote runs the first of txs, which are the rest of a remote block. One of a type that Ethereum lacks, such as
// a deposit, runs as a message that pays no fee. If that cannot even start, it only takes its nonce, and done is nil.
func (r *run) includeRemote(ctx context.Context, txs []origin.Tx) (done *Tx, err error) {
	r.upcoming = func() (rest []*Tx) {
		for _, tx := range txs[1:min(len(txs), maxUpcoming)] {
			rest = append(rest, txOfRemote(tx))
		}
		return rest
	}
	given, db := txs[0], r.session.DB
	tx := txOfRemote(given)
	msg := r.message(tx)
	if given.Foreign {
		msg.SkipNonceCheck()
		if mint, overflow := uint256.FromBig(given.Mint); mint != nil && !overflow {
			db.AddBalance(tx.From, mint, tracing.BalanceChangeUnspecified)
			db.Finalise(r.rules.Rules)
		}
	}
	switch done, _, err = r.include(ctx, tx, msg); {
	case !errors.Is(err, ErrRejected):
		return done, err
	case given.Foreign:
		db.SetNonce(tx.From, db.GetNonce(tx.From)+1, tracing.NonceChangeUnspecified)
		db.Finalise(r.rules.Rules)
		return nil, r.readError()
	default:
		return nil, fmt.Errorf("transaction %s does not run under Ethereum's rules on the state before its block: %w", given.Hash, err)
	}
}

// beginRemote starts a run of a remote block's transactions. The origin has seen to it that they fit.
func (n *Node) beginRemote(s blockEnv) *run {
	r := n.begin(s, nil)
	r.gas, r.console.Discard = core.NewGasPool(math.MaxUint64), true
	return r
}

// traceRemoteTransaction is TraceTransaction for one that the chain's own blocks lack.
func (n *Node) traceRemoteTransaction(ctx context.Context, v *view, hash common.Hash, newTracer NewTracer) error {
	resume := pauseTimeout(ctx)
	number, index, found, err := v.chain.origin.Locate(ctx, hash)
	if resume(); err != nil || !found {
		return cmp.Or(providerError(err), fmt.Errorf("%w: %s", ErrUnknownTransaction, hash))
	}
	return n.replayRemote(ctx, v, number, index, index+1, newTracer)
}

// replayRemote is replay for a block of the origin. It runs here, so the provider need not offer traces.
func (n *Node) replayRemote(ctx context.Context, v *view, number uint64, first, end int, newTracer NewTracer) error {
	ctx, cancel := n.bounded(ctx)
	defer cancel()
	whole, err := fromProvider(ctx, func() (*origin.Block, error) { return v.chain.origin.Block(ctx, number) })
	if whole == nil || len(whole.Txs) == 0 {
		return err
	}
	b := &origin.Block{Header: whole.Header, Txs: whole.Txs[:min(end, len(whole.Txs))]}
	s := n.waiting(ctx, v.chain.remoteEnv(number-1))
	if err := startRemoteBlock(&s, b); err != nil {
		return err
	}
	r := n.beginRemote(s)
	defer r.release()
	for i, tx := range b.Txs {
		if i >= first {
			tracer, err := newTracer(TraceInfo{b.Hash, b.Number, i, tx.Hash, s.rules.chain})
			if err != nil {
				return err
			}
			r.trace(tracer)
		}
		done, err := r.includeRemote(ctx, b.Txs[i:])
		if err == nil && done == nil && i >= first {
			err = fmt.Errorf("transaction %s is of a type that Ethereum lacks, and cannot run as a call", tx.Hash)
		}
		if err == nil && i == end-1 {
			err = checkRemoteOutcome(ctx, v.chain.origin, done)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkRemoteOutcome refuses a trace that shows a success as a failure, or the other way round.
func checkRemoteOutcome(ctx context.Context, o *origin.Origin, again *Tx) error {
	text, err := fromProvider(ctx, func() (json.RawMessage, error) { return o.ReceiptJSON(ctx, again.Hash()) })
	var receipt struct{ Status *hexutil.Uint64 }
	if err == nil && text != nil {
		err = json.Unmarshal(text, &receipt)
	}
	if err == nil && receipt.Status != nil && uint64(*receipt.Status) != again.Receipt.Status {
		return fmt.Errorf("transaction %s now ends differently, so it cannot be traced: the remote chain mined it under other rules than this node's", again.Hash())
	}
	return err
}

// mineRemote adds the start of the origin's next block to m, which is at the pin. A block here cannot hold a
// transaction of a type that Ethereum lacks. Those come first in theirs, and their changes are kept as cheats are.
func (n *Node) mineRemote(ctx context.Context, m *chainState, b *origin.Block) error {
	s := n.waiting(ctx, m.chain.env(nil, m.state, nil))
	if err := startRemoteBlock(&s, b); err != nil {
		return err
	}
	own := len(b.Txs)
	for own > 0 && !b.Txs[own-1].Foreign {
		own--
	}
	before := n.beginRemote(s)
	defer before.release()
	for i := range own {
		if _, err := before.includeRemote(ctx, b.Txs[i:]); err != nil {
			return err
		}
	}
	h := s.header
	s.state = before.session.Seal(s.rules.Rules)
	s.header = s.rules.childHeader(m.head, nextBlock{h.BaseFee, h.GasLimit, h.Coinbase, &h.MixDigest}, h.Time)
	if s.header.Difficulty = h.Difficulty; s.header.ExcessBlobGas != nil && h.ExcessBlobGas != nil {
		s.header.ExcessBlobGas = h.ExcessBlobGas
	}
	r := n.beginRemote(s)
	defer r.release()
	for i := own; i < len(b.Txs); i++ {
		if _, err := r.includeRemote(ctx, b.Txs[i:]); err != nil {
			return err
		}
	}
	block := r.seal()
	m.add(block)
	m.clock.set(h.Time, wallTime())
	m.nextBlock.BaseFee, m.nextBlock.GasLimit = s.rules.baseFeeAfter(block.Header), h.GasLimit
	return checkHeader(block.Header)
}
