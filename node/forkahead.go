package node

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/vm"
	"github.com/ethereum/go-ethereum/core/vm/program"

	"github.com/tatami/tatami/executor"
	"github.com/tatami/tatami/internal/budget"
	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/lookahead"
)

const (
	// guessGas is how much gas a message may use when it runs on guesses, unless it needs more to reach its first miss.
	guessGas = 4_000_000
	// maxUpcoming is how many messages are run ahead of the one that missed.
	maxUpcoming = 512
)

// ahead is messages to run on guesses, only to learn what they read. Package lookahead describes the rounds.
type ahead struct {
	env      blockEnv
	messages []*core.Message
	gas      uint64 // that each may use
	plan     lookahead.Plan[remoteKey]
}

// runAhead fetches what m missed, and all else that its messages turn out to read.
func (n *Node) runAhead(ctx context.Context, m *miss) error {
	limited, cancel := n.bounded(ctx)
	defer cancel()
	a := m.ahead
	a.gas, a.plan.Suspect = guessGas, isGuess
	for keys := m.keys; ; keys = nil {
		round, err := n.guessRound(limited, a)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		if keys = append(keys, a.plan.Next(round)...); len(keys) == 0 {
			return nil
		}
		// If only limited has ended, the true run will meet the same limit, and say so.
		resume := pauseTimeout(limited)
		err = m.state.fetch(ctx, keys)
		if resume(); err != nil {
			return err
		}
	}
}

// isGuess reports whether a key's address is the guess itself, as read from a slot or returned by a guessed contract.
func isGuess(key remoteKey, guess lookahead.Guess) bool {
	return key.kind != hashKey && (key.address == common.BytesToAddress(guess.Value[:]) || key.address == common.BytesToAddress(guess.Entry[:]))
}

// guessRound runs the messages under each guess. It returns no runs if they miss nothing, or ctx has ended.
func (n *Node) guessRound(ctx context.Context, a *ahead) (round []*lookahead.Run[remoteKey], _ error) {
	for len(round) < len(lookahead.Guesses) {
		g := &guessedState{Run: lookahead.NewRun[remoteKey](lookahead.Guesses[len(round)]), ahead: a}
		known, overGas := n.runOnGuesses(ctx, g)
		switch {
		case ctx.Err() != nil, len(g.Misses) == 0 && !overGas:
			return nil, nil
		case len(g.Misses) == 0:
			if err := needTurn(ctx); err != nil {
				return nil, err
			}
			a.gas = max(a.gas, a.gas*4)
		default:
			round = append(round, g.Run)
			n.settle(ctx, a, known)
		}
	}
	return round, nil
}

// needTurn has a JSON-RPC request wait for its turn before it does heavy work.
func needTurn(ctx context.Context) error {
	if _, onTrial := budget.MeterOf(ctx).Gas(); onTrial {
		return budget.MeterOf(ctx).NeedTurn()
	}
	return nil
}

// runOnGuesses returns how many of the messages ran before the first guess, and whether one used up its gas.
func (n *Node) runOnGuesses(ctx context.Context, g *guessedState) (known int, overGas bool) {
	s := g.ahead.env
	s.state, s.hash = s.state.On(g), g.hash
	r := n.beginProvisional(s)
	defer r.release()
	g.vm = r.vm
	for _, msg := range g.ahead.messages {
		earlier := len(g.Misses)
		err := r.applyProvisional(ctx, msg, g.ahead.gas)
		if overGas = errors.Is(err, executor.ErrOverAllowance); overGas || len(g.Misses) >= lookahead.MaxMisses {
			g.Runaway = len(g.Misses) - earlier
			break
		}
		if len(g.Misses) == 0 {
			known++
		}
	}
	return known, overGas
}

// settle makes the state after the first count messages, which miss nothing, the one that later runs start from.
func (n *Node) settle(ctx context.Context, a *ahead, count int) {
	if count == 0 {
		return
	}
	r := n.beginProvisional(a.env)
	defer r.release()
	for _, msg := range a.messages[:count] {
		if err := r.applyProvisional(ctx, msg, a.gas); errors.Is(err, executor.ErrOverAllowance) {
			return
		}
	}
	if ctx.Err() == nil && r.readError() == nil {
		a.env.state, a.messages = r.session.Seal(r.rules.Rules), a.messages[count:]
	}
}

