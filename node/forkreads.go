package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ethereum/go-ethereum/common"

	"github.com/tatami/tatami/node/internal/ledger"
	"github.com/tatami/tatami/node/internal/origin"
)

// A fork reads its origin only through the cache, and a read that the cache cannot answer fails with a miss.
//
// A reader holds no lock, so it fetches what it missed on the spot, and goes on. The writer lets the miss drop its
// draft, fetches with the lock released, and makes the change again. Either way a miss inside the EVM also fetches what
// the messages will read next: see forkahead.go.

// remoteKey names an account, a slot or a block hash of the origin.
type remoteKey struct {
	kind    keyKind
	address common.Address
	slot    common.Hash
	number  uint64
}

type keyKind uint8

const (
	accountKey keyKind = iota
	slotKey
	hashKey
)

// remoteState is what the cache has of the state that one of the origin's blocks left. It is a ledger.Source.
type remoteState struct {
	origin *origin.Origin // nil on a plain chain
	number uint64
}

func (s remoteState) Account(address common.Address) (ledger.Account, error) {
	if a, cached := s.origin.Account(s.number, address); cached {
		return a, nil
	}
	return ledger.Account{}, s.miss(remoteKey{kind: accountKey, address: address})
}

func (s remoteState) Slot(address common.Address, slot common.Hash) (common.Hash, error) {
	if value, cached := s.origin.Slot(s.number, address, slot); cached {
		return value, nil
	}
	return common.Hash{}, s.miss(remoteKey{kind: slotKey, address: address, slot: slot})
}

func (s remoteState) hash(number uint64) (common.Hash, error) {
	if hash, cached := s.origin.BlockHash(number); cached {
		return hash, nil
	}
	return common.Hash{}, s.miss(remoteKey{kind: hashKey, number: number})
}

func (s remoteState) miss(key remoteKey) *miss { return &miss{state: s, keys: []remoteKey{key}} }

// under returns a state with s as its lowest layer, if this is a fork.
func (s remoteState) under(state ledger.Overlay) ledger.Overlay {
	if s.origin == nil {
		return state
	}
	return state.On(s)
}

// fetch puts keys in the cache, in one round trip.
func (s remoteState) fetch(ctx context.Context, keys []remoteKey) error {
	var wanted origin.Keys
	for _, key := range keys {
		switch key.kind {
		case accountKey:
			wanted.Accounts = append(wanted.Accounts, key.address)
		case slotKey:
			wanted.Slots = append(wanted.Slots, origin.Slot{Address: key.address, Key: key.slot})
		case hashKey:
			wanted.Hashes = append(wanted.Hashes, key.number)
		}
	}
	defer pauseTimeout(ctx)()
	if err := s.origin.Fetch(ctx, s.number, wanted); err != nil {
		return cmp.Or(context.Cause(ctx), providerError(err))
	}
	return nil
}

// fromProvider runs a read of the origin, whose time does not count towards Config.CallTimeout.
func fromProvider[T any](ctx context.Context, read func() (T, error)) (T, error) {
	defer pauseTimeout(ctx)()
	value, err := read()
	return value, providerError(err)
}

// providerError makes a failure of the origin match ErrProvider. It lets nil pass.
func providerError(err error) error {
	if err == nil {
		return nil
	}
	return &kindError{ErrProvider, err}
}

// pinned is the state at the block that the chain is pinned to.
func (c *chain) pinned() remoteState { return remoteState{c.origin, c.first.Number()} }

// over returns one of the chain's states as a whole: on a fork, with the origin below it.
func (c *chain) over(state ledger.State) ledger.Overlay { return c.pinned().under(state.Overlay()) }

// blockHash is hash for the EVM, which on a fork also sees the blocks before the first.
func (c *chain) blockHash(number uint64) (common.Hash, error) {
	if c.isBeforePin(number) {
		return c.pinned().hash(number)
	}
	return c.hash(number)
}

// miss is the error of a read that the cache cannot answer. It never leaves the package.
type miss struct {
	state remoteState
	keys  []remoteKey
	ahead *ahead // the messages that were running, if any
}