// beginProvisional starts a run that nobody hears of, and that never waits.
func (n *Node) beginProvisional(s blockEnv) *run {
	s.remote, s.readTime, s.forecast, s.provisional = remoteState{}, nil, nil, true
	r := n.begin(s, nil)
	r.console.Discard = true
	return r
}

// applyProvisional runs a message whatever its nonce, and however full the block is.
func (r *run) applyProvisional(ctx context.Context, given *core.Message, gas uint64) error {
	msg, mark := *given, r.session.DB.Snapshot()
	_, err := r.vm.ApplyWithin(ctx, msg.SkipNonceCheck(), core.NewGasPool(msg.GasLimit), gas)
	if err != nil {
		r.session.DB.RevertToSnapshot(mark)
	}
	r.session.DB.Finalise(r.rules.Rules)
	return err
}

// guessedState is the origin's state with a guess for each value that the cache lacks. It is a ledger.Source.
type guessedState struct {
	*lookahead.Run[remoteKey]
	ahead *ahead
	vm    *executor.VM
}

// guessed notes the outcome of a read, and reports whether it needs a guess.
func (g *guessedState) guessed(key remoteKey, cached bool) bool {
	if cached {
		g.ahead.plan.Hit(g.Run, key)
	} else if g.Miss(key); len(g.Misses) >= lookahead.MaxMisses {
		g.vm.Stop()
	}
	return !cached
}

// Account guesses that there is none or, under a guess other than zero, a contract that returns the guess.
func (g *guessedState) Account(address common.Address) (ledger.Account, error) {
	remote := g.ahead.env.remote
	a, cached := remote.origin.Account(remote.number, address)
	if !g.guessed(remoteKey{kind: accountKey, address: address}, cached) {
		return a, nil
	}
	if a = (ledger.Account{Address: address}); g.Guess.Value != (common.Hash{}) {
		a.Balance.SetBytes(g.Guess.Entry[:])
		a.SetCode(codeReturning(g.Guess.Value))
	}
	return a, nil
}

// codeReturning returns code whose reply is a few words, which are by turns a guess and its opposite. A pair of amounts
// thus makes a very high price under one guess and a very low one under another, and one of those passes a limit.
func codeReturning(guess common.Hash) []byte {
	const pairs = 4
	opposite := lookahead.Large
	if guess == opposite {
		opposite = lookahead.One
	}
	p := program.New()
	for range pairs {
		p.Push(guess[:]).Op(vm.MSIZE, vm.MSTORE).Push(opposite[:]).Op(vm.MSIZE, vm.MSTORE)
	}
	return p.Return(0, 2*pairs*common.HashLength).Bytes()
}

func (g *guessedState) Slot(address common.Address, slot common.Hash) (common.Hash, error) {
	remote := g.ahead.env.remote
	value, cached := remote.origin.Slot(remote.number, address, slot)
	key := remoteKey{kind: slotKey, address: address, slot: slot}
	if g.guessed(key, cached) || value == (common.Hash{}) && g.ahead.plan.MayBeGarbage(g.Run, key) {
		value = g.Guess.Slot(slot)
	}
	return value, nil
}

func (g *guessedState) hash(number uint64) (common.Hash, error) {
	hash, err := g.ahead.env.hash(number)
	if missIn(err) == nil {
		return hash, err
	}
	g.guessed(remoteKey{kind: hashKey, number: number}, false)
	return g.Guess.Value, nil
}

// runState is the origin's state as a true run reads it. It is a ledger.Source.
type runState struct{ run *run }

func (s runState) Account(address common.Address) (ledger.Account, error) {
	return readInRun(s.run, func() (ledger.Account, error) { return s.run.remote.Account(address) })
}

func (s runState) Slot(address common.Address, slot common.Hash) (common.Hash, error) {
	return readInRun(s.run, func() (common.Hash, error) { return s.run.remote.Slot(address, slot) })
}

// readInRun is readIn for a run: a miss takes the run's messages with it, and a failure stops the EVM, which would
// otherwise go on with a zero.
func readInRun[T any](r *run, read func() (T, error)) (T, error) {
	value, err := readIn(&r.blockEnv, func() (T, error) {
		value, err := read()
		if m := missIn(err); m != nil {
			m.ahead = &ahead{env: r.blockEnv, messages: slices.Clone(r.messages)}
			if r.upcoming != nil {
				for _, tx := range r.upcoming() {
					m.ahead.messages = append(m.ahead.messages, r.message(tx))
				}
			}
		}
		return value, err
	})
	if err != nil && r.vm != nil {
		r.vm.Stop()
	}
	return value, err
}