func (m *miss) Error() string {
	return fmt.Sprintf("a value of the remote chain's block %d has not been fetched", m.state.number)
}

// missIn returns the miss that err is or wraps, or nil.
func missIn(err error) *miss {
	m, _ := errors.AsType[*miss](err)
	return m
}

// fetch gets what was missed. The caller must hold no lock.
func (n *Node) fetch(ctx context.Context, m *miss) error {
	if m.ahead != nil {
		return n.runAhead(ctx, m)
	}
	return m.state.fetch(ctx, m.keys)
}

// fetching repeats attempt, which must leave nothing behind when it fails, until it misses nothing.
func (n *Node) fetching(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		m := missIn(err)
		if m == nil {
			return err
		}
		if err := n.fetch(ctx, m); err != nil {
			return err
		}
	}
}

// waiting returns s for a reader: one that holds no lock, and so can wait for what it misses.
func (n *Node) waiting(ctx context.Context, s blockEnv) blockEnv {
	if s.remote.origin != nil {
		s.wait = func(m *miss) error { return n.fetch(ctx, m) }
	}
	return s
}

// readIn returns what read does, which it repeats after each miss that s can wait for.
func readIn[T any](s *blockEnv, read func() (T, error)) (T, error) {
	for {
		value, err := read()
		if err == nil || s.wait == nil {
			return value, err
		}
		m := missIn(err)
		if m == nil {
			return value, err
		}
		if err := s.wait(m); err != nil {
			return value, err
		}
	}
}

// account reads an account. If that must be fetched, so is next, which may be nil, to save a round trip.
func (s *blockEnv) account(address common.Address, next *common.Address) (ledger.Account, error) {
	return readIn(s, func() (ledger.Account, error) {
		a, err := s.state.Account(address)
		if err != nil && next != nil {
			if m := missIn(err); m != nil {
				m.keys = append(m.keys, s.missing(accountKeys(*next))...)
			}
		}
		return a, err
	})
}

func accountKeys(addresses ...common.Address) []remoteKey {
	keys := make([]remoteKey, len(addresses))
	for i, address := range addresses {
		keys[i] = remoteKey{kind: accountKey, address: address}
	}
	return keys
}

// missing returns those of some accounts and slots that a read would miss.
func (s *blockEnv) missing(keys []remoteKey) (missed []remoteKey) {
	for _, key := range keys {
		var err error
		if key.kind == accountKey {
			_, err = s.state.Account(key.address)
		} else {
			_, err = s.state.Slot(key.address, key.slot)
		}
		if missIn(err) != nil {
			missed = append(missed, key)
		}
	}
	return missed
}

// need has some accounts and slots fetched together, before they are read one by one.
func (s *blockEnv) need(keys []remoteKey) error {
	if s.remote.origin == nil {
		return nil
	}
	switch m := (&miss{state: s.remote, keys: s.missing(keys)}); {
	case len(m.keys) == 0:
		return nil
	case s.wait == nil:
		return m
	default:
		return s.wait(m)
	}
}

// keepAccount copies an account of the origin into v's own state, where the pool looks for its senders. So the pool
// never has a read that can fail. v must not have been published. next is as for account.
func (v *view) keepAccount(address common.Address, next *common.Address) error {
	if v.chain.origin == nil {
		return nil
	}
	s := v.headEnv()
	if s.state.TopHas(address) {
		return nil
	}
	a, err := s.account(address, next)
	if err == nil {
		v.state = s.state.With(a, nil, false).Top()
	}
	return err
}

// keepSenders is keepAccount for all of the pool's senders, after the state has gone back to before they came.
func (v *view) keepSenders() error {
	if v.chain.origin == nil {
		return nil
	}
	var senders []common.Address
	for queue := range v.pool.bySender.Values {
		senders = append(senders, (*queue)[0].From)
	}
	s := v.headEnv()
	err := s.need(accountKeys(senders...))
	for _, sender := range senders {
		err = cmp.Or(err, v.keepAccount(sender, nil))
	}
	return err
}
